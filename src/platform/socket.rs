//! A socket in a folder, which only its owner can reach.

use std::{
    fs::{self, File},
    io,
    os::{fd::AsRawFd, unix::fs::symlink},
    path::{Path, PathBuf},
};

pub use std::os::unix::net::{UnixListener as Listener, UnixStream as Stream};

use super::files;

/// A socket's address holds 104 bytes on some systems.
const LONGEST_ADDRESS: usize = 100;

/// Replaces whatever socket is there.
pub fn listen(path: &Path) -> io::Result<Listener> {
    let _ = fs::remove_file(path);
    let listener = by_short_path(path, |path| Listener::bind(path))?;
    files::make_private(path).map(|()| listener)
}

pub fn connect(path: &Path) -> io::Result<Stream> {
    by_short_path(path, |path| Stream::connect(path))
}

fn by_short_path<T>(path: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let long = path.as_os_str().len() >= LONGEST_ADDRESS;
    let Some((dir, name)) = path.parent().zip(path.file_name()).filter(|_| long) else {
        return open(path);
    };
    let folder = File::open(dir)?;
    let by_number = PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd()));
    if by_number.exists() {
        return open(&by_number.join(name));
    }
    // Not the temporary folder of the environment, whose path may be long too.
    let short = tempfile::tempdir_in("/tmp")?;
    let link = short.path().join("store");
    symlink(std::path::absolute(dir)?, &link)?;
    open(&link.join(name))
}
