//! When granules are examined. Each waits until a fixed share of it has changed, so the work per
//! document is constant.

use std::mem::take;

use super::{Kind, Op, ROOT, Reason, Scratch, State, Tree};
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
/// From this size, growth changes the frequencies too little to be worth weighing again.
const LARGE: u32 = 10_000;
/// The documents that are examined for one commit. What else is due waits for the next.
const EFFORT: u32 = 150_000;
/// A long run examines the topics that are waiting for its end once there are so many.
const WAITING: usize = 8192;

/// A granule is examined when one part in this many has changed.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    topic: u32,
    theme: u32,
    /// For a theme with too many children.
    crowded: u32,
}

const IN_A_RUN: Patience = Patience { topic: 2, theme: 2, crowded: 8 };
pub(super) const AT_REST: Patience = Patience { topic: 8, theme: 16, crowded: u32::MAX };

impl Tree {
    /// Repairs the granules that have changed. Call it at the end of a run or a burst, with a commit
    /// after it, until it returns true.
    pub fn settle(&mut self, scratch: &mut Scratch) -> bool {
        let State { unsettled, waiting_topics, waiting_themes, .. } = &mut self.state;
        unsettled.extend(take(waiting_topics).into_iter().chain(take(waiting_themes)));
        self.pending.effort = 0;
        self.settle_with(scratch, AT_REST);
        self.pending.effort < EFFORT
    }

    /// The granules that are still to be examined.
    pub fn unsettled(&self) -> usize {
        self.state.unsettled.len()
            + self.state.waiting_topics.len()
            + self.state.waiting_themes.len()
    }

    pub(super) fn count_arrival(&mut self, scratch: &mut Scratch) {
        let State { arrivals, unsettled, waiting_topics, .. } = &mut self.state;
        *arrivals += 1;
        if *arrivals >= INTERVAL && waiting_topics.len() > WAITING {
            unsettled.append(waiting_topics);
            self.settle_with(scratch, Patience { topic: AT_REST.topic, ..IN_A_RUN });
        } else if *arrivals >= INTERVAL {
            self.settle_with(scratch, IN_A_RUN);
        }
    }

    fn settle_with(&mut self, scratch: &mut Scratch, patience: Patience) {
        self.state.arrivals = 0;
        self.prune();
        self.settle_topics(scratch, patience.topic);
        if self.is_due(ROOT, patience.theme) && self.pending.effort < EFFORT {
            self.examine_theme(scratch, ROOT, true);
            // The topics that it took documents from, or brought together, settle before the lower themes.
            self.prune();
            self.settle_topics(scratch, patience.topic);
        }
        let live = self.state.unsettled.iter().filter(|&&id| self.nodes.get(id).is_some());
        let above = Vec::from_iter(live.flat_map(|&id| self.lineage(id).skip(1)));
        self.state.unsettled.extend(above);
        self.settle_themes(scratch, ROOT, patience);
        self.prune();
        for id in take(&mut self.state.unsettled) {
            let set = match self.granule(id).map(|record| record.kind) {
                None | Some(Kind::Event) => continue,
                _ if self.wants_examining(id, patience) => &mut self.state.unsettled,
                _ if !self.wants_examining(id, AT_REST) => continue,
                Some(Kind::Theme) => &mut self.state.waiting_themes,
                _ => &mut self.state.waiting_topics,
            };
            set.insert(id);
        }
    }

    fn settle_topics(&mut self, scratch: &mut Scratch, patience: u32) {
        for _ in 0..ROUNDS {
            for id in self.state.unsettled.clone() {
                if self.nodes.get(id).is_some_and(|node| node.record.kind.is_topic())
                    && self.is_due(id, patience)
                    && self.pending.effort < EFFORT
                {
                    self.examine_topic(scratch, id);
                }
            }
            self.prune();
        }
    }

    /// From the top down, since regrouping a theme changes those below it.
    fn settle_themes(&mut self, scratch: &mut Scratch, theme: GranuleId, patience: Patience) {
        if self.wants_examining(theme, patience) && self.pending.effort < EFFORT {
            self.examine_theme(scratch, theme, true);
        }
        for child in self.subthemes(theme) {
            if self.state.unsettled.contains(&child) {
                self.settle_themes(scratch, child, patience);
            }
        }
    }

    pub(super) fn wants_examining(&self, id: GranuleId, patience: Patience) -> bool {
        match self.kind(id) {
            Kind::Theme if self.is_crowded(id) => self.is_due(id, patience.crowded),
            Kind::Theme => self.is_due(id, patience.theme),
            _ => self.is_due(id, patience.topic),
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
        self.state.unsettled.insert(id);
        self.touch(id);
    }

    pub(super) fn mark_examined(&mut self, id: GranuleId) {
        let node = &mut self.nodes[id];
        node.record.unexamined = 0;
        node.examined_width = node.children.len();
        self.touch(id);
    }

    /// Whether a small collection has changed so much in size that its vectors are out of date.
    pub fn wants_reweighing(&self) -> bool {
        let (then, now) = (self.state.weighed_at, self.nodes[ROOT].record.distinct);
        let step = if now < SMALL { then / 8 } else { then };
        self.params.reweigh && then.min(now) < LARGE && (now > then + step || now < then / 2)
    }

    /// Takes new vectors for the originals, and moves nothing.
    pub fn replace_vectors(&mut self, vectors: impl Iterator<Item = (DocId, Vector)>) {
        for (id, vector) in vectors {
            if self.vectors.get(id).is_some() {
                self.set_vector(id, vector);
            }
        }
        self.repost();
        self.all_granules().into_iter().for_each(|id| _ = self.profiles.remove(id));
    }

    /// The same, and has every granule examined at the next settling.
    pub fn reweigh(
        &mut self,
        scratch: &mut Scratch,
        vectors: impl Iterator<Item = (DocId, Vector)>,
    ) {
        self.replace_vectors(vectors);
        let to = self.nodes[ROOT].record.distinct;
        let from = std::mem::replace(&mut self.state.weighed_at, to);
        self.log(Op::Reweigh, ROOT, &[], Reason::Resized { from, to });
        scratch.profiles.clear();
        self.all_granules().into_iter().for_each(|id| self.mark_dirty(id));
        for doc in self.originals() {
            if self.params.refile && self.docs[doc].topic == ROOT && self.constraints().is_free(doc)
            {
                self.refile(scratch, doc, 0.0);
            }
        }
    }
}
