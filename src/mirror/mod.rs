//! Keeping the store a mirror of the user's folders. It is a client of the writer.

mod erased;
mod exclusions;
mod forget;
mod ingest;
mod ledger;
mod matching;
mod removal;
mod roots;
mod rules;
mod scan;
mod session;
mod sync;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use forget::{Forget, Forgotten};
use parking_lot::Mutex;
pub(crate) use roots::name_roots;
pub(crate) use rules::IGNORE_FILE;
pub(crate) use scan::Scope;
use serde::{Deserialize, Serialize};
pub(crate) use session::Session;
pub(crate) use sync::{Removal, sync};

use self::ledger::Ledger;
use crate::{
    cancel::Cancel,
    error::{AtPath, Error, Result},
    index::Indexer,
    store::StoredPath,
};

pub(crate) struct Mirror {
    pub indexer: Arc<Indexer>,
    extractor: Option<PathBuf>,
    /// Loaded when first needed.
    ledger: Mutex<Option<Ledger>>,
    /// The folders that a daemon in this process watches.
    pub watched: Mutex<Vec<PathBuf>>,
    /// Those from which it gets no events, and why.
    pub unwatched: Arc<Mutex<BTreeMap<PathBuf, String>>>,
}

impl Mirror {
    /// Follows the folders that have moved together with the store.
    pub fn open(indexer: Arc<Indexer>, extractor: Option<PathBuf>) -> Result<Self> {
        let mirror = Self {
            indexer,
            extractor,
            ledger: Mutex::default(),
            watched: Mutex::default(),
            unwatched: Arc::default(),
        };
        // Damage here is for the command that needs these records to report.
        let folders = mirror.indexer.as_stored().store.read()?.folders().unwrap_or_default();
        if roots::beside_store(&folders, mirror.indexer.dir()).next().is_some() {
            mirror.write(|session| {
                roots::follow_store(session);
                Ok(())
            })?;
        }
        Ok(mirror)
    }

    pub fn write<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        self.write_until(self.indexer.activity.cancel.renewed(), work)
    }

    /// As [`Indexer::write_until`], with the ledger in the same commits.
    pub fn write_until<T>(
        &self,
        cancel: Cancel,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<T> {
        let mut guard = self.ledger.lock();
        let mut loaded = guard.take();
        let result = self.indexer.write_until(cancel, |writer| {
            let ledger = match &mut loaded {
                Some(ledger) => ledger,
                none => none.insert(Ledger::open(&writer.batch)?),
            };
            let result = work(&mut Session { mirror: self, writer, ledger });
            ledger.save(&mut writer.batch);
            result
        });
        *guard = loaded.filter(|_| result.as_ref().err().is_none_or(Error::leaves_writer_sound));
        result
    }
}

/// Files what is new or changed under some paths, and removes what has gone from them.
#[derive(Serialize, Deserialize)]
pub struct Index {
    paths: Vec<StoredPath>,
    /// Makes these paths keep the documents of deleted files from now on, or stop doing so.
    pub keep: Option<bool>,
}

/// What a pass over the folders came to, in documents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// New ones, and those that have come back.
    pub added: usize,
    /// Edited ones.
    pub updated: usize,
    /// Those that have gone.
    pub removed: usize,
    /// Those that stand as they were, perhaps under a new name.
    pub unchanged: usize,
    /// Files, folders and records that cannot be read.
    pub skipped: usize,
    /// Remarks on files, which [`Status`](crate::reports::Status) lists.
    pub notes: usize,
    /// Those that vanished together and are held until they return or are forgotten.
    pub missing: usize,
    /// Files and folders that were passed over because they have been forgotten.
    pub forgotten: usize,
}

impl Tally {
    pub(crate) fn is_change(&self) -> bool {
        self.added + self.updated + self.removed > 0
    }
}

impl Index {
    /// A request for files or folders, which must exist.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let resolve = |path: &Path| match fs::metadata(path).at(path)? {
            kind if kind.is_dir() || kind.is_file() => Ok((&path.canonicalize().at(path)?).into()),
            _ => Err(Error::BadArgument(format!("{} is not a file or a folder", path.display()))),
        };
        let paths = paths.into_iter().map(|path| resolve(path.as_ref()));
        Ok(Self { paths: paths.collect::<Result<_>>()?, keep: None })
    }

    pub(crate) fn run(self, mirror: &Mirror) -> Result<Tally> {
        let roots: Vec<PathBuf> = self.paths.iter().map(|path| path.to_path_buf()).collect();
        mirror.write(|session| {
            name_roots(session, &roots, self.keep)?;
            Ok(sync(session, &Scope::whole(&roots), Removal::Now)?.tally)
        })
    }
}

/// The absolute path with links resolved, as far as it exists.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).at(path)?;
    let resolved = path.ancestors().find_map(|above| {
        let rest = path.strip_prefix(above).ok()?.components();
        Some(above.canonicalize().ok()?.components().chain(rest).collect())
    });
    Ok(resolved.unwrap_or(path))
}
