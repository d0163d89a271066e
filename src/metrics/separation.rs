//! The granule paper's J, which needs no labels.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::vector::Vector;

/// How tight the leaves are, and how far apart. Small leaves score better, so compare two
/// clusterings only at equal numbers of leaves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Separation {
    /// The leaves measured.
    pub leaves: usize,
    /// Jw: the cosine distance from a leaf's documents to its centroid, averaged over the leaves.
    pub within: f64,
    /// Jb: the mean cosine distance between two leaves' centroids, or 0 for one leaf.
    pub between: f64,
    /// `(1 - within) / 2 + between / 2`. Higher is better.
    pub j: f64,
}

impl Separation {
    /// Measures leaves of unit vectors. Empty vectors are left out, and no leaves have no J.
    pub fn new<'a>(
        leaves: impl IntoIterator<Item = impl IntoIterator<Item = &'a Vector>>,
    ) -> Option<Self> {
        let (mut count, mut cohesion) = (0, 0.0);
        let mut centroids = FxHashMap::<_, f64>::default();
        for leaf in leaves {
            let (mut sum, mut size) = (FxHashMap::<_, f64>::default(), 0.0);
            for vector in leaf.into_iter().filter(|vector| !vector.is_empty()) {
                size += 1.0;
                for (term, weight) in vector.iter() {
                    *sum.entry(term).or_default() += f64::from(weight);
                }
            }
            let length = sum.values().map(|weight| weight * weight).sum::<f64>().sqrt();
            if length > 0.0 {
                count += 1;
                // The members' cosines with their sum add up to its length.
                cohesion += length / size;
                for (term, weight) in sum {
                    *centroids.entry(term).or_default() += weight / length;
                }
            }
        }
        let leaves = count as f64;
        // The square of the centroids' sum is all their cosines, with a 1 for each with itself.
        let cosines = centroids.values().map(|weight| weight * weight).sum::<f64>() - leaves;
        let between = if count > 1 { 1.0 - cosines / (leaves * (leaves - 1.0)) } else { 0.0 };
        let within = 1.0 - cohesion / leaves;
        let j = 0.5 * (1.0 - within) + 0.5 * between;
        (count > 0).then_some(Self { leaves: count, within, between, j })
    }
}
