//! The contingency table of labels and clusters.

use std::{collections::BTreeMap, hash::Hash};

use rustc_hash::FxHashMap;

pub struct Table {
    pub documents: usize,
    /// The size of each label.
    pub labels: Vec<usize>,
    /// The size of each cluster, with a cluster of one for each document that is in none.
    pub clusters: Vec<usize>,
    pub alone: usize,
    /// The documents that a label and a cluster share. Ordered, so that sums repeat exactly.
    pub cells: BTreeMap<(usize, usize), usize>,
}

impl Table {
    pub fn new<L: Hash + Eq, C: Hash + Eq>(rows: impl IntoIterator<Item = (L, Option<C>)>) -> Self {
        let (mut labels, mut clusters) = (Tally::new(), Tally::new());
        let (mut cells, mut documents, mut alone) = (BTreeMap::new(), 0, 0);
        for (label, cluster) in rows {
            alone += usize::from(cluster.is_none());
            let cell = (labels.count(label), clusters.count(cluster.ok_or(documents)));
            *cells.entry(cell).or_default() += 1;
            documents += 1;
        }
        Self { documents, labels: labels.sizes, clusters: clusters.sizes, alone, cells }
    }
}

struct Tally<T> {
    numbers: FxHashMap<T, usize>,
    sizes: Vec<usize>,
}

impl<T: Hash + Eq> Tally<T> {
    fn new() -> Self {
        Self { numbers: FxHashMap::default(), sizes: Vec::new() }
    }

    /// Counts a value, and returns its number in order of first appearance.
    fn count(&mut self, value: T) -> usize {
        let number = *self.numbers.entry(value).or_insert(self.sizes.len());
        self.sizes.resize(self.numbers.len(), 0);
        self.sizes[number] += 1;
        number
    }
}
