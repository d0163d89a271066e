//! Terms to vectors: the vocabulary, raw counts, weighting, and the index of reprints.

mod bursts;
mod counts;
mod meaning;
mod names;
pub use meaning::{COMPONENTS, Meaning, SENSES, Subject};
mod reprints;
pub use names::Names;
mod sparse;
pub(crate) mod varint;
mod vocabulary;
mod weigh;

pub use bursts::{ANY as ANY_TERM, Days};
pub use counts::{Count, Counts};
pub use reprints::{BUCKET, Reprints, closest};
pub use sparse::Vector;
pub use vocabulary::{Lexicon, LexiconSink, Spellings, Totals, Usage, Vocabulary};
pub use weigh::Weights;

/// A term's number in the [`Vocabulary`], counting from 0.
pub type TermId = u32;

#[cfg(test)]
mod tests;
