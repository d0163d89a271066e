//! The numbers that a restore skips. A store gives out ids and sequence numbers after its backup is
//! made, and whoever holds one of them must not find that it has come to mean something else.

use std::{array, ops::Range};

use serde::{Deserialize, Serialize};

use super::{DumpRecord, Emit, Snapshot, StoreFolder, kept::ALERTS, named};
use crate::{
    document::now,
    error::{Error, Result},
};

/// The name under which the store keeps its breaks.
const BREAKS: &str = "breaks";
/// How far each series is taken to have gone, where the store that could say is lost.
const MARGINS: [u64; 4] = [1_000_000, 1_000_000, 10_000_000, 1_000_000];

/// What the store numbers.
#[derive(Clone, Copy)]
pub enum Series {
    Documents,
    Granules,
    Log,
    Alerts,
}

#[derive(Clone, Serialize, Deserialize)]
struct Break {
    /// Unix seconds.
    time: i64,
    /// For each series, the numbers that the backup lacks. The end is skipped too, so that a reader
    /// has a number to go on from.
    lost: [Range<u64>; 4],
}

/// One for each restore in a store's past, the oldest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Breaks(Vec<Break>);

impl Breaks {
    fn read(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes)
            .map_err(|_| Error::Damaged("its record of restores cannot be read".into()))
    }

    fn lost(&self, series: Series) -> impl DoubleEndedIterator<Item = &Range<u64>> {
        self.0.iter().map(move |at| &at.lost[series as usize])
    }

    /// New numbers are above this.
    pub fn floor(&self, series: Series) -> u64 {
        self.lost(series).next_back().map_or(0, |lost| lost.end)
    }

    /// The time of the latest restore, if it came after this document had arrived.
    pub fn since(&self, document: u64) -> Option<i64> {
        Some(self.0.last().filter(|_| document < self.floor(Series::Documents))?.time)
    }

    /// Fails for a reader who has read what the store no longer has.
    pub fn check_reader(&self, series: Series, after: u64) -> Result<()> {
        match self.lost(series).find(|lost| lost.contains(&after)) {
            None => Ok(()),
            Some(Range { start, end }) => Err(Error::NotFound(format!(
                "the store was restored from a backup that ends at {}, so what you read from there to \
                 {after} no longer holds: catch up with `granule export`, and go on with --after {end}",
                start - 1
            ))),
        }
    }

    /// The number that lies so many before the last, not counting those that were skipped.
    pub fn count_back(&self, series: Series, last: u64, count: u64) -> u64 {
        self.lost(series).rev().fold(last.saturating_sub(count), |found, lost| {
            match found < lost.end {
                true => found.saturating_sub(lost.end + 1 - lost.start),
                false => found,
            }
        })
    }
}

impl Snapshot {
    pub fn breaks(&self) -> Result<Breaks> {
        self.blob(BREAKS)?.map_or(Ok(Breaks::default()), |bytes| Breaks::read(&bytes))
    }
}

/// The last number that a store or a backup has given out in each series.
#[derive(Default)]
pub struct Numbering {
    last: [u64; 4],
    breaks: Breaks,
}

impl Numbering {
    pub fn of(dump: impl FnOnce(Emit) -> Result<()>) -> Result<Self> {
        let mut all = Self::default();
        dump(&mut |record| all.note(record)).map(|()| all)
    }

    fn note(&mut self, record: DumpRecord) -> Result<()> {
        #[derive(Deserialize)]
        struct Alerts {
            last: u64,
        }
        let found = match record {
            DumpRecord::Meta(meta) => {
                [meta.last_document.into(), meta.last_granule.into(), meta.last_entry, 0]
            }
            DumpRecord::Blob(name, bytes) if name == named(ALERTS) => {
                [0, 0, 0, serde_json::from_slice(&bytes).map_or(0, |alerts: Alerts| alerts.last)]
            }
            DumpRecord::Blob(name, bytes) if name == named(BREAKS) => {
                self.breaks = Breaks::read(&bytes)?;
                [0, 0, 0, self.breaks.floor(Series::Alerts)]
            }
            _ => return Ok(()),
        };
        self.last = array::from_fn(|at| self.last[at].max(found[at]));
        Ok(())
    }

    /// That of the store in a folder, as far as it can be read, and whether that is all of it.
    fn of_store(folder: &StoreFolder) -> (Self, bool) {
        let mut all = Self::default();
        let mut read = || {
            if !StoreFolder::exists(folder.path()) || folder.prepare_to_open()? {
                return Ok(false);
            }
            let store = folder.open()?;
            let snapshot = store.read()?;
            all.note(DumpRecord::Meta(snapshot.meta.counters()))?;
            for name in [ALERTS, BREAKS] {
                let blob = snapshot.blob(name)?;
                blob.map_or(Ok(()), |bytes| all.note(DumpRecord::Blob(named(name), bytes.into())))?;
            }
            Ok::<_, Error>(true)
        };
        let whole = read().unwrap_or_else(|_| {
            // A restore must work however little is left.
            _ = folder.salvage(|dump| dump(&mut |record| all.note(record)));
            false
        });
        (all, whole)
    }

    /// Has a backup's numbers go on after those of the store that it replaces. A store that is
    /// behind the backup is not the one that went on from it, and says nothing of that one.
    pub fn continue_after(mut self, folder: &StoreFolder) -> Self {
        let (old, whole) = Self::of_store(folder);
        let known = whole && old.last.iter().zip(&self.last).all(|(old, ours)| old >= ours);
        let lost = array::from_fn(|at| {
            let reached = old.last[at].max(self.last[at]) + if known { 0 } else { MARGINS[at] };
            self.last[at] + 1..reached + 1
        });
        self.breaks.0.push(Break { time: now(), lost });
        self
    }

    /// Passes a backup's records on, with this numbering.
    pub fn apply(&self, dump: impl FnOnce(Emit) -> Result<()>, emit: Emit) -> Result<()> {
        let id = |series| {
            u32::try_from(self.breaks.floor(series))
                .map_err(|_| Error::BadArgument("the store has used up its ids".into()))
        };
        dump(&mut |record| match record {
            DumpRecord::Meta(mut meta) => {
                meta.last_document = id(Series::Documents)?;
                meta.last_granule = id(Series::Granules)?;
                meta.last_entry = self.breaks.floor(Series::Log);
                emit(DumpRecord::Meta(meta))
            }
            DumpRecord::Blob(name, _) if name == named(BREAKS) => Ok(()),
            other => emit(other),
        })?;
        let bytes = serde_json::to_vec(&self.breaks).expect("it has only numbers");
        emit(DumpRecord::Blob(named(BREAKS), bytes.into()))
    }
}
