//! Finding documents, tombstones and files by something that they have.

use std::path::Path;

use itertools::{EitherOrBoth, Itertools};

use super::{
    Batch, FileId, FileRecord, Presence, Snapshot, Tombstone, hash_of,
    keys::{CONTENTS, LOOKUPS, Sorted, WORDINGS, group, pair},
};
use crate::cache::loaded;

/// What leads to some ids. All but a file's documents go by a short hash, which others may share.
#[derive(Clone, Copy)]
pub enum Link {
    /// The documents with an [`Identity::text`](super::Identity::text), in order of id.
    Text(u64),
    /// Those with a key, the newest first, as all that follow.
    Key(u64),
    /// The originals with one of a fingerprint's keys, or one of its passages.
    Wording(u32),
    /// The tombstones with a text, in order of id.
    GoneText(u64),
    /// Those that had a key in a file.
    GoneRecord(u32, Option<u64>),
    /// A file's documents, in order of id.
    Contents(FileId),
    /// The files at or below a path, by its hash, that are present, or else kept.
    Under(u64, Presence),
    /// All the files that are missing, or all that are kept.
    Absent(Presence),
}

impl Link {
    pub fn under(path: &Path, presence: Presence) -> Self {
        Self::Under(xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes()), presence)
    }

    /// Where it is recorded that it leads to an id.
    pub(super) fn key(self, id: u32) -> (&'static Sorted, u64) {
        let (table, high, order) = self.place();
        (table, pair(high, id ^ order))
    }

    /// Its table, its group there, and what its ids are XORed with.
    fn place(self) -> (&'static Sorted, u32, u32) {
        let lookup = |kind: u64, value: u64, order| {
            let hash = xxhash_rust::xxh3::xxh3_64_with_seed(&value.to_le_bytes(), kind);
            (LOOKUPS, (kind << 29 | hash >> 35) as u32, order)
        };
        match self {
            Self::Text(text) => lookup(0, text, 0),
            Self::Key(key) => lookup(1, key, !0),
            Self::Wording(key) => (WORDINGS, key, !0),
            Self::GoneText(text) => lookup(3, text, 0),
            Self::GoneRecord(file, key) => lookup(4, hash_of(&(file, key)), !0),
            Self::Under(path, Presence::Present) => lookup(2, path, 0),
            Self::Under(path, _) => lookup(5, path, 0),
            Self::Absent(presence) => lookup(6, (presence == Presence::Kept).into(), 0),
            Self::Contents(file) => (CONTENTS, file, 0),
        }
    }
}

impl FileRecord {
    pub(super) fn links(&self) -> impl Iterator<Item = Link> {
        let places = self.path.ancestors().map(|above| Link::under(above, self.presence));
        places.chain((self.presence != Presence::Present).then_some(Link::Absent(self.presence)))
    }
}

impl Tombstone {
    pub(super) fn links(&self) -> [Link; 2] {
        [Link::GoneText(self.identity.text), Link::GoneRecord(self.file(), self.identity.key)]
    }

    /// Its key in the table of removals.
    pub(super) fn removal_key(&self, id: u32) -> u64 {
        pair(self.removed.clamp(0, i64::from(u32::MAX - 1)) as u32, id)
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
        let (table, key) = link.key(id);
        self.keys[table.nth].insert(key, present);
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
