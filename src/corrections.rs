//! A person's corrections. Each is one logged transaction, which the automatic operations respect.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    document::{DocId, GranuleId, Id},
    error::{Error, Result},
    index::{Filer, Indexer, Writer},
    search::Search,
    store::{Batch, Change},
    tree::{Correction, Op, Operation, Reason, Since},
    view::{Summary, View},
};

const MAX_NAME_CHARS: usize = 200;
/// The matches of a query that a new theme starts from.
const EXAMPLES: usize = 10;
/// The stories that its preview names.
const PREVIEWED: usize = 12;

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

/// The same for many at once, as one correction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MoveAll {
    /// What to move.
    pub ids: Vec<Id>,
    /// Where to.
    pub to: GranuleId,
}

/// Makes a story of some documents or events.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct New {
    /// Its name.
    pub name: String,
    /// What it is to hold.
    pub ids: Vec<Id>,
}

/// Makes a theme of one's own from examples. It gathers the stories like them, now and later.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NewTheme {
    /// Its name.
    pub name: String,
    /// Examples.
    pub ids: Vec<Id>,
    /// A query, whose best matches are examples too.
    pub query: String,
    /// The theme that is to hold it, and from which it gathers.
    pub within: GranuleId,
}

/// Asks what a [`NewTheme`] would gather. It changes nothing, and needs no name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PreviewTheme(pub NewTheme);

/// The answer to [`PreviewTheme`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gathered {
    /// How many documents, reprints included.
    pub documents: usize,
    /// Its largest stories.
    pub stories: Vec<Summary>,
    /// How many others there are.
    pub more: usize,
}

/// Parts a story in two where it is weakest, and pins both. The answer is the new one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Split {
    /// Which.
    pub granule: GranuleId,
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

/// Takes back one correction, whatever has been done since, or says what that would undo.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct UndoEntry {
    /// Its sequence number in the log; by default that of the latest that stands.
    pub seq: Option<u64>,
    /// Change nothing.
    pub dry_run: bool,
}

/// A correction that was made, or undone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Corrected {
    /// `rename`, `move`, `merge`, `pin`, `unfold`, `new` or `split`.
    pub op: String,
    /// Its sequence number in the log.
    pub seq: u64,
    /// False if it was undone, and all that it concerned had gone.
    pub changed: bool,
    /// How many documents and granules it was given.
    pub items: usize,
    /// The granule as it now is: for a move the target, and for a merge the one that remained.
    /// `None` if it had ended before.
    pub granule: Option<Summary>,
    /// What was moved, or merged away.
    pub other: Option<Id>,
}

impl Rename {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        correct(
            indexer,
            &[self.granule],
            Correction::Rename(self.granule, checked_name(&self.name)?),
        )
    }
}

pub(crate) fn checked_name(name: &str) -> Result<String> {
    match name.split_whitespace().join(" ") {
        name if name.chars().count() <= MAX_NAME_CHARS => Ok(name),
        _ => Err(Error::BadArgument(format!("the name is over {MAX_NAME_CHARS} characters"))),
    }
}

fn needed_name(name: &str) -> Result<String> {
    Some(checked_name(name)?)
        .filter(|name| !name.is_empty())
        .ok_or_else(|| Error::BadArgument("it needs a name".into()))
}

impl MoveAll {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        correct(indexer, &[self.to], Correction::Move(self.ids, self.to))
    }
}

impl New {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        correct(indexer, &[], Correction::NewStory(needed_name(&self.name)?, self.ids))
    }
}

impl NewTheme {
    fn examples(&self, indexer: &Indexer) -> Result<Vec<Id>> {
        let mut ids = self.ids.clone();
        if !self.query.trim().is_empty() {
            let all = Search::new(&self.query);
            let search = Search { granule: self.within, limit: EXAMPLES, fold: true, ..all };
            ids.extend(search.run(indexer)?.into_iter().map(|hit| Id::Document(hit.row.id)));
        }
        Ok(ids)
    }

    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        let (name, examples) = (needed_name(&self.name)?, self.examples(indexer)?);
        correct(indexer, &[self.within], Correction::NewTheme(name, examples, self.within))
    }
}

impl PreviewTheme {
    /// The theme is made in a tree of its own, which is never stored.
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Gathered> {
        let examples = self.0.examples(indexer)?;
        indexer.view(|view| {
            let Filer { tree, mut scratch, .. } =
                Filer::open(view.collection, &Batch::new(view.snapshot.clone()));
            let gathered = tree.try_theme(&mut scratch, &examples, self.0.within);
            let (mut stories, loose) = gathered.map_err(Error::BadArgument)?;
            let size = |id: &GranuleId| view.snapshot.granule(*id).map_or(0, |it| it.size as usize);
            stories.retain(|id| size(id) > 0);
            stories.sort_by_key(|id| (std::cmp::Reverse(size(id)), *id));
            let documents = loose + stories.iter().map(size).sum::<usize>();
            let more = stories.split_off(PREVIEWED.min(stories.len())).len();
            Ok(Gathered { documents, stories: view.summaries(stories)?, more })
        })
    }
}

impl Split {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        correct(indexer, &[self.granule], Correction::Split(self.granule))
    }
}

impl Move {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        MoveAll { ids: vec![self.id], to: self.to }.run(indexer)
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
        UndoEntry::default().run(indexer)
    }
}

impl UndoEntry {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Corrected> {
        if self.dry_run {
            return indexer.view(|view| {
                standing(view, self.seq)
                    .and_then(|(seq, operation, _)| corrected(view, seq, &operation))
            });
        }
        let (before, undone, changed) = indexer.write(|writer| {
            let (seq, operation, since) = indexer.view(|view| standing(view, self.seq))?;
            let before = indexer.view(|view| corrected(view, seq, &operation))?;
            let filer = writer.filer();
            let undone = filer.tree.undo(&mut filer.scratch, seq, &operation, &since);
            let mut changed = undone.map_err(Error::BadArgument)?;
            let placed_since = |id: &DocId| {
                since
                    .standing
                    .iter()
                    .any(|done| done.op != Op::Merge && done.documents.contains(id))
            };
            for &id in operation.documents.iter().filter(|_| operation.op != Op::Merge) {
                if writer.batch.doc(id).is_none() {
                    changed |= !placed_since(&id) && writer.unpin_tombstone(id)?;
                } else if operation.op == Op::Unfold {
                    writer.refold(&[id], Some(false))?;
                    changed = true;
                }
            }
            Ok((before, operation, changed))
        })?;
        let after = indexer.view(|view| corrected(view, before.seq, &undone))?;
        Ok(Corrected { changed, granule: after.granule.or(before.granule), ..after })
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
            writer.filer().tree.log_unfold(id, original);
            Ok(())
        })
    }
}

fn correct(indexer: &Indexer, named: &[GranuleId], correction: Correction) -> Result<Corrected> {
    apply(indexer, |writer| {
        indexer.view(|view| {
            if let Correction::Move(ids, _)
            | Correction::NewStory(_, ids)
            | Correction::NewTheme(_, ids, _) = &correction
            {
                ids.iter().try_for_each(|id| match *id {
                    Id::Document(id) => view.doc(id).map(drop),
                    Id::Granule(id) => check_live(view, id),
                })?;
            }
            named.iter().try_for_each(|id| check_live(view, *id))
        })?;
        let filer = writer.filer();
        filer.tree.correct(&mut filer.scratch, correction).map_err(Error::BadArgument)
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
            let entry = entry?;
            if let Change::Tree(operation) = entry.change
                && operation.op.is_correction()
            {
                return corrected(view, entry.seq, &operation);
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

/// The latest correction that stands, or the one wanted, and what people have done since.
fn standing(view: &View, wanted: Option<u64>) -> Result<(u64, Operation, Since)> {
    let (mut undone, mut found) = (BTreeSet::new(), None);
    let mut since = Since::default();
    for entry in view.snapshot.history(None)? {
        let entry = entry?;
        match entry.change {
            Change::Tree(operation) if undone.remove(&entry.seq) => {
                since.undone.extend(found.is_some().then_some(operation))
            }
            _ if found.is_some() => {}
            Change::Tree(Operation { reason: Reason::UndoneAt(_, seq), .. }) => {
                undone.insert(seq);
            }
            Change::Tree(operation) if operation.op.is_correction() => {
                match wanted.is_none_or(|seq| seq == entry.seq) {
                    true => found = Some((entry.seq, operation)),
                    false => since.standing.push(operation),
                }
            }
            _ => {}
        }
        let goes_on = match found {
            Some(_) => !undone.is_empty(),
            None => wanted.is_none_or(|seq| seq < entry.seq),
        };
        if !goes_on {
            break;
        }
    }
    let place = wanted.map(|seq| format!(" at entry {seq}")).unwrap_or_default();
    let (seq, operation) =
        found.ok_or_else(|| Error::NotFound(format!("there is no correction to undo{place}")))?;
    Ok((seq, operation, since))
}

fn corrected(view: &View, seq: u64, operation: &Operation) -> Result<Corrected> {
    let live = view.snapshot.granule(operation.granule);
    let granule = operation.others.first().map(|id| Id::Granule(*id));
    Ok(Corrected {
        op: operation.op.to_string(),
        seq,
        changed: true,
        items: if operation.op == Op::Merge {
            1
        } else {
            operation.others.len() + operation.documents.len()
        },
        granule: live.map(|_| view.summary(operation.granule)).transpose()?,
        other: granule.or(operation.documents.first().map(|id| Id::Document(*id))),
    })
}
