//! The words of something typed without quotes, and the ways in which others may have written them.

use itertools::Itertools;

use super::pattern::{Mode, Pattern};
use crate::text::{
    self, Analyzer, is_letter,
    tokens::{After, Kind, is_paired, units},
};

/// These part words wherever they stand.
const SEPARATORS: &str = ",;!?、。·…—|\"()[]<>{}“”‘「」『』《》〈〉【】";
/// These do so only at a word's start or end.
const EDGES: &str = ".:'-–/~_";
/// What others may write between the parts of GPT-4 or long-term. A space follows a hyphen at a line's end.
const JOINERS: [&str; 4] = ["", "-", "- ", " "];

/// The ways to write one word. The first is as it was typed.
pub type Spellings = Vec<Pattern>;

/// None if it is only punctuation.
pub fn words(analyzer: &Analyzer, typed: &str) -> Vec<Spellings> {
    let mut short = Vec::from_iter(text::abbreviations(typed));
    let (normalised, mut found) = (text::normalise(typed), Vec::new());
    let pieces = pieces(&normalised);
    let is_chinese =
        |at: Option<usize>| pieces.get(at?).filter(|piece| piece.starts_with(is_paired));
    let is_single = |at: Option<usize>| {
        at.and_then(|at| pieces.get(at))
            .is_some_and(|piece| matches!(piece.as_bytes(), [b'a'..=b'z']))
    };
    for (at, &piece) in pieces.iter().enumerate() {
        let (before, next) = (at.checked_sub(1), Some(at + 1));
        if is_chinese(Some(at)).is_some() {
            // The first character is taken by a single letter before it, as in B超.
            let rest =
                if is_single(before) { &piece[piece.ceil_char_boundary(1)..] } else { piece };
            found.extend(chinese(analyzer, rest, pieces.get(at + 1) == Some(&"*")));
        } else if is_single(Some(at))
            && let Some(next) = is_chinese(next)
        {
            found.push(vec![Pattern::phrase(
                &[piece, &next[..next.ceil_char_boundary(1)]].concat(),
            )]);
        } else if is_single(Some(at))
            && let Some(before) = is_chinese(before)
        {
            let last = &before[before.floor_char_boundary(before.len() - 1)..];
            found.push(vec![Pattern::phrase(&[last, piece].concat())]);
        } else if piece != "*" || is_chinese(before).is_none() {
            let word = piece.trim_matches(|c| EDGES.contains(c) || SEPARATORS.contains(c));
            let word = word.strip_suffix("'s").filter(|word| !word.is_empty()).unwrap_or(word);
            let written =
                short.iter().position(|(at, _)| typed[at.clone()].eq_ignore_ascii_case(word));
            found.extend(match written {
                Some(nth) => Some(vec![Pattern::term(&short.remove(nth).1)]),
                None => (!word.is_empty()).then(|| spellings(word)),
            });
        }
    }
    found
}

/// Runs of Chinese, of emoji, and of letters with their signs. A separator or a space is a piece by itself.
fn pieces(text: &str) -> Vec<&str> {
    let class = |kind: &Kind| match *kind {
        Kind::Chinese(_) => Some(0),
        Kind::Sign(sign) if SEPARATORS.contains(sign) => None,
        Kind::Sign(sign) if sign > '\u{20ff}' => Some(1),
        _ => Some(2),
    };
    let units = Vec::from_iter(units(text));
    let together = units.chunk_by(|a, b| {
        a.after != After::Space && class(&a.kind).is_some() && class(&a.kind) == class(&b.kind)
    });
    together.map(|run| &text[run[0].at.start..run[run.len() - 1].at.end]).collect()
}

fn chinese(analyzer: &Analyzer, run: &str, starred: bool) -> Vec<Spellings> {
    // Two characters are one word to whoever typed them, whatever jieba makes of them.
    let words = if run.chars().count() > 2 { analyzer.words(run) } else { vec![run] };
    let last = words.len().saturating_sub(1);
    let pattern = |(nth, word): (usize, &str)| {
        let mode = match word.chars().count() {
            _ if starred && nth == last => Mode::Prefix,
            2 if word == run && analyzer.words(run).len() > 1 => Mode::Phrase,
            _ => Mode::Word,
        };
        vec![Pattern::new(word, mode)]
    };
    words.into_iter().filter(|word| !word.is_empty()).enumerate().map(pattern).collect()
}

fn spellings(word: &str) -> Spellings {
    let (word, mode) = match word.strip_suffix('*').filter(|start| start.ends_with(is_letter)) {
        Some(start) => (start, Mode::Prefix),
        None => (word, Mode::Word),
    };
    let typed = Pattern::new(word, mode);
    let parts = typed.units.iter().filter(|(kind, _)| *kind != Kind::Sign('-'));
    let part = |(kind, _): &(Kind, _)| {
        if let Kind::Word(part) = kind { Some(part.to_string()) } else { None }
    };
    let parts: Vec<String> = parts.map(part).collect::<Option<_>>().unwrap_or_default();
    // "a 6" is not A6, and 1-2 is not 12.
    let is_figure = |part: &String| part.starts_with(|c: char| c.is_ascii_digit());
    let misleads = |joiner: &str| match joiner {
        " " => {
            parts.iter().any(|part| part.len() == 1 && !is_figure(part))
                || parts.iter().all(is_figure)
        }
        "" => parts.iter().tuple_windows().any(|(a, b)| is_figure(a) && is_figure(b)),
        _ => false,
    };
    let joiners = JOINERS.into_iter().filter(|joiner| parts.len() > 1 && !misleads(joiner));
    let others = joiners.map(|joiner| Pattern::new(&parts.join(joiner), mode));
    let others = Vec::from_iter(others.filter(|other| *other != typed));
    [typed].into_iter().chain(others).collect()
}
