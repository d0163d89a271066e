//! The records of the mirrored files and folders.

use std::{
    borrow::Borrow,
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    ops::Deref,
    path::Path,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::layout::layouts;
use crate::{
    formats::Mark,
    platform::files::{Inode, path_from_bytes},
};

pub type FileId = u32;

/// A path that is stored as plain bytes, and sorts by them. serde's own form names the system.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StoredPath(OsString);

impl<P: AsRef<Path> + ?Sized> From<&P> for StoredPath {
    fn from(path: &P) -> Self {
        Self(path.as_ref().into())
    }
}

impl Deref for StoredPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        self.0.as_ref()
    }
}

impl Borrow<OsStr> for StoredPath {
    fn borrow(&self) -> &OsStr {
        &self.0
    }
}

impl Serialize for StoredPath {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(self.0.as_encoded_bytes())
    }
}

impl<'de> Deserialize<'de> for StoredPath {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self(path_from_bytes(ByteBuf::deserialize(from)?.into_vec())))
    }
}

/// A file, or the documents that a file of this path has lost.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileRecord {
    pub path: StoredPath,
    /// As it was when last read. A backup leaves this out.
    pub stat: Option<FileStat>,
    /// It was read to its end, and its documents mirror it.
    pub complete: bool,
    pub presence: Presence,
    /// Where that reading ended, if the next may go on from there.
    pub mark: Option<Mark>,
}

/// A path has at most one record that is present.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Presence {
    Present,
    /// Its documents vanished with many others, and wait for their return or a confirmation.
    Missing,
    /// Its documents vanished from a folder that keeps them.
    Kept,
}

/// While this stays the same, a file is not read again. Times are in Unix nanoseconds.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FileStat {
    pub size: u64,
    pub modified: i64,
    pub changed: i64,
    pub inode: Inode,
    /// The device of its folder, which changes when that is unmounted.
    pub device: u64,
    /// A hash of the settings by which it was read.
    pub reading: u64,
}

layouts! {
    struct Inode { number: u64, born: Option<i64> }
    struct Mark { bytes: u64, hash: u64, lines: u64, rows: u32 }
}

/// What could not be read in one file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Issues {
    /// The reasons for the first skips.
    pub skipped: Vec<String>,
    /// How many further skips there were.
    pub unlisted: u32,
    /// Remarks on documents that were filed.
    pub notes: Vec<String>,
}

/// The paths that the user has named, and their state.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Folders {
    /// Each path given to `index` or `watch`.
    pub roots: BTreeMap<StoredPath, Root>,
    pub excluded: Vec<Exclusion>,
    /// Folders that could not be listed, and why.
    pub unreadable: BTreeMap<StoredPath, String>,
    /// Symbolic links that lead out of the named folders.
    pub links: BTreeSet<StoredPath>,
    /// How many documents of each root are [`Presence::Missing`].
    pub missing: BTreeMap<StoredPath, usize>,
}

impl Folders {
    /// Drops what means nothing on another machine.
    pub(in crate::store) fn make_portable(&mut self) {
        self.roots.values_mut().for_each(|root| root.inode = None);
        self.excluded.iter_mut().for_each(|exclusion| exclusion.inodes.clear());
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Root {
    /// Whether it keeps the documents that vanish from it.
    pub keep: bool,
    pub inode: Option<Inode>,
    /// Where the store was when this was last named, so that the two can move together.
    pub store: Option<StoredPath>,
}

/// A forgotten file or folder, known again by any of three signs. None of them spells its name.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Exclusion {
    /// Each place where it has been seen: the folder above, and a hash of its name.
    pub places: BTreeSet<(StoredPath, u64)>,
    pub inodes: Vec<Inode>,
    /// The size and hash of its bytes, or of each file in it.
    pub contents: BTreeSet<(u64, u64)>,
    /// Its bytes are no sign, as where a file that was not forgotten has the same.
    pub bytes_ignored: bool,
}

impl Exclusion {
    pub fn place(path: &Path) -> (StoredPath, u64) {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        (path.parent().unwrap_or(path).into(), xxhash_rust::xxh3::xxh3_64(name))
    }
}
