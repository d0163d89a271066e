//! EPUB books and reports.

use std::io::Cursor;

use itertools::Itertools;
use rbook::Epub;

use super::{Article, Unreadable, dates, html, limits, office};
use crate::document::Details;

pub fn read(bytes: Vec<u8>) -> Result<Article, Unreadable> {
    if office::open(&bytes)?.index_for_name("META-INF/rights.xml").is_some() {
        return Err(Unreadable::Locked);
    }
    let book = Epub::read(Cursor::new(bytes)).map_err(Unreadable::damaged)?;
    let mut text = String::new();
    for chapter in book.reader() {
        text += &html::text_of(chapter.map_err(Unreadable::damaged)?.content())?;
        text.push('\n');
        limits::DOCUMENT.check(text.len() as u64)?;
    }
    let about = book.metadata();
    let author = about.creators().map(|creator| creator.value()).join("; ");
    Ok(Article {
        title: about.title().map(|title| title.value().to_owned()),
        time: about.published_entry().and_then(|date| dates::parse(date.value()).known()),
        text: text.trim().to_owned(),
        details: Details {
            outlet: about.publishers().next().map(|publisher| publisher.value().to_owned()),
            author: Some(author).filter(|author| !author.is_empty()),
            ..Details::default()
        },
        note: None,
    })
}
