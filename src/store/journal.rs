//! The catalog on disk: a page for each commit, with the documents' metadata and granules that it changed.
//!
//! Regrouping the top themes changes most of the catalog. As a record each, that would be a
//! transaction of a second or more, which every query would wait for.

use rustc_hash::FxHashMap;

use super::{
    Catalog, Store,
    keys::{JOURNAL, META},
    records::{Journal, Page},
    sled::kv::{Kv, Writes},
};
use crate::{error::Result, id_map::IdMap};

/// A granule takes about as many bytes as this many documents' metadata.
const GRANULE_WEIGHT: usize = 5;
/// A journal this light is quick to read, however much of it is out of date.
const SLACK: usize = 4096;
/// The weight of a page that is written afresh.
const PAGE: usize = 32_768;

impl Journal {
    pub(super) fn append(&mut self, page: &Page, writes: &mut Writes) {
        let weight = page.docs.len() + GRANULE_WEIGHT * page.granules.len();
        if weight > 0 {
            self.last_page += 1;
            writes.put(JOURNAL, self.last_page, page);
            self.weight += weight as u64;
        }
    }
}

impl Catalog {
    pub(super) fn load(kv: &Kv) -> Result<Self> {
        let (mut docs, mut granules) = (IdMap::default(), FxHashMap::default());
        kv.for_each(JOURNAL, |_, page| {
            for (id, doc) in page.docs {
                docs.set(id, doc);
            }
            granules.extend(page.granules);
            Ok(())
        })?;
        Ok(Self::new(kv.get(META, 0u64)?.unwrap_or_default(), docs, granules))
    }

    fn weight(&self) -> usize {
        self.document_count() + GRANULE_WEIGHT * self.granule_count(|_| true)
    }
}

impl Store {
    /// Once most of the journal is out of date, appends the whole catalog and deletes what came
    /// before, oldest first. After any step the journal still says the same.
    pub(super) fn checkpoint_journal(&self) -> Result<()> {
        let (old, live) = self.read().map(|snapshot| (snapshot.meta.journal, snapshot.weight()))?;
        if old.weight <= (2 * live + SLACK) as u64 {
            return Ok(());
        }
        let mut journal = old;
        let mut append = |page: Page| {
            let mut writes = Writes::default();
            journal.append(&page, &mut writes);
            self.amend(writes, |meta| meta.journal = journal)
        };
        // Only the writer changes the catalog, so the ids stay live between the steps.
        let (docs, granules): (Vec<_>, Vec<_>) = self.read().map(|snapshot| {
            (snapshot.docs().map(|(id, _)| id).collect(), snapshot.granule_ids().collect())
        })?;
        for ids in docs.chunks(PAGE) {
            let docs = self
                .read()
                .map(|now| ids.iter().map(|id| (*id, now.doc(*id).copied())).collect())?;
            append(Page { docs, ..Page::default() })?;
        }
        for ids in granules.chunks(PAGE / GRANULE_WEIGHT) {
            let granules = self
                .read()
                .map(|now| ids.iter().map(|id| (*id, now.granule(*id).cloned())).collect())?;
            append(Page { granules, ..Page::default() })?;
        }
        self.discard(JOURNAL, 0..=old.last_page)?;
        self.amend(Writes::default(), |meta| meta.journal.weight -= old.weight)
    }
}
