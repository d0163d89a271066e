//! The words that a model knows.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// Words, numbered from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Lexicon {
    words: Vec<String>,
    numbers: FxHashMap<String, usize>,
}

impl Lexicon {
    /// The `limit` words that most documents have, of those in two or more.
    pub fn commonest<'a>(
        documents: impl IntoIterator<Item = impl IntoIterator<Item = &'a str>>,
        limit: usize,
    ) -> Self {
        let mut counts = FxHashMap::<&str, usize>::default();
        for document in documents {
            for word in document.into_iter().collect::<FxHashSet<_>>() {
                *counts.entry(word).or_default() += 1;
            }
        }
        let mut words: Vec<_> = counts.into_iter().filter(|&(_, count)| count > 1).collect();
        words.sort_unstable_by_key(|&(word, count)| (Reverse(count), word));
        words.iter().take(limit).map(|&(word, _)| word.to_owned()).collect::<Vec<_>>().into()
    }

    /// The words, commonest first.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// Blanks the words that `keep` refuses. The others keep their numbers.
    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.words.iter_mut().filter(|word| !keep(word)).for_each(String::clear);
        self.numbers.retain(|word, _| keep(word));
    }

    /// A word's place in [`Self::words`].
    pub fn number(&self, word: &str) -> Option<usize> {
        self.numbers.get(word).copied()
    }
}

impl From<Vec<String>> for Lexicon {
    fn from(words: Vec<String>) -> Self {
        Self { numbers: words.iter().cloned().zip(0..).collect(), words }
    }
}

impl From<Lexicon> for Vec<String> {
    fn from(lexicon: Lexicon) -> Self {
        lexicon.words
    }
}
