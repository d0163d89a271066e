//! Opening a generation that does not match its seal: it may be damaged.
//!
//! sled's recovery overwrites what it cannot read. So it is given a copy, which takes the original's
//! place only if it has the last commit and every table adds up.

use std::{fs, io, path::Path};

use itertools::Itertools;

use super::{
    Store, StoreFolder,
    head::Head,
    sled::{
        log::{self, CONF_FILE, DATA_FILE, Log, OLD_SEGMENT},
        page_table, seal,
    },
};
use crate::error::{Error, Result};

impl StoreFolder {
    pub(super) fn recover(&self, head: Head) -> Result<Store> {
        self.discard_drafts();
        let verified = |store: Store| {
            store.read()?.verify()?;
            self.publish(&store).map(|()| store)
        };
        // With as much again to spare, so that recovering never fills the disk.
        if self.has_room(2 * self.size()) {
            match self.on_a_copy(head, |copy| verified(self.open_data(copy, head.commit)?)) {
                Err(error) if error.is_failed_write() => {}
                outcome => return outcome,
            }
        }
        let data = self.data(head.generation);
        mend(&data, seal::committed(&data)).map_err(Error::writing)?;
        verified(self.open_data(head.generation, head.commit)?)
    }

    /// Gives `work` the generation of a copy. If it finds damage, a second copy is left to end at
    /// the first bad message, and a third does without the page table, which only saves time.
    pub(super) fn on_a_copy<T>(
        &self,
        head: Head,
        mut work: impl FnMut(u64) -> Result<T>,
    ) -> Result<T> {
        let original = self.data(head.generation);
        // sled writes its settings anew, unless they are needed to tell an old size of segment.
        let conf = (log::segment_size(&original) == OLD_SEGMENT).then(|| original.join(CONF_FILE));
        let mut attempt = |table: Option<&Path>, whole: u64| {
            let generation = self.next_generation()?;
            let copy = self.data(generation);
            let data = original.join(DATA_FILE);
            let copied =
                [Some(&*data), table, conf.as_deref()].into_iter().flatten().try_for_each(|file| {
                    fs::copy(file, copy.join(file.file_name().unwrap_or_default())).map(drop)
                });
            let mended = copied.and_then(|()| mend(&copy, whole));
            let outcome = mended.map_err(Error::writing).and_then(|()| work(generation));
            if Self::revision(self.path()).is_some_and(|(current, _)| current != generation) {
                let _ = fs::remove_dir_all(copy);
            }
            outcome
        };
        let latest = page_table::latest(&original);
        let (start, table) = latest.as_ref().map_or((0, None), |(at, path)| (*at, Some(&**path)));
        let committed = seal::committed(&original);
        match attempt(table, committed) {
            Err(damage @ Error::Damaged(_)) => [(table, committed), (table, start), (None, 0)]
                .into_iter()
                .dedup()
                .skip(1)
                .find_map(|(table, whole)| attempt(table, whole).ok())
                .ok_or(damage),
            outcome => outcome,
        }
    }
}

fn mend(dir: &Path, whole: u64) -> io::Result<()> {
    Log::open(dir)?.mend(page_table::position(dir), whole)
}
