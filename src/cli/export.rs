//! `export`.

use std::io::{self, BufWriter, Write};

use clap::{Args, ValueEnum};

use super::{Context, Exit, Outcome, names::Named, period::Filter, render};
use crate::{GetFields, reports::Row, store::OWN_FIELDS};

/// The most UTF-16 units that a cell holds in Excel, which spills the rest into false rows.
const CELL: usize = 32_767;

/// Print a row for each document, with its place in the tree
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule export > rows.jsonl\n  granule export --format csv --text > rows.csv"
)]
pub struct Export {
    /// Include each document's text
    #[arg(long)]
    text: bool,
    /// Only documents at or below this granule
    #[arg(long = "in", visible_alias = "granule", value_name = "GRANULE")]
    within: Option<Named>,
    #[command(flatten)]
    filter: Filter,
    /// The format
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Jsonl)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// JSON Lines
    #[value(alias = "json")]
    Jsonl,
    /// For a spreadsheet
    Csv,
}

impl Export {
    pub fn run(self, context: &Context) -> Outcome {
        let of = self.filter.of(context, context.branch(self.within.as_ref())?)?;
        // A damaged store cannot say, and its rows are saved all the same.
        let fields = context.store.ask(GetFields {}).unwrap_or_default();
        let rows = context.with_progress(|| context.store.export_of(&of, self.text))?;
        let mut out = BufWriter::new(io::stdout().lock());
        match self.format {
            Format::Jsonl => {
                for row in rows {
                    out.write_all(render::json_line(&row?)?.as_bytes())?;
                }
            }
            Format::Csv => write_csv(&mut out, rows, self.text, fields)?,
        }
        out.flush()?;
        Ok(Exit::Success)
    }
}

fn write_csv(
    out: &mut impl Write,
    rows: impl Iterator<Item = crate::Result<Row>>,
    with_text: bool,
    mut fields: Vec<String>,
) -> anyhow::Result<()> {
    // Without the byte-order mark, Excel reads the file in the system's legacy encoding.
    out.write_all("\u{feff}".as_bytes())?;
    let header = [
        "id",
        "source",
        "key",
        "title",
        "time",
        "path",
        "theme",
        "topic",
        "event",
        "duplicate_of",
        "text",
    ];
    let columns = header.len() - usize::from(!with_text);
    let details = ["theme_label", "topic_label", "event_label", "row", "outlet", "author", "url"];
    fields.retain(|name| !OWN_FIELDS.contains(&name.as_str()));
    write!(out, "{},{}", header[..columns].join(","), details.join(","))?;
    for name in &fields {
        let taken = header.iter().chain(&details).any(|own| own == name);
        let name = cell(&if taken { format!("fields.{name}") } else { name.clone() }, &mut 0);
        write!(out, ",\"{}\"", name.replace('"', "\"\""))?;
    }
    out.write_all(b"\r\n")?;
    // Cells are quoted, so that a semicolon in one does not start another where those separate too.
    let mut csv = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(out);
    let mut shortened = 0;
    for row in rows {
        let row = row?;
        let path: Vec<_> = row.path.iter().map(ToString::to_string).collect();
        let cells = [
            shown(Some(row.id)),
            shown(row.source),
            shown(row.key),
            shown(row.title),
            shown(row.time),
            path.join(" "),
            shown(row.theme),
            shown(row.topic),
            shown(row.event),
            shown(row.duplicate_of),
            shown(row.text),
        ];
        let crate::Details { outlet, author, url, fields: own } = row.details;
        let labels =
            [row.theme_label, row.topic_label, row.event_label, row.row.map(|row| row.to_string())];
        let details = labels
            .into_iter()
            .chain([outlet, author, url])
            .chain(fields.iter().map(|name| own.get(name).cloned()));
        let cells = cells.into_iter().take(columns).chain(details.map(Option::unwrap_or_default));
        csv.write_record(cells.map(|text| cell(&text, &mut shortened))).map_err(io_error)?;
    }
    if shortened > 0 {
        render::note(&format!(
            "{} cut to the {CELL} characters that a cell holds. JSON Lines has them whole.",
            render::count(shortened, "text")
        ));
    }
    Ok(csv.flush()?)
}

fn shown(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Text that a spreadsheet, or a terminal, takes as text.
fn cell(text: &str, shortened: &mut usize) -> String {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || text.starts_with(['\t', '\r']);
    let safe = text.chars().map(|c| {
        if render::unsafe_char(c) && !matches!(c, '\n' | '\r' | '\t') { '\u{fffd}' } else { c }
    });
    let mut units = 0;
    let fits = |c: &char| {
        units += c.len_utf16();
        units <= CELL
    };
    let cell = formula.then_some('\'').into_iter().chain(safe).take_while(fits).collect();
    *shortened += usize::from(units > CELL);
    cell
}

/// Unwraps the cause, so that a closed pipe is seen to be one.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
