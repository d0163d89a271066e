//! The writer's memory of the files: their records, their documents and their faults.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    mem,
    path::Path,
};

use rustc_hash::FxHashMap;

use crate::{
    document::DocId,
    error::Result,
    store::{Batch, FileId, FileRecord, Folders, Issues, Presence, Snapshot},
};

#[derive(Default)]
pub struct Ledger {
    records: FxHashMap<FileId, FileRecord>,
    /// All but the kept files, whose names are free.
    by_path: BTreeMap<OsString, FileId>,
    by_inode: FxHashMap<u64, FileId>,
    /// The files that are not present.
    absent: BTreeSet<FileId>,
    documents: BTreeSet<(FileId, DocId)>,
    issues: FxHashMap<FileId, Issues>,
    pub folders: Folders,
    last_id: FileId,
    saved_folders: Folders,
    unsaved: BTreeSet<FileId>,
    unsaved_issues: BTreeSet<FileId>,
}

impl Ledger {
    pub fn load(snapshot: &Snapshot) -> Result<Self> {
        let mut ledger = Self {
            documents: snapshot.cards().filter_map(|(id, card)| Some((card.file?, id))).collect(),
            issues: snapshot.issues()?.into_iter().collect(),
            folders: snapshot.folders()?,
            ..Self::default()
        };
        ledger.saved_folders = ledger.folders.clone();
        snapshot.files()?.into_iter().for_each(|(id, record)| ledger.link(id, record));
        Ok(ledger)
    }

    /// Puts what has changed into the batch.
    pub fn save(&mut self, batch: &mut Batch) {
        mem::take(&mut self.unsaved)
            .into_iter()
            .for_each(|id| batch.put_file(id, self.records.get(&id)));
        mem::take(&mut self.unsaved_issues)
            .into_iter()
            .for_each(|id| batch.put_issues(id, self.issues.get(&id)));
        if self.folders != self.saved_folders {
            self.saved_folders = self.folders.clone();
            batch.put_folders(&self.folders);
        }
    }

    pub fn record(&self, id: FileId) -> &FileRecord {
        &self.records[&id]
    }

    pub fn at(&self, path: &OsStr) -> Option<FileId> {
        self.by_path.get(path).copied()
    }

    pub fn with_inode(&self, inode: u64) -> Option<FileId> {
        self.by_inode.get(&inode).copied()
    }

    /// The files at or below a path, but for the kept ones.
    pub fn under(&self, path: &Path) -> impl Iterator<Item = (&OsString, FileId)> {
        let inside = path.join("").into_os_string();
        let below = self.by_path.range(inside.clone()..);
        let below = below.take_while(move |(other, _)| {
            other.as_encoded_bytes().starts_with(inside.as_encoded_bytes())
        });
        self.by_path
            .get_key_value(path.as_os_str())
            .into_iter()
            .chain(below)
            .map(|(path, id)| (path, *id))
    }

    /// The files that are missing, or kept.
    pub fn absent(&self, presence: Presence) -> impl Iterator<Item = FileId> {
        self.absent.iter().copied().filter(move |id| self.record(*id).presence == presence)
    }

    /// The named paths at or above a path, nearest first, and whether each keeps documents.
    pub fn roots_over<'p>(&self, path: &'p Path) -> impl Iterator<Item = (&'p Path, bool)> {
        path.ancestors()
            .filter_map(|above| Some((above, *self.folders.roots.get(above.as_os_str())?)))
    }

    pub fn keeps(&self, id: FileId) -> bool {
        self.roots_over(self.record(id).path.as_ref()).any(|(_, keep)| keep)
    }

    pub fn documents(&self, id: FileId) -> impl Iterator<Item = DocId> {
        self.documents.range((id, DocId(0))..=(id, DocId(u32::MAX))).map(|(_, document)| *document)
    }

    /// Records that a document has left one file, or joined one, or both.
    pub fn transfer(&mut self, document: DocId, from: Option<FileId>, to: Option<FileId>) {
        from.map(|from| self.documents.remove(&(from, document)));
        self.documents.extend(to.map(|to| (to, document)));
    }

    pub fn add(&mut self, record: FileRecord) -> FileId {
        let id = self.last_id + 1;
        self.link(id, record);
        self.unsaved.insert(id);
        id
    }

    pub fn change(&mut self, id: FileId, change: impl FnOnce(&mut FileRecord)) {
        let mut record = self.record(id).clone();
        change(&mut record);
        if record != *self.record(id) {
            self.unlink(id);
            self.link(id, record);
            self.unsaved.insert(id);
        }
    }

    /// Deletes the record of a file that has no documents.
    pub fn delete(&mut self, id: FileId) {
        self.unlink(id);
        self.unsaved.insert(id);
        self.set_issues(id, Issues::default());
    }

    pub fn count_issues(&self, id: FileId, tally: &mut super::Tally) {
        if let Some(issues) = self.issues.get(&id) {
            tally.skipped += issues.skipped.len() + issues.unlisted as usize;
            tally.notes += issues.notes.len();
        }
    }

    pub fn set_issues(&mut self, id: FileId, issues: Issues) {
        let issues = (issues != Issues::default()).then_some(issues);
        if self.issues.get(&id) != issues.as_ref() {
            self.issues.remove(&id);
            self.issues.extend(issues.map(|issues| (id, issues)));
            self.unsaved_issues.insert(id);
        }
    }

    fn link(&mut self, id: FileId, record: FileRecord) {
        if record.presence != Presence::Kept {
            self.by_path.insert(record.path.clone(), id);
        }
        if record.presence != Presence::Present {
            self.absent.insert(id);
        }
        self.by_inode.insert(record.stamp.inode, id);
        self.last_id = self.last_id.max(id);
        self.records.insert(id, record);
    }

    fn unlink(&mut self, id: FileId) {
        let Some(record) = self.records.remove(&id) else { return };
        // Another file may have taken its name or its inode since.
        if self.at(&record.path) == Some(id) {
            self.by_path.remove(&record.path);
        }
        if self.with_inode(record.stamp.inode) == Some(id) {
            self.by_inode.remove(&record.stamp.inode);
        }
        self.absent.remove(&id);
    }
}
