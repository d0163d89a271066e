//! Tiered merging. Each step is a transaction that leaves every table whole, so a crash leaves only
//! an unused run, which is deleted later.

use std::{mem, sync::Arc};

use super::{RunWriter, Runs, Scan, run::Run, run_id};
use crate::{
    error::Result,
    store::{
        Store,
        keys::{RUNS, RunPart, SORTED, Sorted},
        records::RunRecord,
        sled::kv::{STEP, Writes},
    },
};

/// Runs of fewer bytes count as this many, so that they merge whatever their sizes.
const LEAST_BYTES: u64 = 4096;
/// A table of over so many bytes is merged whole when one entry in so many is a deletion, since only that frees their room.
const SWOLLEN_BYTES: u64 = 256 << 10;
const DELETED: u64 = 5;
/// The steps of deleting after one commit. Readers keep what is deleted in memory until they end.
const SWEEP_STEPS: usize = 8;

/// Where the newest runs start that are worth merging: the longest such stretch in which the oldest
/// is no more than its share. So each entry is rewritten once for each power of `ways`.
fn due(runs: &[Arc<Run>], ways: usize) -> Option<usize> {
    let size = |run: &Arc<Run>| run.record.bytes.max(LEAST_BYTES);
    let total = |part: fn(&RunRecord) -> u64| runs.iter().map(|run| part(&run.record)).sum::<u64>();
    if total(|run| run.bytes) > SWOLLEN_BYTES
        && DELETED * total(|run| run.deletions) > total(|run| run.entries)
    {
        return Some(0);
    }
    (0..(runs.len() + 1).saturating_sub(ways)).find(|&from| {
        let all: u64 = runs[from..].iter().map(size).sum();
        3 * ways as u64 * size(&runs[from]) <= 4 * all
    })
}

impl Store {
    /// Keeps the sorted tables quick to read. The writer calls it after each commit.
    pub fn tidy(&self) -> Result<()> {
        let snapshot = self.read()?;
        let (mut runs, mut unused) = (snapshot.runs.clone(), snapshot.meta.unused_runs.clone());
        let (commit, mut writes) = (snapshot.meta.commit, Writes::default());
        drop(snapshot);
        let mut merged = false;
        for table in SORTED {
            let Some(from) = due(&runs.0[table.nth], table.ways) else { continue };
            let id = run_id(commit, SORTED.len() + table.nth);
            let run = self.merge(table, (&runs, &unused), from, id, &mut writes)?;
            unused.extend(runs.0[table.nth].drain(from..).map(|run| run.record.id));
            runs.0[table.nth].extend(run.map(Arc::new));
            merged = true;
        }
        if merged {
            self.amend(writes, runs, unused)?;
        }
        (0..SWEEP_STEPS).try_fold(true, |more, _| Ok(more && self.sweep()?)).map(drop)
    }

    /// Merges a table's runs from one on. Until it ends, the new run is stored as an unused one.
    fn merge(
        &self,
        table: &Sorted,
        (runs, unused): (&Runs, &[u64]),
        from: usize,
        id: u64,
        writes: &mut Writes,
    ) -> Result<Option<Run>> {
        let (inputs, reader) = (&runs.0[table.nth][from..], self.kv.reader());
        let groups = inputs.iter().map(|run| run.record.groups).sum();
        let mut writer = RunWriter::new(table, id, groups);
        // A deletion is needed only while an older run may have its key.
        let mut scan = Scan::new(inputs, &reader, 0..=u64::MAX, from > 0)?;
        while let Some(key) = scan.key() {
            writer.push(key, scan.entry(), writes);
            if writes.bytes() >= STEP {
                self.amend(mem::take(writes), runs.clone(), [unused, &[id]].concat())?;
            }
            scan.advance()?;
        }
        Ok(writer.finish(writes))
    }

    /// Deletes a step's worth of the unused runs. Returns whether there were any.
    pub fn sweep(&self) -> Result<bool> {
        let (snapshot, mut writes, mut bytes) = (self.read()?, Writes::default(), 0);
        let mut unused = snapshot.meta.unused_runs.clone();
        'step: while let Some(&id) = unused.last() {
            let parts = RunPart::all(id);
            for record in snapshot.reader.scan(RUNS, *parts.start()) {
                let (number, value) = record?;
                if !parts.contains(&number) {
                    break;
                } else if bytes >= STEP {
                    break 'step;
                }
                writes.delete(RUNS, number);
                bytes += value.len();
            }
            unused.pop();
        }
        let any = !snapshot.meta.unused_runs.is_empty();
        if any {
            self.amend(writes, snapshot.runs.clone(), unused)?;
        }
        Ok(any)
    }
}
