//! The repairs of a topic: split, refile and generalize. They make the order of arrival stop mattering.

use super::{
    Kind, Op, ROOT, Reason, Scratch, Tree,
    similarity::{SAMPLE, spread},
    structure::Group,
};
use crate::{
    document::{DocId, GranuleId},
    tuning::{FIRM, SLACK},
};

impl Tree {
    pub(super) fn examine_topic(&mut self, scratch: &mut Scratch, mut topic: GranuleId) {
        self.pending.effort += self.nodes[topic].record.distinct;
        if !self.nodes[topic].record.pinned {
            if self.params.split {
                self.split(scratch, topic);
            }
            if self.params.refile {
                self.refile_edge(scratch, topic);
            }
            if self.params.generalize {
                topic = self.generalize(scratch, topic);
            }
        }
        self.refine(scratch, topic);
        self.mark_examined(topic);
    }

    fn free_members(&self, topic: GranuleId) -> Vec<DocId> {
        self.nodes[topic]
            .documents
            .iter()
            .copied()
            .filter(|&doc| self.constraints().is_free(doc))
            .collect()
    }

    /// The largest part keeps the id, or the one that was named, and a part of one document lies loose in a theme.
    fn split(&mut self, scratch: &mut Scratch, topic: GranuleId) {
        let level = self.params.topics().scaled(SLACK);
        let mut parts = self.cluster(scratch, &self.free_members(topic), level);
        parts.sort_by_cached_key(|part| std::cmp::Reverse(self.claim_to_id(topic, part)));
        if parts.len() < 2 {
            return;
        }
        let (mut born, mut strays) = (Vec::new(), Vec::new());
        for part in &parts[1..] {
            let theme = self.theme_for(scratch, part, ROOT);
            if part.len() == 1 && self.copies(part[0]) == 1 {
                self.move_document(part[0], theme);
                strays.push(part[0]);
            } else {
                born.push(self.create(theme, Kind::TopicEvent));
                self.hand_over(part, born[born.len() - 1]);
            }
        }
        let reason = Reason::Apart { parts: parts.len() as u32 };
        self.log(Op::Split, topic, &born, reason).documents = strays.clone();
        for doc in strays {
            if self.params.refile && self.docs[doc].topic == ROOT {
                self.refile(scratch, doc, 0.0);
            }
        }
    }

    /// Moves documents, in order of id, to a topic. An event that goes whole keeps its id.
    pub(super) fn hand_over(&mut self, documents: &[DocId], topic: GranuleId) {
        for &doc in documents {
            if self.docs[doc].topic == topic || !self.constraints().is_free(doc) {
                continue;
            }
            let holder = self.docs[doc].place.granule;
            let goes = |member| documents.binary_search(member).is_ok();
            let whole =
                self.kind(holder) == Kind::Event && self.nodes[holder].documents.iter().all(goes);
            if whole
                && !self.constraints().would_empty_named(holder, self.nodes[holder].record.distinct)
            {
                self.move_granule(holder, topic);
            } else {
                self.move_document(doc, topic);
            }
        }
    }

    /// Offers the worst-fitting quarter of a topic to other topics.
    fn refile_edge(&mut self, scratch: &mut Scratch, topic: GranuleId) {
        self.set_query_to(scratch, topic);
        let fit = |doc: DocId| (scratch.query.dot(&self.vectors[doc]), doc);
        let mut edge: Vec<_> = self.free_members(topic).into_iter().map(fit).collect();
        edge.sort_by(|a, b| a.0.total_cmp(&b.0));
        edge.truncate(edge.len().div_ceil(4));
        let (mut moved, mut targets) = (Vec::new(), Vec::new());
        for (_, doc) in edge {
            self.set_query(scratch, &[doc]);
            let others = spread(&self.nodes[topic].documents, SAMPLE).filter(|&other| other != doc);
            let (level, story) = (self.params.topics(), self.makeup(&self.nodes[topic].documents));
            let fit = self.similarity(scratch, others, level)
                * level.fading(scratch.query.makeup(), story);
            if self.nodes[topic].documents.len() > 1
                && fit < FIRM
                && self.refile(scratch, doc, fit / SLACK)
            {
                moved.push(doc);
                targets.push(self.docs[doc].topic);
            }
        }
        if !moved.is_empty() {
            targets.sort_unstable();
            targets.dedup();
            let reason = Reason::BetterFit { moved: moved.len() as u32 };
            self.log(Op::Refile, topic, &targets, reason).documents = moved;
        }
    }

    /// Moves a document to another story if it is more like that than `least`.
    pub(super) fn refile(&mut self, scratch: &mut Scratch, doc: DocId, least: f32) -> bool {
        self.set_query(scratch, &[doc]);
        let near = self.near(scratch, doc);
        let Some(best) = self
            .best_story(scratch, &near, least)
            .filter(|best| self.reaches(Group::Lone(doc), best.0, best.1))
        else {
            return false;
        };
        let granule = self.join(scratch, best, &near);
        self.move_document(doc, granule);
        self.group_reprints(doc);
        true
    }

    /// Merges a topic with those like it, in any branch. Returns the one that remains.
    fn generalize(&mut self, scratch: &mut Scratch, mut topic: GranuleId) -> GranuleId {
        loop {
            self.set_query_to(scratch, topic);
            let level = self.params.topics();
            let own = scratch.query.cohesion_at(level);
            let near = self.neighbours(scratch, topic);
            let stories = near.iter().filter_map(|&doc| self.story_of(doc));
            let matches = self.matches(
                scratch,
                stories.filter(|&other| self.constraints().may_merge(topic, other)),
                level,
                0.0,
            );
            let joins = |(other, similarity): (Group, f32)| {
                let members = self.members(&other).to_vec();
                let threshold = level.required(own, self.cohesion_of(scratch, &members, level));
                let allowed = similarity >= threshold
                    && self.reaches(Group::Granule(topic), other, similarity);
                allowed.then_some((other, Reason::Alike { similarity, threshold }))
            };
            match matches.into_iter().find_map(joins) {
                None => return topic,
                Some((Group::Lone(doc), reason)) => {
                    self.move_document(doc, topic);
                    self.log(Op::Refile, topic, &[], reason).documents.push(doc);
                }
                Some((Group::Granule(mut other), reason)) => {
                    let rank = |id| {
                        (
                            self.constraints().must_survive(id),
                            self.nodes[id].record.size,
                            std::cmp::Reverse(id),
                        )
                    };
                    if rank(other) > rank(topic) {
                        std::mem::swap(&mut topic, &mut other);
                    }
                    self.retire(other, topic);
                    self.log(Op::Generalize, topic, &[other], reason);
                }
            }
        }
    }

    /// Whether a likeness is enough to join two groups. A weak one does not reach across top-level
    /// themes, which would only take the two apart again, unless it is between the languages.
    fn reaches(&self, a: Group, b: Group, similarity: f32) -> bool {
        let section = |group: Group| {
            let holder = self.docs[self.members(&group)[0]].place.granule;
            self.lineage(holder)
                .take_while(|&above| above != ROOT)
                .last()
                .filter(|&top| self.kind(top) == Kind::Theme)
        };
        let languages = [a, b].map(|group| self.vectors[self.members(&group)[0]].chinese);
        let apart =
            languages[0] == languages[1] && section(a).zip(section(b)).is_some_and(|(a, b)| a != b);
        !apart || similarity >= self.params.firm(self.vectors[self.members(&a)[0]].shortness())
    }
}
