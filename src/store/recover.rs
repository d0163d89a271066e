//! Opening a generation that does not match its seal: it was killed, or it is damaged.
//!
//! sled's recovery overwrites what it cannot read. So it is given a copy, which takes the original's
//! place only if it has the last commit and every table adds up.

use std::fs;

use super::{
    Store, StoreFolder,
    head::Head,
    sled::{database::DATA_FILE, kv::Writes, seal},
};
use crate::error::{Error, Result};

impl StoreFolder {
    pub(super) fn recover(&self, head: Head) -> Result<Store> {
        self.discard_drafts();
        let verified = |store: Store| {
            store.verify_once()?;
            // A log that ends at a segment's edge cannot be sealed until something follows.
            store.kv.write(&Writes::default())?;
            self.publish(&store).map(|()| store)
        };
        // With as much again to spare, so that recovering never fills the disk.
        if self.has_room(2 * self.size()) {
            match self.on_a_copy(head, |copy| verified(self.open_data(copy, head.commit)?)) {
                Err(error) if error.is_failed_write() => {}
                outcome => return outcome,
            }
        }
        verified(self.open_data(head.generation, head.commit)?)
    }

    /// Gives `work` the generation of a copy. sled's snapshot only saves replaying the whole log, so
    /// a second try does without it.
    pub(super) fn on_a_copy<T>(
        &self,
        head: Head,
        mut work: impl FnMut(u64) -> Result<T>,
    ) -> Result<T> {
        let original = self.data(head.generation);
        let mut attempt = |snapshot: Option<&std::path::Path>| {
            let generation = self.next_generation()?;
            let copy = self.data(generation);
            let data = original.join(DATA_FILE);
            let copied = snapshot.into_iter().chain([&*data]).try_for_each(|file| {
                fs::copy(file, copy.join(file.file_name().unwrap_or_default())).map(drop)
            });
            let outcome = copied.map_err(Error::writing).and_then(|()| work(generation));
            if Self::revision(self.path()).is_some_and(|(current, _)| current != generation) {
                let _ = fs::remove_dir_all(copy);
            }
            outcome
        };
        let snapshot = seal::snapshot(&original).map(|(_, path)| path);
        match attempt(snapshot.as_deref()) {
            Err(damage @ Error::Damaged(_)) if snapshot.is_some() => attempt(None).or(Err(damage)),
            outcome => outcome,
        }
    }
}
