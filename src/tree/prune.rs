//! Dissolves granules that no longer stand on their own, unless a person wants them.

use super::{Kind, Op, ROOT, Reason, Tree};
use crate::document::{DocId, GranuleId};

impl Tree {
    pub(super) fn prune(&mut self) {
        while let Some(id) = self.shrunk.pop_last() {
            if id != ROOT && self.nodes.get(id).is_some() {
                self.prune_one(id);
            }
        }
    }

    fn prune_one(&mut self, id: GranuleId) {
        let node = &self.nodes[id];
        let (size, parent) = (node.record.size, node.record.parent);
        let only_child =
            node.children.first().copied().filter(|&child| self.nodes[child].record.size == size);
        if size == 0 || size == 1 && !self.is_kept(id) && only_child.is_none() {
            // Children go first, since the parent may not be of a kind to hold them.
            node.children.clone().into_iter().for_each(|child| self.prune_one(child));
            self.retire(id, parent);
            self.log(Op::Prune, id, &[parent], Reason::TooSmall { size });
        } else if let Some(child) = only_child {
            let is_theme = self.kind(id) == Kind::Theme;
            let (pruned, heir) = if is_theme && self.kind(child) != Kind::Theme {
                (id, parent)
            } else {
                (child, id)
            };
            if !self.is_kept(pruned) {
                self.retire(pruned, heir);
                self.log(Op::Prune, pruned, &[heir], Reason::OnlyChild);
            }
        }
    }

    /// Whether a person has named it, pinned it, or put something in it, so that it must not be retired.
    pub(super) fn is_kept(&self, id: GranuleId) -> bool {
        let node = &self.nodes[id];
        node.record.pinned
            || node.record.name.is_some()
            || node.children.iter().any(|&child| self.nodes[child].record.pinned)
            || self.leaders.iter().any(|&doc| self.docs[doc].place.granule == id)
    }

    /// Whether the automatic operations may take a document out of its topic, or put it in one.
    pub(super) fn is_free(&self, doc: DocId) -> bool {
        let entry = &self.docs[doc];
        if entry.vector.is_empty() || entry.place.is_held() {
            return false;
        }
        let holder = &self.nodes[entry.place.granule].record;
        let named_event = holder.kind == Kind::Event && holder.name.is_some();
        let pinned = self.lineage(entry.place.granule).any(|above| self.nodes[above].record.pinned);
        !named_event && !pinned && !self.would_empty_a_name(entry.place.granule, 1)
    }

    /// Whether taking so many texts from a granule would leave nothing in a named one.
    pub(super) fn would_empty_a_name(&self, id: GranuleId, distinct: u32) -> bool {
        let mut records = self.lineage(id).map(|above| &self.nodes[above].record);
        records.any(|record| record.name.is_some() && record.distinct == distinct)
    }
}
