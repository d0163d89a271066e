//! The store as it stands after one commit. It reads what it is asked for, and no commit waits for it.

use std::{collections::BTreeSet, sync::Arc};

use itertools::Itertools;

use super::{
    catalog::Catalog,
    keys::*,
    records::{FileId, FileRecord, Folders, Issues, LogEntry, Meta, MetaRecord, PackedText, Terms},
    runs::Runs,
    sled::reader::Reader,
};
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    label::Description,
};

pub struct Snapshot {
    pub meta: Meta,
    pub(super) reader: Reader,
    pub(super) runs: Runs,
    pub(super) catalog: Arc<Catalog>,
}

impl Snapshot {
    pub(super) fn load(reader: Reader) -> Result<Self> {
        let record: MetaRecord = reader.get(META, 0u64)?.unwrap_or_default();
        let (runs, meta) = (Runs::new(&record.runs), record.into_meta());
        Ok(Self { catalog: Arc::new(Catalog::new(&meta)), meta, reader, runs })
    }

    /// The same, with nothing read yet.
    pub fn reload(&self) -> Result<Self> {
        Self::load(self.reader.clone())
    }

    pub fn text(&self, id: DocId) -> Result<PackedText> {
        TEXTS.need(&self.reader, id.0)
    }

    pub fn terms(&self, id: DocId) -> Result<Terms> {
        TERMS.need(&self.reader, id.0)
    }

    /// Visits every document's text, in order of id.
    pub fn for_each_text(
        &self,
        mut visit: impl FnMut(DocId, PackedText) -> Result<()>,
    ) -> Result<()> {
        TEXTS.for_each(&self.reader, |id, text| visit(DocId(id), text))
    }

    /// Visits every document's terms, in order of id.
    pub fn for_each_terms(&self, mut visit: impl FnMut(DocId, Terms) -> Result<()>) -> Result<()> {
        TERMS.for_each(&self.reader, |id, terms| visit(DocId(id), terms))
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
                false => {
                    open.extend(RETIRED.get(&self.reader, next.0)?.into_iter().flatten().rev())
                }
            }
        }
        Ok(live)
    }

    pub fn file(&self, id: FileId) -> Result<FileRecord> {
        FILES.need(&self.reader, id)
    }

    /// The highest id that a file has.
    pub fn last_file(&self) -> Result<FileId> {
        Ok(self.reader.last_number(&FILES.table, u64::MAX)?.unwrap_or(0) as FileId)
    }

    pub fn issues_of(&self, id: FileId) -> Result<Option<Issues>> {
        self.reader.get(ISSUES, id)
    }

    pub fn issues(&self) -> Result<Vec<(FileId, Issues)>> {
        let mut all = Vec::new();
        self.reader.for_each(ISSUES, |id, issues| {
            all.push((id as FileId, issues));
            Ok(())
        })?;
        Ok(all)
    }

    pub fn folders(&self) -> Result<Folders> {
        Ok(self.reader.get(FOLDERS, 0u64)?.unwrap_or_default())
    }

    pub fn blob(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.reader.get(BLOBS, named(name))?.map(serde_bytes::ByteBuf::into_vec))
    }

    /// A granule's description as it was last stored, after the key that it had then.
    pub fn label(&self, id: GranuleId) -> Result<Option<(u64, Description)>> {
        self.find(LABELS, id.0)
    }

    /// The log's entries after a sequence number.
    pub fn log_after(&self, after: u64) -> impl Iterator<Item = Result<LogEntry>> {
        let pages = self.reader.records(LOG, after.saturating_add(1));
        pages.map_ok(|(_, page)| page).flatten_ok().filter_ok(move |entry| entry.seq > after)
    }

    /// The operations that involve a granule, or else all that people have done, the latest first.
    pub fn history(&self, of: Option<GranuleId>) -> Result<impl Iterator<Item = Result<LogEntry>>> {
        let keys = self.scan(HISTORY, group(of.map_or(CORRECTIONS, |id| id.0)))?.keys();
        let entry = |key: u64| {
            let seq = u64::from(!(key as u32));
            self.log_after(seq - 1)
                .next()
                .filter(|found| found.as_ref().is_ok_and(|it| it.seq == seq) || found.is_err())
        };
        Ok(keys.filter_map(move |key| key.map_or_else(|error| Some(Err(error)), entry)))
    }

    /// Visits the log from its latest entry back, until `visit` returns false.
    pub fn log_backwards(&self, mut visit: impl FnMut(LogEntry) -> bool) -> Result<()> {
        let mut most = u64::MAX;
        while let Some((last, page)) = self.reader.last(LOG, most)?
            && page.into_iter().rev().all(&mut visit)
        {
            most = last.saturating_sub(1);
        }
        Ok(())
    }

    /// The bytes that the records take, without sled's overhead.
    pub fn live_bytes(&self) -> Result<u64> {
        self.reader.live_bytes()
    }

    /// Reads every record against its table's checksum.
    pub fn verify(&self) -> Result<()> {
        self.reader.verify()
    }
}
