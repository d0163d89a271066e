//! The file that sled calls a snapshot: where each page lay, as of a position in the log.
//!
//! sled writes it on opening, once it has replayed the log since the last one.

use std::{
    fs,
    io::{self, ErrorKind::InvalidData, Write},
    path::{Path, PathBuf},
};

use sled::{DiskPtr, Serialize};

use super::{database::files, log::crc};
use crate::platform::files::{private_file, sync};

/// The suffix of one that is being written.
pub const UNFINISHED: &str = "generating";

/// The latest, and the position for which it is named.
pub fn latest(dir: &Path) -> Option<(u64, PathBuf)> {
    let position = |path: &Path| {
        u64::from_str_radix(path.file_name()?.to_str()?.strip_prefix("snap.")?, 16).ok()
    };
    files(dir).ok()?.into_iter().filter_map(|path| Some((position(&path)?, path))).max()
}

/// Where the next open starts to replay.
pub fn position(dir: &Path) -> u64 {
    latest(dir).map_or(0, |(position, _)| position)
}

pub struct PageTable {
    path: PathBuf,
    pub position: u64,
    /// The slot of the segment that has the position, unless that is at a segment's start.
    pub active: Option<u64>,
    pages: Vec<u8>,
}

impl PageTable {
    /// Fails if it is garbled. The file ends with its length and its CRC.
    pub fn read(dir: &Path) -> io::Result<Option<Self>> {
        let Some((position, path)) = latest(dir) else { return Ok(None) };
        let mut bytes = fs::read(&path)?;
        let end = bytes.split_off(bytes.len().checked_sub(12).ok_or(InvalidData)?);
        if end[8..] != crc(&[&bytes]).to_le_bytes() {
            return Err(InvalidData.into());
        }
        let mut rest = &bytes[..];
        let (_, active): (Option<i64>, _) = take(&mut rest)?;
        bytes.drain(..bytes.len() - rest.len());
        Ok(Some(Self { path, position, active, pages: bytes }))
    }

    /// Passes the offset of every message that a page consists of through `change`.
    pub fn map_offsets(&mut self, mut change: impl FnMut(u64) -> u64) -> io::Result<()> {
        let (mut rest, mut pages) = (&self.pages[..], Vec::with_capacity(self.pages.len()));
        while let Some(&messages) = rest.split_off_first() {
            pages.push(messages);
            // A free page has a count of 0, and one message with no length.
            for _ in 0..messages.max(1) {
                let (position, pointer): (i64, DiskPtr) = take(&mut rest)?;
                let pointer = match pointer {
                    DiskPtr::Inline(offset) => DiskPtr::Inline(change(offset)),
                    DiskPtr::Blob(offset, blob) => DiskPtr::Blob(change(offset), blob),
                };
                pages.extend((position, pointer).serialize());
                if messages > 0 {
                    pages.extend(take::<u64>(&mut rest)?.serialize());
                }
            }
        }
        self.pages = pages;
        Ok(())
    }

    /// Replaces the file durably, at one stroke.
    pub fn write(&mut self, dir: &Path) -> io::Result<()> {
        let start = (Some(self.position as i64), self.active).serialize();
        let length = ((start.len() + self.pages.len()) as u64).to_le_bytes();
        let sum = crc(&[&start, &self.pages]).to_le_bytes();
        let path = dir.join(format!("snap.{:016X}", self.position));
        let draft = path.with_added_extension(UNFINISHED);
        let mut file = private_file().write(true).truncate(true).open(&draft)?;
        file.write_all(&[&start[..], &self.pages, &length, &sum].concat())?;
        file.sync_all()?;
        fs::rename(draft, &path)?;
        sync(dir)?;
        if self.path != path {
            fs::remove_file(std::mem::replace(&mut self.path, path))?;
        }
        Ok(())
    }
}

fn take<T: Serialize>(bytes: &mut &[u8]) -> io::Result<T> {
    T::deserialize(bytes).map_err(|_| InvalidData.into())
}
