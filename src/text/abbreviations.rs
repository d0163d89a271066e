//! Abbreviations, which lower case would confuse with other words: US with us, and WHO with who.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{is_function_word, is_han};

/// A line with no small letter and more capitals than this is shouting.
const SHOUT: usize = 8;

/// The dotted abbreviations of a text as it was written, and those that spell a function word. Each
/// comes with the term under which it is found.
pub fn abbreviations(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    static CAPITALS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u:\b)(?:[A-Z]{2,5}|[A-Z](?:\.[A-Z])+)(?-u:\b)").expect("it is a constant")
    });
    // The search is slow through Chinese, which has few capitals to start from.
    let mut done = 0;
    let next = move || loop {
        let rest = &text.as_bytes()[done..];
        let chunk = rest.chunks(32).position(|bytes| {
            bytes.iter().fold(false, |any, byte| any | byte.is_ascii_uppercase())
        })?;
        let start = done + 32 * chunk;
        let start = start + text.as_bytes()[start..].iter().position(u8::is_ascii_uppercase)?;
        let ascii = text.as_bytes()[start..].iter().take_while(|byte| byte.is_ascii()).count();
        let found = CAPITALS.find_at(&text[..start + ascii], start);
        done = found.map_or(start + ascii, |found| found.end());
        if found.is_some() {
            return found;
        }
    };
    std::iter::from_fn(next).filter_map(|found| {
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
