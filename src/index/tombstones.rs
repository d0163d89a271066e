//! The documents that were removed lately, and may return.

use std::collections::{BTreeMap, BTreeSet};

use super::Writer;
use crate::{
    document::{DAY, DocId, now},
    error::Result,
    store::{Batch, Snapshot, Tombstone},
    tree::{Former, Tree},
};

/// How long a removed document may be away and still be the same one.
const RETENTION: i64 = 30 * DAY;
/// Of those that no correction bears on, a store remembers as many as it has ever held, or this many.
const LEAST_REMEMBERED: usize = 10_000;

#[derive(Default)]
pub struct Tombstones {
    by_id: BTreeMap<DocId, Tombstone>,
    by_text: BTreeSet<(u64, DocId)>,
    /// By the hash of its file, and its key.
    by_record: BTreeSet<(u32, Option<u64>, DocId)>,
    /// By whether a correction bears on it, and the time of its removal.
    by_age: BTreeSet<(bool, i64, DocId)>,
}

impl Tombstone {
    fn is_corrected(&self) -> bool {
        self.former.fixed || self.former.place.unfolded
    }

    fn file(&self) -> u32 {
        self.origin.first().copied().unwrap_or(0)
    }
}

impl Tombstones {
    pub(super) fn load(snapshot: &Snapshot) -> Result<Self> {
        let mut all = Self::default();
        snapshot.for_each_tombstone(|id, tombstone| all.link(id, tombstone))?;
        Ok(all)
    }

    /// Those from a file or a folder.
    pub fn under(&self, origin: u32) -> impl Iterator<Item = DocId> {
        self.by_id.iter().filter(move |(_, gone)| gone.origin.contains(&origin)).map(|(id, _)| *id)
    }

    /// In order of id.
    pub fn with_text(&self, text: u64) -> impl Iterator<Item = (DocId, &Tombstone)> {
        let ids = self.by_text.range((text, DocId(0))..=(text, DocId(u32::MAX)));
        ids.map(|(_, id)| (*id, &self.by_id[id]))
    }

    /// Those that had this key in this file, the newest first.
    pub fn of_record(
        &self,
        file: u32,
        key: Option<u64>,
    ) -> impl Iterator<Item = (DocId, &Tombstone)> {
        let ids = self.by_record.range((file, key, DocId(0))..=(file, key, DocId(u32::MAX)));
        ids.rev().map(|(.., id)| (*id, &self.by_id[id]))
    }

    pub fn has(&self, id: DocId) -> bool {
        self.by_id.contains_key(&id)
    }

    fn link(&mut self, id: DocId, tombstone: Tombstone) {
        self.by_text.insert((tombstone.identity.text, id));
        self.by_record.insert((tombstone.file(), tombstone.identity.key, id));
        self.by_age.insert((tombstone.is_corrected(), tombstone.removed, id));
        self.by_id.insert(id, tombstone);
    }

    pub(super) fn add(
        &mut self,
        id: DocId,
        tombstone: Tombstone,
        tree: &mut Tree,
        batch: &mut Batch,
    ) {
        tree.await_return(&tombstone.former, true);
        batch.put_tombstone(id, Some(&tombstone));
        self.link(id, tombstone);
    }

    fn take(&mut self, id: DocId, tree: &mut Tree, batch: &mut Batch) -> Option<Tombstone> {
        let tombstone = self.by_id.remove(&id)?;
        self.by_text.remove(&(tombstone.identity.text, id));
        self.by_record.remove(&(tombstone.file(), tombstone.identity.key, id));
        self.by_age.remove(&(tombstone.is_corrected(), tombstone.removed, id));
        tree.await_return(&tombstone.former, false);
        batch.put_tombstone(id, None);
        Some(tombstone)
    }

    /// Those that have been away too long, or are one too many.
    fn expired(&self, now: i64, most_documents: usize) -> Vec<DocId> {
        let excess = self.by_id.len().saturating_sub(most_documents.max(LEAST_REMEMBERED));
        let oldest = |corrected: bool, excess: usize| {
            let all =
                self.by_age.range((corrected, i64::MIN, DocId(0))..(corrected, i64::MAX, DocId(0)));
            let due = all.enumerate().take_while(move |(nth, (_, removed, _))| {
                *nth < excess || now - removed > RETENTION
            });
            due.map(|(_, (.., id))| *id)
        };
        oldest(false, excess).chain(oldest(true, 0)).collect()
    }
}

impl Writer<'_> {
    pub fn drop_tombstone(&mut self, id: DocId) -> Result<Option<Tombstone>> {
        self.filer()?;
        Ok(self
            .state
            .as_mut()
            .and_then(|filer| filer.tombstones.take(id, &mut filer.tree, &mut self.batch)))
    }

    /// Has a removed document, should it return, forget where a person had put it. Returns whether it could.
    pub fn unpin_tombstone(&mut self, id: DocId) -> Result<bool> {
        if let Some((mut gone, filer)) = self.drop_tombstone(id)?.zip(self.state.as_mut()) {
            gone.former = Former::default();
            filer.tombstones.add(id, gone, &mut filer.tree, &mut self.batch);
            return Ok(true);
        }
        Ok(false)
    }

    pub(super) fn expire_tombstones(&mut self) {
        let Some(filer) = &mut self.state else { return };
        let most = &mut self.batch.meta.most_documents;
        *most = (*most).max(filer.identities.read().count() as u32);
        for id in filer.tombstones.expired(now(), *most as usize) {
            filer.tombstones.take(id, &mut filer.tree, &mut self.batch);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Identity;

    #[test]
    fn corrected_documents_are_remembered_for_the_whole_time_however_many_others_go() {
        let mut all = Tombstones::default();
        for id in 0..LEAST_REMEMBERED as u32 + 2 {
            let tombstone = Tombstone {
                removed: id.into(),
                arrived: 0,
                identity: Identity::of(&Default::default()),
                fingerprint: Default::default(),
                origin: Vec::new(),
                former: Former { fixed: id == 0, ..Former::default() },
            };
            all.link(DocId(id), tombstone);
        }
        assert_eq!(all.expired(RETENTION, 0), [DocId(1), DocId(2)]);
        assert_eq!(all.expired(RETENTION, 2 * LEAST_REMEMBERED), []);
        assert_eq!(all.expired(RETENTION + 1, 2 * LEAST_REMEMBERED), [DocId(0)]);
    }
}
