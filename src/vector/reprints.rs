//! Finds the texts that share much of their wording with one, by locality-sensitive hashing.

use rustc_hash::FxHashMap;

use crate::{document::DocId, id_map::IdMap, text::Fingerprint};

/// An index of the fingerprints of distinct texts.
#[derive(Default)]
pub struct Reprints {
    /// The latest text with each key. One is enough, as a text has several keys, and it keeps
    /// a search constant in time when thousands of texts share boilerplate.
    latest: FxHashMap<u32, DocId>,
    prints: IdMap<DocId, Fingerprint>,
}

impl Reprints {
    /// The indexed texts that resemble this one at least so much, the closest first.
    pub fn resembling(&self, print: &Fingerprint, least: f32) -> Vec<DocId> {
        let candidates = print.keys().filter_map(|key| self.latest.get(&key).copied());
        let mut found: Vec<_> =
            candidates.map(|id| (print.resemblance(&self.prints[id]), id)).collect();
        found.retain(|(resemblance, _)| *resemblance >= least);
        found.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        found.dedup();
        found.into_iter().map(|(_, id)| id).collect()
    }

    pub fn contains(&self, id: DocId) -> bool {
        self.prints.get(id).is_some()
    }

    /// Indexes a distinct text.
    pub fn insert(&mut self, id: DocId, print: &Fingerprint) {
        self.prints.insert(id, print.clone());
        self.latest.extend(print.keys().map(|key| (key, id)));
    }

    /// Takes a text out of the index.
    pub fn remove(&mut self, id: DocId) {
        for key in self.prints.remove(id).iter().flat_map(Fingerprint::keys) {
            if self.latest.get(&key) == Some(&id) {
                self.latest.remove(&key);
            }
        }
    }
}
