//! Taking files and documents out of the store for good.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    Mirror, Removal, Scope, Session, exclusions, resolve,
    session::{Trace, origin_hash, origins},
    sync,
};
use crate::{
    document::DocId,
    error::{Error, Result},
    reports::Extent,
    store::{Exclusion, FileId, StoredPath},
};

/// How many documents with a file's first text are looked at for a copy of that file.
const TWINS: usize = 16;

/// Removes files, folders or single documents from the store. The files are not touched, and do not
/// bring back what was removed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Forget {
    paths: Vec<StoredPath>,
    /// Documents to remove, however they came. If one is not in the store, nothing is removed.
    pub ids: Vec<DocId>,
    /// Removes every document that this admits, as in a [`Search`](crate::Search). It may not be blank.
    pub query: Option<String>,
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
        let paths = paths.into_iter().map(|path| Ok((&resolve(path.as_ref())?).into()));
        Ok(Self { paths: paths.collect::<Result<_>>()?, ..Self::default() })
    }

    /// A request for single documents.
    pub fn documents(ids: impl IntoIterator<Item = DocId>) -> Self {
        Self { ids: ids.into_iter().collect(), ..Self::default() }
    }

    /// A request for all the documents that a query admits.
    pub fn matching(query: impl Into<String>) -> Self {
        Self { query: Some(query.into()), ..Self::default() }
    }

    pub(crate) fn run(self, mirror: &Mirror) -> Result<Forgotten> {
        let matches = self.query.map(|query| matches(mirror, query)).transpose()?;
        mirror.write(|session| {
            for &id in &self.ids {
                if session.writer.batch.doc(id).is_none()
                    && session.writer.batch.tombstone(id)?.is_none()
                {
                    return Err(Error::NotFound(format!("there is no document {id}")));
                }
            }
            let files = match self.missing {
                true => missing_files(session, &self.paths)?,
                false => exclude(session, &self.paths)?,
            };
            let mut removed = 0;
            for file in files {
                session.ledger.change(file, |record| record.complete = false);
                for id in Vec::from_iter(session.documents(file)) {
                    session.remove(id, Trace::None)?;
                    removed += 1;
                    session.checkpoint()?;
                }
                session.ledger.delete(file);
            }
            for id in self.ids.into_iter().chain(matches.into_iter().flatten()) {
                removed += usize::from(erase(session, id)?);
                session.checkpoint()?;
            }
            session.ledger.count_missing();
            Ok(Forgotten { removed })
        })
    }
}

fn matches(mirror: &Mirror, query: String) -> Result<Vec<DocId>> {
    if query.trim().is_empty() {
        return Err(Error::BadArgument("an empty query would remove every document".into()));
    }
    let extent = Extent { query, ..Extent::default() };
    mirror.indexer.view(|view| Ok(extent.documents(view)?.map(|(id, _)| id).collect()))
}

/// Removes a document, or its tombstone. Returns whether it was in the store.
fn erase(session: &mut Session, id: DocId) -> Result<bool> {
    if session.writer.batch.doc(id).is_none() {
        return session.writer.forget_removed(id).map(|()| false);
    }
    if let Some(file) = session.file_of(id)? {
        let document = session.writer.batch.document(id)?;
        let origin = Vec::from_iter(origins(&session.ledger.record(file).path));
        session.ledger.erased_mut().add(&document, &origin);
    }
    session.remove(id, Trace::None).map(|()| true)
}

/// Looks first, so that files which have come back are not among them.
fn missing_files(session: &mut Session, paths: &[StoredPath]) -> Result<BTreeSet<FileId>> {
    let mut roots: Vec<PathBuf> = session.mirror.watched.lock().clone();
    roots.extend(session.ledger.folders.missing.keys().map(|root| root.to_path_buf()));
    sync(session, &Scope::whole(&roots), Removal::Now)?;
    let asked =
        |path: &Path| paths.is_empty() || paths.iter().any(|above| path.starts_with(&**above));
    Ok(session.ledger.missing().filter(|id| asked(&session.ledger.record(*id).path)).collect())
}

/// Keeps paths out of later scans, and returns the records of what is there.
fn exclude(session: &mut Session, paths: &[StoredPath]) -> Result<BTreeSet<FileId>> {
    let (mut files, mut tombstones) = (BTreeSet::new(), Vec::<DocId>::new());
    for path in paths {
        let gone = Vec::from_iter(session.writer.batch.gone_from_under(origin_hash(path)));
        let (found, ledger) =
            (session.ledger.all_under(&session.writer.batch, path), &*session.ledger);
        let watched = path.exists() && ledger.roots_over(path).next().is_some();
        if found.is_empty()
            && gone.is_empty()
            && !watched
            && !ledger.folders.roots.contains_key(path)
        {
            return Err(Error::NotFound(format!("the store has nothing from {}", path.display())));
        }
        files.extend(found);
        tombstones.extend(gone);
    }
    tombstones.into_iter().try_for_each(|id| session.writer.forget_removed(id))?;
    for path in paths {
        // The name of a file that is already deleted stays free for a new one.
        let exclusion = path.exists().then(|| exclusion(session, path, &files)).transpose()?;
        let (ledger, outside) = (&mut *session.ledger, |other: &Path| !other.starts_with(&**path));
        ledger.erased_mut().lift(origin_hash(path));
        if ledger
            .folders
            .roots
            .iter()
            .any(|(root, named)| named.keep && (path.starts_with(&**root) || !outside(root)))
        {
            ledger.distrust_keeping(&session.writer.batch);
        }
        session.mirror.watched.lock().retain(|root| outside(root));
        let folders = &mut ledger.folders;
        folders.roots.retain(|root, _| outside(root));
        folders.unreadable.retain(|other, _| outside(other));
        folders.links.retain(|other| outside(other));
        folders
            .excluded
            .iter_mut()
            .for_each(|old| old.places.retain(|(folder, _)| outside(folder)));
        folders.excluded.extend(exclusion);
    }
    Ok(files)
}

fn exclusion(
    session: &mut Session,
    path: &Path,
    forgotten: &BTreeSet<FileId>,
) -> Result<Exclusion> {
    // A copy of a whole named folder is a new start, and only a part of one is kept out by its bytes.
    let inside = session.ledger.roots_over(path).any(|root| root != path);
    let mut exclusion = Exclusion { bytes_ignored: !inside, ..Exclusion::default() };
    let files = session.ledger.under(path).map(|(path, id)| (path.to_owned(), id));
    for (file, id) in Vec::from_iter(files.filter(|_| inside)) {
        let identity =
            session.documents(id).next().and_then(|first| session.writer.batch.identity(first));
        let twins = identity.map_or(Vec::new(), |own| {
            session.writer.batch.with_text(own.text).take(TWINS).collect()
        });
        let mut twinned = false;
        for twin in twins {
            let other = session.file_of(twin)?.filter(|other| !forgotten.contains(other));
            let size = |id| session.ledger.record(id).stat.map(|stat| stat.size);
            twinned |= other.is_some_and(|other| size(other) == size(id));
        }
        exclusion.bytes_ignored |= twinned && file == path;
        exclusion.contents.extend((!twinned).then(|| exclusions::content(&file)).flatten());
    }
    exclusion.note(path);
    Ok(exclusion)
}
