//! Nexis Uni, and the classic LexisNexis.

use super::{Fields, is_date, labelled, some_of};
use crate::formats::pattern;

/// The most lines above an article's body.
const HEAD: usize = 30;

/// A headline, the outlet, the date, some fields, "Body", the text, codes and "End of Document".
pub fn uni(lines: &[&str]) -> Vec<Option<Fields>> {
    let ends = |line: &&str| *line == "End of Document";
    let parts = lines.split_inclusive(ends).filter(|part| part.last().is_some_and(ends));
    parts.enumerate().map(|(nth, part)| uni_article(&part[..part.len() - 1], nth == 0)).collect()
}

fn uni_article(lines: &[&str], has_cover: bool) -> Option<Fields> {
    let is_field = |line: &str| {
        pattern!("^(?:Section|Length|Byline|Dateline|Highlight):|^Copyright |^©|^Body$")
            .is_match(line)
    };
    let fields = lines.iter().position(|line| *line == "Body" || line.starts_with("Length:"))?;
    let above = (fields.saturating_sub(HEAD)..fields).rev();
    let date = above.into_iter().find(|&at| !is_field(lines[at]) && is_date(lines[at]))?;
    let outlet = date.checked_sub(1)?;
    let cover = has_cover
        && lines[..outlet]
            .iter()
            .any(|line| line.starts_with("Job Number") || line.starts_with("Client/Matter"));
    let title = &lines[if cover { outlet.saturating_sub(1) } else { 0 }..outlet];
    let start = lines.iter().position(|line| *line == "Body").map_or(lines.len(), |at| at + 1);
    let codes = pattern!("^(?:Classification|Graphic|Notes)$|^(?:Load-Date|Correction-Date):");
    let body = lines[start..].iter().take_while(|line| !codes.is_match(line));
    article(
        title,
        lines[outlet],
        lines[date],
        &lines[date..start.max(date)],
        body.copied().collect(),
    )
}

/// "1 of 9 DOCUMENTS", the outlet, the date, a headline, fields in capitals, the text and more fields.
pub fn classic(lines: &[&str]) -> Vec<Option<Fields>> {
    let starts = pattern!(r"^(?:[0-9]+ of [0-9]+ DOCUMENTS?|Dokument [0-9]+ von [0-9]+)$");
    lines.split(|line| starts.is_match(line)).skip(1).map(classic_article).collect()
}

fn classic_article(lines: &[&str]) -> Option<Fields> {
    let opening =
        pattern!("^(?:BYLINE|SECTION|LENGTH|DATELINE|HIGHLIGHT|SOURCE|SERIES|AUTOR|RUBRIK|LÄNGE):");
    let codes = pattern!(
        "^(?:LOAD-DATE|LANGUAGE|PUBLICATION-TYPE|DOCUMENT-TYPE|JOURNAL-CODE|GRAPHIC|SUBJECT|URL|TYPE",
        "|CORRECTION-DATE|COMPANY|ORGANIZATION|PERSON|GEOGRAPHIC|COUNTRY|INDUSTRY|UPDATE|SPRACHE):"
    );
    let head = &lines[..lines.len().min(HEAD)];
    let (first, last) = (
        head.iter().position(|line| opening.is_match(line))?,
        head.iter().rposition(|line| opening.is_match(line))?,
    );
    let date = lines[..first].iter().position(|line| is_date(line))?;
    let aside = pattern!(
        r"(?i)^.{0,30}\bedition\b.{0,12}$|^correction appended$|^copyright |^all rights reserved$"
    );
    let title: Vec<_> =
        lines[date + 1..first].iter().copied().skip_while(|line| aside.is_match(line)).collect();
    let body = lines[last + 1..].iter().take_while(|line| !codes.is_match(line));
    article(
        &title,
        lines[..date].first().unwrap_or(&""),
        lines[date],
        &lines[first..=last],
        body.copied().collect(),
    )
}

fn article(
    title: &[&str],
    outlet: &str,
    date: &str,
    head: &[&str],
    body: Vec<&str>,
) -> Option<Fields> {
    // The weekday stands between the date and the time.
    let date = pattern!(r",? (?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b,*").replace(date, "");
    some_of([
        ("title", Some(title.join(" "))),
        ("outlet", Some(outlet.into())),
        ("date", Some(date.into())),
        ("author", labelled(head, "byline")),
        ("section", labelled(head, "section")),
        ("dateline", labelled(head, "dateline")),
        ("text", Some(body.join("\n"))),
    ])
}
