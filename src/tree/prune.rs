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
        let whole = |child: &GranuleId| size > 0 && self.nodes[*child].record.size == size;
        let only_child = node.children.iter().copied().find(whole);
        if size <= 1 && !self.is_kept(id) && only_child.is_none() {
            // Children go first. One that a person wants keeps its parent too.
            node.children.clone().into_iter().for_each(|child| self.prune_one(child));
            if self.nodes[id].children.is_empty() {
                self.retire(id, parent);
                self.log(Op::Prune, id, &[parent], Reason::TooSmall { size });
            }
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
        node.record.is_wanted()
            || node.children.iter().any(|&child| self.nodes[child].record.pinned)
            || self.state.pinned.iter().any(|&doc| self.docs[doc].place.granule == id)
    }

    /// Whether it or a granule above it is pinned.
    pub(super) fn is_fixed(&self, id: GranuleId) -> bool {
        self.lineage(id).any(|above| self.nodes[above].record.pinned)
    }

    /// Whether the automatic operations may take a document out of its topic, or put it in one.
    pub(super) fn is_free(&self, doc: DocId) -> bool {
        let entry = &self.docs[doc];
        if entry.place.is_held() || self.vectors.get(doc).is_none_or(|vector| vector.is_empty()) {
            return false;
        }
        let holder = &self.nodes[entry.place.granule].record;
        let named_event = holder.kind == Kind::Event && holder.name.is_some();
        !named_event
            && !self.is_fixed(entry.place.granule)
            && !self.would_empty_named(entry.place.granule, 1)
    }

    /// Whether taking so many texts from a granule would leave nothing in a named one.
    pub(super) fn would_empty_named(&self, id: GranuleId, distinct: u32) -> bool {
        let mut records = self.lineage(id).map(|above| &self.nodes[above].record);
        records.any(|record| record.name.is_some() && record.distinct == distinct)
    }
}
