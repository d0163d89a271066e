//! Giving disk space back.

use serde::{Deserialize, Serialize};

use crate::{cancel::Cancel, error::Result, index::Indexer};

/// Gives disk space back, and leaves no trace of removed documents. Every id and place is kept,
/// and the log is cut to its recent entries and its corrections.
#[derive(Serialize, Deserialize)]
pub struct Compact {}

/// The store's size in bytes, before and after compacting.
#[derive(Debug, Serialize, Deserialize)]
pub struct Compacted {
    /// Before.
    pub before: u64,
    /// After.
    pub after: u64,
}

impl Compact {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Compacted> {
        let before = indexer.folder.size();
        indexer.compact(&indexer.activity.cancel.renewed())?;
        Ok(Compacted { before, after: indexer.folder.size() })
    }
}

/// A fresh store takes about twice its records. Past this many times, and the slack, most is waste.
const WASTEFUL: u64 = 4;
const SLACK_BYTES: u64 = 16 << 20;

/// Compacts a store that is mostly waste: while sled stays open, it never reuses much of what
/// edits and deletions free.
#[derive(Default)]
pub(crate) struct AutoCompactor {
    /// The size after the last try. Waiting for it to double keeps the work in proportion.
    floor: u64,
}

impl AutoCompactor {
    pub fn tidy(&mut self, indexer: &Indexer, cancel: &Cancel) -> Result<()> {
        let size = indexer.folder.size();
        let live = indexer.view(|view| view.snapshot.live_bytes())?;
        let wasteful = size > (WASTEFUL * live + SLACK_BYTES).max(2 * self.floor);
        if wasteful && indexer.folder.has_room(size) {
            self.floor = size;
            match indexer.compact(cancel) {
                // Only the copy is lost, and filing can go on.
                Err(error) if error.is_failed_write() => indexer.healthy()?,
                compacted => self.floor = compacted.map(|()| indexer.folder.size())?,
            }
        }
        Ok(())
    }
}
