//! Empty keys that give each large value a page of sled's to itself.
//!
//! sled splits a page at 17 keys, whatever their size, and writes both halves again. So it would write
//! each value three times, leave half as much again as waste, and read a megabyte for each that is
//! asked for. With eight small keys in place after each, a value lands in a page that never splits.

use std::collections::BTreeSet;

use itertools::Itertools;
use sled::Tree;

use crate::store::keys::{self, PartKey};

/// A value of so many bytes is large.
const LARGE: usize = 2 << 10;
const SPACERS: u8 = 8;

pub fn are_needed(value: &[u8]) -> bool {
    value.len() >= LARGE
}

pub fn is_one(key: &[u8]) -> bool {
    key.len() > size_of::<PartKey>()
}

/// The key with a byte added.
fn after(key: PartKey) -> impl DoubleEndedIterator<Item = Vec<u8>> {
    (0..SPACERS).map(move |nth| [&key[..], &[nth]].concat())
}

/// Before the transaction that writes the values. Those that a crash leaves do no harm.
pub fn add(tree: &Tree, large: &BTreeSet<PartKey>) -> sled::Result<()> {
    // Each table ends with some, or the next one's first value would be written again at each split.
    let ends = large.iter().map(|key| keys::part(key[0], u64::MAX, u32::MAX)).dedup();
    let mut spacers = ends.chain(large.iter().copied()).flat_map(after);
    spacers.try_for_each(|spacer| tree.insert(spacer, &[]).map(drop))
}

/// After the value has gone, and from the last key back: an emptied page is merged into the one
/// before it, which is then written again.
pub fn remove(tree: &Tree, key: &PartKey) -> sled::Result<()> {
    after(*key).rev().try_for_each(|spacer| tree.remove(spacer).map(drop))
}
