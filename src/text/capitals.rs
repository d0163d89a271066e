//! The words that a text writes with a capital where only a name would have one.

use std::ops::Range;

/// The stretches of ASCII that start with a capital. A search for more is slow through Chinese.
pub(super) fn stretches(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut done) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let has_one =
            |chunk: &[u8]| chunk.iter().fold(false, |any, it| any | it.is_ascii_uppercase());
        let near = done + 32 * bytes[done..].chunks(32).position(has_one)?;
        let start = near + bytes[near..].iter().position(u8::is_ascii_uppercase)?;
        done = start + bytes[start..].iter().take_while(|byte| byte.is_ascii()).count();
        Some(start..done)
    })
}

/// In lower case. The first word of a sentence is left out, and so is a line in title case.
pub(super) fn capitalised(text: &str) -> impl Iterator<Item = String> {
    let lines =
        text.lines().filter(|line| stretches(line).next().is_some() && !is_title_case(line));
    lines.flat_map(|line| {
        let capitals =
            stretches(line).flatten().filter(|&at| line.as_bytes()[at].is_ascii_uppercase());
        let within_a_sentence = |&at: &usize| {
            let before = &line[..at];
            !before.ends_with(|c: char| c.is_ascii_alphanumeric())
                && before.trim_end().ends_with(|c: char| c.is_alphanumeric() || ",(-".contains(c))
        };
        capitals.filter(within_a_sentence).map(|at| {
            let word = line[at..].split(|c: char| !super::is_letter(c)).next();
            super::normalise(word.unwrap_or_default())
        })
    })
}

/// Whether no longer word of a line is in lower case, as one would be in a sentence.
fn is_title_case(line: &str) -> bool {
    let is_plain = |word: &str| word.len() > 4 && word.starts_with(char::is_lowercase);
    !line.split(' ').any(is_plain) && !line.contains(super::is_han)
}
