//! The mean vector that stands for a group of documents.

use itertools::Itertools;

use super::{
    clock::Clock,
    level::{Cohesion, Level, Makeup, Setting},
    scratch::widen,
};
use crate::vector::{TermId, Vector};

/// The times that stand for those of the documents.
const TIMES: usize = 8;

pub(super) fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f32
}

/// The mean vector of some documents, laid out by term so that a dot product is a run of look-ups.
#[derive(Default)]
pub(super) struct Centroid {
    weights: Vec<f32>,
    terms: Vec<TermId>,
    settings: Vec<Setting>,
    documents: usize,
    /// The size of the group that they are a sample of.
    pub size: usize,
    chinese: usize,
    /// Where the documents are in both languages, the mean of each. Cosines across the languages have a
    /// scale of their own, which must not reach those within one.
    languages: Option<Box<[Centroid; 2]>>,
}

impl Centroid {
    /// Becomes the mean of these documents.
    pub fn set<'a>(
        &mut self,
        documents: impl ExactSizeIterator<Item = &'a Vector> + Clone,
        clock: &Clock,
    ) {
        self.average(documents.clone(), clock);
        self.chinese = documents.clone().filter(|doc| doc.chinese).count();
        if self.is_mixed() {
            let (chinese, others): (Vec<_>, Vec<_>) = documents.partition(|doc| doc.chinese);
            for (part, documents) in
                self.languages.get_or_insert_default().iter_mut().zip([chinese, others])
            {
                part.average(documents.into_iter(), clock);
            }
        }
    }

    fn is_mixed(&self) -> bool {
        0 < self.chinese && self.chinese < self.documents
    }

    /// That of the group for which its documents stand.
    pub fn makeup(&self) -> Makeup {
        let mut makeup = Makeup::new(self.size, self.settings.iter().copied());
        makeup.chinese = self.chinese as f32 / self.documents.max(1) as f32;
        makeup
    }

    /// The mean of each language that it has.
    fn parts(&self) -> &[Self] {
        match &self.languages {
            Some(parts) if self.is_mixed() => &parts[..],
            _ => std::slice::from_ref(self),
        }
    }

    /// The mean damping between its documents and another.
    fn damping(&self, other: &Setting, level: Level) -> f32 {
        mean(self.settings.iter().map(|own| level.damping(own, other)))
    }

    fn average<'a>(
        &mut self,
        documents: impl ExactSizeIterator<Item = &'a Vector> + Clone,
        clock: &Clock,
    ) {
        documents.clone().for_each(|doc| doc.prefetch());
        self.terms.drain(..).for_each(|term| self.weights[term as usize] = 0.0);
        self.settings.clear();
        self.documents = documents.len();
        self.size = self.documents;
        let share = 1.0 / (Vector::UNIT as usize * self.documents) as f32;
        let stride = self.documents.div_ceil(TIMES);
        for (at, doc) in documents.enumerate() {
            if at % stride == stride / 2 {
                self.settings.push(doc.setting(clock));
            }
            widen(&mut self.weights, &self.terms, doc.extent());
            // Every term is written, and kept only if new: a branch here could not be predicted.
            let mut end = self.terms.len();
            self.terms.resize(end + doc.len(), 0);
            let (weights, terms) = (&mut self.weights[..], &mut self.terms[..]);
            for (term, units) in doc.units() {
                let weight = &mut weights[term as usize];
                terms[end] = term;
                end += usize::from(weight.to_bits() == 0);
                *weight += units as f32 * share;
            }
            self.terms.truncate(end);
        }
    }

    /// The clock's reading at its earliest document; NaN if none has a date.
    pub fn earliest(&self) -> f32 {
        self.settings.iter().map(|setting| setting.clock).fold(f32::NAN, f32::min)
    }

    /// The mean cosine of its documents with each other.
    pub fn cohesion(&self) -> f32 {
        let square: f32 = self.entries().map(|(_, weight)| weight * weight).sum();
        (square * self.documents as f32 - 1.0).max(0.0) / (self.documents.max(2) - 1) as f32
    }

    pub fn cohesion_at(&self, level: Level) -> Cohesion {
        let within = |part: &Self| {
            let pairs = part.settings.iter().array_combinations();
            part.cohesion() * mean(pairs.map(|[a, b]| level.damping(a, b)))
        };
        let of = self.makeup();
        let [a, b] = self.parts() else { return Cohesion { cohesion: within(self), of } };
        let cosine: f32 = a.entries().map(|(term, weight)| weight * b.weight(term)).sum();
        let across = cosine * mean(b.settings.iter().map(|other| a.damping(other, level)));
        let pairs = |part: &Self| (part.documents * (part.documents - 1) / 2) as f32;
        let total = within(a) * pairs(a)
            + within(b) * pairs(b)
            + across * (a.documents * b.documents) as f32;
        Cohesion { cohesion: total / pairs(self), of }
    }

    /// The mean similarity of its documents to another.
    pub fn similarity(&self, vector: &Vector, setting: &Setting, level: Level) -> f32 {
        let total =
            |part: &Self| part.dot(vector) * part.damping(setting, level) * part.documents as f32;
        self.parts().iter().map(total).sum::<f32>() / self.documents.max(1) as f32
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }

    pub fn weight(&self, term: TermId) -> f32 {
        self.weights.get(term as usize).copied().unwrap_or(0.0)
    }

    pub fn entries(&self) -> impl Iterator<Item = (TermId, f32)> + Clone {
        self.terms.iter().map(|&term| (term, self.weights[term as usize]))
    }

    pub fn dot(&self, vector: &Vector) -> f32 {
        vector.dot_dense(&self.weights)
    }
}
