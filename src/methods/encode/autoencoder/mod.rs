//! A stacked autoencoder: pre-trained as restricted Boltzmann machines, then fine-tuned whole.

mod adam;
mod network;
mod train;

use ndarray::{Array1, Array2, Axis};
use serde::{Deserialize, Serialize};

use super::{Lexicon, matrix};
use network::Layer;
pub use train::{Options, Report};

/// A document's words and their weights.
pub type Weighted<'a> = Vec<(&'a str, f32)>;

/// A document's non-zero inputs.
type Row = Vec<(usize, f32)>;

/// Documents in a matrix product. Fewer leave the cores waiting for memory.
const BATCH: usize = 256;

/// A trained autoencoder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Autoencoder {
    lexicon: Lexicon,
    layers: Vec<Layer>,
    /// The mean code of the training documents.
    mean: Array1<f32>,
}

impl Autoencoder {
    /// Forgets the words that `keep` refuses.
    pub fn retain_words(&mut self, keep: impl Fn(&str) -> bool) {
        self.lexicon.retain(keep);
    }

    /// The width of each layer, from the input to the code.
    pub fn widths(&self) -> Vec<usize> {
        let hidden = self.layers.iter().map(|layer| layer.hidden.len());
        [self.lexicon.words().len()].into_iter().chain(hidden).collect()
    }

    /// Whether the parts fit together. Check a model that was read from disk before using it.
    pub fn is_sound(&self) -> bool {
        let widths = self.widths();
        widths.last() == Some(&self.mean.len())
            && self.layers.iter().zip(widths.windows(2)).all(|(layer, pair)| {
                layer.weights.shape() == pair && layer.visible.len() == pair[0]
            })
    }

    /// A centred unit code for each document, or zeros if it has no known word.
    pub fn encode(&self, documents: &[Weighted]) -> Array2<f32> {
        let rows: Vec<_> = documents.iter().map(|words| scaled(&self.lexicon, words)).collect();
        let mut codes = self.codes(&rows);
        matrix::centre(&mut codes, &self.mean);
        codes
    }

    fn codes(&self, rows: &[Row]) -> Array2<f32> {
        let mut codes = Array2::zeros((rows.len(), self.mean.len()));
        for (rows, mut codes) in rows.chunks(BATCH).zip(codes.axis_chunks_iter_mut(Axis(0), BATCH))
        {
            codes.assign(&network::encode(&self.layers, dense(rows, self.lexicon.words().len())));
        }
        for (row, mut code) in rows.iter().zip(codes.rows_mut()) {
            if row.is_empty() {
                code.fill(0.0);
            }
        }
        codes
    }
}

/// Min-max scales a document's known words. The minimum is 0, the weight of a word that it lacks.
fn scaled(lexicon: &Lexicon, words: &Weighted) -> Row {
    let known = words.iter().filter_map(|&(word, weight)| Some((lexicon.number(word)?, weight)));
    let mut row: Row = known.filter(|&(_, weight)| weight > 0.0).collect();
    let most = row.iter().fold(0.0, |most, &(_, weight)| weight.max(most));
    row.iter_mut().for_each(|(_, weight)| *weight /= most);
    row
}

fn dense(rows: &[Row], width: usize) -> Array2<f32> {
    let mut batch = Array2::zeros((rows.len(), width));
    for (row, mut values) in rows.iter().zip(batch.rows_mut()) {
        row.iter().for_each(|&(word, weight)| values[word] = weight);
    }
    batch
}

#[cfg(test)]
mod tests;
