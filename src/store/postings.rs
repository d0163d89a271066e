//! The inverted index: for each term, the documents that have it.

use super::{
    Snapshot,
    keys::{POSTINGS, group, pair},
    runs::Entries,
};
use crate::{
    document::DocId,
    error::Result,
    vector::{Count, Counts, TermId, varint},
};

/// A document, and how often a term is in it.
pub type Posting = (DocId, u32);

/// The frequency that the index records: a word of the title counts three times.
pub fn frequency(count: &Count) -> u32 {
    (count.body + 3 * count.title).max(1)
}

/// One commit's changes: each document's terms, and whether they come or go. The later counts.
pub(super) fn entries(mut documents: Vec<(DocId, Counts, bool)>) -> Entries {
    documents.sort_by_key(|(id, ..)| *id);
    let mut postings =
        Vec::with_capacity(documents.iter().map(|it| it.1.all().size_hint().0).sum());
    for (id, counts, present) in documents {
        let posting = |count: Count| (count.term, id.0, u32::from(present) * frequency(&count));
        postings.extend(counts.all().map(posting));
    }
    // Stable, so each term's documents stay in order.
    radsort::sort_by_key(&mut postings, |posting| posting.0);
    let (mut entries, mut bytes) = (Entries::default(), Vec::new());
    for (term, id, frequency) in postings {
        bytes.clear();
        if frequency > 1 {
            varint::write(&mut bytes, frequency, false);
        }
        entries.set_bytes(pair(term, id), (frequency > 0).then_some(&bytes));
    }
    entries
}

fn posting(key: u64, mut bytes: &[u8]) -> Posting {
    (DocId(key as u32), varint::read(&mut bytes).map_or(1, |(frequency, _)| frequency))
}

impl Snapshot {
    /// Visits the postings of some terms.
    pub fn for_each_posting_of(
        &self,
        mut terms: Vec<TermId>,
        mut visit: impl FnMut(TermId, Posting),
    ) -> Result<()> {
        terms.sort_unstable();
        terms.dedup();
        terms.into_iter().try_for_each(|term| {
            self.scan(POSTINGS, group(term))?
                .for_each(|key, bytes| Ok(visit(term, posting(key, bytes))))
        })
    }

    /// Visits the whole index, in order of term.
    pub fn for_each_posting(&self, mut visit: impl FnMut(TermId, Posting)) -> Result<()> {
        let all = self.scan(POSTINGS, 0..=u64::MAX)?;
        all.for_each(|key, bytes| Ok(visit((key >> 32) as TermId, posting(key, bytes))))
    }
}
