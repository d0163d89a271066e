//! The terms and the index, against the texts that they were made from.

use rustc_hash::FxHashMap;

use super::Audit;
use crate::{
    error::Result,
    store::{
        keys::{COLUMNS, POSTINGS, PREFIXES, TEXTS, WORD_FORMS},
        postings::{Indexed, column_word},
        records::{Identity, Terms},
    },
    text::tokens::WORD,
};

impl Audit<'_> {
    pub(super) fn index(&mut self) -> Result<()> {
        let (snapshot, mut numbers) = (self.snapshot, FxHashMap::default());
        let hash = xxhash_rust::xxh3::xxh3_64;
        snapshot.scan(WORD_FORMS, 0..=u64::MAX)?.for_each(|key, word| {
            numbers.insert(hash(word), key as u32);
            self.table(PREFIXES.name).add(key as u32, 1);
            Ok(())
        })?;
        // No posting has this, so a word that the dictionary lacks is noticed.
        let number = |word: &str| numbers.get(&hash(word.as_bytes())).copied().unwrap_or(WORD);
        self.count("its words", numbers.values().all(|word| *word <= snapshot.meta.last_word));
        snapshot.for_each_text(|id, text| {
            let Terms { identity, cuts, .. } = snapshot.terms(id)?;
            let same = identity == Identity::of(&text.clone().unpack(None)?);
            self.require(same, || format!("the text of {id} does not match its terms"));
            self.table(TEXTS.table.name).add(id.0, -1);
            for (name, _) in text.fields().filter(|(name, _)| *name != "title") {
                self.table(COLUMNS.name).add((number(&column_word(name)), id.0), 1);
            }
            let tokens = Indexed { id, text, tokens: Err(cuts), present: true }.take_tokens()?;
            let (mut words, index) = (tokens.words(), self.table(POSTINGS.name));
            for &(term, at) in &tokens.occurrences {
                let term =
                    if term == WORD { number(words.next().unwrap_or_default()) } else { term };
                index.add((term, id.0, at.0), 1);
            }
            Ok(())
        })?;
        let index = self.table(POSTINGS.name);
        snapshot.for_each_occurrence(|term, id, at| index.add((term, id.0, at.0), -1))?;
        for key in snapshot.scan(COLUMNS, 0..=u64::MAX)?.keys() {
            key.map(|key| self.table(COLUMNS.name).add(((key >> 32) as u32, key as u32), -1))?;
        }
        let mut prefixes = snapshot.scan(PREFIXES, 0..=u64::MAX)?.keys();
        prefixes.try_for_each(|key| key.map(|key| self.table(PREFIXES.name).add(key as u32, -1)))
    }
}
