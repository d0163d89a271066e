//! Every table, and the layout of its keys. A change to any of these is a change of format.

use std::{marker::PhantomData, ops::RangeInclusive};

use super::{
    records::{
        DocPage, FileRecord, Folders, Issues, LogEntry, MetaRecord, PackedText, Terms, Tombstone,
        VectorRecord,
    },
    sled::{blocks::Blocked, kv::PART},
};
use crate::document::GranuleId;

/// A family of records of type `V`, each under a number.
pub struct Table<V> {
    pub tag: u8,
    pub name: &'static str,
    /// Its records are compressed.
    pub packed: bool,
    /// The size of the parts in which they are read. Earlier formats had another.
    pub part: usize,
    value: PhantomData<fn() -> V>,
}

impl<V> Table<V> {
    pub const fn new(tag: u8, name: &'static str) -> Self {
        Self { tag, name, packed: false, part: PART, value: PhantomData }
    }

    pub const fn packed(self) -> Self {
        Self { packed: true, ..self }
    }
}

macro_rules! tables {
    ($($(#[$doc:meta])* $tag:literal $table:ident: $kind:ident<$value:ty> = $name:literal $(, $form:ident)?;)*) => {
        $($(#[$doc])* pub const $table: &$kind<$value> = &$kind::new($tag, $name)$(.$form())?;)*
        /// The tag and name of each table.
        pub const TABLES: &[(u8, &str)] = &[$(($tag, $name)),*];
    };
}

tables! {
    /// One record, under 0.
    1 META: Table<MetaRecord> = "header";
    /// One record, under 0.
    2 FOLDERS: Table<Folders> = "folders";
    /// By file id.
    3 FILES: Blocked<FileRecord> = "files";
    /// By file id, for the files that have any.
    4 ISSUES: Table<Issues> = "skipped files";
    /// By document id divided by [`DOCS_A_PAGE`].
    5 DOCS: Table<DocPage> = "documents";
    /// The successors of each retired granule, by its id.
    6 RETIRED: Blocked<Vec<GranuleId>> = "retired granules";
    /// By the sequence number of the page's last entry.
    7 LOG: Table<Vec<LogEntry>> = "log", packed;
    /// The [spellings](crate::vector::Spellings) of terms, by page.
    8 WORDS: Table<String> = "vocabulary";
    /// By document id.
    9 TERMS: Blocked<Terms> = "term counts";
    /// By document id.
    10 TEXTS: Blocked<PackedText> = "texts";
    /// The bytes of the [sorted tables](SORTED), by [`RunPart`].
    11 RUNS: Table<()> = "sorted runs";
    /// Trained models and other named values, by [`named`].
    12 BLOBS: Table<serde_bytes::ByteBuf> = "models";
    /// By document id.
    13 TOMBSTONES: Blocked<Tombstone> = "removed documents";
    /// By document id, for originals.
    14 VECTORS: Blocked<VectorRecord> = "vectors";
}

pub const DOCS_A_PAGE: u32 = 128;

/// A table that is kept as [sorted runs](super::runs).
pub struct Sorted {
    pub nth: usize,
    pub name: &'static str,
    /// Keys that differ only in so many low bits are a group, and are looked up together.
    pub group_bits: u32,
    /// The runs that are merged at once. With more, writing costs less and reading more.
    pub ways: usize,
}

macro_rules! sorted {
    ($($(#[$doc:meta])* $nth:literal $table:ident = $name:literal, $group_bits:literal, $ways:literal;)*) => {
        $($(#[$doc])* pub const $table: &Sorted =
            &Sorted { nth: $nth, name: $name, group_bits: $group_bits, ways: $ways };)*
        pub const SORTED: &[&Sorted] = &[$($table),*];
    };
}

sorted! {
    /// Granule id → its record and what it holds.
    0 GRANULES = "granules", 0, 6;
    /// Theme's id → its mean vector.
    1 PROFILES = "profiles", 0, 6;
    /// Original's id → its reprints.
    2 REPRINTS = "reprints", 0, 6;
    /// Term for filing → its latest documents.
    3 NEIGHBOURS = "neighbours", 0, 6;
    /// Term → its frequencies and its kind.
    4 USAGES = "frequencies", 0, 6;
    /// Block of days and term → the texts of each day that lead with it.
    5 BURSTS = "bursts", 0, 6;
    /// High half of a word's hash, and its term → the low half.
    6 TERM_IDS = "terms", 32, 6;
    /// Sense, and a term that has it.
    7 SENSES = "senses", 32, 8;
    /// A [term of the index](crate::text::tokens), and document → its occurrences there.
    8 POSTINGS = "index", 32, 12;
    /// The kind and hash of a [`Link`](super::Link), and an id.
    9 LOOKUPS = "lookups", 32, 6;
    /// File and document.
    10 CONTENTS = "files' documents", 32, 8;
    /// Hour of publication and document, both counted down.
    11 TIMES = "times", 32, 8;
    /// Time of removal and document.
    12 REMOVALS = "removals", 32, 8;
    /// Hash of a stem, and the number of a word of the index → its spelling.
    13 WORD_FORMS = "word forms", 32, 6;
    /// First four bytes of such a word, and its number → the rest.
    14 PREFIXES = "prefixes", 32, 8;
    /// Field and document → its value.
    15 COLUMNS = "columns", 32, 8;
    /// Granule, or [`CORRECTIONS`], and the number of a log entry about it, counted down.
    16 HISTORY = "history", 32, 8;
    /// One of a fingerprint's keys, and an original that has it, counted down.
    17 WORDINGS = "wordings", 32, 6;
    /// Theme or story → its description, after the [key](crate::label::key) of what that was made from.
    18 LABELS = "labels", 0, 6;
}

/// In the history, stands for all that people have done.
pub const CORRECTIONS: u32 = u32::MAX - 1;

/// The key of two numbers, which sorts by the first.
#[inline]
pub fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The keys whose first number is this.
pub fn group(high: u32) -> RangeInclusive<u64> {
    pair(high, 0)..=pair(high, u32::MAX)
}

/// One record of a run.
pub enum RunPart {
    Chunk(u32),
    Filter(u32),
    Directory,
}

impl RunPart {
    pub fn of(self, run: u64) -> u64 {
        let part = match self {
            Self::Chunk(nth) => nth,
            Self::Filter(page) => 1 << 23 | page,
            Self::Directory => (1 << 24) - 1,
        };
        run << 24 | u64::from(part)
    }

    /// The run of a record, if that is a chunk.
    pub fn run_of_chunk(number: u64) -> Option<u64> {
        Some(number >> 24).filter(|run| number < Self::Filter(0).of(*run))
    }

    pub fn all(run: u64) -> RangeInclusive<u64> {
        Self::Chunk(0).of(run)..=Self::Directory.of(run)
    }
}

/// Where the tables' checksums are kept.
pub const CHECKSUMS: &[u8] = &[0];

pub type PartKey = [u8; 13];

/// The sled key of one part of a record: tag, number and part, big-endian so that they sort.
pub fn part(tag: u8, number: u64, part: u32) -> PartKey {
    let mut key = [tag; 13];
    key[1..9].copy_from_slice(&number.to_be_bytes());
    key[9..].copy_from_slice(&part.to_be_bytes());
    key
}

/// The record's number and the part's, in a key made by [`part`].
pub fn parse(key: &[u8]) -> Option<(u64, u32)> {
    Some((
        u64::from_be_bytes(key.get(1..9)?.try_into().ok()?),
        u32::from_be_bytes(key.get(9..)?.try_into().ok()?),
    ))
}

pub fn named(name: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(name.as_bytes())
}
