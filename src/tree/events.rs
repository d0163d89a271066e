//! Refines a topic into its events.

use super::{Kind, Op, Reason, Scratch, Tree, communities::Item, partition::Partition};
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
        let (kept, old): (Vec<GranuleId>, Vec<_>) = self.nodes[topic]
            .children
            .iter()
            .partition(|&&event| self.constraints().is_kept(event));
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
        let is_lone = |event: &mut Vec<DocId>| event.len() == 1 && self.copies(event[0]) == 1;
        let lone = Vec::from_iter(events.extract_if(.., is_lone).map(|lone| (lone[0], None)));
        let placed = events
            .iter()
            .zip(0..)
            .flat_map(|(event, at)| event.iter().map(move |&doc| (doc, Some(at))));
        let holder =
            |doc: DocId| Some(self.docs[doc].place.granule).filter(|&holder| holder != topic);
        let items = lone
            .into_iter()
            .chain(placed)
            .map(|(doc, part)| Item::of_part(self, doc, holder(doc), part));
        let reason = Some(Reason::Events { events: events.len() as u32 });
        self.apply(
            scratch,
            Partition { within: topic, kind: Kind::Event, items: items.collect(), reason },
        );
    }
}
