//! The mirror's memory of the files: their records and their faults. It knows those that are missing,
//! and others once they have been loaded, so that one file costs the same in a store of any size.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    mem,
    ops::Bound,
    path::Path,
};

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::{Tally, erased::Erased};
use crate::{
    cache::loaded,
    error::{Error, Result},
    store::{
        Batch, FileId, FileRecord, FileStat, Folders, Issues, Link, Presence, Snapshot, StoredPath,
        codec, hash_of,
    },
};

/// The names under which the store has these.
const FEEDS: &str = "mirror/feeds";
const ERASED: &str = "mirror/erased";

#[derive(Default)]
pub struct Ledger {
    records: FxHashMap<FileId, FileRecord>,
    /// The files that are present.
    by_path: BTreeMap<StoredPath, FileId>,
    missing: BTreeSet<FileId>,
    kept: BTreeSet<FileId>,
    any_kept: bool,
    /// The paths whose present files have all been loaded.
    loaded: BTreeSet<StoredPath>,
    /// How many documents each has.
    counts: FxHashMap<FileId, usize>,
    issues: FxHashMap<FileId, Issues>,
    pub folders: Folders,
    /// The files that have been read as feeds. One stays so through a download that fails.
    feeds: BTreeSet<FileId>,
    erased: Erased,
    unsaved_feeds: bool,
    unsaved_erased: bool,
    last_id: FileId,
    saved_folders: Folders,
    unsaved: BTreeSet<FileId>,
    unsaved_issues: BTreeSet<FileId>,
}

impl Ledger {
    pub fn open(batch: &Batch) -> Result<Self> {
        let snapshot = &batch.base;
        let mut ledger = Self {
            folders: snapshot.folders()?,
            feeds: named(snapshot, FEEDS)?,
            erased: named(snapshot, ERASED)?,
            any_kept: batch.linked(Link::Absent(Presence::Kept)).next().is_some(),
            last_id: snapshot.last_file()?,
            ..Self::default()
        };
        ledger.saved_folders = ledger.folders.clone();
        batch.linked(Link::Absent(Presence::Missing)).for_each(|id| ledger.load(batch, id));
        Ok(ledger)
    }

    pub fn load(&mut self, batch: &Batch, id: FileId) {
        if !self.records.contains_key(&id)
            && !self.unsaved.contains(&id)
            && let Some(record) = loaded(batch.file(id))
        {
            self.link(id, record);
            self.counts.insert(id, batch.linked(Link::Contents(id)).count());
            self.issues.extend(loaded(batch.base.issues_of(id)).map(|issues| (id, issues)));
        }
    }

    /// Loads the files that are present at or below a path.
    pub fn load_under(&mut self, batch: &Batch, path: &Path) {
        if !path.ancestors().any(|above| self.loaded.contains(above.as_os_str())) {
            batch.linked(Link::under(path, Presence::Present)).for_each(|id| self.load(batch, id));
            self.loaded.insert(path.into());
        }
    }

    /// Puts what has changed into the batch.
    pub fn save(&mut self, batch: &mut Batch) {
        for id in mem::take(&mut self.unsaved) {
            batch.put_file(id, self.records.get(&id));
        }
        for id in mem::take(&mut self.unsaved_issues) {
            batch.put_issues(id, self.issues.get(&id));
        }
        if mem::take(&mut self.unsaved_feeds) {
            batch.put_blob(FEEDS, codec::encode(&self.feeds));
        }
        if mem::take(&mut self.unsaved_erased) {
            batch.put_blob(ERASED, codec::encode(&self.erased));
        }
        if self.folders != self.saved_folders {
            self.saved_folders = self.folders.clone();
            batch.put_folders(&self.folders);
        }
    }

    pub fn record(&self, id: FileId) -> &FileRecord {
        &self.records[&id]
    }

    /// The file that is present at a path.
    pub fn at(&self, path: &Path) -> Option<FileId> {
        self.by_path.get(path.as_os_str()).copied()
    }

    /// The files that are present at or below a path.
    pub fn under(&self, path: &Path) -> impl Iterator<Item = (&Path, FileId)> {
        let inside = path.join("").into_os_string();
        let below = self.by_path.range::<OsStr, _>((Bound::Included(&*inside), Bound::Unbounded));
        let below = below.take_while(move |(other, _)| {
            other.as_os_str().as_encoded_bytes().starts_with(inside.as_encoded_bytes())
        });
        let itself = self.by_path.get_key_value(path.as_os_str());
        itself.into_iter().chain(below).map(|(path, id)| (&**path, *id))
    }

    pub fn missing(&self) -> impl Iterator<Item = FileId> {
        self.missing.iter().copied()
    }

    /// The records of missing documents at or below a path.
    pub fn missing_under(&self, path: &Path) -> impl Iterator<Item = FileId> {
        self.missing().filter(move |id| self.record(*id).path.starts_with(path))
    }

    /// Every record at or below a path.
    pub fn all_under(&mut self, batch: &Batch, path: &Path) -> Vec<FileId> {
        self.load_under(batch, path);
        batch.linked(Link::under(path, Presence::Kept)).for_each(|id| self.load(batch, id));
        let absent = self.missing.iter().chain(&self.kept).copied();
        let absent = absent.filter(|id| self.record(*id).path.starts_with(path));
        self.under(path).map(|(_, id)| id).chain(absent).collect()
    }

    /// The named paths at or above a path, nearest first.
    pub fn roots_over<'p>(&self, path: &'p Path) -> impl Iterator<Item = &'p Path> {
        path.ancestors().filter(|above| self.folders.roots.contains_key(above.as_os_str()))
    }

    pub fn keeps(&self, id: FileId) -> bool {
        self.roots_over(&self.record(id).path).any(|root| self.folders.roots[root.as_os_str()].keep)
    }

    pub fn has_kept(&self) -> bool {
        self.any_kept || !self.kept.is_empty()
    }

    pub fn is_feed(&self, id: FileId) -> bool {
        self.feeds.contains(&id)
    }

    pub fn mark_feed(&mut self, id: FileId) {
        self.unsaved_feeds |= self.feeds.insert(id);
    }

    pub fn erased(&self) -> &Erased {
        &self.erased
    }

    pub fn erased_mut(&mut self) -> &mut Erased {
        self.unsaved_erased = true;
        &mut self.erased
    }

    /// Stands for a file's path in matching.
    pub fn place(&self, id: FileId) -> u64 {
        hash_of(&self.record(id).path)
    }

    /// The number of a file's documents.
    pub fn count(&self, id: FileId) -> usize {
        self.counts.get(&id).copied().unwrap_or(0)
    }

    /// Records that a document has left one file, or joined one, or both. The record of missing or
    /// kept documents goes with the last of them.
    pub fn transfer(&mut self, from: Option<FileId>, to: Option<FileId>) {
        from.inspect(|from| *self.counts.entry(*from).or_insert(1) -= 1);
        to.inspect(|to| *self.counts.entry(*to).or_default() += 1);
        if let Some(from) = from
            && self.record(from).presence != Presence::Present
            && self.count(from) == 0
        {
            self.delete(from);
        }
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

    /// Records that a file's documents mirror it. One that is not `settled` is read once more.
    pub fn complete(&mut self, id: FileId, stat: FileStat, settled: bool) {
        self.change(id, |record| (record.stat, record.complete) = (Some(stat), settled));
    }

    /// Has the files under a path read again at the next pass.
    pub fn distrust(&mut self, batch: &Batch, path: &Path) {
        self.load_under(batch, path);
        for id in Vec::from_iter(self.under(path).map(|(_, id)| id)) {
            self.change(id, |record| record.complete = false);
        }
    }

    /// The same for every folder that keeps its documents, since exports there that overlap share them.
    pub fn distrust_keeping(&mut self, batch: &Batch) {
        let keeping = self.folders.roots.iter().filter(|(_, root)| root.keep);
        for root in Vec::from_iter(keeping.map(|(path, _)| path.clone())) {
            self.distrust(batch, &root);
        }
    }

    /// Deletes the record of a file that has no documents.
    pub fn delete(&mut self, id: FileId) {
        self.unlink(id);
        self.counts.remove(&id);
        self.unsaved.insert(id);
        self.unsaved_feeds |= self.feeds.remove(&id);
        self.set_issues(id, Issues::default());
    }

    pub fn issues(&self, id: FileId) -> Issues {
        self.issues.get(&id).cloned().unwrap_or_default()
    }

    pub fn count_issues(&self, id: FileId, tally: &mut Tally) {
        if let Some(issues) = self.issues.get(&id) {
            tally.skipped += issues.skipped.len() + issues.unlisted as usize;
            tally.notes += issues.notes.len();
        }
    }

    pub fn add_note(&mut self, id: FileId, note: String) {
        self.issues.entry(id).or_default().notes.push(note);
        self.unsaved_issues.insert(id);
    }

    pub fn set_issues(&mut self, id: FileId, issues: Issues) {
        let issues = (issues != Issues::default()).then_some(issues);
        if self.issues.get(&id) != issues.as_ref() {
            self.issues.remove(&id);
            self.issues.extend(issues.map(|issues| (id, issues)));
            self.unsaved_issues.insert(id);
        }
    }

    /// Brings the counts that `status` shows up to date, and returns their sum.
    pub fn count_missing(&mut self) -> usize {
        let mut missing = BTreeMap::<StoredPath, usize>::new();
        for id in self.missing() {
            let path = &*self.record(id).path;
            let root = self.roots_over(path).last().unwrap_or(path);
            *missing.entry(root.into()).or_default() += self.count(id);
        }
        missing.retain(|_, documents| *documents > 0);
        self.folders.missing = missing;
        self.folders.missing.values().sum()
    }

    fn link(&mut self, id: FileId, record: FileRecord) {
        match record.presence {
            Presence::Present => _ = self.by_path.insert(record.path.clone(), id),
            Presence::Missing => _ = self.missing.insert(id),
            Presence::Kept => _ = self.kept.insert(id),
        }
        self.last_id = self.last_id.max(id);
        self.records.insert(id, record);
    }

    fn unlink(&mut self, id: FileId) {
        let Some(record) = self.records.remove(&id) else { return };
        match record.presence {
            Presence::Present => _ = self.by_path.remove(&record.path),
            Presence::Missing => _ = self.missing.remove(&id),
            Presence::Kept => _ = self.kept.remove(&id),
        }
    }
}

fn named<T: DeserializeOwned + Default>(snapshot: &Snapshot, name: &str) -> Result<T> {
    let Some(bytes) = snapshot.blob(name)? else { return Ok(T::default()) };
    codec::decode(&bytes).map_err(|why| Error::Damaged(format!("{name} cannot be read: {why}")))
}
