//! Hands the caller everything that it must store.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Granule, Kind, Op, Operation, Place, Reason, Scratch, State, Tree, granule::Times};
use crate::{
    document::{DocId, GranuleId},
    vector::Vocabulary,
};

/// All that changed in a tree since it was last asked.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// The granules that are new or different. Undoing a merge brings a retired one back.
    pub granules: Vec<(GranuleId, Granule)>,
    /// The granules that ended, each with its successors, which may have ended in their turn.
    pub retired: Vec<(GranuleId, Vec<GranuleId>)>,
    /// What kind each of those was.
    pub ended: FxHashMap<GranuleId, Kind>,
    /// The documents that are new or have moved.
    pub places: Vec<(DocId, Place)>,
    /// The operations, in order.
    pub log: Vec<Operation>,
    /// The counters as they now are.
    pub state: State,
}

#[derive(Default)]
pub(super) struct Pending {
    pub touched: Vec<GranuleId>,
    pub moved: Vec<DocId>,
    pub retired: Vec<(GranuleId, Vec<GranuleId>)>,
    pub ended: FxHashMap<GranuleId, Kind>,
    pub log: Vec<Operation>,
    /// Whether a text was removed.
    pub removed: bool,
}

impl Tree {
    /// Takes the changes since the last call. Once they are stored, the stored tree passes
    /// [`check`](super::check()).
    pub fn take_changes(&mut self, scratch: &mut Scratch, vocabulary: &Vocabulary) -> Changes {
        for (pinned, granule) in std::mem::take(&mut self.vacated) {
            if !self.pinned_docs.contains(&pinned) {
                self.release_followers(pinned, granule);
            }
        }
        self.prune();
        self.drop_stale_postings();
        scratch.profiles.retain(|id, _| self.nodes.get(*id).is_some());
        if self.pending.removed {
            self.outdate_lost_words(vocabulary);
        }
        self.announce();
        let Pending { mut touched, mut moved, retired, ended, log, .. } =
            std::mem::take(&mut self.pending);
        touched.retain(|&id| self.nodes.get(id).is_some());
        touched.sort_unstable();
        touched.dedup();
        self.date(&touched);
        self.describe(scratch, &touched, vocabulary);
        touched.iter().for_each(|&id| self.nodes[id].touched = false);

        moved.sort_unstable();
        moved.dedup();
        moved.retain(|&doc| self.docs.get(doc).is_some());
        moved.extend(moved.iter().flat_map(|&doc| self.reprints_of(doc)).collect::<Vec<_>>());
        moved.sort_unstable();
        moved.dedup();
        Changes {
            granules: touched.into_iter().map(|id| (id, self.nodes[id].record.clone())).collect(),
            retired,
            ended,
            places: moved.into_iter().map(|doc| (doc, self.place(doc))).collect(),
            log,
            state: self.state.clone(),
        }
    }

    /// Gives each new topic a `create` entry, whichever operation made it.
    fn announce(&mut self) {
        let created = self.pending.log.iter().filter(|operation| operation.op == Op::Create);
        let created: FxHashSet<_> = created.map(|operation| operation.granule).collect();
        for id in self.pending.touched.clone() {
            let Some(node) = self.nodes.get_mut(id) else { continue };
            let was_topic = std::mem::replace(&mut node.was_topic, node.record.kind.is_topic());
            if node.was_topic && !was_topic && !created.contains(&id) {
                self.log(Op::Create, id, &[], Reason::Parted);
            }
        }
    }

    fn place(&self, doc: DocId) -> Place {
        let place = self.docs[doc].place;
        Place { granule: self.docs[place.duplicate_of.unwrap_or(doc)].place.granule, ..place }
    }

    /// Works out the spans of these granules, children before their parents.
    pub(super) fn date(&mut self, ids: &[GranuleId]) {
        let mut ids = ids.to_vec();
        ids.sort_by_cached_key(|&id| Reverse(self.lineage(id).count()));
        for id in ids {
            let mut times = Times::default();
            for doc in self.held_by(id) {
                self.reprints_of(doc).chain([doc]).for_each(|copy| times.add(self.docs[copy].time));
            }
            self.nodes[id].children.iter().for_each(|&child| times.merge(self.nodes[child].times));
            let node = &mut self.nodes[id];
            (node.times, node.record.span) = (times, times.span());
        }
    }
}
