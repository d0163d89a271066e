//! What the store holds. A change to any of these is a change of format.

mod backup;
mod documents;
mod files;
mod layout;
mod log;
mod meta;
#[cfg(test)]
mod tests;
mod tree;
mod words;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub use self::{backup::*, documents::*, files::*, log::*, meta::*, tree::*, words::*};
use super::codec;
use crate::{
    document::{Details, Document, Time},
    error::{Error, Result},
    label,
    text::Fingerprint,
    tree::Former,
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
        #[derive(Serialize)]
        struct Hashed<'a>(#[serde(with = "DetailsLayout")] &'a Details);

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
            details: hash_of(&Hashed(&document.details)) as u32,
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
    /// Where its Chinese was cut into words.
    #[serde(with = "serde_bytes")]
    pub cuts: Vec<u8>,
}

impl Terms {
    pub fn counts(&self) -> Result<Counts> {
        Counts::from_bytes(&self.counts)
            .ok_or_else(|| Error::Damaged("a document's term counts cannot be read".into()))
    }
}

/// JSON has a form of its own for these.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Details")]
struct DetailsLayout {
    outlet: Option<String>,
    author: Option<String>,
    url: Option<String>,
    fields: BTreeMap<String, String>,
}

/// The fields that any document may have.
pub const OWN_FIELDS: [&str; 4] = ["title", "outlet", "author", "url"];

/// A document's words. The title is left uncompressed, since most listings need no more.
#[derive(Clone, Serialize, Deserialize)]
pub struct PackedText {
    pub key: Option<String>,
    pub title: Option<String>,
    #[serde(with = "DetailsLayout")]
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

    /// The names and values of those of [`OWN_FIELDS`] that it has, and of its other fields.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        let Details { outlet, author, url, fields } = &self.details;
        let own = OWN_FIELDS.into_iter().zip([&self.title, outlet, author, url]);
        let others = fields.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let others = others.filter(|(name, _)| !OWN_FIELDS.contains(name));
        own.filter_map(|(name, value)| Some((name, value.as_deref()?))).chain(others)
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        Some(self.fields().find(|field| field.0 == name)?.1)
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

/// A hash of any settings, for noticing that they changed.
pub fn hash_of(settings: &impl Serialize) -> u64 {
    xxh3_64(&codec::encode(settings))
}
