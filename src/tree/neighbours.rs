//! Finds the few groups worth comparing, so that filing never looks at the whole collection.

use smallvec::SmallVec;

use super::{
    ROOT, Scratch, Tree,
    level::Level,
    similarity::{heaviest, ranked},
    structure::Group,
};
use crate::{
    document::{DocId, GranuleId},
    vector::{TermId, Vector},
};

/// The heaviest terms of a document under which it is posted, and of a query by which it searches.
const TERMS: usize = 24;
/// A term's postings are halved, keeping the newest, when they reach this many.
const POSTINGS: usize = 64;
const NEIGHBOURS: usize = 24;
/// The groups that are compared exactly.
const CANDIDATES: usize = 6;

/// Below this many documents, a document's heaviest terms are often its own alone, so all are used.
const SMALL: usize = 500;
/// Votes are whole numbers: a squared weight in millionths.
const VOTE_SCALE: f32 = 1e6;

/// An inverted index of each term's latest documents. Entries may be stale: they are only hints.
#[derive(Default)]
pub(super) struct Postings {
    /// By term, positions in `posted`. Unlike ids, those stay dense however many documents come and go.
    lists: Vec<SmallVec<[u32; 4]>>,
    posted: Vec<DocId>,
}

impl Postings {
    pub fn add(&mut self, doc: DocId, vector: &Vector) {
        let position = self.posted.len() as u32;
        self.posted.push(doc);
        for (term, _) in heaviest(vector.iter(), self.breadth()) {
            if self.lists.len() <= term as usize {
                self.lists.resize(term as usize + 1, SmallVec::new());
            }
            let list = &mut self.lists[term as usize];
            if list.len() == POSTINGS {
                list.drain(..POSTINGS / 2);
            }
            list.push(position);
        }
    }

    /// Term-at-a-time scoring: the positions under the query's heaviest terms, each with the sum of
    /// their votes. The loops are short and branch-free, so that their cache misses overlap.
    fn vote(&self, Scratch { query, votes, .. }: &mut Scratch) -> Vec<(u32, f32)> {
        let list = |(term, weight): (TermId, f32)| {
            Some((&self.lists.get(term as usize)?[..], 1 + (weight * weight * VOTE_SCALE) as u32))
        };
        let lists: Vec<_> =
            heaviest(query.entries(), self.breadth()).into_iter().filter_map(list).collect();
        // A software prefetch of each list.
        let ends = lists.iter().flat_map(|(list, _)| list.first().zip(list.last()));
        std::hint::black_box(ends.fold(0, |all, (first, last)| all | first | last));
        let mut ballots = Vec::with_capacity(lists.iter().map(|(list, _)| list.len()).sum());
        for (list, vote) in lists {
            ballots.extend(list.iter().map(|position| (*position, vote)));
        }
        votes.resize(self.posted.len(), 0);
        let votes = &mut votes[..];
        ballots.iter().for_each(|&(position, vote)| votes[position as usize] += vote);
        for (position, vote) in &mut ballots {
            *vote = std::mem::take(&mut votes[*position as usize]);
        }
        let mut kept = 0;
        for at in 0..ballots.len() {
            let ballot = ballots[at];
            ballots[kept] = ballot;
            kept += usize::from(ballot.1 > 0);
        }
        ballots[..kept].iter().map(|&(position, votes)| (position, votes as f32)).collect()
    }

    fn breadth(&self) -> usize {
        if self.posted.len() < SMALL { usize::MAX } else { TERMS }
    }
}

impl Tree {
    /// Indexes every document afresh.
    pub(super) fn repost(&mut self) {
        self.postings.posted.clear();
        self.postings.lists.iter_mut().for_each(SmallVec::clear);
        self.docs.iter().for_each(|(id, doc)| self.postings.add(id, &doc.vector));
    }

    pub(super) fn drop_stale_postings(&mut self) {
        if self.postings.posted.len() > 2 * self.docs.len() + SMALL {
            self.repost();
        }
    }

    /// The documents that share most of the query's heaviest terms, the nearest first, from outside
    /// a topic. The root, which is no topic, leaves none out.
    pub(super) fn neighbours(&self, scratch: &mut Scratch, outside: GranuleId) -> Vec<DocId> {
        let (mut votes, posted) = (self.postings.vote(scratch), &self.postings.posted);
        if outside != ROOT {
            for (position, votes) in &mut votes {
                let eligible = self
                    .docs
                    .get(posted[*position as usize])
                    .is_some_and(|doc| doc.topic != outside);
                *votes *= f32::from(eligible);
            }
        }
        let nearest = ranked(votes.into_iter(), NEIGHBOURS).into_iter().filter(|vote| vote.1 > 0.0);
        let nearest = nearest.map(|(position, _)| posted[position as usize]);
        nearest.filter(|&id| self.docs.get(id).is_some_and(|doc| !doc.vector.is_empty())).collect()
    }

    /// The topic of a document, or the document itself if it has none and is free to join one.
    pub(super) fn story_of(&self, doc: DocId) -> Option<Group> {
        let entry = &self.docs[doc];
        match entry.topic {
            // One that a person moved says nothing of what its new story is about.
            _ if entry.place.is_held() => None,
            ROOT => Some(Group::Lone(doc)),
            topic => Some(Group::Granule(topic)),
        }
    }

    /// Those of the first few distinct groups that pass `least` against the query, the best first.
    pub(super) fn matches(
        &self,
        scratch: &Scratch,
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
        let passing = self.passing(scratch, &members, level, least.max(level.threshold));
        passing.into_iter().map(|(at, similarity)| (distinct[at], similarity)).collect()
    }

    /// The group that the query's one document would join.
    pub(super) fn best(
        &self,
        scratch: &Scratch,
        groups: impl Iterator<Item = Group>,
        level: Level,
        least: f32,
    ) -> Option<(Group, f32)> {
        let level = scratch.query.paced(level, &self.clock);
        let joins = |(group, similarity): &(Group, f32)| {
            *similarity >= level.least(scratch.query.makeup(1), self.makeup(self.members(group)))
        };
        self.matches(scratch, groups, level, least).into_iter().find(joins)
    }
}
