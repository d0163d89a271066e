//! Documents arriving and leaving.

use super::{
    Kind, Op, Place, ROOT, Reason, Tree,
    structure::{Doc, Group},
};
use crate::{
    document::{DocId, GranuleId},
    vector::Vector,
};

/// With more reprints than this, the newest succeeds a removed original rather than the oldest.
/// Removing them all in order would otherwise re-point the rest each time.
const FEW_REPRINTS: usize = 64;

impl Tree {
    /// Files a distinct text. One with an empty vector is held by the root.
    pub fn insert(&mut self, id: DocId, time: Option<i64>, vector: Vector) {
        self.admit(id, time, vector, Place::default());
        match self.vacated.remove(&id).filter(|&granule| self.nodes.get(granule).is_some()) {
            Some(granule) => {
                self.attach(id, granule);
                self.set_pinned(id, true);
            }
            None => self.file(id),
        }
        self.postings.add(id, &self.docs[id].vector);
        self.count_arrival();
    }

    /// Files a near-copy, which goes wherever its original goes and counts only in sizes.
    pub fn insert_reprint(&mut self, id: DocId, time: Option<i64>, original: DocId) {
        let Some(found) = self.docs.get(original).filter(|_| original != id) else {
            return self.insert(id, time, Vector::default());
        };
        let original = found.place.duplicate_of.unwrap_or(original);
        let place = Place { duplicate_of: Some(original), ..Place::default() };
        self.admit(id, time, Vector::default(), place);
        self.reprints.entry(original).or_default().insert(id);
        self.transfer(None, Some(self.docs[original].place.granule), 1, 0);
        if let Some(granule) =
            self.vacated.remove(&id).filter(|&granule| self.nodes.get(granule).is_some())
        {
            self.move_document(original, granule);
            self.set_pinned(original, true);
        }
        self.house_reprints(original);
    }

    fn admit(&mut self, id: DocId, time: Option<i64>, vector: Vector, place: Place) {
        self.remove(id);
        self.docs.insert(id, Doc { vector, time, place, topic: ROOT });
        self.pending.moved.push(id);
    }

    /// Removes a document. If it had reprints, returns the one that takes over its vector and place.
    pub fn remove(&mut self, id: DocId) -> Option<DocId> {
        let place = self.docs.get(id)?.place;
        if let Some(original) = place.duplicate_of {
            self.take_reprint(original, id);
            self.docs.remove(id);
            self.transfer(Some(self.docs[original].place.granule), None, 1, 0);
            return None;
        }
        self.detach(id);
        self.pending.removed = true;
        for above in self.lineage(place.granule).collect::<Vec<_>>() {
            self.outdate(above);
        }
        let removed = self.docs.remove(id)?;
        if self.leaders.remove(&id) {
            self.vacated.insert(id, place.granule);
        }
        let mut rest = self.reprints.remove(&id)?;
        let heir = if rest.len() <= FEW_REPRINTS { rest.pop_first() } else { rest.pop_last() }?;
        rest.iter().for_each(|&reprint| self.docs[reprint].place.duplicate_of = Some(heir));
        if !rest.is_empty() {
            self.reprints.insert(heir, rest);
        }
        self.postings.add(heir, &removed.vector);
        self.docs[heir] = Doc { time: self.docs[heir].time, ..removed };
        self.attach(heir, place.granule);
        self.pending.moved.push(heir);
        if place.pinned {
            self.leaders.insert(heir);
        }
        Some(heir)
    }

    fn take_reprint(&mut self, original: DocId, reprint: DocId) {
        let rest = self.reprints.entry(original).or_default();
        rest.remove(&reprint);
        if rest.is_empty() {
            self.reprints.remove(&original);
        }
    }

    /// Finds a place for a document that has none: beside one that a person placed, in a topic, or
    /// loose in a theme.
    pub(super) fn file(&mut self, doc: DocId) {
        if self.docs[doc].vector.is_empty() {
            return self.attach(doc, ROOT);
        }
        self.aim(&[doc]);
        let near = self.near(doc);
        let best = self.best_story(&near, 0.0);
        if let Some(leader) = self.leader(best.map_or(0.0, |(_, similarity)| similarity)) {
            self.docs[doc].place.follows = Some(leader);
            return self.attach(doc, self.docs[leader].place.granule);
        }
        let granule = match best {
            Some(best) => self.open(best, &near),
            None => self.route(ROOT),
        };
        self.attach(doc, granule);
    }

    /// The neighbours of the probe's document, from outside its topic.
    pub(super) fn near(&mut self, doc: DocId) -> Vec<DocId> {
        let mut near = self.neighbours(self.docs[doc].topic);
        near.retain(|&other| other != doc);
        near
    }

    pub(super) fn best_story(&self, near: &[DocId], least: f32) -> Option<(Group, f32)> {
        let stories = near.iter().filter_map(|&doc| self.story_of(doc));
        self.best(stories, self.params.topics(), least)
    }

    /// The document placed by a person that the probe is most like, if it beats the best topic.
    fn leader(&self, rival: f32) -> Option<DocId> {
        let least = rival.max(self.params.events().pair);
        let scored = self.leaders.iter().map(|&doc| (doc, self.probe.dot(&self.docs[doc].vector)));
        let passing = scored.filter(|&(_, similarity)| similarity >= least);
        passing.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(doc, _)| doc)
    }

    /// The granule by which the probe's document joins a story, made if need be.
    pub(super) fn open(&mut self, (story, similarity): (Group, f32), near: &[DocId]) -> GranuleId {
        let topic = match story {
            Group::Granule(topic) => topic,
            Group::Lone(other) => {
                let threshold = self.params.topics().pair;
                self.found(other, Reason::Alike { similarity, threshold })
            }
        };
        let level = self.params.events();
        if self.kind(topic) == Kind::TopicEvent {
            if self.passing(&[&self.nodes[topic].documents], level, level.pair).is_empty() {
                self.hasten(topic);
            }
            return topic;
        }
        let inside = near.iter().filter(|&&doc| self.docs[doc].topic == topic);
        let events = inside.filter_map(|&doc| match self.docs[doc].place.granule {
            event if event != topic => Some(Group::Granule(event)),
            _ => (!self.docs[doc].place.is_held()).then_some(Group::Lone(doc)),
        });
        match self.best(events, level, 0.0) {
            Some((Group::Granule(event), _)) => event,
            Some((Group::Lone(other), similarity)) => {
                self.found(other, Reason::Alike { similarity, threshold: level.pair })
            }
            None => topic,
        }
    }

    /// Starts an event around a document that lies loose in a theme or a topic.
    fn found(&mut self, doc: DocId, reason: Reason) -> GranuleId {
        let parent = self.docs[doc].place.granule;
        let kind = if self.kind(parent) == Kind::Theme { Kind::TopicEvent } else { Kind::Event };
        let id = self.create(parent, kind);
        self.move_document(doc, id);
        self.log(Op::Create, id, &[], reason).documents.push(doc);
        id
    }

    /// A text and its reprints are an event, even with no other report.
    pub(super) fn house_reprints(&mut self, doc: DocId) {
        let Doc { place, ref vector, .. } = self.docs[doc];
        let loose = !self.kind(place.granule).is_event() && !place.is_held();
        if loose && !vector.is_empty() && self.copies(doc) > 1 {
            self.found(doc, Reason::Reprinted);
        }
    }
}
