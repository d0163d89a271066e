//! The numbers of the index's words, as they are spelt. A word is found by its stem, or by its start.

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use crate::{
    error::{Error, Result},
    store::{
        Snapshot,
        keys::{PREFIXES, Sorted, WORD_FORMS, group, pair},
        runs::{Entries, RunChange},
        sled::kv::Writes,
    },
    text::{WordHash, stem, tokens::SIGNS},
};

/// The words that stay in memory between commits.
const KEPT: usize = 400_000;

/// The numbers of the words that commits have used lately.
#[derive(Default)]
pub struct Dictionary(Mutex<FxHashMap<WordHash, u32>>);

/// Numbers the words of one commit.
pub struct Numbering<'a> {
    known: MutexGuard<'a, FxHashMap<WordHash, u32>>,
    before: &'a Snapshot,
    last: &'a mut u32,
    forms: Entries,
    prefixes: Entries,
}

impl Dictionary {
    /// `last` is the last number that was given.
    pub fn numbering<'a>(&'a self, before: &'a Snapshot, last: &'a mut u32) -> Numbering<'a> {
        let mut known = self.0.lock();
        if known.len() > KEPT {
            known.clear();
        }
        Numbering { known, before, last, forms: Entries::default(), prefixes: Entries::default() }
    }
}

fn stem_key(stem: &str) -> u32 {
    WordHash::of(stem).bits() as u32
}

/// A word's first four bytes, filled up with another.
fn prefix_key(word: &str, fill: u8) -> u32 {
    u32::from_be_bytes(std::array::from_fn(|at| word.as_bytes().get(at).copied().unwrap_or(fill)))
}

impl Numbering<'_> {
    pub fn number(&mut self, word: &str) -> Result<u32> {
        let hash = WordHash::of(word);
        if let Some(known) = self.known.get(&hash) {
            return Ok(*known);
        }
        let number = match self.before.word(word)? {
            Some(stored) => stored,
            None if *self.last + 1 == SIGNS => {
                return Err(Error::BadArgument("the index has no room for more words".into()));
            }
            None => {
                *self.last += 1;
                self.forms
                    .set_bytes(pair(stem_key(&stem(word)), *self.last), Some(word.as_bytes()));
                self.prefixes.set_bytes(
                    pair(prefix_key(word, 0), *self.last),
                    word.as_bytes().get(4..).or(Some(&[])),
                );
                *self.last
            }
        };
        self.known.insert(hash, number);
        Ok(number)
    }

    pub fn write(self, commit: u64, writes: &mut Writes) -> Vec<RunChange> {
        vec![
            self.forms.write(WORD_FORMS, commit, writes),
            self.prefixes.write(PREFIXES, commit, writes),
        ]
    }
}

impl Snapshot {
    /// The numbers in a range of keys whose words pass a test, up to `most`.
    fn words_where(
        &self,
        (table, keys): (&Sorted, std::ops::RangeInclusive<u64>),
        most: usize,
        test: impl Fn(u64, &[u8]) -> bool,
    ) -> Result<Vec<u32>> {
        let (mut scan, mut found) = (self.scan(table, keys)?, Vec::new());
        while let Some(key) = scan.key().filter(|_| found.len() < most) {
            found.extend(test(key, scan.value()).then_some(key as u32));
            scan.advance()?;
        }
        Ok(found)
    }

    /// The term of a word.
    pub fn word(&self, word: &str) -> Result<Option<u32>> {
        let forms = (WORD_FORMS, group(stem_key(&stem(word))));
        Ok(self.words_where(forms, 1, |_, form| form == word.as_bytes())?.pop())
    }

    /// The terms of the words that have a stem, or are spelt as it is.
    pub fn forms(&self, wanted: &str) -> Result<Vec<u32>> {
        let has_it = |_, form: &[u8]| str::from_utf8(form).is_ok_and(|form| stem(form) == wanted);
        let mut forms =
            self.words_where((WORD_FORMS, group(stem_key(wanted))), usize::MAX, has_it)?;
        forms.extend(self.word(wanted)?.filter(|own| !forms.contains(own)));
        Ok(forms)
    }

    /// The terms of up to `most` words that start so, in a field or else in titles and texts.
    pub fn words_from(&self, start: &str, field: Option<&str>, most: usize) -> Result<Vec<u32>> {
        let keys = pair(prefix_key(start, 0), 0)..=pair(prefix_key(start, 0xff), u32::MAX);
        self.words_where((PREFIXES, keys), most, |key, rest| {
            let word = [&((key >> 32) as u32).to_be_bytes(), rest].concat();
            let word = String::from_utf8_lossy(&word);
            let own_field = word.trim_end_matches('\0').split_once(' ').map(|(_, name)| name);
            word.starts_with(start) && own_field == field
        })
    }
}
