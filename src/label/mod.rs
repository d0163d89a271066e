//! Names for granules, in whole phrases as people write them.
//!
//! The tree gives a granule's distinctive terms, which are stems and pieces such as 甄选. Its typical
//! documents show what those are part of, and how that is spelt: 东方甄选.

mod clause;
mod gist;
mod phrase;
pub use gist::gist;

use clause::Clause;
use phrase::Phrase;
use xxhash_rust::xxh3::Xxh3;

use crate::{
    document::{DocId, Document},
    error::Result,
    text::{self, Analyzer},
};

/// Characters of a document that stand in for a missing title.
const LEAD_CHARS: usize = 60;
const LABEL_PHRASES: usize = 3;
/// Bytes of each document to read: its opening, and more only if that shows too little.
const WINDOWS: [usize; 2] = [1200, 50_000];
/// The documents that are read for one description.
const SAMPLES: usize = 8;

/// What to call a granule.
#[derive(Clone, Default)]
pub struct Description {
    /// A few phrases; empty if none will do.
    pub label: String,
    /// All its phrases, best first.
    pub keywords: Vec<String>,
}

/// A hash of all that a description is made from. The `version` changes with the samples' texts.
pub fn key(terms: &[String], samples: &[DocId], version: u64) -> u64 {
    let mut hash = Xxh3::with_seed(version);
    terms.iter().for_each(|term| hash.update(&[term.as_bytes(), &[0]].concat()));
    samples.iter().for_each(|id| hash.update(&id.0.to_le_bytes()));
    hash.digest()
}

/// The same as [`describe`], for documents that have to be read.
pub fn describe_stored(
    analyzer: &Analyzer,
    (terms, samples): (&[String], &[DocId]),
    read: impl Fn(DocId) -> Result<Document>,
) -> Result<Description> {
    let samples = samples.iter().take(SAMPLES).map(|id| read(*id)).collect::<Result<Vec<_>>>()?;
    Ok(describe(analyzer, terms, &samples))
}

/// Describes a granule by its distinctive terms, best first, and some of its typical documents.
pub fn describe(analyzer: &Analyzer, terms: &[String], samples: &[Document]) -> Description {
    let mut keywords = Vec::new();
    for window in WINDOWS {
        let clauses = clause::read(analyzer, terms, samples, window);
        keywords = choose(analyzer, &clauses, terms.len(), samples.len());
        if keywords.len() >= LABEL_PHRASES
            || samples.iter().all(|sample| sample.text.len() <= window)
        {
            break;
        }
    }
    Description { label: keywords[..keywords.len().min(LABEL_PHRASES)].join(" · "), keywords }
}

fn choose(analyzer: &Analyzer, clauses: &[Clause], terms: usize, samples: usize) -> Vec<String> {
    let phrases = (0..terms)
        .filter_map(|rank| Phrase::grow(analyzer, clauses, rank))
        .filter(Phrase::can_stand_alone);
    let mut phrases: Vec<_> = phrases.map(|phrase| (phrase.merit(samples), phrase)).collect();
    phrases.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut chosen = Vec::<Phrase>::new();
    for (_, phrase) in phrases {
        match chosen.iter().position(|other| other.repeats(&phrase)) {
            Some(nth) if phrase.completes(&chosen[nth]) => chosen[nth] = phrase,
            Some(_) => {}
            None => chosen.push(phrase),
        }
    }
    chosen.iter().map(Phrase::spelling).collect()
}

/// A term as one of the documents spells it, for a stem is not a word.
pub fn written_form(term: &str, samples: &[Document]) -> Option<String> {
    if term.starts_with(text::is_han) {
        return Some(term.to_owned());
    }
    let texts = samples
        .iter()
        .flat_map(|sample| [sample.text.as_str()].into_iter().chain(sample.title.as_deref()));
    let mut words =
        texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() || text::is_han(c)));
    let may_be = |word: &str| {
        !word.is_ascii()
            || word.bytes().next().map(|first| first.to_ascii_lowercase()) == term.bytes().next()
    };
    let found = words.find(|word| may_be(word) && text::stem(&text::normalise(word)) == term);
    // A term with a space or a dot in it was not stemmed.
    found
        .or(Some(term).filter(|term| !term.bytes().all(|byte| byte.is_ascii_lowercase())))
        .map(String::from)
}

/// A text without its title, with which a text file's begins.
pub fn body<'a>(text: &'a str, title: &str) -> &'a str {
    text.trim_start().strip_prefix(title).unwrap_or(text)
}

/// The start of a text, on one line, for a document that has no title.
pub fn lead(text: &str) -> String {
    let mut chars =
        text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let start: String = chars.by_ref().take(LEAD_CHARS).collect();
    if chars.next().is_some() { start + "…" } else { start }
}

#[cfg(test)]
mod tests;
