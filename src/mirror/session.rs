//! The writer and the ledger, changed together.

use std::path::Path;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Mirror, ledger::Ledger};
use crate::{
    document::DocId,
    error::Result,
    index::{Prepared, Target, Writer},
    store::{FileId, Presence},
};

pub(crate) struct Session<'a, 'w> {
    pub mirror: &'a Mirror,
    pub writer: &'a mut Writer<'w>,
    pub(super) ledger: &'a mut Ledger,
}

/// Whether a removed document may come back as itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Trace {
    Tombstone,
    None,
}

impl Session<'_, '_> {
    /// Files a record of a file. Returns whether that changed anything that a reader would see.
    pub(super) fn put(&mut self, target: Target, file: FileId, prepared: Prepared) -> Result<bool> {
        if let Target::Stored(id) = target {
            self.transfer(id, file)?;
            self.save_before_touching(id);
        }
        let (id, changed) = self.writer.put(target, Some(file), prepared)?;
        self.ledger.transfer(id, None, Some(file));
        Ok(changed)
    }

    pub(super) fn transfer(&mut self, id: DocId, to: FileId) -> Result<()> {
        let Some(from) = self.file_of(id)?.filter(|from| *from != to) else { return Ok(()) };
        let kept = self.ledger.record(from).presence == Presence::Kept;
        // It may yet come back as it was, and must then be read.
        self.ledger.change(from, |record| record.complete = false);
        self.ledger.transfer(id, Some(from), Some(to));
        self.writer.change_doc(id, |doc| (doc.file, doc.kept) = (Some(to), doc.kept || kept))
    }

    pub(super) fn remove(&mut self, id: DocId, trace: Trace) -> Result<()> {
        let file = self.file_of(id)?;
        let path =
            file.filter(|_| trace == Trace::Tombstone).map(|file| &self.ledger.record(file).path);
        let origin = path.map(|path| path.ancestors().map(origin_hash).collect());
        self.save_before_touching(id);
        self.writer.remove(id, origin)?;
        self.ledger.transfer(id, file, None);
        Ok(())
    }

    pub(super) fn file_of(&mut self, id: DocId) -> Result<Option<FileId>> {
        Ok(self.writer.doc(id)?.and_then(|doc| doc.file))
    }

    /// Call this only where the ledger and the batch agree: a commit is what a crash goes back to.
    pub(super) fn checkpoint(&mut self) -> Result<()> {
        if self.writer.is_full() {
            self.ledger.save(&mut self.writer.batch);
        }
        self.writer.commit_if_full()
    }

    /// The writer commits before it changes a document for the second time.
    fn save_before_touching(&mut self, id: DocId) {
        if self.writer.is_pending(id) {
            self.ledger.save(&mut self.writer.batch);
        }
    }
}

/// Stands for a path in a tombstone. It takes only the last two names, so that a project can move.
pub fn origin_hash(path: &Path) -> u32 {
    let name = |path: &Path| path.file_name().unwrap_or_default().as_encoded_bytes().to_vec();
    xxh3_64_with_seed(&name(path), xxh3_64(&name(path.parent().unwrap_or(path)))) as u32
}
