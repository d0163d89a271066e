//! One pass over some folders: find what changed, read it, and deal with what has gone.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::{
    Scope, Session, Tally,
    exclusions::{self, Exclusions},
    ingest,
    ledger::Ledger,
    removal::{self, Loss},
    roots,
    rules::Rules,
    scan::{Listing, Scanner},
};
use crate::{
    document::DocId,
    error::Result,
    store::{self, FileId},
};

/// When to act on what has gone.
#[derive(Clone, Copy, PartialEq)]
pub enum Removal {
    Now,
    /// A file may be half way through a save or a move, or the first of many to vanish.
    Later,
}

/// Where a vanished file has gone, and how many new rows it has there.
pub struct Move {
    pub heir: FileId,
    pub rows: usize,
}

/// The state of a pass, and in the end its outcome.
pub struct Pass {
    pub tally: Tally,
    /// The files to look at again soon.
    pub deferred: Vec<PathBuf>,
    /// How long it took to find what had changed.
    pub scan_time: Duration,
    pub(super) removal: Removal,
    /// Files that are no longer there.
    pub(super) vanished: BTreeSet<FileId>,
    /// Those of them whose records have turned up in another file, so that there is nothing to wait for.
    pub(super) moved: BTreeMap<FileId, Move>,
    /// Files whose paths the user's patterns now leave out.
    pub(super) ignored: BTreeSet<FileId>,
    /// What files that are still there no longer hold.
    pub(super) losses: Vec<Loss>,
    /// Documents up to this one were there before the pass.
    pub(super) last_old: DocId,
}

pub(crate) fn sync(session: &mut Session, scopes: &[Scope], removal: Removal) -> Result<Pass> {
    let mut pass = Pass {
        tally: Tally::default(),
        deferred: Vec::new(),
        scan_time: Duration::ZERO,
        removal,
        vanished: BTreeSet::new(),
        moved: BTreeMap::new(),
        ignored: BTreeSet::new(),
        losses: Vec::new(),
        last_old: DocId(session.writer.batch.meta.last_document),
    };
    let start = Instant::now();
    let mut listing = look(session, scopes, &mut pass)?;
    if !listing.moved_roots.is_empty() {
        listing.moved_roots.iter().for_each(|(old, new)| roots::relocate(session, old, new));
        listing = look(session, scopes, &mut pass)?;
    }
    let Listing { files, unreadable, links, forgotten, .. } = listing;
    let (ledger, tally) = (&mut *session.ledger, &mut pass.tally);
    (tally.skipped, tally.notes, tally.forgotten) =
        (unreadable.len(), links.len(), forgotten.len());
    let elsewhere = |path: &Path| !scopes.iter().any(|scope| path.starts_with(&scope.path));
    ledger.folders.unreadable.retain(|path, _| elsewhere(path));
    ledger.folders.unreadable.extend(unreadable);
    ledger.folders.links.retain(|path| elsewhere(path));
    ledger.folders.links.extend(links);
    exclusions::record(&mut ledger.folders.excluded, &forgotten);

    let mut changed = Vec::new();
    for (path, stat) in files {
        match ledger.at(&path).map(|id| (id, ledger.record(id))) {
            Some((id, record)) if record.complete && record.stat == Some(stat) => {
                tally.unchanged += ledger.count(id);
                ledger.count_issues(id, tally);
            }
            _ => changed.push((path, stat)),
        }
    }
    pass.scan_time = start.elapsed();
    ingest::ingest(session, &changed, &mut pass)?;
    removal::remove_lost(session, &mut pass)?;
    pass.tally.missing = session.ledger.count_missing();
    Ok(pass)
}

/// Scans, and notes in the pass which records are for files that are gone or now ignored.
fn look(session: &mut Session, scopes: &[Scope], pass: &mut Pass) -> Result<Listing> {
    scopes.iter().for_each(|scope| session.load(&scope.path));
    let (ledger, store, settings) =
        (&*session.ledger, session.mirror.indexer.dir(), &session.writer.settings);
    let mut scanner = Scanner {
        store,
        ledger,
        rules: Rules::new(store, &settings.ignore, &ledger.folders.roots),
        exclusions: Exclusions::new(&ledger.folders.excluded),
        reading: store::hash_of(&(
            crate::formats::VERSION,
            &settings.columns,
            settings.date_order,
            session.writer.zone(),
        )),
        listing: Listing::default(),
    };
    scopes.iter().try_for_each(|scope| scanner.scan(scope))?;
    let Scanner { mut rules, listing, .. } = scanner;
    (pass.vanished, pass.ignored) = Default::default();
    for scope in scopes {
        let unseen = ledger
            .under(&scope.path)
            .filter(|(path, _)| !listing.files.contains_key(path.as_os_str()));
        for (path, id) in unseen {
            // What has rolled off a feed could not be read again, so it stays while the file does.
            let ignored = rules.is_ignored(path)?;
            if ignored && !ledger.is_feed(id) {
                pass.ignored.insert(id);
            } else if !(ignored && path.exists()) && has_vanished(ledger, scope, &listing, path) {
                pass.vanished.insert(id);
            }
        }
    }
    Ok(listing)
}

/// For a file on record that the scan did not list.
fn has_vanished(ledger: &Ledger, scope: &Scope, listing: &Listing, path: &Path) -> bool {
    let unknown = path.ancestors().any(|above| listing.unreadable.contains_key(above.as_os_str()));
    // A path that this scan passes over stays in if the user named it.
    let named = ledger.roots_over(path).next().is_some_and(|root| !scope.root.starts_with(root));
    !(unknown || named && path.exists())
}
