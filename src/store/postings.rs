//! The inverted index: an immutable segment for each commit, merged sixteen at a time.
//!
//! A segment is a run of chunks. A chunk is a list of numbers, which bincode stores as varints. For
//! each term: its distance from the term before, its number of postings, and then for each posting
//! twice the distance from the document before, plus one if a frequency other than 1 follows.

use std::collections::VecDeque;

use super::{
    Snapshot, Store,
    keys::{self, POSTINGS},
    kv::{Records, Writes},
    records::Segment,
};
use crate::{
    document::DocId,
    error::{Error, Result},
    vector::{Count, Counts, TermId},
};

/// Numbers in a chunk, which then comes to about 3 KB.
const CHUNK: usize = 1600;
const MERGE_WAYS: usize = 16;
/// Chunks that a merge writes in one transaction, which is all that a query can wait behind.
const STEP: usize = 256;

/// A document, and how often a term is in it.
pub type Posting = (DocId, u32);

/// The frequency that the index records: a word of the title counts three times.
pub fn frequency(count: &Count) -> u32 {
    count.body + 3 * count.title
}

/// Cuts posting lists, given in order of term, into chunks.
struct SegmentWriter {
    segment: Segment,
    chunk: Vec<u32>,
    last_term: TermId,
}

impl SegmentWriter {
    fn new(id: u32, commits: (u64, u64)) -> Self {
        Self { segment: Segment { id, commits, postings: 0 }, chunk: Vec::new(), last_term: 0 }
    }

    fn push(
        &mut self,
        term: TermId,
        postings: impl ExactSizeIterator<Item = Posting>,
        writes: &mut Writes,
    ) {
        let before = if self.chunk.is_empty() { 0 } else { self.last_term };
        self.chunk.extend([term - before, postings.len() as u32]);
        self.last_term = term;
        self.segment.postings += postings.len() as u64;
        let mut last = 0;
        for (DocId(id), frequency) in postings {
            self.chunk.push((id - last) << 1 | u32::from(frequency != 1));
            self.chunk.extend((frequency != 1).then_some(frequency));
            last = id;
        }
        if self.chunk.len() >= CHUNK {
            self.end_chunk(writes);
        }
    }

    fn end_chunk(&mut self, writes: &mut Writes) {
        if !self.chunk.is_empty() {
            writes.put(POSTINGS, keys::chunk(self.segment.id, self.last_term), &self.chunk);
            self.chunk.clear();
        }
    }
}

/// Writes the segment of one commit's documents, which come in order of id.
pub(super) fn write_segment(
    id: u32,
    commit: u64,
    documents: &[(DocId, Counts)],
    writes: &mut Writes,
) -> Segment {
    let mut postings: Vec<(TermId, Posting)> = Vec::new();
    for (id, counts) in documents {
        postings.extend(counts.iter().map(|count| (count.term, (*id, frequency(&count)))));
    }
    // Stable, so each term's documents stay in order.
    radsort::sort_by_key(&mut postings, |(term, _)| *term);
    let mut writer = SegmentWriter::new(id, (commit, commit));
    for list in postings.chunk_by(|a, b| a.0 == b.0) {
        writer.push(list[0].0, list.iter().map(|(_, posting)| *posting), writes);
    }
    writer.end_chunk(writes);
    writer.segment
}

/// Reads a segment's postings in order of term, stale ones included.
struct Cursor {
    chunks: Records<Vec<u32>>,
    /// The rest of the current chunk.
    ahead: VecDeque<(TermId, Posting)>,
}

impl Cursor {
    fn peek(&mut self) -> Result<Option<TermId>> {
        if self.ahead.is_empty()
            && let Some((key, chunk)) = self.chunks.next().transpose()?
        {
            self.unpack(&chunk)
                .ok_or_else(|| Error::Damaged(format!("chunk {key} of its index is cut short")))?;
        }
        Ok(self.ahead.front().map(|(term, _)| *term))
    }

    fn unpack(&mut self, chunk: &[u32]) -> Option<()> {
        let (mut numbers, mut term) = (chunk.iter().copied(), 0u32);
        while let Some(step) = numbers.next() {
            term = term.checked_add(step)?;
            let mut id = 0u32;
            for _ in 0..numbers.next()? {
                let code = numbers.next()?;
                id = id.checked_add(code >> 1)?;
                self.ahead.push_back((
                    term,
                    (DocId(id), if code & 1 == 1 { numbers.next()? } else { 1 }),
                ));
            }
        }
        Some(())
    }

    /// Passes all up to the end of a term's list, and appends the live postings of that list.
    fn take(&mut self, term: TermId, live: impl Fn(DocId) -> bool, list: &mut Vec<Posting>) {
        while let Some((found, posting)) = self.ahead.pop_front_if(|(found, _)| *found <= term) {
            if found == term && live(posting.0) {
                list.push(posting);
            }
        }
    }
}

impl Snapshot<'_> {
    /// The documents that hold a term, in no particular order.
    pub fn postings(&self, term: TermId) -> Result<Vec<Posting>> {
        let mut list = Vec::new();
        for segment in &self.meta.segments {
            let mut cursor = self.cursor(segment.id, term);
            cursor.peek()?;
            cursor.take(term, |id| self.indexed_by(segment, id), &mut list);
        }
        Ok(list)
    }

    /// Visits the whole index, a segment at a time.
    pub fn for_each_posting(&self, mut visit: impl FnMut(TermId, Posting)) -> Result<()> {
        for segment in &self.meta.segments {
            let mut cursor = self.cursor(segment.id, 0);
            while cursor.peek()?.is_some() {
                let live =
                    cursor.ahead.drain(..).filter(|(_, (id, _))| self.indexed_by(segment, *id));
                live.for_each(|(term, posting)| visit(term, posting));
            }
        }
        Ok(())
    }

    fn cursor(&self, segment: u32, from: TermId) -> Cursor {
        let chunks =
            self.kv.range(POSTINGS, keys::chunk(segment, from)..=keys::chunk(segment, TermId::MAX));
        Cursor { chunks, ahead: VecDeque::new() }
    }

    fn indexed_by(&self, segment: &Segment, id: DocId) -> bool {
        self.card(id)
            .is_some_and(|card| (segment.commits.0..=segment.commits.1).contains(&card.commit))
    }
}

impl Store {
    /// Merges the newest segments while they are of a size. Each step is a transaction that leaves
    /// the index whole, so a crash leaves only an unused segment, which the next call deletes.
    pub fn merge_segments(&self) -> Result<()> {
        loop {
            self.delete_unused_segments()?;
            let Some(inputs) = self.read()?.meta.segments.last_chunk::<MERGE_WAYS>().copied()
            else {
                return Ok(());
            };
            if inputs[0].postings * 8 > inputs.iter().map(|segment| segment.postings).sum() {
                return Ok(());
            }
            self.merge(&inputs)?;
        }
    }

    fn merge(&self, inputs: &[Segment; MERGE_WAYS]) -> Result<()> {
        let id = self.read()?.meta.last_segment + 1;
        self.amend(Writes::default(), |meta| {
            meta.last_segment = id;
            meta.unused_segments.push(id);
        })?;
        let mut writer =
            SegmentWriter::new(id, (inputs[0].commits.0, inputs[MERGE_WAYS - 1].commits.1));
        let mut cursors: Vec<_> = self
            .read()
            .map(|snapshot| inputs.iter().map(|input| snapshot.cursor(input.id, 0)).collect())?;
        let mut list = Vec::new();
        loop {
            let (snapshot, mut writes) = (self.read()?, Writes::default());
            while writes.len() < STEP {
                let mut next = None;
                for cursor in &mut cursors {
                    next = next.into_iter().chain(cursor.peek()?).min();
                }
                let Some(term) = next else {
                    drop(snapshot);
                    writer.end_chunk(&mut writes);
                    return self.amend(writes, |meta| {
                        meta.segments.truncate(meta.segments.len() - MERGE_WAYS);
                        meta.segments.push(writer.segment);
                        meta.unused_segments = inputs.iter().map(|input| input.id).collect();
                    });
                };
                for (cursor, input) in cursors.iter_mut().zip(inputs) {
                    cursor.take(term, |id| snapshot.indexed_by(input, id), &mut list);
                }
                if !list.is_empty() {
                    // An edited document has an old id in a new segment.
                    list.sort_unstable();
                    writer.push(term, list.drain(..), &mut writes);
                }
            }
            drop(snapshot);
            self.amend(writes, |_| ())?;
        }
    }

    fn delete_unused_segments(&self) -> Result<()> {
        loop {
            let Some(id) = self.read()?.meta.unused_segments.last().copied() else { return Ok(()) };
            let mut writes = Writes::default();
            for chunk in self.read()?.cursor(id, 0).chunks.take(STEP) {
                writes.delete(POSTINGS, chunk?.0);
            }
            let emptied = writes.len() < STEP;
            self.amend(writes, |meta| {
                meta.unused_segments.retain(|unused| !emptied || *unused != id)
            })?;
        }
    }
}
