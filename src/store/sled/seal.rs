//! The seal: a hash, left by a clean close, of all that sled will read when it next opens.
//!
//! Opening replays the log since the last snapshot, skips what it cannot read, and overwrites
//! whatever follows a tear. So only files that match their seal are opened where they lie. The rest
//! of the log needs no seal, since sled checks each page as it reads it.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use xxhash_rust::xxh3::Xxh3;

use super::database::{DATA_FILE, files};
use crate::platform::files::private_file;

pub const SEAL_FILE: &str = "seal";
/// sled's data file is made of segments of this size, in any order.
const SEGMENT: u64 = 512 << 10;

pub fn matches(dir: &Path, format: u32) -> bool {
    let sealed = fs::read(dir.join(SEAL_FILE));
    sealed.is_ok_and(|sealed| hash(dir, format).is_ok_and(|hash| hash == sealed))
}

pub fn write(dir: &Path, format: u32) -> io::Result<()> {
    let (hash, path) = (hash(dir, format)?, dir.join(SEAL_FILE));
    if fs::read(&path).is_ok_and(|sealed| sealed == hash) {
        return Ok(());
    }
    private_file().write(true).truncate(true).open(path)?.write_all(&hash)
}

/// sled's latest snapshot, which is named for its position in the log.
pub fn snapshot(dir: &Path) -> Option<(i64, PathBuf)> {
    let position = |path: &Path| {
        i64::from_str_radix(path.file_name()?.to_str()?.strip_prefix("snap.")?, 16).ok()
    };
    files(dir).ok()?.into_iter().filter_map(|path| Some((position(&path)?, path))).max()
}

/// The position in the log of the first segment that opening replays.
pub fn replay_start(dir: &Path) -> i64 {
    snapshot(dir).map_or(0, |(position, _)| position - position % SEGMENT as i64)
}

fn hash(dir: &Path, format: u32) -> io::Result<Vec<u8>> {
    let mut hasher = Xxh3::with_seed(format.into());
    for path in
        files(dir)?.iter().filter(|path| !path.ends_with(SEAL_FILE) && !path.ends_with(DATA_FILE))
    {
        hasher.update(path.file_name().unwrap_or_default().as_encoded_bytes());
        hasher.update(&fs::read(path)?);
    }
    let (mut file, start) = (File::open(dir.join(DATA_FILE))?, replay_start(dir));
    let (length, mut segment) = (file.metadata()?.len(), Vec::new());
    hasher.update(&length.to_le_bytes());
    for offset in (0..length).step_by(SEGMENT as usize) {
        if position(&file, offset)?.is_some_and(|position| position >= start) {
            segment.clear();
            file.seek(SeekFrom::Start(offset))?;
            (&file).take(SEGMENT).read_to_end(&mut segment)?;
            hasher.update(&offset.to_le_bytes());
            hasher.update(&segment);
        }
    }
    Ok(format!("{:032x}\n", hasher.digest128()).into_bytes())
}

/// A segment's position in the log, or `None` for a free one. Its header is a CRC-32, that
/// position and one other, each inverted so that zeros are not a header.
fn position(mut file: &File, offset: u64) -> io::Result<Option<i64>> {
    let mut header = [0; 20];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut header)?;
    let mut crc = flate2::Crc::new();
    crc.update(&header[4..]);
    if header[..4] == (!crc.sum()).to_le_bytes() {
        return Ok(header[4..].first_chunk().map(|bytes| i64::from_le_bytes(*bytes) ^ i64::MAX));
    }
    match header == [0; 20] {
        true => Ok(None),
        false => Err(io::ErrorKind::InvalidData.into()),
    }
}
