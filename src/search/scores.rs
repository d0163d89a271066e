//! Adding up documents' scores over posting lists.

use std::{cmp::Reverse, collections::BinaryHeap};

use rustc_hash::FxHashMap;

use crate::document::DocId;

/// An accumulator for each document.
#[derive(Default)]
pub(crate) struct Scores(FxHashMap<DocId, f32>);

impl Scores {
    /// The score is not negative.
    pub fn add(&mut self, id: DocId, score: f32) {
        *self.0.entry(id).or_default() += score;
    }

    pub fn of(&self, id: DocId) -> f32 {
        self.0.get(&id).copied().unwrap_or(0.0)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Sorts only as far as it is read. Of equals, the earlier document comes first.
    pub fn best_first(&self) -> impl Iterator<Item = (DocId, f32)> {
        // Positive floats order as their bits do.
        let mut heap: BinaryHeap<_> =
            self.iter().map(|(id, score)| (score.to_bits(), Reverse(id))).collect();
        std::iter::from_fn(move || heap.pop()).map(|(bits, id)| (id.0, f32::from_bits(bits)))
    }

    pub fn iter(&self) -> impl Iterator<Item = (DocId, f32)> {
        self.0.iter().map(|(id, score)| (*id, *score))
    }
}
