//! What the store holds. A change to any of these is a change of format.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
};

use serde::{Deserialize, Serialize};

use super::codec;
use crate::{
    document::{DocId, Document, GranuleId, Time},
    error::{Error, Result},
    text::Fingerprint,
    tree::{Granule, Operation, Place, State},
    vector::Counts,
};

/// The counters of the whole store.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Meta {
    /// How many commits there have been.
    pub commit: u64,
    /// The highest document id given out.
    pub last_document: u32,
    /// The sequence number of the latest log entry.
    pub last_entry: u64,
    /// A hash of the settings by which the texts were analysed and the tree was grown.
    pub shape: u64,
    pub tree: State,
    /// The index's segments, oldest first.
    pub segments: Vec<Segment>,
    /// Segments that are being written or deleted, and that no query reads.
    pub unused_segments: Vec<u32>,
    pub last_segment: u32,
    pub journal: Journal,
}

/// The state of the pages that hold the catalog.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Journal {
    pub last_page: u64,
    /// What the pages hold, counted in cards.
    pub weight: u64,
}

/// Changes to the catalog, in order. `None` removes.
#[derive(Default, Serialize, Deserialize)]
pub struct Page {
    pub cards: Vec<(DocId, Option<Card>)>,
    pub granules: Vec<(GranuleId, Option<Granule>)>,
}

/// An immutable part of the inverted index.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Segment {
    pub id: u32,
    /// It indexes the texts that were written by these commits.
    pub commits: (u64, u64),
    pub postings: u64,
}

/// A file's id, which survives renaming.
pub type FileId = u32;

/// The facts about a document that queries sort and filter by. All cards are held in memory.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub place: Place,
    /// `None` for a document that a program added.
    pub file: Option<FileId>,
    pub time: Option<Time>,
    /// When it was first filed, in Unix seconds.
    pub arrived: i64,
    /// Its number of words.
    pub length: u32,
    /// The commit that wrote its text. Postings from any other are stale.
    pub commit: u64,
}

impl Card {
    /// The publication time in Unix seconds.
    pub fn seconds(&self) -> Option<i64> {
        self.time.map(|time| time.seconds)
    }
}

/// Hashes by which a document is known again when its file is read again.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub key: Option<u64>,
    /// Of the title and text.
    pub content: u64,
}

impl Identity {
    pub fn of(document: &Document) -> Self {
        use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
        let hash = |text: &Option<String>| text.as_ref().map(|text| xxh3_64(text.as_bytes()));
        Self {
            key: hash(&document.key),
            content: xxh3_64_with_seed(
                document.text.as_bytes(),
                hash(&document.title).unwrap_or(0),
            ),
        }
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

/// A document's words. The title is left uncompressed, since most listings need no more.
#[derive(Clone, Serialize, Deserialize)]
pub struct PackedText {
    pub key: Option<String>,
    pub title: Option<String>,
    #[serde(with = "serde_bytes")]
    text: Vec<u8>,
    length: u32,
}

thread_local! {
    // Making a context costs more than packing a news report does.
    static PACKER: RefCell<zstd::bulk::Compressor<'static>> = RefCell::new(zstd::bulk::Compressor::new(1).expect("level 1 exists"));
    static UNPACKER: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

impl PackedText {
    pub fn new(document: Document) -> Self {
        let text = PACKER.with_borrow_mut(|packer| packer.compress(document.text.as_bytes()));
        let mut text = text.expect("the buffer has room for any input");
        text.shrink_to_fit();
        Self { key: document.key, title: document.title, text, length: document.text.len() as u32 }
    }

    pub fn text(&self) -> Result<String> {
        let bytes = UNPACKER
            .with_borrow_mut(|unpacker| unpacker.decompress(&self.text, self.length as usize));
        (bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok()))
            .ok_or_else(|| Error::Damaged("a document's text cannot be unpacked".into()))
    }

    /// The text's length in bytes.
    pub fn length(&self) -> usize {
        self.length as usize
    }

    pub fn unpack(self, time: Option<Time>) -> Result<Document> {
        Ok(Document { text: self.text()?, key: self.key, title: self.title, time })
    }
}

/// What was last seen of a file.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileRecord {
    pub path: OsString,
    pub stamp: Stamp,
    /// The file as stamped was read to its end, and its documents mirror it.
    pub complete: bool,
    pub presence: Presence,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Presence {
    Present,
    /// It vanished with many others, and its documents wait for its return or a confirmation.
    Missing,
    /// It was deleted from a folder that keeps documents. Its name is free for another file.
    Kept,
}

/// While this stays the same, a file is not read again. Times are in Unix nanoseconds.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified: i64,
    /// The inode's change time, which a program cannot set back.
    pub changed: i64,
    pub born: Option<i64>,
    pub inode: u64,
    /// The device of its folder, which changes when that is unmounted.
    pub device: u64,
    /// A hash of the settings by which it was read.
    pub reading: u64,
}

impl Stamp {
    /// Whether both are of one file, under any name. An inode alone is reused after a deletion.
    pub fn same_file(&self, other: &Self) -> bool {
        self.inode == other.inode
            && match (self.born, other.born) {
                (Some(ours), Some(theirs)) => ours == theirs,
                _ => (self.size, self.modified) == (other.size, other.modified),
            }
    }
}

/// What could not be read in one file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Issues {
    /// The reasons for the first skips.
    pub skipped: Vec<String>,
    /// How many further skips there were.
    pub unlisted: u32,
    /// Remarks on documents that were filed.
    pub notes: Vec<String>,
}

/// The paths that the user has named, and their state.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Folders {
    /// Each path given to `index` or `watch`, and whether it keeps the documents of deleted files.
    pub roots: BTreeMap<OsString, bool>,
    /// Forgotten paths, which scans pass over.
    pub excluded: BTreeSet<OsString>,
    /// Folders that could not be listed, and why.
    pub unreadable: BTreeMap<OsString, String>,
    /// How many documents of each root belong to files that are [`Presence::Missing`].
    pub missing: BTreeMap<OsString, usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LogEntry {
    /// Unix seconds.
    pub time: i64,
    pub change: Change,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Change {
    Added(DocId, GranuleId),
    Updated(DocId, GranuleId),
    Removed(DocId),
    Tree(Operation),
}

/// A hash of any settings, for noticing that they changed.
pub fn digest(settings: &impl Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&codec::encode(settings))
}
