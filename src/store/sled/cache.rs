//! Reads that keep sled's cache within its bounds.
//!
//! Each of the cache's 256 shards evicts only at its 64th access. If every access loads a page,
//! 16,384 pages stay in memory, whatever the capacity. So a value is asked for again, as many times
//! as it is large.

use std::ops::RangeBounds;

use sled::{IVec, Tree};

/// The system caches the file too, so a larger one only saves some copying.
pub const CAPACITY: u64 = 16 << 20;
/// The bytes of a value that make one more access.
const ACCESS_BYTES: usize = 1024;

pub fn get(tree: &Tree, key: impl AsRef<[u8]>) -> sled::Result<Option<IVec>> {
    let value = tree.get(&key)?;
    value.iter().try_for_each(|value| repeat(tree, key.as_ref(), value))?;
    Ok(value)
}

/// The first entry in a range, or the last.
pub fn end<K: AsRef<[u8]>>(
    tree: &Tree,
    keys: impl RangeBounds<K>,
    last: bool,
) -> sled::Result<Option<(IVec, IVec)>> {
    let mut entries = tree.range(keys);
    let entry = if last { entries.next_back() } else { entries.next() }.transpose()?;
    entry.iter().try_for_each(|(key, value)| repeat(tree, key, value))?;
    Ok(entry)
}

fn repeat(tree: &Tree, key: &[u8], value: &[u8]) -> sled::Result<()> {
    (0..value.len() / ACCESS_BYTES).try_for_each(|_| tree.get(key).map(drop))
}
