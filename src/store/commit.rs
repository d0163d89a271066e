//! A batch's one durable transaction.

use std::{mem, sync::Arc};

use itertools::Itertools;

use super::{
    Batch, Snapshot, Store,
    head::Head,
    kept::Values,
    keys::*,
    postings,
    records::{DocPage, Meta, MetaRecord},
    runs::{RunChange, Runs},
    sled::{kv::Writes, reader::Reader},
};
use crate::error::Result;

pub(super) const ENTRIES_A_PAGE: usize = 128;

/// A batch as bytes. Only the index is left for the thread that commits it, since the writer never reads that.
pub struct Sealed {
    meta: Meta,
    writes: Arc<Writes>,
    runs: Vec<RunChange>,
    /// The pages of documents and the granules that it changes, in order.
    pages: Vec<u32>,
    granules: Vec<u32>,
    indexed: Vec<postings::Indexed>,
}

impl Batch {
    /// Takes all that it holds. [`Self::follow`] must come next.
    pub fn seal(&mut self) -> Result<Sealed> {
        let mut batch = mem::replace(self, Self::new(self.base.clone()));
        let (base, writes) = (&batch.base, &mut batch.writes);
        TEXTS.apply(&base.reader, batch.texts, writes)?;
        TERMS.apply(&base.reader, batch.terms, writes)?;
        VECTORS.apply(&base.reader, batch.vectors, writes)?;
        TOMBSTONES.apply(&base.reader, batch.tombstones, writes)?;
        RETIRED.apply(&base.reader, batch.retired, writes)?;
        FILES.apply(&base.reader, batch.files, writes)?;
        for page in batch.log.chunks(ENTRIES_A_PAGE) {
            writes.put(LOG, page[page.len() - 1].seq, &page.to_vec());
        }
        for entry in &batch.log {
            for subject in entry.change.subjects() {
                batch.entries[HISTORY.nth].set_bytes(pair(subject, !(entry.seq as u32)), Some(&[]));
            }
        }
        let mut pages = Vec::new();
        for (number, edits) in &batch.docs.into_iter().chunk_by(|(id, _)| id.0 / DOCS_A_PAGE) {
            let mut page = base.page(number).cloned().unwrap_or_default();
            page.resize(DOCS_A_PAGE as usize, None);
            edits.for_each(|(id, doc)| page[(id.0 % DOCS_A_PAGE) as usize] = doc);
            let any = page.iter().any(Option::is_some);
            writes.set(DOCS, number, any.then(|| DocPage::new(&page)).as_ref());
            pages.push(number);
        }
        let mut runs = Vec::new();
        for ((table, mut entries), keys) in SORTED.iter().zip(batch.entries).zip(batch.keys) {
            keys.into_iter()
                .for_each(|(key, present)| entries.set_bytes(key, present.then_some(&[])));
            runs.extend(
                (!entries.is_empty()).then(|| entries.write(table, batch.meta.commit, writes)),
            );
        }
        batch.granules.sort_unstable();
        let Self { meta, writes, granules, indexed, .. } = batch;
        Ok(Sealed { meta, writes: Arc::new(writes), runs, pages, granules, indexed })
    }

    /// Starts the batch after one that is sealed. `committed` has all before that one.
    pub fn follow(&mut self, sealed: &Sealed, committed: &Snapshot) {
        let reader = committed.reader.with(sealed.writes.clone());
        let mut next = committed.after(sealed, reader);
        next.catalog =
            Arc::new(self.base.catalog.after(&next.meta, &sealed.pages, &sealed.granules));
        *self = Self::new(Arc::new(next));
    }
}

impl Snapshot {
    /// The one that a batch leads to. Its catalog is still to be brought up to date.
    fn after(&self, sealed: &Sealed, reader: Reader) -> Self {
        let (mut runs, mut unused_runs) = (self.runs.clone(), self.meta.unused_runs.clone());
        sealed.runs.iter().for_each(|change| unused_runs.extend(runs.apply(change)));
        let meta = Meta { unused_runs, ..sealed.meta.clone() };
        Self { meta, reader, runs, catalog: self.catalog.clone() }
    }
}

impl Store {
    /// Returns once the batch is on the disk. Queries see all of it or none, from when `visible` is called.
    /// `derive` is shown the store as the batch will leave it, and its values go into the same transaction.
    pub fn commit(
        &self,
        mut sealed: Sealed,
        derive: impl FnOnce(Snapshot) -> Result<Values>,
        visible: impl FnOnce(),
    ) -> Result<()> {
        let (mut writes, commit) = (Writes::clone(&sealed.writes), sealed.meta.commit);
        let before = self.read()?;
        let mut last_word = before.meta.last_word;
        let numbering = self.dictionary.numbering(&before, &mut last_word);
        let indexed = mem::take(&mut sealed.indexed);
        sealed.runs.extend(postings::write(indexed, numbering, commit, &mut writes)?);
        sealed.meta.last_word = last_word;
        let mut next = before.after(&sealed, before.reader.clone());
        next.catalog = Arc::new(before.catalog.after(&next.meta, &sealed.pages, &sealed.granules));
        drop((before, sealed));
        let (reader, catalog) = (next.reader.with(Arc::new(writes.clone())), next.catalog.clone());
        let ahead = Snapshot { meta: next.meta.clone(), reader, runs: next.runs.clone(), catalog };
        for (name, value) in derive(ahead)? {
            writes.set(BLOBS, named(&name), value.map(Into::into).as_ref());
        }
        self.publish(writes, next)?;
        visible();
        self.sync()?;
        match self.current.get() {
            Some(()) => Head::current(self.generation, commit).advance(&self.dir),
            None => Ok(()),
        }
    }

    /// Rearranges the runs without changing what they say.
    pub(super) fn amend(&self, writes: Writes, runs: Runs, unused_runs: Vec<u64>) -> Result<()> {
        let before = self.read()?;
        let meta = Meta { unused_runs, ..before.meta.clone() };
        let (reader, catalog) = (before.reader.clone(), before.catalog.clone());
        self.publish(writes, Snapshot { meta, reader, runs, catalog })?;
        // The next write may reuse the space that this one freed, and must not reach the disk first.
        self.sync()
    }

    /// Writes one transaction, and has queries read the snapshot that it leads to.
    fn publish(&self, mut writes: Writes, next: Snapshot) -> Result<()> {
        writes.put(META, 0u64, &MetaRecord::new(&next.meta, next.runs.records()));
        self.kv.write(&writes)?;
        *self.latest.lock() = Arc::new(Snapshot { reader: self.kv.reader(), ..next });
        Ok(())
    }

    /// A draft is synced once, when it is published.
    fn sync(&self) -> Result<()> {
        self.current.get().map_or(Ok(()), |()| self.kv.database.sync())
    }
}
