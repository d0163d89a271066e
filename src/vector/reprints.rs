//! Finds the texts that share much of their wording with one, by locality-sensitive hashing.

use rustc_hash::FxHashMap;

use crate::{document::DocId, id_map::IdMap, text::Fingerprint};

/// Besides the latest text with a key, so many of the first are kept. The bound keeps a search
/// constant in time when thousands of texts share boilerplate.
const FIRST: usize = 16;

/// An index of the fingerprints of distinct texts.
#[derive(Default)]
pub struct Reprints {
    latest: FxHashMap<u32, DocId>,
    /// Only for the keys that texts share.
    first: FxHashMap<u32, Vec<DocId>>,
    prints: IdMap<DocId, Fingerprint>,
}

impl Reprints {
    /// The indexed texts that resemble this one at least so much, the closest first.
    pub fn resembling(&self, print: &Fingerprint, least: f32) -> Vec<DocId> {
        let with = |key| self.first.get(&key).into_iter().flatten().chain(self.latest.get(&key));
        let candidates = print.keys().flat_map(with);
        let mut found: Vec<_> =
            candidates.map(|&id| (print.resemblance(&self.prints[id]), id)).collect();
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
        for key in print.keys() {
            if let Some(displaced) = self.latest.insert(key, id).filter(|other| *other != id) {
                let first = self.first.entry(key).or_default();
                first.extend((first.len() < FIRST).then_some(displaced));
            }
        }
    }

    /// Takes a text out of the index.
    pub fn remove(&mut self, id: DocId) {
        for key in self.prints.remove(id).iter().flat_map(Fingerprint::keys) {
            let mut others = self.first.remove(&key).unwrap_or_default();
            others.extend(self.latest.remove(&key));
            others.retain(|other| *other != id);
            self.latest.extend(others.pop().map(|latest| (key, latest)));
            self.first.extend((!others.is_empty()).then_some((key, others)));
        }
    }
}
