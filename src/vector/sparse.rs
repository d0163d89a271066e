//! A document's weighted terms.

use super::{Names, Subject, TermId};
use crate::{document::DAY, tuning::SHORT};

/// A sparse vector of length 1, or empty.
///
/// An entry packs a term and a weight in 255ths into four bytes. Whole-number weights keep sums
/// of vectors exact, however many are added and taken away.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vector {
    entries: Box<[u32]>,
    /// Whom and where the document names.
    pub names: Names,
    /// When it was published, in days since the Unix epoch.
    pub day: Option<f32>,
    /// Whether it is in Chinese.
    pub chinese: bool,
    /// What it is broadly about, if its words alone would not show its theme.
    pub subject: Option<Box<Subject>>,
}

impl FromIterator<(TermId, f32)> for Vector {
    /// Normalises the positive weights of distinct terms, in any order.
    fn from_iter<I: IntoIterator<Item = (TermId, f32)>>(weights: I) -> Self {
        let usable = |&(term, weight): &(TermId, f32)| term < Self::TERMS && weight > 0.0;
        let mut weights: Vec<_> = weights.into_iter().collect();
        weights.retain(usable);
        let length = weights.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        let scale = Self::UNIT as f32 / length;
        let pack = |&(term, weight): &(TermId, f32)| {
            term << 8 | ((weight * scale + 0.5) as u32).clamp(1, Self::UNIT)
        };
        let mut entries: Box<[u32]> = weights.iter().map(pack).collect();
        entries.sort_unstable();
        Self { entries, ..Self::default() }
    }
}

impl Vector {
    /// The whole-number weight that stands for 1.
    pub const UNIT: u32 = 255;
    /// Only the first 16.7 million terms of a vocabulary can carry weight.
    pub const TERMS: TermId = 1 << 24;

    /// From what [`Self::units`] gave.
    pub fn from_units(units: impl Iterator<Item = (TermId, u32)>) -> Self {
        Self { entries: units.map(|(term, units)| term << 8 | units).collect(), ..Self::default() }
    }

    /// As that of a document of this time, in seconds.
    pub fn at(self, time: Option<i64>) -> Self {
        Self { day: time.map(|time| time as f32 / DAY as f32), ..self }
    }

    /// From 0 for a text that is not short, to 1 for an empty one.
    pub fn shortness(&self) -> f32 {
        (1.0 - self.len() as f32 / SHORT as f32).max(0.0)
    }

    /// The terms in order, with their weights.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (TermId, f32)> + Clone + '_ {
        self.units().map(|(term, units)| (term, units as f32 / Self::UNIT as f32))
    }

    /// The terms in order, with their weights as parts of [`UNIT`](Self::UNIT).
    pub fn units(&self) -> impl ExactSizeIterator<Item = (TermId, u32)> + Clone + '_ {
        self.entries.iter().map(|entry| (entry >> 8, entry & 0xff))
    }

    /// Its weights, with every term's number raised.
    pub(super) fn shifted(&self, by: TermId) -> Self {
        Self {
            entries: self.entries.iter().filter_map(|entry| entry.checked_add(by << 8)).collect(),
            ..Self::default()
        }
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The length of a table by term that has room for all of these.
    pub fn extent(&self) -> usize {
        self.entries.last().map_or(0, |entry| (entry >> 8) as usize + 1)
    }

    /// Whether the document has no usable word.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// A software prefetch. Doing several before using any lets their cache misses overlap.
    pub fn prefetch(&self) {
        let lines = self.entries.iter().step_by(16).chain(self.entries.last());
        std::hint::black_box(lines.fold(0, |all, entry| all | entry));
    }

    /// The dot product with weights laid out by term. Terms beyond their end count as zero.
    pub fn dot_dense(&self, weights: &[f32]) -> f32 {
        let product = |entry: u32| {
            weights.get(entry as usize >> 8).map_or(0.0, |weight| weight * (entry & 0xff) as f32)
        };
        // Four sums, so that each addition need not wait for the one before.
        let (fours, rest) = self.entries.as_chunks::<4>();
        let mut sums = [rest.iter().copied().map(product).sum(), 0.0, 0.0, 0.0];
        for four in fours {
            (0..4).for_each(|lane| sums[lane] += product(four[lane]));
        }
        sums.iter().sum::<f32>() / Self::UNIT as f32
    }

    /// The cosine of two documents.
    pub fn dot(&self, other: &Self) -> f32 {
        let (mut i, mut j, mut total) = (0, 0, 0);
        while let (Some(&a), Some(&b)) = (self.entries.get(i), other.entries.get(j)) {
            total += u32::from(a >> 8 == b >> 8) * (a & 0xff) * (b & 0xff);
            i += usize::from(a >> 8 <= b >> 8);
            j += usize::from(b >> 8 <= a >> 8);
        }
        (total as f32 / (Self::UNIT * Self::UNIT) as f32).min(1.0)
    }
}
