//! Keeping the store a mirror of the user's folders.

mod ingest;
mod ledger;
mod matching;
mod removal;
mod scan;
mod sync;

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

pub(crate) use ledger::Ledger;
pub use removal::{Forget, Forgotten};
pub(crate) use scan::Scope;
use serde::{Deserialize, Serialize};
pub(crate) use sync::Removal;

use super::{Archive, Ask};
use crate::error::{AtPath, Error, Result};

/// Files what is new or changed under some paths, and removes what has gone from them.
#[derive(Serialize, Deserialize)]
pub struct Index {
    paths: Vec<OsString>,
    /// Makes these paths keep the documents of deleted files from now on, or stop doing so.
    pub keep: Option<bool>,
}

/// What a pass over the folders came to, in documents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// New ones.
    pub added: usize,
    /// Edited ones, filed again.
    pub updated: usize,
    /// Those that have gone.
    pub removed: usize,
    /// Those that stand as they were, perhaps under a new name.
    pub unchanged: usize,
    /// Files, folders and records that cannot be read.
    pub skipped: usize,
    /// Remarks on files that were filed, which [`Status`](super::Status) lists.
    pub notes: usize,
    /// Those that vanished together and are held until they return or are forgotten.
    pub missing: usize,
}

impl Index {
    /// A request for files or folders, which must exist.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let resolve = |path: &Path| match fs::metadata(path).at(path)? {
            kind if kind.is_dir() || kind.is_file() => Ok(path.canonicalize().at(path)?.into()),
            _ => Err(Error::Refused(format!("{} is not a file or a folder", path.display()))),
        };
        Ok(Self {
            paths: paths.into_iter().map(|path| resolve(path.as_ref())).collect::<Result<_>>()?,
            keep: None,
        })
    }
}

impl Ask for Index {
    type Answer = Tally;

    fn run(self, archive: &Archive) -> Result<Tally> {
        let roots: Vec<PathBuf> = self.paths.into_iter().map(PathBuf::from).collect();
        archive.write(|writer| {
            writer.name_roots(&roots, self.keep)?;
            Ok(writer.sync(&Scope::whole(&roots), Removal::Now)?.tally)
        })
    }
}

/// The absolute path with links resolved, as far as it exists.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).at(path)?;
    let resolved = path.ancestors().find_map(|above| {
        Some(
            above
                .canonicalize()
                .ok()?
                .components()
                .chain(path.strip_prefix(above).ok()?.components())
                .collect(),
        )
    });
    Ok(resolved.unwrap_or(path))
}
