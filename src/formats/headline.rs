//! Finds the headline among the first lines of a text.

use unicode_width::UnicodeWidthStr;

use super::{
    dateline::{self, HEAD, Mark},
    one_line, pattern,
};

/// The widest headline, in columns: 80 Chinese characters.
pub const WIDEST: usize = 160;

/// A field such as `标题：…` above the body, or else a short first line.
pub fn in_text(text: &str) -> Option<String> {
    let field =
        pattern!(r"(?i)^\s*[【\[]?\s*(?:[标標]\s*[题題]|题\s*目|title|headline)\s*[】\]:：]+");
    let head = text.lines().take(2 * HEAD).take_while(|line| !dateline::is_prose(line));
    let named = head.filter_map(|line| Some(one_line(&line[field.find(line)?.end()..]))).next();
    named.filter(|title| !title.is_empty()).or_else(|| first_line(text))
}

fn first_line(text: &str) -> Option<String> {
    let mut lines = text.lines().skip_while(|line| is_no_heading(line));
    let (first, next) = (lines.next()?, lines.next()?);
    if !could_be(first) || next.trim().is_empty() && lines.all(|line| line.trim().is_empty()) {
        return None;
    }
    // Text wrapped at a margin has a first line as wide as its second.
    let wrapped = !next.starts_with(char::is_whitespace)
        && first.width() >= 60
        && (next.len() < 2 * WIDEST && first.width().abs_diff(next.width()) <= 10
            || next.starts_with(|c: char| c.is_ascii_lowercase()));
    (!wrapped).then(|| one_line(first))
}

/// Whether a line is blank, a rule or only a date, which may all stand above a headline.
pub fn is_no_heading(line: &str) -> bool {
    !line.contains(char::is_alphanumeric)
        || line.len() < 50 && dateline::in_line(line).is_some_and(|(mark, _)| mark != Mark::Byline)
}

/// Whether a line is short, and not a sentence.
pub fn could_be(line: &str) -> bool {
    let line = line.trim();
    // "U.S." and "Inc." end headlines.
    let last_word = line.rsplit(' ').next().unwrap_or_default();
    let abbreviated = last_word.len() <= 5 && last_word.starts_with(char::is_uppercase);
    line.len() <= 2 * WIDEST
        && line.width() <= WIDEST
        && !line.ends_with(['。', '，', ',', '；', ';', '：', ':', '、'])
        && (!line.ends_with('.') || abbreviated || line.ends_with("..."))
}

/// Whether a line names the kind of document or its issuer, in the large type of an official cover.
pub fn is_masthead(line: &str) -> bool {
    let line: String = line.split_whitespace().collect();
    pattern!(
        "(?:(?:国家|行业|地方|团体|企业)标准|(?:政府|[厅局部委室会院])文件|学位论文)$|^附件.{0,2}$"
    )
    .is_match(&line)
}

/// A headline that was set over several lines. Chinese has no space at a line's end.
pub fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.fold(String::new(), |mut title, line| {
        if title.ends_with(|c: char| c.is_ascii()) || line.starts_with(|c: char| c.is_ascii()) {
            title.push(' ');
        }
        one_line(&(title + line))
    })
}
