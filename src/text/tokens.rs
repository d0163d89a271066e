//! A text as the index sees it: Chinese characters, words and signs, each at a position.
//!
//! Chinese is indexed by pairs of characters, so that a phrase is found however jieba cut it. Where
//! jieba did cut is kept with each pair, so that a word is not found across two others.

use std::{borrow::Cow, ops::Range};

use super::{abbreviations, is_han, is_letter, normalise, unwrap_lines};

/// In bytes. The rest of a longer word is not compared.
const LONGEST_WORD: usize = 200;
/// A title of fewer units than this comes before the text. A longer one lies far after it.
const SHORT_TITLE: u32 = 98;
const BODY: u32 = SHORT_TITLE + 3;
const LONG_TITLE: u32 = 1 << 26;
/// The things that can be said of one occurrence besides its position.
const STATES: u32 = 6;

/// The index's terms below this are words, which its dictionary numbers. Signs and pairs follow.
pub const SIGNS: u32 = 0x3000_0000;
/// Stands for the next of a document's words.
pub const WORD: u32 = 0;

/// Whether a character is indexed in pairs. The rarest Chinese ones count as signs.
pub fn is_paired(c: char) -> bool {
    is_han(c) && c <= '\u{ffff}'
}

/// What follows a unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum After {
    /// A sign, a Chinese character or the end.
    Other,
    Space,
    /// The next part of the same word: a word is parted where letters meet digits.
    Part,
}

/// The least thing that can be searched for.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit<'a> {
    pub kind: Kind<'a>,
    pub at: Range<usize>,
    /// It goes on from the part before.
    pub continues: bool,
    pub after: After,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind<'a> {
    Chinese(char),
    Sign(char),
    /// Letters, or a figure without its thousands separators.
    Word(Cow<'a, str>),
}

/// The units of a normalised text.
pub fn units(text: &str) -> impl Iterator<Item = Unit<'_>> {
    // An emoji is the same with a variation selector.
    let is_unit = |c: char| !c.is_whitespace() && !matches!(c, '\u{fe00}'..='\u{fe0f}');
    let (mut done, mut continues) = (0, false);
    std::iter::from_fn(move || {
        let (skipped, c) = text[done..].char_indices().find(|(_, c)| is_unit(*c))?;
        let (start, rest) = (done + skipped, &text[done + skipped..]);
        let (kind, length) = match c {
            _ if is_paired(c) => (Kind::Chinese(c), c.len_utf8()),
            '0'..='9' => figure(rest),
            _ if is_letter(c) => {
                let end = rest.find(|c: char| !is_letter(c) || c.is_ascii_digit());
                let word = &rest[..end.unwrap_or(rest.len())];
                (Kind::Word(word[..word.floor_char_boundary(LONGEST_WORD)].into()), word.len())
            }
            _ => (Kind::Sign(usual(c)), c.len_utf8()),
        };
        done = start + length;
        let after = match text[done..].chars().next() {
            Some(next) if is_paired(next) => After::Other,
            Some(next) if next.is_whitespace() => After::Space,
            Some(next) if matches!(kind, Kind::Word(_)) && is_letter(next) => After::Part,
            _ => After::Other,
        };
        let continues = std::mem::replace(&mut continues, after == After::Part);
        Some(Unit { kind, at: start..done, continues, after })
    })
}

/// The figure that starts a text, such as 3.5 or 23,876, and its length.
fn figure(text: &str) -> (Kind<'_>, usize) {
    let digits =
        |from: usize| text.as_bytes()[from..].iter().take_while(|b| b.is_ascii_digit()).count();
    let mut end = digits(0);
    let first = end;
    while first <= 3 && text[end..].starts_with(',') && digits(end + 1) == 3 {
        end += 4;
    }
    let grouped = end > first;
    while text[end..].starts_with('.') && digits(end + 1) > 0 {
        end += 1 + digits(end + 1);
    }
    let written = &text[..end.min(LONGEST_WORD)];
    (Kind::Word(if grouped { written.replace(',', "").into() } else { written.into() }), end)
}

/// The one form of a sign that people type in several.
fn usual(sign: char) -> char {
    match sign {
        '•' | '‧' | '∙' | '⋅' | '・' => '·',
        '‐' | '‑' | '‒' | '–' | '−' => '-',
        '“' | '”' => '"',
        '‘' => '\'',
        other => other,
    }
}

/// The term of a sign.
pub fn sign_term(sign: char) -> u32 {
    SIGNS + u32::from(sign)
}

/// The term of a Chinese character and the next. The last of a run has what follows it instead.
pub fn pair_term(first: char, next: Result<char, After>) -> u32 {
    u32::from(first) << 16 | next.map_or_else(|after| u32::from(after == After::Space), u32::from)
}

/// Where a term stands in a document, and how.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Occurrence(pub u32);

impl Occurrence {
    fn of_unit(position: u32, continues: bool, after: After) -> Self {
        Self(position * STATES + 2 * after as u32 + u32::from(continues))
    }

    /// From whether jieba starts a word at the pair's first character, at its second, and after it.
    fn of_pair(position: u32, [first, second, third]: [bool; 3]) -> Self {
        let end = if second { 0 } else { 1 + u32::from(third) };
        Self(position * STATES + 2 * end + u32::from(!first))
    }

    pub fn position(self) -> u32 {
        self.0 / STATES
    }

    pub fn in_title(position: u32) -> bool {
        !(BODY..LONG_TITLE).contains(&position)
    }

    /// Whether it starts a word.
    pub fn starts(self) -> bool {
        self.0.is_multiple_of(2)
    }

    /// Of a word or a sign.
    pub fn after(self) -> After {
        [After::Other, After::Space, After::Part][(self.0 % STATES / 2) as usize]
    }

    /// Whether a pair's first character ends a word.
    pub fn is_cut(self) -> bool {
        self.0 % STATES / 2 == 0
    }

    /// Whether a pair is within one word, and ends it.
    pub fn ends(self) -> bool {
        self.0 % STATES / 2 == 2
    }
}

/// For every three bytes of a text and then of its title, whether a Chinese character that starts
/// there goes on with a word of jieba's.
#[derive(Clone, Debug, Default)]
pub struct Cuts {
    pub bits: Vec<u8>,
    /// The bits of the texts that have been added.
    count: usize,
}

impl Cuts {
    /// Adds a normalised text, given where its words are.
    pub(super) fn add(&mut self, text: &str, words: impl Iterator<Item = Range<usize>>) {
        self.bits.resize((self.count + text.len() / 3) / 8 + 1, 0);
        for word in words.filter(|word| word.len() > 3) {
            let mut at = word.start;
            while at < word.end {
                // Only a paired character starts with one of these bytes and is asked about.
                let (byte, nth) = (text.as_bytes()[at], self.count + at / 3);
                self.bits[nth / 8] |= u8::from(byte >= 0xe3 && at > word.start) << (nth % 8);
                at += if byte >= 0xe0 { 3 } else { 1 };
            }
        }
        self.count += text.len() / 3;
        let used = self.bits.iter().rposition(|byte| *byte != 0);
        self.bits.truncate(used.map_or(0, |last| last + 1));
    }
}

/// A document's terms and their occurrences, each term's in order.
#[derive(Clone, Default)]
pub struct Tokens {
    pub occurrences: Vec<(u32, Occurrence)>,
    /// The words that [`WORD`] stands for in turn, each followed by a line break.
    words: String,
}

impl Tokens {
    /// Of a title and a text as they were written, with the [`Cuts::bits`] of their analysis.
    pub fn new(title: &str, text: &str, cuts: &[u8]) -> Self {
        let parts = [text, title].map(|part| unwrap_lines(normalise(part)));
        Self::of_parts(&parts, [text, title], cuts)
    }

    /// The same from the text and the title, normalised and as written.
    pub(super) fn of_parts(parts: &[String; 2], written: [&str; 2], cuts: &[u8]) -> Self {
        let occurrences = Vec::with_capacity((parts[0].len() + parts[1].len()) / 3 + 8);
        let (mut tokens, [text, title]) = (Self { occurrences, words: String::new() }, parts);
        // The cuts of the title follow those of the text.
        let later = text.len() / 3;
        let is_short = units(title).nth(SHORT_TITLE as usize).is_none();
        if is_short {
            tokens.add(title, 0, cuts, later);
        }
        tokens.add_abbreviations(written[1], BODY - 2);
        tokens.add(text, BODY, cuts, 0);
        tokens.add_abbreviations(written[0], LONG_TITLE - 2);
        if !is_short {
            tokens.add(title, LONG_TITLE, cuts, later);
        }
        tokens
    }

    /// `offset` is where its bits start among the cuts.
    fn add(&mut self, text: &str, mut position: u32, cuts: &[u8], offset: usize) {
        let starts = |nth: usize| cuts.get(nth / 8).is_none_or(|byte| byte >> (nth % 8) & 1 == 0);
        let mut rest = text;
        while !rest.is_empty() {
            let (other, chinese) = rest.split_at(rest.find(is_paired).unwrap_or(rest.len()));
            for Unit { kind, continues, after, .. } in units(other) {
                let occurrence = Occurrence::of_unit(position, continues, after);
                match kind {
                    Kind::Word(word) => self.add_word(&word, occurrence),
                    Kind::Sign(c) | Kind::Chinese(c) => {
                        self.occurrences.push((sign_term(c), occurrence))
                    }
                }
                position += 1;
            }
            // Most of a Chinese text is here, so this does without `units`.
            let (mut chars, mut nth) = (chinese.chars(), offset + (text.len() - chinese.len()) / 3);
            let mut now = chars.next();
            while let Some(c) = now {
                rest = chars.as_str();
                let next = chars.next();
                now = next.filter(|next| is_paired(*next));
                let after = || {
                    if next.is_some_and(char::is_whitespace) { After::Space } else { After::Other }
                };
                let cuts = [starts(nth), now.is_none() || starts(nth + 1), starts(nth + 2)];
                self.occurrences.push((
                    pair_term(c, now.ok_or_else(after)),
                    Occurrence::of_pair(position, cuts),
                ));
                (nth, position) = (nth + 1, position + 1);
            }
            if chinese.is_empty() {
                break;
            }
        }
    }

    /// They stand apart from the text and as parts of words, so that no phrase has them.
    fn add_abbreviations(&mut self, written: &str, position: u32) {
        for (_, term) in abbreviations(written) {
            self.add_word(&term, Occurrence::of_unit(position, true, After::Other));
        }
    }

    fn add_word(&mut self, word: &str, occurrence: Occurrence) {
        self.words.extend([word, "\n"]);
        self.occurrences.push((WORD, occurrence));
    }

    /// Adds a field. Its units are all words of the dictionary, marked with its name.
    pub fn add_field(&mut self, name: &str, value: &str) {
        for (unit, position) in units(&normalise(value)).zip(0..) {
            let occurrence = Occurrence::of_unit(position, unit.continues, unit.after);
            self.add_word(&field_word(name, &unit.kind), occurrence);
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.split_terminator('\n')
    }
}

/// The word of the dictionary that stands for a unit in a field: the unit, a space and the field's name.
pub fn field_word(name: &str, unit: &Kind) -> String {
    let mut word = match unit {
        Kind::Chinese(c) | Kind::Sign(c) => c.to_string(),
        Kind::Word(word) => word.to_string(),
    };
    word.extend([" ", &name.replace('\n', " ")]);
    word
}
