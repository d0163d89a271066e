//! Telling which stored document a record that has just been read is.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;

use crate::{document::DocId, store::Identity};

/// Stored documents that records may claim, each once.
#[derive(Default)]
pub struct Claims {
    by_identity: FxHashMap<Identity, VecDeque<DocId>>,
    /// `None` where several documents share the key, which then says nothing.
    by_key: FxHashMap<Option<u64>, Option<DocId>>,
    unclaimed: BTreeSet<DocId>,
}

impl Claims {
    pub fn offer(&mut self, id: DocId, identity: Identity) {
        self.by_identity.entry(identity).or_default().push_back(id);
        self.by_key.entry(identity.key).and_modify(|only| *only = None).or_insert(Some(id));
        self.unclaimed.insert(id);
    }

    /// Claims a document with the same key and content.
    pub fn same(&mut self, identity: Identity) -> Option<DocId> {
        let waiting = self.by_identity.get_mut(&identity)?;
        std::iter::from_fn(|| waiting.pop_front()).find(|id| self.unclaimed.remove(id))
    }

    /// The unclaimed document that alone has this key.
    pub fn with_key(&self, key: Option<u64>) -> Option<DocId> {
        self.by_key.get(&key).copied().flatten().filter(|id| self.unclaimed.contains(id))
    }

    pub fn claim(&mut self, id: DocId) {
        self.unclaimed.remove(&id);
    }

    pub fn into_unclaimed(self) -> BTreeSet<DocId> {
        self.unclaimed
    }
}
