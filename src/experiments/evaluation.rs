//! Scoring the tree, or any other clustering of a corpus.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Corpus, Labels};
use crate::{
    methods::detect::Clustering,
    metrics::{Scores, Separation},
};

/// A way to read the tree as flat clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Top-level granules.
    Theme,
    /// Topics.
    Topic,
    /// Events.
    Event,
    /// The granules that directly hold documents.
    Leaf,
}

/// The measures of one clustering.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// Agreement with the labels, over the documents that have one.
    #[serde(flatten)]
    pub scores: Option<Scores>,
    /// J, over the documents that are in a cluster.
    pub separation: Option<Separation>,
}

impl Corpus {
    /// Each document's granule at a level of the tree.
    pub fn level(&self, level: Level) -> Clustering {
        self.entries
            .iter()
            .map(|entry| entry.granules[level as usize].map(|id| id.index()))
            .collect()
    }

    /// Measures a clustering, which gives a cluster for each of [`Self::entries`].
    pub fn evaluate(&self, clusters: &[Option<usize>], labels: &Labels) -> Evaluation {
        let mut leaves = BTreeMap::<_, Vec<_>>::new();
        for (cluster, vector) in clusters.iter().zip(&self.vectors) {
            cluster.inspect(|&cluster| leaves.entry(cluster).or_default().push(vector));
        }
        let labelled = labels.by_entry.iter().map(|(&nth, label)| (label, clusters[nth]));
        Evaluation {
            scores: Scores::new(labelled),
            separation: Separation::new(leaves.into_values()),
        }
    }
}
