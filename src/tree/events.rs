//! Refines a topic into its events.

use super::{Kind, Op, Reason, Scratch, Tree, correspond::correspond};
use crate::document::{DAY, DocId, GranuleId};

const BURST: i64 = 3 * DAY;
/// Among fewer documents than this, half is as good as most.
const FEW: usize = 6;

impl Tree {
    /// Whether most of some documents were published within a few days.
    fn is_one_burst(&self, documents: &[DocId]) -> bool {
        let mut times: Vec<i64> = documents.iter().filter_map(|&doc| self.docs[doc].time).collect();
        times.sort_unstable();
        let most = (times.len() / 2 + usize::from(times.len() >= FEW)).max(1);
        times.windows(most).any(|run| run[most - 1] - run[0] <= BURST)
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
        let level = self.params.events_within(self.is_one_burst(&documents));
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
