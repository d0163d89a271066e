//! Learned encoders, which turn a document into a short dense vector.
//!
//! A model names its words by their text, so it outlives the store's term ids.

pub mod autoencoder;
pub mod lda2vec;
mod lexicon;
pub mod matrix;
#[cfg(test)]
mod samples;

pub use lexicon::Lexicon;

/// Why a model cannot be trained.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// There is too little to learn from.
    #[error("training needs at least {FEWEST_DOCUMENTS} documents that share words, and found {0}")]
    TooFewDocuments(usize),
    /// An option is out of its range.
    #[error("{0}")]
    BadOption(&'static str),
    /// The loss overflowed.
    #[error("training diverged: try a lower rate")]
    Diverged,
}

const FEWEST_DOCUMENTS: usize = 5;

fn require(condition: bool, rule: &'static str) -> Result<(), Error> {
    condition.then_some(()).ok_or(Error::BadOption(rule))
}

/// A finished epoch of training.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// The stage of training.
    pub stage: &'a str,
    /// The epochs done in this stage.
    pub epoch: usize,
    /// The epochs that this stage takes.
    pub epochs: usize,
    /// The epoch's mean loss, in the stage's own measure.
    pub loss: f64,
}

/// Hears of each finished epoch.
pub type Observer<'a> = &'a mut dyn FnMut(Progress);

/// Runs the epochs of a stage. `run` gets the epoch's number, from 0, and returns its loss.
fn run_stage(
    stage: &str,
    epochs: usize,
    observer: Observer,
    mut run: impl FnMut(usize) -> f64,
) -> Result<(), Error> {
    for epoch in 0..epochs {
        let loss = run(epoch);
        if !loss.is_finite() {
            return Err(Error::Diverged);
        }
        observer(Progress { stage, epoch: epoch + 1, epochs, loss });
    }
    Ok(())
}

fn sigmoid(x: f32) -> f32 {
    // The clamp keeps the result off 0 and 1, whose logarithms the losses take.
    1.0 / (1.0 + (-x.clamp(-30.0, 16.0)).exp())
}
