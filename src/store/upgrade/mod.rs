//! Reading the stores and backups of earlier releases, as today's dump records.
//!
//! Format 1's records become format 2's, and those today's. An upgrade is a restore from those records
//! into a new generation, so the old one stays current until the end.

mod format_1;
mod format_2;
mod from_1;
mod from_2;
mod history;
mod log_2;

pub use format_1::settings_hash as format_1_settings_hash;

use self::from_1::From1;
use super::{
    BackupFile, Emit, StoreFolder,
    head::{FORMAT, Head},
    sled::{kv::Kv, seal},
};
use crate::error::Result;

type Visit<'a, Record> = &'a mut dyn FnMut(Record) -> Result<()>;

/// What an earlier release wrote.
trait Source {
    fn format_1(self, visit: Visit<format_1::Record>) -> Result<()>;
    fn format_2(self, visit: Visit<format_2::Record>) -> Result<()>;
}

fn upgrade(format: u32, source: impl Source, emit: Emit) -> Result<()> {
    let mut from_1 = From1::default();
    let dump = |visit: Visit<format_2::Record>| match format {
        1 => source.format_1(&mut |record| visit(from_1.convert(record))),
        _ => source.format_2(visit),
    };
    from_2::convert(dump, emit)
}

impl Source for BackupFile {
    fn format_1(self, visit: Visit<format_1::Record>) -> Result<()> {
        self.for_each(visit)
    }

    fn format_2(self, visit: Visit<format_2::Record>) -> Result<()> {
        self.for_each(visit)
    }
}

impl BackupFile {
    /// Its records, in today's format.
    pub fn records(self, emit: Emit) -> Result<()> {
        match self.format {
            FORMAT => self.for_each(emit),
            earlier => upgrade(earlier, self, emit),
        }
    }
}

/// The data of a store of an earlier format, open.
pub struct OldStore {
    kv: Kv,
    head: Head,
}

impl Source for &OldStore {
    fn format_1(self, visit: Visit<format_1::Record>) -> Result<()> {
        format_1::dump(&self.kv.reader(), self.head.commit, visit)
    }

    fn format_2(self, visit: Visit<format_2::Record>) -> Result<()> {
        format_2::dump(&self.kv.reader(), self.head.commit, visit)
    }
}

impl OldStore {
    pub fn dump(&self, emit: Emit) -> Result<()> {
        upgrade(self.head.format, self, emit)
    }
}

impl StoreFolder {
    /// Opens an outdated store for `upgrade`: where it lies if it is sealed, or else a copy.
    pub fn with_old_store<T>(&self, mut upgrade: impl FnMut(&OldStore) -> Result<T>) -> Result<T> {
        let head = self.head()?;
        self.discard_drafts();
        let open = |generation| {
            Kv::open(&self.data(generation), head.format).map(|kv| OldStore { kv, head })
        };
        if !seal::matches(&self.data(head.generation), head.format) {
            return self.on_a_copy(head, |copy| upgrade(&open(copy)?));
        }
        let old = open(head.generation)?;
        old.kv.database.trust();
        upgrade(&old)
    }
}
