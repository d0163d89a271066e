//! Saved web pages.

mod headline;
mod lines;
mod metadata;
mod wechat;

use dom_query::{Document, NodeRef};
use dom_smoothie::{Config, Readability};
use html5ever::tendril::TendrilSink;

use self::lines::Line;
use super::{Article, Unreadable, credits, limits, pattern, press};

pub fn read(html: &str) -> Result<Article, Unreadable> {
    let page = parse(html)?;
    if let Some(post) = wechat::read(&page)? {
        return Ok(post);
    }
    let (linked_data, lines) = (metadata::linked_data(&page), lines::of(page.root()));
    let whole = joined(&lines);
    if !press::articles(&whole).is_empty() {
        return Ok(Article { text: whole, ..Article::default() });
    }
    let mut details = metadata::details(&page, &linked_data);
    let headline = headline::find(&page, &linked_data, &lines);
    if let Some(at) = headline.as_ref().and_then(|headline| headline.line) {
        credits::complete(&mut details, &joined(&lines[at..lines.len().min(at + 6)]));
    }
    let declared = metadata::declared_time(&page, &linked_data);
    let implied = metadata::implied_time(&page);
    let text = article(page, &lines).unwrap_or_else(|| prose(&lines));
    let time = declared.or_else(|| metadata::shown_time(&lines, headline.as_ref(), &text));
    Ok(Article {
        title: headline.map(|headline| headline.text),
        time: time.or(implied),
        text,
        details,
        note: None,
    })
}

/// All that some HTML shows, a block a line.
pub fn text_of(html: &str) -> Result<String, Unreadable> {
    Ok(joined(&lines::of(parse(html)?.root())))
}

/// A field's text without its markup, if it has any. One that only mentions a tag stays as it is.
pub fn unmarked(text: String) -> String {
    let markup = pattern!(
        r"(?i)</(?:p|div|span|a|b|i|em|strong|font|li|td|h[1-6]|section)>|<br ?/?>|<img [^>]*src=|^\s*<p>"
    );
    match text.contains('<') && markup.is_match(&text) {
        true => text_of(&text).ok().filter(|shown| !shown.is_empty()).unwrap_or(text),
        false => text,
    }
}

/// The rows of a page's tables, or of a workbook in Excel's old XML.
pub fn rows(html: &str) -> Result<Vec<Vec<String>>, Unreadable> {
    let cells = |row: &NodeRef| {
        row.element_children().into_iter().map(|cell| joined(&lines::of(cell))).collect()
    };
    Ok(parse(html)?.select("tr, row").nodes().iter().map(cells).collect())
}

fn joined(lines: &[Line]) -> String {
    lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n")
}

/// Parses a tag at a time, to refuse deep nesting before its quadratic cost is paid.
fn parse(html: &str) -> Result<Document, Unreadable> {
    let mut parser = html5ever::parse_document(Document::default(), Default::default());
    // XHTML may close these at once, where HTML would take the rest of the page for their content.
    let html = pattern!(r"(?i)<(script|style|title|textarea|iframe)\b([^<>]*)/>")
        .replace_all(html, "<$1$2></$1>");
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
    // The library takes these for readers' comments.
    page.select(r#"[class*="commentar" i], [id*="commentar" i]"#).remove_attrs(&["class", "id"]);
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
