//! ProQuest: a headline, and then labelled fields, of which "Full text" is one.

use super::{Fields, labelled, some_of};
use crate::formats::pattern;

pub fn articles(lines: &[&str]) -> Vec<Option<Fields>> {
    let divides = pattern!(r"^(?:_{20,}|Document [0-9]+ of [0-9]+)$");
    let parts = lines.split(|line| divides.is_match(line));
    let parts = parts.flat_map(|part| part.split_inclusive(|line| line.starts_with("Database:")));
    // The rest are a cover, a table of contents and a bibliography.
    let is_article = |part: &&[&str]| {
        let has = |label| labelled(part, label).is_some();
        has("ProQuest document ID")
            || has("Publication info") && (has("Full text") || has("Abstract"))
    };
    parts.filter(is_article).map(article).collect()
}

fn article(lines: &[&str]) -> Option<Fields> {
    let label = pattern!(
        "^(?:Abstract|Links|Full text|Subject|Business indexing term|Location|People|Company / organization",
        "|Identifier / keyword|Classification|Title|Author|Publication (?:title|info|year|date)|Credit",
        "|CREDIT|CAPTION|ProQuest document ID|Document URL|Copyright):"
    );
    let passage = |name: &str| {
        let at = lines.iter().position(|line| line.starts_with(name))?;
        let rest = lines[at + 1..].iter().copied().take_while(|line| !label.is_match(line));
        let text: Vec<_> = [lines[at][name.len()..].trim()].into_iter().chain(rest).collect();
        let text = text.join("\n").trim().to_owned();
        (!matches!(&*text, "" | "None available." | "Not available.")).then_some(text)
    };
    // A line of the text may look like a field, so the last of each counts.
    let backwards: Vec<_> = lines.iter().rev().copied().collect();
    let field = |name| labelled(&backwards, name);
    let info = field("Publication info");
    let outlet = field("Publication title").or(info.clone());
    some_of([
        ("id", field("ProQuest document ID")),
        (
            "title",
            lines
                .first()
                .filter(|line| !label.is_match(line))
                .map(|line| (*line).into())
                .filter(|_| field("Title").is_none())
                .or(field("Title")),
        ),
        ("author", field("Author")),
        ("date", field("Publication date").or(info)),
        ("outlet", outlet.and_then(|outlet| outlet.split([';', '[']).next().map(String::from))),
        ("url", field("Document URL")),
        ("section", field("Section")),
        ("keywords", field("Subject")),
        ("text", passage("Full text:").or_else(|| passage("Abstract:"))),
    ])
}
