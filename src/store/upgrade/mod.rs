//! Reading the stores and backups of earlier releases, as today's dump records.
//!
//! An upgrade is a restore from those records into a new generation, so the old one stays current
//! until the end.

mod format_1;
mod from_1;

pub use format_1::settings_hash as format_1_settings_hash;
pub(super) use from_1::Format1;

use super::{
    Emit, StoreFolder,
    sled::{kv::Kv, seal},
};
use crate::error::Result;

/// The data of a store of an earlier format, open.
pub struct OldStore {
    kv: Kv,
    commit: u64,
}

impl OldStore {
    pub fn dump(&self, emit: Emit) -> Result<()> {
        let mut format_1 = Format1::default();
        format_1::dump(&self.kv.reader(), self.commit, &mut |record| emit(format_1.convert(record)))
    }
}

impl StoreFolder {
    /// Opens an outdated store for `upgrade`: where it lies if it is sealed, or else a copy.
    pub fn with_old_store<T>(&self, mut upgrade: impl FnMut(&OldStore) -> Result<T>) -> Result<T> {
        let head = self.head()?;
        self.discard_drafts();
        let open = |generation| {
            Kv::open(&self.data(generation), head.format)
                .map(|kv| OldStore { kv, commit: head.commit })
        };
        if !seal::matches(&self.data(head.generation), head.format) {
            return self.on_a_copy(head, |copy| upgrade(&open(copy)?));
        }
        let old = open(head.generation)?;
        old.kv.database.trust();
        upgrade(&old)
    }
}
