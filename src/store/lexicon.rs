//! The vocabulary's tables: where it loads from, and where its changes go.

use std::sync::Arc;

use super::{
    Batch, Snapshot,
    keys::{BURSTS, SENSES, TERM_IDS, USAGES, WORDS, group, pair},
    records::UsageRecord,
};
use crate::{
    cache::{Sink, Source, loaded},
    text::WordHash,
    vector::{Days, Lexicon, LexiconSink, Meaning, Spellings, TermId, Usage, Vocabulary},
};

impl Snapshot {
    pub fn vocabulary(self: &Arc<Self>) -> Vocabulary {
        Vocabulary::open(self.meta.vocabulary, self.clone())
    }
}

impl Source<Usage> for Snapshot {
    fn load(&self, term: TermId) -> Option<Usage> {
        let (frequency, prominent, capitalised, class, script, meaning): UsageRecord =
            loaded(self.find(USAGES, term))?;
        Some(Usage { frequency, prominent, capitalised, class, script, meaning: Meaning(meaning) })
    }
}

impl Sink<Usage> for Batch {
    fn store(&mut self, term: TermId, usage: Option<&Usage>) {
        let record = usage.map(|it| {
            (it.frequency, it.prominent, it.capitalised, it.class, it.script, it.meaning.0)
        });
        self.entries[USAGES.nth].set::<UsageRecord>(term, record.as_ref());
    }
}

impl Source<Spellings> for Snapshot {
    fn load(&self, page: u32) -> Option<Spellings> {
        // Compacting drops a page whose terms have all gone, but never the one that is being filled.
        let text = match page == self.meta.vocabulary.words / Spellings::A_PAGE {
            true => self.reader.need(WORDS, page).map(Some),
            false => self.reader.get(WORDS, page),
        };
        loaded(text).map(Spellings::new)
    }
}

impl Sink<Spellings> for Batch {
    fn store(&mut self, page: u32, words: Option<&Spellings>) {
        self.writes.set(WORDS, page, words.map(|words| words.text().to_owned()).as_ref());
    }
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

    fn with_sense(&self, sense: u16) -> Vec<TermId> {
        loaded(self.scan(SENSES, group(sense.into())))
            .keys()
            .map(|key| loaded(key) as TermId)
            .collect()
    }
}

impl LexiconSink for Batch {
    fn add_term(&mut self, term: TermId, word: &str, sense: u16) {
        let hash = WordHash::of(word).bits();
        let low = (hash as u32).to_le_bytes();
        self.entries[TERM_IDS.nth].set_bytes(pair((hash >> 32) as u32, term), Some(&low));
        if sense > 0 {
            self.entries[SENSES.nth].set_bytes(pair(sense.into(), term), Some(&[]));
        }
    }

    fn set_days(&mut self, block: i64, term: TermId, days: &Days) {
        let counts = Vec::from_iter((0u8..).zip(*days).filter(|(_, count)| *count > 0));
        self.entries[BURSTS.nth]
            .set(days_key(block, term), Some(&counts).filter(|it| !it.is_empty()));
    }
}
