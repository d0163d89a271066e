//! Ends a batch: brings spans, descriptions and counts up to date, and hands over the log.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Op, Operation, ROOT, Reason, Scratch, Span, Tree};
use crate::{document::GranuleId, vector::Vocabulary};

/// What was done to a tree since it was last asked.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// The granules that ended, each with its successors, which may have ended in their turn.
    pub retired: Vec<(GranuleId, Vec<GranuleId>)>,
    /// What kind each of those was.
    pub ended: FxHashMap<GranuleId, Kind>,
    /// The operations, in order.
    pub log: Vec<Operation>,
}

#[derive(Default)]
pub(super) struct Pending {
    pub touched: Vec<GranuleId>,
    pub retired: Vec<(GranuleId, Vec<GranuleId>)>,
    pub ended: FxHashMap<GranuleId, Kind>,
    pub log: Vec<Operation>,
    /// The documents that have been examined.
    pub effort: u32,
    /// The postings were made afresh, so the stored ones are to go.
    pub reposted: bool,
}

impl Tree {
    /// Takes what was done since the last call. Once it is [saved](Self::save), the stored tree passes
    /// [`check`](super::check()).
    pub fn take_changes(&mut self, scratch: &mut Scratch, vocabulary: &Vocabulary) -> Changes {
        for (pinned, granule) in std::mem::take(&mut self.vacated) {
            if !self.state.pinned.contains(&pinned) {
                self.release_followers(pinned, granule);
            }
        }
        self.prune();
        self.drop_stale_postings();
        self.announce();
        let mut touched = std::mem::take(&mut self.pending.touched);
        touched.retain(|&id| self.nodes.get(id).is_some());
        touched.sort_unstable();
        touched.dedup();
        self.date(&touched);
        self.describe(scratch, &touched, vocabulary);
        for id in touched {
            let node = &mut self.nodes[id];
            (node.touched, node.has_lost) = (false, false);
            match node.record.name {
                Some(_) => self.state.named.insert(id),
                None => self.state.named.remove(&id),
            };
        }
        self.keep_profiles(scratch);
        self.move_reprints();
        let Pending { retired, ended, log, reposted, .. } = std::mem::take(&mut self.pending);
        self.pending.reposted = reposted;
        Changes { retired, ended, log }
    }

    /// Counts the granules by kind, and gives each new topic a `create` entry, whichever operation made it.
    fn announce(&mut self) {
        let created = self.pending.log.iter().filter(|operation| operation.op == Op::Create);
        let created: FxHashSet<_> = created.map(|operation| operation.granule).collect();
        for id in self.pending.touched.clone() {
            let Some(node) = self.nodes.get_mut(id).filter(|_| id != ROOT) else { continue };
            let (kind, was) = (node.record.kind, node.counted_as.replace(node.record.kind));
            self.state.recount(was, Some(kind));
            if kind.is_topic() && !was.is_some_and(Kind::is_topic) && !created.contains(&id) {
                self.log(Op::Create, id, &[], Reason::Parted);
            }
        }
    }

    /// Has reprints follow their originals, which is done once for all of a batch's moves.
    fn move_reprints(&mut self) {
        let changed = self.docs.changed().into_iter();
        let originals = changed.filter(|&id| self.docs.get(id).is_some_and(|doc| doc.reprints > 0));
        for original in Vec::from_iter(originals) {
            let home = |doc: &super::Doc| (doc.place.granule, doc.topic);
            let now = home(&self.docs[original]);
            let left = self.reprints_of(original).filter(|&copy| home(&self.docs[copy]) != now);
            for copy in Vec::from_iter(left) {
                let copy = &mut self.docs[copy];
                (copy.place.granule, copy.topic) = now;
            }
        }
    }

    /// Works out the spans of these granules, children before their parents.
    fn date(&mut self, ids: &[GranuleId]) {
        let mut ids = ids.to_vec();
        ids.sort_by_cached_key(|&id| Reverse(self.lineage(id).count()));
        for id in ids {
            let node = &self.nodes[id];
            let held = match node.held_may_be_less {
                true => Span::covering(self.held_by(id).filter_map(|doc| self.span_of(doc))),
                false => node.held,
            };
            let below = node.children.iter().filter_map(|&child| self.nodes[child].record.span);
            let (span, node) = (Span::covering(below.chain(held)), &mut self.nodes[id]);
            (node.record.span, node.held, node.held_may_be_less) = (span, held, false);
        }
    }
}
