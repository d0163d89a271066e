//! Parts of a branch that stand for all of it, chosen without loading the rest.

use super::{Kind, Node, similarity::spread};
use crate::document::{DocId, GranuleId};

/// About `count` originals from all over a branch, in proportion.
pub fn sample<'a>(
    node: &impl Fn(GranuleId) -> &'a Node,
    id: GranuleId,
    count: usize,
) -> Vec<DocId> {
    let top = node(id);
    if top.record.kind != Kind::Theme {
        return spread(&top.documents, count).collect();
    }
    let (all, mut seen) = (top.record.distinct.max(1) as usize, 0);
    let mut share = |size: usize| {
        seen += size;
        seen * count / all - (seen - size) * count / all
    };
    let mut found = Vec::from_iter(spread(&top.documents, share(top.documents.len())));
    for &child in &top.children {
        match share(node(child).record.distinct as usize) {
            0 => {}
            count => found.extend(sample(node, child, count)),
        }
    }
    found
}

/// Takes the same share of the topics and loose documents of each theme in a branch: the newest.
pub(super) struct Quota {
    most: u64,
    all: u64,
    /// What rounding has left over, in parts of `all`.
    carried: u64,
}

impl Quota {
    /// For about `most` of a theme's texts.
    pub fn new(most: u32, theme: &Node) -> Self {
        Self { most: most.into(), all: theme.record.distinct.max(most).into(), carried: 0 }
    }

    /// As much again for a theme within.
    pub fn renewed(&self, theme: &Node) -> Self {
        Self::new(self.most as u32, theme)
    }

    /// How many of some to pass over.
    fn older(&mut self, count: usize) -> usize {
        let due = self.carried + count as u64 * self.most;
        self.carried = due % self.all;
        count - (due / self.all) as usize
    }

    /// A theme's newest loose documents, and its newest topics with all its sub-themes.
    pub fn newest<'a>(
        &mut self,
        theme: &'a Node,
    ) -> (&'a [DocId], impl Iterator<Item = GranuleId> + use<'a>) {
        let documents = &theme.documents[self.older(theme.documents.len())..];
        let mut older = self.older(theme.children.len() - theme.themes.len());
        let children = theme.children.iter().copied().filter(move |child| {
            let passed_over = older > 0 && theme.themes.binary_search(child).is_err();
            older -= usize::from(passed_over);
            !passed_over
        });
        (documents, children)
    }
}
