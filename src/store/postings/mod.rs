//! The inverted index: an immutable segment for each commit, merged sixteen at a time.

mod merge;
mod segment;

use segment::{Cursor, SegmentWriter};

use super::{Catalog, Snapshot, records::Segment, sled::kv::Writes};
use crate::{
    document::DocId,
    error::Result,
    vector::{Count, Counts, TermId},
};

/// A document, and how often a term is in it.
pub type Posting = (DocId, u32);

/// The frequency that the index records: a word of the title counts three times.
pub fn frequency(count: &Count) -> u32 {
    (count.body + 3 * count.title).max(1)
}

/// Writes the segment of one commit's documents, which come in order of id.
pub(super) fn write_segment(
    id: u32,
    commit: u64,
    documents: &[(DocId, Counts)],
    writes: &mut Writes,
) -> Segment {
    let mut postings: Vec<(TermId, Posting)> =
        Vec::with_capacity(documents.iter().map(|(_, counts)| counts.all().size_hint().0).sum());
    for (id, counts) in documents {
        postings.extend(counts.all().map(|count| (count.term, (*id, frequency(&count)))));
    }
    // Stable, so each term's documents stay in order.
    radsort::sort_by_key(&mut postings, |(term, _)| *term);
    let mut writer = SegmentWriter::new(id, (commit, commit));
    for list in postings.chunk_by(|a, b| a.0 == b.0) {
        writer.push(list[0].0, list.iter().map(|(_, posting)| *posting), writes);
    }
    writer.finish(writes)
}

impl Snapshot<'_> {
    /// Visits the postings of some terms, in no particular order.
    pub fn for_each_posting_of(
        &self,
        mut terms: Vec<TermId>,
        mut visit: impl FnMut(TermId, Posting),
    ) -> Result<()> {
        terms.sort_unstable();
        terms.dedup();
        let Some(&first) = terms.first() else { return Ok(()) };
        for segment in &self.meta.segments {
            let mut cursor = Cursor::seek(self.kv, segment.id, first)?;
            for &term in &terms {
                cursor.skip_to(self.kv, segment.id, term)?;
                if cursor.term == Some(term) {
                    self.read_live(segment, &cursor, |posting| visit(term, posting))?;
                }
            }
        }
        Ok(())
    }

    /// Visits the whole index, a segment at a time.
    pub fn for_each_posting(&self, mut visit: impl FnMut(TermId, Posting)) -> Result<()> {
        for segment in &self.meta.segments {
            let mut cursor = Cursor::seek(self.kv, segment.id, 0)?;
            while let Some(term) = cursor.term {
                self.read_live(segment, &cursor, |posting| visit(term, posting))?;
                cursor.advance()?;
            }
        }
        Ok(())
    }
}

impl Catalog {
    /// Leaves out the postings of texts that have since been replaced or removed.
    fn read_live(
        &self,
        segment: &Segment,
        cursor: &Cursor,
        mut visit: impl FnMut(Posting),
    ) -> Result<()> {
        let commits = segment.commits.0..=segment.commits.1;
        cursor.read(|posting| {
            if commits.contains(&self.commit_of(posting.0)) {
                visit(posting);
            }
        })
    }
}
