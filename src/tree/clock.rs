//! Time counted in documents. A gap of two days parts stories on a newswire, where each accident has
//! a dozen look-alikes, and means nothing in a thin archive.

use std::{collections::VecDeque, ops::RangeInclusive};

use crate::{
    document::{DAY, DocId},
    tuning::{BUSY, FLOOD},
};

/// The days from 1900 to 2100. Dates beyond them share the first or the last.
const DAYS: RangeInclusive<i64> = -25_567..=47_482;

/// How many texts were published on each day.
#[derive(Default)]
pub(super) struct Clock {
    first: i64,
    days: VecDeque<Day>,
}

#[derive(Clone, Copy, Default)]
struct Day {
    /// The length of all before it.
    start: u64,
    texts: u32,
    /// The first document to arrive that is of this day or a later one.
    opener: DocId,
}

/// A day since 1970, its texts, and its [`Day::opener`].
pub type DayCount = (i32, u32, DocId);

/// Up to a busy day, its length goes by its pairs of texts, any of which could be taken for one story.
/// Beyond that it grows slowly and not for ever, so that a flood does not make minutes long.
fn length(texts: u32) -> u64 {
    let flood = (texts as f32 / BUSY as f32).clamp(1.0, FLOOD).sqrt();
    (texts.min(BUSY).pow(2) as f32 * flood) as u64
}

impl Clock {
    /// From what [`Self::counts`] gave.
    pub fn new(counts: &[DayCount]) -> Self {
        let mut clock = Self::default();
        for &(day, texts, opener) in counts {
            let at = clock.reach(day.into(), opener);
            clock.days[at].texts = texts;
        }
        clock
    }

    /// The days that cannot be told from their neighbours.
    pub fn counts(&self) -> Vec<DayCount> {
        let kept = self.days.iter().enumerate().filter(|&(at, day)| {
            at == 0
                || day.texts > 0
                || self.days.get(at + 1).is_none_or(|it| it.opener != day.opener)
        });
        kept.map(|(at, day)| (self.first as i32 + at as i32, day.texts, day.opener)).collect()
    }

    /// Counts a text in, or with -1 out.
    pub fn shift(&mut self, id: DocId, time: Option<i64>, by: i32) {
        let Some(time) = time else { return };
        let at = self.reach(time.div_euclid(DAY), id);
        let later = self.days.range_mut(..=at).rev().take_while(|day| day.opener > id);
        later.for_each(|day| day.opener = id);
        let before = self.days[at].texts;
        self.days[at].texts = before.saturating_add_signed(by);
        let change = length(self.days[at].texts).wrapping_sub(length(before));
        if change != 0 {
            self.days
                .range_mut(at + 1..)
                .for_each(|day| day.start = day.start.wrapping_add(change));
        }
    }

    /// Makes room for a document's day, and returns its position.
    fn reach(&mut self, day: i64, id: DocId) -> usize {
        let day = day.clamp(*DAYS.start(), *DAYS.end());
        if self.days.is_empty() {
            self.first = day;
        }
        while day < self.first {
            self.days.push_front(Day { opener: self.days[0].opener, ..Day::default() });
            self.first -= 1;
        }
        let at = (day - self.first) as usize;
        if at >= self.days.len() {
            let start = self.days.back().map_or(0, |last| last.start + length(last.texts));
            self.days.resize(at + 1, Day { start, texts: 0, opener: id });
        }
        at
    }

    /// The documents that arrived before this one are over `gap` busy days older than a reading.
    pub fn horizon(&self, reading: f32, gap: f32) -> DocId {
        let start = ((reading - gap) * length(BUSY) as f32) as u64;
        let at = self.days.partition_point(|day| day.start <= start).saturating_sub(1);
        self.days.get(at).filter(|_| start > 0).map_or(DocId(0), |day| day.opener)
    }

    /// The busy days that have gone by at a time in days, and those that go by in a day then. NaN stays NaN.
    pub fn read(&self, day: f32) -> (f32, f32) {
        let offset = (day - self.first as f32).clamp(0.0, self.days.len() as f32);
        let at = (offset as usize).min(self.days.len().saturating_sub(1));
        let [today, before] =
            [at, at.wrapping_sub(1)].map(|at| self.days.get(at).copied().unwrap_or_default());
        let (own, unit) = (length(today.texts) as f32, length(BUSY) as f32);
        // A day that has only begun is as busy as the one before.
        let pace =
            if day.is_nan() { day } else { (own.max(length(before.texts) as f32) / unit).min(1.0) };
        ((today.start as f32 + (offset - at as f32) * own) / unit, pace)
    }
}
