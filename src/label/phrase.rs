//! Growing a term into the phrase or name that it is usually part of.

use std::{cmp::Reverse, ops::Range};

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::clause::{Clause, Word};
use crate::text::{Analyzer, is_han};

/// The widest phrase, in columns: nine Chinese characters, or an English name of four words.
const WIDEST: [usize; 2] = [18, 28];
/// Small words that can stand inside an English name, as in Bank of England.
const JOINERS: [&str; 4] = ["of", "the", "de", "for"];
/// These stand beside words, and are no part of them.
const PARTICLES: &str = "的了在是和与與及等";
/// Titles are capitalised like names, and add nothing to one.
const HONORIFICS: [&str; 8] = ["mr", "mrs", "ms", "miss", "dr", "sir", "prof", "professor"];

/// One place where a phrase stands.
#[derive(Clone)]
struct Use<'a> {
    clause: &'a Clause,
    words: Range<usize>,
}

impl<'a> Use<'a> {
    fn words(&self) -> &'a [Word] {
        &self.clause.words[self.words.clone()]
    }

    fn written(&self) -> &'a str {
        let words = self.words();
        &self.clause.written[words[0].at.start..words[words.len() - 1].at.end]
    }

    /// The same with the next word on one side, if that could belong to the phrase.
    fn wider(&self, leftwards: bool) -> Option<Self> {
        let (clause, mut words) = (self.clause, self.words.clone());
        loop {
            let next = if leftwards { words.start.checked_sub(1)? } else { words.end };
            let word = clause.words.get(next)?;
            words = words.start.min(next)..words.end.max(next + 1);
            let wider = Self { clause, words: words.clone() };
            let inner = &clause.words[if leftwards { next + 1 } else { next - 1 }];
            let gap =
                &clause.written[word.at.end.min(inner.at.end)..word.at.start.max(inner.at.start)];
            let gaps: &[&str] =
                if wider.written().contains(is_han) { &["", "·"] } else { &[" ", "-", " & "] };
            if !gaps.contains(&gap) {
                return None;
            }
            // A figure belongs with its unit: not the 17 of 震源深度17公里.
            let measures = word.text.starts_with(|c: char| c.is_ascii_digit())
                && clause.written[word.at.end..].starts_with(is_han);
            if !leftwards && measures && inner.text.starts_with(is_han) && !is_piece(inner) {
                return None;
            }
            let bridged = words.len() > self.words.len() + 1;
            // Before a word, 中 is China as often as it is "in".
            if (word.content || leftwards && word.text == "中")
                && !HONORIFICS.contains(&word.text.as_str())
            {
                // Neither the 米 of 100米自由泳, nor the role before a full name.
                let stray = leftwards
                    && (wider.follows_a_figure()
                        || self.words.len() > 1 && self.is_name() && !wider.is_name());
                return (!stray && (!bridged || wider.is_name())).then_some(wider);
            }
            if !JOINERS.contains(&word.text.as_str()) {
                return None;
            }
        }
    }

    fn follows_a_figure(&self) -> bool {
        let before = &self.clause.written[..self.words()[0].at.start];
        before.ends_with(" per ")
            || self.written().starts_with(is_han) && before.ends_with(|c: char| c.is_ascii_digit())
    }

    fn width_left(&self) -> isize {
        WIDEST[usize::from(!self.written().contains(is_han))] as isize
            - self.written().width() as isize
    }

    fn is_name(&self) -> bool {
        !self.clause.in_title
            && self.clause.is_capitalised(self.words.start)
            && self.clause.is_capitalised(self.words.end - 1)
    }
}

pub struct Phrase<'a> {
    analyzer: &'a Analyzer,
    /// The rank of the term that it grew from.
    rank: usize,
    /// How many documents have that term, and how many have it in their title.
    holders: usize,
    headlines: usize,
    /// Never empty.
    uses: Vec<Use<'a>>,
}

impl<'a> Phrase<'a> {
    /// `None` if the term of this rank is in none of the clauses.
    pub fn grow(analyzer: &'a Analyzer, clauses: &'a [Clause], rank: usize) -> Option<Self> {
        let places = |clause: &'a Clause| {
            clause
                .words
                .iter()
                .positions(move |word| word.rank == Some(rank))
                .map(move |at| Use { clause, words: at..at + 1 })
        };
        let uses: Vec<_> = clauses.iter().flat_map(places).collect();
        let headlines = holders(uses.iter().filter(|found| found.clause.in_title));
        let mut phrase = Self { analyzer, rank, holders: holders(&uses), headlines, uses };
        let mut core = phrase.uses.clone();
        while let Some(wider) = phrase.best_extension() {
            // What goes on and on is a stock sentence, and cutting it short would leave a fragment.
            if wider[0].width_left() < 0 {
                phrase.uses = core;
                break;
            }
            if wider[0].width_left() >= 10
                && (!wider[0].written().contains(is_han)
                    || wider[0].words().iter().any(is_piece)
                    || wider[0].words().iter().all(|word| word.rank.is_some()))
            {
                core.clone_from(&wider);
            }
            phrase.uses = wider;
        }
        (phrase.holders > 0).then_some(phrase)
    }

    fn best_extension(&self) -> Option<Vec<Use<'a>>> {
        let extensions = [true, false].into_iter().flat_map(|leftwards| {
            let wider = self.uses.iter().filter_map(move |found| found.wider(leftwards));
            let text = |found: &Use<'a>| {
                found.words().iter().map(|word| word.text.as_str()).collect::<Vec<_>>()
            };
            let groups = wider.sorted_by_cached_key(text).chunk_by(text);
            groups
                .into_iter()
                .map(|(_, group)| (leftwards, group.collect::<Vec<_>>()))
                .collect::<Vec<_>>()
        });
        let usual = extensions.filter(|(leftwards, wider)| self.usually_is(wider, *leftwards));
        usual.map(|(_, wider)| wider).max_by_key(|wider| (holders(wider), wider.len()))
    }

    /// Whether writers use the wider phrase regularly enough for it to be the thing's name.
    fn usually_is(&self, wider: &[Use], leftwards: bool) -> bool {
        let words = wider[0].words();
        let added = if leftwards { &words[0] } else { &words[words.len() - 1] };
        let (documents, uses) = (
            holders(wider) as f32 / holders(&self.uses) as f32,
            wider.len() as f32 / self.uses.len() as f32,
        );
        // One sentence that two reports share is no evidence of a phrase.
        let repeated = holders(wider) >= 3 || wider.len() >= 3;
        if wider.iter().any(Use::is_name)
            && wider.iter().filter(|found| !found.clause.in_title).all(Use::is_name)
        {
            // A name is given in full once, and then cut short.
            documents >= 0.5 && (holders(wider) >= 2 || holders(&self.uses) == 1)
        } else if added.rank.is_some() {
            documents >= 0.5 && uses >= 0.4 && wider.len() >= 2
        } else if is_piece(added) || is_piece(&words[if leftwards { 1 } else { words.len() - 2 }]) {
            uses >= 0.6 && (repeated || wider.len() == self.uses.len() && wider.len() >= 2)
        } else {
            documents >= 0.7 && uses >= 0.7 && repeated && self.analyzer.may_name(&added.text)
        }
    }

    /// A lone character, a figure or a unit says nothing by itself.
    pub fn can_stand_alone(&self) -> bool {
        let written = self.uses[0].written();
        let letters = written.chars().filter(|c| c.is_alphabetic()).count();
        let date = written.starts_with(char::is_numeric) && written.ends_with(['年', '月', '日']);
        let unit = self.uses.iter().filter(|found| found.follows_a_figure()).count() * 3
            > self.uses.len() * 2;
        (letters >= 2 || letters == 1 && !written.contains(is_han) && written.len() > 1)
            && !date
            && !unit
            && !self.is_fragment()
    }

    /// Whether it nearly always follows a lone character or a numeral, though not always the same: the
    /// 博会 of 进博会 and 链博会.
    fn is_fragment(&self) -> bool {
        let is_cut = |found: &&Use| {
            found.words.start.checked_sub(1).is_some_and(|at| {
                let before = Use { clause: found.clause, words: at..at + 1 };
                let word = &before.words()[0];
                let piece = word.content && is_piece(word) && !before.follows_a_figure();
                word.at.end == found.words()[0].at.start && (piece || word.text.starts_with('第'))
            })
        };
        self.uses.len() >= 3 && 4 * self.uses.iter().filter(is_cut).count() >= 3 * self.uses.len()
    }

    /// The tree's ranking, tilted towards what many of the documents and their headlines say, and
    /// away from bare verbs.
    pub fn merit(&self, samples: usize) -> f32 {
        let naming = if self.uses[0].words().iter().any(|word| self.analyzer.may_name(&word.text)) {
            1.0
        } else {
            0.5
        };
        naming * (0.5 + (self.holders + self.headlines) as f32 / samples as f32)
            / (self.rank + 4) as f32
    }

    /// Whether a reader would see the two as one: Ukraine and Ukrainian, 北大 and 北京大学.
    pub fn repeats(&self, other: &Self) -> bool {
        let alike = |a: &str, b: &str| {
            let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
            a == b || a.is_ascii() && shared >= 4 && shared + 2 >= a.len().min(b.len())
        };
        let (ours, theirs) = (self.text(), other.text());
        let within = |short: &str, long: &str| {
            short.contains(is_han) && short.chars().all(|c| long.contains(c))
        };
        let pair_shared = ours
            .chars()
            .tuple_windows()
            .any(|(a, b)| is_han(a) && is_han(b) && theirs.contains(&String::from_iter([a, b])));
        self.content().any(|a| other.content().any(|b| alike(a, b)))
            || pair_shared
            || within(&ours, &theirs)
            || within(&theirs, &ours)
    }

    /// Whether this is the fuller form of the other, and nearly as common.
    pub fn completes(&self, other: &Self) -> bool {
        self.text().contains(&other.text())
            && self.uses[0].words.len() > other.uses[0].words.len()
            && 2 * self.uses.len() >= other.uses.len()
    }

    /// The commonest spelling. Headlines and the starts of sentences have capitals of their own, so
    /// they decide only where there is nothing else.
    pub fn spelling(&self) -> String {
        let weight = |found: &Use| {
            if found.clause.in_title {
                1
            } else if found.words.start == 0 {
                2
            } else {
                100
            }
        };
        let spellings = self
            .uses
            .iter()
            .map(|found| (found.written(), weight(found)))
            .into_grouping_map()
            .sum();
        let best =
            spellings.into_iter().max_by_key(|(written, weight)| (*weight, Reverse(*written)));
        [&self.rest(true), best.unwrap_or_default().0, &self.rest(false)].concat()
    }

    /// The characters that nearly always stand on one side, where jieba had to guess the word at that
    /// end. It cuts 台積電法說會 after 法.
    fn rest(&self, leftwards: bool) -> String {
        let words = self.uses[0].words();
        let edge = if leftwards { &words[0] } else { &words[words.len() - 1] };
        let beside = |found: &Use<'a>, length: usize| {
            let (text, words) = (&found.clause.written, found.words());
            let (start, end) = (words[0].at.start, words[words.len() - 1].at.end);
            let at = if leftwards { start.checked_sub(length)?..start } else { end..end + length };
            text.get(at).filter(|rest| rest.chars().all(|c| is_han(c) && !PARTICLES.contains(c)))
        };
        let usual = |characters: usize| {
            let all = self.uses.iter().filter_map(|found| beside(found, 3 * characters)).counts();
            let is_usual = |count: usize| count > 1 && 3 * count >= 2 * self.uses.len();
            all.into_iter().find(|(_, count)| is_usual(*count)).map(|(rest, _)| rest)
        };
        let rest = (self.analyzer.is_guess(&edge.text)).then(|| usual(2).or_else(|| usual(1)));
        rest.flatten().unwrap_or_default().into()
    }

    fn content(&self) -> impl Iterator<Item = &str> {
        self.uses[0].words().iter().filter(|word| word.content).map(|word| word.text.as_str())
    }

    fn text(&self) -> String {
        self.content().collect()
    }
}

/// A lone character is usually part of a word that the dictionary lacks.
fn is_piece(word: &Word) -> bool {
    word.text.chars().count() == 1 && word.text.starts_with(is_han)
}

/// How many documents some uses, which are in order, are from.
fn holders<'a>(uses: impl IntoIterator<Item = &'a Use<'a>>) -> usize {
    uses.into_iter().map(|found| found.clause.sample).dedup().count()
}
