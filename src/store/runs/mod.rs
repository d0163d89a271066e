//! Sorted tables, as log-structured merge trees: each commit adds an immutable run to each table that
//! it changes, and runs of a size are merged.
//!
//! They hold what a commit changes in many scattered places, such as the index and the terms'
//! frequencies. With a sled key for each, sled would copy a page for each.

mod merge;
mod run;
mod scan;

use std::{ops::RangeInclusive, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};

use self::run::{Cursor, Run};
pub use self::{
    run::{RunWriter, for_each_in_chunk},
    scan::Scan,
};
use super::{
    Snapshot, codec,
    keys::{SORTED, Sorted},
    records::RunRecord,
    sled::kv::{Writes, damaged},
};
use crate::error::Result;

/// The runs of each sorted table, the oldest first.
#[derive(Clone, Default)]
pub struct Runs([Vec<Arc<Run>>; SORTED.len()]);

impl Runs {
    pub fn new(records: &[Vec<RunRecord>]) -> Self {
        let open = |record: &RunRecord| Arc::new(Run::new(*record));
        Self(std::array::from_fn(|nth| records.get(nth).into_iter().flatten().map(open).collect()))
    }

    pub fn records(&self) -> Vec<Vec<RunRecord>> {
        self.0.iter().map(|runs| runs.iter().map(|run| run.record).collect()).collect()
    }

    /// Makes a change, and returns the ids of the runs that it leaves unused.
    pub fn apply(&mut self, change: &RunChange) -> Vec<u64> {
        let runs = &mut self.0[change.table];
        let unused = runs.drain(..if change.clears { runs.len() } else { 0 });
        let unused = unused.map(|run| run.record.id).collect();
        runs.extend(change.run.clone());
        unused
    }
}

/// What one commit does to one table.
#[derive(Clone)]
pub struct RunChange {
    table: usize,
    clears: bool,
    run: Option<Arc<Run>>,
}

impl RunChange {
    pub fn adding(table: &Sorted, run: Option<Run>) -> Self {
        Self { table: table.nth, clears: false, run: run.map(Arc::new) }
    }
}

/// One commit's changes to one table, in any order. The last for a key counts.
#[derive(Default)]
pub struct Entries {
    /// Each key, and where its value lies in `bytes`. A deletion has a length of [`DELETED`].
    keys: Vec<(u64, u32, u32)>,
    bytes: Vec<u8>,
    clears: bool,
}

const DELETED: u32 = u32::MAX;

impl Entries {
    /// `None` deletes.
    #[inline]
    pub fn set_bytes(&mut self, key: u64, value: Option<&[u8]>) {
        let length = value.map_or(DELETED, |value| value.len() as u32);
        self.keys.push((key, self.bytes.len() as u32, length));
        self.bytes.extend_from_slice(value.unwrap_or_default());
    }

    pub fn set<V: Serialize>(&mut self, key: impl Into<u64>, value: Option<&V>) {
        let start = self.bytes.len();
        value.inspect(|value| codec::append(value, &mut self.bytes));
        let length = value.map_or(DELETED, |_| (self.bytes.len() - start) as u32);
        self.keys.push((key.into(), start as u32, length));
    }

    /// Deletes all that the table holds.
    pub fn clear(&mut self) {
        *self = Self { clears: true, ..Self::default() };
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty() && !self.clears
    }

    /// Writes them as the run of a commit.
    pub fn write(mut self, table: &Sorted, commit: u64, writes: &mut Writes) -> RunChange {
        if !self.keys.is_sorted_by_key(|entry| entry.0) {
            radsort::sort_by_key(&mut self.keys, |entry| entry.0);
        }
        let groups = self.keys.chunk_by(|a, b| (a.0 ^ b.0) >> table.group_bits == 0).count();
        let mut writer = RunWriter::new(table, run_id(commit, table.nth), groups as u64);
        for versions in self.keys.chunk_by(|a, b| a.0 == b.0) {
            let (key, start, length) = versions[versions.len() - 1];
            let value =
                (length != DELETED).then(|| &self.bytes[start as usize..][..length as usize]);
            writer.push(key, value, writes);
        }
        RunChange { clears: self.clears, ..RunChange::adding(table, writer.finish(writes)) }
    }
}

/// The runs of a commit are numbered by their tables, and the merges after it go on from there.
pub(super) fn run_id(commit: u64, nth: usize) -> u64 {
    commit << 8 | nth as u64
}

/// The [`Sorted::nth`] of the table that a run is of.
pub(super) fn table_of(run: u64) -> usize {
    (run & 0xff) as usize % SORTED.len()
}

impl Snapshot {
    /// The runs that may have keys of one group.
    fn runs_with(
        &self,
        table: &Sorted,
        key: u64,
    ) -> impl DoubleEndedIterator<Item = Result<&Arc<Run>>> {
        let group = move |key: u64| key >> table.group_bits;
        self.runs.0[table.nth].iter().filter_map(move |run| {
            let spans = (group(run.record.first)..=group(run.record.last)).contains(&group(key));
            let has = spans.then(|| run.may_have(&self.reader, group(key)))?;
            has.map(|has| has.then_some(run)).transpose()
        })
    }

    pub(super) fn find<V: DeserializeOwned>(
        &self,
        table: &Sorted,
        key: impl Into<u64>,
    ) -> Result<Option<V>> {
        let key = key.into();
        for run in self.runs_with(table, key).rev() {
            let cursor = Cursor::new(run?, &self.reader, key)?;
            if cursor.key == key {
                return cursor.value().map(|bytes| decode(table, key, bytes)).transpose();
            }
        }
        Ok(None)
    }

    fn runs_within(&self, table: &Sorted, keys: &RangeInclusive<u64>) -> Result<Vec<&Arc<Run>>> {
        match (keys.start() ^ keys.end()) >> table.group_bits {
            0 => self.runs_with(table, *keys.start()).collect(),
            _ => Ok(self.runs.0[table.nth].iter().collect()),
        }
    }

    /// The entries within a range of keys, in order.
    pub(super) fn scan(&self, table: &Sorted, keys: RangeInclusive<u64>) -> Result<Scan<'_>> {
        Scan::new(self.runs_within(table, &keys)?, &self.reader, keys, false)
    }

    /// Roughly, their bytes. Only the largest run is read.
    pub(super) fn size(&self, table: &Sorted, keys: RangeInclusive<u64>) -> Result<u64> {
        let sizes = || self.runs.0[table.nth].iter().map(|run| (run.record.bytes, run));
        let Some((bytes, largest)) = sizes().max_by_key(|it| it.0) else { return Ok(0) };
        let share = largest.size(&self.reader, &keys)? as f64 / bytes as f64;
        Ok((share * sizes().map(|it| it.0).sum::<u64>() as f64) as u64)
    }
}

pub(super) fn decode<V: DeserializeOwned>(table: &Sorted, key: u64, bytes: &[u8]) -> Result<V> {
    codec::decode(bytes).map_err(|why| damaged(table.name, key, &format!("cannot be read ({why})")))
}
