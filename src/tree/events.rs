//! Refines a topic into its events.

use super::{Kind, Op, Reason, Scratch, Tree, correspond::correspond};
use crate::document::{DAY, DocId, GranuleId};

/// In an undated story this large and with this mean cosine, the words that all share are the
/// happening, and only chance would be left without them.
const LARGE: usize = 64;
const UNIFORM: f32 = 0.28;
const BURST: i64 = 3 * DAY;
/// A burst stands out with one in this many of a story's documents, unless another has as many as this.
const SHARE: usize = 8;
const RIVAL: usize = 4;

impl Tree {
    /// Whether some documents were published in one burst of a few days, but for strays.
    fn is_one_burst(&self, documents: &[DocId]) -> bool {
        let mut times: Vec<i64> = documents.iter().filter_map(|&doc| self.docs[doc].time).collect();
        times.sort_unstable();
        let all = times.len();
        let mut take_largest = || {
            let bursts = (0..times.len())
                .map(|at| at..times.partition_point(|time| *time <= times[at] + BURST));
            bursts.max_by_key(|burst| burst.len()).map_or(0, |burst| times.drain(burst).count())
        };
        let (first, second) = (take_largest(), take_largest());
        // Where two bursts are nearly all of it, even a small one is no accident of dating.
        let both = second > 1 && 2 * second >= first && 4 * (first + second) >= 3 * all;
        first * SHARE >= all && second < RIVAL.max(first / 2) && !both
    }

    /// Clusters a topic's documents afresh. Events that a person has touched are left as they are.
    pub(super) fn refine(&mut self, scratch: &mut Scratch, topic: GranuleId) {
        let (kept, old): (Vec<GranuleId>, Vec<_>) =
            self.nodes[topic].children.iter().partition(|&&event| self.is_kept(event));
        let documents = self.nodes[topic].documents.iter().copied();
        let free = |&doc: &DocId| {
            let place = self.docs[doc].place;
            !place.is_held() && !kept.contains(&place.granule)
        };
        let documents: Vec<DocId> = documents.filter(free).collect();
        let mut level = self.params.events_within(self.is_one_burst(&documents));
        if documents.len() > LARGE && documents.iter().all(|&doc| self.docs[doc].time.is_none()) {
            self.set_query(scratch, &documents);
            level.local = scratch.query.cohesion() < UNIFORM;
        }
        let mut events = self.cluster(scratch, &documents, level);
        if events.len() <= 1 && kept.is_empty() {
            for event in old {
                self.retire(event, topic);
                self.log(Op::Prune, event, &[topic], Reason::OnlyChild);
            }
            return self.set_kind(topic, Kind::TopicEvent);
        }
        self.set_kind(topic, Kind::Topic);
        for lone in events
            .extract_if(.., |event| event.len() == 1 && self.copies(event[0]) == 1)
            .collect::<Vec<_>>()
        {
            self.move_document(lone[0], topic);
        }

        let items = events
            .iter()
            .enumerate()
            .flat_map(|(at, event)| event.iter().map(move |&doc| (at, doc)));
        let items = items.map(|(at, doc)| (self.docs[doc].place.granule, at, self.copies(doc)));
        let found = correspond(events.len(), items.filter(|item| item.0 != topic));
        let (mut ids, mut born) = (Vec::new(), Vec::new());
        for (at, event) in events.iter().enumerate() {
            let id = found.ids[at].unwrap_or_else(|| self.create(topic, Kind::Event));
            match (found.ids[at], found.sources[at]) {
                (None, None) => born.push(id),
                (None, Some(source)) => {
                    _ = self.log(Op::Split, source, &[id], Reason::Apart { parts: 2 })
                }
                _ => {}
            }
            event.iter().for_each(|&doc| self.move_document(doc, id));
            ids.push(id);
        }
        if !born.is_empty() {
            self.log(Op::Refine, topic, &born, Reason::Events { events: ids.len() as u32 });
        }
        for (event, at) in found.ended {
            self.retire(event, ids[at]);
            self.log(Op::Generalize, ids[at], &[event], Reason::OneEvent);
        }
    }
}
