//! The passage of a text that shows why a search found it.

use std::ops::Range;

use itertools::Itertools;
use unicode_width::UnicodeWidthChar;

use super::pattern::{Passage, Pattern};
use crate::text;

/// Columns of context before the first match, and in all.
const BEFORE: usize = 40;
const WIDTH: usize = 160;

/// Where a short text has any of some patterns, in order and with no overlap.
pub fn marks(text: &str, patterns: &[Pattern]) -> Vec<Range<usize>> {
    let places = Passage::new(text).places(patterns).into_iter().flatten();
    let join = |a: Range<usize>, b: Range<usize>| {
        if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) }
    };
    places.sorted_by_key(|place| place.start).coalesce(join).collect()
}

/// The first sentence that has the most of the patterns, cut to size around its first match.
pub fn best(text: &str, patterns: &[Pattern]) -> String {
    let (mut most, mut best) = (0, 0);
    for at in text::sentences(text) {
        let sentence = &text[at.clone()];
        let normalised = text::normalise(sentence);
        if patterns.iter().filter(|pattern| pattern.may_be_in(&normalised)).count() <= most {
            continue;
        }
        let places = Passage::new(sentence).places(patterns);
        let found = places.iter().filter(|places| !places.is_empty()).count();
        if let Some(first) =
            places.iter().flatten().min_by_key(|at| at.start).filter(|_| found > most)
        {
            let lead_in = fitting(sentence[..first.start].chars().rev(), BEFORE);
            (most, best) = (found, at.start + first.start - lead_in);
        }
        if most == patterns.len() {
            break;
        }
    }
    let end = best + fitting(text[best..].chars(), WIDTH);
    let letter = |c: char| c.is_ascii_alphanumeric();
    let in_word = |at: usize| text[..at].ends_with(letter) && text[at..].starts_with(letter);
    let mut words: Vec<_> = text[best..end].split_whitespace().collect();
    if in_word(end) && words.len() > 2 && words[words.len() - 1].is_ascii() {
        words.pop();
    }
    let skip = usize::from(in_word(best) && words.len() > 2 && words[0].is_ascii());
    let dots = |rest: &str| if rest.trim().is_empty() { "" } else { "…" };
    format!("{}{}{}", dots(&text[..best]), words[skip..].join(" "), dots(&text[end..]))
}

/// The bytes that as many characters as fit in `columns` take.
fn fitting(chars: impl Iterator<Item = char>, columns: usize) -> usize {
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(1).max(1);
        used <= columns
    };
    chars.take_while(fits).map(char::len_utf8).sum()
}
