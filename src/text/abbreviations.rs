//! Abbreviations, which lower case would confuse with other words: US with us, and WHO with who.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{capitals, is_function_word, is_han};

/// A line with no small letter and more capitals than this is shouting.
const SHOUT: usize = 8;

/// The dotted abbreviations of a text as it was written, and those that spell a function word. Each
/// comes with the term under which it is found.
pub fn abbreviations(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    static CAPITALS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u:\b)(?:[A-Z]{2,5}|[A-Z](?:\.[A-Z])+)(?-u:\b)").expect("it is a constant")
    });
    let within = move |at: Range<usize>| {
        let mut done = at.start;
        std::iter::from_fn(move || {
            CAPITALS.find_at(&text[..at.end], done).inspect(|found| done = found.end())
        })
    };
    capitals::stretches(text).flat_map(within).filter_map(|found| {
        let letters = found.as_str().replace('.', "");
        let small = letters.to_ascii_lowercase();
        let term = match (is_function_word(&small), letters.len() < found.len()) {
            (true, dotted) if dotted || !is_shouted(text, found.range()) => letters,
            (false, true) => small,
            _ => return None,
        };
        Some((found.range(), term))
    })
}

fn is_shouted(text: &str, at: Range<usize>) -> bool {
    let in_line = |c: &char| *c != '\n';
    let before = text[..at.start].chars().rev().take(2 * SHOUT).take_while(in_line);
    let around = before.chain(text[at.end..].chars().take(2 * SHOUT).take_while(in_line));
    !around.clone().any(|c| c.is_lowercase() || is_han(c))
        && around.filter(char::is_ascii_uppercase).count() > SHOUT
}
