//! Markdown, with YAML or TOML front matter.

use pulldown_cmark::{Event, Options, Parser};

use super::{Article, columns::Names, dates, html, one_line, pattern, plain};

pub fn read(text: &str, names: &Names) -> Article {
    let (matter, body) = front_matter(text).unwrap_or(("", text));
    let record = names.record(fields(matter));
    let found = plain::read(rendered(body));
    let title = record.title.or_else(|| {
        heading(body).map(rendered).map(|title| one_line(&title)).or(found.title.clone())
    });
    Article {
        title: title.filter(|title| !title.is_empty()),
        time: record.time.map(|time| dates::parse(&time)).or(found.time),
        details: record.details,
        ..found
    }
}

/// The front matter and the body. A text that only starts with a rule has none.
fn front_matter(text: &str) -> Option<(&str, &str)> {
    let opening = pattern!(r"^\s*(?:---|\+\+\+)[ \t]*\n").find(text)?;
    let rest = &text[opening.end()..];
    let closing = pattern!(r"(?m)^(?:---|\+\+\+|\.\.\.)[ \t]*$\n*").find(rest)?;
    let matter = &rest[..closing.start()];
    (!fields(matter).is_empty()).then(|| (matter, &rest[closing.end()..]))
}

/// The top-level fields. Front matter is often not valid YAML (`title: Q&A: why`), so it is read
/// by line, and a value's indented lines are joined to it.
fn fields(matter: &str) -> Vec<(&str, String)> {
    let field = pattern!(r"(?m)^([\w-]+)[ \t]*[:=：](?:[ \t]*[>|][+-]?$)?(.*(?:\n[ \t]+.*)*)");
    let found = field.captures_iter(matter).map(|found| found.extract().1);
    found.map(|[name, value]| (name, unquoted(&one_line(value)))).collect()
}

fn unquoted(value: &str) -> String {
    let between = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    match (between('"'), between('\'')) {
        (Some(inside), _) => serde_json::from_str(value).unwrap_or_else(|_| inside.to_owned()),
        (_, Some(inside)) => inside.replace("''", "'"),
        _ => value.to_owned(),
    }
}

/// A top-level heading in the first lines, where badges or a picture may come before it.
fn heading(body: &str) -> Option<&str> {
    let lines = body.lines().filter(|line| !line.trim().is_empty()).take(5);
    lines.take_while(|line| !line.starts_with("```")).find(|line| line.starts_with("# "))
}

/// The text that a reader would see.
fn rendered(markdown: &str) -> String {
    // Converters leave a page's style sheet in as a line of text.
    let markdown = pattern!(r"(?m)^.*(?:[^{}\n]*\{[^{}\n]*:[^{}\n]*;[^{}\n]*\}){3}.*$")
        .replace_all(markdown, "");
    let markdown = pattern!(r"!\[[^\]\n]*\]\(data:.*").replace_all(&markdown, "");
    let extensions =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    let events = Parser::new_ext(&markdown, extensions)
        .map(|event| if event == Event::SoftBreak { Event::HardBreak } else { event });
    let mut page = String::new();
    pulldown_cmark::html::push_html(&mut page, events);
    html::text_of(&page).unwrap_or_else(|_| markdown.into())
}
