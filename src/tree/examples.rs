//! What belongs in a theme that a person made of examples: Rocchio's method, with the best matches
//! fed back as further examples.

use super::{Scratch, Tree, communities::Item, similarity::spread};
use crate::{
    document::GranuleId,
    tuning::{ANCHOR, AS_TYPICAL},
    vector::TermId,
};

const FEEDBACK_ROUNDS: usize = 6;
/// The documents that stand for a story.
const VOICES: usize = 6;

/// The items under a theme as mean vectors, over terms numbered from 0.
struct Points {
    terms: Vec<Vec<(TermId, f32)>>,
    /// Each one's share of the whole. A story counts by the root of its size.
    shares: Vec<f32>,
    dimensions: usize,
}

impl Points {
    /// Each point's dot product with a weighted sum of the others.
    fn affinities(&self, weights: &[f32]) -> Vec<f32> {
        let mut sum = vec![0.0; self.dimensions];
        for (terms, weight) in self.terms.iter().zip(weights) {
            terms.iter().for_each(|&(term, own)| sum[term as usize] += weight * own);
        }
        let dot = |(terms, weight): (&Vec<(TermId, f32)>, &f32)| {
            terms.iter().map(|&(term, own)| own * (sum[term as usize] - weight * own)).sum()
        };
        self.terms.iter().zip(weights).map(dot).collect()
    }

    /// How like some examples each point is, where they average 1.
    fn likeness(&self, examples: &[bool]) -> Vec<f32> {
        let (count, background) =
            (examples.iter().filter(|it| **it).count(), self.affinities(&self.shares));
        let mut likeness = Vec::from_iter(examples.iter().map(|&it| f32::from(it)));
        for _ in 0..FEEDBACK_ROUNDS {
            let inside =
                |at: usize| f32::from(examples[at] || likeness[at] > AS_TYPICAL) * self.shares[at];
            let held: f32 = (0..examples.len()).map(inside).sum();
            let weight = |at| {
                ANCHOR * f32::from(examples[at]) / count as f32 + (1.0 - ANCHOR) * inside(at) / held
            };
            let affinities = self.affinities(&Vec::from_iter((0..examples.len()).map(weight)));
            // A text in the commonest words is somewhat like everything.
            let excess = |(own, usual): (&f32, &f32)| (own - usual) / usual.max(1e-4).sqrt();
            likeness = affinities.iter().zip(&background).map(excess).collect();
            let of_examples = likeness.iter().zip(examples).filter(|it| *it.1).map(|it| it.0);
            // Examples that share nothing must not let in whatever shares a word with one.
            let least = likeness.iter().copied().fold(f32::MIN_POSITIVE, f32::max) * ANCHOR;
            let typical = (of_examples.sum::<f32>() / count as f32).max(least);
            likeness.iter_mut().for_each(|it| *it /= typical);
        }
        likeness
    }
}

impl Tree {
    /// Takes out the items that belong in the themes that people made under a theme, each with its theme's
    /// position among them. The others lose their tie to such a theme.
    pub(super) fn claim(
        &self,
        scratch: &mut Scratch,
        theme: GranuleId,
        items: &mut Vec<Item>,
    ) -> Vec<(usize, Item)> {
        let mut made = self.subthemes(theme);
        made.retain(|&id| {
            self.nodes[id].record.made && items.iter().any(|it| it.fixed && it.branch == Some(id))
        });
        if made.is_empty() {
            return Vec::new();
        }
        let (points, mut best) =
            (self.points(scratch, items), vec![(AS_TYPICAL, None); items.len()]);
        for (nth, &id) in made.iter().enumerate() {
            let examples = Vec::from_iter(items.iter().map(|it| it.fixed && it.branch == Some(id)));
            for (at, likeness) in points.likeness(&examples).into_iter().enumerate() {
                if examples[at] || !items[at].fixed && likeness > best[at].0 {
                    best[at] = (likeness, Some(nth));
                }
            }
        }
        let mut claimed = Vec::new();
        for (item, (_, owner)) in std::mem::take(items).into_iter().zip(best) {
            match owner {
                Some(nth) => claimed.push((nth, item)),
                None => {
                    items.push(Item { branch: item.branch.filter(|id| !made.contains(id)), ..item })
                }
            }
        }
        claimed
    }

    fn points(&self, scratch: &mut Scratch, items: &[Item]) -> Points {
        let centres = self.centres(items);
        let mut units = Vec::from_iter(items.iter().map(|item| {
            let item = Item {
                sample: spread(&item.sample, VOICES).collect(),
                weight: 1.0,
                ..item.clone()
            };
            let mut unit = self.unit(scratch, &item);
            self.add_subjects(&mut unit, &item, &centres);
            unit
        }));
        let dimensions = Self::number_shared_terms(scratch, &units);
        units.iter_mut().for_each(|unit| Self::renumber(scratch, unit));
        let sizes = items.iter().map(|item| (item.size as f32).sqrt());
        let all: f32 = sizes.clone().sum();
        let shares = sizes.map(|size| size / all).collect();
        Points { terms: units.into_iter().map(|unit| unit.terms).collect(), shares, dimensions }
    }
}
