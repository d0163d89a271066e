//! Closing the gaps in the data file. sled fills every free slot with zeros each time that it
//! opens, so the room that a large merge frees would slow every command until it was used again.
//!
//! A message does not know its offset, so a segment can move if the page table follows. Each step
//! leaves files that open: a segment's old and new slots are never both in use.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, ErrorKind::InvalidData},
    path::Path,
};

use super::{log::Log, page_table::PageTable, seal::Seal};

/// sled is closed, and its page table is of the end of the log.
pub fn pack(dir: &Path, seal: &mut Seal) -> io::Result<()> {
    let log = Log::open(dir)?;
    let table = PageTable::read(dir)?.filter(|table| table.position == seal.end);
    let mut table = table.ok_or(InvalidData)?;
    let mut used = BTreeSet::from_iter(table.active);
    table.map_offsets(|offset| {
        used.insert(log.floor(offset));
        offset
    })?;
    let length = used.len() as u64 * log.segment;
    if log.file.metadata()?.len() <= length {
        return Ok(());
    }

    // sled refuses two copies of a segment that it would replay, so the last one is ended first.
    if let Some(slot) = table.active.take() {
        log.cap(log.header(slot)?.ok_or(InvalidData)?, table.position)?;
        log.file.sync_all()?;
        table.position = table.position.next_multiple_of(log.segment);
        table.write(dir)?;
    }
    let gaps = log.slots()?.filter(|slot| !used.contains(slot));
    let moves: BTreeMap<_, _> = used.range(length..).copied().zip(gaps).collect();
    for (from, to) in &moves {
        log.write(*to, &log.read(*from, log.segment)?)?;
    }
    log.file.sync_all()?;
    table.map_offsets(|offset| {
        moves.get(&log.floor(offset)).map_or(offset, |slot| slot + offset % log.segment)
    })?;
    table.write(dir)?;

    (seal.start, seal.end, seal.length) = (table.position, table.position, length);
    seal.segments.clear();
    seal.write(dir)?;
    log.file.set_len(length)
}
