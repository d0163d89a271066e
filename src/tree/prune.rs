//! Dissolves granules that no longer stand on their own, unless a person wants them.

use super::{Kind, Op, ROOT, Reason, Tree};
use crate::document::GranuleId;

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
        if size <= 1 && !self.constraints().is_kept(id) && only_child.is_none() {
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
            if !self.constraints().is_kept(pruned) {
                self.retire(pruned, heir);
                self.log(Op::Prune, pruned, &[heir], Reason::OnlyChild);
            }
        }
    }
}
