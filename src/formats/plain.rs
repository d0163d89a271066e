//! Plain text.

use super::{Article, dateline, headline};

pub fn read(text: String) -> Article {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    Article { title: headline::in_text(&text), time: dateline::in_head(lines), text, note: None }
}
