//! The socket's protocol: a line of JSON each for the greeting, the request and the reply.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::error::Error;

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
    Err(Error),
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
