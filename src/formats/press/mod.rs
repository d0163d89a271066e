//! The exports of press databases. They are split as text, so a layout is written once for Word,
//! RTF, HTML, PDF and plain files.

mod factiva;
mod nexis;
mod proquest;

use super::{dates, pattern};

/// An article's fields, under the usual names of columns.
pub type Fields = Vec<(&'static str, String)>;

/// So many signs of an article's start make a text look like many.
const MANY: usize = 3;

/// The articles of an export, with `None` for a part that is not laid out as one. It is empty for
/// any other text.
pub fn articles(text: &str) -> Vec<Option<Fields>> {
    if !pattern!(r"End\sof\sDocument|DOCUMENT|Dokument|Document\s|文件\s|Publication\sinfo:")
        .is_match(text)
    {
        return Vec::new();
    }
    let text = text.replace('\u{a0}', " ");
    let furniture = pattern!(r"^Page [0-9]+ of [0-9]+(?: ©.*)?$");
    let lines: Vec<_> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !furniture.is_match(line))
        .collect();
    let layouts = [nexis::uni, nexis::classic, factiva::articles, proquest::articles];
    let mut readings = layouts.into_iter().map(|layout| layout(&lines));
    readings.find(|articles| articles.iter().any(Option::is_some)).unwrap_or_default()
}

/// A note, for a text that no layout fits though it seems to hold many articles.
pub fn doubt(text: &str) -> Option<String> {
    let starts = [
        pattern!(
            r"(?im)^\s*(?:(?:document|article|record|item) [0-9]+ of [0-9]+|[0-9]+ of [0-9]+ documents|end of document)\s*$"
        ),
        pattern!(r"(?im)^\s*(?:headline|title|【?标题|題名|题名)\s*[:：】]"),
        pattern!(r"(?im)^\s*(?:byline|load-date|published|发布时间|發布時間)\s*[:：]"),
        pattern!(r"(?m)^\s*[0-9,]+ words\s*$"),
    ];
    let count = starts.into_iter().map(|start| start.find_iter(text).count()).max()?;
    (count >= MANY).then(|| {
        format!("it seems to hold {count} articles in an unknown layout, and was filed as one; save them as a table")
    })
}

/// Whether a line is the date of an issue, perhaps with an edition or a weekday beside it.
fn is_date(line: &str) -> bool {
    let month = pattern!(
        r"^(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Spring|Summer|Fall|Winter)[A-Za-z/]*,? [12][0-9]{3}$"
    );
    line.len() < 100
        && (month.is_match(line) || dates::find(line).next().is_some_and(|(at, _)| at.start <= 12))
}

/// The value of the first line with one of some labels.
fn labelled(lines: &[&str], label: &str) -> Option<String> {
    lines.iter().find_map(|line| {
        let (name, value) = line.split_once(':')?;
        name.eq_ignore_ascii_case(label).then(|| value.trim().to_owned())
    })
}

fn some_of(fields: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Option<Fields> {
    Some(fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}
