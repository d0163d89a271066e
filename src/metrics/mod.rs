//! Measures of a clustering: against true labels, and on its own.

mod agreement;
mod detection;
mod separation;
mod table;

use std::hash::Hash;

use serde::{Deserialize, Serialize};

pub use agreement::BCubed;
pub use detection::Detection;
pub use separation::Separation;
use table::Table;

/// How well a clustering agrees with true labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The documents scored.
    pub documents: usize,
    /// The distinct true labels.
    pub labels: usize,
    /// The distinct clusters.
    pub clusters: usize,
    /// The documents in no cluster. Each is scored as a cluster of its own.
    pub alone: usize,
    /// Precision and recall, averaged over documents.
    pub b_cubed: BCubed,
    /// Mutual information, divided by the mean of the two entropies.
    pub nmi: f64,
    /// The papers' measures. There are none if no label has [`detection::SMALLEST_EVENT`] documents.
    pub detection: Option<Detection>,
}

impl Scores {
    /// Scores each document's true label and cluster. No documents have no score.
    pub fn new<L: Hash + Eq, C: Hash + Eq>(
        documents: impl IntoIterator<Item = (L, Option<C>)>,
    ) -> Option<Self> {
        let table = Table::new(documents);
        (table.documents > 0).then(|| Self {
            documents: table.documents,
            labels: table.labels.len(),
            clusters: table.clusters.len() - table.alone,
            alone: table.alone,
            b_cubed: BCubed::new(&table),
            nmi: agreement::nmi(&table),
            detection: Detection::new(&table),
        })
    }
}

fn harmonic_mean(a: f64, b: f64) -> f64 {
    if a + b > 0.0 { 2.0 * a * b / (a + b) } else { 0.0 }
}

#[cfg(test)]
mod tests;
