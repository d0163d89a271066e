//! Links by meaning, for finding the themes of texts that share few words: short ones, and those in
//! different languages.

use super::{Tree, communities::Item, modularity::Unit};
use crate::{
    tuning::SUBJECT_LINK,
    vector::{COMPONENTS, SENSES, Subject, TermId},
};

/// The components stand in a graph as the last senses, which the table does not use.
const FIRST_TERM: TermId = SENSES - COMPONENTS as TermId;

/// The mean subject of some texts in each language. Without it, what all share links none, and
/// neither does a language.
pub(super) struct Centres([[f32; COMPONENTS]; 2]);

impl Tree {
    fn subjects<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = (usize, &'a Subject)> {
        let vectors = item.sample.iter().map(|&doc| &self.vectors[doc]);
        vectors.filter_map(|vector| Some((usize::from(vector.chinese), vector.subject.as_deref()?)))
    }

    pub(super) fn centres(&self, items: &[Item]) -> Centres {
        let (mut sums, mut counts) = ([[0.0; COMPONENTS]; 2], [f32::MIN_POSITIVE; 2]);
        for item in items.iter().filter(|item| item.weight > 0.0) {
            let share = item.weight / item.sample.len() as f32;
            for (language, subject) in self.subjects(item) {
                counts[language] += share;
                sums[language]
                    .iter_mut()
                    .zip(subject)
                    .for_each(|(sum, &part)| *sum += share * f32::from(part));
            }
        }
        Centres([0, 1].map(|language| sums[language].map(|sum| sum / counts[language])))
    }

    /// Adds an item's subjects to its unit.
    pub(super) fn add_subjects(&self, unit: &mut Unit, item: &Item, Centres(centres): &Centres) {
        let (mut sum, mut squares) = ([0.0f32; COMPONENTS], 0.0);
        let scale = SUBJECT_LINK.sqrt() / f32::from(i8::MAX);
        for (language, subject) in self.subjects(item) {
            let parts = subject.iter().zip(centres[language]);
            let parts = parts.map(|(&part, centre)| (f32::from(part) - centre) * scale);
            for (sum, part) in sum.iter_mut().zip(parts) {
                *sum += part;
                squares += part * part;
            }
        }
        if squares == 0.0 {
            return;
        }
        let (sampled, mut size) = (item.sample.len() as f32, 1.0);
        if item.sample.len() > 1 {
            size = item.weight.max(1.0);
            let pairs = sum.iter().map(|part| part * part).sum::<f32>() - squares;
            unit.inner += pairs.max(0.0) / (sampled * (sampled - 1.0)) * size * (size - 1.0);
        }
        unit.terms.extend((FIRST_TERM..).zip(sum.map(|part| part * size / sampled)));
    }
}
