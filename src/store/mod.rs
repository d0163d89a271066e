//! Everything that is kept on disk. One thread commits batches; any number read snapshots.

mod backup;
mod batch;
mod breaks;
mod catalog;
pub mod codec;
mod commit;

mod dump;
mod files;
mod folder;
mod head;
mod keys;
mod lexicon;
mod links;
mod postings;
mod records;
mod recover;
mod runs;
mod salvage;
pub mod scratch;
mod sled;
mod snapshot;
#[cfg(test)]
mod tests;
mod tree;
mod upgrade;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

pub use backup::{BackupFile, SavedSettings};
pub use batch::Batch;
pub use breaks::{ALERTS, Numbering, Series};
pub use commit::Sealed;

pub use dump::{DumpRecord, Emit};
pub use files::*;
pub use folder::{LINK_FILE, SETTINGS_FILE, SOCKET_FILE, StoreFolder};
pub use keys::named;

pub use links::Link;
use parking_lot::Mutex;
pub use postings::frequency;
pub use records::*;
pub use snapshot::Snapshot;

pub use upgrade::format_1_settings_hash;

pub use self::sled::database::panic_is_handled;
use self::sled::kv::Kv;
use crate::error::Result;

/// One generation of a store, open.
pub struct Store {
    /// Held only to clone or replace it.
    latest: Mutex<Arc<Snapshot>>,
    kv: Kv,
    dir: PathBuf,
    generation: u64,
    /// Set once `HEAD` names this generation.
    current: OnceLock<()>,
}

impl Store {
    fn open(dir: &Path, data: &Path, generation: u64) -> Result<Self> {
        let kv = Kv::open(data, head::FORMAT)?;
        let latest = Mutex::new(Arc::new(Snapshot::load(kv.reader())?));
        Ok(Self { latest, kv, dir: dir.to_owned(), generation, current: OnceLock::new() })
    }

    /// The store as of its last commit.
    pub fn read(&self) -> Result<Arc<Snapshot>> {
        self.kv.database.healthy()?;
        let mut latest = self.latest.lock();
        if latest.catalog.is_full() {
            *latest = Arc::new(latest.reload()?);
        }
        Ok(latest.clone())
    }

    fn make_current(&self) {
        self.current.get_or_init(|| self.kv.database.trust());
    }
}
