//! What a granule is about: its mean vector, its keywords and its typical documents.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    Kind, Node, ROOT, Scratch, Second, Tree,
    centroid::Centroid,
    sample::{Quota, sample},
    similarity::{heaviest, ranked, spread},
};
use crate::{
    document::{DocId, GranuleId},
    text::Class,
    vector::{SENSES, TermId, Vocabulary},
};

const KEYWORDS: usize = 12;
const EXEMPLARS: usize = 12;
/// The documents from which a theme is described. A topic, being more uniform, needs a quarter.
const SAMPLE: usize = 256;
/// The size up to which a story counts in full towards its theme's keywords.
const FULL_VOICE: usize = 9;
/// A theme is described in a second language that has over one in this many of its texts.
const SECOND_LANGUAGE: usize = 10;
/// The newest texts of a theme from which those are drawn.
const DESCRIBED: u32 = 10_000;
const PROFILE_TERMS: usize = 192;
/// So few terms are found in a profile sooner than it is read through.
const FEW_TERMS: usize = 10;
/// A profile is made again, or a description, when one part in this many of its granule has changed.
const STALE_PROFILE: u32 = 3;
const STALE_DESCRIPTION: u32 = 5;
/// The share of its parent's weight that a keyword must exceed. With all of it, a child that is most
/// of its parent would be left with noise.
const PARENT_SHARE: f32 = 0.8;

/// The heaviest terms of a granule's mean vector.
#[derive(Clone)]
pub struct Profile {
    /// In order of term.
    pub terms: Vec<(TermId, f32)>,
    pub length: f32,
    /// The granule's distinct texts when this was made.
    pub distinct: u32,
}

impl Profile {
    /// The cosine with a query, but for the query's own length.
    pub(super) fn cosine(&self, query: &Centroid) -> f32 {
        if query.len() <= FEW_TERMS {
            return query.entries().map(|(term, weight)| weight * self.weight(term)).sum::<f32>()
                / self.length;
        }
        let mut lanes = [0.0; 4];
        for four in self.terms.chunks(4) {
            lanes
                .iter_mut()
                .zip(four)
                .for_each(|(lane, &(term, weight))| *lane += weight * query.weight(term));
        }
        lanes.iter().sum::<f32>() / self.length
    }

    fn weight(&self, term: TermId) -> f32 {
        self.terms.binary_search_by_key(&term, |entry| entry.0).map_or(0.0, |at| self.terms[at].1)
    }
}

impl Tree {
    /// Has the keywords and exemplars of every granule chosen again.
    pub fn describe_all(&mut self) {
        self.all_granules().into_iter().for_each(|id| self.outdate(id));
    }

    pub(super) fn outdate(&mut self, id: GranuleId) {
        self.nodes[id].record.undescribed = u32::MAX;
        self.touch(id);
    }

    /// Leaves the mean of a sample of a branch in `mean`, and returns the sample.
    fn sample_mean(&self, mean: &mut Centroid, id: GranuleId) -> Vec<DocId> {
        let count = if self.kind(id) == Kind::Theme { SAMPLE } else { SAMPLE / 4 };
        let sample = sample(&|id| &self.nodes[id], id, count);
        mean.set(sample.iter().map(|&doc| &self.vectors[doc]), &self.clock);
        sample
    }

    /// The same for a theme, in which a story counts by the root of its size: the largest is not the subject.
    fn subject_mean(&self, scratch: &mut Scratch, theme: GranuleId) -> Vec<DocId> {
        let (mut voices, mut open) = (Vec::new(), vec![theme]);
        let mut quota = Quota::new(DESCRIBED, &self.nodes[theme]);
        while let Some(id) = open.pop() {
            let node = &self.nodes[id];
            if node.record.kind == Kind::Theme {
                let (documents, children) = quota.newest(node);
                voices.extend(documents);
                open.extend(children);
            } else {
                voices.extend(spread(&node.documents, (FULL_VOICE * node.documents.len()).isqrt()));
            }
        }
        let sample: Vec<DocId> = spread(&voices, SAMPLE).collect();
        scratch.other.set(sample.iter().map(|&doc| &self.vectors[doc]), &self.clock);
        sample
    }

    fn profile(&self, mean: &mut Centroid, id: GranuleId) -> Profile {
        self.sample_mean(mean, id);
        let mut terms = heaviest(mean.entries(), PROFILE_TERMS);
        terms.sort_unstable_by_key(|entry| entry.0);
        let length = terms.iter().map(|entry| entry.1 * entry.1).sum::<f32>().sqrt();
        Profile {
            terms,
            length: length.max(f32::MIN_POSITIVE),
            distinct: self.nodes[id].record.distinct,
        }
    }

    /// A theme's profile, which is put among those `made` if the tree's own is stale.
    pub(super) fn fresh_profile<'a>(
        &'a self,
        made: &'a mut FxHashMap<GranuleId, Profile>,
        mean: &mut Centroid,
        theme: GranuleId,
    ) -> &'a Profile {
        let distinct = self.nodes[theme].record.distinct;
        let fresh = |profile: &&Profile| {
            profile.distinct.abs_diff(distinct) * STALE_PROFILE <= profile.distinct
        };
        match made.get(&theme).map(|profile| fresh(&profile)) {
            Some(true) => {}
            None if let Some(kept) = self.profiles.get(theme).filter(fresh) => return kept,
            _ => _ = made.insert(theme, self.profile(mean, theme)),
        }
        &made[&theme]
    }

    /// Takes over the profiles that have been made, so that they are stored.
    pub(super) fn keep_profiles(&mut self, scratch: &mut Scratch) {
        for (theme, profile) in scratch.profiles.drain() {
            if self.nodes.get(theme).is_some() {
                self.profiles.insert(theme, profile);
            }
        }
    }

    /// Describes those of these granules that have changed by a fifth, or have lost an exemplar.
    pub(super) fn describe(
        &mut self,
        scratch: &mut Scratch,
        ids: &[GranuleId],
        vocabulary: &Vocabulary,
    ) {
        let mut parents: FxHashMap<GranuleId, Profile> = FxHashMap::default();
        for &id in ids {
            let Node { record, has_lost, .. } = &*self.nodes[id];
            let inside = |&doc: &DocId| {
                let original = self.docs.get(doc).filter(|doc| doc.place.duplicate_of.is_none());
                original.is_some_and(|doc| self.is_within(doc.place.granule, id))
            };
            if record.undescribed.saturating_mul(STALE_DESCRIPTION) < record.distinct
                && record.all_exemplars().all(|doc| !has_lost || inside(doc))
            {
                continue;
            }
            let parent = record.parent;
            let above = parents.entry(parent).or_insert_with(|| match self.kind(parent) {
                Kind::Theme => {
                    self.fresh_profile(&mut scratch.profiles, &mut scratch.other, parent).clone()
                }
                _ => self.profile(&mut scratch.other, parent),
            });
            let above = Some(&*above).filter(|_| id != ROOT);
            let sample = match self.kind(id) {
                Kind::Theme => self.subject_mean(scratch, id),
                _ => self.sample_mean(&mut scratch.other, id),
            };
            let (chinese, others): (Vec<_>, Vec<_>) =
                sample.iter().partition(|&&doc| self.vectors[doc].chinese);
            let second_is_chinese = chinese.len() < others.len();
            let (first, second) =
                if second_is_chinese { (others, chinese) } else { (chinese, others) };
            let least =
                if self.kind(id) == Kind::Theme { sample.len() / SECOND_LANGUAGE } else { 0 };
            let mixed = second.len() > least;
            let mut describe = |sample: &[DocId]| {
                if mixed {
                    scratch.other.set(sample.iter().map(|&doc| &self.vectors[doc]), &self.clock);
                }
                (
                    self.keywords(scratch, (id, sample), above, vocabulary),
                    self.exemplars(scratch, id, sample),
                )
            };
            let (keywords, exemplars) = describe(if mixed { &first } else { &sample });
            let second = mixed.then(|| describe(&second));
            let record = &mut self.nodes[id].record;
            (record.keywords, record.exemplars, record.undescribed) = (keywords, exemplars, 0);
            record.second = second.map(|(keywords, exemplars)| {
                Box::new(Second { chinese: second_is_chinese, keywords, exemplars })
            });
        }
    }

    fn keywords(
        &self,
        scratch: &Scratch,
        (id, sample): (GranuleId, &[DocId]),
        parent: Option<&Profile>,
        vocabulary: &Vocabulary,
    ) -> Vec<String> {
        let excess = |(term, weight): (TermId, f32)| {
            (term, weight - PARENT_SHARE * parent.map_or(0.0, |parent| parent.weight(term)))
        };
        let word = |(term, excess): (TermId, f32)| Some((term.checked_sub(SENSES)?, excess));
        let telling = |&(term, excess): &(TermId, f32)| {
            excess > 0.0
                && vocabulary.df(term) > 0
                && !matches!(vocabulary.class(term), Class::Character | Class::Number)
        };
        let words = scratch.other.entries().filter(|entry| entry.0 >= SENSES);
        let mut candidates = heaviest(words, 4 * KEYWORDS).into_iter().map(excess).collect_vec();
        if self.kind(id) == Kind::Theme {
            self.favour_the_widespread(id, sample, &mut candidates);
        }
        let candidates = candidates.into_iter().filter_map(word).filter(telling);
        ranked(candidates, KEYWORDS)
            .into_iter()
            .map(|(term, _)| vocabulary.word(term).to_owned())
            .collect()
    }

    /// The child of a theme that a document is in, or the theme itself.
    fn branch(&self, theme: GranuleId, doc: DocId) -> GranuleId {
        let below = self.lineage(self.docs[doc].place.granule).take_while(|&above| above != theme);
        below.last().unwrap_or(theme)
    }

    /// Multiplies each term's score by the share of its texts that lie outside the child that has most
    /// of them. A word of one child does not name a theme.
    fn favour_the_widespread(
        &self,
        theme: GranuleId,
        sample: &[DocId],
        scores: &mut [(TermId, f32)],
    ) {
        let mut holders = FxHashMap::from_iter(scores.iter().map(|entry| (entry.0, Vec::new())));
        for &doc in sample {
            let branch = self.branch(theme, doc);
            for (term, _) in self.vectors[doc].units() {
                holders.get_mut(&term).into_iter().for_each(|branches| branches.push(branch));
            }
        }
        for (term, score) in scores {
            let children = holders[term].iter().filter(|&&branch| branch != theme).counts();
            let (all, most) = (holders[term].len(), children.into_values().max().unwrap_or(0));
            *score *= (1 + all - most) as f32 / (1 + all) as f32;
        }
    }

    /// The most central documents; for a theme, the children take turns.
    fn exemplars(&self, scratch: &Scratch, id: GranuleId, sample: &[DocId]) -> Vec<DocId> {
        let centrality = sample.iter().map(|&doc| (doc.0, scratch.other.dot(&self.vectors[doc])));
        let mut turns: FxHashMap<GranuleId, u32> = FxHashMap::default();
        let mut central: Vec<DocId> =
            ranked(centrality, SAMPLE / 2).into_iter().map(|(doc, _)| DocId(doc)).collect();
        if self.kind(id) == Kind::Theme {
            central.sort_by_cached_key(|&doc| {
                let turn = turns.entry(self.branch(id, doc)).or_default();
                *turn += 1;
                *turn
            });
        }
        central.iter().take(EXEMPLARS).copied().collect()
    }
}
