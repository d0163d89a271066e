//! Workbooks: Excel's of any age, OpenDocument's, and the tables that sites only name so. Each
//! visible sheet is a table.

use std::{io::Cursor, iter};

use calamine::{Data, Dimensions, Reader, SheetType, SheetVisible, Sheets};
use itertools::Itertools;

use super::{
    Unreadable,
    columns::Names,
    delimited, html, limits, office,
    records::{Found, Place, Stop, Visit},
    source::Source,
    table,
};

/// A merged cell's value is repeated down its rows up to this many bytes, as a date's is. A longer one is a text.
const SHARED_VALUE: usize = 120;

type Cell = Result<((u32, u32), Data), Unreadable>;

pub fn scan(source: Source, names: &Names, visit: Visit) -> Result<(), Stop> {
    let bytes = source.bytes(limits::CONTAINER)?;
    if bytes.starts_with(b"PK") {
        office::open(&bytes)?;
    } else if office::is_compound(&bytes) {
        office::check_unlocked(&bytes)?;
    } else {
        let text = source.text(limits::PAGE)?;
        if !text.trim_start().starts_with('<') {
            return delimited::scan(source, names, visit);
        }
        let rows =
            (1..).zip(html::rows(&text)?).map(|(number, row)| Ok((Place::Row(number, None), row)));
        return table::scan(rows, true, names, visit);
    }
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..]))
        .map_err(Unreadable::damaged)?;
    let mut sheets = book.sheets_metadata().to_vec();
    sheets.retain(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let (mut unclear, mut any_records) = (Vec::new(), false);
    for sheet in &sheets {
        let name = (sheets.len() > 1).then_some(sheet.name.as_str());
        let (merged, cells) = cells(&mut book, &sheet.name)?;
        let (mut columns, mut length) = (None, 0);
        let rows = rows(cells, merged).inspect(|_| length += 1);
        let rows = rows.map(|row| {
            Ok(row.map(|(number, row)| (Place::Row(u64::from(number) + 1, name), row))?)
        });
        table::scan(rows, true, names, &mut |place, found| {
            if let Found::Unclear(found) = found {
                columns = Some(found);
                return Ok(());
            }
            any_records = true;
            visit(place, found)
        })?;
        unclear.extend(columns.map(|columns| (length, Place::Row(1, name), columns)));
    }
    // Beside a sheet of records, a few lines are the workbook's notes and are not worth a message.
    unclear.retain(|(length, ..)| !any_records || *length > 5);
    unclear.sort_by_key(|(length, ..)| std::cmp::Reverse(*length));
    unclear.into_iter().try_for_each(|(_, place, columns)| visit(place, Found::Unclear(columns)))
}

type Cells<'a> = Box<dyn Iterator<Item = Cell> + 'a>;

/// A sheet's merged regions and its cells, row by row. Those of an `.xlsx` are streamed.
fn cells<'a>(
    book: &'a mut Sheets<Cursor<&[u8]>>,
    sheet: &str,
) -> Result<(Vec<Dimensions>, Cells<'a>), Unreadable> {
    let merged = match book {
        Sheets::Xlsx(book) => {
            let merged = book.merge_cells_by_sheet_name(sheet).map_err(Unreadable::damaged)?;
            let mut reader = book.worksheet_cells_reader(sheet).map_err(Unreadable::damaged)?;
            let mut next = move || {
                reader.next_cell().map(|cell| {
                    cell.map(|cell| (cell.get_position(), cell.get_value().clone().into()))
                })
            };

            return Ok((
                merged,
                Box::new(iter::from_fn(move || next().map_err(Unreadable::damaged).transpose())),
            ));
        }
        Sheets::Xls(book) => book.merge_cells_by_sheet_name(sheet).map_err(Unreadable::damaged)?,
        _ => Vec::new(),
    };
    let range = book.worksheet_range(sheet).map_err(Unreadable::damaged)?;
    let (top, left) = range.start().unwrap_or_default();
    let cells = range
        .used_cells()
        .map(|(row, column, value)| Ok(((top + row as u32, left + column as u32), value.clone())));
    Ok((merged, Box::new(cells.collect_vec().into_iter())))
}

fn rows(
    cells: impl Iterator<Item = Cell>,
    merged: Vec<Dimensions>,
) -> impl Iterator<Item = Result<(u32, Vec<String>), Unreadable>> {
    let ends: rustc_hash::FxHashMap<_, _> =
        merged.iter().map(|region| (region.start, region.end.0)).collect();
    let texts = cells.map_ok(|(at, value)| (at, text_of(value)));
    let mut texts = texts
        .filter_ok(|((_, column), text)| !text.is_empty() && (*column as usize) < table::COLUMNS)
        .fuse()
        .peekable();
    let mut shared: Vec<(u32, u32, String)> = Vec::new();
    iter::from_fn(move || {
        let Ok(((number, _), _)) = *texts.peek()? else { return texts.next()?.err().map(Err) };
        shared.retain(|(_, last, _)| *last >= number);
        let mut own = shared.iter().map(|(column, _, text)| (*column, text.clone())).collect_vec();
        while let Some(Ok((at, text))) =
            texts.next_if(|cell| cell.as_ref().is_ok_and(|(at, _)| at.0 == number))
        {
            shared.extend(
                ends.get(&at)
                    .filter(|_| text.len() <= SHARED_VALUE)
                    .map(|last| (at.1, *last, text.clone())),
            );
            own.push((at.1, text));
        }
        let mut row = vec![String::new(); own.iter().map(|cell| cell.0 as usize + 1).max()?];
        own.into_iter().for_each(|(column, text)| row[column as usize] = text);
        Some(Ok((number, row)))
    })
}

fn text_of(cell: Data) -> String {
    match cell {
        Data::String(text) | Data::DateTimeIso(text) => text,
        Data::Int(number) => number.to_string(),
        Data::Float(number) => number.to_string(),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let clock = format!("{hour:02}:{minute:02}:{second:02}");
            match time.as_f64() {
                ..1.0 => clock,
                days if days.fract() == 0.0 => format!("{year}-{month:02}-{day:02}"),
                _ => format!("{year}-{month:02}-{day:02} {clock}"),
            }
        }
        _ => String::new(),
    }
}
