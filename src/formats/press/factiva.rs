//! Factiva: a section, the headline, a byline, "808 words", the date, the outlet, codes, a
//! copyright line, the text, and "Document" with its number.

use super::{Fields, is_date, some_of};
use crate::formats::pattern;

/// The most lines from the date to the text.
const CODES: usize = 12;

pub fn articles(lines: &[&str]) -> Vec<Option<Fields>> {
    let ends = |line: &&str| {
        pattern!(r"^(?:AN\s+)?(?:Document|Dokument|文件) [A-Za-z0-9]{20,30}$").is_match(line)
    };
    lines.split_inclusive(ends).filter(|part| part.last().is_some_and(ends)).map(article).collect()
}

fn article(lines: &[&str]) -> Option<Fields> {
    let (number, lines) = lines.split_last()?;
    let lines = without_field_codes(lines);
    let is_length = |line| pattern!(r"^[0-9,.]+ ?(?:words|Wörter|mots|字)$").is_match(line);
    let length = (0..lines.len())
        .find(|&at| is_length(lines[at]) && lines.get(at + 1).is_some_and(|next| is_date(next)))?;
    let (title, author) = match lines[..length] {
        [.., title, last] if is_byline(last, title) => {
            (title, Some(last.trim_start_matches("By ").into()))
        }
        [.., title] => (title, None),
        [] => ("", None),
    };
    let mut rest = &lines[length + 2..];
    let clock =
        rest.split_first().filter(|(line, _)| pattern!("^[0-9]{1,2}:[0-9]{2}").is_match(line));
    rest = clock.map_or(rest, |(_, rest)| rest);
    let head = &rest[..rest.len().min(CODES)];
    let copyright =
        head.iter().position(|line| pattern!(r"(?i)copyright|\(c\)|©|版[权權]").is_match(line));
    let language = || {
        head.iter()
            .position(|line| pattern!("^(?:English|Chinese|German|French|中文)").is_match(line))
    };
    some_of([
        ("id", number.rsplit(' ').next().map(String::from)),
        ("title", Some(title.into())),
        ("author", author),
        ("date", Some(format!("{} {}", lines[length + 1], clock.map_or("", |(clock, _)| clock)))),
        ("outlet", rest.first().map(|outlet| (*outlet).into())),
        ("text", Some(rest[copyright.or_else(language)? + 1..].join("\n"))),
    ])
}

/// Names, which a headline under a short section's name may look like too.
fn is_byline(line: &str, above: &str) -> bool {
    let is_name =
        |word: &str| word == "and" || word == "in" || !word.starts_with(char::is_lowercase);
    line.starts_with("By ")
        || line.len() < above.len()
            && line.split_whitespace().count() <= 8
            && line.split_whitespace().all(is_name)
}

/// An export with indexing has a code before each field, and subject codes after the text.
fn without_field_codes<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let code = |line: &'a str| line.split('\t').next().unwrap_or_default().trim_end();
    if !lines.iter().any(|line| code(line) == "WC") {
        return lines.to_vec();
    }
    let article = lines.iter().take_while(|line| {
        !["CO", "IN", "NS", "RE", "IPC", "IPD", "PUB", "AN", "RF", "ART"].contains(&code(line))
    });
    let value =
        |line: &&'a str| match pattern!("^(?:SE|HD|BY|CR|WC|PD|ET|SN|SC|ED|PG|VOL|LA|CY|LP|TD)$")
            .is_match(code(line))
        {
            true => line.split_once('\t').map(|(_, value)| value.trim()),
            false => Some(*line),
        };
    article.filter_map(value).collect()
}
