//! Text to terms: normalise, segment, drop function words, stem and count.

mod analysis;
mod class;
mod dictionary;
mod fingerprint;
mod function_words;
mod hash;
mod normalise;
mod segment;

pub use analysis::{Analysis, Analyzer, Term};
pub use class::{Class, Rank};
pub use dictionary::{BadLine, Words};
pub use fingerprint::Fingerprint;
pub use function_words::is_function_word;
pub(crate) use hash::WordHash;
pub use normalise::{is_han, normalise};
pub use segment::stem;

#[cfg(test)]
mod tests;
