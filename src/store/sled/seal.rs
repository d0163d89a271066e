//! The seal: how far the log went at the last commit, and which segments it then consisted of.
//!
//! Opening replays the log since the page table was written, skips what it cannot read, and
//! overwrites whatever follows a tear. If the log reads to the seal, that can only be what was
//! never committed, and the files are opened where they lie. The log before the page table needs no
//! check, since sled checks each page as it reads it.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::Path,
};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    log::{CONF_FILE, Log},
    old_seal,
    page_table::{self, PageTable},
};
use crate::{platform::files::private_file, store::codec};

pub const SEAL_FILE: &str = "seal";

#[derive(Serialize, Deserialize)]
pub struct Seal {
    format: u32,
    /// Whether sled was closed, so that nothing follows the end.
    pub closed: bool,
    /// The positions of the page table and of the log's end.
    pub start: u64,
    pub end: u64,
    /// The data file is no shorter.
    pub length: u64,
    /// The offsets of the segments between those, by position. The ones left out had been freed.
    pub segments: BTreeMap<u64, u64>,
    /// How many segments were in use in all.
    pub used: u64,
}

impl Seal {
    /// Of a database that has been flushed.
    pub fn of(db: &sled::Db, format: u32) -> io::Result<Self> {
        let (log, size) = (&db.context.pagecache.log, db.context.segment_size as u64);
        let (start, end) = (page_table::position(&db.context.path), log.stable_offset() + 1);
        let written = log.iter_from(0).segments.into_iter().take_while(|(at, _)| *at < end);
        let mut segments: BTreeMap<_, _> = written.map(|(at, slot)| (at as u64, slot)).collect();
        let (end, used) = (end as u64, segments.len() as u64);
        let length = segments.iter().map(|(at, slot)| slot + size.min(end - at)).max();
        Ok(Self {
            format,
            closed: false,
            start,
            end,
            length: length.unwrap_or(0).min(db.size_on_disk().map_err(io::Error::other)?),
            segments: segments.split_off(&(start - start % size)),
            used,
        })
    }

    /// The file is a hash and a record. The hash covers sled's settings too, which sled does not check.
    fn read(dir: &Path) -> Option<Self> {
        let bytes = fs::read(dir.join(SEAL_FILE)).ok()?;
        let (sum, rest) = bytes.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let record = rest.get(..u32::from_le_bytes(*length) as usize)?;
        codec::decode((*sum == hash(dir, record).ok()?).then_some(record)?).ok()
    }

    /// Overwrites the last one where it lies. That needs no sync, since one that lags only checks
    /// less, and one that is torn only costs a recovery on a copy.
    pub fn write(&self, dir: &Path) -> io::Result<()> {
        let record = codec::encode(self);
        let bytes = [&hash(dir, &record)?[..], &(record.len() as u32).to_le_bytes(), &record];
        let (mut file, bytes) =
            (private_file().write(true).open(dir.join(SEAL_FILE))?, bytes.concat());
        file.write_all(&bytes)?;
        file.set_len(bytes.len() as u64)
    }

    /// Whether sled's replay would reach the last commit without skipping anything.
    fn holds(&self, dir: &Path) -> io::Result<bool> {
        let log = Log::open(dir)?;
        let from = PageTable::read(dir)?.map_or(0, |table| table.position);
        if from < self.start || log.file.metadata()?.len() < self.length {
            return Ok(false);
        }
        let slots: Vec<_> = match self.closed && from <= self.end {
            true => self.segments.values().copied().collect(),
            false => log.slots()?.collect(),
        };
        let (mut headers, mut end) = (BTreeMap::new(), self.end.max(from));
        for slot in slots {
            if let Some(header) = log.header(slot)? {
                // Short of this, sled skips to the next segment where it should stop.
                end = end.max(header.stable);
                headers.insert(header.position, header);
            }
        }
        for position in (log.floor(from)..end).step_by(log.segment as usize) {
            let whole = match (headers.get(&position), self.segments.get(&position)) {
                (_, None) if position < self.end => true,
                (Some(header), _) => {
                    log.reach(*header)?.position >= end.min(position + log.segment)
                }
                // A slot is used again only once all that it held has been written anew.
                (None, Some(slot)) => log.header(*slot)?.is_some_and(|new| new.position > position),
                (None, None) => false,
            };
            if !whole {
                return Ok(false);
            }
        }
        for header in headers.split_off(&log.floor(end)).into_values().filter(|_| !self.closed) {
            let reach = log.reach(header)?;
            if reach.failed {
                log.tear(header, reach.position)?;
            }
        }
        Ok(true)
    }
}

/// Whether sled may open the files where they lie. If so, a transaction that failed is cut off
/// first. If not, they are left as they were.
pub fn matches(dir: &Path, format: u32) -> bool {
    match Seal::read(dir) {
        Some(seal) => seal.format == format && seal.holds(dir).unwrap_or(false),
        None => old_seal::matches(dir, format),
    }
}

/// The position up to which the log of a damaged generation is known to have been whole.
pub fn committed(dir: &Path) -> u64 {
    Seal::read(dir).map_or(0, |seal| seal.end).max(page_table::position(dir))
}

fn hash(dir: &Path, record: &[u8]) -> io::Result<[u8; 8]> {
    Ok(xxh3_64_with_seed(record, xxh3_64(&fs::read(dir.join(CONF_FILE))?)).to_le_bytes())
}
