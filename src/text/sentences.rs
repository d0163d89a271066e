//! Where a text's sentences are.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

/// Each with its closing marks and the space after it. The stop of U.S. or Mr. ends none, nor does
/// a line that was wrapped.
pub fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    static END: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"[。！？]+[”’」』）)]*\s*|[.!?]+["'”’)]*\s+|\n\s*"#).expect("it is a constant")
    });
    let ends = END.find_iter(text).filter(|end| {
        let word = text[..end.start()].chars().rev().take_while(|c| c.is_alphabetic()).take(4);
        let short = word.clone().count() < 4 && word.last().is_some_and(char::is_uppercase);
        let abbreviation = short && end.as_str().starts_with(". ");
        !(abbreviation || text[end.end()..].starts_with(char::is_lowercase))
    });
    let mut start = 0;
    let ends = ends.map(|end| end.end()).chain([text.len()]);
    ends.map(move |end| std::mem::replace(&mut start, end)..end).filter(|at| !at.is_empty())
}
