//! Typed, checksummed tables over one sled tree.

use std::{ops::RangeInclusive, path::Path};

use serde::{Serialize, de::DeserializeOwned};
use sled::transaction::{ConflictableTransactionResult, TransactionError, TransactionalTree};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::database::{Database, guarded};
use crate::{
    error::{Error, Result},
    store::{
        codec,
        keys::{self, Table},
    },
};

/// Records are cut into parts of this size, and a shorter part ends one. Larger values would go
/// to sled's blob files, which it never syncs.
const PART: usize = 4096;

/// The bytes that housekeeping writes or deletes in one transaction, which queries wait for.
pub const STEP: usize = 1 << 20;

/// For each table, the XOR of the hashes of its parts. A damaged sled can lose or revive values
/// without an error; a scan that does not add up shows it.
type Checksums = [u64; 16];
/// No table has the tag 0, so its place holds the bytes of all keys and values.
const LIVE_BYTES: usize = 0;

/// Writes that land together or not at all.
#[derive(Default)]
pub struct Writes {
    records: Vec<(u8, u64, Option<Vec<u8>>)>,
    bytes: usize,
}

impl Writes {
    pub fn put<V: Serialize>(&mut self, table: &Table<V>, number: impl Into<u64>, value: &V) {
        let bytes = codec::encode(value);
        let bytes = if table.packed { codec::pack(&bytes) } else { bytes };
        self.bytes += bytes.len();
        self.records.push((table.tag, number.into(), Some(bytes)));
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
        self.records.push((table.tag, number.into(), None));
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

pub struct Kv {
    pub database: Database,
}

impl Kv {
    pub fn open(dir: &Path, format: u32) -> Result<Self> {
        Database::open(dir, format).map(|database| Self { database })
    }

    fn db(&self) -> &sled::Db {
        self.database.tree()
    }

    pub fn get<V: DeserializeOwned>(
        &self,
        table: &Table<V>,
        number: impl Into<u64>,
    ) -> Result<Option<V>> {
        let (number, mut bytes) = (number.into(), Vec::new());
        for part in 0.. {
            match guarded(|| self.db().get(keys::part(table.tag, number, part)))? {
                Some(value) if value.len() == PART => bytes.extend_from_slice(&value),
                Some(value) => return decode(table, number, bytes, &value).map(Some),
                None if part == 0 => return Ok(None),
                None => break,
            }
        }
        Err(damaged(table.name, number, "is cut short"))
    }

    /// A record that other records say exists.
    pub fn need<V: DeserializeOwned>(&self, table: &Table<V>, number: impl Into<u64>) -> Result<V> {
        let number = number.into();
        self.get(table, number)?.ok_or_else(|| damaged(table.name, number, "is missing"))
    }

    /// The records in a range of numbers, in order.
    pub fn range<V: DeserializeOwned>(
        &self,
        table: &'static Table<V>,
        numbers: RangeInclusive<u64>,
    ) -> Records<V> {
        Records { table, parts: self.parts(table.tag, numbers), checksum: 0 }
    }

    fn parts(&self, tag: u8, numbers: RangeInclusive<u64>) -> sled::Iter {
        let (first, last) = numbers.into_inner();
        self.db().range(keys::part(tag, first, 0)..=keys::part(tag, last, u32::MAX))
    }

    /// The number of the last record at or below one.
    pub fn last_number<V>(&self, table: &Table<V>, most: u64) -> Result<Option<u64>> {
        let last = guarded(|| self.parts(table.tag, 0..=most).next_back().transpose())?;
        Ok(last.and_then(|(key, _)| Some(keys::parse(&key)?.0)))
    }

    /// Deletions of the first records in a range: a [`STEP`] of them, or none if it is empty.
    pub fn deletions<V>(&self, table: &Table<V>, numbers: RangeInclusive<u64>) -> Result<Writes> {
        let (mut parts, mut writes) = (self.parts(table.tag, numbers), Writes::default());
        for _ in 0..STEP / PART {
            let Some((key, _)) = guarded(|| parts.next().transpose())? else { break };
            if let Some((number, 0)) = keys::parse(&key) {
                writes.delete(table, number);
            }
        }
        Ok(writes)
    }

    /// Visits a whole table, and fails if it does not add up. No write may run meanwhile.
    pub fn for_each<V: DeserializeOwned>(
        &self,
        table: &'static Table<V>,
        mut visit: impl FnMut(u64, V) -> Result<()>,
    ) -> Result<()> {
        let mut records = self.range(table, 0..=u64::MAX);
        for record in &mut records {
            let (number, value) = record?;
            visit(number, value)?;
        }
        self.compare(table.tag, table.name, records.checksum)
    }

    /// Visits what can be read of a table, and returns whether that was all of it.
    pub fn scavenge<V: DeserializeOwned>(
        &self,
        table: &'static Table<V>,
        mut visit: impl FnMut(u64, V) -> Result<()>,
    ) -> Result<bool> {
        let (mut next, mut checksum, mut whole) = (Some(0), 0, true);
        while let Some(from) = next.take() {
            let (mut records, mut after) = (self.range(table, from..=u64::MAX), from);
            for record in &mut records {
                let Ok((number, value)) = record else {
                    (next, whole) = (self.past_damage(table, after), false);
                    break;
                };
                visit(number, value)?;
                after = number.saturating_add(1);
            }
            checksum ^= records.checksum;
        }
        // The checksums may be on the bad page themselves, which says nothing of this table.
        Ok(whole
            && (self.live_bytes().is_err()
                || self.compare(table.tag, table.name, checksum).is_ok()))
    }

    /// The first number after a bad one from which a table reads again, by galloping search.
    fn past_damage<V: DeserializeOwned>(
        &self,
        table: &'static Table<V>,
        mut bad: u64,
    ) -> Option<u64> {
        let reads = |from| !matches!(self.range(table, from..=u64::MAX).next(), Some(Err(_)));
        let mut good =
            (0..64).map(|power| bad.saturating_add(1 << power)).find(|from| reads(*from))?;
        while good.saturating_sub(bad) > 1 {
            let middle = bad.midpoint(good);
            if reads(middle) { good = middle } else { bad = middle }
        }
        (good > bad).then_some(good)
    }

    /// Reads every byte of every table against its checksum.
    pub fn verify(&self) -> Result<()> {
        for &(tag, name) in keys::TABLES {
            let (mut parts, mut checksum) = (self.db().scan_prefix([tag]), 0);
            while let Some((key, value)) = guarded(|| parts.next().transpose())? {
                checksum ^= hash(&key, &value);
            }
            self.compare(tag, name, checksum)?;
        }
        Ok(())
    }

    pub fn live_bytes(&self) -> Result<u64> {
        Ok(checksums(guarded(|| self.db().get(keys::CHECKSUMS))?)[LIVE_BYTES])
    }

    fn compare(&self, tag: u8, name: &str, checksum: u64) -> Result<()> {
        match checksums(guarded(|| self.db().get(keys::CHECKSUMS))?)[usize::from(tag)] == checksum {
            true => Ok(()),
            false => Err(Error::Damaged(format!("its {name} table fails its checksum"))),
        }
    }

    /// Applies the writes in one transaction. They are durable after [`Database::sync`].
    pub fn write(&self, writes: &Writes) -> Result<()> {
        self.database.write(|db| {
            db.transaction(|tree| apply(tree, writes)).map_err(|error| match error {
                TransactionError::Abort(error) | TransactionError::Storage(error) => error,
            })
        })
    }
}

fn apply(
    tree: &TransactionalTree,
    writes: &Writes,
) -> ConflictableTransactionResult<(), sled::Error> {
    let mut sums = checksums(tree.get(keys::CHECKSUMS)?);

    for (tag, number, bytes) in &writes.records {
        for part in 0.. {
            let key = keys::part(*tag, *number, part as u32);
            let new = bytes
                .as_ref()
                .and_then(|bytes| bytes.get(part * PART..))
                .map(|rest| &rest[..rest.len().min(PART)]);
            let old = match new {
                Some(new) => tree.insert(&key, new)?,
                None => tree.remove(&key)?,
            };
            let versions = [old.as_deref(), new];
            versions
                .iter()
                .flatten()
                .for_each(|value| sums[usize::from(*tag)] ^= hash(&key, value));
            let [gone, come] =
                versions.map(|value| value.map_or(0, |value| (key.len() + value.len()) as u64));
            sums[LIVE_BYTES] = (sums[LIVE_BYTES] + come).saturating_sub(gone);
            if versions.iter().flatten().all(|value| value.len() < PART) {
                break;
            }
        }
    }
    tree.insert(keys::CHECKSUMS, codec::encode(&sums))?;
    Ok(())
}

/// An iterator that joins parts into records.
pub struct Records<V: 'static> {
    table: &'static Table<V>,
    parts: sled::Iter,
    checksum: u64,
}

impl<V: DeserializeOwned> Records<V> {
    fn read(&mut self) -> Result<Option<(u64, V)>> {
        let mut bytes = Vec::new();
        while let Some((key, value)) = guarded(|| self.parts.next().transpose())? {
            self.checksum ^= hash(&key, &value);
            let (number, part) = keys::parse(&key).unwrap_or((0, u32::MAX));
            if part as usize * PART != bytes.len() {
                return Err(damaged(self.table.name, number, "lacks a part"));
            }
            if value.len() < PART {
                return Ok(Some((number, decode(self.table, number, bytes, &value)?)));
            }
            bytes.extend_from_slice(&value);
        }
        match bytes.is_empty() {
            true => Ok(None),
            false => Err(Error::Damaged(format!("its {} table is cut short", self.table.name))),
        }
    }
}

impl<V: DeserializeOwned> Iterator for Records<V> {
    type Item = Result<(u64, V)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

fn decode<V: DeserializeOwned>(
    table: &Table<V>,
    number: u64,
    mut start: Vec<u8>,
    last: &[u8],
) -> Result<V> {
    let bytes = match start.is_empty() {
        true => last,
        false => {
            start.extend_from_slice(last);
            &start
        }
    };
    let value = match table.packed {
        true => codec::unpack(bytes)
            .map_or(Err("it cannot be unpacked".into()), |bytes| codec::decode(&bytes)),
        false => codec::decode(bytes),
    };
    value.map_err(|why| damaged(table.name, number, &format!("cannot be read ({why})")))
}

pub(super) fn damaged(table: &str, number: u64, fault: &str) -> Error {
    Error::Damaged(format!("record {number} of its {table} table {fault}"))
}

fn hash(key: &[u8], value: &[u8]) -> u64 {
    xxh3_64_with_seed(value, xxh3_64(key))
}

/// Checksums that cannot be read count as zero, which no table with records matches.
fn checksums(stored: Option<sled::IVec>) -> Checksums {
    stored.and_then(|bytes| codec::decode(&bytes).ok()).unwrap_or_default()
}
