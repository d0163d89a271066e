//! Latent Dirichlet allocation by collapsed Gibbs sampling, which gives LDA2Vec its start.

use fastrand::Rng;
use ndarray::{Array1, Array2, Zip};
use serde::{Deserialize, Serialize};

use crate::methods::encode::{Error, Observer, run_stage};

/// The prior count of each word in a topic.
const WORD_PRIOR: f32 = 0.01;
/// Rounds of expectation-maximisation that find a document's topics.
const FOLD_IN_ROUNDS: usize = 15;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lda {
    pub topics: usize,
    /// For each word, its chance in each topic that it was seen in.
    pub chances: Vec<Vec<(usize, f32)>>,
}

impl Lda {
    /// The loss shown is the negative log likelihood of a word, given all the others' topics.
    pub fn train(
        documents: &[Vec<usize>],
        (words, topics): (usize, usize),
        sweeps: usize,
        rng: &mut Rng,
        observer: Observer,
    ) -> Result<Self, Error> {
        let mut counts = Counts::new(words, topics);
        let guess = |words: &Vec<_>| words.iter().map(|_| rng.usize(..topics)).collect();
        let mut assigned: Vec<Vec<_>> = documents.iter().map(guess).collect();
        for (&word, &topic) in documents.iter().flatten().zip(assigned.iter().flatten()) {
            counts.add(word, topic, 1.0);
        }
        let tokens = documents.iter().map(Vec::len).sum::<usize>() as f64;
        run_stage("LDA", sweeps, observer, |_| {
            let documents = documents.iter().zip(&mut assigned);
            documents.map(|(words, topics)| counts.resample(words, topics, rng)).sum::<f64>()
                / tokens
        })?;
        let chances = counts.by_word.outer_iter().map(|row| {
            let seen = row.iter().enumerate().filter(|&(_, &count)| count > 0.0);
            seen.map(|(topic, count)| (topic, count * counts.scales[topic])).collect()
        });
        Ok(Self { topics, chances: chances.collect() })
    }

    /// Each topic's share of a document.
    pub fn shares(&self, words: &[usize]) -> Array1<f32> {
        let prior = 1.0 / self.topics as f32;
        let mut shares = Array1::from_elem(self.topics, prior);
        for _ in 0..FOLD_IN_ROUNDS {
            let mut counts = Array1::from_elem(self.topics, prior);
            for chances in words.iter().map(|&word| &self.chances[word]) {
                let total: f32 = chances.iter().map(|&(topic, p)| p * shares[topic]).sum();
                chances.iter().for_each(|&(topic, p)| counts[topic] += p * shares[topic] / total);
            }
            shares = &counts / counts.sum();
        }
        shares
    }
}

struct Counts {
    by_word: Array2<f32>,
    totals: Vec<f64>,
    /// The reciprocal of each topic's total, with its priors.
    scales: Array1<f32>,
}

impl Counts {
    fn new(words: usize, topics: usize) -> Self {
        let prior = WORD_PRIOR * words as f32;
        Self {
            by_word: Array2::zeros((words, topics)),
            totals: vec![prior.into(); topics],
            scales: Array1::from_elem(topics, 1.0 / prior),
        }
    }

    fn add(&mut self, word: usize, topic: usize, count: f32) {
        self.by_word[(word, topic)] += count;
        self.totals[topic] += f64::from(count);
        self.scales[topic] = 1.0 / self.totals[topic] as f32;
    }

    /// Draws a new topic for each word of a document, and returns their summed loss.
    fn resample(&mut self, words: &[usize], topics: &mut [usize], rng: &mut Rng) -> f64 {
        let size = self.totals.len();
        let mut here = Array1::from_elem(size, 1.0 / size as f32);
        topics.iter().for_each(|&topic| here[topic] += 1.0);
        let (mut odds, mut loss) = (Array1::zeros(size), 0.0);
        for (&word, topic) in words.iter().zip(topics) {
            self.add(word, *topic, -1.0);
            here[*topic] -= 1.0;
            Zip::from(&mut odds)
                .and(self.by_word.row(word))
                .and(&self.scales)
                .and(&here)
                .for_each(|odds, count, scale, here| *odds = (count + WORD_PRIOR) * scale * here);
            let total = odds.sum();
            // Most words keep their topic, and trying it first saves the scan.
            let mut left = rng.f32() * total - std::mem::take(&mut odds[*topic]);
            if left > 0.0 {
                let passed = |odds: &f32| {
                    left -= odds;
                    left <= 0.0
                };
                *topic = odds.iter().position(passed).unwrap_or(*topic);
            }
            self.add(word, *topic, 1.0);
            here[*topic] += 1.0;
            loss -= f64::from(total / words.len() as f32).ln();
        }
        loss
    }
}
