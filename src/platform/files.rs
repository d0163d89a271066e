//! Private files, durability, and what tells one file from another.

use std::{
    ffi::OsString,
    fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions},
    io,
    os::unix::{
        ffi::OsStringExt,
        fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    },
    path::Path,
    time::UNIX_EPOCH,
};

/// Options that make a file, if need be, for its owner alone.
pub fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.create(true).mode(0o600);
    options
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Leaves a file or folder to its owner alone.
pub fn make_private(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(if path.is_dir() { 0o700 } else { 0o600 }))
}

/// Makes a file's contents, or a folder's names, durable.
pub fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// The bytes that may yet be written on a path's disk.
pub fn free_space(path: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(path)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// A file or folder under any name, for as long as its disk stays mounted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Inode {
    pub number: u64,
    /// In Unix nanoseconds, where the disk records it. A number alone is reused after a deletion.
    pub born: Option<i64>,
}

impl Inode {
    pub fn of(metadata: &Metadata) -> Self {
        let born = metadata.created().ok().and_then(|born| born.duration_since(UNIX_EPOCH).ok());
        Self { number: metadata.ino(), born: born.map(|age| age.as_nanos() as i64) }
    }
}

pub fn device(metadata: &Metadata) -> u64 {
    metadata.dev()
}

/// In Unix nanoseconds: when a file was last written, and when its inode last changed, which a
/// program cannot set back.
pub fn times(metadata: &Metadata) -> (i64, i64) {
    let nanoseconds = |whole: i64, rest: i64| whole.wrapping_mul(1_000_000_000).wrapping_add(rest);
    (
        nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
        nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
    )
}

/// What is at a path now, to tell whether something else has since taken its name.
pub fn identity(path: &Path) -> Option<(u64, Inode)> {
    path.metadata().ok().map(|found| (found.dev(), Inode::of(&found)))
}

/// Whether an open file still has this path.
pub fn is_at(file: &File, path: &Path) -> bool {
    file.metadata().ok().map(|open| (open.dev(), Inode::of(&open))) == identity(path)
}

/// The inverse of [`OsStr::as_encoded_bytes`](std::ffi::OsStr::as_encoded_bytes).
pub fn path_from_bytes(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}
