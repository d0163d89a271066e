//! What the store holds. A change to any of these is a change of format.

mod documents;
mod meta;
mod tree;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub use self::{documents::*, meta::*, tree::*};
use super::{Snapshot, codec};
use crate::{
    document::{Details, DocId, Document, GranuleId, Time},
    error::{Error, Result},
    label,
    text::Fingerprint,
    tree::{Former, Kind, Operation},
    vector::Counts,
};

/// Hashes by which a document is known again when its file is read again.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub key: Option<u64>,
    /// Of the title and text, byte for byte.
    pub content: u64,
    /// The same without white space, or a title that the text repeats.
    pub text: u64,
    pub details: u32,
}

impl Identity {
    pub fn of(document: &Document) -> Self {
        let hash = |text: &Option<String>| text.as_ref().map(|text| xxh3_64(text.as_bytes()));
        let title = document.title.as_deref().unwrap_or_default();
        let mut bare = [title, label::body(&document.text, title)].concat().into_bytes();
        bare.retain(|byte| !byte.is_ascii_whitespace());
        Self {
            key: hash(&document.key),
            content: xxh3_64_with_seed(
                document.text.as_bytes(),
                hash(&document.title).unwrap_or(0),
            ),
            text: xxh3_64(&bare),
            details: hash_of(&document.details) as u32,
        }
    }
}

/// What is kept of a removed document, so that it is the same one if it returns. It holds no text.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tombstone {
    /// When it was removed, and when it had first been filed, in Unix seconds.
    pub removed: i64,
    pub arrived: i64,
    pub identity: Identity,
    pub fingerprint: Fingerprint,
    /// A hash for its file, one for each folder above, and then one for its time if it had one.
    pub origin: Vec<u32>,
    pub former: Former,
}

impl Tombstone {
    /// The hash of its file.
    pub fn file(&self) -> u32 {
        self.origin.first().copied().unwrap_or(0)
    }
}

/// The outcome of analysing a document, so that it is never segmented twice.
#[derive(Clone, Serialize, Deserialize)]
pub struct Terms {
    pub identity: Identity,
    pub fingerprint: Fingerprint,
    #[serde(with = "serde_bytes")]
    pub counts: Vec<u8>,
}

impl Terms {
    pub fn counts(&self) -> Result<Counts> {
        Counts::from_bytes(&self.counts)
            .ok_or_else(|| Error::Damaged("a document's term counts cannot be read".into()))
    }
}

/// The fields that any document may have.
pub const OWN_FIELDS: [&str; 4] = ["title", "outlet", "author", "url"];

/// A document's words. The title is left uncompressed, since most listings need no more.
#[derive(Clone, Serialize, Deserialize)]
pub struct PackedText {
    pub key: Option<String>,
    pub title: Option<String>,
    pub details: Details,
    #[serde(with = "serde_bytes")]
    pub(super) text: Vec<u8>,
    pub(super) length: u32,
}

impl PackedText {
    pub fn new(document: &Document) -> Self {
        Self {
            key: document.key.clone(),
            title: document.title.clone(),
            details: document.details.clone(),
            text: codec::pack(document.text.as_bytes()),
            length: document.text.len() as u32,
        }
    }

    pub fn text(&self) -> Result<String> {
        (codec::unpack(&self.text).and_then(|bytes| String::from_utf8(bytes).ok()))
            .ok_or_else(|| Error::Damaged("a document's text cannot be unpacked".into()))
    }

    /// The value of one of [`OWN_FIELDS`], or of another field.
    pub fn field(&self, name: &str) -> Option<&str> {
        let Details { outlet, author, url, fields } = &self.details;
        let own = OWN_FIELDS
            .into_iter()
            .zip([&self.title, outlet, author, url])
            .find(|own| own.0 == name);
        own.map_or_else(|| fields.get(name), |own| own.1.as_ref()).map(String::as_str)
    }

    /// The title, or else the start of the text.
    pub fn headline(self) -> Result<String> {
        match self.title {
            Some(title) => Ok(title),
            None => Ok(label::lead(&self.text()?)),
        }
    }

    /// The text's length in bytes.
    pub fn length(&self) -> usize {
        self.length as usize
    }

    pub fn unpack(self, time: Option<Time>) -> Result<Document> {
        Ok(Document {
            text: self.text()?,
            key: self.key,
            title: self.title,
            details: self.details,
            time,
            row: None,
        })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LogEntry {
    /// Counts up from 1.
    pub seq: u64,
    /// Unix seconds.
    pub time: i64,
    pub change: Change,
    /// What its granule was at the time, and what it was called.
    pub kind: Option<Kind>,
    pub caption: Option<Caption>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Caption {
    pub text: String,
    /// The document whose words these are. They go when it does.
    pub quotes: Option<DocId>,
}

impl LogEntry {
    /// Without the words of a document that has been removed.
    pub fn redacted(self, snapshot: &Snapshot) -> Self {
        let stands = |caption: &Caption| caption.quotes.is_none_or(|id| snapshot.doc(id).is_some());
        Self { caption: self.caption.filter(stands), ..self }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Change {
    Added(DocId, GranuleId),
    Updated(DocId, GranuleId),
    Removed(DocId),
    Tree(Operation),
}

impl Change {
    /// The granule that it was done to, or that took the document.
    pub fn granule(&self) -> Option<GranuleId> {
        match self {
            Self::Added(_, granule) | Self::Updated(_, granule) => Some(*granule),
            Self::Removed(_) => None,
            Self::Tree(operation) => Some(operation.granule),
        }
    }

    /// Whether a person did it. Such entries are kept for good.
    pub fn is_by_a_person(&self) -> bool {
        matches!(self, Self::Tree(done) if done.op.is_correction() || done.op == crate::tree::Op::Undo)
    }
}

/// A hash of any settings, for noticing that they changed.
pub fn hash_of(settings: &impl Serialize) -> u64 {
    xxh3_64(&codec::encode(settings))
}
