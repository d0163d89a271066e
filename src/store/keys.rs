//! Every table, and the layout of its keys.

use std::{marker::PhantomData, ops::RangeInclusive};

use super::{
    files::{FileRecord, Folders, Issues},
    records::{LogEntry, Meta, PackedText, Page, Terms, Tombstone},
    sled::blocks::Blocked,
};
use crate::{document::GranuleId, label::Description, vector::Word};

/// A family of records of type `V`, each under a number.
pub struct Table<V> {
    pub tag: u8,
    pub name: &'static str,
    /// Its records are compressed.
    pub packed: bool,
    value: PhantomData<fn() -> V>,
}

impl<V> Table<V> {
    pub const fn new(tag: u8, name: &'static str) -> Self {
        Self { tag, name, packed: false, value: PhantomData }
    }

    const fn packed(self) -> Self {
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
    1 META: Table<Meta> = "header";
    /// One record, under 0.
    2 FOLDERS: Table<Folders> = "folders";
    /// By file id.
    3 FILES: Table<FileRecord> = "files";
    /// By file id, for the files that have any.
    4 ISSUES: Table<Issues> = "skipped files";
    /// By page number.
    5 JOURNAL: Table<Page> = "catalog", packed;
    /// The successors of each retired granule, by its id.
    6 RETIRED: Blocked<Vec<GranuleId>> = "retired granules";
    /// By the sequence number of the page's last entry.
    7 LOG: Table<Vec<LogEntry>> = "log", packed;
    /// By term id divided by [`WORDS_A_PAGE`].
    8 WORDS: Table<Vec<Word>> = "vocabulary";
    /// By document id.
    9 TERMS: Blocked<Terms> = "term counts";
    /// By document id.
    10 TEXTS: Blocked<PackedText> = "texts";
    /// By [`chunk`].
    11 POSTINGS: Table<serde_bytes::ByteBuf> = "index";
    /// Trained models and other named values, by [`named`].
    12 BLOBS: Table<serde_bytes::ByteBuf> = "models";
    /// By document id.
    13 TOMBSTONES: Blocked<Tombstone> = "removed documents";
    /// One record, under 0: the top of the tree, described ahead of need.
    14 LABELS: Table<Vec<(u64, Description)>> = "labels";
}

pub const WORDS_A_PAGE: u32 = 256;

/// Where the tables' checksums are kept.
pub const CHECKSUMS: &[u8] = &[0];

/// The sled key of one part of a record: tag, number and part, big-endian so that they sort.
pub fn part(tag: u8, number: u64, part: u32) -> [u8; 13] {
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

/// A chunk of postings goes under its last term, so the first key at or after a term holds it.
pub fn chunk(segment: u32, last_term: u32) -> u64 {
    u64::from(segment) << 32 | u64::from(last_term)
}

/// A segment's chunks, from the one that would hold a term.
pub fn chunks(segment: u32, from: u32) -> RangeInclusive<u64> {
    chunk(segment, from)..=chunk(segment, u32::MAX)
}

pub fn named(name: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(name.as_bytes())
}
