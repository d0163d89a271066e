//! Writing tables for other programs: CSV for a spreadsheet, and Parquet.

use std::{
    io::{self, Write},
    sync::Arc,
};

use itertools::Itertools;
use parquet::{
    basic::{Compression, LogicalType, Repetition, Type as Physical},
    data_type::{ByteArray, ByteArrayType},
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::types::Type,
};

use super::render;

/// The most UTF-16 units that a cell holds in Excel, which spills the rest into false rows.
const CELL: usize = 32_767;
const ROW_GROUP: usize = 10_000;

pub type Cells = Vec<Option<String>>;

pub fn csv(
    mut out: impl Write,
    header: &[String],
    rows: impl Iterator<Item = crate::Result<Cells>>,
) -> anyhow::Result<()> {
    let name =
        |name: &String| match name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        {
            true => name.clone(),
            false => format!("\"{}\"", cell(name, &mut 0).replace('"', "\"\"")),
        };
    // Without the byte-order mark, Excel reads the file in the system's legacy encoding.
    write!(out, "\u{feff}{}\r\n", header.iter().map(name).join(","))?;
    // Cells are quoted, so that a semicolon in one does not start another where those separate too.
    let mut csv = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(out);
    let mut shortened = 0;
    for row in rows {
        let cells = row?.into_iter().map(|text| cell(&text.unwrap_or_default(), &mut shortened));
        csv.write_record(cells).map_err(io_error)?;
    }
    if shortened > 0 {
        let texts = render::count(shortened, "text");
        render::note(&format!(
            "{texts} cut to the {CELL} characters that a cell holds. JSON Lines has them whole."
        ));
    }
    Ok(csv.flush()?)
}

/// Text that a spreadsheet, or a terminal, takes as text.
fn cell(text: &str, shortened: &mut usize) -> String {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || text.starts_with(['\t', '\r']);
    let safe = text.chars().map(|c| {
        if crate::text::is_unsafe(c) && !matches!(c, '\n' | '\r' | '\t') { '\u{fffd}' } else { c }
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

/// Every column is text that may be null.
pub fn parquet(
    out: impl Write + Send,
    header: &[String],
    rows: impl Iterator<Item = crate::Result<Cells>>,
) -> anyhow::Result<()> {
    let column = |name: &String| {
        let column = Type::primitive_type_builder(name, Physical::BYTE_ARRAY)
            .with_repetition(Repetition::OPTIONAL);
        column.with_logical_type(Some(LogicalType::String)).build().map(Arc::new)
    };
    let schema = Type::group_type_builder("rows")
        .with_fields(header.iter().map(column).try_collect()?)
        .build()?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_created_by(crate::formats::PARQUET_MAKER.into());
    let mut file = SerializedFileWriter::new(out, schema.into(), properties.build().into())?;
    for rows in &rows.chunks(ROW_GROUP) {
        let (mut rows, mut group): (Vec<Cells>, _) = (rows.try_collect()?, file.next_row_group()?);
        for at in 0..header.len() {
            let present = rows.iter().map(|row| i16::from(row[at].is_some())).collect_vec();
            let values = rows
                .iter_mut()
                .filter_map(|row| row[at].take())
                .map(|text| ByteArray::from(text.into_bytes()))
                .collect_vec();
            let Some(mut column) = group.next_column()? else { break };
            column.typed::<ByteArrayType>().write_batch(&values, Some(&present), None)?;
            column.close()?;
        }
        group.close()?;
    }
    Ok(file.into_inner()?.flush()?)
}
