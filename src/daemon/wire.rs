//! The socket's protocol: a line of JSON each for the greeting, the request and the reply.

use std::{
    io::{self, Write},
    os::unix::fs::symlink,
    path::Path,
};

use serde::{Deserialize, Serialize};

pub const SOCKET: &str = "socket";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Sent on accepting. From then on the server will answer, even if it is about to stop.
#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub version: String,
    pub process: u32,
    /// It stays until it is told to stop, unlike an `index` run.
    pub daemon: bool,
}

pub fn send(mut stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line)
}

/// Calls `open` with a path to a store's socket that fits a socket address, of about 100 bytes.
pub fn at_socket<T>(dir: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let direct = dir.join(SOCKET);
    if direct.as_os_str().len() < 100 {
        return open(&direct);
    }
    // Not the temporary folder of the environment, whose path may be long too.
    let short = tempfile::tempdir_in("/tmp")?;
    let link = short.path().join("store");
    symlink(std::path::absolute(dir)?, &link)?;
    open(&link.join(SOCKET))
}
