//! Everything that is kept on disk. One thread commits batches; any number read snapshots.

mod backup;
mod catalog;
pub mod codec;
mod commit;
mod database;
mod dump;
mod folder;
mod head;
mod journal;
mod keys;
mod kv;
mod postings;
mod records;
mod recover;
pub mod scratch;
mod seal;
mod snapshot;
#[cfg(test)]
mod tests;

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

pub use backup::{BackupFile, SavedSettings};
pub use catalog::Catalog;
pub use commit::Batch;
pub use database::write_failed;
pub use dump::Piece;
pub use folder::{SETTINGS_FILE, SOCKET_FILE, StoreFolder};
pub use keys::named;
use kv::{Kv, Writes};
use parking_lot::RwLock;
pub use postings::frequency;
pub use records::*;
pub use snapshot::Snapshot;

use crate::error::Result;

/// One generation of a store, open.
pub struct Store {
    kv: Kv,
    /// Held for writing during a transaction, because sled's iterators can see half of one.
    catalog: RwLock<Catalog>,
    /// A commit waits for long readers here, where it does not make short ones queue behind it.
    gate: RwLock<()>,
    dir: PathBuf,
    generation: u64,
    /// Set once `HEAD` names this generation.
    current: OnceLock<()>,
}

impl Store {
    fn open(dir: &Path, data: &Path, generation: u64) -> Result<Self> {
        let kv = Kv::open(data)?;
        let catalog = RwLock::new(Catalog::load(&kv)?);
        Ok(Self {
            kv,
            catalog,
            gate: RwLock::new(()),
            dir: dir.to_owned(),
            generation,
            current: OnceLock::new(),
        })
    }

    /// A snapshot for a few milliseconds' work. A thread holds one at a time.
    pub fn read(&self) -> Result<Snapshot<'_>> {
        let catalog = self.catalog.read();
        self.kv.database.healthy()?;
        Ok(Snapshot { kv: &self.kv, catalog, _gate: None })
    }

    /// A snapshot for work that reads much of the store. It holds up filing, but no query.
    pub fn read_long(&self) -> Result<Snapshot<'_>> {
        let gate = self.gate.read();
        Ok(Snapshot { _gate: Some(gate), ..self.read()? })
    }

    fn exclusively(&self, writes: &Writes, update: impl FnOnce(&mut Catalog)) -> Result<()> {
        let _gate = self.gate.write();
        let mut catalog = self.catalog.write();
        self.kv.write(writes)?;
        update(&mut catalog);
        Ok(())
    }

    fn make_current(&self) {
        self.current.get_or_init(|| self.kv.database.trust());
    }
}
