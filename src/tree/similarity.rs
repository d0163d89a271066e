//! How alike documents and groups are: their mean cosine, damped by the time between them.

use smallvec::SmallVec;

use super::{
    Scratch, Tree,
    centroid::mean,
    clock::Clock,
    level::{Cohesion, Level, Makeup, Setting},
};
use crate::{
    document::{DocId, GranuleId},
    vector::Vector,
};

/// The members that stand for a larger group when it is compared.
pub(super) const SAMPLE: usize = 32;
/// The members that give a first estimate, and how near the best that must be to earn a full sample.
const GLANCE: usize = 6;
const PROMISING: f32 = 0.5;

impl Vector {
    pub(super) fn setting(&self, clock: &Clock) -> Setting {
        let day = self.day.unwrap_or(f32::NAN);
        let (clock, pace) = clock.read(day);
        Setting { day, clock, pace, names: self.names, chinese: self.chinese }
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
        scratch.query.set(spread(documents, SAMPLE).map(|doc| &self.vectors[doc]), &self.clock);
        scratch.query.size = documents.len();
    }

    pub(super) fn set_query_to(&self, scratch: &mut Scratch, granule: GranuleId) {
        self.set_query(scratch, &self.nodes[granule].documents);
    }

    pub(super) fn makeup(&self, documents: &[DocId]) -> Makeup {
        let sample = spread(documents, GLANCE).map(|doc| self.vectors[doc].setting(&self.clock));
        Makeup::new(documents.len(), SmallVec::<[_; GLANCE]>::from_iter(sample).iter().copied())
    }

    /// Leaves the query as it is.
    pub(super) fn cohesion_of(
        &self,
        scratch: &mut Scratch,
        documents: &[DocId],
        level: Level,
    ) -> Cohesion {
        scratch.other.set(spread(documents, SAMPLE).map(|doc| &self.vectors[doc]), &self.clock);
        scratch.other.size = documents.len();
        scratch.other.cohesion_at(level)
    }

    /// The mean similarity of the query's documents to these.
    pub(super) fn similarity(
        &self,
        scratch: &Scratch,
        documents: impl Iterator<Item = DocId> + Clone,
        level: Level,
    ) -> f32 {
        documents.clone().for_each(|doc| self.vectors[doc].prefetch());
        let docs = documents.map(|doc| &self.vectors[doc]);
        mean(docs.map(|doc| scratch.query.similarity(doc, &doc.setting(&self.clock), level)))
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
        let own = scratch.query.makeup();
        let fading = |group: &[DocId]| level.fading(own, self.makeup(group));
        let glance = |group: &&[DocId]| {
            self.similarity(scratch, spread(group, GLANCE), level) * fading(group)
        };
        let mut scored: Vec<(usize, f32)> = groups.iter().map(glance).enumerate().collect();
        let best = scored.iter().fold(least, |best, entry| best.max(entry.1));
        scored.retain(|&(at, rough)| {
            rough >= if groups[at].len() > GLANCE { PROMISING * best } else { least }
        });
        if scored.len() > 1 || best < 2.0 * least {
            for (at, similarity) in scored.iter_mut().filter(|entry| groups[entry.0].len() > GLANCE)
            {
                *similarity = self.similarity(scratch, spread(groups[*at], SAMPLE), level)
                    * fading(groups[*at]);
            }
        }
        scored.retain(|entry| entry.1 >= least);
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        scored
    }
}
