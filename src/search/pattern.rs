//! What it is for a text to have a word or a phrase.

use std::ops::Range;

use crate::text::{self, Analyzer, is_han};

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    /// A Chinese word, whole or inside a longer one.
    Chinese(String),
    /// Any word that is indexed under this term.
    Term(String),
    /// Normalised, with single spaces.
    Phrase(String),
}

impl Pattern {
    /// The words of something typed.
    pub fn words(analyzer: &Analyzer, typed: &str) -> Vec<Self> {
        let mut short: Vec<_> = text::abbreviations(typed).collect();
        let pattern = |word: &str| {
            let written =
                |(at, _): &(Range<usize>, _)| typed[at.clone()].eq_ignore_ascii_case(word);
            match short.iter().position(written) {
                Some(at) => Self::Term(short.remove(at).1),
                None if word.chars().all(is_han) => Self::Chinese(word.into()),
                None => Self::Term(text::stem(word)),
            }
        };
        analyzer.words(&text::normalise(typed)).into_iter().map(pattern).collect()
    }

    pub fn phrase(typed: &str) -> Self {
        Self::Phrase(flatten(typed))
    }

    /// How often a text has it.
    pub fn count(&self, text: &str) -> usize {
        match self {
            Self::Term(_) => self.places(text).len(),
            Self::Chinese(wanted) | Self::Phrase(wanted) => {
                if !wanted.chars().all(is_han) {
                    return whole(&flatten(text), wanted).count();
                }
                // Most Chinese is written as it is normalised, and that step is most of the cost.
                let count = |text: &str| memchr::memmem::find_iter(text.as_bytes(), wanted).count();
                match count(text) {
                    0 => count(&text::unwrap_lines(text::normalise(text))),
                    as_written => as_written,
                }
            }
        }
    }

    /// Where a short text has it.
    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        let folded = Folded::new(text);
        let (flat, written) = (&folded.text, |at| folded.written(at));
        match self {
            Self::Chinese(wanted) | Self::Phrase(wanted) => {
                whole(flat, wanted).map(written).collect()
            }
            Self::Term(term) => {
                let mut words = Vec::new();
                text::cut_spaced(flat, &mut |word| words.push(word));
                words.retain(|word| {
                    word.as_bytes()[0] == term.as_bytes()[0] && text::stem(word) == *term
                });
                let start = |word: &str| word.as_ptr().addr() - flat.as_ptr().addr();
                let words = words.into_iter().map(|word| start(word)..start(word) + word.len());
                // A user's dictionary makes terms of several words.
                let joined = whole(flat, term).filter(|_| !term.chars().all(text::is_letter));
                let short = text::abbreviations(text).filter(|found| found.1 == *term);
                words.chain(joined).map(written).chain(short.map(|found| found.0)).collect()
            }
        }
    }
}

/// A text as phrases are looked for in it.
pub fn flatten(text: &str) -> String {
    let mut flat = String::with_capacity(text.len());
    for word in text::unwrap_lines(text::normalise(text)).split_whitespace() {
        flat.extend([if flat.is_empty() { "" } else { " " }, word]);
    }
    flat
}

/// Where a text has another, other than as a part of a word that is spelt in letters.
fn whole<'a>(text: &'a str, wanted: &'a str) -> impl Iterator<Item = Range<usize>> {
    let in_word =
        |at| text[..at].ends_with(text::is_letter) && text[at..].starts_with(text::is_letter);
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let start =
                from + memchr::memmem::find(text.as_bytes().get(from..)?, wanted.as_bytes())?;
            let found = start..start + wanted.len();
            let stands = !wanted.is_empty() && !in_word(found.start) && !in_word(found.end);
            from =
                if stands { found.end } else { text.ceil_char_boundary(start + 1).max(start + 1) };
            if stands {
                return Some(found);
            }
        }
    })
}

/// A normalised text, with where each of its bytes was written.
struct Folded {
    text: String,
    origins: Vec<Range<usize>>,
}

impl Folded {
    fn new(written: &str) -> Self {
        // Chinese is simplified by the word, so it is done whole where that keeps the characters' number.
        let whole = text::normalise(written);
        let mut aligned = (whole.chars().count() == written.chars().count()).then(|| whole.chars());
        let mut folded = Self { text: String::new(), origins: Vec::new() };
        for (at, c) in written.char_indices() {
            match aligned.as_mut().and_then(Iterator::next) {
                _ if c.is_whitespace() => {
                    folded.text.extend((!folded.text.ends_with(' ')).then_some(' '))
                }
                Some(own) => folded.text.push(own),
                None => folded.text += &text::normalise(c.encode_utf8(&mut [0; 4])),
            }
            folded.origins.resize(folded.text.len(), at..at + c.len_utf8());
        }
        folded
    }

    fn written(&self, at: Range<usize>) -> Range<usize> {
        self.origins[at.start].start..self.origins[at.end - 1].end
    }
}
