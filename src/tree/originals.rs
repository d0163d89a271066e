//! Which copy of a text is its original.

use super::Tree;
use crate::document::DocId;

/// The least is the original: the one published first, and of equals the one that arrived first.
pub fn precedence(id: DocId, time: Option<i64>) -> (i64, DocId) {
    (time.unwrap_or(i64::MAX), id)
}

impl Tree {
    /// When a document was published.
    pub fn time(&self, id: DocId) -> Option<i64> {
        self.docs.get(id)?.time
    }

    /// Whether a document is in the tree, and is no reprint.
    pub fn is_original(&self, id: DocId) -> bool {
        self.docs.get(id).is_some_and(|doc| doc.place.duplicate_of.is_none())
    }

    /// Has a reprint and its original change places. What a person decided stays with the text.
    pub fn make_original(&mut self, id: DocId) {
        let Some(old) = self.docs[id].place.duplicate_of else { return };
        let (time, followers) = (self.time(old), self.followers(old, self.docs[old].place.granule));
        self.hand_down(old, Some(id));
        self.insert_reprint(old, time, id, &Default::default());
        for doc in followers {
            self.docs[doc].place.follows = Some(id);
        }
    }
}
