//! Running a published method over a corpus.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;

use super::{Corpus, Model, ModelKind};
use crate::methods::detect::{Clustering, Points, edge, single_pass, sp_htd};

/// How documents become vectors: by a trained model or, without one, by TF-IDF.
pub type Encoder = Option<ModelKind>;

/// A method of detection, and its settings.
#[derive(Clone, Copy, Debug)]
pub enum Method {
    /// The baseline on centroids, with its threshold.
    SinglePass(f32),
    /// Centre and edge documents, with their threshold.
    Edge(f32),
    /// SP-HTD.
    SpHtd(sp_htd::Options),
}

// Each encoder has its own scale of cosines, and so its own default thresholds.
impl Method {
    /// The baseline, with the default threshold for an encoder.
    pub fn single_pass(encoder: Encoder) -> Self {
        Self::SinglePass(by_encoder(encoder, [0.11, 0.35, 0.6]))
    }

    /// The edge method, with the default threshold for an encoder.
    pub fn edge(encoder: Encoder) -> Self {
        Self::Edge(by_encoder(encoder, [0.08, 0.3, 0.6]))
    }

    /// SP-HTD, with the default settings for an encoder.
    pub fn sp_htd(encoder: Encoder) -> Self {
        Self::SpHtd(sp_htd::Options {
            topic_threshold: by_encoder(encoder, [0.1, 0.33, 0.55]),
            subtopic_threshold: by_encoder(encoder, [0.2, 0.5, 0.85]),
            time_unit: 1000.0,
            retire_after: 1000.0,
            passes: 3,
        })
    }
}

fn by_encoder(encoder: Encoder, [tfidf, autoencoder, lda2vec]: [f32; 3]) -> f32 {
    match encoder {
        None => tfidf,
        Some(ModelKind::Autoencoder) => autoencoder,
        Some(ModelKind::Lda2Vec) => lda2vec,
    }
}

/// Where a method put a document. Numbers count from 1, largest first.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Assignment {
    /// Its cluster; `None` if it has no word that the encoder knows.
    pub cluster: Option<usize>,
    /// Its sub-topic, numbered across all clusters. Only SP-HTD makes them.
    pub subtopic: Option<usize>,
}

impl Corpus {
    /// Clusters the documents, and returns an assignment for each.
    pub fn detect(&self, method: Method, model: Option<&Model>) -> Vec<Assignment> {
        let codes = model.map(|model| match model {
            Model::Autoencoder(model) => model.encode(&self.weighted()),
            Model::Lda2Vec(model) => model.encode(&self.sequences()),
        });
        let points = codes.as_ref().map_or(Points::Sparse(&self.vectors), Points::Dense);
        let none = vec![None; self.entries.len()];
        let (clusters, subtopics) = match method {
            Method::SinglePass(threshold) => (single_pass::cluster(points, threshold), none),
            Method::Edge(threshold) => (edge::cluster(points, threshold), none),
            Method::SpHtd(options) => {
                let times: Vec<_> =
                    self.entries.iter().map(|entry| entry.time.map(|time| time.seconds)).collect();
                let places = sp_htd::cluster(points, &self.vectors, &times, options);
                places
                    .into_iter()
                    .map(|place| place.map(|place| (place.topic, place.subtopic)).unzip())
                    .unzip()
            }
        };
        by_size(clusters)
            .zip(by_size(subtopics))
            .map(|(cluster, subtopic)| Assignment { cluster, subtopic })
            .collect()
    }

    /// The most typical of some documents. All are given by their places in [`Self::entries`].
    pub fn centre(&self, members: &[usize]) -> Option<usize> {
        Points::Sparse(&self.vectors).centre(members).or(members.first().copied())
    }
}

/// Renumbers clusters from 1, largest first.
fn by_size(clusters: Clustering) -> impl Iterator<Item = Option<usize>> {
    let sizes = clusters.iter().flatten().copied().counts();
    let order = sizes.into_iter().sorted_by_key(|&(cluster, size)| (Reverse(size), cluster));
    let ranks: rustc_hash::FxHashMap<_, _> = order.map(|(cluster, _)| cluster).zip(1..).collect();
    clusters.into_iter().map(move |cluster| cluster.map(|cluster| ranks[&cluster]))
}
