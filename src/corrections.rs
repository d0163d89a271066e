//! A person's corrections. Each is one logged transaction, which the automatic operations respect.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    document::{DocId, GranuleId, Id},
    error::{Error, Result},
    index::Indexer,
    index::Writer,
    store::Change,
    tree::{Correction, Op, Operation},
    view::{Summary, View},
};

const MAX_NAME_CHARS: usize = 200;

/// Gives a granule a name, which it shows in place of its label.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rename {
    /// Which.
    pub granule: GranuleId,
    /// A blank name brings the label back.
    pub name: String,
}

/// Moves a document with its reprints, or a granule with all that it holds. It then stays there,
/// and later documents like a moved one follow it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Move {
    /// What to move.
    pub id: Id,
    /// Where to.
    pub to: GranuleId,
}

/// Makes two granules one for good. The larger keeps its id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Merge {
    /// One of them.
    pub granule: GranuleId,
    /// The other.
    pub with: GranuleId,
}

/// Fixes a granule, so that it stays under its parent and loses nothing, or frees it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pin {
    /// Which.
    pub granule: GranuleId,
    /// False to unpin.
    pub pinned: bool,
}

/// Says that a document is no reprint. It is filed by itself, and never folded again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unfold {
    /// Which.
    pub id: DocId,
}

/// Takes back the latest correction that has not been undone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Undo {}

/// A correction that was made, or undone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Corrected {
    /// `rename`, `move`, `merge`, `pin` or `unfold`.
    pub op: String,
    /// The granule as it now is: for a move the target, and for a merge the one that remained.
    /// `None` if it has since ended.
    pub granule: Option<Summary>,
    /// What was moved, or merged away.
    pub other: Option<Id>,
}

impl Rename {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        let name = self.name.split_whitespace().join(" ");
        if name.chars().count() > MAX_NAME_CHARS {
            return Err(Error::BadArgument(format!(
                "the name is over {MAX_NAME_CHARS} characters"
            )));
        }
        correct(indexer, &[self.granule], Correction::Rename(self.granule, name))
    }
}

impl Move {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        match self.id {
            Id::Document(id) => correct(indexer, &[self.to], Correction::MoveDocument(id, self.to)),
            Id::Granule(id) => {
                correct(indexer, &[id, self.to], Correction::MoveGranule(id, self.to))
            }
        }
    }
}

impl Merge {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        correct(indexer, &[self.granule, self.with], Correction::Merge(self.granule, self.with))
    }
}

impl Pin {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        correct(indexer, &[self.granule], Correction::Pin(self.granule, self.pinned))
    }
}

impl Undo {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        let undone = indexer.write(|writer| {
            let operation = indexer.view(standing)?;
            let filer = writer.filer()?;
            filer.tree.undo(&mut filer.scratch, &operation).map_err(Error::BadArgument)?;
            match (operation.op, operation.documents.first()) {
                (Op::Move | Op::Unfold, Some(&id)) if writer.doc(id)?.is_none() => {
                    writer.unpin_tombstone(id)?
                }
                (Op::Unfold, Some(&id)) => writer.refold(&[id], Some(false))?,
                _ => {}
            }
            Ok(operation)
        })?;
        indexer.view(|view| corrected(view, &undone))
    }
}

impl Unfold {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        let id = self.id;
        apply(indexer, |writer| {
            let original = indexer.view(|view| Ok(view.doc(id)?.place.duplicate_of))?;
            let original =
                original.ok_or_else(|| Error::BadArgument(format!("{id} is not a reprint")))?;
            writer.refold(&[id], Some(true))?;
            writer.filer()?.tree.log_unfold(id, original);
            Ok(())
        })
    }
}

fn correct(indexer: &Indexer, named: &[GranuleId], correction: Correction) -> Result<Corrected> {
    apply(indexer, |writer| {
        indexer.view(|view| {
            if let Correction::MoveDocument(id, _) = correction {
                view.doc(id)?;
            }
            named.iter().try_for_each(|id| check_live(view, *id))
        })?;
        writer.filer()?.tree.correct(correction).map_err(Error::BadArgument)
    })
}

/// Makes a correction, and describes it from the log.
fn apply(indexer: &Indexer, change: impl FnOnce(&mut Writer) -> Result<()>) -> Result<Corrected> {
    let before = indexer.write(|writer| {
        let before = writer.batch.meta.last_entry;
        change(writer).map(|()| before)
    })?;
    indexer.view(|view| {
        for entry in view.snapshot.log_after(before) {
            if let Change::Tree(operation) = entry?.change
                && operation.op.is_correction()
            {
                return corrected(view, &operation);
            }
        }
        Err(Error::Damaged("a correction is missing from the log".into()))
    })
}

/// A query follows a retired id to its successor. A correction does not, for the successor may be
/// a whole theme that the person never had in mind.
fn check_live(view: &View, id: GranuleId) -> Result<()> {
    match view.successors(id)? {
        live if live == [id] => Ok(()),
        heirs if heirs.is_empty() => Err(Error::NotFound(format!("{id} is retired"))),
        heirs => Err(Error::NotFound(format!(
            "{id} is retired: its place was taken by {}",
            heirs.iter().join(", ")
        ))),
    }
}

/// The latest correction that stands. Each undo in the log cancels one before it.
fn standing(view: &View) -> Result<Operation> {
    let (mut undos, mut found) = (0, None);
    view.snapshot.log_backwards(|entry| {
        match entry.change {
            Change::Tree(operation) if operation.op == Op::Undo => undos += 1,
            Change::Tree(operation) if operation.op.is_correction() => match undos {
                0 => found = Some(operation),
                _ => undos -= 1,
            },
            _ => {}
        }
        found.is_none()
    })?;
    found.ok_or_else(|| Error::NotFound("there is no correction to undo".into()))
}

fn corrected(view: &View, operation: &Operation) -> Result<Corrected> {
    let live = view.snapshot.granule(operation.granule);
    let granule = operation.others.first().map(|id| Id::Granule(*id));
    Ok(Corrected {
        op: operation.op.to_string(),
        granule: live.map(|_| view.summary(operation.granule)).transpose()?,
        other: granule.or(operation.documents.first().map(|id| Id::Document(*id))),
    })
}
