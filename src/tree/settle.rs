//! When granules are examined. Each waits until a fixed share of it has changed, so the work per
//! document is constant.

use super::{Kind, Op, ROOT, Reason, Scratch, Tree};
use crate::{
    document::{DocId, GranuleId},
    vector::Vector,
};

/// The insertions between settlings within a run.
const INTERVAL: u32 = 512;
/// Repairs set off further repairs; what is left after this many rounds waits for the next settling.
const ROUNDS: usize = 3;
/// A collection this small is cheap to re-weigh, and its frequencies are still changing quickly.
const SMALL: u32 = 1000;
/// From this size, growth changes the frequencies too little to call the filing into question.
const LARGE: u32 = 10_000;

/// A granule is examined when one part in this many has changed.
#[derive(Clone, Copy)]
struct Patience {
    topic: u32,
    theme: u32,
    /// For a theme with too many children.
    crowded: u32,
}

const IN_A_RUN: Patience = Patience { topic: 2, theme: 2, crowded: 8 };
const AT_REST: Patience = Patience { topic: 8, theme: 16, crowded: u32::MAX };

impl Tree {
    /// Repairs the granules that have changed. Call it at the end of a run or a burst.
    pub fn settle(&mut self, scratch: &mut Scratch) {
        self.settle_with(scratch, AT_REST);
    }

    pub(super) fn count_arrival(&mut self, scratch: &mut Scratch) {
        self.state.arrivals += 1;
        if self.state.arrivals >= INTERVAL {
            self.settle_with(scratch, IN_A_RUN);
        }
    }

    fn settle_with(&mut self, scratch: &mut Scratch, patience: Patience) {
        self.state.arrivals = 0;
        self.prune();
        self.settle_topics(scratch, patience.topic);
        if self.is_due(ROOT, patience.theme) {
            self.examine_theme(scratch, ROOT, true);
            // The topics that it took documents from, or brought together, settle before the lower themes.
            self.prune();
            self.settle_topics(scratch, patience.topic);
        }
        self.settle_themes(scratch, ROOT, patience);
        self.prune();
        self.unsettled.retain(|&id| {
            self.nodes
                .get(id)
                .is_some_and(|node| node.record.kind != Kind::Event && node.record.unexamined > 0)
        });
    }

    fn settle_topics(&mut self, scratch: &mut Scratch, patience: u32) {
        for _ in 0..ROUNDS {
            for id in self.unsettled.clone() {
                if self.nodes.get(id).is_some_and(|node| node.record.kind.is_topic())
                    && self.is_due(id, patience)
                {
                    self.examine_topic(scratch, id);
                }
            }
            self.prune();
        }
    }

    /// From the top down, since regrouping a theme changes those below it.
    fn settle_themes(&mut self, scratch: &mut Scratch, theme: GranuleId, patience: Patience) {
        if self.is_due(theme, patience.theme)
            || self.is_crowded(theme) && self.is_due(theme, patience.crowded)
        {
            self.examine_theme(scratch, theme, true);
        }
        for child in self.subthemes(theme) {
            if self.unsettled.contains(&child) {
                self.settle_themes(scratch, child, patience);
            }
        }
    }

    fn is_due(&self, id: GranuleId, patience: u32) -> bool {
        let record = &self.nodes[id].record;
        record.distinct > 0 && record.unexamined.saturating_mul(patience) >= record.distinct
    }

    /// Has a granule examined at the next settling.
    pub(super) fn mark_dirty(&mut self, id: GranuleId) {
        let record = &mut self.nodes[id].record;
        record.unexamined = record.unexamined.max(record.distinct);
        self.unsettled.insert(id);
        self.touch(id);
    }

    pub(super) fn mark_examined(&mut self, id: GranuleId) {
        let node = &mut self.nodes[id];
        node.record.unexamined = 0;
        node.examined_width = node.children.len();
        self.touch(id);
    }

    /// Whether the collection has changed so much in size that its vectors are out of date.
    pub fn wants_reweighing(&self) -> bool {
        let (then, now) = (self.state.weighed_at, self.nodes[ROOT].record.distinct);
        let step = if now < SMALL { then / 8 } else { then };
        self.params.reweigh && (now > then + step || now < then / 2)
    }

    /// Takes new vectors for the originals. Unless a large collection has merely grown, every
    /// granule is examined at the next settling.
    pub fn reweigh(
        &mut self,
        scratch: &mut Scratch,
        vectors: impl Iterator<Item = (DocId, Vector)>,
    ) {
        for (id, vector) in vectors {
            if self.docs.get(id).is_some_and(|doc| doc.place.duplicate_of.is_none()) {
                self.docs[id].vector = vector;
            }
        }
        self.repost();
        let to = self.nodes[ROOT].record.distinct;
        let from = std::mem::replace(&mut self.state.weighed_at, to);
        self.log(Op::Reweigh, ROOT, &[], Reason::Resized { from, to });
        if from >= LARGE && to > from {
            return;
        }
        scratch.profiles.clear();
        for id in self.nodes.ids() {
            self.mark_dirty(id);
        }
        for doc in self.docs.ids() {
            if self.params.refile && self.docs[doc].topic == ROOT && self.is_free(doc) {
                self.refile(scratch, doc, 0.0);
            }
        }
    }
}
