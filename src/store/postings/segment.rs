//! The bytes of a segment: a run of chunks, each with the lists of some terms.
//!
//! All numbers are varints. A list is its term's distance from the one before, its length in bytes,
//! so that a reader can pass over it, and its postings. A posting is the distance from the document
//! before, flagged if a frequency other than 1 follows.

use std::ops::Range;

use serde_bytes::ByteBuf;

use super::Posting;
use crate::{
    document::DocId,
    error::{Error, Result},
    store::{
        keys::{self, POSTINGS},
        records::Segment,
        sled::kv::{Kv, Records, Writes},
    },
    vector::{TermId, varint},
};

/// The bytes within which a chunk stays, unless it is a single list: it then fits one part of a record.
const CHUNK: usize = 4000;

/// Cuts posting lists, given in order of term, into chunks.
pub struct SegmentWriter {
    segment: Segment,
    chunk: ByteBuf,
    list: Vec<u8>,
    last_term: TermId,
}

impl SegmentWriter {
    pub fn new(id: u32, commits: (u64, u64)) -> Self {
        let segment = Segment { id, commits, postings: 0 };
        Self { segment, chunk: ByteBuf::new(), list: Vec::new(), last_term: 0 }
    }

    /// The postings come in order of document.
    pub fn push(&mut self, term: TermId, list: impl Iterator<Item = Posting>, writes: &mut Writes) {
        let mut last = 0;
        for (DocId(id), frequency) in list {
            varint::write(&mut self.list, id - last, frequency != 1);
            if frequency != 1 {
                varint::write(&mut self.list, frequency, false);
            }
            self.segment.postings += 1;
            last = id;
        }
        if self.chunk.len() + self.list.len() > CHUNK {
            self.end_chunk(writes);
        }
        let before = if self.chunk.is_empty() { 0 } else { self.last_term };
        varint::write(&mut self.chunk, term - before, false);
        varint::write(&mut self.chunk, self.list.len() as u32, false);
        self.chunk.append(&mut self.list);
        self.last_term = term;
    }

    pub fn finish(mut self, writes: &mut Writes) -> Segment {
        self.end_chunk(writes);
        self.segment
    }

    fn end_chunk(&mut self, writes: &mut Writes) {
        if !self.chunk.is_empty() {
            writes.put(POSTINGS, keys::chunk(self.segment.id, self.last_term), &self.chunk);
            self.chunk.clear();
        }
    }
}

/// Stands at one of a segment's lists, and moves on in order of term. It reads stale postings too.
pub struct Cursor {
    /// `None` past the last list.
    pub term: Option<TermId>,
    chunks: Records<ByteBuf>,
    chunk: ByteBuf,
    list: Range<usize>,
}

impl Cursor {
    /// At the first list of this term or a later one.
    pub fn seek(kv: &Kv, segment: u32, term: TermId) -> Result<Self> {
        let chunks = kv.range(POSTINGS, keys::chunks(segment, term));
        let mut cursor = Self { term: None, chunks, chunk: ByteBuf::new(), list: 0..0 };
        cursor.advance()?;
        while cursor.term.is_some_and(|found| found < term) {
            cursor.advance()?;
        }
        Ok(cursor)
    }

    /// Moves on as [`Self::seek`] would, but within its chunk where it can.
    pub fn skip_to(&mut self, kv: &Kv, segment: u32, term: TermId) -> Result<()> {
        while self.term.is_some_and(|found| found < term) {
            match self.list.end == self.chunk.len() {
                true => *self = Self::seek(kv, segment, term)?,
                false => self.advance()?,
            }
        }
        Ok(())
    }

    pub fn advance(&mut self) -> Result<()> {
        if self.list.end == self.chunk.len() {
            self.term = None;
            let Some((_, chunk)) = self.chunks.next().transpose()? else { return Ok(()) };
            (self.chunk, self.list) = (chunk, 0..0);
        }
        self.step().ok_or_else(garbled)
    }

    fn step(&mut self) -> Option<()> {
        let mut rest = &self.chunk[self.list.end..];
        self.term = Some(self.term.unwrap_or(0).checked_add(varint::read(&mut rest)?.0)?);
        let length = varint::read(&mut rest)?.0 as usize;
        let start = self.chunk.len() - rest.len();
        self.list = start..start + rest.get(..length)?.len();
        Some(())
    }

    /// Visits the postings of the list at which it stands.
    pub fn read(&self, mut visit: impl FnMut(Posting)) -> Result<()> {
        let (mut rest, mut id) = (&self.chunk[self.list.clone()], 0u32);
        let mut read = || {
            while !rest.is_empty() {
                let (gap, counted) = varint::read(&mut rest)?;
                id = id.checked_add(gap)?;
                visit((DocId(id), if counted { varint::read(&mut rest)?.0 } else { 1 }));
            }
            Some(())
        };
        read().ok_or_else(garbled)
    }
}

fn garbled() -> Error {
    Error::Damaged("a chunk of its index is cut short".into())
}
