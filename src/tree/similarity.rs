//! How alike documents and groups are: their mean cosine, damped by the time between them.

use super::{
    Scratch, Tree,
    clock::Clock,
    level::{Cohesion, Level, Setting},
    structure::Doc,
};
use crate::{
    document::{DAY, DocId, GranuleId},
    vector::{TermId, Vector},
};

/// The members that stand for a larger group when it is compared.
pub(super) const SAMPLE: usize = 32;
/// The members that give a first estimate, and how near the best that must be to earn a full sample.
const GLANCE: usize = 6;
const PROMISING: f32 = 0.5;
/// The times that stand for those of a query's documents.
const TIMES: usize = 8;

impl Doc {
    pub fn setting(&self, clock: &Clock) -> Setting {
        let day = self.time.map_or(f32::NAN, |time| time as f32 / DAY as f32);
        Setting {
            day,
            clock: clock.read(day),
            names: self.vector.names,
            chinese: self.vector.chinese,
        }
    }
}

/// At most `count` items, evenly spread.
pub(super) fn spread<T: Copy>(
    items: &[T],
    count: usize,
) -> impl ExactSizeIterator<Item = T> + Clone {
    let count = count.min(items.len());
    (0..count).map(move |i| items[(2 * i + 1) * items.len() / (2 * count)])
}

/// The mean vector of some documents, laid out by term so that a dot product is a run of look-ups.
#[derive(Default)]
pub(super) struct Centroid {
    weights: Vec<f32>,
    terms: Vec<TermId>,
    settings: Vec<Setting>,
    documents: usize,
}

impl Centroid {
    /// Becomes the mean of these documents.
    pub fn set<'a>(
        &mut self,
        documents: impl ExactSizeIterator<Item = &'a Doc> + Clone,
        clock: &Clock,
    ) {
        documents.clone().for_each(|doc| doc.vector.prefetch());
        self.terms.drain(..).for_each(|term| self.weights[term as usize] = 0.0);
        self.settings.clear();
        self.documents = documents.len();
        let share = 1.0 / (Vector::UNIT as usize * self.documents) as f32;
        let stride = self.documents.div_ceil(TIMES);
        for (at, doc) in documents.enumerate() {
            if at % stride == stride / 2 {
                self.settings.push(doc.setting(clock));
            }
            if self.weights.len() < doc.vector.extent() {
                self.weights.resize(doc.vector.extent(), 0.0);
            }
            // Every term is written, and kept only if new: a branch here could not be predicted.
            let mut end = self.terms.len();
            self.terms.resize(end + doc.vector.len(), 0);
            let (weights, terms) = (&mut self.weights[..], &mut self.terms[..]);
            for (term, units) in doc.vector.units() {
                let weight = &mut weights[term as usize];
                terms[end] = term;
                end += usize::from(weight.to_bits() == 0);
                *weight += units as f32 * share;
            }
            self.terms.truncate(end);
        }
    }

    /// A level for the time of its documents.
    pub fn paced(&self, level: Level, clock: &Clock) -> Level {
        level.at_pace(
            self.settings.get(self.settings.len() / 2).map_or(0.0, |middle| clock.pace(middle.day)),
        )
    }

    /// The mean cosine of its documents with each other.
    pub fn cohesion(&self) -> f32 {
        let square: f32 = self.entries().map(|(_, weight)| weight * weight).sum();
        (square * self.documents as f32 - 1.0).max(0.0) / (self.documents.max(2) - 1) as f32
    }

    /// Its cohesion at a level, as that of a group of this size.
    pub fn cohesion_at(&self, size: usize, level: Level) -> Cohesion {
        let pairs = self
            .settings
            .iter()
            .enumerate()
            .flat_map(|(at, a)| self.settings[..at].iter().map(move |b| level.damping(a, b)));
        let (damping, count) =
            pairs.fold((0.0, 0), |(sum, count), damping| (sum + damping, count + 1));
        Cohesion { cohesion: self.cohesion() * damping / count.max(1) as f32, size }
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }

    pub fn weight(&self, term: TermId) -> f32 {
        self.weights.get(term as usize).copied().unwrap_or(0.0)
    }

    pub fn entries(&self) -> impl Iterator<Item = (TermId, f32)> {
        self.terms.iter().map(|&term| (term, self.weights[term as usize]))
    }

    pub fn dot(&self, vector: &Vector) -> f32 {
        vector.dot_dense(&self.weights)
    }
}

/// The `count` heaviest entries, in no order.
pub(super) fn heaviest(entries: impl Iterator<Item = (u32, f32)>, count: usize) -> Vec<(u32, f32)> {
    // Positive floats order as their bits do.
    let key = |(id, weight): (u32, f32)| u64::from(!weight.to_bits()) << 32 | u64::from(id);
    let mut keys: Vec<u64> = entries.map(key).collect();
    if keys.len() > count {
        keys.select_nth_unstable(count);
        keys.truncate(count);
    }
    keys.iter().map(|&key| (key as u32, f32::from_bits(!(key >> 32) as u32))).collect()
}

/// The `count` heaviest entries, the heaviest first.
pub(super) fn ranked(entries: impl Iterator<Item = (u32, f32)>, count: usize) -> Vec<(u32, f32)> {
    let mut best = heaviest(entries, count);
    best.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    best
}

impl Tree {
    /// Makes the query the mean of these documents, or of a sample of them.
    pub(super) fn set_query(&self, scratch: &mut Scratch, documents: &[DocId]) {
        scratch.query.set(spread(documents, SAMPLE).map(|doc| &self.docs[doc]), &self.clock);
    }

    pub(super) fn set_query_to(&self, scratch: &mut Scratch, granule: GranuleId) {
        scratch.query.set(
            spread(&self.nodes[granule].documents, SAMPLE).map(|doc| &self.docs[doc]),
            &self.clock,
        );
    }

    /// Leaves the query as it is.
    pub(super) fn cohesion_of(
        &self,
        scratch: &mut Scratch,
        documents: &[DocId],
        level: Level,
    ) -> Cohesion {
        scratch.other.set(spread(documents, SAMPLE).map(|doc| &self.docs[doc]), &self.clock);
        scratch.other.cohesion_at(documents.len(), level)
    }

    /// The mean similarity of the query's documents to these.
    pub(super) fn similarity(
        &self,
        scratch: &Scratch,
        documents: impl Iterator<Item = DocId> + Clone,
        level: Level,
    ) -> f32 {
        documents.clone().for_each(|doc| self.docs[doc].vector.prefetch());
        let (mut total, mut count) = (0.0, 0);

        for doc in documents.map(|doc| &self.docs[doc]) {
            let own = doc.setting(&self.clock);
            let damping: f32 =
                scratch.query.settings.iter().map(|other| level.damping(other, &own)).sum();
            total += scratch.query.dot(&doc.vector) * damping;
            count += scratch.query.settings.len();
        }
        total / count.max(1) as f32
    }

    /// The positions of the groups whose similarity to the query passes `least`, the best first.
    /// A glance at a few members of each settles most cases.
    pub(super) fn passing(
        &self,
        scratch: &Scratch,
        groups: &[&[DocId]],
        level: Level,
        least: f32,
    ) -> Vec<(usize, f32)> {
        let glance = |group: &&[DocId]| self.similarity(scratch, spread(group, GLANCE), level);
        let mut scored: Vec<(usize, f32)> = groups.iter().map(glance).enumerate().collect();
        let best = scored.iter().fold(least, |best, entry| best.max(entry.1));
        scored.retain(|&(at, rough)| {
            rough >= if groups[at].len() > GLANCE { PROMISING * best } else { least }
        });
        if scored.len() > 1 || best < 2.0 * least {
            for (at, similarity) in scored.iter_mut().filter(|entry| groups[entry.0].len() > GLANCE)
            {
                *similarity = self.similarity(scratch, spread(groups[*at], SAMPLE), level);
            }
        }
        scored.retain(|entry| entry.1 >= least);
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        scored
    }
}
