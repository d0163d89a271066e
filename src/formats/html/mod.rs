//! Saved web pages.

mod lines;
mod metadata;

use dom_query::Document;
use dom_smoothie::{Config, Readability};
use html5ever::tendril::TendrilSink;

use self::lines::Line;
use super::{Article, Unreadable, limits};

pub fn read(html: &str) -> Result<Article, Unreadable> {
    let page = parse(html)?;
    let linked_data = metadata::linked_data(&page);
    let lines = lines::of(page.root());
    let headline = metadata::headline(&page, &linked_data, &lines);
    let declared = metadata::declared_time(&page, &linked_data);
    let implied = metadata::implied_time(&page);
    let text = article(page).unwrap_or_else(|| prose(&lines));
    let time = declared.or_else(|| metadata::shown_time(&lines, headline.as_ref(), &text));
    Ok(Article {
        title: headline.map(|headline| headline.text),
        time: time.or(implied),
        text,
        note: None,
    })
}

/// Parses a tag at a time, to refuse deep nesting before its quadratic cost is paid.
fn parse(html: &str) -> Result<Document, Unreadable> {
    let mut parser = html5ever::parse_document(Document::default(), Default::default());
    for piece in html.split_inclusive('>') {
        parser.process(piece.into());
        let root = parser.tokenizer.sink.sink.root();
        limits::check_nesting(
            std::iter::successors(root.last_child(), |n| n.last_child()).count(),
        )?;
    }
    Ok(parser.finish())
}

fn article(page: Document) -> Option<String> {
    page.select("nav, footer, noscript, select, button").remove();
    // Some pages hide the article until a script has run.
    let veiled = page.select(r#"[style*="visibility"]"#);
    veiled
        .nodes()
        .iter()
        .filter(|node| node.text().len() > 1000)
        .for_each(|node| node.remove_attr("style"));
    // Below the threshold the search is repeated with navigation let in. Its default of 500
    // characters is a long article in Chinese.
    let config = Config { char_threshold: 100, ..Config::default() };
    let article = Readability::with_document(page, None, Some(config)).ok()?.parse().ok()?;
    let text = prose(&lines::of(Document::from(article.content).root()));
    (!text.is_empty()).then_some(text)
}

/// The lines that are not links to somewhere else.
fn prose(lines: &[Line]) -> String {
    let lines = lines.iter().filter(|line| !line.is_link());
    lines.map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n")
}
