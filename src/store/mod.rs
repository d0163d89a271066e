//! Everything that is kept on disk. One thread commits batches; any number read snapshots.

mod backup;
mod breaks;
mod catalog;
pub mod codec;
mod commit;

mod dump;
mod files;
mod folder;
mod head;
mod journal;
mod keys;

mod postings;
mod records;
mod recover;
mod salvage;
pub mod scratch;
mod sled;
mod snapshot;
#[cfg(test)]
mod tests;
mod upgrade;

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

pub use backup::{BackupFile, SavedSettings};
pub use breaks::{ALERTS, Numbering, Series};
pub use catalog::Catalog;
pub use commit::Batch;

pub use dump::{DumpRecord, Emit};
pub use files::*;
pub use folder::{LINK_FILE, SETTINGS_FILE, SOCKET_FILE, StoreFolder};
pub use keys::named;

use parking_lot::RwLock;
pub use postings::frequency;
pub use records::*;
pub use snapshot::Snapshot;

pub use upgrade::format_1_settings_hash;

pub use self::sled::database::panic_is_handled;
use self::sled::kv::{Kv, Writes};
use crate::error::Result;

/// How long a reader keeps its snapshot. A commit waits for the longest readers first, at a lock
/// that shorter ones do not take, so a read never queues behind a longer one.
#[derive(Clone, Copy)]
pub enum Hold {
    /// For as long as it takes to read the whole store: a backup, `hot --all`.
    Scan,
    /// Tenths of a second: a page, a digest.
    Page,
    /// Milliseconds: a search.
    Brief,
}

/// One generation of a store, open.
pub struct Store {
    kv: Kv,
    /// Held for writing during a transaction, because sled's iterators can see half of one.
    catalog: RwLock<Catalog>,
    /// For [`Hold::Scan`] and [`Hold::Page`].
    gates: [RwLock<()>; 2],
    dir: PathBuf,
    generation: u64,
    /// Set once `HEAD` names this generation.
    current: OnceLock<()>,
    verified: OnceLock<()>,
}

impl Store {
    fn open(dir: &Path, data: &Path, generation: u64) -> Result<Self> {
        let kv = Kv::open(data, head::FORMAT)?;
        let catalog = RwLock::new(Catalog::load(&kv)?);
        Ok(Self {
            kv,
            catalog,
            gates: Default::default(),
            dir: dir.to_owned(),
            generation,
            current: OnceLock::new(),
            verified: OnceLock::new(),
        })
    }

    /// A snapshot for a few milliseconds' work. A thread holds one at a time.
    pub fn read(&self) -> Result<Snapshot<'_>> {
        self.read_for(Hold::Brief)
    }

    pub fn read_for(&self, hold: Hold) -> Result<Snapshot<'_>> {
        let _gate = self.gates.get(hold as usize).map(RwLock::read);
        let catalog = self.catalog.read();
        self.kv.database.healthy()?;
        Ok(Snapshot { kv: &self.kv, catalog, _gate })
    }

    /// Reads every record against its checksum, unless that has been done since it was opened. No
    /// commit may run meanwhile.
    pub fn verify_once(&self) -> Result<()> {
        if self.verified.get().is_none() {
            self.kv.verify()?;
            let _ = self.verified.set(());
        }
        Ok(())
    }

    fn exclusively(&self, writes: &Writes, update: impl FnOnce(&mut Catalog)) -> Result<()> {
        let _gates = self.gates.each_ref().map(RwLock::write);
        let mut catalog = self.catalog.write();
        self.kv.write(writes)?;
        update(&mut catalog);
        Ok(())
    }

    fn make_current(&self) {
        self.current.get_or_init(|| self.kv.database.trust());
    }
}
