//! Looking after a store: backing up, restoring, compacting, rebuilding, checking and stopping.

mod backup;
mod check;
mod compact;
mod saved_settings;

pub use backup::Backup;
pub(crate) use backup::{WriteBackup, restore};
pub use check::Check;
pub(crate) use compact::AutoCompactor;
pub use compact::{Compact, Compacted};
use serde::{Deserialize, Serialize};

use crate::{
    error::Result,
    index::{self, Indexer},
};

/// Clusters the stored documents afresh. Granules that correspond keep their ids, and people's
/// corrections stand.
#[derive(Serialize, Deserialize)]
pub struct Rebuild {}

impl Rebuild {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<()> {
        indexer.write(index::rebuild)
    }
}

/// Ends the daemon, and the long tasks that are under way at their next commit. Later requests
/// are not affected.
#[derive(Serialize, Deserialize)]
pub struct Stop {}

impl Stop {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<()> {
        indexer.activity.cancel.cancel();
        Ok(())
    }
}
