//! Everything that is kept on disk. One thread commits batches; any number read snapshots.

mod audit;
mod backup;
mod batch;
mod breaks;
mod catalog;
pub mod codec;
mod commit;
mod compact;

mod dump;
mod folder;
mod head;
pub mod kept;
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
mod testing;
#[cfg(test)]
mod tests;
mod tree;
mod upgrade;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

pub use backup::BackupFile;
pub use batch::Batch;
pub use breaks::{Numbering, Series};
pub use commit::Sealed;

pub use dump::Emit;
pub use folder::{LINK_FILE, SETTINGS_FILE, SOCKET_FILE, StoreFolder};
pub use keys::named;

pub use links::Link;
use parking_lot::Mutex;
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
    dictionary: postings::Dictionary,
    dir: PathBuf,
    generation: u64,
    /// Set once `HEAD` names this generation.
    current: OnceLock<()>,
}

impl Store {
    fn open(dir: &Path, data: &Path, generation: u64) -> Result<Self> {
        let kv = Kv::open(data, head::FORMAT)?;
        let latest = Mutex::new(Arc::new(Snapshot::load(kv.reader())?));
        let (dir, dictionary) = (dir.to_owned(), Default::default());
        Ok(Self { latest, kv, dictionary, dir, generation, current: OnceLock::new() })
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
