//! The vocabulary's tables: where it loads from, and where its changes go.

use std::sync::Arc;

use itertools::Itertools;

use super::{
    Batch, Snapshot,
    keys::{BURSTS, PARTS, TERM_IDS, USAGES, WORDS, group, pair},
};
use crate::{
    cache::{Sink, Source, loaded},
    text::{Class, WordHash, is_han},
    vector::{Days, Lexicon, LexiconSink, Meaning, Spellings, TermId, Usage, Vocabulary},
};

/// The frequency, the prominent frequency, the class, the script and the meaning.
type UsageRecord = (u32, u32, Class, i8, u32);

impl Snapshot {
    pub fn vocabulary(self: &Arc<Self>) -> Vocabulary {
        Vocabulary::open(self.meta.vocabulary, self.clone())
    }

    fn terms_under(&self, keys: std::ops::RangeInclusive<u64>) -> Vec<TermId> {
        let keys = loaded(self.scan(PARTS, keys)).keys();
        keys.map(|key| loaded(key) as TermId).sorted_unstable().dedup().collect()
    }
}

impl Source<Usage> for Snapshot {
    fn load(&self, term: TermId) -> Option<Usage> {
        let (frequency, prominent, class, script, meaning): UsageRecord =
            loaded(self.find(USAGES, term))?;
        Some(Usage { frequency, prominent, class, script, meaning: Meaning(meaning) })
    }
}

impl Sink<Usage> for Batch {
    fn store(&mut self, term: TermId, usage: Option<&Usage>) {
        let record =
            usage.map(|it| (it.frequency, it.prominent, it.class, it.script, it.meaning.0));
        self.entries[USAGES.nth].set::<UsageRecord>(term, record.as_ref());
    }
}

impl Source<Spellings> for Snapshot {
    fn load(&self, page: u32) -> Option<Spellings> {
        Some(Spellings::new(loaded(self.reader.need(WORDS, page))))
    }
}

impl Sink<Spellings> for Batch {
    fn store(&mut self, page: u32, words: Option<&Spellings>) {
        self.writes.set(WORDS, page, words.map(|words| words.text().to_owned()).as_ref());
    }
}

/// A character in 16 bits. The rare ones beyond share the surrogates' numbers.
fn narrow(c: char) -> u32 {
    if c <= '\u{ffff}' { c.into() } else { 0xd800 | u32::from(c) & 0x7ff }
}

/// Each character that a query may look for inside a word, with the next, or 0 at the end.
fn pairs(word: &str) -> impl Iterator<Item = u32> {
    let next = word.chars().skip(1).map(narrow).chain([0]);
    let wanted = |c: char| is_han(c) || matches!(c, '\'' | '.');
    word.chars().zip(next).filter(move |(c, _)| wanted(*c)).map(|(c, next)| narrow(c) << 16 | next)
}

fn days_key(block: i64, term: TermId) -> u64 {
    pair((block + (1 << 30)) as u32, term)
}

impl Lexicon for Snapshot {
    fn term(&self, word: WordHash) -> Option<TermId> {
        let (high, low) = ((word.bits() >> 32) as u32, (word.bits() as u32).to_le_bytes());
        let mut scan = loaded(self.scan(TERM_IDS, group(high)));
        while scan.key().is_some() && scan.value() != low {
            loaded(scan.advance());
        }
        scan.key().map(|key| key as TermId)
    }

    fn days(&self, block: i64, term: TermId) -> Option<Days> {
        let counts: Vec<(u8, u16)> = loaded(self.find(BURSTS, days_key(block, term)))?;
        let mut days = Days::default();
        counts.into_iter().for_each(|(day, count)| days[usize::from(day) % days.len()] = count);
        Some(days)
    }

    fn containing(&self, part: &str) -> (Vec<TermId>, bool) {
        let Some(first) = pairs(part).next() else { return (Vec::new(), true) };
        let last = if first & 0xffff == 0 { first | 0xffff } else { first };
        let sure = part.chars().count() <= 2 && part.chars().all(|c| is_han(c) && c <= '\u{ffff}');
        (self.terms_under(pair(first, 0)..=pair(last, u32::MAX)), sure)
    }

    fn with_sense(&self, sense: u16) -> Vec<TermId> {
        self.terms_under(group(sense.into()))
    }
}

impl LexiconSink for Batch {
    fn add_term(&mut self, term: TermId, word: &str, sense: u16) {
        let hash = WordHash::of(word).bits();
        let low = (hash as u32).to_le_bytes();
        self.entries[TERM_IDS.nth].set_bytes(pair((hash >> 32) as u32, term), Some(&low));
        for part in pairs(word).chain((sense > 0).then_some(sense.into())) {
            self.entries[PARTS.nth].set_bytes(pair(part, term), Some(&[]));
        }
    }

    fn set_days(&mut self, block: i64, term: TermId, days: &Days) {
        let counts = Vec::from_iter((0u8..).zip(*days).filter(|(_, count)| *count > 0));
        self.entries[BURSTS.nth]
            .set(days_key(block, term), Some(&counts).filter(|it| !it.is_empty()));
    }
}
