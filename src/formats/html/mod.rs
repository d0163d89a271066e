//! Saved web pages.

mod headline;
mod lines;
mod metadata;

use dom_query::Document;
use dom_smoothie::{Config, Readability};
use html5ever::tendril::TendrilSink;

use self::lines::Line;
use super::{Article, Unreadable, limits, pattern};

pub fn read(html: &str) -> Result<Article, Unreadable> {
    let page = parse(html)?;
    let linked_data = metadata::linked_data(&page);
    let lines = lines::of(page.root());
    let headline = headline::find(&page, &linked_data, &lines);
    let declared = metadata::declared_time(&page, &linked_data);
    let implied = metadata::implied_time(&page);
    let text = article(page, &lines).unwrap_or_else(|| prose(&lines));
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

fn article(page: Document, lines: &[Line]) -> Option<String> {
    page.select("nav, footer, noscript, select, button").remove();
    // Some pages hide the article until a script has run.
    let veiled = page.select(r#"[style*="visibility"]"#);
    veiled
        .nodes()
        .iter()
        .filter(|node| node.text().len() > 1000)
        .for_each(|node| node.remove_attr("style"));
    // Below the threshold the search is repeated with navigation let in. The default of 500
    // characters suits English, but is a long article in Chinese.
    let chinese = lines.iter().any(|line| line.text.contains(['。', '，']));
    let config = Config { char_threshold: if chinese { 40 } else { 500 }, ..Config::default() };
    let article = Readability::with_document(page, None, Some(config)).ok()?.parse().ok()?;
    let text = prose(&lines::of(Document::from(article.content).root()));
    (!text.is_empty()).then_some(text)
}

/// The lines that are neither links to somewhere else nor legal notices.
fn prose(lines: &[Line]) -> String {
    let notice = pattern!(
        "(?i)版[权權]所有(?:$|[^者人权權])|ICP[备证]|all rights reserved|^(?:copyright )?©"
    );
    let is_notice = |line: &Line| line.text.len() < 200 && notice.is_match(&line.text);
    let lines = lines.iter().filter(|line| !line.is_link() && !is_notice(line));
    lines.map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n")
}
