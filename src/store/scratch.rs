//! Private files that are deleted when dropped or, after a crash, by the next sweep of their folder.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use tempfile::NamedTempFile;

use crate::error::{AtPath, Error, Result};

/// Hidden, since a backup's scratch file may be in a folder that is watched.
const PREFIX: &str = ".granule-scratch-";

/// An empty file, for its owner alone.
pub fn create(dir: &Path) -> io::Result<NamedTempFile> {
    loop {
        let file = tempfile::Builder::new().prefix(PREFIX).tempfile_in(dir)?;
        // The lock marks it as in use, though a sweep may have come just before. Where there are no
        // locks, as on some shares, nothing is swept.
        let _ = file.as_file().lock();
        if file.path().exists() {
            return Ok(file);
        }
    }
}

/// Opens the scratch file that a client has named for its answer. No other file will do.
pub fn open_for_answer(path: &Path) -> Result<File> {
    match is_scratch(path) && fs::symlink_metadata(path).at(path)?.is_file() {
        true => File::options().append(true).open(path).at(path),
        false => Err(Error::BadArgument(format!("{} is not a scratch file", path.display()))),
    }
}

/// Reads the scratch file in which a client has put its request.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    open_for_answer(path).and_then(|_| fs::read(path).at(path))
}

/// Deletes the scratch files that no process is using.
pub fn sweep(dir: &Path) {
    for path in fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if is_scratch(&path)
            && path.is_file()
            && let Ok(file) = File::open(&path)
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(path);
        }
    }
}

fn is_scratch(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
}
