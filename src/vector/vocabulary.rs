//! The words of a collection, and how many texts hold each. A stored one is read as it is used.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{
    Count, Counts, TermId,
    bursts::{Calendar, Days},
    meaning::Meaning,
};
use crate::{
    cache::{Sink, Source, Table},
    text::{Analysis, Class, WordHash, is_han},
    tuning::{MIXED, NAME_SHARE},
};

/// Stands for a word that has no number yet.
const NEW: TermId = TermId::MAX;
const WORDS_A_PAGE: u32 = 128;
/// The words whose numbers stay in memory between batches. They take about 18 MB.
const KEPT: usize = 7 << 17;

/// The counters of a vocabulary.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    /// The terms that have been numbered.
    pub words: u32,
    /// The counted texts in Chinese, and in other languages.
    pub documents: [u32; 2],
}

/// All that weighing asks of a term, together so that it is one load from memory.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub frequency: u32,
    /// The texts that have it in the title or the lead.
    pub prominent: u32,
    /// Those that write it as a name.
    pub capitalised: u32,
    pub class: Class,
    /// 1 for Chinese, -1 for another script, and 0 for a figure.
    pub script: i8,
    pub meaning: Meaning,
}

impl Usage {
    pub fn is_name(self) -> bool {
        matches!(self.class, Class::Place(_) | Class::Person { .. })
            || self.capitalised as f32 > NAME_SHARE * self.frequency as f32
    }
}

/// The terms of neighbouring numbers, each followed by a NUL.
#[derive(Clone, Default)]
pub struct Spellings {
    text: String,
    ends: Vec<u32>,
}

impl Spellings {
    pub const A_PAGE: u32 = WORDS_A_PAGE;

    pub fn new(text: String) -> Self {
        Self { ends: memchr::memchr_iter(0, text.as_bytes()).map(|at| at as u32).collect(), text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The words of a page, with their numbers.
    pub fn words(&self, page: u32) -> impl Iterator<Item = (TermId, &str)> {
        (page * WORDS_A_PAGE..).zip(self.text.split_terminator('\0'))
    }

    /// With the other terms blank; `None` for a full page that has no other.
    pub fn retaining(&self, page: u32, keep: impl Fn(TermId) -> bool) -> Option<Self> {
        let words = self.words(page).map(|(term, word)| if keep(term) { word } else { "" });
        let kept = Self::new(words.flat_map(|word| [word, "\0"]).collect());
        (kept.ends.len() < WORDS_A_PAGE as usize || kept.text.len() > kept.ends.len())
            .then_some(kept)
    }

    fn get(&self, nth: usize) -> Option<&str> {
        let end = *self.ends.get(nth)?;
        let start = nth.checked_sub(1).map_or(0, |before| self.ends[before] + 1);
        Some(&self.text[start as usize..end as usize])
    }
}

/// Where a vocabulary is read from.
pub trait Lexicon: Source<Usage> + Source<Spellings> {
    fn term(&self, word: WordHash) -> Option<TermId>;
    fn days(&self, block: i64, term: TermId) -> Option<Days>;
    fn with_sense(&self, sense: u16) -> Vec<TermId>;
}

/// Where its changes go.
pub trait LexiconSink: Sink<Usage> + Sink<Spellings> {
    fn add_term(&mut self, term: TermId, word: &str, sense: u16);
    fn set_days(&mut self, block: i64, term: TermId, days: &Days);
}

/// An append-only numbering of terms, with their document frequencies. The default is held in memory.
#[derive(Default)]
pub struct Vocabulary {
    totals: Totals,
    /// How many of its words the lexicon has.
    saved: TermId,
    pub(super) lexicon: Option<Arc<dyn Lexicon>>,
    ids: FxHashMap<WordHash, TermId>,
    usages: Table<TermId, Usage>,
    pages: Table<u32, Spellings>,
    pub(super) calendar: Calendar,
}

impl Vocabulary {
    pub(crate) fn open(totals: Totals, lexicon: Arc<impl Lexicon + 'static>) -> Self {
        let mut vocabulary = Self {
            totals,
            saved: totals.words,
            usages: Table::new(totals.words),
            pages: Table::new(totals.words.div_ceil(WORDS_A_PAGE)),
            ..Self::default()
        };
        vocabulary.attach_to(lexicon);
        vocabulary
    }

    /// Takes a lexicon that has all that was saved, and lets go of what has not been used lately.
    pub(crate) fn attach_to(&mut self, lexicon: Arc<impl Lexicon + 'static>) {
        self.usages.attach(lexicon.clone(), 20 << 20, |_| 0);
        self.pages.attach(lexicon.clone(), 8 << 20, |page| page.text.len() + 4 * page.ends.len());
        if self.ids.len() > KEPT - (KEPT >> 3) && self.saved == self.totals.words {
            self.ids.clear();
        }
        self.calendar.trim();
        self.lexicon = Some(lexicon);
    }

    /// Hands over what has changed, and returns the counters to store.
    pub(crate) fn save(&mut self, sink: &mut impl LexiconSink) -> Totals {
        for term in std::mem::replace(&mut self.saved, self.totals.words)..self.totals.words {
            sink.add_term(term, self.word(term), self.sense(term));
        }
        self.usages.save(sink);
        self.pages.save(sink);
        self.calendar.save(sink);
        self.totals
    }

    /// A document's counts, numbering the words that are new. Frequencies do not change.
    pub fn intern(&mut self, analysis: &Analysis) -> Counts {
        let mut counts = self.numbered(analysis);
        for (nth, count) in counts.iter_mut().enumerate().filter(|(_, count)| count.term == NEW) {
            let found = analysis.term(nth);
            let hash = WordHash::of(found.word);
            let stored = self.lexicon.as_ref().and_then(|lexicon| lexicon.term(hash));
            count.term = stored.unwrap_or_else(|| self.append(found.word, found.class()));
            self.ids.insert(hash, count.term);
        }
        counts.into_iter().collect()
    }

    /// The counts that [`Self::intern`] would give, with the vocabulary left as it is.
    pub fn lookup(&self, analysis: &Analysis) -> Counts {
        let (mut counts, mut next) = (self.numbered(analysis), self.totals.words..);
        for (nth, count) in counts.iter_mut().enumerate().filter(|(_, count)| count.term == NEW) {
            count.term = self.id(analysis.term(nth).word).or_else(|| next.next()).unwrap_or(NEW);
        }
        counts.into_iter().collect()
    }

    /// The loop does nothing but look up, so that its cache misses overlap.
    fn numbered(&self, analysis: &Analysis) -> Vec<Count> {
        let count = |(hash, [body, title, lead, capitals]): (_, [u32; 4])| Count {
            capitalised: capitals > 0,
            lead,
            term: self.ids.get(&hash).copied().unwrap_or(NEW),
            body,
            title,
        };
        analysis.tallies().map(count).collect()
    }

    /// The number of a term.
    pub fn id(&self, word: &str) -> Option<TermId> {
        let hash = WordHash::of(word);
        self.ids.get(&hash).copied().or_else(|| self.lexicon.as_ref()?.term(hash))
    }

    #[inline]
    pub(crate) fn usage(&self, term: TermId) -> Usage {
        self.usages.get(term).copied().unwrap_or_default()
    }

    /// The term of a number; empty for one that was never given, or that compacting has dropped.
    pub fn word(&self, term: TermId) -> &str {
        let page = self.pages.get(term / WORDS_A_PAGE);
        page.and_then(|page| page.get((term % WORDS_A_PAGE) as usize)).unwrap_or_default()
    }

    /// A term's kind.
    pub fn class(&self, term: TermId) -> Class {
        self.usage(term).class
    }

    /// What a term shares with its synonyms and translations; 0 for nothing.
    pub(super) fn sense(&self, term: TermId) -> u16 {
        self.usage(term).meaning.sense()
    }

    /// Whether two terms are known to mean much the same.
    pub fn same_sense(&self, a: TermId, b: TermId) -> bool {
        self.sense(a) > 0 && self.sense(a) == self.sense(b)
    }

    /// Those of a term's synonyms that are in the other language.
    pub fn translations(&self, term: TermId) -> Vec<TermId> {
        let mut others = self.with_sense(self.sense(term));
        others.retain(|&other| self.usage(other).script != self.usage(term).script);
        others
    }

    /// The other stored terms that mean much the same as one, in either language.
    pub fn synonyms(&self, word: &str) -> Vec<TermId> {
        let (mut others, own) = (self.with_sense(Meaning::of(word).sense()), self.id(word));
        others.retain(|&term| Some(term) != own);
        others
    }

    fn with_sense(&self, sense: u16) -> Vec<TermId> {
        let lexicon = self.lexicon.as_ref().filter(|_| sense > 0);
        lexicon.map(|lexicon| lexicon.with_sense(sense)).unwrap_or_default()
    }

    /// Whether enough of the counted texts are in each language for stories to have both.
    pub fn is_mixed(&self) -> bool {
        let enough = |&texts: &u32| texts > 0 && texts * MIXED >= self.document_count();
        self.totals.documents.iter().all(enough)
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.totals.words as usize
    }

    /// Whether there is no term.
    pub fn is_empty(&self) -> bool {
        self.totals.words == 0
    }

    /// The number of counted texts that hold a term.
    pub fn df(&self, term: TermId) -> u32 {
        self.usage(term).frequency
    }

    /// The number of counted texts.
    pub fn document_count(&self) -> u32 {
        self.totals.documents.iter().sum()
    }

    /// The number of counted texts in one language. A word is rare or common among
    /// those: every English word is rare in a Chinese collection.
    pub(super) fn peers(&self, language: usize) -> u32 {
        self.totals.documents[language]
    }

    pub(super) fn language(&self, counts: &Counts) -> usize {
        let sample = counts.iter().step_by(counts.len() / 16 + 1);
        usize::from(sample.map(|count| i32::from(self.usage(count.term).script)).sum::<i32>() < 0)
    }

    /// Adds a text to the frequencies.
    pub fn count(&mut self, counts: &Counts, time: Option<i64>) {
        self.shift(counts, time, 1);
    }

    /// Takes a counted text out of the frequencies.
    pub fn discount(&mut self, counts: &Counts, time: Option<i64>) {
        self.shift(counts, time, -1);
    }

    /// Keeps in memory the bursts that weighing a text reads, as counting it does.
    pub fn prepare(&mut self, counts: &Counts, time: Option<i64>) {
        self.shift_days(counts, time, 0);
    }

    fn shift_days(&mut self, counts: &Counts, time: Option<i64>, by: i16) {
        let terms = counts.iter().filter(|count| count.is_prominent()).map(|count| count.term);
        time.inspect(|&time| self.calendar.shift(self.lexicon.as_deref(), terms, time, by));
    }

    fn shift(&mut self, counts: &Counts, time: Option<i64>, by: i32) {
        self.shift_days(counts, time, by as i16);
        let language = self.language(counts);
        let texts = &mut self.totals.documents[language];
        *texts = texts.saturating_add_signed(by);
        for count in counts.iter() {
            if let Some(Usage { frequency, prominent, capitalised, .. }) =
                self.usages.entry(count.term)
            {
                *frequency = frequency.saturating_add_signed(by);
                *prominent = prominent.saturating_add_signed(by * i32::from(count.is_prominent()));
                *capitalised = capitalised.saturating_add_signed(by * i32::from(count.capitalised));
            }
        }
    }

    fn append(&mut self, word: &str, class: Class) -> TermId {
        let term = self.totals.words;
        self.totals.words += 1;
        let Spellings { text, ends } =
            self.pages.entry(term / WORDS_A_PAGE).get_or_insert_default();
        text.extend(word.chars().filter(|&c| c != '\0'));
        ends.push(text.len() as u32);
        text.push('\0');
        let script = match word.starts_with(is_han) {
            true => 1,
            false => -i8::from(word.starts_with(char::is_alphabetic)),
        };
        let meaning = Meaning::of(word);
        self.usages.insert(term, Usage { class, script, meaning, ..Usage::default() });
        term
    }
}
