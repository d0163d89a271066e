//! Compacting: copying a store into a draft, without its waste, its old history, or the words that no
//! document has any longer. Nothing is worked out afresh, so filing goes on as it would have.

#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, mem, sync::Arc};

use rustc_hash::FxHashSet;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Series, Snapshot, Store, codec,
    commit::ENTRIES_A_PAGE,
    keys::{self, *},
    records::{Meta, MetaRecord, NodeRecord, RunRecord},
    runs::{self, RunWriter},
    sled::{
        blocks::{Blocked, Edits},
        kv::{STEP, Writes},
    },
};
use crate::{
    document::GranuleId,
    error::Result,
    label::{self, Description},
    text::{WordHash, tokens::SIGNS},
    tree::Granule,
    tree::Kind,
    vector::{ANY_TERM, Lexicon, SENSES, Spellings, TermId, Vector},
};

/// It keeps this many log entries and retired ids, or so many for each document if that is more.
const LEAST_HISTORY: u64 = 20_000;
const HISTORY_A_DOCUMENT: u64 = 4;

/// Gives a named value with only the words that are accepted, if it has words.
pub type BlobFilter = fn(u64, &[u8], &dyn Fn(&str) -> bool) -> Option<Vec<u8>>;

/// The draft, and what is on its way there.
struct Output<'a> {
    draft: &'a Store,
    writes: Writes,
    bytes: u64,
    progress: &'a dyn Fn(u64) -> Result<()>,
    /// The tags of the tables that have been dealt with.
    tables: Vec<u8>,
}

impl Output<'_> {
    fn flush_if_full(&mut self) -> Result<()> {
        if self.writes.bytes() >= STEP { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.bytes += self.writes.bytes() as u64;
        self.draft.kv.write(&mem::take(&mut self.writes))?;
        // An older snapshot would hold a note of every key that is written after it.
        *self.draft.latest.lock() = Arc::new(Snapshot::load(self.draft.kv.reader())?);
        (self.progress)(self.bytes)
    }
}

/// What some document still has, or the log does.
struct Living<'a> {
    snapshot: &'a Snapshot,
    /// Of the vocabulary.
    terms: FxHashSet<TermId>,
    /// Of vectors alone. A reprint takes over its original's vector, and is found by all its terms.
    inherited: FxHashSet<TermId>,
    /// The numbers of the index's words and columns.
    words: FxHashSet<u32>,
    /// The log's entries after the floor, and those before it that are kept.
    log_floor: u64,
    corrections: FxHashSet<u64>,
}

impl Living<'_> {
    fn has(&self, term: TermId) -> bool {
        self.terms.contains(&term)
    }

    fn has_entry(&self, seq: u64) -> bool {
        seq > self.log_floor || self.corrections.contains(&seq)
    }

    /// Whether a sorted table keeps a key.
    fn keeps(&self, table: &Sorted, key: u64) -> bool {
        let (is, low) =
            (|others: &[&Sorted]| others.iter().any(|it| it.nth == table.nth), key as u32);
        match () {
            () if is(&[NEIGHBOURS]) => self.has_filed(low) || self.inherited.contains(&low),
            () if is(&[USAGES, BURSTS, TERM_IDS, keys::SENSES]) => low == ANY_TERM || self.has(low),
            () if is(&[WORD_FORMS, PREFIXES]) => self.words.contains(&low),
            () if is(&[HISTORY]) => self.has_entry((!low).into()),
            () => true,
        }
    }

    fn has_word(&self, word: &str) -> bool {
        self.snapshot.term(WordHash::of(word)).is_some_and(|term| self.has(term))
    }

    /// The same for a term of a vector, which may be a sense.
    fn has_filed(&self, term: TermId) -> bool {
        term.checked_sub(SENSES).is_none_or(|term| self.has(term))
    }
}

impl Snapshot {
    /// Fills an empty draft. `progress` is told the bytes so far, of about [`Self::live_bytes`], and
    /// may end it with an error.
    pub fn compact_into(
        &self,
        draft: &Store,
        filter: BlobFilter,
        progress: &dyn Fn(u64) -> Result<()>,
    ) -> Result<()> {
        let tables = vec![META.tag, RUNS.tag];
        let out = &mut Output { draft, writes: Writes::default(), bytes: 0, progress, tables };
        // Runs are read piecemeal, and the copy must not give damage a sound checksum.
        self.reader.for_each_bytes(RUNS, |_, _| progress(0))?;
        let (terms, inherited, words, corrections) = Default::default();
        let mut living =
            Living { snapshot: self, terms, inherited, words, log_floor: 0, corrections };
        for table in [POSTINGS, COLUMNS] {
            let mut index = self.scan(table, 0..=pair(SIGNS, 0) - 1)?;
            while let Some(word) = index.key().map(|key| (key >> 32) as u32) {
                living.words.insert(word);
                index.seek(*group(word).end())?;
                progress(0)?;
            }
        }
        self.copy_blocks(TERMS, out, |_, terms| {
            living.terms.extend(terms.counts()?.iter().map(|count| count.term));
            Ok(true)
        })?;
        let mut fields = BTreeSet::new();
        self.copy_blocks(TEXTS, out, |_, text| {
            let names = text.details.fields.keys();
            fields.extend(names.filter_map(|name| self.meta.fields.get(name)));
            Ok(true)
        })?;
        self.copy_blocks(VECTORS, out, |_, record| {
            let vector = Vector::from(record.clone());
            let dead = vector.iter().map(|it| it.0).filter(|term| !living.has_filed(*term));
            living.inherited.extend(Vec::from_iter(dead));
            Ok(true)
        })?;
        self.copy_blocks(FILES, out, |_, _| Ok(true))?;
        self.copy_blocks(TOMBSTONES, out, |_, _| Ok(true))?;
        let log_floor = self.copy_history(&mut living.corrections, out)?;
        living.log_floor = log_floor;
        self.copy_records(WORDS, out, |page, text| {
            let kept = Spellings::new(text).retaining(page as u32, |term| living.has(term));
            kept.map(|words| words.text().to_owned())
        })?;
        self.copy_records(BLOBS, out, |name, bytes| {
            Some(filter(name, &bytes, &|word| living.has_word(word)).map_or(bytes, Into::into))
        })?;
        for &(tag, name) in TABLES {
            if !out.tables.contains(&tag) {
                let table = &Table::<()>::new(tag, name);
                self.reader.for_each_bytes(table, |number, bytes| {
                    out.writes.put_bytes(table, number, bytes);
                    out.flush_if_full()
                })?;
            }
        }
        let runs = SORTED.iter().map(|table| self.copy_sorted(table, &living, out));
        let runs = runs.collect::<Result<_>>()?;
        let fields = fields.into_iter().cloned().collect();
        let meta = Meta { log_floor, fields, unused_runs: Vec::new(), ..self.meta.clone() };
        out.writes.put(META, 0u64, &MetaRecord::new(&meta, runs));
        out.flush()
    }

    fn copy_records<V: Serialize + DeserializeOwned>(
        &self,
        table: &Table<V>,
        out: &mut Output,
        edit: impl Fn(u64, V) -> Option<V>,
    ) -> Result<()> {
        out.tables.push(table.tag);
        self.reader.for_each(table, |number, value| {
            edit(number, value).inspect(|value| out.writes.put(table, number, value));
            out.flush_if_full()
        })
    }

    /// Into full blocks, which small commits and removals do not leave.
    fn copy_blocks<V: Serialize + DeserializeOwned>(
        &self,
        table: &'static Blocked<V>,
        out: &mut Output,
        mut keep: impl FnMut(u32, &V) -> Result<bool>,
    ) -> Result<()> {
        out.tables.push(table.table.tag);
        let mut write = |edits| {
            table.apply(&out.draft.kv.reader(), edits, &mut out.writes)?;
            out.flush()
        };
        let mut edits = Edits::default();
        table.for_each(&self.reader, |id, value| {
            if keep(id, &value)? {
                edits.set(id, Some(&value));
            }
            if edits.bytes() >= STEP { write(mem::take(&mut edits)) } else { Ok(()) }
        })?;
        write(edits)
    }

    /// The recent log and retired ids, with all corrections and the ids that lead to a live story.
    /// Returns the log's new floor.
    fn copy_history(&self, corrections: &mut FxHashSet<u64>, out: &mut Output) -> Result<u64> {
        let history = LEAST_HISTORY.max(HISTORY_A_DOCUMENT * self.document_count() as u64);
        let (Meta { log_floor, last_entry, tree, .. }, breaks) = (&self.meta, self.breaks()?);
        let log_floor = breaks.count_back(Series::Log, *last_entry, history).max(*log_floor);
        let id_floor = breaks.count_back(Series::Granules, tree.last_id.into(), history);
        let mut lookup = self.reload()?;
        self.copy_blocks(RETIRED, out, |id, _| {
            lookup.trim()?;
            let is_story = |id| lookup.granule(id).is_some_and(|live| live.kind != Kind::Theme);
            Ok(u64::from(id) >= id_floor || lookup.heirs(GranuleId(id))?.into_iter().any(is_story))
        })?;
        out.tables.push(LOG.tag);
        let mut page = Vec::new();
        self.reader.for_each(LOG, |_, mut entries| {
            lookup.trim()?;
            entries.retain(|entry| entry.seq > log_floor || entry.change.is_by_a_person());
            for entry in entries {
                let seq = page.push_mut(entry.redacted(&lookup)).seq;
                corrections.extend((seq <= log_floor).then_some(seq));
                if page.len() == ENTRIES_A_PAGE {
                    out.writes.put(LOG, seq, &mem::take(&mut page));
                }
            }
            out.flush_if_full()
        })?;
        page.last().inspect(|last| out.writes.put(LOG, last.seq, &page));
        Ok(log_floor)
    }

    /// Lets go of the documents and granules that have been read, once they are many.
    fn trim(&mut self) -> Result<()> {
        if self.catalog.is_full() {
            *self = self.reload()?;
        }
        Ok(())
    }

    /// As one run, or none if it is empty.
    fn copy_sorted(
        &self,
        table: &Sorted,
        living: &Living,
        out: &mut Output,
    ) -> Result<Vec<RunRecord>> {
        let mut lookup = self.reload()?;
        let groups = self.runs.records()[table.nth].iter().map(|run| run.groups).sum();
        let mut run = RunWriter::new(table, runs::run_id(self.meta.commit, table.nth), groups);
        self.scan(table, 0..=u64::MAX)?.for_each(|key, bytes| {
            if table.nth == GRANULES.nth {
                let mut node: NodeRecord = runs::decode(table, key, bytes)?;
                node.granule.retain_keywords(|word| living.has_word(word));
                run.push(key, Some(&codec::encode(&node)), &mut out.writes);
            } else if table.nth == LABELS.nth {
                // One that is out of date may be in the words of a removed document.
                let (made_from, _): (u64, Description) = runs::decode(table, key, bytes)?;
                lookup.trim()?;
                let id = GranuleId(key as u32);
                let key_of = |it: &Granule| label::key(&it.keywords, &it.exemplars, it.version(id));
                if lookup.granule(id).map(key_of) == Some(made_from) {
                    run.push(key, Some(bytes), &mut out.writes);
                }
            } else if living.keeps(table, key) {
                run.push(key, Some(bytes), &mut out.writes);
            }
            out.flush_if_full()
        })?;
        Ok(Vec::from_iter(run.finish(&mut out.writes).map(|run| run.record)))
    }
}
