//! What people's decisions forbid the automatic operations to do.

use super::{Kind, Tree, structure::Group};
use crate::document::{DocId, GranuleId};

/// Reads them from the names and pins of a tree's granules and documents.
#[derive(Clone, Copy)]
pub(super) struct Constraints<'a>(&'a Tree);

impl Tree {
    pub(super) fn constraints(&self) -> Constraints<'_> {
        Constraints(self)
    }
}

impl Constraints<'_> {
    /// Whether a person has named it, pinned it, or put something in it, so that it must not be retired.
    pub fn is_kept(self, id: GranuleId) -> bool {
        let Tree { nodes, docs, state, .. } = self.0;
        nodes[id].record.is_wanted()
            || nodes[id].children.iter().any(|&child| nodes[child].record.pinned)
            || state.pinned.iter().any(|&doc| docs[doc].place.granule == id)
    }

    /// The nearest granule at or above it that is pinned.
    fn pin(self, id: GranuleId) -> Option<GranuleId> {
        self.0.lineage(id).find(|&above| self.0.nodes[above].record.pinned)
    }

    pub fn is_fixed(self, id: GranuleId) -> bool {
        self.pin(id).is_some()
    }

    /// Whether a document may be taken out of its topic, or put in one.
    pub fn is_free(self, doc: DocId) -> bool {
        let place = self.0.docs[doc].place;
        if place.is_held() || self.0.vectors.get(doc).is_none_or(|vector| vector.is_empty()) {
            return false;
        }
        let holder = &self.0.nodes[place.granule].record;
        let named_event = holder.kind == Kind::Event && holder.name.is_some();
        !named_event && !self.is_fixed(place.granule) && !self.would_empty_named(place.granule, 1)
    }

    /// Whether taking so many texts from a granule would leave nothing in a named one.
    pub fn would_empty_named(self, id: GranuleId, distinct: u32) -> bool {
        let mut records = self.0.lineage(id).map(|above| &self.0.nodes[above].record);
        records.any(|record| record.name.is_some() && record.distinct == distinct)
    }

    pub fn may_merge(self, topic: GranuleId, other: Group) -> bool {
        let other = match other {
            Group::Lone(doc) => return self.is_free(doc),
            Group::Granule(other) => other,
        };
        // A document that a person moved in would draw its old topic in after it.
        let Tree { docs, state, .. } = self.0;
        let bridged = state.pinned.iter().any(|&doc| [topic, other].contains(&docs[doc].topic));
        !bridged
            && self.pin(topic) == self.pin(other)
            && !(self.must_survive(topic) && self.must_survive(other))
    }

    pub fn must_survive(self, topic: GranuleId) -> bool {
        self.is_kept(topic) || self.would_empty_named(topic, self.0.nodes[topic].record.distinct)
    }
}
