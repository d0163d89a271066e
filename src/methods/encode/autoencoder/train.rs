//! The two stages of training, and the error on unseen documents.

use fastrand::Rng;
use ndarray::{Array1, Array2, Axis};
use serde::Serialize;

use super::{
    Autoencoder, BATCH, Row, Weighted,
    adam::Adam,
    dense,
    network::{self, Layer, squared_error},
    scaled,
};
use crate::methods::encode::{Error, FEWEST_DOCUMENTS, Lexicon, Observer, require, run_stage};

/// How to train an autoencoder.
#[derive(Clone, Debug)]
pub struct Options {
    /// The width of each layer, from the input to the code. With fewer words than the input
    /// takes, all shrink in proportion.
    pub layers: Vec<usize>,
    /// Epochs of contrastive divergence for each layer.
    pub pretrain_epochs: usize,
    /// Epochs of fine-tuning.
    pub epochs: usize,
    /// Adam's learning rate.
    pub rate: f32,
    /// Seeds every random choice.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            layers: vec![5000, 2500, 1200],
            pretrain_epochs: 4,
            epochs: 10,
            rate: 0.007,
            seed: 1,
        }
    }
}

impl Options {
    fn check(&self) -> Result<(), Error> {
        require((2..=8).contains(&self.layers.len()), "there must be 2 to 8 layers")?;
        let fits = |width| (1..=50_000).contains(width);
        require(self.layers.iter().all(fits), "a layer must be 1 to 50,000 wide")?;
        let weights: usize = self.layers.windows(2).map(|pair| pair[0] * pair[1]).sum();
        require(weights <= 50_000_000, "the layers may have 50 million weights at most")?;
        require(self.rate > 0.0 && self.rate <= 1.0, "the rate must be above 0, and 1 at most")
    }
}

/// What training achieved. An error is the mean square for each input.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Report {
    /// The documents trained on.
    pub trained: usize,
    /// The documents held back: a tenth.
    pub unseen: usize,
    /// The reconstruction error on the documents trained on.
    pub trained_error: f64,
    /// The reconstruction error on the unseen documents.
    pub unseen_error: f64,
    /// The error on the unseen documents of always predicting the mean.
    pub mean_error: f64,
}

impl Autoencoder {
    /// Trains on nine tenths of the documents, and tests on the rest.
    pub fn train(
        documents: &[Weighted],
        options: &Options,
        observer: Observer,
    ) -> Result<(Self, Report), Error> {
        options.check()?;
        let words = documents.iter().map(|words| words.iter().map(|&(word, _)| word));
        let lexicon = Lexicon::commonest(words, options.layers[0]);
        let mut rows: Vec<_> = documents.iter().map(|words| scaled(&lexicon, words)).collect();
        rows.retain(|row| !row.is_empty());
        if rows.len() < FEWEST_DOCUMENTS {
            return Err(Error::TooFewDocuments(rows.len()));
        }
        let mut rng = Rng::with_seed(options.seed);
        rng.shuffle(&mut rows);
        let unseen = rows.split_off(rows.len() - rows.len().div_ceil(10));

        let inputs = lexicon.words().len();
        let mut trainer = Trainer { rows, inputs, layers: Vec::new(), options, rng };
        let mean_input = trainer.mean_output();
        for width in &options.layers[1..] {
            trainer.pretrain((width * inputs).div_ceil(options.layers[0]), observer)?;
        }
        trainer.fine_tune(observer)?;

        let mean = trainer.mean_output();
        let Trainer { rows, layers, .. } = trainer;
        let rebuild =
            |batch: &Array2<f32>| network::decode(&layers, network::encode(&layers, batch.clone()));
        let report = Report {
            trained: rows.len(),
            unseen: unseen.len(),
            trained_error: error(&rows, inputs, rebuild),
            unseen_error: error(&unseen, inputs, rebuild),
            mean_error: error(&unseen, inputs, |batch| Array2::zeros(batch.dim()) + &mean_input),
        };
        Ok((Self { lexicon, layers, mean }, report))
    }
}

fn error(rows: &[Row], inputs: usize, predict: impl Fn(&Array2<f32>) -> Array2<f32>) -> f64 {
    let batches = rows.chunks(BATCH).map(|rows| dense(rows, inputs));
    let sum: f64 = batches.map(|batch| squared_error(&batch, &predict(&batch))).sum();
    sum / (rows.len() * inputs) as f64
}

struct Trainer<'a> {
    rows: Vec<Row>,
    inputs: usize,
    layers: Vec<Layer>,
    options: &'a Options,
    rng: Rng,
}

impl Trainer<'_> {
    /// The output of the layers so far, a batch at a time.
    fn outputs(&self) -> impl Iterator<Item = Array2<f32>> {
        self.rows.chunks(BATCH).map(|rows| network::encode(&self.layers, dense(rows, self.inputs)))
    }

    fn mean_output(&self) -> Array1<f32> {
        let sums = self.outputs().map(|batch| batch.sum_axis(Axis(0)));
        sums.reduce(|a, b| a + b).unwrap_or_default() / self.rows.len() as f32
    }

    /// Deals the rows' numbers into even batches: smaller ones for a small collection, which
    /// would otherwise get too few steps.
    fn deal(&mut self) -> Vec<Vec<usize>> {
        let mut order: Vec<_> = (0..self.rows.len()).collect();
        self.rng.shuffle(&mut order);
        let size = order.len().div_ceil(order.len().div_ceil(BATCH).max(8));
        order.chunks(size).map(Vec::from).collect()
    }

    /// Adds a layer, trained on the output of those below it.
    fn pretrain(&mut self, width: usize, observer: Observer) -> Result<(), Error> {
        let below = self.layers.last().map_or(self.inputs, |layer| layer.hidden.len());
        let mut data = Array2::zeros((self.rows.len(), below));
        for (mut rows, output) in data.axis_chunks_iter_mut(Axis(0), BATCH).zip(self.outputs()) {
            rows.assign(&output);
        }
        let mean = data.sum_axis(Axis(0)) / data.nrows() as f32;
        let mut layer = Layer::new(&mean, width, !self.layers.is_empty(), &mut self.rng);
        let (mut adam, mut gradient) = (Adam::new(&layer), layer.zeros_like());
        let stage = format!("pre-training layer {}", self.layers.len() + 1);
        run_stage(&stage, self.options.pretrain_epochs, observer, |_| {
            let mut loss = 0.0;
            for batch in self.deal() {
                loss += layer.contrast(&data.select(Axis(0), &batch), &mut self.rng, &mut gradient);
                adam.step(&mut layer, &gradient, self.options.rate);
            }
            loss / data.nrows() as f64
        })?;
        self.layers.push(layer);
        Ok(())
    }

    fn fine_tune(&mut self, observer: Observer) -> Result<(), Error> {
        let mut adams: Vec<_> = self.layers.iter().map(Adam::new).collect();
        let mut gradients: Vec<_> = self.layers.iter().map(Layer::zeros_like).collect();
        run_stage("fine-tuning", self.options.epochs, observer, |_| {
            let mut loss = 0.0;
            for batch in self.deal() {
                let rows: Vec<_> = batch.iter().map(|&row| self.rows[row].clone()).collect();
                let batch = dense(&rows, self.inputs);
                loss += network::backpropagate(&self.layers, batch, &mut gradients);
                for ((layer, gradient), adam) in
                    self.layers.iter_mut().zip(&gradients).zip(&mut adams)
                {
                    adam.step(layer, gradient, self.options.rate);
                }
            }
            loss / self.rows.len() as f64
        })
    }
}
