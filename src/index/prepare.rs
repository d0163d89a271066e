//! The part of filing a document that needs no writer, and so runs on many threads.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use super::{Activity, Collection};
use crate::{
    cache,
    document::{DocId, Document, Time},
    error::{Error, Result},
    formats,
    store::{Identity, Link, PackedText, Terms},
    text::{Analysis, Fingerprint},
    vector::Counts,
};

/// How many stored documents with much the same text are tried for one with exactly the same.
const TWINS: usize = 4;

/// A document that is ready for the writer.
pub struct Prepared {
    pub identity: Identity,
    pub fingerprint: Fingerprint,
    pub time: Option<Time>,
    pub row: Option<u32>,
    pub(super) text: Text,
    pub(super) words: Words,
}

pub(super) enum Text {
    /// It has a twin in the store, and most likely will not be written.
    Plain(Document),
    Packed(PackedText),
}

pub(super) enum Words {
    Analysed(Analysis),
    /// Copied from the store, with the cuts.
    Counted(Counts, Vec<u8>),
}

impl Prepared {
    pub(super) fn analysed(
        collection: &Collection,
        document: &Document,
        identity: Identity,
        text: PackedText,
    ) -> Self {
        let analysis =
            collection.config.analyzer.analyze(document.title.as_deref(), &document.text);
        Self {
            identity,
            fingerprint: analysis.fingerprint.clone().of(document),
            time: document.time,
            row: document.row,
            text: Text::Packed(text),
            words: Words::Analysed(analysis),
        }
    }

    /// The length of its text.
    pub fn bytes(&self) -> usize {
        match &self.text {
            Text::Plain(document) => document.text.len(),
            Text::Packed(packed) => packed.length(),
        }
    }

    pub fn key(&self) -> Option<&str> {
        match &self.text {
            Text::Plain(document) => document.key.as_deref(),
            Text::Packed(packed) => packed.key.as_deref(),
        }
    }

    pub fn title(&self) -> Option<&str> {
        match &self.text {
            Text::Plain(document) => document.title.as_deref(),
            Text::Packed(packed) => packed.title.as_deref(),
        }
    }

    pub fn document(&self) -> Result<Document> {
        match &self.text {
            Text::Plain(document) => Ok(document.clone()),
            Text::Packed(packed) => packed.clone().unpack(self.time),
        }
    }
}

impl Text {
    pub fn packed(self) -> PackedText {
        match self {
            Self::Plain(document) => PackedText::new(&document),
            Self::Packed(packed) => packed,
        }
    }
}

pub struct Preparer<'a> {
    pub(super) collection: Arc<Collection>,
    pub(super) activity: &'a Activity,
}

impl Preparer<'_> {
    /// A text that the store has is not segmented again.
    pub fn prepare(&self, document: Document) -> Prepared {
        let (identity, time, row) = (Identity::of(&document), document.time, document.row);
        let (fingerprint, words, text) = match self.twin(identity) {
            Some((Terms { fingerprint, cuts, .. }, counts)) => {
                (fingerprint.of(&document), Words::Counted(counts, cuts), Text::Plain(document))
            }
            None => {
                self.activity.analysed.fetch_add(1, Relaxed);
                return Prepared::analysed(
                    &self.collection,
                    &document,
                    identity,
                    PackedText::new(&document),
                );
            }
        };
        Prepared { identity, fingerprint, time, row, text, words }
    }

    /// Among the committed documents. Damage is for the writer to report.
    fn twin(&self, identity: Identity) -> Option<(Terms, Counts)> {
        let snapshot = self.collection.store.read().ok()?;
        let ids = cache::catch(|| {
            Ok(Vec::from_iter(snapshot.linked(Link::Text(identity.text)).take(TWINS)))
        });
        let mut twins = ids.ok()?.into_iter().filter_map(|id| snapshot.terms(DocId(id)).ok());
        let twin = twins.find(|twin| twin.identity.content == identity.content)?;
        twin.counts().ok().map(|counts| (twin, counts))
    }
}

pub fn check_fileable(Document { title, text, .. }: &Document) -> Result<()> {
    let title = title.as_deref().unwrap_or_default();
    if title.trim().is_empty() && text.trim().is_empty() {
        return Err(Error::BadArgument("a document has no text".into()));
    }
    if title.len() + text.len() > formats::MAX_TEXT_BYTES {
        let limit = formats::MAX_TEXT_BYTES >> 20;
        return Err(Error::BadArgument(format!("a document is over {limit} MB")));
    }
    Ok(())
}
