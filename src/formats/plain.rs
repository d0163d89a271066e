//! Plain text.

use super::{Article, dateline, headline};

/// A headline, a subtitle, an author, an affiliation and the date.
const BYLINES: usize = 5;

pub fn read(text: String) -> Article {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    Article {
        title: headline::in_text(&text),
        time: dateline::in_head(lines, BYLINES),
        text,
        ..Article::default()
    }
}
