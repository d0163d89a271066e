//! A batch of changes, and its one durable transaction.

use std::{collections::BTreeMap, ops::RangeInclusive};

use super::{
    Store,
    files::{FileId, FileRecord, Folders, Issues},
    head::Head,
    keys::*,
    postings,
    records::{Caption, Change, DocMeta, LogEntry, Meta, PackedText, Page, Terms, Tombstone},
    sled::{blocks::Edits, kv::Writes},
};
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    label::Description,
    tree::{Granule, Kind},
    vector::{Counts, TermId, Vocabulary},
};

const ENTRIES_A_PAGE: usize = 128;

/// Everything that one commit changes. Only the store's one writer makes these.
#[derive(Default)]
pub struct Batch {
    /// The counters as they will be, with `commit` already this batch's number. Those of the index
    /// and the journal are filled in by the commit.
    pub meta: Meta,
    pub(super) writes: Writes,
    texts: Edits<PackedText>,
    terms: Edits<Terms>,
    tombstones: Edits<Tombstone>,
    pub(super) retired: Edits<Vec<GranuleId>>,
    docs: BTreeMap<DocId, Option<DocMeta>>,
    granules: Vec<(GranuleId, Option<Granule>)>,
    indexed: Vec<(DocId, Counts)>,
    pub(super) log: Vec<LogEntry>,
}

impl Batch {
    fn after(meta: &Meta) -> Self {
        Self { meta: Meta { commit: meta.commit + 1, ..meta.clone() }, ..Self::default() }
    }

    /// Takes the batch to commit it, and leaves the next one in its place.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::after(&self.meta))
    }

    /// The metadata as this batch leaves it, if the batch changes it.
    pub fn doc(&self, id: DocId) -> Option<Option<DocMeta>> {
        self.docs.get(&id).copied()
    }

    pub fn put_doc(&mut self, id: DocId, doc: DocMeta) {
        self.docs.insert(id, Some(doc));
    }

    pub fn put_text(&mut self, id: DocId, text: &PackedText, terms: &Terms) {
        self.texts.set(id.0, Some(text));
        self.terms.set(id.0, Some(terms));
    }

    /// Adds a document to the inverted index. Its metadata must bear this batch's number.
    pub fn index(&mut self, id: DocId, counts: Counts) {
        self.indexed.push((id, counts));
    }

    pub fn delete_document(&mut self, id: DocId) {
        self.docs.insert(id, None);
        self.texts.set(id.0, None);
        self.terms.set(id.0, None);
    }

    pub fn put_tombstone(&mut self, id: DocId, tombstone: Option<&Tombstone>) {
        self.tombstones.set(id.0, tombstone);
    }

    pub fn put_granule(&mut self, id: GranuleId, granule: Granule) {
        self.granules.push((id, Some(granule)));
    }

    pub fn retire_granule(&mut self, id: GranuleId, successors: Vec<GranuleId>) {
        self.retired.set(id.0, Some(&successors));
        self.granules.push((id, None));
    }

    /// Writes the vocabulary's words from this id on.
    pub fn put_words(&mut self, vocabulary: &Vocabulary, from: TermId) {
        let end = vocabulary.len() as TermId;
        for page in (from / WORDS_A_PAGE..end.div_ceil(WORDS_A_PAGE)).filter(|_| from < end) {
            self.writes.put(
                WORDS,
                page,
                &vocabulary.entries(page * WORDS_A_PAGE..end.min((page + 1) * WORDS_A_PAGE)),
            );
        }
    }

    pub fn put_file(&mut self, id: FileId, record: Option<&FileRecord>) {
        self.writes.set(FILES, id, record);
    }

    pub fn put_issues(&mut self, id: FileId, issues: Option<&Issues>) {
        self.writes.set(ISSUES, id, issues);
    }

    pub fn put_folders(&mut self, folders: &Folders) {
        self.writes.put(FOLDERS, 0u64, folders);
    }

    /// Keeps a value, such as a trained model, under a name.
    pub fn put_blob(&mut self, name: &str, bytes: Vec<u8>) {
        self.writes.put(BLOBS, named(name), &bytes.into());
    }

    pub fn log(
        &mut self,
        time: i64,
        change: Change,
        (kind, caption): (Option<Kind>, Option<Caption>),
    ) {
        self.meta.last_entry += 1;
        self.log.push(LogEntry { seq: self.meta.last_entry, time, change, kind, caption });
    }

    /// Roughly, its size in bytes.
    pub fn bytes(&self) -> usize {
        let edits = self.texts.bytes()
            + self.terms.bytes()
            + self.tombstones.bytes()
            + self.retired.bytes();
        self.writes.bytes() + edits + self.log.len() * size_of::<LogEntry>()
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty() && self.docs.len() + self.granules.len() + self.bytes() == 0
    }
}

impl Store {
    pub fn begin(&self) -> Result<Batch> {
        Ok(Batch::after(&self.read()?.meta))
    }

    /// Returns once the batch is on the disk. Queries see all of it or none, from when `visible` is called.
    pub fn commit(&self, batch: Batch, visible: impl FnOnce()) -> Result<()> {
        let Batch {
            meta,
            mut writes,
            texts,
            terms,
            tombstones,
            retired,
            docs,
            granules,
            mut indexed,
            log,
        } = batch;
        TEXTS.apply(&self.kv, texts, &mut writes)?;
        TERMS.apply(&self.kv, terms, &mut writes)?;
        TOMBSTONES.apply(&self.kv, tombstones, &mut writes)?;
        RETIRED.apply(&self.kv, retired, &mut writes)?;
        let Meta { segments, unused_segments, last_segment, journal, .. } =
            self.read()?.meta.clone();
        let mut meta = Meta { segments, unused_segments, last_segment, journal, ..meta };
        if !indexed.is_empty() {
            indexed.sort_unstable_by_key(|(id, _)| *id);
            meta.last_segment += 1;
            meta.segments.push(postings::write_segment(
                meta.last_segment,
                meta.commit,
                &indexed,
                &mut writes,
            ));
        }
        for page in log.chunks(ENTRIES_A_PAGE) {
            writes.put(LOG, page[page.len() - 1].seq, &page.to_vec());
        }
        let page = Page { docs: docs.into_iter().collect(), granules };
        meta.journal.append(&page, &mut writes);
        writes.put(META, 0u64, &meta);

        let head = Head::current(self.generation, meta.commit);
        self.exclusively(&writes, |catalog| {
            catalog.meta = meta;
            catalog.apply(page);
        })?;
        visible();
        drop((writes, indexed));
        // A draft is synced once, when it is published.
        if self.current.get().is_some() {
            self.kv.database.sync()?;
            head.advance(&self.dir)?;
        }
        Ok(())
    }

    /// Keeps descriptions, each under a hash of all that it was made from. A copy of the store leaves
    /// them out. Only the writer may call this, between commits.
    pub fn save_labels(&self, labels: Vec<(u64, Description)>) -> Result<()> {
        let mut writes = Writes::default();
        writes.put(LABELS, 0u64, &labels);
        self.amend(writes, |_| ())
    }

    /// Keeps the index and the journal quick to read. The writer calls it after each commit.
    pub fn tidy(&self) -> Result<()> {
        self.merge_segments()?;
        self.checkpoint_journal()
    }

    /// Deletes records that nothing needs any more, a step at a time and in order.
    pub(super) fn discard<V>(&self, table: &Table<V>, numbers: RangeInclusive<u64>) -> Result<()> {
        loop {
            match self.kv.deletions(table, numbers.clone())? {
                writes if writes.is_empty() => return Ok(()),
                writes => self.amend(writes, |_| ())?,
            }
        }
    }

    /// Rearranges the index or the journal without changing what it says.
    pub(super) fn amend(&self, mut writes: Writes, change: impl FnOnce(&mut Meta)) -> Result<()> {
        let mut meta = self.read()?.meta.clone();
        change(&mut meta);
        writes.put(META, 0u64, &meta);
        self.exclusively(&writes, |catalog| catalog.meta = meta)?;
        // The next write may reuse the space that this one freed, and must not reach the disk first.
        self.current.get().map_or(Ok(()), |()| self.kv.database.sync())
    }
}
