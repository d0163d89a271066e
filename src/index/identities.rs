//! Finding stored documents by their text or their key.

use std::collections::BTreeSet;

use crate::{document::DocId, id_map::IdMap, store::Identity};

/// It includes the batch that is being gathered.
#[derive(Default)]
pub struct Identities {
    by_id: IdMap<DocId, Identity>,
    by_text: BTreeSet<(u64, DocId)>,
    /// By key, and whether it came from a file. A key may recur.
    by_key: BTreeSet<(u64, bool, DocId)>,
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

    /// Among the documents of files, or else among those that a program added. In order of id.
    pub fn with_key(&self, key: u64, has_file: bool) -> impl DoubleEndedIterator<Item = DocId> {
        let ids = self.by_key.range((key, has_file, DocId(0))..=(key, has_file, DocId(u32::MAX)));
        ids.map(|(.., id)| *id)
    }

    pub(super) fn insert(&mut self, id: DocId, identity: Identity, has_file: bool) {
        self.remove(id);
        self.by_id.insert(id, identity);
        self.by_text.insert((identity.text, id));
        self.by_key.extend(identity.key.map(|key| (key, has_file, id)));
    }

    pub(super) fn remove(&mut self, id: DocId) {
        let Some(identity) = self.by_id.remove(id) else { return };
        self.by_text.remove(&(identity.text, id));
        if let Some(key) = identity.key {
            self.by_key.remove(&(key, false, id));
            self.by_key.remove(&(key, true, id));
        }
    }
}
