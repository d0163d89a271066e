//! `export`.

use std::io::{self, BufWriter, Write};

use clap::{Args, ValueEnum};

use super::{Context, Exit, Outcome, render};
use crate::reports::Row;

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
        let rows = context.with_progress(|| context.store.export(self.text))?;
        let mut out = BufWriter::new(io::stdout().lock());
        match self.format {
            Format::Jsonl => {
                for row in rows {
                    out.write_all(render::json_line(&row?)?.as_bytes())?;
                }
            }
            Format::Csv => write_csv(&mut out, rows, self.text)?,
        }
        out.flush()?;
        Ok(Exit::Success)
    }
}

fn write_csv(
    out: &mut impl Write,
    rows: impl Iterator<Item = crate::Result<Row>>,
    with_text: bool,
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
    write!(out, "{}\r\n", header[..columns].join(","))?;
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
        csv.write_record(cells[..columns].iter().map(|text| cell(text, &mut shortened)))
            .map_err(io_error)?;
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
