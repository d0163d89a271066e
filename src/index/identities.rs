//! Finding stored documents by their text or their key.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::{document::DocId, id_map::IdMap, store::Identity};

/// It includes the batch that is being gathered.
#[derive(Default)]
pub struct Identities {
    by_id: IdMap<DocId, Identity>,
    by_text: BTreeSet<(u64, DocId)>,
    /// The documents that a program added. A file's keys mean something only within that file.
    by_key: FxHashMap<u64, DocId>,
}

impl Identities {
    pub fn of(&self, id: DocId) -> Option<Identity> {
        self.by_id.get(id).copied()
    }

    pub fn count(&self) -> usize {
        self.by_id.len()
    }

    /// In order of id.
    pub fn with_text(&self, text: u64) -> impl DoubleEndedIterator<Item = DocId> {
        self.by_text.range((text, DocId(0))..=(text, DocId(u32::MAX))).map(|(_, id)| *id)
    }

    pub fn added_with_key(&self, key: u64) -> Option<DocId> {
        self.by_key.get(&key).copied()
    }

    pub(super) fn insert(&mut self, id: DocId, identity: Identity, has_file: bool) {
        self.remove(id);
        self.by_id.insert(id, identity);
        self.by_text.insert((identity.text, id));
        self.by_key.extend(identity.key.filter(|_| !has_file).map(|key| (key, id)));
    }

    pub(super) fn remove(&mut self, id: DocId) {
        let Some(identity) = self.by_id.remove(id) else { return };
        self.by_text.remove(&(identity.text, id));
        if let Some(key) = identity.key.filter(|key| self.added_with_key(*key) == Some(id)) {
            self.by_key.remove(&key);
        }
    }
}
