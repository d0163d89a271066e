//! What becomes of the documents of files that have gone: removed, kept, or held as missing.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{Ledger, Removal, Scope, Tally, resolve, scan::device_above, sync::Pass};
use crate::{
    document::DocId,
    engine::{Archive, Ask, writer::Writer},
    error::{Error, Result},
    store::{FileId, FileRecord, Issues, Presence},
};

/// More documents than this, if they are over half of a folder's, do not go without confirmation.
const MASS_REMOVAL: usize = 20;

impl Writer<'_> {
    pub(super) fn settle_the_gone(&mut self, pass: &mut Pass) -> Result<()> {
        let ledger = self.ledger()?;
        let held = |id: FileId| {
            ledger.record(id).presence == Presence::Missing && ledger.documents(id).next().is_some()
        };
        let gone: Vec<FileId> = pass
            .vanished
            .union(&pass.emptied)
            .copied()
            .filter(|id| !held(*id) || ledger.keeps(*id))
            .collect();
        if pass.removal == Removal::Later {
            pass.deferred.extend(gone.iter().map(|id| PathBuf::from(&ledger.record(*id).path)));
            return Ok(());
        }
        let emptying = emptying_roots(ledger, &gone, pass.last_old);
        let mut doomed = Vec::new();
        // Holding comes first, so that a crash among the removals cannot tip the count.
        for id in gone {
            let ledger = self.ledger()?;
            let (record, emptied) = (ledger.record(id), pass.emptied.contains(&id));
            let path = Path::new(&record.path);
            let suspect = emptying.iter().any(|root| path.starts_with(root))
                || device_above(path) != record.stamp.device;
            let first = ledger.documents(id).next();
            match (ledger.keeps(id), first) {
                (true, Some(_)) if emptied => {}
                (true, Some(_)) => self.keep(id)?,
                (false, Some(_)) if suspect => {
                    ledger.change(id, |record| {
                        (record.presence, record.complete) = (Presence::Missing, false)
                    });
                    if !emptied {
                        ledger.set_issues(id, Issues::default());
                    }
                }
                _ => doomed.push(id),
            }
        }
        doomed
            .into_iter()
            .try_for_each(|id| self.drop_file(id, pass.emptied.contains(&id), &mut pass.tally))
    }

    /// Brings the counts that `status` shows up to date, and returns their sum.
    pub(super) fn count_missing(&mut self) -> Result<usize> {
        let (ledger, mut missing) = (self.ledger()?, BTreeMap::<OsString, usize>::new());
        for id in ledger.absent(Presence::Missing) {
            let path = Path::new(&ledger.record(id).path);
            let root = ledger.roots_over(path).last().map_or(path, |(root, _)| root);
            *missing.entry(root.into()).or_default() += ledger.documents(id).count();
        }
        missing.retain(|_, documents| *documents > 0);
        ledger.folders.missing = missing;
        Ok(ledger.folders.missing.values().sum())
    }

    /// Keeps a deleted file's documents, and frees its name.
    pub(super) fn keep(&mut self, id: FileId) -> Result<()> {
        let ledger = self.ledger()?;
        ledger.set_issues(id, Issues::default());
        ledger.change(id, |record| record.presence = Presence::Kept);
        Ok(())
    }

    /// Keeps some of a file's documents under a copy of its old record.
    pub(super) fn keep_apart(&mut self, id: FileId, documents: BTreeSet<DocId>) -> Result<()> {
        let ledger = self.ledger()?;
        let kept = ledger.add(FileRecord { presence: Presence::Kept, ..ledger.record(id).clone() });
        documents.into_iter().try_for_each(|document| self.transfer(document, id, kept))
    }

    pub(super) fn drop_documents(
        &mut self,
        file: FileId,
        documents: BTreeSet<DocId>,
        tally: &mut Tally,
    ) -> Result<()> {
        for document in documents {
            self.remove(document)?;
            self.ledger()?.transfer(document, Some(file), None);
            tally.removed += 1;
            self.commit_if_full()?;
        }
        Ok(())
    }

    /// Removes a file's documents, and its record too unless the file is `still_there`.
    fn drop_file(&mut self, id: FileId, still_there: bool, tally: &mut Tally) -> Result<()> {
        let ledger = self.ledger()?;
        ledger.change(id, |record| record.complete = false);
        let documents = ledger.documents(id).collect();
        self.drop_documents(id, documents, tally)?;
        match still_there {
            true => self.ledger()?.change(id, |record| {
                (record.presence, record.complete) = (Presence::Present, true)
            }),
            false => self.ledger()?.delete(id),
        }
        Ok(())
    }
}

/// The named paths that are about to lose over half of their documents, and over [`MASS_REMOVAL`].
fn emptying_roots(ledger: &Ledger, gone: &[FileId], last_old: DocId) -> Vec<PathBuf> {
    let mut losses = BTreeMap::<&Path, usize>::new();
    for id in gone {
        let documents = ledger.documents(*id).count();
        ledger
            .roots_over(ledger.record(*id).path.as_ref())
            .for_each(|(root, _)| *losses.entry(root).or_default() += documents);
    }
    let had = |root: &Path| {
        let present =
            ledger.under(root).filter(|(_, id)| ledger.record(*id).presence == Presence::Present);
        present
            .flat_map(|(_, id)| ledger.documents(id))
            .filter(|document| *document <= last_old)
            .count()
    };
    losses
        .into_iter()
        .filter(|(root, lost)| *lost > MASS_REMOVAL && lost * 2 > had(root))
        .map(|(root, _)| root.to_owned())
        .collect()
}

/// Removes files or folders, with their documents, from the store. The files are not touched.
#[derive(Serialize, Deserialize)]
pub struct Forget {
    paths: Vec<OsString>,
    /// Removes only the documents held as missing: under the paths or, with none, anywhere.
    pub missing: bool,
}

/// What [`Forget`] removed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Forgotten {
    /// The number of documents.
    pub removed: usize,
}

impl Forget {
    /// A request for files or folders, which need not exist any more.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let paths = paths.into_iter().map(|path| Ok(resolve(path.as_ref())?.into()));
        Ok(Self { paths: paths.collect::<Result<_>>()?, missing: false })
    }
}

impl Ask for Forget {
    type Answer = Forgotten;

    fn run(self, archive: &Archive) -> Result<Forgotten> {
        let paths: Vec<PathBuf> = self.paths.into_iter().map(PathBuf::from).collect();
        archive.write(|writer| {
            let files = match self.missing {
                true => writer.missing_files(&paths)?,
                false => writer.exclude(&paths)?,
            };
            let mut tally = Tally::default();
            files.into_iter().try_for_each(|id| writer.drop_file(id, false, &mut tally))?;
            writer.count_missing()?;
            Ok(Forgotten { removed: tally.removed })
        })
    }
}

impl Writer<'_> {
    /// Looks first, so that files which have come back are not among them.
    fn missing_files(&mut self, paths: &[PathBuf]) -> Result<BTreeSet<FileId>> {
        let asked =
            |path: &Path| paths.is_empty() || paths.iter().any(|above| path.starts_with(above));
        let mut roots = self.watched();
        roots.extend(self.ledger()?.folders.missing.keys().map(PathBuf::from));
        self.sync(&Scope::whole(&roots), Removal::Now)?;
        let ledger = self.ledger()?;
        Ok(ledger
            .absent(Presence::Missing)
            .filter(|id| asked(ledger.record(*id).path.as_ref()))
            .collect())
    }

    /// Keeps paths out of later scans, and returns the files on record there.
    fn exclude(&mut self, paths: &[PathBuf]) -> Result<BTreeSet<FileId>> {
        let (mut watched, mut files) = (self.archive.activity.watched.lock(), BTreeSet::new());
        let ledger = self.ledger()?;
        for path in paths {
            let kept = ledger
                .absent(Presence::Kept)
                .filter(|id| Path::new(&ledger.record(*id).path).starts_with(path));
            let found: Vec<_> = ledger.under(path).map(|(_, id)| id).chain(kept).collect();
            let named = ledger.folders.roots.contains_key(path.as_os_str());
            if found.is_empty()
                && !named
                && !(path.exists() && ledger.roots_over(path).next().is_some())
            {
                return Err(Error::Refused(format!(
                    "the store has nothing from {}",
                    path.display()
                )));
            }
            files.extend(found);
        }
        for path in paths {
            let outside = |other: &OsString| !Path::new(other).starts_with(path);
            watched.retain(|root| !root.starts_with(path));
            ledger.folders.roots.retain(|root, _| outside(root));
            ledger.folders.excluded.retain(outside);
            ledger.folders.unreadable.retain(|other, _| outside(other));
            // The name of a file that is already deleted stays free for a new one.
            if path.exists() && ledger.roots_over(path).next().is_some() {
                ledger.folders.excluded.insert(path.into());
            }
        }
        Ok(files)
    }
}
