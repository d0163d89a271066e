//! Adding up documents' scores over posting lists.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::{document::DocId, store::Catalog};

/// A table by document id: a common word is in too many documents for a hash map.
pub(super) struct Scores {
    sums: Vec<f32>,
    scored: Vec<DocId>,
}

impl Scores {
    pub fn new(catalog: &Catalog) -> Self {
        Self { sums: vec![0.0; catalog.id_limit()], scored: Vec::new() }
    }

    /// The document has a card, and the score is not negative.
    pub fn add(&mut self, id: DocId, score: f32) {
        let sum = &mut self.sums[id.index()];
        if *sum == 0.0 {
            self.scored.push(id);
        }
        *sum += score.max(f32::MIN_POSITIVE);
    }

    pub fn has(&self, id: DocId) -> bool {
        self.sums.get(id.index()).is_some_and(|sum| *sum > 0.0)
    }

    /// Sorts only as far as it is read. Of equals, the earlier document comes first.
    pub fn best_first(&self) -> impl Iterator<Item = (DocId, f32)> {
        // Positive floats order as their bits do.
        let mut heap: BinaryHeap<_> =
            self.iter().map(|(id, score)| (score.to_bits(), Reverse(id))).collect();
        std::iter::from_fn(move || heap.pop()).map(|(bits, id)| (id.0, f32::from_bits(bits)))
    }

    pub fn iter(&self) -> impl Iterator<Item = (DocId, f32)> {
        self.scored.iter().map(|id| (*id, self.sums[id.index()]))
    }
}
