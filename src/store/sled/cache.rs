//! Reads that keep sled's cache within its bounds.
//!
//! Each of the cache's 256 shards evicts only at its 64th access. If every access loads a page,
//! 16,384 pages stay in memory, whatever the capacity. So a value that has just been loaded is asked
//! for again, as many times as it is large.

use std::{
    ops::RangeBounds,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use sled::{IVec, Tree};

use super::spacers;

/// The system caches the file too, so a larger one only saves some copying.
pub const CAPACITY: u64 = 24 << 20;
/// The bytes of a page that make one more access.
const ACCESS_BYTES: usize = 4096;
/// About how many small values share a page.
const SHARING: usize = 12;

/// Where values that were read lately lie in memory. One that lies there still was not loaded again.
static SEEN: [AtomicUsize; 1021] = [const { AtomicUsize::new(0) }; _];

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
    let mut entries =
        tree.range(keys).filter(|entry| !entry.as_ref().is_ok_and(|(key, _)| spacers::is_one(key)));
    let entry = if last { entries.next_back() } else { entries.next() }.transpose()?;
    entry.iter().try_for_each(|(key, value)| repeat(tree, key, value))?;
    Ok(entry)
}

fn repeat(tree: &Tree, key: &[u8], value: &[u8]) -> sled::Result<()> {
    let page = value.len() * if spacers::are_needed(value) { 1 } else { SHARING };
    let (times, place) = (page / ACCESS_BYTES, value.as_ptr().addr());
    let mark = place ^ xxhash_rust::xxh3::xxh3_64(key) as usize;
    if times == 0 || SEEN[mark % SEEN.len()].swap(mark, Relaxed) == mark {
        return Ok(());
    }
    (0..times).try_for_each(|_| tree.get(key).map(drop))
}
