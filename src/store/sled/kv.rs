//! Typed, checksummed tables over one sled tree, and the transactions that change them.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use parking_lot::Mutex;
use serde::Serialize;
use sled::{
    IVec,
    transaction::{ConflictableTransactionResult, TransactionError, TransactionalTree},
};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    cache,
    database::Database,
    reader::{Overwritten, Reader, Version},
    spacers,
};
use crate::{
    error::{Error, Result},
    store::{
        codec,
        keys::{self, PartKey, Table},
    },
};

/// Records are cut into parts of this size, and a shorter part ends one. A page must stay under a
/// quarter of a segment, or it goes to one of sled's blob files, which it never syncs.
pub const PART: usize = 64 << 10;

/// The bytes that housekeeping writes or deletes in one transaction, which queries wait for.
pub const STEP: usize = 4 << 20;

/// For each table, the XOR of the hashes of its parts. A damaged sled can lose or revive values
/// without an error; a scan that does not add up shows it.
pub(super) type Checksums = [u64; 16];
/// No table has the tag 0, so its place holds the bytes of all keys and values.
pub(super) const LIVE_BYTES: usize = 0;

/// Writes that land together or not at all.
#[derive(Clone, Default)]
pub struct Writes {
    /// By tag and number. `None` deletes.
    pub(super) records: BTreeMap<(u8, u64), Option<IVec>>,
    bytes: usize,
}

impl Writes {
    pub fn put<V: Serialize>(&mut self, table: &Table<V>, number: impl Into<u64>, value: &V) {
        let bytes = codec::encode(value);
        self.put_bytes(table, number, &if table.packed { codec::pack(&bytes) } else { bytes });
    }

    pub fn put_bytes<V>(&mut self, table: &Table<V>, number: impl Into<u64>, bytes: &[u8]) {
        self.bytes += bytes.len();
        self.records.insert((table.tag, number.into()), Some(bytes.into()));
    }

    /// Puts or, for `None`, deletes.
    pub fn set<V: Serialize>(
        &mut self,
        table: &Table<V>,
        number: impl Into<u64>,
        value: Option<&V>,
    ) {
        match value {
            Some(value) => self.put(table, number, value),
            None => self.delete(table, number),
        }
    }

    pub fn delete<V>(&mut self, table: &Table<V>, number: impl Into<u64>) {
        self.records.insert((table.tag, number.into()), None);
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    fn large_parts(&self) -> impl Iterator<Item = PartKey> {
        self.records.iter().flat_map(|(&(tag, number), bytes)| {
            let parts = bytes.as_deref().unwrap_or_default().chunks(PART).zip(0..);
            parts
                .filter(|part| spacers::are_needed(part.0))
                .map(move |(_, nth)| keys::part(tag, number, nth))
        })
    }
}

pub struct Kv {
    pub database: Arc<Database>,
    latest: Mutex<Arc<Version>>,
}

impl Kv {
    pub fn open(dir: &Path, format: u32) -> Result<Self> {
        Ok(Self { database: Arc::new(Database::open(dir, format)?), latest: Mutex::default() })
    }

    /// The tables as they are now, whatever is written later.
    pub fn reader(&self) -> Reader {
        Reader::new(self.database.clone(), self.latest.lock().clone())
    }

    /// Applies the writes in one transaction. They are durable after [`Database::sync`].
    pub fn write(&self, writes: &Writes) -> Result<()> {
        let (before, after) = (self.latest.lock().clone(), Arc::<Version>::default());
        self.database.write(|db| {
            let large = BTreeSet::from_iter(writes.large_parts());
            spacers::add(db, &large)?;
            // sled shows a transaction only after its closure returns, so readers are told in time.
            let transaction = db.transaction(|tree| {
                let overwritten = apply(tree, writes)?;
                let was_large =
                    |old: &Option<IVec>| old.as_deref().is_some_and(spacers::are_needed);
                let gone = overwritten
                    .parts
                    .iter()
                    .filter(|(key, old)| was_large(old) && !large.contains(*key));
                let gone = Vec::from_iter(gone.map(|(key, _)| *key));
                before.end(overwritten, after.clone());
                Ok(gone)
            });
            let gone = transaction.map_err(|error| match error {
                TransactionError::Abort(error) | TransactionError::Storage(error) => error,
            })?;
            // What is written stays in the cache as long as what is read.
            large.iter().try_for_each(|key| cache::get(db, key).map(drop))?;
            gone.iter().rev().try_for_each(|key| spacers::remove(db, key))
        })?;
        *self.latest.lock() = after;
        Ok(())
    }
}

fn apply(
    tree: &TransactionalTree,
    writes: &Writes,
) -> ConflictableTransactionResult<Overwritten, sled::Error> {
    let stored = tree.get(keys::CHECKSUMS)?;
    let (mut sums, mut parts) = (checksums(stored.as_deref()), Vec::new());
    for (&(tag, number), bytes) in &writes.records {
        for part in 0.. {
            let key = keys::part(tag, number, part as u32);
            let new = bytes.as_ref().filter(|bytes| bytes.len() >= part * PART).map(|bytes| {
                match bytes.len() < PART {
                    true => bytes.clone(),
                    false => bytes[part * PART..bytes.len().min((part + 1) * PART)].into(),
                }
            });
            let old = match new.clone() {
                Some(new) => tree.insert(&key, new)?,
                None => tree.remove(&key)?,
            };
            let versions = [old.as_deref(), new.as_deref()];
            for value in versions.iter().flatten() {
                sums[usize::from(tag)] ^= hash(&key, value);
            }
            let [gone, come] =
                versions.map(|value| value.map_or(0, |value| (key.len() + value.len()) as u64));
            sums[LIVE_BYTES] = (sums[LIVE_BYTES] + come).saturating_sub(gone);
            let last = versions.iter().flatten().all(|value| value.len() < PART);
            parts.push((key, old));
            if last {
                break;
            }
        }
    }
    tree.insert(keys::CHECKSUMS, codec::encode(&sums))?;
    Ok(Overwritten { parts: parts.into_iter().collect(), checksums: stored })
}

pub fn damaged(table: &str, number: u64, fault: &str) -> Error {
    Error::Damaged(format!("record {number} of its {table} table {fault}"))
}

pub(super) fn hash(key: &[u8], value: &[u8]) -> u64 {
    xxh3_64_with_seed(value, xxh3_64(key))
}

/// Checksums that cannot be read count as zero, which no table with records matches.
pub(super) fn checksums(stored: Option<&[u8]>) -> Checksums {
    stored.and_then(|bytes| codec::decode(bytes).ok()).unwrap_or_default()
}
