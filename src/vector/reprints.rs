//! Finds the texts that share much of their wording with one, by locality-sensitive hashing.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{document::DocId, text::Fingerprint};

/// Of the texts with one of a fingerprint's keys, the latest that are compared. The bound keeps a
/// search constant in time when thousands of texts share boilerplate.
pub const BUCKET: usize = 16;

/// An index of some texts' fingerprints, in memory.
#[derive(Default)]
pub struct Reprints {
    buckets: FxHashMap<u32, SmallVec<[DocId; 2]>>,
    prints: FxHashMap<DocId, Fingerprint>,
}

impl Reprints {
    /// The indexed texts that resemble this one at least so much, the closest first.
    pub fn resembling(&self, print: &Fingerprint, least: f32) -> Vec<DocId> {
        let buckets = print.keys().filter_map(|key| self.buckets.get(&key));
        let candidates = buckets.flat_map(|bucket| bucket.iter().rev().take(BUCKET));
        let scored = candidates.map(|id| (print.resemblance(&self.prints[id]), *id));
        closest(scored, least).into_iter().map(|(_, id)| id).collect()
    }

    pub fn insert(&mut self, id: DocId, print: &Fingerprint) {
        self.prints.insert(id, print.clone());
        print.keys().for_each(|key| self.buckets.entry(key).or_default().push(id));
    }
}

/// The candidates whose resemblance is at least so much, each once and the closest first.
pub fn closest(scored: impl Iterator<Item = (f32, DocId)>, least: f32) -> Vec<(f32, DocId)> {
    let mut found = Vec::from_iter(scored.filter(|(resemblance, _)| *resemblance >= least));
    found.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    found.dedup();
    found
}
