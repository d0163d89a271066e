//! B-cubed and normalised mutual information.

use serde::{Deserialize, Serialize};

use super::{Table, harmonic_mean};

/// B-cubed: each document's precision and recall, averaged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BCubed {
    /// The share of a document's cluster that has its label.
    pub precision: f64,
    /// The share of a document's label that is in its cluster.
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
}

impl BCubed {
    pub(super) fn new(table: &Table) -> Self {
        let (mut precision, mut recall) = (0.0, 0.0);
        for (&(label, cluster), &shared) in &table.cells {
            let pairs = (shared as f64).powi(2);
            precision += pairs / table.clusters[cluster] as f64;
            recall += pairs / table.labels[label] as f64;
        }
        precision /= table.documents as f64;
        recall /= table.documents as f64;
        Self { precision, recall, f1: harmonic_mean(precision, recall) }
    }
}

pub(super) fn nmi(table: &Table) -> f64 {
    let surprise = |&size: &usize| {
        let share = size as f64 / table.documents as f64;
        -share * share.ln()
    };
    let apart: f64 = table.labels.iter().chain(&table.clusters).map(surprise).sum();
    let joint: f64 = table.cells.values().map(surprise).sum();
    if apart > 0.0 { (2.0 * (apart - joint) / apart).clamp(0.0, 1.0) } else { 1.0 }
}
