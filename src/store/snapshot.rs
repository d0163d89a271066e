//! Reading the store as it stands between two commits.

use std::ops::Deref;

use parking_lot::RwLockReadGuard;

use super::{
    Catalog,
    keys::*,
    kv::Kv,
    records::{FileId, FileRecord, Folders, Issues, LogEntry, PackedText, Terms},
};
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    vector::Vocabulary,
};

/// No commit lands while this lives. It dereferences to the [`Catalog`].
pub struct Snapshot<'a> {
    pub(super) kv: &'a Kv,
    pub(super) catalog: RwLockReadGuard<'a, Catalog>,
    pub(super) _gate: Option<RwLockReadGuard<'a, ()>>,
}

impl Deref for Snapshot<'_> {
    type Target = Catalog;

    fn deref(&self) -> &Catalog {
        &self.catalog
    }
}

impl Snapshot<'_> {
    pub fn text(&self, id: DocId) -> Result<PackedText> {
        self.kv.need(TEXTS, id.0)
    }

    pub fn terms(&self, id: DocId) -> Result<Terms> {
        self.kv.need(TERMS, id.0)
    }

    /// Visits every document's text, in order of id.
    pub fn for_each_text(
        &self,
        mut visit: impl FnMut(DocId, PackedText) -> Result<()>,
    ) -> Result<()> {
        self.kv.for_each(TEXTS, |id, text| visit(DocId(id as u32), text))
    }

    /// Visits every document's terms, in order of id.
    pub fn for_each_terms(&self, mut visit: impl FnMut(DocId, Terms) -> Result<()>) -> Result<()> {
        self.kv.for_each(TERMS, |id, terms| visit(DocId(id as u32), terms))
    }

    /// The words, with no document counted yet.
    pub fn vocabulary(&self) -> Result<Vocabulary> {
        let mut vocabulary = Vocabulary::default();
        self.kv.for_each(WORDS, |_, words| {
            for word in words {
                vocabulary.push(word);
            }
            Ok(())
        })?;
        Ok(vocabulary)
    }

    /// What took a retired granule's place; `None` if it never was one.
    pub fn successors(&self, id: GranuleId) -> Result<Option<Vec<GranuleId>>> {
        self.kv.get(RETIRED, id.0)
    }

    pub fn file(&self, id: FileId) -> Result<FileRecord> {
        self.kv.need(FILES, id)
    }

    pub fn files(&self) -> Result<Vec<(FileId, FileRecord)>> {
        self.all(FILES)
    }

    pub fn issues(&self) -> Result<Vec<(FileId, Issues)>> {
        self.all(ISSUES)
    }

    pub fn folders(&self) -> Result<Folders> {
        Ok(self.all(FOLDERS)?.pop().unwrap_or_default().1)
    }

    pub fn blob(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.kv.get(BLOBS, named(name))?.map(serde_bytes::ByteBuf::into_vec))
    }

    /// The log's entries after a sequence number, each with its own.
    pub fn log_after(&self, after: u64) -> impl Iterator<Item = Result<(u64, LogEntry)>> {
        self.kv.range(LOG, after.saturating_add(1)..=u64::MAX).flat_map(move |page| match page {
            Ok(page) => numbered(page).filter(|(seq, _)| *seq > after).map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }

    /// Visits the log from its latest entry back, until `visit` returns false.
    pub fn log_backwards(&self, mut visit: impl FnMut(u64, LogEntry) -> bool) -> Result<()> {
        let mut last = self.meta.last_entry;
        while last > 0 {
            let page = self.kv.need(LOG, last)?;
            let before = last.saturating_sub(page.len().max(1) as u64);
            if !numbered((last, page)).rev().all(|(seq, entry)| visit(seq, entry)) {
                break;
            }
            last = before;
        }
        Ok(())
    }

    /// The bytes that the records take, without sled's overhead.
    pub fn live_bytes(&self) -> Result<u64> {
        self.kv.live_bytes()
    }

    /// The catalog as the disk has it.
    pub fn reload(&self) -> Result<Catalog> {
        Catalog::load(self.kv)
    }

    /// Reads every record against its table's checksum.
    pub fn verify(&self) -> Result<()> {
        self.kv.verify()
    }

    fn all<V: serde::de::DeserializeOwned>(
        &self,
        table: &'static Table<V>,
    ) -> Result<Vec<(u32, V)>> {
        let mut records = Vec::new();
        self.kv.for_each(table, |id, record| {
            records.push((id as u32, record));
            Ok(())
        })?;
        Ok(records)
    }
}

fn numbered(
    (last, page): (u64, Vec<LogEntry>),
) -> impl DoubleEndedIterator<Item = (u64, LogEntry)> {
    let first = (last + 1).saturating_sub(page.len() as u64);
    page.into_iter().enumerate().map(move |(nth, entry)| (first + nth as u64, entry))
}
