//! Laying text out for a terminal. Whatever is printed goes through here, so that a document
//! cannot move the cursor or retitle the window.

use std::io::{self, IsTerminal, Write};

use serde::Serialize;
use terminal_size::{Height, Width};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub use crate::web::date;
use crate::{
    Time,
    language::Language,
    reports::{Headline, Kind, Summary},
    text::is_unsafe,
};

/// The screen that is assumed when the output is not one.
const PLAIN_SCREEN: (usize, usize) = (120, 42);
/// The column that gives way is never cut below this.
const NARROWEST: usize = 20;

/// How a table's column is laid out.
#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Left,
    Right,
    /// On the left, and cut short if the table is too wide.
    Elastic,
}

/// Output in the making.
pub struct Page {
    text: String,
    pub width: usize,
}

/// Columns and lines.
pub fn screen() -> (usize, usize) {
    match terminal_size::terminal_size().filter(|_| io::stdout().is_terminal()) {
        Some((Width(width), Height(height))) => (width.into(), height.into()),
        None => PLAIN_SCREEN,
    }
}

impl Page {
    pub fn new() -> Self {
        Self { text: String::new(), width: screen().0 }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// A line, however long.
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text += plain(line.as_ref()).trim_end();
        self.text.push('\n');
    }

    /// A line, cut to the screen's width.
    pub fn short_line(&mut self, line: impl AsRef<str>) {
        self.line(cut(&plain(line.as_ref()), self.width));
    }

    /// A blank line and a heading.
    pub fn heading(&mut self, heading: impl AsRef<str>) {
        self.line("");
        self.line(heading);
    }

    /// A name and a value, unless the value is empty.
    pub fn field(&mut self, name: &str, value: impl AsRef<str>) {
        if !value.as_ref().is_empty() {
            self.line(format!("{name:<10} {}", value.as_ref()));
        }
    }

    /// Rows in aligned columns. A column that is empty throughout takes no room.
    pub fn table<const N: usize>(
        &mut self,
        indent: usize,
        columns: [Column; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let rows: Vec<[String; N]> =
            rows.into_iter().map(|row| row.map(|cell| plain(&cell))).collect();
        let mut widths: [usize; N] =
            std::array::from_fn(|nth| rows.iter().map(|row| row[nth].width()).max().unwrap_or(0));
        let total = indent
            + widths.iter().filter(|width| **width > 0).map(|width| width + 2).sum::<usize>();
        if let Some(nth) = columns.iter().position(|column| *column == Column::Elastic) {
            widths[nth] = widths[nth]
                .saturating_sub(total.saturating_sub(self.width + 2))
                .max(NARROWEST.min(widths[nth]));
        }
        for row in rows {
            let mut line = " ".repeat(indent);
            for ((cell, column), width) in
                row.iter().zip(columns).zip(widths).filter(|(_, width)| *width > 0)
            {
                let cell = cut(cell, width);
                let gap = " ".repeat(width.saturating_sub(cell.width()));
                line += &if column == Column::Right {
                    format!("{gap}{cell}  ")
                } else {
                    format!("{cell}{gap}  ")
                };
            }
            self.line(line);
        }
    }

    /// Granules, a line each.
    pub fn granules(&mut self, granules: &[Summary]) {
        let row = |granule: &Summary| {
            [
                granule.id.to_string(),
                label(granule),
                kind(granule.kind),
                granule.size.to_string(),
                span(granule),
            ]
        };
        self.table(
            2,
            [Column::Left, Column::Elastic, Column::Left, Column::Right, Column::Left],
            granules.iter().map(row),
        );
    }

    /// Documents, a line each.
    pub fn headlines(&mut self, headlines: &[Headline]) {
        let row = |line: &Headline| {
            [
                line.id.to_string(),
                date(line.time),
                line.headline.clone(),
                line.outlet.clone().unwrap_or_default(),
                reprints(line.reprints),
            ]
        };
        self.table(
            2,
            [Column::Left, Column::Left, Column::Elastic, Column::Left, Column::Left],
            headlines.iter().map(row),
        );
    }

    pub fn json(&mut self, value: &impl Serialize) -> serde_json::Result<()> {
        self.text += &json_line(value)?;
        Ok(())
    }
}

/// A line of JSON. serde escapes only the C0 controls, and terminals obey the others too.
pub fn json_line(value: &impl Serialize) -> serde_json::Result<String> {
    let mut json = serde_json::to_string(value)?;
    if json.contains(is_unsafe) {
        json = json
            .chars()
            .map(|c| if is_unsafe(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
            .collect();
    }
    Ok(json + "\n")
}

/// A message on standard error. A daemon whose terminal has gone carries on without.
pub fn note(message: &str) {
    for line in message.lines() {
        let _ = writeln!(io::stderr(), "{}", plain(line));
    }
}

/// The text on one line, with nothing in it that a terminal would obey.
pub fn plain(text: &str) -> String {
    text.chars()
        .map(|c| {
            if !is_unsafe(c) {
                c
            } else if c.is_whitespace() {
                ' '
            } else {
                '\u{fffd}'
            }
        })
        .collect()
}

fn cut(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.into();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// "1 document", "2 documents".
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(0) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

pub fn reprints(number: usize) -> String {
    if number == 0 { String::new() } else { format!("and {}", count(number, "reprint")) }
}

/// With the time of day, unless that is midnight, which is what a bare date becomes.
pub fn minute(time: Time) -> String {
    format!("{:.16}", time.to_string()).replace('T', " ").trim_end_matches(" 00:00").into()
}

/// The dates of a granule's first and last documents. The second leaves out a year that is the same.
pub fn span(granule: &Summary) -> String {
    let (first, last) = (date(granule.first), date(granule.last));
    match first.get(..5).and_then(|year| last.strip_prefix(year)) {
        _ if first == last => first,
        Some(rest) => format!("{first} – {rest}"),
        None => format!("{first} – {last}"),
    }
}

pub fn label(granule: &Summary) -> String {
    if granule.pinned { format!("{} (pinned)", granule.label) } else { granule.label.clone() }
}

pub fn kind(kind: Kind) -> String {
    Language::English.kind(kind).to_lowercase()
}

/// A path through the tree.
pub fn trail(granules: &[Summary]) -> String {
    granules
        .iter()
        .map(|granule| format!("{} {}", granule.id, granule.label))
        .collect::<Vec<_>>()
        .join(" > ")
}
