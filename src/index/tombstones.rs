//! The documents that were removed lately, and may return.

use super::Writer;
use crate::{
    document::{DAY, DocId, now},
    error::Result,
    store::{Batch, Tombstone},
    tree::{Former, Tree},
};

/// How long a removed document may be away and still be the same one.
const RETENTION: i64 = 30 * DAY;
/// Of those that no correction bears on, a store remembers as many as it has ever held, or this many.
const LEAST_REMEMBERED: u32 = 10_000;

pub(super) fn bury(id: DocId, tombstone: &Tombstone, tree: &mut Tree, batch: &mut Batch) {
    tree.await_return(&tombstone.former, true);
    batch.put_tombstone(id, tombstone);
}

/// Of some tombstones, the earliest first, those that have been away too long or are an `excess`.
fn expired(
    removals: impl Iterator<Item = (i64, DocId)>,
    is_corrected: impl Fn(DocId) -> Result<bool>,
    now: i64,
    excess: u32,
) -> Result<Vec<DocId>> {
    let mut due = Vec::new();
    for (removed, id) in removals {
        let overdue = now - removed > RETENTION;
        if !overdue && due.len() >= excess as usize {
            break;
        }
        due.extend((overdue || !is_corrected(id)?).then_some(id));
    }
    Ok(due)
}

impl Writer<'_> {
    pub fn drop_tombstone(&mut self, id: DocId) -> Result<Option<Tombstone>> {
        let gone = self.batch.take_tombstone(id)?;
        Ok(gone.inspect(|gone| self.filer().tree.await_return(&gone.former, false)))
    }

    /// Leaves no trace of a document that has been removed.
    pub fn forget_removed(&mut self, id: DocId) -> Result<()> {
        self.tidings.forgotten.insert(id);
        self.drop_tombstone(id).map(drop)
    }

    /// Has a removed document, should it return, forget where a person had put it. Returns whether it could.
    pub fn unpin_tombstone(&mut self, id: DocId) -> Result<bool> {
        let Some(gone) = self.drop_tombstone(id)? else { return Ok(false) };
        self.batch.put_tombstone(id, &Tombstone { former: Former::default(), ..gone });
        Ok(true)
    }

    pub(super) fn expire_tombstones(&mut self) -> Result<()> {
        let (batch, meta) = (&self.batch, &self.batch.meta);
        let most = meta.most_documents.max(meta.counts.documents);
        let excess = meta.counts.tombstones.saturating_sub(most.max(LEAST_REMEMBERED));
        let is_corrected = |id| {
            Ok(batch.tombstone(id)?.is_some_and(|it| it.former.fixed || it.former.place.unfolded))
        };
        let due = expired(batch.removals(), is_corrected, now(), excess)?;
        self.batch.meta.most_documents = most;
        due.into_iter().try_for_each(|id| self.drop_tombstone(id).map(drop))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn corrected_documents_are_remembered_for_the_whole_time_however_many_others_go() {
        let due = |now, excess| {
            let removals = (0..100).map(|id| (id.into(), DocId(id)));
            expired(removals, |id| Ok(id == DocId(0)), now, excess).unwrap()
        };
        assert_eq!(due(RETENTION, 2), [DocId(1), DocId(2)]);
        assert_eq!(due(RETENTION, 0), []);
        assert_eq!(due(RETENTION + 1, 0), [DocId(0)]);
    }
}
