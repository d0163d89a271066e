//! Raw counts to a vector.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Count, Counts, TermId, Vector, Vocabulary, bursts::ANY, vocabulary::Usage};
use crate::{
    text::{Class, Rank},
    tuning::{EMPHASIS, IDF_SMOOTHING, NEWSWORTHY, WEAK},
};

/// How many of a document's terms its vector keeps.
const KEPT: usize = 72;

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
        Self { title: 3.0, place: 1.3, person: 1.0 }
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
            Class::Character | Class::Number => WEAK,
        }
    }
}

impl Vocabulary {
    /// A document's vector: its heaviest terms by (1 + ln tf)^1.3 x idf x burst x class weight,
    /// normalised. A word of the lead counts twice.
    pub fn weigh(&self, counts: &Counts, time: Option<i64>, weights: &Weights) -> Vector {
        self.weigh_among(counts, time, weights, 0)
    }

    /// The same for a document that is not counted in the frequencies, as if it were.
    pub fn weigh_uncounted(&self, counts: &Counts, time: Option<i64>, weights: &Weights) -> Vector {
        self.weigh_among(counts, time, weights, 1)
    }

    /// Takes a template's words out of a document's counts. A word that is in the news stays: an
    /// outlet may put a running story's name before each of its headlines.
    pub fn take_out(&self, counts: &mut Counts, template: &Counts, time: Option<i64>) {
        let burst = self.bursts(time);
        counts.subtract(
            template.iter().filter(|it| burst(it.term, self.usage(it.term)) < NEWSWORTHY),
        );
    }

    /// A term's factor at a time, from how many more texts of that week lead with it than usual.
    fn bursts(&self, time: Option<i64>) -> impl Fn(TermId, Usage) -> f32 {
        let week = time.map(|time| self.calendar.around(self.lexicon.as_deref(), time));
        let texts = week.as_ref().map_or(0, |week| week.count(ANY));
        let share = texts as f32 / self.document_count().max(1) as f32;
        move |term, usage| match &week {
            Some(week) if usage.prominent > 1 => {
                let (seen, expected) = (week.count(term) as f32, share * usage.prominent as f32);
                ((seen + 1.0) / (expected + 2.0)).sqrt().max(1.0)
            }
            _ => 1.0,
        }
    }

    fn weigh_among(
        &self,
        counts: &Counts,
        time: Option<i64>,
        weights: &Weights,
        more: u32,
    ) -> Vector {
        let burst = self.bursts(time);
        let (logs, emphases) = (&**LOGS, &**EMPHASES);
        let ln = |n: u32| logs.get(n as usize).copied().unwrap_or_else(|| (n as f32).ln());
        let language = self.language(counts);
        let peers = (self.peers(language) + more).max(1);
        let all = ln(peers.saturating_add(IDF_SMOOTHING));
        // Loaded first, so that the cache misses overlap.
        let usages: Vec<_> = counts.iter().map(|count| self.usage(count.term)).collect();
        let weigh = |(count, usage): (Count, Usage)| {
            let tf = match emphases.get(count.body as usize) {
                Some(&known) if count.title + count.lead == 0 => known,
                _ => emphasis(
                    count.body as f32 + weights.title * count.title as f32 + count.lead as f32,
                ),
            };
            let df = (usage.frequency + more).clamp(1, peers);
            let idf = (all - ln(df)) * if df == 1 { WEAK } else { 1.0 };
            let burst = if count.is_prominent() { burst(count.term, usage) } else { 1.0 };
            let weight = (tf * idf * burst * weights.of(usage.class)).max(0.0);
            // Positive floats order as their bits do; of equals, the earlier term is kept.
            u64::from(!weight.to_bits()) << 32 | u64::from(count.term)
        };
        let mut ranked: Vec<u64> = counts.iter().zip(usages).map(weigh).collect();
        if ranked.len() > KEPT {
            ranked.select_nth_unstable(KEPT);
            ranked.truncate(KEPT);
        }
        let mut vector: Vector = ranked
            .iter()
            .map(|&key| (key as TermId, f32::from_bits(!(key >> 32) as u32)))
            .collect();
        // A name that only one text has is as often a miscut, and could be shared with nothing. One
        // that comes only after the lead is an aside.
        ranked.retain(|&key| {
            let usage = self.usage(key as TermId);
            usage.frequency > 1
                && usage.is_name()
                && counts.of(key as TermId).is_some_and(Count::is_prominent)
        });
        ranked.sort_unstable();
        vector.chinese = language == 0;
        vector.names = ranked.iter().map(|&key| key as TermId).collect();
        vector
    }
}

fn emphasis(tf: f32) -> f32 {
    (1.0 + tf.ln()).max(0.0).powf(EMPHASIS)
}

// Tables for small counts, whose logarithms would otherwise be most of the cost of weighing.
static LOGS: LazyLock<Vec<f32>> = LazyLock::new(|| (0..8192).map(|n| (n as f32).ln()).collect());
static EMPHASES: LazyLock<Vec<f32>> =
    LazyLock::new(|| (0..64).map(|n| emphasis(n as f32)).collect());
