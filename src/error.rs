//! What can go wrong, in words that name the cause and the remedy.

use std::{
    io,
    path::{Path, PathBuf},
};

/// The result of anything that touches a store.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The folder holds no store.
    #[error("there is no store at {}: make one with `granule index FOLDER` or `granule watch FOLDER`", .0.display())]
    NoStore(PathBuf),
    /// Another process has the store open.
    #[error("the store at {} is open in another process", .0.display())]
    Busy(PathBuf),
    /// The store was written by a later release, and has been left untouched.
    #[error("the store has format {found}, and this granule reads format {known}: upgrade granule")]
    NewerFormat {
        /// The store's format version.
        found: u32,
        /// The latest that this release reads.
        known: u32,
    },
    /// The store's files are not as they were written.
    #[error(
        "the store is damaged: {0}. Restore a backup with `granule restore --force FILE`, \
         or delete the store and index your folders again"
    )]
    Damaged(String),
    /// A write failed. The store must be opened again, and then stands at its last commit.
    #[error(
        "cannot write to the store: {0}. Nothing that was filed is lost: \
         make room or mend the disk, then run granule again"
    )]
    WriteFailed(String),
    /// A file or folder could not be used.
    #[error("{}: {source}", .path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The settings cannot be used.
    #[error("{}: {reason}", .path.display())]
    Settings {
        /// The file at fault.
        path: PathBuf,
        /// What is wrong in it.
        reason: String,
    },
    /// The request makes no sense, or names something that is not there.
    #[error("{0}")]
    Refused(String),
    /// The work was stopped part way. What it had committed stays.
    #[error(
        "stopped before the end: what was filed is safe, and the same command carries on from there"
    )]
    Stopped,
    /// The process that holds the store reported this, or could not be reached.
    #[error("{0}")]
    Remote(String),
}

/// Names the path in an I/O error.
pub trait AtPath<T> {
    /// Turns the error into [`Error::Io`].
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.to_owned(), source })
    }
}
