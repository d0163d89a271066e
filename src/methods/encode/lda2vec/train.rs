//! Pre-training by LDA and skip-gram, then joint training.

use fastrand::Rng;
use ndarray::{Array1, Array2};

use super::{
    Lda, Lda2Vec, MIXTURE_RATE, OPENING, numbered,
    objective::{Mixture, Noise, Window, WordVectors},
};
use crate::methods::encode::{
    Error, FEWEST_DOCUMENTS, Lexicon, Observer, matrix, require, run_stage,
};

/// How to train LDA2Vec.
#[derive(Clone, Debug)]
pub struct Options {
    /// The number of topics. The default is one for each 16 documents, from 4 to 400.
    pub topics: Option<usize>,
    /// The length of a vector.
    pub dimensions: usize,
    /// The most words to learn.
    pub words: usize,
    /// Gibbs sweeps of LDA.
    pub sweeps: usize,
    /// Epochs of skip-gram alone.
    pub pretrain_epochs: usize,
    /// Epochs of joint training.
    pub epochs: usize,
    /// The word vectors' first learning rate. It falls to nothing over each stage.
    pub rate: f32,
    /// The weight of the Dirichlet term, against the loss of one window.
    pub lambda: f32,
    /// Seeds every random choice.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            topics: None,
            dimensions: 350,
            words: 15_000,
            sweeps: 100,
            pretrain_epochs: 3,
            epochs: 10,
            rate: 0.06,
            lambda: 0.0002,
            seed: 1,
        }
    }
}

impl Options {
    /// The words that training on these documents will learn.
    pub fn lexicon(&self, documents: &[Vec<String>]) -> Lexicon {
        let openings = documents.iter().map(|words| words.iter().take(OPENING).map(String::as_str));
        Lexicon::commonest(openings, self.words)
    }

    fn check(&self) -> Result<(), Error> {
        let topics = self.topics.is_none_or(|topics| (2..=1000).contains(&topics));
        require(topics, "there must be 2 to 1,000 topics")?;
        require((2..=1024).contains(&self.dimensions), "there must be 2 to 1,024 dimensions")?;
        require((2..=50_000).contains(&self.words), "there must be 2 to 50,000 words")?;
        require(self.rate > 0.0 && self.rate <= 1.0, "the rate must be above 0, and 1 at most")?;
        require((0.0..=1.0).contains(&self.lambda), "lambda must be from 0 to 1")
    }
}

/// Word vectors to start from, each of the model's dimensions. Other words start at random.
pub type Start = [(String, Vec<f32>)];

impl Lda2Vec {
    /// Trains on one thread, since updates that race would not repeat.
    pub fn train(
        documents: &[Vec<String>],
        start: &Start,
        options: &Options,
        observer: Observer,
    ) -> Result<Self, Error> {
        options.check()?;
        let fits = start.iter().all(|(_, vector)| vector.len() == options.dimensions);
        require(fits, "the word vectors must have the model's dimensions")?;
        let lexicon = options.lexicon(documents);
        let mut documents: Vec<_> =
            documents.iter().map(|words| numbered(&lexicon, words)).collect();
        documents.retain(|words| words.len() > 1);
        if documents.len() < FEWEST_DOCUMENTS {
            return Err(Error::TooFewDocuments(documents.len()));
        }
        let rng = &mut Rng::with_seed(options.seed);
        let size = lexicon.words().len();
        let topics = options.topics.unwrap_or((documents.len() / 16).clamp(4, 400));
        let lda = Lda::train(&documents, (size, topics), options.sweeps, rng, observer)?;

        let noise = Noise::new(&documents, size);
        let mut words = first_vectors(&lexicon, start, options.dimensions, rng);
        let nothing = Array1::zeros(options.dimensions);
        run_stage("skip-gram", options.pretrain_epochs, observer, |epoch| {
            let span = (epoch, options.pretrain_epochs);
            run_epoch(&documents, &noise, span, rng, |_, windows, pace| {
                words.learn(windows, nothing.view(), pace * options.rate).0 / windows.len() as f64
            })
        })?;

        let mut weights: Vec<_> = documents.iter().map(|words| lda.shares(words).ln()).collect();
        let mut topics = first_topics(&lda, &words);
        run_stage("joint training", options.epochs, observer, |epoch| {
            run_epoch(
                &documents,
                &noise,
                (epoch, options.epochs),
                rng,
                |document, windows, pace| {
                    let rates = [options.rate, MIXTURE_RATE].map(|rate| rate * pace);
                    let weights = &mut weights[document];
                    joint_step(&mut words, &mut topics, weights, windows, options.lambda, rates)
                },
            )
        })?;

        let mut shares = Array1::zeros(lda.topics);
        for each in &weights {
            shares.scaled_add(1.0 / weights.len() as f32, &Mixture::new(each, &topics).shares);
        }
        Ok(Self { lexicon, lda, noise, words, topics, shares, lambda: options.lambda })
    }
}

/// Visits the documents in random order, and returns their mean loss. `step` gets a document's
/// number, its windows, and a pace that falls from 1 to 0 over the stage.
fn run_epoch(
    documents: &[Vec<usize>],
    noise: &Noise,
    (epoch, epochs): (usize, usize),
    rng: &mut Rng,
    mut step: impl FnMut(usize, &[Window], f32) -> f64,
) -> f64 {
    let mut order: Vec<_> = (0..documents.len()).collect();
    rng.shuffle(&mut order);
    let losses = order.iter().enumerate().map(|(done, &document)| {
        let pace = 1.0 - (epoch as f32 + done as f32 / order.len() as f32) / epochs as f32;
        step(document, &noise.windows(&documents[document], rng), pace)
    });
    losses.sum::<f64>() / order.len() as f64
}

/// One step for one document. Returns its windows' mean loss plus the Dirichlet term. The words
/// step once for each window, so they follow the sum rather than the mean.
pub(super) fn joint_step(
    words: &mut WordVectors,
    topics: &mut Array2<f32>,
    weights: &mut Array1<f32>,
    windows: &[Window],
    lambda: f32,
    [word_rate, rate]: [f32; 2],
) -> f64 {
    let mixture = Mixture::new(weights, topics);
    let (loss, by_vector) = words.learn(windows, mixture.vector.view(), word_rate);
    let by_vector = by_vector / windows.len() as f32;
    weights.scaled_add(-rate, &mixture.gradient(topics, &by_vector, lambda));
    for (share, mut topic) in mixture.shares.iter().zip(topics.rows_mut()) {
        topic.scaled_add(-rate * share, &by_vector);
    }
    loss / windows.len() as f64 + mixture.dirichlet(lambda)
}

fn first_vectors(lexicon: &Lexicon, start: &Start, width: usize, rng: &mut Rng) -> WordVectors {
    let shape = (lexicon.words().len(), width);
    let mut pivots = matrix::random(shape, 0.5 / width as f32, rng);
    for (word, vector) in start {
        let vector = ndarray::aview1(vector);
        // Files differ in scale, and the rate suits one.
        let length = vector.dot(&vector).sqrt();
        if let Some(word) = lexicon.number(word).filter(|_| length.is_normal()) {
            pivots.row_mut(word).assign(&(&vector / length));
        }
    }
    WordVectors { pivots, targets: Array2::zeros(shape) }
}

/// Each topic starts at the mean of its words, less what all topics share.
fn first_topics(lda: &Lda, words: &WordVectors) -> Array2<f32> {
    let mut topics = Array2::zeros((lda.topics, words.pivots.ncols()));
    for (chances, vector) in lda.chances.iter().zip(words.pivots.rows()) {
        chances.iter().for_each(|&(topic, p)| topics.row_mut(topic).scaled_add(p, &vector));
    }
    let mean = topics.sum_axis(ndarray::Axis(0)) / lda.topics as f32;
    topics - mean
}
