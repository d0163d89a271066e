//! The tree, or as much of it as fits.

use std::{cmp::Reverse, collections::BinaryHeap};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{
    document::GranuleId,
    error::Result,
    index::Indexer,
    view::{Summary, View},
};

/// Asks for the tree, or for a branch. The default is all of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GetTree {
    /// The top of the branch.
    pub id: GranuleId,
    /// Levels to go down.
    pub depth: Option<usize>,
    /// The most granules to return below the top. The largest near the top are chosen.
    pub limit: Option<usize>,
}

/// A granule with its children.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Node {
    /// The granule.
    #[serde(flatten)]
    pub granule: Summary,
    /// The documents that it holds itself, in no child.
    pub loose: u32,
    /// Largest first.
    pub children: Vec<Node>,
    /// How many children were left out.
    pub more: usize,
}

impl GetTree {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Node> {
        indexer.view(|view| {
            let top = view.resolve(self.id)?;
            node(view, top, &self.choose(view, top))
        })
    }
}

impl GetTree {
    /// Takes the whole top level, and then gives the branches a line each in turn, so that one huge
    /// theme does not fill the screen.
    fn choose(&self, view: &View, top: GranuleId) -> FxHashSet<GranuleId> {
        let (mut chosen, mut queue) =
            (FxHashSet::default(), BinaryHeap::from([(Reverse(0), 0, Reverse(top), 0)]));
        while chosen.len() <= self.limit.unwrap_or(usize::MAX)
            && let Some((Reverse(turn), _, Reverse(id), depth)) = queue.pop()
        {
            if !chosen.insert(id) || self.depth.is_some_and(|deepest| depth >= deepest) {
                continue;
            }
            for (rank, child) in view.children(id).into_iter().enumerate() {
                let size = view.snapshot.granule(child).map_or(0, |granule| granule.size);
                queue.push((
                    Reverse(if depth == 0 { 0 } else { turn + depth + rank }),
                    size,
                    Reverse(child),
                    depth + 1,
                ));
            }
        }
        chosen
    }
}

fn node(view: &View, id: GranuleId, chosen: &FxHashSet<GranuleId>) -> Result<Node> {
    let (granule, all) = (view.summary(id)?, view.children(id));
    let shown = all.iter().filter(|child| chosen.contains(child));
    let children = shown.map(|child| node(view, *child, chosen)).collect::<Result<Vec<_>>>()?;
    let below: u32 = view.snapshot.children(id).map(|(_, child)| child.size).sum();
    Ok(Node {
        loose: granule.size.saturating_sub(below),
        more: all.len() - children.len(),
        granule,
        children,
    })
}
