//! Finds the few groups worth comparing, so that filing never looks at the whole collection.

use smallvec::SmallVec;

use super::{
    ROOT, Scratch, Tree,
    level::Level,
    similarity::{heaviest, ranked},
    structure::Group,
};
use crate::{
    cache::Table,
    document::{DocId, GranuleId},
    vector::{SENSES, TermId},
};

/// The heaviest terms of a document under which it is posted, and of a query by which it searches.
const TERMS: usize = 24;
/// A term's postings are halved, keeping the newest, when they reach this many.
const POSTINGS: usize = 64;
const NEIGHBOURS: usize = 24;
/// The busy days beyond which documents are not looked at, and so stay on the disk.
const HORIZON: f32 = 20.0;
/// The groups that are compared exactly.
const CANDIDATES: usize = 6;

/// A collection of up to this many texts is posted afresh once most of its postings are stale.
const REPOSTED: u32 = 10_000;
/// Below this many documents, a document's heaviest terms are often its own alone, so all are used.
const SMALL: u32 = 500;
/// Votes are whole numbers: a squared weight in millionths.
const VOTE_SCALE: f32 = 1e6;

/// A term's latest documents.
pub type Posted = SmallVec<[DocId; 4]>;

impl Tree {
    pub(super) fn post(&mut self, doc: DocId) {
        self.state.posted += 1;
        for (term, _) in self.keys(self.vectors[doc].iter()).concat() {
            let list = self.postings.entry(term).get_or_insert_default();
            if list.len() == POSTINGS {
                list.drain(..POSTINGS / 2);
            }
            list.push(doc);
        }
    }

    /// The heaviest words of a vector, and its heaviest senses.
    fn keys(
        &self,
        entries: impl Iterator<Item = (TermId, f32)> + Clone,
    ) -> [Vec<(TermId, f32)>; 2] {
        let breadth = if self.state.posted < SMALL { usize::MAX } else { TERMS };
        [false, true]
            .map(|senses| heaviest(entries.clone().filter(|it| (it.0 < SENSES) == senses), breadth))
    }

    /// Posts every document afresh.
    pub(super) fn repost(&mut self) {
        (self.postings, self.state.posted) = (Table::default(), 0);
        self.pending.reposted = true;
        self.originals().into_iter().for_each(|doc| self.post(doc));
    }

    /// In a larger collection, stale postings are pushed out by newer ones.
    pub(super) fn drop_stale_postings(&mut self) {
        let texts = self.nodes[ROOT].record.distinct;
        if texts <= REPOSTED && self.state.posted > 2 * texts + SMALL {
            self.repost();
        }
    }

    /// Term-at-a-time scoring: the documents under the query's heaviest terms, each with the sum of
    /// their votes.
    fn vote(
        &self,
        Scratch { query, votes, .. }: &mut Scratch,
        keys: Vec<(TermId, f32)>,
    ) -> Vec<(u32, f32)> {
        let list = |(term, weight): (TermId, f32)| {
            Some((&self.postings.get(term)?[..], 1 + (weight * weight * VOTE_SCALE) as u32))
        };
        let lists: Vec<_> = keys.into_iter().filter_map(list).collect();
        // A software prefetch of each list.
        let ends = lists.iter().flat_map(|(list, _)| list.first().zip(list.last()));
        std::hint::black_box(ends.fold(0, |all, (first, last)| all | first.0 | last.0));
        let ballots: usize = lists.iter().map(|(list, _)| list.len()).sum();
        votes.resize(votes.len().max((4 * ballots).next_power_of_two()), (0, 0));
        let gap = if self.params.time { HORIZON } else { f32::INFINITY };
        let horizon = self.clock.horizon(query.earliest(), gap);
        let (mask, mut used, mut count) = (votes.len() - 1, vec![0; ballots + 1], 0);
        for (list, vote) in lists {
            for &DocId(doc) in list.iter().filter(|&&doc| doc >= horizon) {
                let mut at = (doc.wrapping_mul(0x9e37_79b1) >> 12) as usize & mask;
                while votes[at].1 != 0 && votes[at].0 != doc {
                    at = (at + 1) & mask;
                }
                // Written each time, and kept only if new: a branch here could not be predicted.
                used[count] = at as u32;
                count += usize::from(votes[at].1 == 0);
                votes[at] = (doc, votes[at].1 + vote);
            }
        }
        let cast = used[..count].iter().map(|&at| std::mem::take(&mut votes[at as usize]));
        cast.map(|(doc, votes)| (doc, votes as f32)).collect()
    }

    /// The documents that share most of the query's heaviest terms, the nearest first, from outside
    /// a topic. The root, which is no topic, leaves none out.
    pub(super) fn neighbours(&self, scratch: &mut Scratch, outside: GranuleId) -> Vec<DocId> {
        let inside = if outside == ROOT { &[][..] } else { &self.nodes[outside].documents };
        let keys = self.keys(scratch.query.entries());
        let mut nearest = |keys, most: usize| {
            let ranked = ranked(self.vote(scratch, keys).into_iter(), most + inside.len());
            let nearest = ranked.into_iter().map(|(doc, _)| DocId(doc));
            let outside = nearest.filter(|doc| inside.binary_search(doc).is_err());
            Vec::from_iter(outside.take(most).filter(|&doc| self.is_original(doc)))
        };
        // Only senses lead to the other language, and the words would outvote them.
        let [by_words, by_senses] = keys.map(|keys| nearest(keys, NEIGHBOURS));
        itertools::interleave(by_words, by_senses).collect()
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
        let passing = self.passing(scratch, &members, level, least.max(level.floor));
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
        let joins = |(group, similarity): &(Group, f32)| {
            *similarity >= level.least(scratch.query.makeup(), self.makeup(self.members(group)))
        };
        self.matches(scratch, groups, level, least).into_iter().find(joins)
    }
}
