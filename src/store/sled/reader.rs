//! Reading the tables as of one transaction, while later ones go on.
//!
//! sled has no snapshots. So each transaction leaves what it overwrote with the version before it,
//! and a reader looks there after it has asked sled. That memory goes with the version's last reader.

use std::{
    collections::BTreeMap,
    ops::RangeInclusive,
    sync::{Arc, OnceLock},
};

use serde::de::DeserializeOwned;
use sled::IVec;

use super::{
    cache,
    database::{Database, guarded},
    kv::{Checksums, LIVE_BYTES, Writes, checksums, damaged, hash},
};
use crate::{
    error::{Error, Result},
    store::{
        codec,
        keys::{self, PartKey, Table},
    },
};

/// A record's bytes, which are shared with sled's cache.
pub type Bytes = IVec;

/// What one transaction replaced. `None` did not exist.
pub(super) struct Overwritten {
    pub parts: BTreeMap<PartKey, Option<IVec>>,
    pub checksums: Option<IVec>,
}

/// The tables between two transactions.
#[derive(Default)]
pub(super) struct Version {
    next: OnceLock<(Overwritten, Arc<Version>)>,
}

impl Version {
    pub fn end(&self, overwritten: Overwritten, next: Arc<Self>) {
        self.next.get_or_init(|| (overwritten, next));
    }

    /// What the transactions since have replaced, the earliest first.
    fn later(&self) -> impl Iterator<Item = &Overwritten> {
        std::iter::successors(self.next.get(), |(_, next)| next.next.get()).map(|step| &step.0)
    }
}

impl Drop for Version {
    /// In a loop, since a long chain would overflow the stack.
    fn drop(&mut self) {
        while let Some(mut next) = self.next.take().and_then(|(_, next)| Arc::into_inner(next)) {
            self.next = std::mem::take(&mut next.next);
        }
    }
}

#[derive(Clone)]
pub struct Reader {
    database: Arc<Database>,
    version: Arc<Version>,
    /// Writes that are on their way into sled.
    ahead: Option<Arc<Writes>>,
}

impl Reader {
    pub(super) fn new(database: Arc<Database>, version: Arc<Version>) -> Self {
        Self { database, version, ahead: None }
    }

    /// The tables as some writes will leave them.
    pub fn with(&self, writes: Arc<Writes>) -> Self {
        Self { ahead: Some(writes), ..self.clone() }
    }

    /// A part that sled has just given as `now`, as it was in this version.
    fn then(&self, key: &PartKey, now: Option<IVec>) -> Option<IVec> {
        self.version.later().find_map(|old| old.parts.get(key).cloned()).unwrap_or(now)
    }

    fn part(&self, tag: u8, number: u64, part: u32) -> Result<Option<IVec>> {
        let key = keys::part(tag, number, part);
        Ok(self.then(&key, guarded(|| cache::get(self.database.tree(), key))?))
    }

    pub fn bytes<V>(&self, table: &Table<V>, number: u64) -> Result<Option<Bytes>> {
        if let Some(new) = self.ahead.as_ref().and_then(|new| new.records.get(&(table.tag, number)))
        {
            return Ok(new.clone());
        }
        self.part(table.tag, number, 0)?.map(|first| self.join(table, number, first)).transpose()
    }

    fn join<V>(&self, table: &Table<V>, number: u64, first: IVec) -> Result<Bytes> {
        if first.len() < table.part {
            return Ok(first);
        }
        let mut bytes = first.to_vec();
        for part in 1.. {
            let next = self.part(table.tag, number, part)?;
            let next = next.ok_or_else(|| damaged(table.name, number, "is cut short"))?;
            bytes.extend_from_slice(&next);
            if next.len() < table.part {
                break;
            }
        }
        Ok(bytes.into())
    }

    pub fn get<V: DeserializeOwned>(
        &self,
        table: &Table<V>,
        number: impl Into<u64>,
    ) -> Result<Option<V>> {
        let number = number.into();
        self.bytes(table, number)?.map(|bytes| decode(table, number, &bytes)).transpose()
    }

    /// A record that other records say exists.
    pub fn need<V: DeserializeOwned>(&self, table: &Table<V>, number: impl Into<u64>) -> Result<V> {
        let number = number.into();
        self.get(table, number)?.ok_or_else(|| damaged(table.name, number, "is missing"))
    }

    /// The first record at or after a number.
    pub fn first<V>(&self, table: &Table<V>, from: u64) -> Result<Option<(u64, Bytes)>> {
        self.end_of(table, from..=u64::MAX, false)
    }

    /// The last record at or before a number.
    pub fn last<V: DeserializeOwned>(
        &self,
        table: &Table<V>,
        most: u64,
    ) -> Result<Option<(u64, V)>> {
        let last = self.end_of(table, 0..=most, true)?;
        last.map(|(number, bytes)| Ok((number, decode(table, number, &bytes)?))).transpose()
    }

    /// Its number.
    pub fn last_number<V>(&self, table: &Table<V>, most: u64) -> Result<Option<u64>> {
        Ok(self.end_of(table, 0..=most, true)?.map(|(number, _)| number))
    }

    /// The first record in a range, or the last.
    fn end_of<V>(
        &self,
        table: &Table<V>,
        numbers: RangeInclusive<u64>,
        last: bool,
    ) -> Result<Option<(u64, Bytes)>> {
        fn end<T>(mut all: impl DoubleEndedIterator<Item = T>, last: bool) -> Option<T> {
            if last { all.next_back() } else { all.next() }
        }
        let (tag, (mut from, mut to)) = (table.tag, numbers.into_inner());
        while from <= to {
            let span = keys::part(tag, from, 0)..=keys::part(tag, to, u32::MAX);
            let stored = guarded(|| cache::end(self.database.tree(), span.clone(), last))?;
            let stored = stored.and_then(|(key, value)| Some((keys::parse(&key)?, value)));
            let old =
                self.version.later().filter_map(|old| end(old.parts.range(span.clone()), last));
            let old = old.filter_map(|(key, _)| Some(keys::parse(key)?.0));
            let new = self.ahead.iter().map(|new| new.records.range((tag, from)..=(tag, to)));
            let others = old.chain(new.filter_map(|new| Some(end(new, last)?.0.1)));
            let nearer = |a: u64, b: u64| if last { a.max(b) } else { a.min(b) };
            let other = others.reduce(nearer);
            let Some(number) = stored.iter().map(|found| found.0.0).chain(other).reduce(nearer)
            else {
                break;
            };
            let bytes = match stored.filter(|found| found.0.1 == 0 && other != Some(number)) {
                Some((_, first)) => Some(self.join(table, number, first)?),
                None => self.bytes(table, number)?,
            };
            match (bytes, if last { number.checked_sub(1) } else { number.checked_add(1) }) {
                (Some(bytes), _) => return Ok(Some((number, bytes))),
                (None, Some(before)) if last => to = before,
                (None, Some(after)) => from = after,
                (None, None) => break,
            }
        }
        Ok(None)
    }

    /// The records' bytes from a number on, in order. Nothing follows an error.
    pub fn scan<'a, V>(
        &'a self,
        table: &'a Table<V>,
        from: u64,
    ) -> impl Iterator<Item = Result<(u64, Bytes)>> + 'a {
        let mut next = Some(from);
        std::iter::from_fn(move || {
            let record = self.first(table, next.take()?).transpose()?;
            next = record.as_ref().ok().and_then(|(number, _)| number.checked_add(1));
            Some(record)
        })
    }

    /// The same, decoded.
    pub fn records<'a, V: DeserializeOwned>(
        &'a self,
        table: &'a Table<V>,
        from: u64,
    ) -> impl Iterator<Item = Result<(u64, V)>> + 'a {
        self.scan(table, from).map(move |record| {
            record.and_then(|(number, bytes)| Ok((number, decode(table, number, &bytes)?)))
        })
    }

    /// Visits a whole table's bytes, and fails if it does not add up.
    pub fn for_each_bytes<V>(
        &self,
        table: &Table<V>,
        mut visit: impl FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut checksum = 0;
        for record in self.scan(table, 0) {
            let (number, bytes) = record?;
            checksum ^= record_hash(table, number, &bytes);
            visit(number, &bytes)?;
        }
        self.compare(table, checksum)
    }

    /// The same, decoded.
    pub fn for_each<V: DeserializeOwned>(
        &self,
        table: &Table<V>,
        mut visit: impl FnMut(u64, V) -> Result<()>,
    ) -> Result<()> {
        self.for_each_bytes(table, |number, bytes| visit(number, decode(table, number, bytes)?))
    }

    /// Visits what can be read of a table, and returns whether that was all of it.
    pub fn scavenge<V: DeserializeOwned>(
        &self,
        table: &Table<V>,
        mut visit: impl FnMut(u64, V) -> Result<()>,
    ) -> Result<bool> {
        self.scavenge_bytes(table, |number, bytes| {
            decode(table, number, bytes)
                .map_or(Ok(false), |value| visit(number, value).map(|()| true))
        })
    }

    /// The same for its bytes. `visit` says whether it could read them.
    pub fn scavenge_bytes<V>(
        &self,
        table: &Table<V>,
        mut visit: impl FnMut(u64, &[u8]) -> Result<bool>,
    ) -> Result<bool> {
        let (mut next, mut checksum, mut whole) = (Some(0), 0, true);
        while let Some(mut after) = next.take() {
            for record in self.scan(table, after) {
                let Ok((number, bytes)) = record else {
                    (next, whole) = (self.past_damage(table, after), false);
                    break;
                };
                checksum ^= record_hash(table, number, &bytes);
                whole &= visit(number, &bytes)?;
                after = number.saturating_add(1);
            }
        }
        // The checksums may be on the bad page themselves, which says nothing of this table.
        Ok(whole && (self.checksums().is_err() || self.compare(table, checksum).is_ok()))
    }

    /// The first number after a bad one from which a table reads again, by galloping search.
    fn past_damage<V>(&self, table: &Table<V>, mut bad: u64) -> Option<u64> {
        let reads = |from| self.first(table, from).is_ok();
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
        let mut tables = keys::TABLES.iter().map(|&(tag, name)| Table::<()>::new(tag, name));
        tables.try_for_each(|table| self.for_each_bytes(&table, |_, _| Ok(())))
    }

    /// The bytes that the records take, without sled's overhead.
    pub fn live_bytes(&self) -> Result<u64> {
        Ok(self.checksums()?[LIVE_BYTES])
    }

    fn checksums(&self) -> Result<Checksums> {
        let now = guarded(|| self.database.tree().get(keys::CHECKSUMS))?;
        Ok(checksums(self.version.later().next().map_or(&now, |old| &old.checksums).as_deref()))
    }

    /// Writes that are ahead have no checksums yet.
    fn compare<V>(&self, table: &Table<V>, checksum: u64) -> Result<()> {
        match self.ahead.is_some() || self.checksums()?[usize::from(table.tag)] == checksum {
            true => Ok(()),
            false => Err(Error::Damaged(format!("its {} table fails its checksum", table.name))),
        }
    }
}

fn record_hash<V>(table: &Table<V>, number: u64, bytes: &[u8]) -> u64 {
    let parts = (0..=bytes.len() / table.part).map(|part| {
        let value = &bytes[part * table.part..bytes.len().min((part + 1) * table.part)];
        hash(&keys::part(table.tag, number, part as u32), value)
    });
    parts.fold(0, |all, part| all ^ part)
}

fn decode<V: DeserializeOwned>(table: &Table<V>, number: u64, bytes: &[u8]) -> Result<V> {
    let value = match table.packed {
        true => codec::unpack(bytes)
            .map_or(Err("it cannot be unpacked".into()), |bytes| codec::decode(&bytes)),
        false => codec::decode(bytes),
    };
    value.map_err(|why| damaged(table.name, number, &format!("cannot be read ({why})")))
}
