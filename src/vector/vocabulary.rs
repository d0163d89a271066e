//! The words of a collection, and how many texts hold each.

use std::ops::Range;

use hashbrown::HashTable;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Count, Counts, TermId};
use crate::text::{Analysis, Class, is_han};

/// A vocabulary entry as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Word {
    /// The term.
    pub text: String,
    /// Its kind.
    pub class: Class,
}

/// An append-only numbering of terms, with their document frequencies. A word takes about 40 bytes.
#[derive(Clone, Default)]
pub struct Vocabulary {
    spellings: Spellings,
    /// A word is known by a 64-bit hash, since reading it to compare would double the cache misses.
    /// Among ten million words, the chance that any two collide is one in 400,000.
    ids: HashTable<(Hash, TermId)>,
    classes: Vec<Class>,
    frequencies: Vec<u32>,
    /// The counted texts in Chinese, and in other languages.
    documents: [u32; 2],
}

/// All the words, end to end.
#[derive(Clone, Default)]
struct Spellings {
    text: String,
    ends: Vec<u32>,
}

impl Spellings {
    fn range(&self, term: TermId) -> Option<Range<usize>> {
        let end = *self.ends.get(term as usize)?;
        let start = term.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        Some(start as usize..end as usize)
    }
}

/// In halves, so that an entry takes 12 bytes rather than 16.
type Hash = [u32; 2];

fn hash(word: &str) -> Hash {
    let hash = xxh3_64(word.as_bytes());
    [hash as u32, (hash >> 32) as u32]
}

fn whole([low, high]: Hash) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl Vocabulary {
    /// A document's counts, numbering the words that are new. Frequencies do not change.
    pub fn intern(&mut self, analysis: &Analysis) -> Counts {
        let terms = analysis.terms().map(|found| Count {
            term: self.id(found.word).unwrap_or_else(|| self.append(found.word, found.class())),
            body: found.body,
            title: found.title,
        });
        terms.collect()
    }

    /// A document's counts of known words only.
    pub fn lookup(&self, analysis: &Analysis) -> Counts {
        let known = analysis.terms().filter_map(|found| {
            Some(Count { term: self.id(found.word)?, body: found.body, title: found.title })
        });
        known.collect()
    }

    /// The number of a term.
    pub fn id(&self, word: &str) -> Option<TermId> {
        let hash = hash(word);
        self.ids.find(whole(hash), |entry| entry.0 == hash).map(|entry| entry.1)
    }

    /// The term of a number; empty for a number that was never given.
    pub fn word(&self, term: TermId) -> &str {
        &self.spellings.text[self.spellings.range(term).unwrap_or_default()]
    }

    /// The longer terms that contain `part`.
    pub fn containing<'a>(&'a self, part: &'a str) -> impl Iterator<Item = TermId> + 'a {
        let Spellings { text, ends } = &self.spellings;
        memchr::memmem::find_iter(text.as_bytes(), part).filter_map(|at| {
            let term = ends.partition_point(|&end| end as usize <= at) as TermId;
            let word = self.spellings.range(term)?;
            (at + part.len() <= word.end && word.len() > part.len()).then_some(term)
        })
    }

    /// A term's kind.
    pub fn class(&self, term: TermId) -> Class {
        self.classes.get(term as usize).copied().unwrap_or_default()
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.classes.len()
    }

    /// Whether there is no term.
    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    /// The number of counted texts that hold a term.
    pub fn df(&self, term: TermId) -> u32 {
        self.frequencies.get(term as usize).copied().unwrap_or(0)
    }

    /// The number of counted texts.
    pub fn documents(&self) -> u32 {
        self.documents.iter().sum()
    }

    /// The number of counted texts in the language of this one. A word is rare or common among
    /// those: every English word is rare in a Chinese collection.
    pub(super) fn peers(&self, counts: &Counts) -> u32 {
        self.documents[self.language(counts)]
    }

    fn language(&self, counts: &Counts) -> usize {
        let terms = counts.iter().step_by(counts.len() / 16 + 1).map(|count| self.word(count.term));
        let vote = |word: &str| {
            if word.starts_with(is_han) {
                1
            } else {
                -i32::from(word.starts_with(char::is_alphabetic))
            }
        };
        usize::from(terms.map(vote).sum::<i32>() < 0)
    }

    /// Adds a text to the frequencies.
    pub fn count(&mut self, counts: &Counts) {
        self.shift(counts, 1);
    }

    /// Takes a counted text out of the frequencies.
    pub fn discount(&mut self, counts: &Counts) {
        self.shift(counts, -1);
    }

    fn shift(&mut self, counts: &Counts, by: i32) {
        let language = self.language(counts);
        self.documents[language] = self.documents[language].saturating_add_signed(by);
        for count in counts.iter() {
            if let Some(frequency) = self.frequencies.get_mut(count.term as usize) {
                *frequency = frequency.saturating_add_signed(by);
            }
        }
    }

    /// The entries of these numbers, to store.
    pub fn entries(&self, terms: Range<TermId>) -> Vec<Word> {
        terms
            .map(|term| Word { text: self.word(term).to_owned(), class: self.class(term) })
            .collect()
    }

    /// Appends a stored entry, which takes the next number.
    pub fn push(&mut self, word: Word) {
        self.append(&word.text, word.class);
    }

    fn append(&mut self, word: &str, class: Class) -> TermId {
        let term = self.len() as TermId;
        let Self { spellings, ids, .. } = self;
        spellings.text.push_str(word);
        spellings.ends.push(spellings.text.len() as u32);
        let hash = hash(word);
        ids.insert_unique(whole(hash), (hash, term), |entry| whole(entry.0));
        self.classes.push(class);
        self.frequencies.push(0);
        term
    }
}
