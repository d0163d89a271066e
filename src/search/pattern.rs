//! What it is for a text to have a word or a phrase.

use std::ops::Range;

use crate::text::{
    self,
    tokens::{After, Kind, Unit, units},
};

/// Units that stand side by side.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// Each with what follows it. That of the last says nothing.
    pub units: Vec<(Kind<'static>, After)>,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// As it is spelt, from the start of a word that is spelt in letters to the end of one.
    Phrase,
    /// A word, whole or inside a longer one. Its last letters may be any form of their stem.
    Word,
    /// The same, where the last letters are that stem already.
    Stem,
    /// The start of a word.
    Prefix,
}

impl Pattern {
    /// Of normalised text.
    pub fn new(text: &str, mode: Mode) -> Self {
        let owned = |Unit { kind, after, .. }| match kind {
            Kind::Word(word) => (Kind::Word(word.into_owned().into()), after),
            Kind::Chinese(c) => (Kind::Chinese(c), after),
            Kind::Sign(c) => (Kind::Sign(c), after),
        };
        Self { units: units(text).map(owned).collect(), mode }
    }

    pub fn phrase(typed: &str) -> Self {
        Self::new(&text::unwrap_lines(text::normalise(typed)), Mode::Phrase)
    }

    /// A term of the vocabulary, or an abbreviation's.
    pub fn term(term: &str) -> Self {
        Self::new(term, Mode::Stem)
    }

    pub fn is_chinese(&self) -> bool {
        self.units.iter().all(|unit| matches!(unit.0, Kind::Chinese(_)))
    }

    /// Its one word as the vocabulary has it.
    pub fn as_term(&self) -> Option<String> {
        let chinese = |unit: &(Kind, _)| if let Kind::Chinese(c) = unit.0 { Some(c) } else { None };
        match (&self.units[..], self.mode) {
            (_, Mode::Phrase | Mode::Prefix) => None,
            ([(Kind::Word(word), _)], _) => Some(self.stem(word)),
            (all, _) => all.iter().map(chinese).collect(),
        }
    }

    /// That of its last word.
    pub fn stem(&self, word: &str) -> String {
        if self.mode == Mode::Stem { word.into() } else { text::stem(word) }
    }

    fn is_at(&self, found: &[Unit]) -> bool {
        let last = self.units.len() - 1;
        let same = |(nth, ((kind, after), unit)): (usize, (&(Kind, After), &Unit))| match (
            kind, &unit.kind, self.mode,
        ) {
            _ if nth < last => *kind == unit.kind && *after == unit.after,
            (Kind::Word(start), Kind::Word(word), Mode::Prefix) => word.starts_with(&**start),
            (Kind::Word(own), Kind::Word(word), Mode::Word | Mode::Stem) => {
                own == word
                    || own.bytes().next() == word.bytes().next()
                        && text::stem(word) == self.stem(own)
            }
            _ => *kind == unit.kind,
        };
        let whole = !found[0].continues && found[last].after != After::Part;
        (whole || self.mode != Mode::Phrase) && self.units.iter().zip(found).enumerate().all(same)
    }

    /// A quick test of a normalised text, which passes if it has the pattern.
    pub fn may_be_in(&self, normalised: &str) -> bool {
        self.units.iter().all(|(kind, _)| match kind {
            Kind::Chinese(c) => normalised.contains(*c),
            Kind::Word(word) if word.len() > 3 && word.bytes().all(|b| b.is_ascii_lowercase()) => {
                normalised.contains(&word[..3])
            }
            _ => true,
        })
    }
}

/// A short text, in which to find patterns where they were written.
pub struct Passage<'a> {
    written: &'a str,
    /// Normalised, with where each of its bytes was written.
    text: String,
    origins: Vec<Range<usize>>,
}

impl<'a> Passage<'a> {
    pub fn new(written: &'a str) -> Self {
        // Chinese is simplified by the word, so it is done whole where that keeps the characters' number.
        let whole = text::normalise(written);
        let mut aligned = (whole.chars().count() == written.chars().count()).then(|| whole.chars());
        let (mut text, mut origins) = (String::with_capacity(whole.len()), Vec::new());
        for (at, c) in written.char_indices() {
            match aligned.as_mut().and_then(Iterator::next) {
                Some(own) => text.push(own),
                None => text += &text::normalise(c.encode_utf8(&mut [0; 4])),
            }
            origins.resize(text.len(), at..at + c.len_utf8());
        }
        Self { written, text, origins }
    }

    /// Where it has each of some patterns.
    pub fn places(&self, patterns: &[Pattern]) -> Vec<Vec<Range<usize>>> {
        let units = Vec::from_iter(units(&self.text));
        let short = Vec::from_iter(text::abbreviations(self.written));
        let places = |pattern: &Pattern| {
            let windows = units.windows(pattern.units.len().max(1));
            let found = windows.filter(|found| !pattern.units.is_empty() && pattern.is_at(found));
            let found = found.map(|found| {
                self.origins[found[0].at.start].start
                    ..self.origins[found[found.len() - 1].at.end - 1].end
            });
            let short = short.iter().filter(|(_, term)| pattern.as_term().as_ref() == Some(term));
            found.chain(short.map(|(at, _)| at.clone())).collect()
        };
        patterns.iter().map(places).collect()
    }
}
