//! LDA2Vec: word vectors, topic vectors, and documents as sparse mixtures of the topics.

mod lda;
mod objective;
mod train;

use fastrand::Rng;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Lexicon,
    matrix::{self, packed},
};
use lda::Lda;
use objective::{Frozen, Mixture, Noise, WordVectors};
pub use train::Options;

/// Only a document's opening words are read: news states its subject early.
pub const OPENING: usize = 300;

/// The learning rate of topic vectors and of a document's weights, which step once a document.
const MIXTURE_RATE: f32 = 1.0;
const INFERENCE_STEPS: usize = 5;

/// A trained LDA2Vec model. Its documents are sequences of words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lda2Vec {
    lexicon: Lexicon,
    lda: Lda,
    noise: Noise,
    words: WordVectors,
    #[serde(with = "packed")]
    topics: Array2<f32>,
    /// Each topic's mean share of the training documents.
    shares: Array1<f32>,
    lambda: f32,
}

/// A learned topic.
#[derive(Clone, Debug, Serialize)]
pub struct Topic {
    /// Its mean share of the training documents.
    pub share: f32,
    /// The words nearest to its vector, nearest first.
    pub words: Vec<String>,
}

impl Lda2Vec {
    /// Forgets the words that `keep` refuses.
    pub fn retain_words(&mut self, keep: impl Fn(&str) -> bool) {
        self.lexicon.retain(keep);
    }

    /// Whether the parts fit together. Check a model that was read from disk before using it.
    pub fn is_sound(&self) -> bool {
        let (words, (topics, width)) = (self.lexicon.words().len(), self.topics.dim());
        [self.words.pivots.dim(), self.words.targets.dim()] == [(words, width); 2]
            && [self.lda.chances.len(), self.noise.cumulative.len()] == [words; 2]
            && [self.lda.topics, self.shares.len()] == [topics; 2]
            && self.lda.chances.iter().flatten().all(|&(topic, _)| topic < topics)
    }

    /// The topics, largest first, each with `count` words.
    pub fn topics(&self, count: usize) -> Vec<Topic> {
        let mut words = self.words.pivots.clone();
        let mut topics = self.topics.clone();
        matrix::centre(&mut topics, &self.shares.dot(&self.topics));
        let mean = words.sum_axis(Axis(0)) / words.nrows() as f32;
        matrix::centre(&mut words, &mean);
        let mut likely = vec![Vec::new(); topics.nrows()];
        for (word, chances) in self.lda.chances.iter().enumerate() {
            chances.iter().for_each(|&(topic, chance)| likely[topic].push((chance, word)));
        }
        let describe = |(topic, mut near): (usize, Vec<(f32, usize)>)| {
            near.retain(|near| !self.lexicon.words()[near.1].is_empty());
            // Rare words lie near a topic by accident, so only its likelier ones are candidates.
            near.sort_by(|a, b| b.0.total_cmp(&a.0));
            near.truncate(3 * count);
            near.iter_mut().for_each(|near| near.0 = words.row(near.1).dot(&topics.row(topic)));
            near.sort_by(|a, b| b.0.total_cmp(&a.0));
            let words = near.iter().take(count).map(|near| self.lexicon.words()[near.1].clone());
            Topic { share: self.shares[topic], words: words.collect() }
        };
        let mut topics: Vec<_> = likely.into_iter().enumerate().map(describe).collect();
        topics.sort_by(|a, b| b.share.total_cmp(&a.share));
        topics
    }

    /// A centred unit vector for each document, or zeros if it has no known word. All are
    /// inferred alike, whether they were trained on or not.
    pub fn encode(&self, documents: &[Vec<String>]) -> Array2<f32> {
        let mut vectors = Array2::zeros((documents.len(), self.topics.ncols()));
        vectors.outer_iter_mut().into_par_iter().zip(documents).for_each(|(mut vector, words)| {
            let words = numbered(&self.lexicon, words);
            if !words.is_empty() {
                vector.assign(&self.infer(&words).vector);
            }
        });
        matrix::centre(&mut vectors, &self.shares.dot(&self.topics));
        vectors
    }

    /// Starts from LDA's shares, and descends the joint loss with all else fixed.
    fn infer(&self, words: &[usize]) -> Mixture {
        let mut weights = self.lda.shares(words).ln();
        let frozen = Frozen::new(&self.words, &self.noise.windows(words, &mut Rng::with_seed(0)));
        for _ in 0..INFERENCE_STEPS {
            let mixture = Mixture::new(&weights, &self.topics);
            let by_vector = frozen.gradient(mixture.vector.view()) / words.len() as f32;
            let gradient = mixture.gradient(&self.topics, &by_vector, self.lambda);
            weights.scaled_add(-MIXTURE_RATE, &gradient);
        }
        Mixture::new(&weights, &self.topics)
    }
}

fn numbered(lexicon: &Lexicon, words: &[String]) -> Vec<usize> {
    words.iter().take(OPENING).filter_map(|word| lexicon.number(word)).collect()
}

#[cfg(test)]
mod tests;
