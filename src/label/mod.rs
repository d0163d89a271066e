//! Names for granules, in words as people write them.

use crate::{document::Document, text};

/// Characters of a document that stand in for a missing title.
const LEAD_CHARS: usize = 60;
const LABEL_WORDS: usize = 3;

/// What to call a granule.
#[derive(Clone, Default)]
pub struct Description {
    pub label: String,
    pub keywords: Vec<String>,
}

/// Describes a granule by its distinctive terms, best first, and some of its typical documents.
pub fn describe(terms: &[String], samples: &[Document]) -> Description {
    let keywords: Vec<_> = terms.iter().filter_map(|term| written_form(term, samples)).collect();
    Description { label: keywords[..keywords.len().min(LABEL_WORDS)].join(" · "), keywords }
}

/// A term as one of the documents spells it, for a stem is not a word.
pub fn written_form(term: &str, samples: &[Document]) -> Option<String> {
    if !term.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return Some(term.to_owned());
    }
    let texts = samples.iter().flat_map(|sample| sample.title.iter().chain([&sample.text]));
    let mut words = texts.flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
    let alike = |word: &&str| word.get(..1).is_some_and(|first| first.eq_ignore_ascii_case(&term[..1]));
    words.find(|word| alike(word) && text::stem(&word.to_ascii_lowercase()) == term).map(String::from)
}

/// The start of a text, on one line, for a document that has no title.
pub fn lead(text: &str) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let start: String = chars.by_ref().take(LEAD_CHARS).collect();
    if chars.next().is_some() { start + "…" } else { start }
}
