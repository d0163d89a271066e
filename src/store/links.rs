//! Finding documents, tombstones and files by something that they have.

use itertools::{EitherOrBoth, Itertools};

use super::{
    Batch, FileId, Snapshot, hash_of,
    keys::{CONTENTS, LOOKUPS, Sorted, group, pair},
};
use crate::cache::loaded;

/// What leads to some ids. All but a file's documents go by a short hash, which others may share.
#[derive(Clone, Copy)]
pub enum Link {
    /// The documents with an [`Identity::text`](super::Identity::text), in order of id.
    Text(u64),
    /// Those with a key, the newest first, as all that follow.
    Key(u64),
    /// The originals with one of a fingerprint's keys.
    Wording(u32),
    /// The tombstones with a text, in order of id.
    GoneText(u64),
    /// Those that had a key in a file.
    GoneRecord(u32, Option<u64>),
    /// A file's documents, in order of id.
    Contents(FileId),
}

impl Link {
    /// Its table, its group there, and what its ids are XORed with.
    fn place(self) -> (&'static Sorted, u32, u32) {
        let lookup = |kind: u64, value: u64, order| {
            let hash = xxhash_rust::xxh3::xxh3_64_with_seed(&value.to_le_bytes(), kind);
            (LOOKUPS, hash as u32, order)
        };
        match self {
            Self::Text(text) => lookup(0, text, 0),
            Self::Key(key) => lookup(1, key, !0),
            Self::Wording(key) => lookup(2, key.into(), !0),
            Self::GoneText(text) => lookup(3, text, 0),
            Self::GoneRecord(file, key) => lookup(4, hash_of(&(file, key)), !0),
            Self::Contents(file) => (CONTENTS, file, 0),
        }
    }
}

impl Snapshot {
    pub fn linked(&self, link: Link) -> impl Iterator<Item = u32> {
        let (table, high, order) = link.place();
        loaded(self.scan(table, group(high))).keys().map(move |key| loaded(key) as u32 ^ order)
    }
}

impl Batch {
    pub fn linked(&self, link: Link) -> impl Iterator<Item = u32> {
        let (table, high, order) = link.place();
        self.keys(table, group(high)).map(move |key| key as u32 ^ order)
    }

    /// Has a link lead to an id, or no longer.
    pub fn link(&mut self, link: Link, id: u32, present: bool) {
        let (table, high, order) = link.place();
        self.keys[table.nth].insert(pair(high, id ^ order), present);
    }

    /// The keys of a table that has no values, as the batch leaves it.
    pub(super) fn keys(
        &self,
        table: &'static Sorted,
        range: std::ops::RangeInclusive<u64>,
    ) -> impl Iterator<Item = u64> {
        let stored = loaded(self.base.scan(table, range.clone())).keys().map(loaded);
        let both = stored.merge_join_by(self.keys[table.nth].range(range), |a, b| a.cmp(b.0));
        both.filter_map(|key| match key {
            EitherOrBoth::Left(key) => Some(key),
            EitherOrBoth::Right((key, present)) | EitherOrBoth::Both(_, (key, present)) => {
                present.then_some(*key)
            }
        })
    }
}
