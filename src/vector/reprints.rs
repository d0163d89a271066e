//! Finds the original of a near-copy.

use rustc_hash::FxHashMap;

use crate::{document::DocId, text::Fingerprint};

/// An index of the fingerprints of distinct texts.
#[derive(Default)]
pub struct Reprints {
    /// The latest text with each key. One is enough, as a text has several keys, and it keeps
    /// a search constant in time when thousands of texts share boilerplate.
    latest: FxHashMap<u32, DocId>,
    /// By document id, which counts up from 1.
    prints: Vec<Fingerprint>,
}

impl Reprints {
    /// The indexed text of which this is a reprint; the closest, if there are several.
    pub fn find(&self, print: &Fingerprint) -> Option<DocId> {
        let candidates = print.keys().filter_map(|key| self.latest.get(&key).copied());
        let resemblance = |id: &DocId| print.resemblance(&self.prints[id.index()]);
        candidates
            .filter(|id| print.is_reprint_of(&self.prints[id.index()]))
            .max_by(|a, b| resemblance(a).total_cmp(&resemblance(b)).then(b.cmp(a)))
    }

    /// Indexes a distinct text.
    pub fn insert(&mut self, id: DocId, print: &Fingerprint) {
        if self.prints.len() <= id.index() {
            self.prints.resize(id.index() + 1, Fingerprint::default());
        }
        self.prints[id.index()] = print.clone();
        self.latest.extend(print.keys().map(|key| (key, id)));
    }

    /// Takes a text out of the index.
    pub fn remove(&mut self, id: DocId, print: &Fingerprint) {
        for key in print.keys() {
            if self.latest.get(&key) == Some(&id) {
                self.latest.remove(&key);
            }
        }
        if let Some(stored) = self.prints.get_mut(id.index()) {
            *stored = Fingerprint::default();
        }
    }
}
