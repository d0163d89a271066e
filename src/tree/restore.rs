//! Making a tree's tables from its granules and its documents' places alone, as a backup has them.

use super::{Granule, Kind, Node, Place, ROOT, Tree};
use crate::{
    document::{DocId, GranuleId},
    vector::Vector,
};

impl Tree {
    /// Fills an empty tree with granules that pass [`check`](super::check()). Their documents follow.
    pub fn restore_outline(&mut self, granules: Vec<(GranuleId, Granule)>) {
        let outline = Vec::from_iter(granules.iter().map(|(id, it)| (*id, it.parent, it.kind)));
        for (id, record) in granules {
            self.state.named.extend(record.name.is_some().then_some(id));
            self.nodes.insert(id, Box::new(Node::stored(record)));
        }
        for &(id, parent, kind) in outline.iter().filter(|(id, ..)| *id != ROOT) {
            self.adopt(parent, id, kind);
            self.nodes[parent].examined_width += 1;
            self.state.recount(None, Some(kind));
        }
        for (id, _, kind) in outline {
            if kind != Kind::Event && self.wants_examining(id, super::settle::AT_REST) {
                self.state.unsettled.insert(id);
            }
        }
    }

    /// Puts a document back in its place. A reprint has no vector, and comes after its original.
    pub fn restore(&mut self, id: DocId, time: Option<i64>, place: Place, vector: Vector) {
        self.enter(id, time, place);
        self.state.pinned.extend(place.pinned.then_some(id));
        match place.duplicate_of {
            Some(original) => self.list_reprint(id, original),
            None => {
                self.set_vector(id, vector);
                self.list(id, place.granule);
                self.post(id);
            }
        }
    }
}
