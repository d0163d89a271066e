//! Hot topics as clusters of words that keep the same company.

mod index;
mod linkage;
mod similarity;

use std::{cmp::Reverse, collections::BinaryHeap};

pub use index::Features;
use index::Index;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A document is about a cluster if this many of the cluster's words are among its features.
const WORDS_TO_COVER: usize = 2;
/// A smaller cluster says too little to be a topic.
const FEWEST_WORDS: usize = 4;
/// Words merge while the least similar pair of them is above this.
const THRESHOLD: f32 = 0.15;

/// The clusters are found in an even sample of at most so many documents, and then count all of
/// them. The work grows with the square of the words that each word has met.
const MOST_DOCUMENTS: usize = 5000;

/// A hot topic.
#[derive(Clone, Debug, PartialEq)]
pub struct WordCluster {
    /// Its words, commonest first.
    pub words: Vec<u32>,
    /// The places in the input of the documents that are about it.
    pub documents: Vec<usize>,
}

impl WordCluster {
    /// Whether a document with these [`Features`] is about this topic.
    pub fn covers(&self, features: &[u32]) -> bool {
        self.words.iter().filter(|word| features.contains(word)).count() >= WORDS_TO_COVER
    }
}

/// Finds the topics of documents that are given as their [`Features`], hottest first.
pub fn cluster(documents: &[Vec<u32>]) -> Vec<WordCluster> {
    let stride = documents.len().div_ceil(MOST_DOCUMENTS).max(1);
    let index = Index::new(&documents.iter().step_by(stride).cloned().collect_vec());
    let pairs = similarity::similar_pairs(&index, THRESHOLD);
    let mut clusters = linkage::complete(index.terms.len(), pairs);
    clusters.retain(|words| words.len() >= FEWEST_WORDS);
    let mut cluster_of = FxHashMap::default();
    let mut found = Vec::new();
    for words in clusters {
        let words = words.into_iter().map(|word| index.terms[word]).collect_vec();
        cluster_of.extend(words.iter().map(|&term| (term, found.len())));
        found.push(WordCluster { words, documents: Vec::new() });
    }
    for (document, features) in documents.iter().enumerate() {
        let touched = features.iter().filter_map(|term| cluster_of.get(term)).sorted_unstable();
        for (_, &cluster) in
            touched.dedup_with_count().filter(|(words, _)| *words >= WORDS_TO_COVER)
        {
            found[cluster].documents.push(document);
        }
    }
    rank(found, documents.len())
}

/// Takes next the cluster that covers the most documents not yet covered. One whose documents are
/// mostly covered is another side of a story already taken, and is dropped.
fn rank(clusters: Vec<WordCluster>, documents: usize) -> Vec<WordCluster> {
    let mut covered = vec![false; documents];
    let sizes = clusters.iter().map(|cluster| cluster.documents.len());
    let mut queue: BinaryHeap<_> = sizes.zip((0..).map(Reverse::<usize>)).collect();
    let mut ranked = Vec::new();
    while let Some((promised, number)) = queue.pop() {
        let cluster = &clusters[number.0];
        let gain = cluster.documents.iter().filter(|&&document| !covered[document]).count();
        if 2 * gain <= cluster.documents.len() {
            continue;
        }
        if gain < promised {
            queue.push((gain, number));
        } else {
            cluster.documents.iter().for_each(|&document| covered[document] = true);
            ranked.push(cluster.clone());
        }
    }
    ranked
}

#[cfg(test)]
mod tests;
