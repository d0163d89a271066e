//! The changes of one commit, laid over the snapshot before it. The lookups follow from its records.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Link, Snapshot,
    catalog::time_key,
    keys::*,
    postings::Indexed,
    records::*,
    runs::Entries,
    sled::{blocks::Edits, kv::Writes},
};
use crate::{
    cache::loaded,
    document::{DocId, GranuleId},
    error::Result,
    label::Description,
    text::tokens::Tokens,
    tree::Kind,
};

/// Everything that one commit changes. Only the store's one writer makes these.
pub struct Batch {
    /// The store with every earlier batch in it, committed yet or not.
    pub base: Arc<Snapshot>,
    /// The counters as they will be, with `commit` already this batch's number.
    pub meta: Meta,
    pub(super) writes: Writes,
    pub(super) docs: BTreeMap<DocId, Option<DocMeta>>,
    pub(super) texts: Edits<PackedText>,
    pub(super) terms: Edits<Terms>,
    pub(super) vectors: Edits<VectorRecord>,
    pub(super) tombstones: Edits<Tombstone>,
    pub(super) retired: Edits<Vec<GranuleId>>,
    pub(super) files: Edits<FileRecord>,
    /// For each sorted table: its entries, or for one that has no values, whether each key is there.
    pub(super) entries: [Entries; SORTED.len()],
    pub(super) keys: [BTreeMap<u64, bool>; SORTED.len()],
    /// The ids among the granules' entries.
    pub(super) granules: Vec<u32>,
    pub(super) indexed: Vec<Indexed>,
    pub(super) log: Vec<LogEntry>,
}

impl Batch {
    pub fn new(base: Arc<Snapshot>) -> Self {
        Self {
            meta: Meta { commit: base.meta.commit + 1, ..base.meta.clone() },
            base,
            writes: Writes::default(),
            docs: BTreeMap::new(),
            texts: Edits::default(),
            terms: Edits::default(),
            vectors: Edits::default(),
            tombstones: Edits::default(),
            retired: Edits::default(),
            files: Edits::default(),
            entries: Default::default(),
            keys: Default::default(),
            granules: Vec::new(),
            indexed: Vec::new(),
            log: Vec::new(),
        }
    }

    pub fn doc(&self, id: DocId) -> Option<DocMeta> {
        self.docs.get(&id).copied().unwrap_or_else(|| self.base.doc(id).copied())
    }

    pub fn text(&self, id: DocId) -> Result<PackedText> {
        TEXTS.need_after(&self.base.reader, &self.texts, id.0)
    }

    pub fn terms(&self, id: DocId) -> Result<Terms> {
        TERMS.need_after(&self.base.reader, &self.terms, id.0)
    }

    pub fn tombstone(&self, id: DocId) -> Result<Option<Tombstone>> {
        TOMBSTONES.get_after(&self.base.reader, &self.tombstones, id.0)
    }

    /// The removed documents, each after the time of its removal, the earliest first.
    pub fn removals(&self) -> impl Iterator<Item = (i64, DocId)> {
        self.keys(REMOVALS, 0..=u64::MAX).map(|key| ((key >> 32) as i64, DocId(key as u32)))
    }

    pub fn put_doc(&mut self, id: DocId, doc: DocMeta) {
        self.set_doc(id, Some(doc));
    }

    fn set_doc(&mut self, id: DocId, new: Option<DocMeta>) {
        let old = self.doc(id);
        if old == new {
            return;
        }
        self.docs.insert(id, new);
        let listed = |doc: Option<DocMeta>| doc.map(|doc| (doc.file, doc.seconds(), doc.length));
        let versions = [(old, -1), (new, 1)].into_iter().filter(|_| listed(old) != listed(new));
        for (doc, sign) in versions.filter_map(|(doc, sign)| Some((doc?, sign))) {
            let Census { documents, undated, words, .. } = &mut self.meta.counts;
            *documents = documents.wrapping_add_signed(sign);
            *undated = undated.wrapping_add_signed(sign * i32::from(doc.time.is_none()));
            *words = words.wrapping_add_signed(i64::from(sign) * i64::from(doc.length));
            self.keys[TIMES.nth].insert(time_key(doc.seconds(), id), sign > 0);
            doc.file.inspect(|&file| self.link(Link::Contents(file), id.0, sign > 0));
        }
    }

    /// Writes a document's words in place of any that it had. Its metadata is put after this.
    pub fn put_text(
        &mut self,
        id: DocId,
        text: PackedText,
        terms: &Terms,
        tokens: Option<Tokens>,
    ) -> Result<()> {
        self.unlist_text(id)?;
        self.list_text(id, terms, true);
        self.texts.set(id.0, Some(&text));
        self.terms.set(id.0, Some(terms));
        let tokens = tokens.ok_or_else(|| terms.cuts.clone());
        self.indexed.push(Indexed { id, text, tokens, present: true });
        Ok(())
    }

    pub fn delete_document(&mut self, id: DocId) -> Result<()> {
        self.unlist_text(id)?;
        self.set_doc(id, None);
        self.texts.set(id.0, None);
        self.terms.set(id.0, None);
        Ok(())
    }

    fn unlist_text(&mut self, id: DocId) -> Result<()> {
        if self.doc(id).is_some() {
            self.list_text(id, &self.terms(id)?, false);
            self.indexed.push(Indexed {
                id,
                text: self.text(id)?,
                tokens: Err(Vec::new()),
                present: false,
            });
        }
        Ok(())
    }

    fn list_text(&mut self, id: DocId, terms: &Terms, present: bool) {
        self.link(Link::Text(terms.identity.text), id.0, present);
        terms.identity.key.inspect(|&key| self.link(Link::Key(key), id.0, present));
    }

    /// The document has none yet.
    pub fn put_tombstone(&mut self, id: DocId, tombstone: &Tombstone) {
        self.list_tombstone(id, tombstone, true);
    }

    pub fn take_tombstone(&mut self, id: DocId) -> Result<Option<Tombstone>> {
        Ok(self.tombstone(id)?.inspect(|gone| self.list_tombstone(id, gone, false)))
    }

    fn list_tombstone(&mut self, id: DocId, gone: &Tombstone, present: bool) {
        self.tombstones.set(id.0, present.then_some(gone));
        gone.links().into_iter().for_each(|link| self.link(link, id.0, present));
        self.keys[REMOVALS.nth].insert(gone.removal_key(id.0), present);
        let count = &mut self.meta.counts.tombstones;
        *count = count.saturating_add_signed(if present { 1 } else { -1 });
    }

    pub fn retire_granule(&mut self, id: GranuleId, successors: &Vec<GranuleId>) {
        self.retired.set(id.0, Some(successors));
    }

    pub fn file(&self, id: FileId) -> Result<Option<FileRecord>> {
        FILES.get_after(&self.base.reader, &self.files, id)
    }

    pub fn put_file(&mut self, id: FileId, record: Option<&FileRecord>) {
        let old = loaded(self.file(id));
        let place = |file: &FileRecord| (file.path.clone(), file.presence);
        if old.as_ref().map(place) != record.map(place) {
            old.iter().flat_map(FileRecord::links).for_each(|link| self.link(link, id, false));
            record
                .into_iter()
                .flat_map(FileRecord::links)
                .for_each(|link| self.link(link, id, true));
        }
        self.files.set(id, record);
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
        let documents = self.texts.bytes() + self.terms.bytes() + self.vectors.bytes();
        let others = self.tombstones.bytes() + self.retired.bytes() + self.files.bytes();
        self.writes.bytes() + documents + others + self.log.len() * size_of::<LogEntry>()
    }

    pub fn set_label(&mut self, id: GranuleId, label: Option<&(u64, Description)>) {
        self.entries[LABELS.nth].set(id.0, label);
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
            && self.docs.len() + self.bytes() == 0
            && self.entries.iter().all(Entries::is_empty)
            && self.keys.iter().all(BTreeMap::is_empty)
    }
}
