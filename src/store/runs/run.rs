//! One sorted run: immutable entries in chunks, a directory of the chunks, and a Bloom filter.
//!
//! An entry starts with a varint of the gap from the key before, a bit, and three bits of its value's
//! length. With the bit set, the gap is that of the keys' high halves, and the signed difference of
//! their low halves follows. Then come the length, if it is long, and the value.
//!
//! Each chunk starts from the key 0. Before its entries come two bytes for the number of its skip
//! points, and for each the key before an entry and that entry's offset.

use std::{ops::Range, sync::OnceLock};

use super::Sorted;
use crate::{
    error::Result,
    store::{
        codec,
        keys::{POSTINGS, RUNS, RunPart},
        records::RunRecord,
        sled::{
            kv::{PART, Writes, damaged},
            reader::{Bytes, Reader},
        },
    },
    vector::varint,
};

/// The bytes within which a chunk's entries stay, unless there is only one. Skip points need the rest.
const INDEX_CHUNK: usize = PART - PART / SKIP * SKIP_POINT - 64;
/// The other tables are read an entry at a time, and each read loads a chunk.
const CHUNK: usize = 16 << 10;
/// The bytes between two skip points, and those of one.
const SKIP: usize = 400;
const SKIP_POINT: usize = 10;
/// A smaller run is searched without a filter.
const FILTERED: u64 = 4000;
/// The filter sets five bits of one word for each key. About one absent key in seventy passes.
const KEYS_A_WORD: u64 = 5;
const WORDS_A_PAGE: usize = 4000;
/// In place of a length: one that follows, and a deletion.
const LONG: u64 = 6;
const DELETION: u64 = 7;
/// No entry has this key. A cursor stands at it when it has passed the last.
pub const END: u64 = u64::MAX;

pub struct Run {
    pub record: RunRecord,
    /// The last key of each chunk.
    directory: OnceLock<Vec<u64>>,
    filter: Box<[OnceLock<Bytes>]>,
}

/// A key's word among those of a filter, and its bits.
fn bloom(group: u64, words: u32) -> (usize, u64) {
    let product = u128::from(group ^ 0x9e37_79b9_7f4a_7c15) * 0xd6e8_feb8_6659_fd93;
    let hash = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let hash = hash ^ hash >> 32;
    let bits = (0..5).fold(0, |bits, nth| bits | 1 << (hash >> (6 * nth) & 63));
    ((((hash >> 32) * u64::from(words)) >> 32) as usize, bits)
}

impl Run {
    pub fn new(record: RunRecord) -> Self {
        let pages = (record.filter_words as usize).div_ceil(WORDS_A_PAGE);
        let filter = (0..pages).map(|_| OnceLock::new()).collect();
        Self { record, directory: OnceLock::new(), filter }
    }

    fn read(&self, reader: &Reader, part: RunPart) -> Result<Bytes> {
        let number = part.of(self.record.id);
        reader.bytes(RUNS, number)?.ok_or_else(|| damaged(RUNS.name, number, "is missing"))
    }

    fn garbled(&self) -> crate::Error {
        damaged(RUNS.name, self.record.id, "is cut short")
    }

    /// Whether it may have a key of this group.
    pub fn may_have(&self, reader: &Reader, group: u64) -> Result<bool> {
        let (word, bits) = bloom(group, self.record.filter_words);
        let Some(page) = self.filter.get(word / WORDS_A_PAGE) else { return Ok(true) };
        let page = match page.get() {
            Some(page) => page,
            None => {
                let read = self.read(reader, RunPart::Filter((word / WORDS_A_PAGE) as u32))?;
                page.get_or_init(|| read)
            }
        };
        let word = page.as_chunks().0.get(word % WORDS_A_PAGE).ok_or_else(|| self.garbled())?;
        Ok(u64::from_le_bytes(*word) & bits == bits)
    }

    /// Roughly, the bytes of its entries within a range of keys.
    pub fn size(&self, reader: &Reader, keys: &std::ops::RangeInclusive<u64>) -> Result<u64> {
        let mut cursor = Cursor::new(self, reader, *keys.start())?;
        let chunk = self.record.bytes.div_ceil(self.record.chunks.into());
        let offset = |at: &Cursor| at.nth as u64 * chunk + at.value.start as u64;
        let start = offset(&cursor);
        cursor.seek(keys.end().saturating_add(1))?;
        Ok(offset(&cursor).saturating_sub(start))
    }

    fn directory(&self, reader: &Reader) -> Result<&[u64]> {
        if self.record.chunks == 1 {
            return Ok(std::slice::from_ref(&self.record.last));
        }
        if let Some(known) = self.directory.get() {
            return Ok(known);
        }
        let read = codec::decode(&self.read(reader, RunPart::Directory)?);
        let read = read.map_err(|_| self.garbled())?;
        Ok(self.directory.get_or_init(|| read))
    }
}

/// Cuts entries, given in order of key, into a run.
pub struct RunWriter {
    record: RunRecord,
    group_bits: u32,
    most: usize,
    chunk: Vec<u8>,
    skips: Vec<[u8; SKIP_POINT]>,
    next_skip: usize,
    directory: Vec<u64>,
    filter: Vec<u64>,
}

impl RunWriter {
    /// The entries have at most so many `groups`.
    pub fn new(table: &Sorted, id: u64, groups: u64) -> Self {
        // The index is seldom asked for a term that a run lacks.
        let (most, words) = match table.nth == POSTINGS.nth {
            true => (INDEX_CHUNK, 0),
            false => (CHUNK, groups.div_ceil(KEYS_A_WORD).max(1)),
        };
        Self {
            record: RunRecord { id, ..RunRecord::default() },
            group_bits: table.group_bits,
            most,
            skips: Vec::new(),
            next_skip: SKIP,
            chunk: Vec::new(),
            directory: Vec::new(),
            filter: vec![0; words as usize],
        }
    }

    /// `None` deletes the key from earlier runs.
    #[inline]
    pub fn push(&mut self, key: u64, value: Option<&[u8]>, writes: &mut Writes) {
        let (bytes, group) = (value.unwrap_or_default(), key >> self.group_bits);
        if self.chunk.len() + bytes.len() > self.most {
            self.end_chunk(writes);
        }
        let record = &mut self.record;
        if record.entries == 0 {
            record.first = key;
        }
        if !self.filter.is_empty()
            && (record.groups == 0 || group != record.last >> self.group_bits)
        {
            let (word, bits) = bloom(group, self.filter.len() as u32);
            self.filter[word] |= bits;
            record.groups += 1;
        }
        let before = if self.chunk.is_empty() { 0 } else { record.last };
        if self.chunk.len() >= self.next_skip {
            let point = u128::from(before) | (self.chunk.len() as u128) << 64;
            self.skips.extend(point.to_le_bytes().first_chunk());
            self.next_skip = self.chunk.len() + SKIP;
        }
        let length = value.map_or(DELETION, |value| LONG.min(value.len() as u64));
        match (key >> 32) - (before >> 32) {
            0 => varint::write_long(&mut self.chunk, (key - before) << 4 | length),
            gap => {
                varint::write_long(&mut self.chunk, gap << 4 | 8 | length);
                let low = (key as u32).wrapping_sub(before as u32).cast_signed();
                varint::write_long(&mut self.chunk, varint::zigzag(low.into()));
            }
        }
        if length == LONG {
            varint::write_long(&mut self.chunk, bytes.len() as u64);
        }
        self.chunk.extend_from_slice(bytes);
        record.last = key;
        record.entries += 1;
        record.deletions += u64::from(value.is_none());
    }

    fn end_chunk(&mut self, writes: &mut Writes) {
        if !self.chunk.is_empty() {
            let record = &mut self.record;
            let count = (self.skips.len() as u16).to_le_bytes();
            let bytes = [&count, self.skips.as_flattened(), &self.chunk].concat();
            writes.put_bytes(RUNS, RunPart::Chunk(record.chunks).of(record.id), &bytes);
            record.chunks += 1;
            record.bytes += self.chunk.len() as u64;
            self.directory.push(record.last);
            self.chunk.clear();
            self.skips.clear();
            self.next_skip = SKIP;
        }
    }

    /// `None` if it has no entry. A run of one chunk needs no directory.
    pub fn finish(mut self, writes: &mut Writes) -> Option<Run> {
        self.end_chunk(writes);
        let Self { mut record, directory, filter, .. } = self;
        if record.chunks > 1 {
            writes.put_bytes(RUNS, RunPart::Directory.of(record.id), &codec::encode(&directory));
        }
        if record.bytes > FILTERED {
            record.filter_words = filter.len() as u32;
            for (page, words) in (0..).zip(filter.chunks(WORDS_A_PAGE)) {
                let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
                writes.put_bytes(RUNS, RunPart::Filter(page).of(record.id), &bytes);
            }
        }
        (record.chunks > 0).then(|| Run { directory: directory.into(), ..Run::new(record) })
    }
}

/// Stands at one of a run's entries, and moves only forwards.
pub struct Cursor<'a> {
    run: &'a Run,
    reader: &'a Reader,
    directory: &'a [u64],
    nth: usize,
    chunk: Bytes,
    pub key: u64,
    value: Range<usize>,
    deleted: bool,
    /// No skip point leads nearer to a key up to this.
    horizon: u64,
}

impl<'a> Cursor<'a> {
    /// At the first entry with this key or a later one.
    pub fn new(run: &'a Run, reader: &'a Reader, key: u64) -> Result<Self> {
        let (directory, chunk) = (run.directory(reader)?, Bytes::default());
        let mut cursor = Self {
            run,
            reader,
            directory,
            nth: 0,
            chunk,
            key: 0,
            value: 0..0,
            deleted: false,
            horizon: 0,
        };
        cursor.open(directory.partition_point(|last| *last < key))?;
        cursor.seek(key).map(|()| cursor)
    }

    /// Goes to the first entry of a chunk.
    fn open(&mut self, nth: usize) -> Result<()> {
        (self.nth, self.value, self.key) = (nth, 0..0, END);
        if nth >= self.directory.len() {
            self.chunk = Bytes::default();
            return Ok(());
        }
        let chunk = self.run.read(self.reader, RunPart::Chunk(nth as u32))?;
        self.enter(chunk).ok_or_else(|| self.run.garbled())
    }

    fn enter(&mut self, chunk: Bytes) -> Option<()> {
        (self.chunk, self.key, self.horizon) = (chunk, 0, 0);
        self.value = 0..self.skips()?.1;
        self.step(0)
    }

    /// The chunk's skip points, and where its entries start.
    fn skips(&self) -> Option<(&[[u8; SKIP_POINT]], usize)> {
        let (count, rest) = self.chunk.split_first_chunk()?;
        let points = rest.as_chunks().0.get(..u16::from_le_bytes(*count).into())?;
        Some((points, 2 + size_of_val(points)))
    }

    /// Moves on to a key within the chunk.
    #[inline]
    fn skip(&mut self, key: u64) -> Option<()> {
        if key > self.horizon {
            let before =
                |point: &[u8; SKIP_POINT]| u64::from_le_bytes(std::array::from_fn(|at| point[at]));
            let (points, start) = self.skips()?;
            let (passed, ahead) =
                points.split_at(points.partition_point(|point| before(point) < key));
            let landing = passed
                .last()
                .map(|it| (before(it), start + usize::from(u16::from_le_bytes([it[8], it[9]]))));
            self.horizon = ahead.first().map_or(END, before);
            if let Some(landing) = landing.filter(|(_, offset)| *offset > self.value.end) {
                (self.key, self.value.end) = landing;
            }
        }
        self.step(key)
    }

    /// Moves on to the first entry with this key or a later one, skipping the chunks between.
    #[inline]
    pub fn seek(&mut self, key: u64) -> Result<()> {
        if self.key < key && self.directory[self.nth] < key {
            self.open(self.directory.partition_point(|last| *last < key))?;
        }
        if self.key < key {
            self.skip(key).ok_or_else(|| self.run.garbled())?;
        }
        Ok(())
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        match self.value.end == self.chunk.len() {
            true => self.open(self.nth + 1),
            false => self.step(0).ok_or_else(|| self.run.garbled()),
        }
    }

    /// Decodes one entry, and more until it reaches a key.
    #[inline]
    fn step(&mut self, wanted: u64) -> Option<()> {
        let chunk = &self.chunk[..];
        let (mut rest, mut key) = (chunk.get(self.value.end..)?, self.key);
        loop {
            let head = varint::read_long(&mut rest)?;
            key = match head & 8 {
                0 => key.wrapping_add(head >> 4),
                _ => {
                    let low = varint::unzigzag(varint::read_long(&mut rest)?) as u32;
                    ((key >> 32) + (head >> 4)) << 32 | u64::from((key as u32).wrapping_add(low))
                }
            };
            let deleted = head & 7 == DELETION;
            let length = match head & 7 {
                LONG => varint::read_long(&mut rest)?,
                DELETION => 0,
                short => short,
            };
            rest = rest.get(length as usize..)?;
            if key >= wanted {
                let end = chunk.len() - rest.len();
                (self.key, self.value, self.deleted) = (key, end - length as usize..end, deleted);
                return Some(());
            }
        }
    }

    /// `None` for a deletion.
    #[inline]
    pub fn value(&self) -> Option<&[u8]> {
        (!self.deleted).then(|| &self.chunk[self.value.clone()])
    }
}

/// Visits the entries of a chunk without the rest of its run. `None` if it cannot be read.
pub fn for_each_in_chunk(
    reader: &Reader,
    chunk: &[u8],
    mut visit: impl FnMut(u64, Option<&[u8]>) -> Option<()>,
) -> Option<()> {
    let run = Run { directory: Vec::new().into(), ..Run::new(RunRecord::default()) };
    let mut cursor = Cursor::new(&run, reader, 0).ok()?;
    cursor.enter(chunk.into())?;
    visit(cursor.key, cursor.value())?;
    while cursor.value.end < chunk.len() {
        cursor.step(0)?;
        visit(cursor.key, cursor.value())?;
    }
    Some(())
}
