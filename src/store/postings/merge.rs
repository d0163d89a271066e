//! A tiered merge of segments. Each step is a transaction that leaves the index whole, so a crash leaves only
//! an unused segment, which the next merge deletes.

use itertools::Itertools;

use super::segment::{Cursor, SegmentWriter};
use crate::{
    error::Result,
    store::{
        Store,
        keys::{self, POSTINGS},
        records::Segment,
        sled::kv::{STEP, Writes},
    },
};

/// Segments that are merged at once, unless the oldest has over one part in `BALANCE` of their postings.
const WAYS: usize = 16;
const BALANCE: u64 = 8;

impl Store {
    /// Merges the newest segments while they are of a size.
    pub(in crate::store) fn merge_segments(&self) -> Result<()> {
        loop {
            self.delete_unused_segments()?;
            let Some(inputs) = self.read()?.meta.segments.last_chunk::<WAYS>().copied() else {
                return Ok(());
            };
            if inputs[0].postings * BALANCE > inputs.iter().map(|segment| segment.postings).sum() {
                return Ok(());
            }
            self.merge(&inputs)?;
        }
    }

    fn merge(&self, inputs: &[Segment; WAYS]) -> Result<()> {
        let id = self.read()?.meta.last_segment + 1;
        self.amend(Writes::default(), |meta| {
            meta.last_segment = id;
            meta.unused_segments.push(id);
        })?;
        let mut writer = SegmentWriter::new(id, (inputs[0].commits.0, inputs[WAYS - 1].commits.1));
        let mut cursors: Vec<_> =
            inputs.iter().map(|input| Cursor::seek(&self.kv, input.id, 0)).try_collect()?;
        let (mut snapshot, mut writes, mut list) = (self.read()?, Writes::default(), Vec::new());
        while let Some(term) = cursors.iter().filter_map(|cursor| cursor.term).min() {
            for (cursor, input) in cursors.iter_mut().zip(inputs) {
                if cursor.term == Some(term) {
                    snapshot.read_live(input, cursor, |posting| list.push(posting))?;
                    cursor.advance()?;
                }
            }
            if !list.is_empty() {
                // An edited document has an old id in a new segment.
                list.sort_unstable_by_key(|(id, _)| *id);
                writer.push(term, list.drain(..), &mut writes);
            }
            if writes.bytes() >= STEP {
                drop(snapshot);
                self.amend(std::mem::take(&mut writes), |_| ())?;
                snapshot = self.read()?;
            }
        }
        drop(snapshot);
        let merged = writer.finish(&mut writes);
        self.amend(writes, |meta| {
            meta.segments.truncate(meta.segments.len() - WAYS);
            meta.segments.push(merged);
            meta.unused_segments = inputs.iter().map(|input| input.id).collect();
        })
    }

    fn delete_unused_segments(&self) -> Result<()> {
        let unused = self.read()?.meta.unused_segments.clone();
        if unused.is_empty() {
            return Ok(());
        }
        unused.into_iter().try_for_each(|id| self.discard(POSTINGS, keys::chunks(id, 0)))?;
        self.amend(Writes::default(), |meta| meta.unused_segments.clear())
    }
}
