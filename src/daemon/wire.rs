//! The socket's protocol: a line of JSON each for the greeting, the request and the reply.

use std::{
    fs::File,
    io::{self, Write},
    os::{fd::AsRawFd, unix::fs::symlink},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::store::SOCKET_FILE;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Room for every path that a shell can put on a command line.
pub const MAX_REQUEST_BYTES: u64 = 16 << 20;

/// Sent on accepting.
#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub version: String,
    pub process: u32,
    /// It stays until it is told to stop, unlike an `index` run.
    pub daemon: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Reply<T> {
    Ok(T),
    Err(String),
    /// The request was not read to its end, so nothing was done, and it may be sent again.
    Again,
}

pub fn line(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

pub fn send(mut stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    stream.write_all(&line(message)?)
}

/// Calls `open` with a path to a store's socket that fits a socket address, of about 100 bytes.
pub fn at_socket<T>(dir: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let direct = dir.join(SOCKET_FILE);
    if direct.as_os_str().len() < 100 {
        return open(&direct);
    }
    let folder = File::open(dir)?;
    let by_number = PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd()));
    if by_number.exists() {
        return open(&by_number.join(SOCKET_FILE));
    }
    // Not the temporary folder of the environment, whose path may be long too.
    let short = tempfile::tempdir_in("/tmp")?;
    let link = short.path().join("store");
    symlink(std::path::absolute(dir)?, &link)?;
    open(&link.join(SOCKET_FILE))
}
