//! When terms were used. One that is suddenly frequent names what is happening.

use rustc_hash::FxHashMap;

use super::TermId;
use crate::document::DAY;

/// The days that share an entry.
const BLOCK: i64 = 8;
/// The days on each side of a text's own that count as its time.
const REACH: i64 = 3;
/// Counted by every text.
pub(super) const ANY: TermId = TermId::MAX;

/// How many texts of each day have each term.
#[derive(Clone, Default)]
pub(super) struct Calendar(FxHashMap<(TermId, i32), [u16; BLOCK as usize]>);

impl Calendar {
    pub fn shift(&mut self, terms: impl Iterator<Item = TermId>, time: i64, by: i16) {
        let day = time.div_euclid(DAY);
        for term in terms.chain([ANY]) {
            let key = (term, day.div_euclid(BLOCK) as i32);
            let days = self.0.entry(key).or_default();
            let count = &mut days[day.rem_euclid(BLOCK) as usize];
            *count = count.saturating_add_signed(by);
            if by < 0 && *days == [0; BLOCK as usize] {
                self.0.remove(&key);
            }
        }
    }

    /// The texts with a term, within a few days of a time.
    pub fn around(&self, term: TermId, time: i64) -> u32 {
        let day = time.div_euclid(DAY);

        let (first, last) = (day - REACH, day + REACH);
        let within = |block: i64| {
            let days = self.0.get(&(term, block as i32))?.iter().zip(block * BLOCK..);
            let days = days.filter(|(_, day)| (first..=last).contains(day));
            Some(days.map(|(&count, _)| u32::from(count)).sum::<u32>())
        };
        (first.div_euclid(BLOCK)..=last.div_euclid(BLOCK)).filter_map(within).sum()
    }
}
