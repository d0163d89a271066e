//! A brief as text, Markdown and HTML.

use itertools::Itertools;
use maud::{DOCTYPE, Markup, html};

use super::{Brief, Item};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// For the terminal of whoever makes it, with the ids that commands take.
    Text,
    Markdown,
    Html,
}

/// Mail programs keep a style only in an attribute.
const BODY_STYLE: &str =
    "max-width:42em;margin:auto;padding:1em;font-family:sans-serif;line-height:1.5";

impl Brief {
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => self.lines([&format!("{}\n", self.covers), &self.title], "", as_text),
            Format::Markdown => self.lines(
                [&format!("# {}\n", literal(&self.title)), &self.basis],
                "## ",
                as_markdown,
            ),
            Format::Html => self.file().into_string(),
        }
    }

    fn lines(&self, top: [&str; 2], heading: &str, item: fn(&Item) -> Vec<String>) -> String {
        let mut blocks = vec![top.join("\n")];
        for section in &self.sections {
            let text = |text: &str| if heading.is_empty() { text.into() } else { literal(text) };
            blocks.extend(section.heading.iter().map(|own| format!("{heading}{}", text(own))));
            blocks.extend(section.items.iter().zip(1..).map(|(it, rank)| {
                let bullet = if section.numbered { format!("{rank}. ") } else { "- ".into() };
                let indent = format!("\n{}", " ".repeat(bullet.len()));
                bullet + &item(it).join(&indent)
            }));
        }
        blocks.join("\n\n") + "\n"
    }

    fn file(&self) -> Markup {
        html! {
            (DOCTYPE)
            html lang=(self.language.tag()) {
                head {
                    meta charset="utf-8";
                    meta name="generator" content="granule";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                }
                body style=(BODY_STYLE) { (self.html(|_| html! {})) }
            }
        }
    }

    /// Plain elements, which read well with no style sheet. The page puts its `controls` after each item.
    pub fn html(&self, controls: impl Fn(&Item) -> Markup) -> Markup {
        let items = |items: &[Item]| {
            html! {
                @for item in items {
                    li {
                        p {
                            b { a href=[&item.url] rel=[item.url.as_ref().map(|_| "noreferrer")] { (item.headline) } }
                            @if let Some(gist) = &item.gist { br; (gist) }
                            br; small { (item.facts) }
                        }
                        (controls(item))
                    }
                }
            }
        };
        html! {
            h1 { (self.title) }
            p { small { (self.basis) } }
            @for section in &self.sections {
                @if let Some(heading) = &section.heading { h2 { (heading) } }
                @if section.numbered { ol { (items(&section.items)) } } @else { ul { (items(&section.items)) } }
            }
        }
    }
}

fn as_text(item: &Item) -> Vec<String> {
    let ids = [item.document.to_string()].into_iter().chain(item.story.map(|id| id.to_string()));
    let facts = [item.facts.clone()].into_iter().filter(|it| !it.is_empty()).chain(ids).join(" · ");
    [Some(item.headline.clone()), item.gist.clone(), Some(facts), item.url.clone()]
        .into_iter()
        .flatten()
        .collect()
}

fn as_markdown(item: &Item) -> Vec<String> {
    let headline = match (&item.url, literal(&item.headline)) {
        (Some(url), headline) => {
            format!("**[{headline}](<{}>)**", url.replace(['<', '>', '\\'], ""))
        }
        (None, headline) => format!("**{headline}**"),
    };
    let rest = item.gist.iter().chain([&item.facts]).filter(|line| !line.is_empty());
    let mut lines = Vec::from_iter([headline].into_iter().chain(rest.map(|line| literal(line))));
    // Two spaces end a line.
    lines.iter_mut().rev().skip(1).for_each(|line| *line += "  ");
    lines
}

/// Text that stays text. Markdown lets a backslash disarm any ASCII punctuation.
fn literal(text: &str) -> String {
    let active = |at: usize, c: char| {
        // These act only where they could start a list.
        let starts_a_list = "-.)".contains(c)
            && text[..at].bytes().all(|byte| byte.is_ascii_digit())
            && (at == 0 || c != '-');
        c.is_ascii_punctuation() && !",;'\"?%/:-.()".contains(c) || starts_a_list
    };
    text.char_indices()
        .flat_map(|(at, c)| active(at, c).then_some('\\').into_iter().chain([c]))
        .collect()
}
