//! Which words mean much the same, in Chinese and in English. `tools/meaning_table.py` derives the
//! table, and `docs/algorithm.md` credits its sources.

use std::sync::LazyLock;

use itertools::Itertools;

use super::{TermId, Vector, Vocabulary};
use crate::{
    text::WordHash,
    tuning::{SENSE_SHARE, WORD_SHARE},
};

/// In order of a term's hash: the low four bytes of that and two of its sense, little-endian, and
/// then its subject, at four bits a component.
static TABLE: &[u8] = include_bytes!("meaning.bin");
/// For each high half of a hash, where its entries start. A binary search would miss the cache at every step.
static DIRECTORY: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut starts = vec![0; (1 << 16) + 1];
    TABLE.as_chunks().0.iter().for_each(|entry| starts[(key(entry) >> 16) as usize + 1] += 1);
    (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
    starts
});

/// In a vector for filing, the terms below this are senses, and a word's number is raised by it.
pub const SENSES: TermId = 1 << 13;
/// The senses that a document keeps.
const KEPT: usize = 48;

/// The components of a [`Subject`].
pub const COMPONENTS: usize = 64;
/// What a text is broadly about, whatever its language: the direction of the sum of its words' vectors.
pub type Subject = [i8; COMPONENTS];

type Entry = [u8; 6 + COMPONENTS / 2];

fn key(&[a, b, c, d, ..]: &Entry) -> u32 {
    u32::from_le_bytes([a, b, c, d])
}

/// A term's entry in the table, counted from 1; 0 for none. It is stored, so a new table takes a new
/// version of the analyzer.
#[derive(Clone, Copy, Default)]
pub struct Meaning(pub u32);

impl Meaning {
    pub(super) fn of(term: &str) -> Self {
        let hash = WordHash::of(term).bits() as u32;
        let [start, end] = [0, 1].map(|next| DIRECTORY[(hash >> 16) as usize + next]);
        let found = (start..end).find(|&at| key(&TABLE.as_chunks().0[at as usize]) == hash);
        Self(found.map_or(0, |at| at + 1))
    }

    fn entry(self) -> Option<&'static Entry> {
        TABLE.as_chunks().0.get(self.0.checked_sub(1)? as usize)
    }

    /// What a term shares with its synonyms and translations; 0 for nothing.
    pub(super) fn sense(self) -> u16 {
        self.entry().map_or(0, |entry| u16::from_le_bytes([entry[4], entry[5]]))
    }
}

impl Vector {
    /// The words of a vector for filing.
    pub fn words(&self) -> Self {
        let words =
            self.iter().filter_map(|(term, weight)| Some((term.checked_sub(SENSES)?, weight)));
        let mut words: Self = words.collect();
        (words.names, words.chinese) = (self.names, self.chinese);
        words
    }
}

impl Vocabulary {
    /// A document's vector as the tree compares it. Where the collection has both languages, senses
    /// stand beside its words.
    pub fn for_filing(&self, words: &Vector) -> Vector {
        let mut vector = match self.is_mixed() {
            true => {
                let own =
                    words.iter().map(|(term, weight)| (term + SENSES, weight * WORD_SHARE.sqrt()));
                self.senses(words).into_iter().chain(own).collect()
            }
            false => words.shifted(SENSES),
        };
        (vector.names, vector.chinese) = (words.names, words.chinese);
        vector.subject = self.subject(words);
        vector
    }

    /// Only where words leave it in doubt: it would blur long texts in one language.
    fn subject(&self, words: &Vector) -> Option<Box<Subject>> {
        let need = if self.is_mixed() { 1.0 } else { words.shortness() };
        if need == 0.0 {
            return None;
        }
        let (mut sum, mut known) = ([0.0f32; COMPONENTS], 0.0f32);
        for (term, weight) in words.iter() {
            let Some(entry) = self.usage(term).meaning.entry() else { continue };
            known += weight * weight;
            // The heaviest words are the rarest, which the table knows least well.
            let (weight, steps) =
                (weight.sqrt(), entry[6..].iter().flat_map(|byte| [byte & 15, byte >> 4]));
            sum.iter_mut()
                .zip(steps)
                .for_each(|(sum, step)| *sum += weight * (f32::from(step) - 8.0));
        }
        let length = sum.iter().map(|part| part * part).sum::<f32>().sqrt();
        let scale = f32::from(i8::MAX) * (need * known.sqrt()).sqrt() / length;
        (length > 0.0).then(|| Box::new(sum.map(|part| (part * scale).round() as i8)))
    }

    /// The cosine of two documents' words, or across the languages, of their senses.
    pub fn likeness(&self, a: &Vector, b: &Vector) -> f32 {
        let senses = |words| Vector::from_iter(self.senses(words));
        if a.chinese == b.chinese || !self.is_mixed() {
            a.dot(b)
        } else {
            senses(a).dot(&senses(b))
        }
    }

    /// A sense weighs as the root of its heaviest word: agreement in several words shows one story, and
    /// one word with its synonyms only a subject. Words with no sense keep their share, or a text's
    /// commonplaces would stand in for its names.
    fn senses(&self, words: &Vector) -> Vec<(TermId, f32)> {
        let all: f32 = words.iter().map(|(_, weight)| weight).sum();
        let senses = words.iter().map(|(term, weight)| (self.sense(term).into(), weight));
        senses
            .filter(|entry| entry.0 > 0)
            .sorted_by(|a, b| b.1.total_cmp(&a.1))
            .unique_by(|entry| entry.0)
            .take(KEPT)
            .map(|(sense, weight)| (sense, (SENSE_SHARE * weight / all).sqrt()))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_order_and_translations_share_a_sense() {
        let entries: &[Entry] = TABLE.as_chunks().0;
        assert!(entries.is_sorted_by_key(key));
        assert!(
            entries
                .iter()
                .all(|entry| TermId::from(u16::from_le_bytes([entry[4], entry[5]])) < SENSES)
        );
        let [chinese, english, other] =
            ["地震", "earthquak", "足球"].map(|term| Meaning::of(term).sense());
        assert!(chinese > 0 && chinese == english && chinese != other);
    }
}
