//! The passage of a text that shows why a search found it.

use unicode_width::UnicodeWidthChar;

use crate::text;

/// Columns of context before the first match, and in all.
const BEFORE: usize = 40;
const WIDTH: usize = 160;

/// The first sentence that has the most of the terms, cut to size around its first match.
pub fn best(text: &str, terms: &[String]) -> String {
    let (mut most, mut best, mut start) = (0, 0, 0);
    for sentence in text.split_inclusive(['。', '！', '？', '\n', '.', '!', '?']) {
        let folded = text::normalise(sentence);
        let matches: Vec<usize> = terms.iter().filter_map(|term| find(&folded, term)).collect();
        if let Some(first) = matches.iter().min().filter(|_| matches.len() > most) {
            // Folding keeps the number of characters, with rare exceptions that do no harm here.
            let before = sentence
                .char_indices()
                .nth(folded[..*first].chars().count())
                .map_or(0, |(at, _)| at);
            (most, best) =
                (matches.len(), start + before - fitting(sentence[..before].chars().rev(), BEFORE));
        }
        if most == terms.len() {
            break;
        }
        start += sentence.len();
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

/// Where a term is in normalised text. A Latin term is a stem, and must be that of a whole word.
fn find(folded: &str, term: &str) -> Option<usize> {
    let Some(first) =
        term.chars().next().filter(|_| term.bytes().all(|byte| byte.is_ascii_alphabetic()))
    else {
        return folded.find(term);
    };
    let starts = folded.match_indices(first).map(|(at, _)| at);
    starts.filter(|at| !folded[..*at].ends_with(|c: char| c.is_ascii_alphabetic())).find(|at| {
        let word =
            folded[*at..].split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        word == term || text::stem(word) == term
    })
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
