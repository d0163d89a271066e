//! The parts of a document that its outlet may put on many: a section's name or a byline in the
//! title, and a line or a sentence at either end of the text.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{is_han, sentences};
use crate::document::Document;

/// The bytes at each end of a text in which they are looked for, and the most that are taken.
const ENDS: usize = 700;
const MOST: usize = 8;
/// In characters: the end of a Chinese title, such as 相關報導, which no mark sets off.
const TAIL: usize = 4;

/// One such part.
pub struct Passage<'a> {
    /// What it adds to the title, and to the text. Either may be empty.
    pub title: &'a str,
    pub text: &'a str,
    /// A hash of that and of its outlet.
    pub key: u32,
}

/// A document with no outlet has none.
pub fn passages(document: &Document) -> Vec<Passage<'_>> {
    let Some(outlet) = &document.details.outlet else { return Vec::new() };
    let title = document.title.as_deref().unwrap_or_default().trim();
    let body = document.text.trim_start().strip_prefix(title).filter(|_| !title.is_empty());
    let in_title = title_parts(title).map(|part| (part, if body.is_some() { part } else { "" }));
    let in_text = text_parts(body.unwrap_or(&document.text).trim()).map(|part| ("", part));
    let passage = |(title, text): (_, _)| {
        let hash = |seed, part: &str| xxh3_64_with_seed(part.as_bytes(), seed);
        Passage { title, text, key: [outlet, title, text].into_iter().fold(0, hash) as u32 }
    };
    let has_words = |part: &str| part.contains(char::is_alphabetic);
    let all = in_title.chain(in_text).filter(|(title, text)| has_words(title) || has_words(text));
    all.map(passage).unique_by(|passage| passage.key).take(MOST).collect()
}

/// A title without a part at one of its ends, if a mark and not only a space sets that off.
pub fn without_label(title: &str, label: &str) -> Option<String> {
    let is_mark = |c: char| "|｜丨／》】]-–—".contains(c);
    let after = title.trim_start_matches(['【', '[']).strip_prefix(label).map(str::trim_start);
    let before = title.trim_end_matches(['】', ']']).strip_suffix(label).map(str::trim_end);
    let rest = after.and_then(|rest| rest.strip_prefix(is_mark));
    let rest =
        rest.or(before.and_then(|rest| rest.strip_suffix(|c| is_mark(c) || "【[".contains(c))));
    // 》 also closes the name of a work.
    rest.filter(|_| !label.contains('《')).map(|rest| rest.trim().into())
}

/// What a mark sets off at either end, but for the longest part, unless that is short too.
fn title_parts(title: &str) -> impl Iterator<Item = &str> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\s*[|｜丨／》【】\[\]]\s*|\s?[-–—]\s|\s[-–—]").expect("it is a constant")
    });
    let mut parts = Vec::from_iter(MARK.split(title).filter(|part| !part.is_empty()));
    if let [whole] = parts[..]
        && whole.contains(is_han)
    {
        parts = whole.split_whitespace().filter(|part| part.contains(is_han)).collect();
    }
    let longest = parts.iter().position_max_by_key(|part| part.len());
    let is_headline = |&at: &usize| parts[at] == title || parts[at].chars().count() > 2 * TAIL;
    let main = longest.filter(is_headline).map_or("", |at| parts.remove(at));
    let tail = main.char_indices().nth_back(TAIL - 1).map(|(at, _)| &main[at..]);
    parts.into_iter().chain(tail.filter(|tail| tail.chars().all(is_han) && *tail != main))
}

/// The last sentences, and then the first.
fn text_parts(text: &str) -> impl Iterator<Item = &str> {
    let cut = text.ceil_char_boundary(text.len().saturating_sub(ENDS));
    let split = |text| Vec::from_iter(sentences(text).map(move |at| str::trim(&text[at])));
    let (mut last, mut first) = (split(&text[cut..]), Vec::new());
    if cut > 0 {
        // Each is cut short at one end.
        first = split(&text[..text.floor_char_boundary(ENDS)]);
        first.pop();
        last.drain(..last.len().min(1));
    }
    last.into_iter().rev().take(MOST / 2).chain(first)
}
