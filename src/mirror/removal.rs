//! What becomes of the documents that their files no longer hold: removed, kept, or held as missing.

use std::{collections::BTreeMap, mem, path::PathBuf};

use rustc_hash::FxHashSet;

use super::{Removal, Session, scan::device_above, session::Trace, sync::Pass};
use crate::{
    document::{DAY, DocId, now},
    error::Result,
    store::{FileId, FileRecord, FileStat, Presence},
};

/// More documents than this, if they are over half of a folder's, do not go without confirmation.
const MASS_REMOVAL: usize = 20;
/// A copy that is younger than this when its original is deleted was the first half of a move.
const SLOWEST_MOVE: i64 = DAY;
/// How many of the newest documents with a text are looked at for such a copy.
const COPIES: usize = 8;

/// Documents that a file no longer holds.
pub struct Loss {
    pub file: FileId,
    pub documents: Vec<DocId>,
    pub cause: Cause,
    /// How many others have taken their place.
    pub replaced: usize,
    /// If the file is still there: its stat, and whether that is settled.
    pub read: Option<(FileStat, bool)>,
}

impl Loss {
    /// Only this much counts towards a mass removal.
    fn shortfall(&self) -> usize {
        self.documents.len().saturating_sub(self.replaced)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Vanished,
    /// A pattern leaves their file out. They may be kept, but are not held.
    Ignored,
    /// Their file is as it was, and is now read otherwise. They are neither kept nor held.
    Reread,
}

pub fn remove_lost(session: &mut Session, pass: &mut Pass) -> Result<()> {
    let (reading, ledger) = (&*session, &*session.ledger);
    if pass.removal == Removal::Later {
        let gone = pass.vanished.extract_if(.., |id| !pass.moved.contains_key(id));
        let gone = gone.chain(mem::take(&mut pass.ignored));
        pass.deferred.extend(gone.map(|id| ledger.record(id).path.to_path_buf()));
    }
    let moved = &pass.moved;
    let whole = |cause| {
        move |&file| {
            let replaced = moved.get(&file).map_or(0, |moved| moved.rows);
            Loss { file, documents: reading.documents(file).collect(), cause, replaced, read: None }
        }
    };
    let mut losses = mem::take(&mut pass.losses);
    losses.extend(pass.vanished.iter().map(whole(Cause::Vanished)));
    losses.extend(pass.ignored.iter().map(whole(Cause::Ignored)));
    // None is trusted to be as it was, should it come back after a crash.
    losses
        .iter()
        .for_each(|loss| session.ledger.change(loss.file, |record| record.complete = false));
    follow_copies(session, &mut losses, pass)?;

    let emptying = emptying_roots(session, &losses, pass.last_old);
    // Holding comes first, so that a crash among the removals cannot tip the count.
    for loss in losses.iter_mut().filter(|loss| loss.cause != Cause::Reread) {
        let FileRecord { path, stat, .. } = session.ledger.record(loss.file);
        let unmounted =
            loss.read.is_none() && stat.is_some_and(|stat| stat.device != device_above(path));
        let emptied = loss.shortfall() > 0 && emptying.iter().any(|root| path.starts_with(root));
        let suspect = loss.cause == Cause::Vanished && (unmounted || emptied);
        let keeps = session.ledger.keeps(loss.file);
        let mut kept = Vec::new();
        for id in mem::take(&mut loss.documents) {
            let once_kept = session.writer.batch.doc(id).is_some_and(|doc| doc.kept);
            if keeps || once_kept { kept.push(id) } else { loss.documents.push(id) }
        }
        set_aside(session, loss.file, kept, Presence::Kept)?;
        if suspect {
            set_aside(session, loss.file, mem::take(&mut loss.documents), Presence::Missing)?;
        }
    }
    for Loss { file, documents, read, .. } in losses {
        for id in documents {
            session.remove(id, Trace::Tombstone)?;
            pass.tally.removed += 1;
            session.checkpoint()?;
        }
        match read {
            Some((stat, settled)) => session.ledger.complete(file, stat, settled),
            None => session.ledger.delete(file),
        }
    }
    Ok(())
}

/// Gives documents a record of their own, under their file's path.
fn set_aside(
    session: &mut Session,
    file: FileId,
    documents: Vec<DocId>,
    presence: Presence,
) -> Result<()> {
    if documents.is_empty() {
        return Ok(());
    }
    let path = session.ledger.record(file).path.clone();
    let aside =
        session.ledger.add(FileRecord { path, stat: None, complete: false, presence, mark: None });
    if session.ledger.is_feed(file) {
        session.ledger.mark_feed(aside);
    }
    documents.into_iter().try_for_each(|id| session.transfer(id, aside))
}

/// A document whose file was copied and then deleted has moved: it takes the place of its copy.
/// A feed that has moved, in this way or another, takes with it all that it has carried.
fn follow_copies(session: &mut Session, losses: &mut [Loss], pass: &mut Pass) -> Result<()> {
    let lost: FxHashSet<DocId> =
        losses.iter().flat_map(|loss| loss.documents.iter().copied()).collect();
    for loss in losses.iter_mut().filter(|loss| loss.cause == Cause::Vanished) {
        let mut heir = pass.moved.get(&loss.file).map(|moved| moved.heir);
        for id in mem::take(&mut loss.documents) {
            match copy_of(session, id, loss.file, &lost)? {
                None => loss.documents.push(id),
                Some((copy, file)) => {
                    heir.get_or_insert(file);
                    session.transfer(id, file)?;
                    session.remove(copy, Trace::Tombstone)?;
                    pass.tally.removed += 1;
                    session.checkpoint()?;
                }
            }
        }
        let ledger = &*session.ledger;
        if let Some(heir) = heir.filter(|heir| ledger.is_feed(loss.file) && ledger.is_feed(*heir)) {
            session.roll_off(mem::take(&mut loss.documents), heir)?;
        }
    }
    Ok(())
}

fn copy_of(
    session: &mut Session,
    id: DocId,
    from: FileId,
    lost: &FxHashSet<DocId>,
) -> Result<Option<(DocId, FileId)>> {
    let twins: Vec<_> = {
        let batch = &session.writer.batch;
        let Some(identity) = batch.identity(id) else { return Ok(None) };
        let later = Vec::from_iter(batch.with_text(identity.text))
            .into_iter()
            .rev()
            .take(COPIES)
            .filter(|twin| *twin > id);
        later
            .filter(|twin| !lost.contains(twin) && batch.identity(*twin) == Some(identity))
            .collect()
    };
    for twin in twins {
        session.file_of(twin)?;
        let Some((own, copy)) = session.writer.batch.doc(id).zip(session.writer.batch.doc(twin))
        else {
            continue;
        };
        let elsewhere = |file: &FileId| {
            *file != from && session.ledger.record(*file).presence == Presence::Present
        };
        let fresh =
            now() - copy.arrived < SLOWEST_MOVE && !copy.place.unfolded && !copy.place.pinned;
        if let Some(file) = copy.file.filter(elsewhere).filter(|_| fresh && own.time == copy.time) {
            return Ok(Some((twin, file)));
        }
    }
    Ok(None)
}

/// The named paths that are about to lose over half of their documents, and over [`MASS_REMOVAL`].
fn emptying_roots(session: &mut Session, losses: &[Loss], last_old: DocId) -> Vec<PathBuf> {
    let mut lost = BTreeMap::<PathBuf, usize>::new();
    for loss in losses.iter().filter(|loss| loss.cause == Cause::Vanished) {
        for root in session.ledger.roots_over(&session.ledger.record(loss.file).path) {
            *lost.entry(root.into()).or_default() += loss.shortfall();
        }
    }
    lost.retain(|root, lost| {
        *lost > MASS_REMOVAL && {
            session.load(root);
            let documents = session.ledger.under(root).flat_map(|(_, id)| session.documents(id));
            documents.filter(|document| *document <= last_old).nth(2 * *lost - 1).is_none()
        }
    });
    lost.into_keys().collect()
}
