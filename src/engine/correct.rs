//! A person's corrections. Each is one logged transaction, which the automatic operations respect.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Archive, Ask, Summary, View};
use crate::{
    document::{GranuleId, Id},
    error::{Error, Result},
    store::Change,
    tree::{Correction, Op, Operation},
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

/// Takes back the latest correction that has not been undone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Undo {}

/// A correction that was made, or undone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Corrected {
    /// `rename`, `move`, `merge` or `pin`.
    pub op: String,
    /// The granule as it now is: for a move the target, and for a merge the one that remained.
    /// `None` if it has since ended.
    pub granule: Option<Summary>,
    /// What was moved, or merged away.
    pub other: Option<Id>,
}

impl Ask for Rename {
    type Answer = Corrected;

    fn run(self, archive: &Archive) -> Result<Corrected> {
        let name = self.name.split_whitespace().join(" ");
        if name.chars().count() > MAX_NAME_CHARS {
            return Err(Error::Refused(format!("the name is over {MAX_NAME_CHARS} characters")));
        }
        correct(archive, &[self.granule], Correction::Rename(self.granule, name))
    }
}

impl Ask for Move {
    type Answer = Corrected;

    fn run(self, archive: &Archive) -> Result<Corrected> {
        match self.id {
            Id::Document(id) => correct(archive, &[self.to], Correction::MoveDocument(id, self.to)),
            Id::Granule(id) => {
                correct(archive, &[id, self.to], Correction::MoveGranule(id, self.to))
            }
        }
    }
}

impl Ask for Merge {
    type Answer = Corrected;

    fn run(self, archive: &Archive) -> Result<Corrected> {
        correct(archive, &[self.granule, self.with], Correction::Merge(self.granule, self.with))
    }
}

impl Ask for Pin {
    type Answer = Corrected;

    fn run(self, archive: &Archive) -> Result<Corrected> {
        correct(archive, &[self.granule], Correction::Pin(self.granule, self.pinned))
    }
}

impl Ask for Undo {
    type Answer = Corrected;

    fn run(self, archive: &Archive) -> Result<Corrected> {
        let undone = archive.write(|writer| {
            let operation = archive.view(standing)?;
            writer.tree()?.undo(&operation).map_err(Error::Refused)?;
            Ok(operation)
        })?;
        archive.view(|view| corrected(view, &undone))
    }
}

fn correct(archive: &Archive, named: &[GranuleId], correction: Correction) -> Result<Corrected> {
    let before = archive.write(|writer| {
        let before = archive.view(|view| {
            named.iter().try_for_each(|id| check_live(view, *id))?;
            Ok(view.snapshot.meta.last_entry)
        })?;
        writer.tree()?.correct(correction).map_err(Error::Refused)?;
        Ok(before)
    })?;
    archive.view(|view| {
        for entry in view.snapshot.log_after(before) {
            if let Change::Tree(operation) = entry?.1.change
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
        heirs if heirs.is_empty() => Err(Error::Refused(format!("{id} is retired"))),
        heirs => Err(Error::Refused(format!(
            "{id} is retired: its place was taken by {}",
            heirs.iter().join(", ")
        ))),
    }
}

/// The latest correction that stands. Each undo in the log cancels one before it.
fn standing(view: &View) -> Result<Operation> {
    let (mut undos, mut found) = (0, None);
    view.snapshot.log_backwards(|_, entry| {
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
    found.ok_or_else(|| Error::Refused("there is no correction to undo".into()))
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
