//! The paths that the user has named, and following them when they move.

use std::{
    fs, mem,
    path::{Path, PathBuf},
};

use super::{Session, exclusions, ledger::Ledger};
use crate::{
    error::{Error, Result},
    platform::files::Inode,
    store::{Folders, Presence, StoredPath},
};

/// The files by which a folder is recognised in another place.
const SAMPLE: usize = 32;

/// Remembers paths that the user has named, which brings back any that were forgotten.
pub(crate) fn name_roots(
    session: &mut Session,
    roots: &[PathBuf],
    keep: Option<bool>,
) -> Result<()> {
    let store = session.mirror.indexer.dir();
    if let Some(root) = roots.iter().find(|root| root.starts_with(store)) {
        return Err(Error::BadArgument(format!(
            "{} is in the store itself: keep the store apart, with --db",
            root.display()
        )));
    }
    follow_store(session);
    // Only one that has gone can have moved.
    let known = session.ledger.folders.roots.keys().map(|root| root.to_path_buf());
    let recased = |old: &Path| roots.iter().any(|new| is_recased(old, new));
    let mut gone: Vec<_> = known.filter(|old| !old.exists() || recased(old)).collect();
    for path in roots {
        let inode = fs::metadata(path).ok().map(|found| Inode::of(&found));
        let moved = gone.iter().position(|old| is_now_at(session, old, path, inode));
        if let Some(nth) = moved {
            relocate(session, &gone.swap_remove(nth), path);
        }
        let (ledger, batch) = (&mut *session.ledger, &session.writer.batch);
        let root = ledger.folders.roots.entry(path.into()).or_default();
        let kept = root.keep;
        root.keep = keep.unwrap_or(kept);
        (root.inode, root.store) = (inode.or(root.inode), Some(store.into()));
        match (kept, root.keep) {
            (false, true) => {
                for id in Vec::from_iter(ledger.missing_under(path)) {
                    ledger.change(id, |record| record.presence = Presence::Kept);
                }
            }
            (true, false) => {
                ledger.distrust(batch, path);
                ledger.distrust_keeping(batch);
            }
            _ => {}
        }
        exclusions::lift(&mut ledger.folders.excluded, path);
    }
    Ok(())
}

/// Where letter case does not count, a path still exists after a rename that changes only that.
fn is_recased(old: &Path, new: &Path) -> bool {
    old != new && old.as_os_str().eq_ignore_ascii_case(new)
}

fn is_now_at(session: &mut Session, old: &Path, new: &Path, inode: Option<Inode>) -> bool {
    [old, new].into_iter().for_each(|path| session.load(path));
    let ledger = &*session.ledger;
    let Some(root) = ledger.folders.roots.get(old.as_os_str()) else { return false };
    let same_inode = inode.is_some_and(|inode| inode.born.is_some()) && root.inode == inode;
    let (found, sampled) = files_found(ledger, old, new);
    let same_name = new.is_dir() || old.file_name() == new.file_name();
    is_vacant(ledger, new) && (same_inode || !old.exists() && same_name && 2 * found > sampled)
}

/// How many of a sample of one root's files are in their places under another, and of how many.
fn files_found(ledger: &Ledger, old: &Path, new: &Path) -> (usize, usize) {
    let sample = ledger.under(old).take(SAMPLE).map(|(path, id)| {
        let size = ledger.record(id).stat.map(|stat| stat.size);
        let there = moved(path, old, new).and_then(|path| fs::metadata(path).ok());
        there.is_some_and(|there| there.is_file() && size.is_none_or(|size| size == there.len()))
    });
    sample.fold((0, 0), |(found, sampled), there| (found + usize::from(there), sampled + 1))
}

fn is_vacant(ledger: &Ledger, path: &Path) -> bool {
    !ledger.folders.roots.contains_key(path.as_os_str()) && ledger.under(path).next().is_none()
}

/// Each root that was named with the store elsewhere, and the path that now stands to the store as
/// that root did, where there is one.
pub fn beside_store(folders: &Folders, store: &Path) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    folders.roots.iter().filter_map(move |(path, root)| {
        let then = root.store.as_deref().filter(|then| *then != store)?;
        let mut pairs = then.ancestors().zip(store.ancestors());
        let new = pairs.find_map(|(then, now)| moved(path, then, now))?;
        (new != **path && new.exists()).then(|| (path.to_path_buf(), new))
    })
}

/// Follows the roots that were copied or moved together with the store.
pub fn follow_store(session: &mut Session) {
    let store = session.mirror.indexer.dir();
    for (old, new) in Vec::from_iter(beside_store(&session.ledger.folders, store)) {
        [&old, &new].into_iter().for_each(|path| session.load(path));
        let (found, sampled) = files_found(session.ledger, &old, &new);
        // An inbox that keeps its documents may have been emptied.
        let emptied = fs::read_dir(&new).is_ok_and(|mut entries| entries.next().is_none());
        if is_vacant(session.ledger, &new)
            && (found > 0 || sampled == 0 || emptied || !old.exists())
        {
            relocate(session, &old, &new);
        }
    }
}

/// Gives everything at or below one path its place under another.
pub fn relocate(session: &mut Session, old: &Path, new: &Path) {
    let (ledger, store) = (&mut *session.ledger, session.mirror.indexer.dir());
    let follow = |path: StoredPath| moved(&path, old, new).map_or(path, |path| (&path).into());
    for id in ledger.all_under(&session.writer.batch, old) {
        // Its device may differ, which would look like a disk that has been unmounted.
        ledger
            .change(id, |record| (record.path, record.stat) = (follow(record.path.clone()), None));
    }
    let Folders { roots, excluded, unreadable, links, .. } = &mut ledger.folders;
    for (path, mut root) in Vec::from_iter(roots.extract_if(.., |path, _| path.starts_with(old))) {
        root.store = Some(store.into());
        roots.insert(follow(path), root);
    }
    for exclusion in excluded {
        let places = mem::take(&mut exclusion.places).into_iter();
        exclusion.places = places.map(|(folder, name)| (follow(folder), name)).collect();
    }
    unreadable.retain(|path, _| !path.starts_with(old));
    links.retain(|path| !path.starts_with(old));
    ledger.count_missing();
    for watched in session.mirror.watched.lock().iter_mut() {
        *watched = follow((&*watched).into()).to_path_buf();
    }
}

fn moved(path: &Path, old: &Path, new: &Path) -> Option<PathBuf> {
    Some(new.components().chain(path.strip_prefix(old).ok()?.components()).collect())
}
