//! The limits on what is read. `docs/input.md` states them.

use std::{
    io::{self, Read},
    time::Duration,
};

use super::Unreadable;

const MB: u64 = 1 << 20;

/// A limit on a size.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub bytes: u64,
    of: &'static str,
}

pub const DOCUMENT: Limit = Limit { bytes: 32 * MB, of: "one document" };
/// A saved page may have its pictures inside it.
pub const PAGE: Limit = Limit { bytes: 64 * MB, of: "a web page" };
pub const CONTAINER: Limit = Limit { bytes: 512 * MB, of: "a PDF, Office or other container file" };
/// Browsers stop nesting at this depth too.
const NESTING: usize = 512;
/// How long an extractor may work without yielding anything.
pub const EXTRACTOR_TIME: Duration = Duration::from_secs(60);
pub const EXTRACTOR_MEMORY: u64 = 2048 * MB;

/// What a compressed file may unpack to. Prose packs about 3 to 1, and Office XML 30 to 1.
pub fn unpacked(packed: u64) -> Limit {
    Limit { bytes: packed.saturating_mul(100).max(256 * MB), of: "this file when unpacked" }
}

impl Limit {
    pub fn check(self, bytes: u64) -> Result<(), Unreadable> {
        if bytes > self.bytes { Err(self.exceeded()) } else { Ok(()) }
    }

    pub fn exceeded(self) -> Unreadable {
        let (size, of) = (self.bytes / MB, self.of);
        Unreadable::TooLarge(format!("it is too large: the limit is {size} MiB for {of}"))
    }

    /// A reader that fails once it has given more than this.
    pub fn on<R: Read>(self, inner: R) -> Limited<R> {
        Limited { inner, limit: self, taken: 0 }
    }
}

pub struct Limited<R> {
    inner: R,
    limit: Limit,
    taken: u64,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.taken += count as u64;
        self.limit.check(self.taken).map_err(io::Error::other)?;
        Ok(count)
    }
}

pub fn check_nesting(depth: usize) -> Result<(), Unreadable> {
    let reason = || format!("it is nested too deeply: the limit is {NESTING} levels");
    if depth > NESTING { Err(Unreadable::TooLarge(reason())) } else { Ok(()) }
}
