//! Finding the place for a document.

use super::{Kind, Op, ROOT, Reason, Scratch, Tree, structure::Group};
use crate::{
    document::{DocId, GranuleId},
    vector::Vector,
};

/// What the query's one document is to join.
enum Choice {
    /// A document that a person placed.
    Follow(DocId),
    /// With the similarity.
    Story((Group, f32)),
    Theme(GranuleId),
}

impl Tree {
    /// Where a document would be filed: the granule, and whether a new one would be made below that.
    pub fn locate(
        &self,
        scratch: &mut Scratch,
        time: Option<i64>,
        vector: Vector,
    ) -> (GranuleId, bool) {
        if vector.is_empty() {
            return (ROOT, false);
        }
        scratch.query.set([&vector.at(time)].into_iter(), &self.clock);
        let near = self.neighbours(scratch, ROOT);
        let group = match self.choose(scratch, &near, None) {
            Choice::Follow(pinned) => Group::Granule(self.docs[pinned].place.granule),
            Choice::Theme(theme) => Group::Granule(theme),
            Choice::Story((story @ Group::Granule(topic), _)) => {
                self.best_event(scratch, topic, &near).map_or(story, |(event, _)| event)
            }
            Choice::Story((lone, _)) => lone,
        };
        match group {
            Group::Granule(id) => (id, false),
            Group::Lone(doc) => (self.docs[doc].place.granule, true),
        }
    }

    /// The same for a reprint.
    pub fn locate_reprint(&self, original: DocId) -> (GranuleId, bool) {
        (self.docs[original].place.granule, self.lacks_event(original))
    }

    fn choose(&self, scratch: &mut Scratch, near: &[DocId], doc: Option<DocId>) -> Choice {
        let best = self.best_story(scratch, near, 0.0);
        // What was unfolded and moved does not draw its old original after it.
        let leads = |pinned: &DocId| {
            !self.docs[*pinned].place.unfolded || doc.is_none_or(|doc| doc > *pinned)
        };
        match (self.followed(scratch, near).filter(leads), best) {
            (Some(pinned), _) => Choice::Follow(pinned),
            (None, Some(story)) => Choice::Story(story),
            (None, None) => Choice::Theme(self.route(scratch, ROOT)),
        }
    }

    /// Finds a place for a document that has none: beside one that a person placed, in a topic, or
    /// loose in a theme.
    pub(super) fn file(&mut self, scratch: &mut Scratch, doc: DocId) {
        if self.vectors[doc].is_empty() {
            return self.attach(doc, ROOT);
        }
        self.set_query(scratch, &[doc]);
        let near = self.near(scratch, doc);
        let granule = match self.choose(scratch, &near, Some(doc)) {
            Choice::Follow(pinned) => {
                self.docs[doc].place.follows = Some(pinned);
                self.docs[pinned].place.granule
            }
            Choice::Story(story) => self.join(scratch, story, &near),
            Choice::Theme(theme) => theme,
        };
        self.attach(doc, granule);
    }

    /// The neighbours of the query's document, from outside its topic.
    pub(super) fn near(&self, scratch: &mut Scratch, doc: DocId) -> Vec<DocId> {
        let mut near = self.neighbours(scratch, self.docs[doc].topic);
        near.retain(|&other| other != doc);
        near
    }

    pub(super) fn best_story(
        &self,
        scratch: &Scratch,
        near: &[DocId],
        least: f32,
    ) -> Option<(Group, f32)> {
        let stories = near.iter().filter_map(|&doc| self.story_of(doc));
        self.best(scratch, stories, self.params.topics(), least)
    }

    /// The document placed by a person that the query is most like, if no other is more like it.
    /// Otherwise moving one document would draw the rest of its story after it.
    fn followed(&self, scratch: &Scratch, near: &[DocId]) -> Option<DocId> {
        self.state.pinned.first()?;
        let rivals = near.iter().filter(|&&doc| !self.docs[doc].place.is_held());
        let least = rivals
            .map(|&doc| scratch.query.dot(&self.vectors[doc]))
            .fold(self.params.events().pair(), f32::max);
        let scored =
            self.state.pinned.iter().map(|&doc| (doc, scratch.query.dot(&self.vectors[doc])));
        let passing = scored.filter(|&(_, similarity)| similarity >= least);
        passing.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(doc, _)| doc)
    }

    /// The granule by which the query's document joins a story, made if need be.
    pub(super) fn join(
        &mut self,
        scratch: &Scratch,
        (story, similarity): (Group, f32),
        near: &[DocId],
    ) -> GranuleId {
        let topic = match story {
            Group::Granule(topic) => topic,
            Group::Lone(other) => {
                let threshold = self.params.topics().pair();
                self.create_event(other, Reason::Alike { similarity, threshold })
            }
        };
        let level = self.params.events();
        if self.kind(topic) == Kind::TopicEvent {
            if self
                .passing(scratch, &[&self.nodes[topic].documents], level, level.pair())
                .is_empty()
            {
                self.mark_dirty(topic);
            }
            return topic;
        }
        match self.best_event(scratch, topic, near) {
            Some((Group::Granule(event), _)) => event,
            Some((Group::Lone(other), similarity)) => {
                self.create_event(other, Reason::Alike { similarity, threshold: level.pair() })
            }
            None => topic,
        }
    }

    fn best_event(
        &self,
        scratch: &Scratch,
        topic: GranuleId,
        near: &[DocId],
    ) -> Option<(Group, f32)> {
        let inside = near
            .iter()
            .filter(|&&doc| self.docs[doc].topic == topic && self.kind(topic) == Kind::Topic);
        let events = inside.filter_map(|&doc| match self.docs[doc].place.granule {
            event if event != topic => Some(Group::Granule(event)),
            _ => (!self.docs[doc].place.is_held()).then_some(Group::Lone(doc)),
        });
        self.best(scratch, events, self.params.events(), 0.0)
    }

    /// Starts an event around a document that lies loose in a theme or a topic.
    fn create_event(&mut self, doc: DocId, reason: Reason) -> GranuleId {
        let parent = self.docs[doc].place.granule;
        let kind = if self.kind(parent) == Kind::Theme { Kind::TopicEvent } else { Kind::Event };
        let id = self.create(parent, kind);
        self.move_document(doc, id);
        self.log(Op::Create, id, &[], reason).documents.push(doc);
        id
    }

    /// A text and its reprints are an event, even with no other report.
    pub(super) fn group_reprints(&mut self, doc: DocId) {
        if self.lacks_event(doc) && self.copies(doc) > 1 {
            self.create_event(doc, Reason::Reprinted);
        }
    }

    fn lacks_event(&self, doc: DocId) -> bool {
        let (place, vector) = (self.docs[doc].place, &self.vectors[doc]);
        !self.kind(place.granule).is_event() && !place.is_held() && !vector.is_empty()
    }
}
