//! Time counted in documents. A gap of two days parts stories on a newswire, where each accident has
//! a dozen look-alikes, and means nothing in a thin archive.

use std::{collections::VecDeque, ops::RangeInclusive};

use crate::document::DAY;

/// The texts of a busy day. No day counts for more, so that a flood does not make minutes long.
const BUSY: u32 = 300;
/// The days from 1900 to 2100. Dates beyond them share the first or the last.
const DAYS: RangeInclusive<i64> = -25_567..=47_482;

/// How many texts were published on each day.
#[derive(Default)]
pub(super) struct Clock {
    first: i64,
    /// For each day from the first, the length of all before it, and its texts.
    days: VecDeque<(u64, u32)>,
}

/// A day's length goes by its pairs of texts, any of which could be taken for one story.
fn length(texts: u32) -> u64 {
    u64::from(texts.min(BUSY)).pow(2)
}

impl Clock {
    /// From what [`Self::counts`] gave.
    pub fn new(counts: &[(i32, u32)]) -> Self {
        let mut clock = Self::default();
        for &(day, texts) in counts {
            let at = clock.reach(i64::from(day).clamp(*DAYS.start(), *DAYS.end()));
            clock.days[at].1 = texts;
        }
        clock
    }

    /// The first day, the last, and those between that have texts.
    pub fn counts(&self) -> Vec<(i32, u32)> {
        let days = self.days.iter().enumerate();
        let kept = days.filter(|(at, day)| day.1 > 0 || *at == 0 || at + 1 == self.days.len());
        kept.map(|(at, day)| (self.first as i32 + at as i32, day.1)).collect()
    }

    /// Counts a text in, or with -1 out.
    pub fn shift(&mut self, time: Option<i64>, by: i32) {
        let Some(time) = time else { return };
        let at = self.reach(time.div_euclid(DAY).clamp(*DAYS.start(), *DAYS.end()));
        let before = self.days[at].1;
        self.days[at].1 = before.saturating_add_signed(by);
        let change = length(self.days[at].1).wrapping_sub(length(before));
        if change != 0 {
            self.days.range_mut(at + 1..).for_each(|day| day.0 = day.0.wrapping_add(change));
        }
    }

    /// Makes room for a day, and returns its position.
    fn reach(&mut self, day: i64) -> usize {
        if self.days.is_empty() {
            self.first = day;
        }
        while day < self.first {
            self.days.push_front((0, 0));
            self.first -= 1;
        }
        let at = (day - self.first) as usize;
        if at >= self.days.len() {
            let all = self.days.back().map_or(0, |&(before, texts)| before + length(texts));
            self.days.resize(at + 1, (all, 0));
        }
        at
    }

    /// The busy days that go by in a day, over the three before a time; 0 for NaN.
    pub fn pace(&self, day: f32) -> f32 {
        ((self.read(day) - self.read(day - 3.0)) / 3.0).max(0.0)
    }

    /// The busy days that have gone by at a time in days. NaN stays NaN.
    pub fn read(&self, day: f32) -> f32 {
        let offset = (day - self.first as f32).clamp(0.0, self.days.len() as f32);
        let at = (offset as usize).min(self.days.len().saturating_sub(1));
        let (before, texts) = self.days.get(at).copied().unwrap_or_default();
        (before as f32 + (offset - at as f32) * length(texts) as f32) / length(BUSY) as f32
    }
}
