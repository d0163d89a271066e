//! What can go wrong, in words that name the cause and the remedy.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

/// The result of anything that touches a store.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed. It is the same whether this process answered or a daemon did.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// The request names a document, a granule or a model that is not there.
    #[error("{0}")]
    NotFound(String),
    /// The request makes no sense. Nothing was changed.
    #[error("{0}")]
    BadArgument(String),
    /// The folder holds no store.
    #[error("there is no store at {}: make one with `granule index FOLDER` or `granule watch FOLDER`", .0.display())]
    NoStore(#[serde(with = "lossy_path")] PathBuf),
    /// The store's folder was renamed or deleted under this process.
    #[error("the store at {} was moved or deleted while it was open: if it was moved, run granule again in its new place", .0.display())]
    Moved(#[serde(with = "lossy_path")] PathBuf),
    /// Another process has the store open.
    #[error("the store at {} is open in another process", .0.display())]
    Busy(#[serde(with = "lossy_path")] PathBuf),
    /// The store or backup was written by a later release, and has been left untouched.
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
         or first save what is readable with `granule backup FILE`"
    )]
    Damaged(String),
    /// The store is damaged, and a backup or an export holds only what could be read of it.
    #[error("the store is damaged, and only what could be read {}. Lost: {}", salvage_remedy(.backup), if .lost.is_empty() { "nothing".into() } else { .lost.join("; ") })]
    Salvaged {
        /// The backup that was written; `None` for an export.
        backup: Option<String>,
        /// What could not be read.
        lost: Vec<String>,
    },
    /// A backup is not as it was written.
    #[error("the backup {} is damaged: {fault}. Nothing was changed; use another copy", .path.display())]
    DamagedBackup {
        /// The file.
        #[serde(with = "lossy_path")]
        path: PathBuf,
        /// What is wrong in it.
        fault: String,
    },
    /// There is no room to write. The store must be opened again, and then stands at its last commit.
    #[error(
        "cannot write to the store: {0}. Nothing that was filed is lost: \
         make room, then run granule again"
    )]
    Full(String),
    /// A write failed for another reason, with the same effect.
    #[error(
        "cannot write to the store: {0}. Nothing that was filed is lost: \
         mend the disk, then run granule again"
    )]
    WriteFailed(String),
    /// A file or folder could not be used.
    #[error("{}: {source}", .path.display())]
    Io {
        /// The file or folder.
        #[serde(with = "lossy_path")]
        path: PathBuf,
        /// What the system said.
        #[serde(with = "io_error")]
        source: io::Error,
    },
    /// The settings cannot be used.
    #[error("{}: {reason}", .path.display())]
    Settings {
        /// The file at fault.
        #[serde(with = "lossy_path")]
        path: PathBuf,
        /// What is wrong in it.
        reason: String,
    },
    /// The work was stopped part way. What it had committed stays.
    #[error(
        "stopped before the end: what was filed is safe, and the same command carries on from there"
    )]
    Stopped,
    /// The process that holds the store cannot serve this request now.
    #[error("{0}")]
    Unavailable(String),
    /// A fault of granule's own, or of the system under it.
    #[error("{0}")]
    Internal(String),
}

/// The broad cause of an [`Error`], for deciding what to do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// No such store, file, document or granule.
    NotFound,
    /// The request or the settings must be changed.
    BadArgument,
    /// The same request may succeed later.
    Busy,
    /// A store or a backup is damaged.
    Damaged,
    /// The disk is full.
    Full,
    /// Anything else.
    Other,
}

impl Error {
    /// Its broad cause.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NotFound(_) | Self::NoStore(_) | Self::Moved(_) => ErrorKind::NotFound,
            Self::BadArgument(_) | Self::Settings { .. } => ErrorKind::BadArgument,
            Self::Busy(_) | Self::Stopped | Self::Unavailable(_) => ErrorKind::Busy,
            Self::Damaged(_) | Self::Salvaged { .. } | Self::DamagedBackup { .. } => {
                ErrorKind::Damaged
            }
            Self::Full(_) => ErrorKind::Full,
            Self::Io { source, .. } if lack_of_room(source).is_some() => ErrorKind::Full,
            Self::Io { source, .. } if source.kind() == io::ErrorKind::NotFound => {
                ErrorKind::NotFound
            }
            _ => ErrorKind::Other,
        }
    }

    /// For a write to the store that failed.
    pub(crate) fn writing(error: io::Error) -> Self {
        // sled's copy of an error keeps the kind, and has a debugging dump for a message.
        lack_of_room(&error)
            .map_or_else(|| Self::WriteFailed(error.to_string()), |cause| Self::Full(cause.into()))
    }

    pub(crate) fn is_failed_write(&self) -> bool {
        matches!(self, Self::Full(_) | Self::WriteFailed(_))
    }

    /// Whether the writer's memory is still true after this, so that its batch may be committed.
    pub(crate) fn leaves_writer_sound(&self) -> bool {
        matches!(self, Self::NotFound(_) | Self::BadArgument(_) | Self::Stopped)
    }
}

fn salvage_remedy(backup: &Option<String>) -> String {
    let (done, file) = backup
        .as_ref()
        .map_or(("exported: save it with `granule backup FILE`".into(), "FILE"), |file| {
            (format!("saved, as {file}"), file)
        });
    format!("was {done}. `granule restore --force {file}` and `granule index` then mend the store")
}

fn lack_of_room(error: &io::Error) -> Option<&'static str> {
    match error.kind() {
        io::ErrorKind::StorageFull => Some("the disk is full (no space left on device)"),
        io::ErrorKind::QuotaExceeded => Some("the disk quota is used up"),
        io::ErrorKind::FileTooLarge => Some("a file has reached the limit on its size"),
        _ => None,
    }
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

/// serde refuses a path that is not UTF-8, and an error must always get through.
mod lossy_path {
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&path.display())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
        PathBuf::deserialize(from)
    }
}

/// An I/O error between processes of one machine: the system's code, or else the message.
pub(crate) mod io_error {
    use std::io;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(error: &io::Error, to: S) -> Result<S::Ok, S::Error> {
        (error.raw_os_error(), error.to_string()).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<io::Error, D::Error> {
        let (code, message) = <(Option<i32>, String)>::deserialize(from)?;
        Ok(code.map_or_else(|| io::Error::other(message), io::Error::from_raw_os_error))
    }
}
