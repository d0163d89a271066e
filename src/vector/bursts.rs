//! When terms were used. One that is suddenly frequent names what is happening.

use rustc_hash::FxHashMap;

use super::{Lexicon, LexiconSink, TermId};
use crate::document::DAY;

/// The days that share an entry.
const BLOCK: i64 = 8;
/// The days on each side of a text's own that count as its time.
const REACH: i64 = 3;
/// Counted by every text.
pub const ANY: TermId = TermId::MAX;
/// The entries that stay in memory between batches. They take about 12 MB.
const KEPT: usize = 350_000;

/// How many texts of each day of a block have a term.
pub type Days = [u16; BLOCK as usize];

/// The entries that have been read or changed, each with whether it is unsaved.
type Block = FxHashMap<TermId, (Days, bool)>;

/// Texts mostly come in order of time, so a table for each block of days stays in the processor's cache.
#[derive(Default)]
pub(super) struct Calendar {
    blocks: FxHashMap<i64, Block>,
    unsaved: Vec<(i64, TermId)>,
}

/// The days near one time: the blocks that they lie in, each with a mask of them.
pub(super) struct Week<'a> {
    blocks: [Option<(i64, Option<&'a Block>, Days)>; 2],
    lexicon: Option<&'a dyn Lexicon>,
}

/// The blocks that the days near one lie in.
fn blocks_around(day: i64) -> [Option<i64>; 2] {
    let [first, last] = [day - REACH, day + REACH].map(|day| day.div_euclid(BLOCK));
    [Some(first), (last != first).then_some(last)]
}

fn stored(lexicon: Option<&dyn Lexicon>, block: i64, term: TermId) -> Days {
    lexicon.and_then(|lexicon| lexicon.days(block, term)).unwrap_or_default()
}

impl Calendar {
    /// Counts a text in or out, and loads what weighing it will read.
    pub fn shift(
        &mut self,
        lexicon: Option<&dyn Lexicon>,
        terms: impl Iterator<Item = TermId> + Clone,
        time: i64,
        by: i16,
    ) {
        let day = time.div_euclid(DAY);
        for number in blocks_around(day).into_iter().flatten() {
            let block = self.blocks.entry(number).or_default();
            let changes = by != 0 && number == day.div_euclid(BLOCK);
            for term in terms.clone().chain([ANY]) {
                let (days, unsaved) =
                    block.entry(term).or_insert_with(|| (stored(lexicon, number, term), false));
                if changes {
                    let count = &mut days[day.rem_euclid(BLOCK) as usize];
                    *count = count.saturating_add_signed(by);
                    self.unsaved
                        .extend((!std::mem::replace(unsaved, true)).then_some((number, term)));
                }
            }
        }
    }

    pub fn around<'a>(&'a self, lexicon: Option<&'a dyn Lexicon>, time: i64) -> Week<'a> {
        let day = time.div_euclid(DAY);
        let open = |number: i64| {
            let near = |at| u16::from((number * BLOCK + at as i64 - day).abs() <= REACH);
            (number, self.blocks.get(&number), std::array::from_fn(near))
        };
        Week { blocks: blocks_around(day).map(|number| number.map(open)), lexicon }
    }

    pub fn save(&mut self, sink: &mut impl LexiconSink) {
        for (number, term) in self.unsaved.drain(..) {
            let entry = self.blocks.get_mut(&number).and_then(|block| block.get_mut(&term));
            let (days, unsaved) = entry.expect("nothing is evicted while it is unsaved");
            *unsaved = false;
            sink.set_days(number, term, days);
        }
    }

    pub fn trim(&mut self) {
        if self.unsaved.is_empty() && self.blocks.values().map(Block::len).sum::<usize>() > KEPT {
            self.blocks.clear();
        }
    }
}

impl Week<'_> {
    /// The texts with a term.
    pub fn count(&self, term: TermId) -> u32 {
        let within = |(number, block, mask): &(i64, Option<&Block>, Days)| {
            let known = block.and_then(|block| block.get(&term)).map(|entry| entry.0);
            let days = known.unwrap_or_else(|| stored(self.lexicon, *number, term));
            days.iter().zip(mask).map(|(a, b)| u32::from(a * b)).sum::<u32>()
        };
        self.blocks.iter().flatten().map(within).sum()
    }
}
