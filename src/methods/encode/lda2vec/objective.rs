//! The loss: skip-gram with negative sampling, around a context of pivot plus document.

use fastrand::Rng;
use ndarray::{Array1, Array2, ArrayView1};
use serde::{Deserialize, Serialize};

use crate::methods::encode::{matrix::packed, sigmoid};

/// A pivot predicts this many words on each side.
const WINDOW: usize = 2;
/// Noise words for each true one.
const NEGATIVES: usize = 2;

/// Draws words by their frequency to the power of 3/4.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Noise {
    pub cumulative: Vec<f32>,
}

impl Noise {
    pub fn new(documents: &[Vec<usize>], words: usize) -> Self {
        let mut cumulative = vec![0.0f32; words];
        documents.iter().flatten().for_each(|&word| cumulative[word] += 1.0);
        let mut total = 0.0;
        for count in &mut cumulative {
            total += count.powf(0.75);
            *count = total;
        }
        Self { cumulative }
    }

    fn draw(&self, rng: &mut Rng) -> usize {
        let last = self.cumulative.len() - 1;
        let point = rng.f32() * self.cumulative[last];
        self.cumulative[..last].partition_point(|&sum| sum <= point)
    }

    /// A window for each word of a document.
    pub fn windows(&self, words: &[usize], rng: &mut Rng) -> Vec<Window> {
        let window = |(at, &pivot): (usize, &usize)| {
            let near = at.saturating_sub(WINDOW)..words.len().min(at + WINDOW + 1);
            let mut targets = Vec::with_capacity(2 * WINDOW * (1 + NEGATIVES));
            for other in near.filter(|&other| other != at) {
                targets.push((words[other], true));
                targets.extend((0..NEGATIVES).map(|_| (self.draw(rng), false)));
            }
            Window { pivot, targets }
        };
        words.iter().enumerate().map(window).collect()
    }
}

/// A word, and words that truly stand near it or were drawn as noise.
pub struct Window {
    pub pivot: usize,
    pub targets: Vec<(usize, bool)>,
}

/// The loss of one prediction, and its derivative by the score.
fn judge(score: f32, near: bool) -> (f64, f32) {
    let sign = if near { 1.0 } else { -1.0 };
    let right = sigmoid(sign * score);
    (-f64::from(right.ln()), sign * (right - 1.0))
}

/// Two vectors for each word.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WordVectors {
    #[serde(with = "packed")]
    pub pivots: Array2<f32>,
    #[serde(with = "packed")]
    pub targets: Array2<f32>,
}

impl WordVectors {
    /// Steps the word vectors down the gradient, a window at a time. Returns the summed loss, and
    /// its gradient by the document's vector.
    pub fn learn(
        &mut self,
        windows: &[Window],
        document: ArrayView1<f32>,
        rate: f32,
    ) -> (f64, Array1<f32>) {
        let (mut loss, mut total) = (0.0, Array1::zeros(document.len()));
        for window in windows {
            let context = &self.pivots.row(window.pivot) + &document;
            let mut gradient = Array1::zeros(document.len());
            for &(word, near) in &window.targets {
                let mut target = self.targets.row_mut(word);
                let (cost, slope) = judge(context.dot(&target), near);
                loss += cost;
                gradient.scaled_add(slope, &target);
                target.scaled_add(-rate * slope, &context);
            }
            self.pivots.row_mut(window.pivot).scaled_add(-rate, &gradient);
            total += &gradient;
        }
        (loss, total)
    }
}

/// A document's windows under fixed word vectors, where only its own vector is left to learn.
pub struct Frozen<'a> {
    targets: &'a Array2<f32>,
    /// Each prediction's target, its truth, and the pivot's part of its score.
    predictions: Vec<(usize, bool, f32)>,
}

impl<'a> Frozen<'a> {
    pub fn new(vectors: &'a WordVectors, windows: &[Window]) -> Self {
        let mut predictions = Vec::new();
        for window in windows {
            let pivot = vectors.pivots.row(window.pivot);
            let score = |&(word, near)| (word, near, pivot.dot(&vectors.targets.row(word)));
            predictions.extend(window.targets.iter().map(score));
        }
        predictions.sort_by_key(|&(word, ..)| word);
        Self { targets: &vectors.targets, predictions }
    }

    /// The gradient of the summed loss by the document's vector.
    pub fn gradient(&self, document: ArrayView1<f32>) -> Array1<f32> {
        let mut gradient = Array1::zeros(document.len());
        for same in self.predictions.chunk_by(|a, b| a.0 == b.0) {
            let target = self.targets.row(same[0].0);
            let shift = target.dot(&document);
            let slope = same.iter().map(|&(_, near, score)| judge(score + shift, near).1).sum();
            gradient.scaled_add(slope, &target);
        }
        gradient
    }
}

/// A document as a softmax-weighted sum of the topic vectors.
pub struct Mixture {
    pub shares: Array1<f32>,
    pub vector: Array1<f32>,
    log_shares: Array1<f32>,
}

impl Mixture {
    pub fn new(weights: &Array1<f32>, topics: &Array2<f32>) -> Self {
        let shifted = weights - weights.fold(f32::MIN, |most, &weight| most.max(weight));
        let log_shares = &shifted - shifted.exp().sum().ln();
        let shares = log_shares.exp();
        let mut vector = Array1::zeros(topics.ncols());
        for (&share, topic) in shares.iter().zip(topics.rows()) {
            vector.scaled_add(share, &topic);
        }
        Self { shares, vector, log_shares }
    }

    /// `lambda (1 - alpha)`, with `alpha = 1 / n`: under 1, so that few topics take a document.
    fn sparsity(&self, lambda: f32) -> f32 {
        lambda * (1.0 - 1.0 / self.shares.len() as f32)
    }

    /// The negative Dirichlet log likelihood of the shares.
    pub fn dirichlet(&self, lambda: f32) -> f64 {
        f64::from(self.sparsity(lambda) * self.log_shares.sum())
    }

    /// The gradient by the weights of the whole loss, given the words' gradient by the vector.
    pub fn gradient(
        &self,
        topics: &Array2<f32>,
        by_vector: &Array1<f32>,
        lambda: f32,
    ) -> Array1<f32> {
        let by_share = topics.dot(by_vector);
        let words = (&by_share - by_share.dot(&self.shares)) * &self.shares;
        words + (1.0 - &self.shares * self.shares.len() as f32) * self.sparsity(lambda)
    }
}
