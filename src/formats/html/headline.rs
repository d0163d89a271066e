//! A page's headline: the line that it shows and also declares as its title, since only the declared
//! title carries the site's name.

use std::cmp::Reverse;

use dom_query::Document;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::{
    lines::Line,
    metadata::{dateline_of, declared, letters},
};
use crate::formats::{
    dateline::is_prose,
    headline::{WIDEST, could_be},
    one_line, pattern,
};

/// A declared title narrower than this may be only the name of the site or of a section.
const SLIGHT: usize = 24;

pub struct Headline {
    pub text: String,
    /// The line that shows it.
    pub line: Option<usize>,
}

pub fn find(page: &Document, linked_data: &[Value], lines: &[Line]) -> Option<Headline> {
    let mut titles = declared(page, "articletitle ogtitle twittertitle dctitle headline title");
    titles
        .extend(linked_data.iter().filter_map(|object| object["headline"].as_str()).map(one_line));
    titles.extend(page.select("title").nodes().first().map(|title| one_line(&title.text())));
    let sites = declared(page, "ogsitename sitename applicationname");
    let is_site = |text: &str| sites.iter().any(|site| letters(site) == letters(text));
    let parts: Vec<_> = titles.iter().map(|title| without_site(title, &is_site)).collect();
    let keys: Vec<_> = titles.iter().zip(&parts).map(|(t, p)| (letters(t), letters(p))).collect();
    let part = parts.into_iter().find(|part| !part.is_empty());
    let candidates = (0..lines.len())
        .filter(|&at| lines[at].text.width() <= 2 * WIDEST && !is_site(&lines[at].text));

    let agreed = candidates.clone().filter(|&at| agrees(lines, at, &keys)).min_by_key(|&at| {
        let line = &lines[at];
        (line.heading.unwrap_or(8), !dated(lines, at, 4), line.is_link(), Reverse(line.text.len()))
    });
    let slight = part.is_none_or(|part| part.width() < SLIGHT);
    let placed = candidates.filter_map(|at| Some((placing(lines, at, slight)?, at))).min();
    let agreed = agreed.filter(|&at| {
        let Line { text, heading, .. } = &lines[at];
        let stands_out = heading.is_some() && !lines[at].is_link();
        // A title that goes on to name the site is not only the site's name.
        let leads_a_title = keys.iter().any(|(title, part)| {
            *part == letters(text) && title.starts_with(part) && title != part
        });
        text.width() >= SLIGHT
            || *heading == Some(1) && stands_out && leads_a_title
            || heading.is_some() && dated(lines, at, 4)
            || placed.is_none_or(|((rank, _), _)| stands_out && rank > 0)
    });
    match agreed.or(placed.map(|(_, at)| at)) {
        Some(at) => Some(Headline { text: lines[at].text.clone(), line: Some(at) }),
        None => part.map(|part| Headline { text: part.to_owned(), line: None }),
    }
}

/// Whether a dateline is among the next few lines.
fn dated(lines: &[Line], at: usize, within: usize) -> bool {
    lines[at + 1..].iter().take(within).any(|line| dateline_of(line).is_some())
}

/// Whether a line says what one of the titles does. Each comes with its main part.
fn agrees(lines: &[Line], at: usize, titles: &[(String, String)]) -> bool {
    let (shown, heading) = (letters(&lines[at].text), lines[at].heading.is_some());
    let same = |(title, part): &(String, String)| {
        title.contains(&shown) && 10 * shown.len() >= 7 * part.len()
            || heading && shown.contains(part) && 2 * part.len() >= shown.len()
            || heading && title.starts_with(&shown) && dated(lines, at, 2)
    };
    !shown.is_empty() && (heading || !lines[at].is_link()) && titles.iter().any(same)
}

/// How well a line's place marks it as the headline, 0 being best, for a page that declares another
/// title. Weak signs count only against a `slight` one.
fn placing(lines: &[Line], at: usize, slight: bool) -> Option<(u8, u8)> {
    let line = &lines[at];
    if line.is_link()
        || line.text.width() < 12
        || !could_be(&line.text)
        || dateline_of(line).is_some()
    {
        return None;
    }
    let leads = || lines.get(at + 1).is_some_and(|next| is_prose(&next.text));
    let is_field = || line.text.contains([':', '：', '>', '|']);
    match line.heading {
        Some(level) if (level == 1 || slight) && dated(lines, at, 4) => Some((0, level)),
        Some(1) => Some((1, 1)),
        Some(level) if slight && leads() => Some((2, level)),
        None if slight && !is_field() && dated(lines, at, 1) => Some((3, 0)),
        _ => None,
    }
}

/// The longest part of a title such as `Headline - Section - Site`.
fn without_site<'a>(title: &'a str, is_site: &dyn Fn(&str) -> bool) -> &'a str {
    // A bare hyphen separates only where it is next to Chinese: it is also in "COVID-19".
    let separator = pattern!(r"[|｜_]| [-–—·»:]+ |::|-{2,}|(?<hyphen>-)");
    let wide = |c: char| c > '\u{2e7f}';
    let mut parts = Vec::new();
    let mut start = 0;
    for found in separator.captures_iter(title) {
        let at = found.get_match().range();
        if found.name("hyphen").is_none() || title[at.end..].starts_with(wide) {
            parts.push(title[start..at.start].trim());
            start = at.end;
        }
    }
    parts.push(title[start..].trim());
    // The headline comes first far more often than not.
    let weight = |(at, part): &(usize, &str)| part.width() * if *at == 0 { 2 } else { 1 };
    let parts = parts.into_iter().enumerate().filter(|(_, part)| !is_site(part));
    parts.max_by_key(weight).map_or("", |(_, part)| part)
}
