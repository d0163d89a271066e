//! How alike documents and groups are: their mean cosine, damped by the time between them.

use super::{Params, Tree, structure::Doc};
use crate::{
    document::{DAY, DocId},
    vector::{TermId, Vector},
};

/// The members that stand for a larger group when it is compared.
const SAMPLE: usize = 48;
/// The times that stand for those of a probe's documents.
const TIMES: usize = 8;

/// What it takes to be one topic, or one event.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub threshold: f32,
    /// The share of similarity that no gap in time takes away.
    floor: f32,
    /// The gap in days that takes half of the rest.
    days: f32,
}

impl Params {
    pub(super) fn topics(&self) -> Level {
        self.level(0.05, 0.5, 30.0)
    }

    pub(super) fn events(&self) -> Level {
        self.level(0.1, 0.1, 7.0)
    }

    fn level(&self, threshold: f32, floor: f32, days: f32) -> Level {
        Level {
            threshold: threshold * self.granularity,
            floor: if self.time { floor } else { 1.0 },
            days,
        }
    }
}

impl Level {
    /// The factor for two days. An unknown day is NaN, which `max` turns into no gap.
    pub fn damping(self, a: f32, b: f32) -> f32 {
        self.floor + (1.0 - self.floor) * self.days / (self.days + (a - b).abs().max(0.0))
    }
}

impl Doc {
    pub fn day(&self) -> f32 {
        self.time.map_or(f32::NAN, |time| time as f32 / DAY as f32)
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
pub(super) struct Probe {
    weights: Vec<f32>,
    terms: Vec<TermId>,
    days: Vec<f32>,
}

impl Probe {
    pub fn clear(&mut self) {
        self.terms.drain(..).for_each(|term| self.weights[term as usize] = 0.0);
        self.days.clear();
    }

    pub fn add(&mut self, vector: &Vector, share: f32) {
        let share = share / Vector::UNIT as f32;
        for (term, units) in vector.units() {
            if self.weights.len() <= term as usize {
                self.weights.resize(term as usize + 1, 0.0);
            }
            let weight = &mut self.weights[term as usize];
            if *weight == 0.0 {
                self.terms.push(term);
            }
            *weight += units as f32 * share;
        }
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

/// A number for each id, zero unless set, which is cleared in the time that it took to fill.
#[derive(Default)]
pub(super) struct Slots {
    values: Vec<u32>,
    used: Vec<u32>,
}

impl Slots {
    pub fn clear(&mut self) {
        self.used.drain(..).for_each(|id| self.values[id as usize] = 0);
    }

    pub fn get(&self, id: u32) -> u32 {
        self.values.get(id as usize).copied().unwrap_or(0)
    }

    pub fn slot(&mut self, id: u32) -> &mut u32 {
        if self.values.len() <= id as usize {
            self.values.resize(id as usize + 1, 0);
        }
        let value = &mut self.values[id as usize];
        if *value == 0 {
            self.used.push(id);
        }
        value
    }

    pub fn entries(&self) -> impl Iterator<Item = (u32, u32)> {
        self.used.iter().map(|&id| (id, self.values[id as usize]))
    }
}

impl Tree {
    /// Points the probe at these documents.
    pub(super) fn aim(&mut self, documents: &[DocId]) {
        self.aim_at_sample(documents, SAMPLE);
    }

    pub(super) fn aim_at_sample(&mut self, documents: &[DocId], count: usize) {
        self.probe.clear();
        let sample = spread(documents, count);
        let share = 1.0 / sample.len() as f32;
        sample.for_each(|doc| self.probe.add(&self.docs[doc].vector, share));
        self.probe.days.extend(spread(documents, TIMES).map(|doc| self.docs[doc].day()));
    }

    /// The mean similarity of the probe's documents to these, leaving one out.
    pub(super) fn similarity(
        &self,
        documents: &[DocId],
        except: Option<DocId>,
        level: Level,
    ) -> f32 {
        let (mut total, mut count) = (0.0, 0);
        for doc in spread(documents, SAMPLE).filter(|&doc| Some(doc) != except) {
            let doc = &self.docs[doc];
            let damping: f32 =
                self.probe.days.iter().map(|&day| level.damping(day, doc.day())).sum();
            total += self.probe.dot(&doc.vector) * damping;
            count += self.probe.days.len();
        }
        total / count.max(1) as f32
    }
}
