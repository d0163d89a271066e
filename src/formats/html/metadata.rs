//! What a page declares about itself, and its publication time.

use dom_query::Document;
use serde_json::Value;

use super::{headline::Headline, lines::Line};
use crate::document::Details;
use crate::formats::{
    dateline::{self, Mark},
    dates::{self, Stated},
    one_line, pattern,
};

/// Names of `meta` elements, best first, in lower case and without punctuation.
const TIMES: &str = "articlepublishedtime datepublished ogarticlepublishedtime ogpublishedtime \
                     publishedtime pubdate publishdate publishtime publicationdate \
                     originalpublicationdate articlepublished firstpublishedtime ogreleasedate \
                     citationpublicationdate citationdate dctermsissued dcdateissued dcdate date";

/// A text in lower case, without spaces and punctuation.
pub fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The contents of the `meta` elements with these names, in the order of the names.
pub fn declared(page: &Document, names: &str) -> Vec<String> {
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

/// A date beside a link belongs to the page that it leads to.
pub fn dateline_of(line: &Line) -> Option<(Mark, Stated)> {
    dateline::in_line(&line.text).filter(|(mark, _)| *mark != Mark::Byline || !line.is_teaser())
}

/// The dateline nearest to the headline, or to the start of the article.
pub fn shown_time(lines: &[Line], headline: Option<&Headline>, article: &str) -> Option<Stated> {
    let opening = article.lines().find(|line| dateline::is_prose(line));
    let body = lines.iter().position(|line| Some(line.text.as_str()) == opening);
    let headline = headline.and_then(|headline| headline.line);
    let below = headline.map_or(&[][..], |at| {
        let to_body = body.and_then(|body| body.checked_sub(at)).unwrap_or(12).clamp(3, 30);
        &lines[at + 1..lines.len().min(at + 1 + to_body)]
    });
    let above = |at: Option<usize>, count| lines[..at.unwrap_or(0)].iter().rev().take(count);
    let near = below.iter().chain(above(headline, 3)).chain(above(body, 8));
    let labelled = lines.iter().filter_map(dateline_of).filter(|(mark, _)| *mark == Mark::Label);
    // Under a headline, "updated" is often the only date, and the one on which it was put up.
    let updated = below.iter().filter_map(|line| {
        let label = pattern!("(?i)更新(?:时间|日期|于)|(?:last )?updated");
        dateline::in_line(&label.replace(&line.text, "| published"))
    });
    near.filter_map(dateline_of).chain(labelled).chain(updated).next().map(|(_, stated)| stated)
}

/// The date in the page's own address, its article's `time` element, or its scripts' data.
pub fn implied_time(page: &Document) -> Option<Stated> {
    let canonical = page.select(r#"link[rel="canonical"]"#).attr("href").map(String::from);
    let mut addresses = canonical.into_iter().chain(declared(page, "ogurl"));
    addresses.find_map(|address| dateline::in_name(&address)).or_else(|| {
        let element = page.select("article time[datetime], main time[datetime]").attr("datetime");
        let scripts = page.select("script").text();
        let assigned = pattern!(
            r#"(?i)pub(?:lish(?:ed)?)?_?(?:time|date|at)["']?\s*[:=]\s*["']?([^"',;]{8,30})"#
        );
        let assigned = assigned.captures(&scripts).map(|found| found.extract::<1>().1[0]);
        element.as_deref().into_iter().chain(assigned).find_map(|value| dates::parse(value).known())
    })
}

/// The outlet, the author and the address that a page declares.
pub fn details(page: &Document, linked_data: &[Value]) -> Details {
    let first = |names| declared(page, names).into_iter().find(|value| !value.starts_with("http"));
    let linked = |role: &str| {
        let named = |object: &Value| {
            let party = object[role].get(0).unwrap_or(&object[role]);
            party["name"].as_str().or(party.as_str()).map(one_line)
        };
        linked_data.iter().find_map(named).filter(|name| !name.is_empty())
    };
    let canonical = page.select(r#"link[rel="canonical"]"#).attr("href").map(String::from);
    Details {
        outlet: first("ogsitename citationjournaltitle sitename")
            .or_else(|| linked("publisher"))
            .or_else(|| first("source contentsource")),
        author: linked("author").or_else(|| first("author articleauthor citationauthor dccreator")),
        url: canonical.into_iter().chain(declared(page, "ogurl")).find(|url| url.contains("://")),
        ..Details::default()
    }
}
