//! Raw counts to a vector.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Counts, TermId, Vector, Vocabulary};
use crate::text::{Class, Rank};

/// How many of a document's terms its vector keeps.
const KEPT: usize = 64;

/// How much more than other words some words count. At 1, each counts like any other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    /// The occurrences in the text that one in the title is worth.
    pub title: f32,
    /// The factor of a sight. It falls to 1 as places widen to a country.
    pub place: f32,
    /// The factor of a little-known person. A famous one gets half of the difference from 1.
    pub person: f32,
}

impl Default for Weights {
    fn default() -> Self {
        Self { title: 3.0, place: 1.0, person: 1.0 }
    }
}

impl Weights {
    fn of(&self, class: Class) -> f32 {
        let share = |weight: f32, share: f32| 1.0 + (weight - 1.0) * share;
        match class {
            Class::Other | Class::Place(Rank::Country) => 1.0,
            Class::Place(Rank::Province) => share(self.place, 0.25),
            Class::Place(Rank::City) => share(self.place, 0.5),
            Class::Place(Rank::District) => share(self.place, 0.75),
            Class::Place(Rank::Site) => self.place,
            Class::Person { famous: true } => share(self.person, 0.5),
            Class::Person { famous: false } => self.person,
            Class::Character | Class::Number => 0.3,
        }
    }
}

impl Vocabulary {
    /// A document's vector: its heaviest terms by (1 + ln tf) x idf x class weight, normalised.
    pub fn weigh(&self, counts: &Counts, weights: &Weights) -> Vector {
        let logs = &**LOGS;
        let ln = |n: u32| logs.get(n as usize).copied().unwrap_or_else(|| (n as f32).ln());
        let all = ln(self.documents().saturating_add(2));
        let weigh = |count: super::Count| {
            let tf = match count.title {
                0 => 1.0 + ln(count.body),
                title => 1.0 + (count.body as f32 + weights.title * title as f32).ln(),
            };
            let idf = all - ln(self.df(count.term).max(1));
            let weight = (tf * idf * weights.of(self.class(count.term))).max(0.0);
            // Positive floats order as their bits do; of equals, the earlier term is kept.
            u64::from(!weight.to_bits()) << 32 | u64::from(count.term)
        };
        let mut ranked: Vec<u64> = counts.iter().map(weigh).collect();
        if ranked.len() > KEPT {
            ranked.select_nth_unstable(KEPT);
            ranked.truncate(KEPT);
        }
        ranked.iter().map(|&key| (key as TermId, f32::from_bits(!(key >> 32) as u32))).collect()
    }
}

/// The logarithms of small counts, which would otherwise be most of the cost of weighing.
static LOGS: LazyLock<Vec<f32>> = LazyLock::new(|| (0..8192).map(|n| (n as f32).ln()).collect());
