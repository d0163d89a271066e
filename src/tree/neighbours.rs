//! Finds the few groups worth comparing, so that filing never looks at the whole collection.

use smallvec::SmallVec;

use super::{
    ROOT, Tree,
    similarity::{Level, heaviest, ranked},
    structure::Group,
};
use crate::{
    document::{DocId, GranuleId},
    vector::Vector,
};

/// The heaviest terms of a document under which it is posted, and of a probe by which it searches.
const TERMS: usize = 24;
/// A term's postings are halved, keeping the newest, when they reach this many.
const POSTINGS: usize = 64;
const NEIGHBOURS: usize = 24;
/// The groups that are compared exactly.
const CANDIDATES: usize = 6;

/// The latest documents of each term. Entries may be stale: they are only hints.
#[derive(Default)]
pub(super) struct Postings(Vec<SmallVec<[DocId; 4]>>);

impl Postings {
    pub fn add(&mut self, doc: DocId, vector: &Vector) {
        for (term, _) in heaviest(vector.iter(), TERMS) {
            if self.0.len() <= term as usize {
                self.0.resize(term as usize + 1, SmallVec::new());
            }
            let list = &mut self.0[term as usize];
            if list.len() == POSTINGS {
                list.drain(..POSTINGS / 2);
            }
            list.push(doc);
        }
    }

    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(SmallVec::clear);
    }
}

impl Tree {
    /// The documents that share most of the probe's heaviest terms, the nearest first, from outside
    /// a topic. The root, which is no topic, leaves none out.
    pub(super) fn neighbours(&mut self, outside: GranuleId) -> Vec<DocId> {
        self.slots.clear();
        for (term, weight) in heaviest(self.probe.entries(), TERMS) {
            let vote = 1 + (weight * weight * 1e6) as u32;
            for doc in self.postings.0.get(term as usize).into_iter().flatten() {
                *self.slots.slot(doc.0) += vote;
            }
        }
        let eligible = |&(doc, _): &(u32, u32)| {
            outside == ROOT || self.docs.get(DocId(doc)).is_some_and(|doc| doc.topic != outside)
        };
        let votes = self.slots.entries().filter(eligible).map(|(doc, votes)| (doc, votes as f32));
        let nearest = ranked(votes, NEIGHBOURS).into_iter().map(|(doc, _)| DocId(doc));
        nearest.filter(|&id| self.docs.get(id).is_some_and(|doc| !doc.vector.is_empty())).collect()
    }

    /// The topic of a document, or the document itself if it has none and is free to join one.
    pub(super) fn story_of(&self, doc: DocId) -> Option<Group> {
        let entry = &self.docs[doc];
        match entry.topic {
            ROOT => self.is_free(doc).then_some(Group::Lone(doc)),
            topic => Some(Group::Granule(topic)),
        }
    }

    /// The first few distinct groups that pass a level's threshold against the probe, the best first.
    pub(super) fn matches(
        &self,
        groups: impl Iterator<Item = Group>,
        level: Level,
    ) -> Vec<(Group, f32)> {
        let mut scored: Vec<(Group, f32)> = Vec::with_capacity(CANDIDATES);
        for group in groups {
            if scored.len() < CANDIDATES && scored.iter().all(|&(seen, _)| seen != group) {
                scored.push((group, self.similarity(self.members(&group), None, level)));
            }
        }
        scored.retain(|&(_, similarity)| similarity >= level.threshold);
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        scored
    }
}
