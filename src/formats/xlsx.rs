//! Excel workbooks. Each visible sheet is a table.

use std::{io::Cursor, iter};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::{
    Unreadable,
    columns::Names,
    limits, office,
    records::{Found, Place, Stop, Visit},
    source::Source,
    table,
};

pub fn scan(source: Source, names: &Names, visit: Visit) -> Result<(), Stop> {
    let bytes = source.bytes(limits::CONTAINER)?;
    office::open(&bytes)?;
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(Unreadable::damaged)?;
    let mut sheets = book.sheets_metadata().to_vec();
    sheets.retain(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let (mut unclear, mut any_records) = (Vec::new(), false);
    for sheet in &sheets {
        let name = (sheets.len() > 1).then_some(sheet.name.as_str());
        let mut reader = book.worksheet_cells_reader(&sheet.name).map_err(Unreadable::damaged)?;
        let mut cells = iter::from_fn(|| reader.next_cell().transpose()).fuse().peekable();
        let mut length = 0;
        let rows = iter::from_fn(|| {
            let number = match cells.peek()? {
                Ok(cell) => cell.get_position().0,
                Err(error) => return Some(Err(Unreadable::damaged(error).into())),
            };
            let mut row = Vec::new();
            while let Some(Ok(cell)) = cells
                .next_if(|cell| cell.as_ref().is_ok_and(|cell| cell.get_position().0 == number))
            {
                let (column, text) = (cell.get_position().1 as usize, text_of(cell.get_value()));
                if column < table::COLUMNS && !text.is_empty() {
                    row.resize(row.len().max(column + 1), String::new());
                    row[column] = text;
                }
            }
            length += usize::from(!row.is_empty());
            Some(Ok((Place::Row(u64::from(number) + 1, name), row)))
        });
        let mut columns = None;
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

fn text_of(cell: &DataRef) -> String {
    match cell {
        DataRef::String(text) | DataRef::DateTimeIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::DateTime(time) => {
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
