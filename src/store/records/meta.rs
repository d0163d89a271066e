//! The header: the counters of the whole store.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Ids;
use crate::{document::DocId, tree::State, vector::Totals, zone::Zone};

/// The counters of the whole store.
#[derive(Clone, Default)]
pub struct Meta {
    /// How many commits there have been.
    pub commit: u64,
    /// The highest document id given out.
    pub last_document: u32,
    /// The sequence number of the latest log entry.
    pub last_entry: u64,
    /// Of the entries up to this one, only corrections are kept.
    pub log_floor: u64,
    /// The most documents that it has ever held.
    pub most_documents: u32,
    pub built: BuiltWith,
    /// The zone of the times that state none; empty before the first commit.
    pub timezone: String,
    /// The names of the other fields that documents have had, since the store was last compacted.
    pub fields: BTreeSet<String>,
    pub counts: Census,
    pub vocabulary: Totals,
    pub tree: State,
    /// Runs that are being written or deleted, and that no new query reads.
    pub unused_runs: Vec<u64>,
    /// The last number that the index's dictionary gave.
    pub last_word: u32,
}

impl Meta {
    /// The store's zone, or this machine's where it has none that is known here.
    pub fn zone(&self) -> Zone {
        Zone::try_from(self.timezone.clone()).unwrap_or_default()
    }
}

/// How many the store holds of each thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    pub documents: u32,
    /// Those with no publication time.
    pub undated: u32,
    /// The sum of their lengths.
    pub words: u64,
    pub tombstones: u32,
}

/// What made the store's terms and tree.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BuiltWith {
    pub analyzer: u32,
    /// The version that last clustered everything.
    pub algorithm: u32,
    pub settings: BuiltSettings,
}

/// The settings that a person chose. Defaults are left out, so that a release may change them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum BuiltSettings {
    /// The store is new.
    #[default]
    Unset,
    /// A hash of the word lists, and the other settings that shape the tree, as TOML.
    Chosen { words: u64, tuning: String },
    /// All that format 1 recorded: see [`format_1_settings_hash`](crate::store::format_1_settings_hash).
    Hashed(u64),
}

/// One run of a sorted table.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct RunRecord {
    pub id: u64,
    /// Its least and greatest keys.
    pub first: u64,
    pub last: u64,
    pub groups: u64,
    pub bytes: u64,
    pub chunks: u32,
    pub filter_words: u32,
    /// Its entries, and those of them that are deletions.
    pub entries: u64,
    pub deletions: u64,
}

/// What a header says that cannot be worked out from the other records. A backup has no more.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Counters {
    pub last_document: u32,
    pub last_granule: u32,
    pub last_entry: u64,
    pub log_floor: u64,
    pub most_documents: u32,
    pub weighed_at: u32,
    pub arrivals: u32,
    pub built: BuiltWith,
    pub timezone: String,
}

impl Meta {
    pub fn counters(&self) -> Counters {
        Counters {
            last_document: self.last_document,
            last_granule: self.tree.last_id,
            last_entry: self.last_entry,
            log_floor: self.log_floor,
            most_documents: self.most_documents,
            weighed_at: self.tree.weighed_at,
            arrivals: self.tree.arrivals,
            built: self.built.clone(),
            timezone: self.timezone.clone(),
        }
    }

    pub fn set_counters(&mut self, to: Counters) {
        (self.last_document, self.last_entry) = (to.last_document, to.last_entry);
        (self.log_floor, self.most_documents) = (to.log_floor, to.most_documents);
        (self.built, self.timezone, self.tree.last_id) = (to.built, to.timezone, to.last_granule);
        (self.tree.weighed_at, self.tree.arrivals) = (to.weighed_at, to.arrivals);
    }
}

/// A [`Meta`] as it is stored, with the runs of each sorted table.
#[derive(Default, Serialize, Deserialize)]
pub struct MetaRecord {
    pub commit: u64,
    pub counters: Counters,
    fields: BTreeSet<String>,
    counts: Census,
    words: u32,
    texts: [u32; 2],
    last_filed: u32,
    posted: (u32, u32),
    kinds: [u32; 4],
    /// Pinned documents; and named, unsettled and waiting granules.
    sets: [Ids; 5],
    days: Vec<(i32, u32, DocId)>,
    unused_runs: Vec<u64>,
    last_word: u32,
    pub runs: Vec<Vec<RunRecord>>,
}

impl MetaRecord {
    pub fn new(meta: &Meta, runs: Vec<Vec<RunRecord>>) -> Self {
        let tree = &meta.tree;
        let granules = [&tree.named, &tree.unsettled, &tree.waiting_topics, &tree.waiting_themes];
        let [named, unsettled, topics, themes] = granules.map(Ids::new);
        Self {
            commit: meta.commit,
            counters: meta.counters(),
            fields: meta.fields.clone(),
            counts: meta.counts,
            words: meta.vocabulary.words,
            texts: meta.vocabulary.documents,
            last_filed: tree.last_document.0,
            posted: (tree.posted, tree.posted_terms),
            kinds: tree.kinds,
            sets: [Ids::new(&tree.pinned), named, unsettled, topics, themes],
            days: tree.days.clone(),
            unused_runs: meta.unused_runs.clone(),
            last_word: meta.last_word,
            runs,
        }
    }

    pub fn into_meta(self) -> Meta {
        let [pinned, named, unsettled, topics, themes] = &self.sets;
        let mut meta = Meta {
            commit: self.commit,
            fields: self.fields,
            counts: self.counts,
            vocabulary: Totals { words: self.words, documents: self.texts },
            tree: State {
                last_document: DocId(self.last_filed),
                posted: self.posted.0,
                posted_terms: self.posted.1,
                kinds: self.kinds,
                pinned: pinned.unpack(),
                named: named.unpack(),
                unsettled: unsettled.unpack(),
                waiting_topics: topics.unpack(),
                waiting_themes: themes.unpack(),
                days: self.days,
                ..State::default()
            },
            unused_runs: self.unused_runs,
            last_word: self.last_word,
            ..Meta::default()
        };
        meta.set_counters(self.counters);
        meta
    }
}
