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

type Block = FxHashMap<TermId, [u16; BLOCK as usize]>;

/// How many texts of each day have each term. Texts mostly come in order of time, so a table for
/// each block of days stays in the processor's cache.
#[derive(Clone, Default)]
pub(super) struct Calendar(FxHashMap<i64, Block>);

/// The days near one time: the blocks that they lie in, each with a mask of them.
pub(super) struct Week<'a>([Option<(&'a Block, [u16; BLOCK as usize])>; 2]);

impl Calendar {
    pub fn shift(&mut self, terms: impl Iterator<Item = TermId>, time: i64, by: i16) {
        let day = time.div_euclid(DAY);
        let block = self.0.entry(day.div_euclid(BLOCK)).or_default();
        for term in terms.chain([ANY]) {
            let days = block.entry(term).or_default();
            let count = &mut days[day.rem_euclid(BLOCK) as usize];
            *count = count.saturating_add_signed(by);
            if by < 0 && *days == [0; BLOCK as usize] {
                block.remove(&term);
            }
        }
        if block.is_empty() {
            self.0.remove(&day.div_euclid(BLOCK));
        }
    }

    pub fn around(&self, time: i64) -> Week<'_> {
        let day = time.div_euclid(DAY);
        let first = (day - REACH).div_euclid(BLOCK);
        Week([first, first + 1].map(|block| {
            let near = |at| u16::from((block * BLOCK + at as i64 - day).abs() <= REACH);
            let mask = std::array::from_fn(near);
            Some((self.0.get(&block).filter(|_| mask.contains(&1))?, mask))
        }))
    }
}

impl Week<'_> {
    /// The texts with a term.
    pub fn count(&self, term: TermId) -> u32 {
        let within = |(block, mask): &(&Block, [u16; BLOCK as usize])| {
            Some(block.get(&term)?.iter().zip(mask).map(|(a, b)| u32::from(a * b)).sum::<u32>())
        };
        self.0.iter().flatten().filter_map(within).sum()
    }
}
