//! A copy of the documents, in the forms that the methods read.

use std::{ffi::OsString, io::Write, path::Path};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    document::{DocId, Document, GranuleId, Time},
    error::{AtPath, Error, Result},
    index::Indexer,
    label,
    methods::encode::{autoencoder::Weighted, lda2vec::OPENING},
    period::Bound,
    period::Period,
    settings::Settings,
    store::{DocMeta, codec, scratch},
    text::Analyzer,
    vector::{TermId, Vector},
    view::View,
};

/// Enough text to hold the words that LDA2Vec reads.
const OPENING_BYTES: usize = 12 * OPENING;

/// Which documents to copy.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    /// Only those published at or after this time.
    pub since: Option<Bound>,
    /// Only those published at or before this time.
    pub until: Option<Bound>,
    /// Only this many, evenly spread, and no reprints.
    pub sample: Option<usize>,
    /// Copy the start of each text too, as LDA2Vec needs.
    pub text: bool,
}

/// A document of a [`Corpus`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// Its id.
    pub id: DocId,
    /// The record's own id, in a file of many records.
    pub key: Option<String>,
    /// Its file.
    pub source: Option<String>,
    /// Its title, or else the start of its text.
    pub headline: String,
    /// Its publication time.
    pub time: Option<Time>,
    /// Its granule at each [`Level`](super::Level).
    pub(super) granules: [Option<GranuleId>; 4],
    /// Its title and the start of its text, where they were selected.
    opening: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Packed {
    documents: Vec<(Entry, Vec<(TermId, f32)>)>,
    words: FxHashMap<TermId, String>,
}

/// Documents in order of publication, with the undated last.
pub struct Corpus {
    /// The documents.
    pub entries: Vec<Entry>,
    pub(super) vectors: Vec<Vector>,
    words: FxHashMap<TermId, String>,
    pub(super) analyzer: Analyzer,
}

impl Corpus {
    /// From what [`GetCorpus`] wrote for the store in `dir`.
    pub(crate) fn unpack(bytes: &[u8], dir: &Path) -> Result<Self> {
        let Packed { mut documents, words } = codec::decode(bytes).map_err(|error| {
            Error::BadArgument(format!("the documents cannot be copied: {error}"))
        })?;
        documents.sort_by_key(|(entry, _)| entry.time.map_or(i64::MAX, |time| time.seconds));
        let (entries, vectors) = documents
            .into_iter()
            .map(|(entry, weights)| (entry, Vector::from_iter(weights)))
            .unzip();
        Ok(Self { entries, vectors, words, analyzer: Settings::load(dir)?.config(dir)?.analyzer })
    }

    pub(super) fn weighted(&self) -> Vec<Weighted<'_>> {
        let named = |(term, weight)| Some((self.words.get(&term)?.as_str(), weight));
        self.vectors.iter().map(|vector| vector.iter().filter_map(named).collect()).collect()
    }

    pub(super) fn sequences(&self) -> Vec<Vec<String>> {
        self.entries.par_iter().map(|entry| self.analyzer.sequence(&entry.opening)).collect()
    }

    /// A term as the `nth` document spells it.
    pub(super) fn written_form(&self, term: &str, nth: usize) -> Option<String> {
        label::written_form(
            term,
            &[Document { text: self.entries[nth].opening.clone(), ..Document::default() }],
        )
    }
}

/// Writes a [`Corpus`] into a client's scratch file. Use [`Connection::corpus`](crate::Connection::corpus).
#[derive(Serialize, Deserialize)]
pub struct GetCorpus {
    pub(crate) selection: Selection,
    pub(crate) to: OsString,
}

impl GetCorpus {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<()> {
        fill(&self.to, &codec::encode(&indexer.view(|view| view.pack(self.selection))?))
    }
}

/// Writes to a scratch file, which must exist.
pub(super) fn fill(to: &OsString, bytes: &[u8]) -> Result<()> {
    let path = Path::new(to);
    scratch::open_for_answer(path)?.write_all(bytes).at(path)
}

impl View<'_> {
    fn pack(&self, selection: Selection) -> Result<Packed> {
        let period = Period::new(selection.since, selection.until)?;
        let admits = |doc: &DocMeta| {
            period.contains(doc.time)
                && (selection.sample.is_none() || doc.place.duplicate_of.is_none())
        };
        let ids: Vec<_> =
            self.snapshot.docs().filter(|(_, doc)| admits(doc)).map(|(id, _)| id).collect();
        let count = selection.sample.unwrap_or(usize::MAX).min(ids.len());
        let mut packed = Packed::default();
        let ids = Vec::from_iter((0..count).map(|nth| ids[nth * ids.len() / count]));
        for (&id, vector) in ids.iter().zip(self.weigh(&ids)) {
            for (term, _) in vector.iter() {
                packed.words.entry(term).or_insert_with(|| self.vocabulary.word(term).to_owned());
            }
            let row = self.row(id, self.snapshot.text(id)?, selection.text)?;
            let opening = row.text.map(|text| {
                let text = &text[..text.floor_char_boundary(OPENING_BYTES)];
                match row.title.as_deref().filter(|title| !text.trim_start().starts_with(title)) {
                    Some(title) => format!("{title}\n\n{text}"),
                    None => text.to_owned(),
                }
            });
            let entry = Entry {
                id,
                key: row.key,
                source: row.source,
                headline: row.title.map_or_else(|| self.title(id), Ok)?,
                time: row.time,
                granules: [row.theme, row.topic, row.event, row.path.last().copied()],
                opening: opening.unwrap_or_default(),
            };
            packed.documents.push((entry, vector.iter().collect()));
        }
        Ok(packed)
    }
}
