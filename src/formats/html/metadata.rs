//! A page's headline and publication time, from what it declares and what it shows.

use std::cmp::Reverse;

use dom_query::Document;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::lines::Line;
use crate::formats::{
    dateline::{self, Mark},
    dates::{self, Stated},
    headline::{WIDEST, could_be},
    one_line, pattern,
};

/// Names of `meta` elements, best first, in lower case and without punctuation.
const TITLES: &str = "articletitle ogtitle twittertitle dctitle headline title";
const TIMES: &str = "articlepublishedtime datepublished ogarticlepublishedtime ogpublishedtime \
                     publishedtime pubdate publishdate publishtime publicationdate \
                     originalpublicationdate articlepublished firstpublishedtime ogreleasedate \
                     citationpublicationdate citationdate dctermsissued dcdateissued dcdate date";

pub struct Headline {
    pub text: String,
    /// The line that shows it.
    line: Option<usize>,
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The contents of the `meta` elements with these names, in the order of the names.
fn declared(page: &Document, names: &str) -> Vec<String> {
    let mut found = Vec::new();
    for meta in page.select("meta[content]").nodes() {
        let given = ["name", "property", "itemprop"].map(|key| meta.attr(key).map(|n| letters(&n)));
        let rank = names.split(' ').position(|name| given.iter().flatten().any(|is| is == name));
        found.extend(rank.zip(meta.attr("content").map(|content| one_line(&content))));
    }
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().map(|(_, content)| content).filter(|content| !content.is_empty()).collect()
}

/// The page's JSON-LD objects, those with a headline first.
pub fn linked_data(page: &Document) -> Vec<Value> {
    let scripts = page.select(r#"script[type="application/ld+json"]"#);
    let values = scripts.nodes().iter().filter_map(|script| {
        serde_json::from_str::<Value>(&script.text().replace(['\n', '\t'], " ")).ok()
    });
    let listed = |value: Value| match value.get("@graph").unwrap_or(&value).as_array() {
        Some(list) => list.clone(),
        None => vec![value],
    };
    let mut objects: Vec<_> = values.flat_map(listed).collect();
    objects.sort_by_key(|object| object.get("headline").is_none());
    objects
}

/// The headline is the line that the page shows and also declares, since only the declared title
/// carries the site's name.
pub fn headline(page: &Document, linked_data: &[Value], lines: &[Line]) -> Option<Headline> {
    let linked = linked_data.iter().filter_map(|object| object["headline"].as_str());
    let mut titles = declared(page, TITLES);
    titles.extend(linked.map(one_line));
    titles.extend(page.select("title").nodes().first().map(|title| one_line(&title.text())));
    let sites = declared(page, "ogsitename sitename applicationname");
    let is_site = |text: &str| sites.iter().any(|site| letters(site) == letters(text));
    let parts: Vec<_> = titles.iter().map(|title| without_site(title, &is_site)).collect();
    let keys: Vec<_> = titles.iter().zip(&parts).map(|(t, p)| (letters(t), letters(p))).collect();
    let short = || {
        let lines = lines.iter().enumerate().filter(|(_, line)| line.text.width() <= 2 * WIDEST);
        lines.filter(|(_, line)| !is_site(&line.text))
    };
    let agreed = short().filter(|(_, line)| {
        let shown = letters(&line.text);
        let agrees = |(title, part): &(String, String)| {
            title.contains(&shown) && 10 * shown.len() >= 7 * part.len()
                || line.heading.is_some() && shown.contains(part) && 2 * part.len() >= shown.len()
        };
        !shown.is_empty() && (line.heading.is_some() || !line.is_link()) && keys.iter().any(agrees)
    });
    let rank = |(at, line): &(usize, &Line)| (line.heading.unwrap_or(8), line.is_link(), *at);
    let shown = |(at, line): (usize, &Line)| Headline { text: line.text.clone(), line: Some(at) };
    // Some sites give every page their own name for a title, and some word it differently.
    let heading = short().filter(|(at, line)| {
        let dated = || lines[at + 1..].iter().take(4).any(|l| dateline::in_line(&l.text).is_some());
        let marked = line.heading.is_some_and(|level| level == 1 || dated());
        marked
            && !line.is_link()
            && line.text.width() >= 12
            && could_be(&line.text)
            && dateline::in_line(&line.text).is_none()
    });
    let heading = heading.min_by_key(rank);
    let agreed =
        agreed.min_by_key(|found| (rank(found).0, Reverse(found.1.text.len()), rank(found)));
    let is_slight =
        |line: &Line| line.text.width() < 24 && (line.heading.is_none() || line.is_link());
    let agreed = agreed.filter(|(_, line)| heading.is_none() || !is_slight(line));
    agreed.or(heading).map(shown).or_else(|| {
        let text = parts.into_iter().find(|part| !part.is_empty())?;
        Some(Headline { text: text.to_owned(), line: None })
    })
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

pub fn declared_time(page: &Document, linked_data: &[Value]) -> Option<Stated> {
    let linked = linked_data.iter().filter_map(|object| object["datePublished"].as_str());
    let marked = page.select(r#"[itemprop~="datePublished"], time[pubdate], abbr.published"#);
    let marked = marked.nodes().iter().map(|node| {
        let value = ["datetime", "content", "title"].into_iter().find_map(|name| node.attr(name));
        value.unwrap_or_else(|| node.text()).to_string()
    });
    let values = declared(page, TIMES).into_iter().chain(linked.map(str::to_owned)).chain(marked);
    values.into_iter().find_map(|value| dates::parse(&value).known())
}

/// The dateline nearest to the headline, or to the start of the article.
pub fn shown_time(lines: &[Line], headline: Option<&Headline>, article: &str) -> Option<Stated> {
    let opening = article.lines().find(|line| dateline::is_prose(line));
    let body = lines.iter().position(|line| Some(line.text.as_str()) == opening);
    let dated = |line: &Line| dateline::in_line(&line.text);
    let near = |at: usize, after: usize, before: usize| {
        let below = lines.iter().skip(at + 1).take(after).take_while(|l| l.text.len() < 600);
        below.chain(lines[..at].iter().rev().take(before)).find_map(dated)
    };
    let by_headline = headline.and_then(|headline| headline.line).and_then(|at| {
        let to_body = body.and_then(|body| body.checked_sub(at));
        near(at, to_body.unwrap_or(12).clamp(3, 30), 3)
    });
    let labelled = || lines.iter().filter_map(dated).find(|(mark, _)| *mark == Mark::Label);
    let found = by_headline.or_else(|| near(body?, 0, 8)).or_else(labelled);
    found.map(|(_, stated)| stated)
}

/// The date in the page's own address, or else that of the article's `time` element.
pub fn address_time(page: &Document) -> Option<Stated> {
    let element = page.select("article time[datetime], main time[datetime]").attr("datetime");
    let canonical = page.select(r#"link[rel="canonical"]"#).attr("href").map(String::from);
    let mut addresses = canonical.into_iter().chain(declared(page, "ogurl"));
    let element = element.and_then(|value| dates::parse(&value).known());
    addresses.find_map(|address| dateline::in_name(&address)).or(element)
}
