//! One pass over some folders: find what changed, read it, and deal with what has gone.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::{
    Ledger, Scope, Tally,
    scan::{Found, Scanner},
};
use crate::{
    document::DocId,
    engine::writer::Writer,
    error::{Error, Result},
    store::{self, FileId, Presence},
};

/// When to act on what has gone.
#[derive(Clone, Copy, PartialEq)]
pub enum Removal {
    Now,
    /// A file may be half way through a save or a move, or the first of many to vanish.
    Later,
}

/// The state of a pass, and in the end its outcome.
pub struct Pass {
    pub tally: Tally,
    /// With [`Removal::Later`], the files to look at again.
    pub deferred: Vec<PathBuf>,
    /// How long it took to find what had changed.
    pub scan_time: Duration,
    pub(super) removal: Removal,
    /// Files that are no longer there.
    pub(super) vanished: BTreeSet<FileId>,
    /// Files that are there, with no text any more.
    pub(super) emptied: BTreeSet<FileId>,
    /// Documents up to this one were there before the pass.
    pub(super) last_old: DocId,
}

impl Writer<'_> {
    pub(super) fn ledger(&mut self) -> Result<&mut Ledger> {
        Ok(match &mut self.memory.ledger {
            Some(ledger) => ledger,
            empty => empty.insert(Ledger::load(&self.collection.store.read()?)?),
        })
    }

    /// Remembers paths that the user has named, which brings back any that were forgotten.
    pub(crate) fn name_roots(&mut self, roots: &[PathBuf], keep: Option<bool>) -> Result<()> {
        if let Some(root) = roots.iter().find(|root| root.starts_with(self.archive.dir())) {
            return Err(Error::Refused(format!(
                "{} is in the store itself: keep the store apart, with --db",
                root.display()
            )));
        }
        let folders = &mut self.ledger()?.folders;
        for root in roots {
            let kept = folders.roots.entry(root.into()).or_default();
            *kept = keep.unwrap_or(*kept);
            folders.excluded.remove(root.as_os_str());
        }
        Ok(())
    }

    pub(crate) fn sync(&mut self, scopes: &[Scope], removal: Removal) -> Result<Pass> {
        let (dir, patterns) = (self.archive.dir(), self.settings.ignore.clone());
        let reading = store::digest(&(&self.settings.columns, self.settings.date_order));
        let excluded = &self.ledger()?.folders.excluded;
        let start = Instant::now();
        let found = Scanner { store: dir, patterns: &patterns, excluded, reading }.scan(scopes)?;
        self.follow_renames(&found)?;

        let mut pass = Pass {
            tally: Tally { skipped: found.unreadable.len(), ..Tally::default() },
            deferred: Vec::new(),
            scan_time: Duration::ZERO,
            removal,
            vanished: scopes
                .iter()
                .map(|scope| Ok(vanished(self.ledger()?, scope, &found)))
                .collect::<Result<Vec<_>>>()?
                .concat()
                .into_iter()
                .collect(),
            emptied: BTreeSet::new(),
            last_old: DocId(self.batch.meta.last_document),
        };
        let ledger = self.ledger()?;
        let unreadable = &mut ledger.folders.unreadable;
        unreadable
            .retain(|path, _| !scopes.iter().any(|scope| Path::new(path).starts_with(&scope.path)));
        unreadable.extend(found.unreadable);

        let mut changed = Vec::new();
        for (path, stamp) in found.files {
            match ledger.at(&path).map(|id| (id, ledger.record(id))) {
                Some((id, record)) if record.complete && record.stamp == stamp => {
                    pass.tally.unchanged += ledger.documents(id).count();
                    ledger.count_issues(id, &mut pass.tally);
                }
                _ => changed.push((PathBuf::from(path), stamp)),
            }
        }
        pass.scan_time = start.elapsed();
        self.ingest(&changed, &mut pass)?;
        self.settle_the_gone(&mut pass)?;
        pass.tally.missing = self.count_missing()?;
        Ok(pass)
    }

    /// Gives each file that has moved its new name. It is read again, since the name can hold a
    /// date or change the format, but its documents keep their ids.
    fn follow_renames(&mut self, found: &Found) -> Result<()> {
        let ledger = self.ledger()?;
        let (mut moves, mut moving) =
            (Vec::<(FileId, &OsString, Option<FileId>)>::new(), BTreeSet::new());
        for (path, stamp) in &found.files {
            let holder = ledger.at(path);
            let Some(id) = ledger.with_inode(stamp.inode).filter(|id| Some(*id) != holder) else {
                continue;
            };
            let record = ledger.record(id);
            // A hard link is a second file, and no move.
            let linked = || {
                record.path != *path
                    && fs::symlink_metadata(&record.path).is_ok_and(|old| old.ino() == stamp.inode)
            };
            let settled = holder.is_some_and(|holder| ledger.record(holder).stamp.same_file(stamp));
            if !settled && record.stamp.same_file(stamp) && !linked() && moving.insert(id) {
                moves.push((id, path, holder));
            }
        }
        for (id, path, holder) in moves {
            if let Some(overwritten) = holder.filter(|holder| !moving.contains(holder)) {
                match self.ledger()?.keeps(overwritten) {
                    true => self.keep(overwritten)?,
                    // Reading the file then decides which documents stay.
                    false => {
                        for document in Vec::from_iter(self.ledger()?.documents(overwritten)) {
                            self.transfer(document, overwritten, id)?;
                        }
                        self.ledger()?.delete(overwritten);
                    }
                }
            }
            self.ledger()?.change(id, |record| {
                (record.path, record.presence, record.complete) =
                    (path.clone(), Presence::Present, false);
            });
        }
        Ok(())
    }

    pub(super) fn transfer(&mut self, document: DocId, from: FileId, to: FileId) -> Result<()> {
        self.ledger()?.transfer(document, Some(from), Some(to));
        self.change_card(document, |card| card.file = Some(to))
    }
}

/// The files on record in a scope that the scan shows to be gone, or now ignored.
fn vanished(ledger: &Ledger, scope: &Scope, found: &Found) -> Vec<FileId> {
    let unknown = |path: &Path| {
        path.ancestors().any(|above| found.unreadable.contains_key(above.as_os_str()))
    };
    // A path that this scan passes over stays in if the user named it.
    let named = |path: &Path| {
        ledger.roots_over(path).next().is_some_and(|(root, _)| !scope.root.starts_with(root))
            && path.exists()
    };
    let unseen = ledger.under(&scope.path).filter(|(path, _)| !found.files.contains_key(*path));
    unseen
        .filter(|(path, _)| !unknown(path.as_ref()) && !named(path.as_ref()))
        .map(|(_, id)| id)
        .collect()
}
