//! Refines a topic into its events.

use super::{
    Kind, Op, Params, Reason, Scratch, Tree, communities::Item, linkage::OPEN, partition::Partition,
};
use crate::{
    document::{DocId, GranuleId},
    tuning::THIN,
};

impl Tree {
    /// In a thin archive, puts each lone text with one of the largest events if only its date kept it out.
    fn gather_strays(&self, scratch: &mut Scratch, events: &mut Vec<Vec<DocId>>) {
        let level = Params { time: false, ..self.params }.events();
        for at in (1..events.len()).rev() {
            if let [stray] = events[at][..]
                && self.vectors[stray].setting(&self.clock).pace < THIN
                && let open = Vec::from_iter(0..at.min(OPEN))
                && let Some(home) = self.continued(scratch, &[stray], &open, events, level)
            {
                events.swap_remove(at);
                events[home].push(stray);
            }
        }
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
        let mut events = self.cluster(scratch, &documents, self.params.events_within());
        self.gather_strays(scratch, &mut events);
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
