//! Feature words, and the inverted index of them.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::vector::Vector;

/// The features of a long document.
const MOST_FEATURES: usize = 20;
/// The share of a short document's words that are features.
const SHORT_SHARE: f32 = 0.8;
/// Only the commonest features are clustered, which bounds the work. Rarer ones are not hot.
const MOST_WORDS: usize = 8000;
/// In a window of fewer documents, two that share a word are evidence enough. Otherwise three.
const SMALL_WINDOW: usize = 200;

/// Chooses the features of documents.
pub struct Features {
    /// In a small window, the only candidates: the words that its documents share. Most words
    /// occur just once there, and would crowd out those that can cluster.
    shared: Option<FxHashSet<u32>>,
}

impl Features {
    /// From the documents of a window.
    pub fn new(window: &[Vector]) -> Self {
        let terms = window.iter().flat_map(Vector::iter).map(|(term, _)| term);
        Self { shared: (window.len() < SMALL_WINDOW).then(|| terms.duplicates().collect()) }
    }

    /// A document's weightiest terms.
    pub fn of(&self, document: &Vector) -> Vec<u32> {
        let mut terms: Vec<_> = document.iter().collect();
        terms.retain(|(term, _)| self.shared.as_ref().is_none_or(|shared| shared.contains(term)));
        terms.sort_by(|a, b| b.1.total_cmp(&a.1));
        let count = MOST_FEATURES.min((SHORT_SHARE * document.len() as f32).ceil() as usize);
        terms.iter().take(count).map(|&(term, _)| term).collect()
    }
}

/// The features worth clustering, numbered from the commonest.
pub struct Index {
    /// Each word's term.
    pub terms: Vec<u32>,
    /// Each word's documents.
    pub postings: Vec<Vec<usize>>,
    /// Each document's words.
    pub documents: Vec<Vec<usize>>,
}

impl Index {
    pub fn new(features: &[Vec<u32>]) -> Self {
        let mut postings = FxHashMap::<u32, Vec<usize>>::default();
        for (document, terms) in features.iter().enumerate() {
            terms.iter().for_each(|&term| postings.entry(term).or_default().push(document));
        }
        let fewest = if features.len() < SMALL_WINDOW { 2 } else { 3 };
        let mut words: Vec<_> =
            postings.into_iter().filter(|word| word.1.len() >= fewest).collect();
        words.sort_unstable_by_key(|(term, documents)| (Reverse(documents.len()), *term));
        let (terms, postings): (_, Vec<_>) = words.into_iter().take(MOST_WORDS).unzip();
        let mut documents = vec![Vec::new(); features.len()];
        for (word, holders) in postings.iter().enumerate() {
            holders.iter().for_each(|&document| documents[document].push(word));
        }
        Self { terms, postings, documents }
    }

    /// The N of the probabilities. A small window counts as part of a larger one, or else a story
    /// that fills it would carry no information.
    pub fn population(&self) -> f32 {
        self.documents.len().max(SMALL_WINDOW) as f32
    }
}
