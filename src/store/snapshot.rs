//! Reading the store as it stands between two commits.

use std::{collections::BTreeSet, ops::Deref};

use itertools::Itertools;
use parking_lot::RwLockReadGuard;

use super::{
    Catalog,
    files::{FileId, FileRecord, Folders, Issues},
    keys::*,
    records::{LogEntry, PackedText, Terms, Tombstone},
    sled::kv::Kv,
};
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    label::Description,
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
        TEXTS.need(self.kv, id.0)
    }

    pub fn terms(&self, id: DocId) -> Result<Terms> {
        TERMS.need(self.kv, id.0)
    }

    /// Visits every document's text, in order of id.
    pub fn for_each_text(
        &self,
        mut visit: impl FnMut(DocId, PackedText) -> Result<()>,
    ) -> Result<()> {
        TEXTS.for_each(self.kv, |id, text| visit(DocId(id), text))
    }

    /// Visits every document's terms, in order of id.
    pub fn for_each_terms(&self, mut visit: impl FnMut(DocId, Terms) -> Result<()>) -> Result<()> {
        TERMS.for_each(self.kv, |id, terms| visit(DocId(id), terms))
    }

    /// The words, with no document counted yet.
    pub fn vocabulary(&self) -> Result<Vocabulary> {
        let pages = self.kv.last_number(WORDS, u64::MAX)?.map_or(0, |last| last + 1);
        let mut vocabulary =
            Vocabulary::with_capacity((pages.min(1 << 16) * u64::from(WORDS_A_PAGE)) as usize);
        self.kv.for_each(WORDS, |_, words| {
            vocabulary.extend(&words);
            Ok(())
        })?;
        Ok(vocabulary)
    }

    /// The live granules that a granule has become, the largest part first: itself, if it lives.
    pub fn heirs(&self, id: GranuleId) -> Result<Vec<GranuleId>> {
        let (mut live, mut seen, mut open) = (Vec::new(), BTreeSet::new(), vec![id]);
        while let Some(next) = open.pop() {
            if !seen.insert(next) {
                continue;
            }
            match next == GranuleId::ROOT || self.granule(next).is_some() {
                true => live.push(next),
                false => open.extend(RETIRED.get(self.kv, next.0)?.into_iter().flatten().rev()),
            }
        }
        Ok(live)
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

    pub fn for_each_tombstone(&self, mut visit: impl FnMut(DocId, Tombstone)) -> Result<()> {
        TOMBSTONES.for_each(self.kv, |id, tombstone| {
            visit(DocId(id), tombstone);
            Ok(())
        })
    }

    /// The descriptions that [`Store::save_labels`](super::Store::save_labels) was last given.
    pub fn labels(&self) -> Result<Vec<(u64, Description)>> {
        Ok(self.kv.get(LABELS, 0u64)?.unwrap_or_default())
    }

    /// The log's entries after a sequence number.
    pub fn log_after(&self, after: u64) -> impl Iterator<Item = Result<LogEntry>> {
        let pages = self.kv.range(LOG, after.saturating_add(1)..=u64::MAX);
        pages.map_ok(|(_, page)| page).flatten_ok().filter_ok(move |entry| entry.seq > after)
    }

    /// Visits the log from its latest entry back, until `visit` returns false.
    pub fn log_backwards(&self, mut visit: impl FnMut(LogEntry) -> bool) -> Result<()> {
        let mut most = u64::MAX;
        while let Some(last) = self.kv.last_number(LOG, most)?
            && self.kv.need(LOG, last)?.into_iter().rev().all(&mut visit)
        {
            most = last.saturating_sub(1);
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
