//! Which words mean much the same, in Chinese and in English. `tools/meaning_table.py` derives the
//! table, and `docs/algorithm.md` credits its sources.

use super::{TermId, Vector, Vocabulary};
use crate::text::WordHash;

/// In order of a term's hash: the low four bytes of that, and two of its sense, little-endian.
static TABLE: &[u8] = include_bytes!("meaning.bin");
/// Hashes are spread evenly, so a term's entry is within this many of where its own suggests.
const DRIFT: usize = 512;

/// In a vector for filing, the terms below this are senses, and a word's number is raised by it.
pub const SENSES: TermId = 1 << 13;
/// The senses that a document keeps, and their share of its vector's squared length.
const KEPT: usize = 24;
const SENSE_SHARE: f32 = 0.2;
/// Senses count in full from this squared weight, so that one known word does not stand for a text.
const WELL_KNOWN: f32 = 0.3;

/// What a term shares with its synonyms and translations; 0 for nothing.
pub(super) fn sense(term: WordHash) -> u16 {
    let (entries, hash) = (TABLE.as_chunks::<6>().0, term.bits() as u32);
    let guess = ((u64::from(hash) * entries.len() as u64) >> 32) as usize;
    let near = &entries[guess.saturating_sub(DRIFT)..entries.len().min(guess + DRIFT)];
    let found =
        near.binary_search_by_key(&hash, |&[a, b, c, d, ..]| u32::from_le_bytes([a, b, c, d]));
    found.map_or(0, |at| u16::from_le_bytes([near[at][4], near[at][5]]))
}

impl Vocabulary {
    /// A document's vector as the tree compares it. Where the collection has both languages, senses
    /// stand beside its words.
    pub fn for_filing(&self, words: &Vector) -> Vector {
        let mut vector = match self.is_mixed() {
            true => {
                let own = words
                    .iter()
                    .map(|(term, weight)| (term + SENSES, weight * (1.0 - SENSE_SHARE).sqrt()));
                self.senses(words).into_iter().chain(own).collect()
            }
            false => words.shifted(SENSES),
        };
        (vector.names, vector.chinese) = (words.names, words.chinese);
        vector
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

    fn senses(&self, words: &Vector) -> Vec<(TermId, f32)> {
        let senses = words.iter().map(|(term, weight)| (self.usage(term).sense.into(), weight));
        let mut sums: Vec<(TermId, f32)> = senses.filter(|entry| entry.0 > 0).collect();
        sums.sort_by_key(|entry| entry.0);
        sums.dedup_by(|next, first| {
            first.1 += if next.0 == first.0 { next.1 } else { 0.0 };
            next.0 == first.0
        });
        sums.sort_by(|a, b| b.1.total_cmp(&a.1));
        sums.truncate(KEPT);
        let square = sums.iter().map(|entry| entry.1 * entry.1).sum::<f32>().max(WELL_KNOWN);
        sums.iter_mut().for_each(|entry| entry.1 *= (SENSE_SHARE / square).sqrt());
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_found_where_it_lies_and_translations_share_a_sense() {
        let entries = TABLE.as_chunks::<6>().0;
        for (at, &[a, b, c, d, low, high]) in entries.iter().enumerate() {
            let guess = (u64::from(u32::from_le_bytes([a, b, c, d])) * entries.len() as u64) >> 32;
            assert!(
                at.abs_diff(guess as usize) < DRIFT
                    && TermId::from(u16::from_le_bytes([low, high])) < SENSES
            );
        }
        let [chinese, english, other] =
            ["地震", "earthquak", "足球"].map(|term| sense(WordHash::of(term)));
        assert!(chinese > 0 && chinese == english && chinese != other);
    }
}
