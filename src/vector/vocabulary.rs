//! The words of a collection, and how many texts hold each.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Count, Counts, TermId, bursts::Calendar, meaning};
use crate::text::{Analysis, Class, WordHash, is_han};

/// Stands for a word that has no number yet.
const NEW: TermId = TermId::MAX;
/// A language counts from one text in this many.
const MIXED: u32 = 50;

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
    ids: FxHashMap<WordHash, TermId>,
    usages: Vec<Usage>,
    /// The counted texts in Chinese, and in other languages.
    documents: [u32; 2],
    pub(super) calendar: Calendar,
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

/// All that weighing asks of a term, together so that it is one load from memory.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub frequency: u32,
    /// The texts that have it in the title or the lead.
    pub prominent: u32,
    pub class: Class,
    /// 1 for Chinese, -1 for another script, and 0 for a figure.
    script: i8,
    /// What it shares with its synonyms and translations; 0 for nothing.
    pub sense: u16,
}

impl Vocabulary {
    /// An empty one, with room for so many words.
    pub fn with_capacity(words: usize) -> Self {
        let mut vocabulary = Self::default();
        vocabulary.ids.reserve(words);
        vocabulary.usages.reserve(words);
        vocabulary
    }

    /// A document's counts, numbering the words that are new. Frequencies do not change.
    pub fn intern(&mut self, analysis: &Analysis) -> Counts {
        let mut counts = self.numbered(analysis);
        for (nth, count) in counts.iter_mut().enumerate().filter(|(_, count)| count.term == NEW) {
            let found = analysis.term(nth);
            count.term = self.append(found.word, found.class());
        }
        counts.into_iter().collect()
    }

    /// The counts that [`Self::intern`] would give, with the vocabulary left as it is.
    pub fn lookup(&self, analysis: &Analysis) -> Counts {
        let mut counts = self.numbered(analysis);
        let new = counts.iter_mut().filter(|count| count.term == NEW);
        new.zip(self.len() as TermId..).for_each(|(count, term)| count.term = term);
        counts.into_iter().collect()
    }

    /// The number here of another vocabulary's term, which is added if need be.
    pub fn adopt(&mut self, from: &Self, term: TermId) -> TermId {
        let word = from.word(term);
        self.id(word).unwrap_or_else(|| self.append(word, from.class(term)))
    }

    /// The loop does nothing but look up, so that its cache misses overlap.
    fn numbered(&self, analysis: &Analysis) -> Vec<Count> {
        let count = |(hash, [body, title, lead]): (_, [u32; 3])| Count {
            lead,
            term: self.ids.get(&hash).copied().unwrap_or(NEW),
            body,
            title,
        };
        analysis.tallies().map(count).collect()
    }

    /// The number of a term.
    pub fn id(&self, word: &str) -> Option<TermId> {
        self.ids.get(&WordHash::of(word)).copied()
    }

    pub(super) fn usage(&self, term: TermId) -> Usage {
        self.usages.get(term as usize).copied().unwrap_or_default()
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
        self.usage(term).class
    }

    /// Whether two terms are known to mean much the same.
    pub fn same_sense(&self, a: TermId, b: TermId) -> bool {
        self.usage(a).sense > 0 && self.usage(a).sense == self.usage(b).sense
    }

    /// Those of a term's synonyms that are in the other language.
    pub fn translations(&self, term: TermId) -> Vec<TermId> {
        let mut others = self.synonyms(self.word(term));
        others.retain(|&other| self.usage(other).script != self.usage(term).script);
        others
    }

    /// The other terms that mean much the same as one, in either language.
    pub fn synonyms(&self, word: &str) -> Vec<TermId> {
        let sense = meaning::sense(WordHash::of(word));
        (0..self.len() as TermId)
            .filter(|&term| sense > 0 && self.usage(term).sense == sense && self.word(term) != word)
            .collect()
    }

    /// Whether enough of the counted texts are in each language for stories to have both.
    pub fn is_mixed(&self) -> bool {
        self.documents.iter().all(|&texts| texts > 0 && texts * MIXED >= self.document_count())
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.usages.len()
    }

    /// Whether there is no term.
    pub fn is_empty(&self) -> bool {
        self.usages.is_empty()
    }

    /// The number of counted texts that hold a term.
    pub fn df(&self, term: TermId) -> u32 {
        self.usage(term).frequency
    }

    /// The number of counted texts.
    pub fn document_count(&self) -> u32 {
        self.documents.iter().sum()
    }

    /// The number of counted texts in the language of this one. A word is rare or common among
    /// those: every English word is rare in a Chinese collection.
    pub(super) fn peers(&self, counts: &Counts) -> u32 {
        self.documents[self.language(counts)]
    }

    pub(super) fn language(&self, counts: &Counts) -> usize {
        let sample = counts.iter().step_by(counts.len() / 16 + 1);
        usize::from(sample.map(|count| i32::from(self.usage(count.term).script)).sum::<i32>() < 0)
    }

    /// Adds a text to the frequencies.
    pub fn count(&mut self, counts: &Counts, time: Option<i64>) {
        self.shift(counts, time, 1);
    }

    /// Takes a counted text out of the frequencies.
    pub fn discount(&mut self, counts: &Counts, time: Option<i64>) {
        self.shift(counts, time, -1);
    }

    fn shift(&mut self, counts: &Counts, time: Option<i64>, by: i32) {
        if let Some(time) = time {
            self.calendar.shift(
                counts.iter().filter(|count| count.is_prominent()).map(|count| count.term),
                time,
                by as i16,
            );
        }

        let language = self.language(counts);
        self.documents[language] = self.documents[language].saturating_add_signed(by);
        for count in counts.iter() {
            if let Some(Usage { frequency, prominent, .. }) =
                self.usages.get_mut(count.term as usize)
            {
                *frequency = frequency.saturating_add_signed(by);
                *prominent = prominent.saturating_add_signed(by * i32::from(count.is_prominent()));
            }
        }
    }

    /// The entries of these numbers, to store.
    pub fn entries(&self, terms: Range<TermId>) -> Vec<Word> {
        terms
            .map(|term| Word { text: self.word(term).to_owned(), class: self.class(term) })
            .collect()
    }

    /// Appends stored entries, which take the next numbers.
    pub fn extend(&mut self, words: &[Word]) {
        let first = self.len() as TermId;
        let hashes: Vec<_> = words.iter().map(|word| WordHash::of(&word.text)).collect();
        // A short loop for each table, so that its cache misses overlap.
        self.ids.extend(hashes.iter().copied().zip(first..));
        let senses: Vec<_> = hashes.into_iter().map(meaning::sense).collect();
        words
            .iter()
            .zip(senses)
            .for_each(|(word, sense)| self.describe(&word.text, word.class, sense));
    }

    fn append(&mut self, word: &str, class: Class) -> TermId {
        let (term, hash) = (self.len() as TermId, WordHash::of(word));
        self.ids.insert(hash, term);
        self.describe(word, class, meaning::sense(hash));
        term
    }

    fn describe(&mut self, word: &str, class: Class, sense: u16) {
        self.spellings.text.push_str(word);
        self.spellings.ends.push(self.spellings.text.len() as u32);
        let script = match word.starts_with(is_han) {
            true => 1,
            false => -i8::from(word.starts_with(char::is_alphabetic)),
        };
        self.usages.push(Usage { frequency: 0, prominent: 0, class, script, sense });
    }
}
