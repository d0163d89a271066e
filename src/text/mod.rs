//! Text to terms: normalise, segment, drop function words, stem and count.

mod abbreviations;
mod analysis;
mod capitals;
mod class;
mod dictionary;
mod fingerprint;
mod function_words;
mod hash;
mod noise;
mod normalise;
mod passages;
mod segment;
mod sentences;
pub mod tokens;
mod units;
mod wording;

pub use abbreviations::abbreviations;
pub use analysis::{Analysis, Analyzer};
pub use class::{Class, Rank};
pub use dictionary::{BadLine, Words};
pub use fingerprint::Fingerprint;
pub use function_words::is_function_word;
pub(crate) use hash::WordHash;
pub use normalise::{is_han, is_traditional, is_unsafe, normalise, unwrap_lines};
pub use passages::{passages, without_label};
pub use segment::{is_letter, stem};
pub use sentences::sentences;
pub use wording::{Relation, Wording};

/// Raise this when the same text is analysed differently. Stores then index their texts again.
pub const VERSION: u32 = 3;

#[cfg(test)]
mod tests;
