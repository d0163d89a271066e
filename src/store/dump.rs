//! The store as a stream of the records that cannot be worked out from others.
//!
//! The vocabulary, term counts, vectors, lookups and index are left out, and are made afresh from the texts. That is
//! why no word of a removed document is in a copy.

use std::sync::Arc;

use super::{Batch, Snapshot, keys::*, records::*};
use crate::{
    document::{DocId, GranuleId},
    error::{Error, Result},
};

/// Takes the records of a dump.
pub type Emit<'a> = &'a mut dyn FnMut(DumpRecord) -> Result<()>;

impl DumpRecord {
    /// Without what belongs to this machine's file system. Files are then read once more.
    pub(super) fn portable(mut self) -> Self {
        match &mut self {
            Self::Folders(folders) => folders.make_portable(),
            Self::File(_, file) => file.stat = None,
            _ => {}
        }
        self
    }
}

impl Snapshot {
    pub fn dump(self: &Arc<Self>, emit: Emit) -> Result<()> {
        crate::cache::catch(|| self.emit_all(emit))
    }

    fn emit_all(self: &Arc<Self>, emit: Emit) -> Result<()> {
        let (reader, vocabulary) = (&self.reader, self.vocabulary());
        emit(DumpRecord::Meta(self.meta.counters()))?;
        reader.for_each(FOLDERS, |_, folders| emit(DumpRecord::Folders(folders)))?;
        FILES.for_each(reader, |id, file| emit(DumpRecord::File(id, file)))?;
        reader.for_each(ISSUES, |id, issues| emit(DumpRecord::Issues(id as u32, issues)))?;
        RETIRED.for_each(reader, |id, heirs| emit(DumpRecord::Retired(GranuleId(id), heirs)))?;
        self.for_each_node(|id, mut node| {
            // A granule may still list a word of a document that has been removed.
            node.record.retain_keywords(|word| {
                vocabulary.id(word).is_some_and(|term| vocabulary.df(term) > 0)
            });
            emit(DumpRecord::Granule(id, node.record))
        })?;
        reader.for_each(LOG, |_, page| {
            emit(DumpRecord::Log(page.into_iter().map(|entry| entry.redacted(self)).collect()))
        })?;
        reader.for_each(BLOBS, |name, bytes| emit(DumpRecord::Blob(name, bytes)))?;
        TOMBSTONES.for_each(reader, |id, gone| emit(DumpRecord::Tombstone(DocId(id), gone)))?;
        self.for_each_text(|id, text| match self.doc(id) {
            Some(doc) => emit(DumpRecord::Document(id, *doc, text)),
            None => Err(Error::Damaged(format!("{id} has a text but no metadata"))),
        })
    }
}

impl Batch {
    /// Writes a record into a new store. Documents and granules are the writer's to store.
    pub fn load(&mut self, record: DumpRecord) {
        match record {
            DumpRecord::Meta(counters) => self.meta.set_counters(counters),
            DumpRecord::Folders(folders) => self.put_folders(&folders),
            DumpRecord::File(id, file) => self.put_file(id, Some(&file)),
            DumpRecord::Issues(id, issues) => self.put_issues(id, Some(&issues)),
            DumpRecord::Granule(id, _) => unreachable!("{id} is the tree's to restore"),
            DumpRecord::Retired(id, heirs) => self.retired.set(id.0, Some(&heirs)),
            DumpRecord::Log(page) => self.log.extend(page),
            DumpRecord::Blob(name, bytes) => self.writes.put(BLOBS, name, &bytes),
            DumpRecord::Tombstone(id, gone) => self.put_tombstone(id, &gone),
            DumpRecord::Document(id, ..) => unreachable!("{id} was not analysed"),
        }
    }
}
