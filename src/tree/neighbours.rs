//! Finds the few groups worth comparing, so that filing never looks at the whole collection.

use smallvec::SmallVec;

use super::{
    ROOT, Tree,
    level::Level,
    similarity::{heaviest, ranked},
    structure::Group,
};
use crate::{
    document::{DocId, GranuleId},
    vector::{TermId, Vector},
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
pub(super) struct Postings {
    lists: Vec<SmallVec<[DocId; 4]>>,
    documents: usize,
    /// By document. All are zero between polls.
    votes: Vec<u32>,
}

impl Postings {
    pub fn add(&mut self, doc: DocId, vector: &Vector) {
        self.documents += 1;
        self.votes.resize(self.votes.len().max(doc.index() + 1), 0);
        for (term, _) in heaviest(vector.iter(), self.breadth()) {
            if self.lists.len() <= term as usize {
                self.lists.resize(term as usize + 1, SmallVec::new());
            }
            let list = &mut self.lists[term as usize];
            if list.len() == POSTINGS {
                list.drain(..POSTINGS / 2);
            }
            list.push(doc);
        }
    }

    /// The documents under the heaviest of these terms, each with the sum of their votes. The work is
    /// in short loops with no branch to mispredict, so that their waits for memory overlap.
    fn poll(&mut self, terms: impl Iterator<Item = (TermId, f32)>) -> Vec<(u32, f32)> {
        let list = |(term, weight): (TermId, f32)| {
            Some((&self.lists.get(term as usize)?[..], 1 + (weight * weight * 1e6) as u32))
        };
        let lists: Vec<_> = heaviest(terms, self.breadth()).into_iter().filter_map(list).collect();
        let ends = lists.iter().flat_map(|(list, _)| list.first().zip(list.last()));
        std::hint::black_box(ends.fold(0, |all, (first, last)| all | first.0 | last.0));
        let mut ballots = Vec::with_capacity(lists.iter().map(|(list, _)| list.len()).sum());
        for (list, vote) in lists {
            ballots.extend(list.iter().map(|doc| (doc.0, vote)));
        }
        let votes = &mut self.votes[..];
        ballots.iter().for_each(|&(doc, vote)| votes[doc as usize] += vote);
        ballots
            .iter_mut()
            .for_each(|(doc, vote)| *vote = std::mem::take(&mut votes[*doc as usize]));
        let mut kept = 0;
        for at in 0..ballots.len() {
            let ballot = ballots[at];
            ballots[kept] = ballot;
            kept += usize::from(ballot.1 > 0);
        }
        ballots[..kept].iter().map(|&(doc, votes)| (doc, votes as f32)).collect()
    }

    /// In a small collection a document's heaviest terms are often its own alone, so all are used.
    fn breadth(&self) -> usize {
        if self.documents < 500 { usize::MAX } else { TERMS }
    }

    pub fn clear(&mut self) {
        self.documents = 0;
        self.lists.iter_mut().for_each(SmallVec::clear);
    }
}

impl Tree {
    /// The documents that share most of the probe's heaviest terms, the nearest first, from outside
    /// a topic. The root, which is no topic, leaves none out.
    pub(super) fn neighbours(&mut self, outside: GranuleId) -> Vec<DocId> {
        let mut votes = self.postings.poll(self.probe.entries());
        if outside != ROOT {
            for (doc, votes) in &mut votes {
                let eligible = self.docs.get(DocId(*doc)).is_some_and(|doc| doc.topic != outside);
                *votes *= f32::from(eligible);
            }
        }
        let nearest = ranked(votes.into_iter(), NEIGHBOURS).into_iter().filter(|vote| vote.1 > 0.0);
        let nearest = nearest.map(|(doc, _)| DocId(doc));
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

    /// Those of the first few distinct groups that pass `least` against the probe, the best first.
    pub(super) fn matches(
        &self,
        groups: impl Iterator<Item = Group>,
        level: Level,
        least: f32,
    ) -> Vec<(Group, f32)> {
        let mut distinct: Vec<Group> = Vec::with_capacity(CANDIDATES);
        for group in groups {
            if distinct.len() < CANDIDATES && !distinct.contains(&group) {
                distinct.push(group);
            }
        }
        let members: Vec<&[DocId]> = distinct.iter().map(|group| self.members(group)).collect();
        let passing = self.passing(&members, level, least.max(level.threshold));
        passing.into_iter().map(|(at, similarity)| (distinct[at], similarity)).collect()
    }

    /// The group that the probe's one document would join.
    pub(super) fn best(
        &self,
        groups: impl Iterator<Item = Group>,
        level: Level,
        least: f32,
    ) -> Option<(Group, f32)> {
        let joins = |(group, similarity): &(Group, f32)| {
            self.members(group).len() > 1 || *similarity >= level.pair
        };
        self.matches(groups, level, least).into_iter().find(joins)
    }
}
