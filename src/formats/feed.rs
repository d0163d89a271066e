//! RSS and Atom. A JSON Feed is read as any JSON is.

use std::{
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use feed_rs::{model::Text, parser::ParseFeedError};
use itertools::Itertools;
use parking_lot::Mutex;

use super::{
    Unreadable,
    columns::Names,
    html, pattern,
    records::{Found, Place, Stop, Visit},
};

pub fn scan(xml: &str, names: &Names, visit: Visit) -> Result<(), Stop> {
    // The crate turns times to UTC, which can change the date. So it is given each one's number instead.
    let times = Arc::new(Mutex::new(Vec::new()));
    let written = times.clone();
    let parser = feed_rs::parser::Builder::new()
        .id_generator(|_, _, _| String::new())
        .timestamp_parser(move |time| {
            let mut written = written.lock();
            written.push(time.to_owned());
            Some((UNIX_EPOCH + Duration::from_secs(written.len() as u64 - 1)).into())
        });
    // The text is UTF-8 by now, whatever it declares.
    let xml = pattern!(r"^\s*<\?xml[^>]*>").replace(xml, "");
    let feed = parser.build().parse(xml.trim_start().as_bytes()).map_err(|error| match error {
        ParseFeedError::ParseError(_) if !pattern!("<(?:rss|feed|rdf:RDF)").is_match(&xml) => {
            Unreadable::Unsupported(
                "XML other than RSS or Atom is not a supported kind of file".into(),
            )
        }
        error => Unreadable::damaged(error),
    })?;
    let plain = |text: Text| html::text_of(&text.content).unwrap_or(text.content);
    let outlet = feed.title.map(plain);
    for (number, entry) in (1..).zip(feed.entries) {
        let time = entry
            .published
            .or(entry.updated)
            .and_then(|time| times.lock().get(time.timestamp() as usize).cloned());
        let link = entry
            .links
            .iter()
            .find(|link| link.rel.as_deref().is_none_or(|rel| rel == "alternate"));
        let fields = [
            ("id", Some(entry.id)),
            ("title", entry.title.map(plain)),
            (
                "text",
                entry
                    .content
                    .and_then(|content| content.body)
                    .or(entry.summary.map(|text| text.content)),
            ),
            ("date", time),
            ("url", link.map(|link| link.href.clone())),
            ("outlet", outlet.clone()),
            (
                "author",
                Some(
                    entry
                        .authors
                        .iter()
                        .filter_map(|author| author.name.as_ref().or(author.email.as_ref()))
                        .join("; "),
                ),
            ),
            ("category", Some(entry.categories.iter().map(|category| &category.term).join("; "))),
        ];
        let mut record =
            names.record(fields.into_iter().filter_map(|(name, value)| Some((name, value?))));
        record.text = record.text.map(|text| html::text_of(&text).unwrap_or(text));
        visit(Place::Record(number), Found::Record(record))?;
    }
    Ok(())
}
