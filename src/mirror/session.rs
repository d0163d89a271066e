//! The writer and the ledger, changed together.

use std::path::Path;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Mirror, ledger::Ledger};
use crate::{
    document::{DocId, Time},
    error::Result,
    index::{Prepared, Target, Writer},
    store::{FileId, Link, Presence, Tombstone, hash_of},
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
    /// Files a record of a file. Returns its id, and whether anything changed that a reader would see.
    pub(super) fn put(
        &mut self,
        target: Target,
        file: FileId,
        prepared: Prepared,
    ) -> Result<(DocId, bool)> {
        if let Target::Stored(id) = target {
            self.transfer(id, file)?;
            self.save_before_touching(id);
        }
        let (id, changed) = self.writer.put(target, Some(file), prepared)?;
        if !matches!(target, Target::Stored(_)) {
            self.ledger.transfer(None, Some(file));
        }
        Ok((id, changed))
    }

    pub(super) fn transfer(&mut self, id: DocId, to: FileId) -> Result<()> {
        let Some(from) = self.file_of(id)?.filter(|from| *from != to) else { return Ok(()) };
        let kept = self.ledger.record(from).presence == Presence::Kept;
        // It may yet come back as it was, and must then be read.
        self.ledger.change(from, |record| record.complete = false);
        self.ledger.transfer(Some(from), Some(to));
        self.writer.change_doc(id, |doc| (doc.file, doc.kept) = (Some(to), doc.kept || kept))
    }

    /// A feed is a window on a stream: the items that it no longer shows are still its own, in no row.
    pub(super) fn roll_off(&mut self, items: Vec<DocId>, feed: FileId) -> Result<()> {
        items.into_iter().try_for_each(|id| {
            self.transfer(id, feed)?;
            self.writer.change_doc(id, |doc| doc.row = None)
        })
    }

    pub(super) fn remove(&mut self, id: DocId, trace: Trace) -> Result<()> {
        let (file, time) = (self.file_of(id)?, self.writer.batch.doc(id).and_then(|doc| doc.time));
        let path =
            file.filter(|_| trace == Trace::Tombstone).map(|file| &self.ledger.record(file).path);
        let origin = path.map(|path| origins(path).chain(time.map(time_hash)).collect());
        self.save_before_touching(id);
        self.writer.remove(id, origin)?;
        self.ledger.transfer(file, None);
        Ok(())
    }

    /// The ledger then has its record.
    pub(super) fn file_of(&mut self, id: DocId) -> Result<Option<FileId>> {
        let file = self.writer.batch.doc(id).and_then(|doc| doc.file);
        Ok(file.inspect(|file| self.ledger.load(&self.writer.batch, *file)))
    }

    /// In order of id.
    pub(super) fn documents(&self, file: FileId) -> impl Iterator<Item = DocId> {
        self.writer.batch.linked(Link::Contents(file)).map(DocId)
    }

    /// Has the ledger know the files that are present at or below a path.
    pub(super) fn load(&mut self, path: &Path) {
        self.ledger.load_under(&self.writer.batch, path);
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

/// Stands for a file and each folder above it.
pub fn origins(path: &Path) -> impl Iterator<Item = u32> {
    path.ancestors().map(origin_hash)
}

fn time_hash(time: Time) -> u32 {
    hash_of(&time.clock_seconds()) as u32
}

/// Whether a removed document had this time, or had none. Its origin ends with a hash of any that it had.
pub fn is_dated_as(gone: &Tombstone, time: Option<Time>) -> bool {
    let last = gone.origin.last().copied();
    last == Some(origin_hash(Path::new("/")))
        || time.is_none_or(|time| last == Some(time_hash(time)))
}

/// Stands for a path in a tombstone. It takes only the last two names, so that a project can move.
pub fn origin_hash(path: &Path) -> u32 {
    let name = |path: &Path| path.file_name().unwrap_or_default().as_encoded_bytes().to_vec();
    xxh3_64_with_seed(&name(path), xxh3_64(&name(path.parent().unwrap_or(path)))) as u32
}
