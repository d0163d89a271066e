//! Saved WeChat pages, whose date, account and short posts are only in their scripts.

use dom_query::Document;

use super::{lines, metadata::declared, text_of};
use crate::{
    document::Details,
    formats::{Article, Unreadable, dates, one_line, pattern},
};

/// `None` for any other page.
pub fn read(page: &Document) -> Result<Option<Article>, Unreadable> {
    let shown = |selector| {
        Some(one_line(&page.select(selector).first().text())).filter(|text| !text.is_empty())
    };
    let content = page.select("#js_content");
    let Some(content) = content.nodes().first() else {
        return match shown(".weui-msg .weui-msg__title, .global_error_msg") {
            Some(reason) => {
                Err(Unreadable::Unsupported(format!("the post was removed or withheld: {reason}")))
            }
            None => Ok(None),
        };
    };
    let scripts = page.select("script").text();
    let assigned =
        |pattern: &regex::Regex| pattern.captures(&scripts).map(|found| unescaped(&found[1]));
    let scripted = assigned(pattern!(r"content_noencode: ?(?:JsDecode\()?'((?:[^'\\]|\\.)+)'"));
    let text = match scripted {
        Some(text) if text.starts_with('<') => text_of(&text)?,
        Some(text) => text,
        None => {
            lines::of(*content).into_iter().map(|line| line.text).collect::<Vec<_>>().join("\n")
        }
    };
    // WeChat's clocks show China's time.
    let clock =
        assigned(pattern!(r"create_?[tT]ime(?: =|:) ?(?:JsDecode\()?'([0-9]{4}-[0-9 :-]+)'"))
            .or(shown("#publish_time"));
    let epoch = || assigned(pattern!(r#"\bct = ["']([0-9]{10})"#));
    let time = clock.map(|clock| clock + " +0800").or_else(epoch);
    let first = |names| declared(page, names).into_iter().next();
    Ok(Some(Article {
        title: first("ogtitle").or(shown("#activity-name")),
        time: time.and_then(|time| dates::parse(&time).known()),
        text,
        details: Details {
            outlet: shown("#js_name")
                .or_else(|| assigned(pattern!(r"nick_name: ?JsDecode\('([^']+)'"))),
            author: first("author"),
            url: first("ogurl"),
            ..Details::default()
        },
        note: None,
    }))
}

/// The value of a JavaScript string, whose escapes there are all of the form `\x0a`.
fn unescaped(literal: &str) -> String {
    let character = |found: &regex::Captures| match found.get(1) {
        Some(hex) => char::from(u8::from_str_radix(hex.as_str(), 16).unwrap_or(b' ')).to_string(),
        None => found[2].to_owned(),
    };
    pattern!(r"\\x([0-9a-f]{2})|\\(.)").replace_all(literal, character).into()
}
