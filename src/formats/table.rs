//! Rows of cells: finds the header, under any title rows, and makes records of the rest.

use std::cmp::Reverse;

use super::{
    columns::{self, Names, Record, Roles},
    headline, is_blank,
    records::{Found, Place, Stop, Visit},
};

/// The header is among this many first rows.
pub const HEAD: usize = 30;
/// More rows than this above a header may be data, so the user is told.
const TITLE_ROWS: usize = 8;

/// Cells past this many are not read. Excel has no more.
pub const COLUMNS: usize = 16_384;

pub type Row<'a> = (Place<'a>, Vec<String>);

fn filled(cells: &[String]) -> impl Iterator<Item = &String> {
    cells.iter().filter(|cell| !is_blank(cell))
}

fn roles(cells: &[String], names: &Names) -> Vec<Roles> {
    cells.iter().map(|name| names.roles(name)).collect()
}

/// The index of the row that is most like a header, and its score. Failing any known name, it is
/// the first of the fullest rows.
pub fn header(rows: &[Row], names: &Names) -> Option<(usize, usize)> {
    let ranked = rows.iter().enumerate().map(|(at, (_, cells))| {
        let (score, width) = (columns::header_score(&roles(cells, names)), filled(cells).count());
        (score, if score == 0 { width } else { width.min(2) }, Reverse(at))
    });
    ranked.max().map(|(score, _, Reverse(at))| (at, score))
}

/// Visits a table's records. With `ragged`, a row may be wider than the header without being wrong.
pub fn scan<'a>(
    rows: impl Iterator<Item = Result<Row<'a>, Stop>>,
    ragged: bool,
    names: &Names,
    visit: Visit,
) -> Result<(), Stop> {
    let mut rows = rows.filter(|row| !matches!(row, Ok((_, cells)) if filled(cells).count() == 0));
    let mut head = rows.by_ref().take(HEAD).collect::<Result<Vec<_>, _>>()?;
    let Some((at, score)) = header(&head, names) else { return Ok(()) };
    let body = head.split_off(at + 1);
    let (place, header) = &head[at];
    let roles = roles(header, names);
    let has_texts = roles.iter().any(|roles| roles.is_text());
    let record =
        |cells: Vec<String>| Record::new(roles.iter().copied().zip(cells.into_iter().map(trimmed)));
    let unclear = |(_, cells): &&Row| record(cells.clone()).unclear;
    if score == 0 || !has_texts && 2 * body.iter().filter(unclear).count() > body.len() {
        return visit(*place, Found::Unclear(filled(header).cloned().map(trimmed).collect()));
    }
    if at > TITLE_ROWS {
        let note = format!("this was taken for the header, and the {at} rows above it left out");
        visit(*place, Found::Note(note))?;
    }
    let has_titles = roles.iter().any(|roles| roles.is_title());
    for row in body.into_iter().map(Ok).chain(rows) {
        let (place, cells) = row?;
        // Tables that were joined repeat their header.
        let unmarked = cells.iter().map(|cell| cell.trim_start_matches('\u{feff}'));
        if unmarked.eq(header) {
            continue;
        }
        let (found, wanted) = (cells.len(), header.len());
        if !ragged && found > wanted && filled(&cells[wanted..]).count() > 0 {
            let reason = format!(
                "it has {found} fields where the header has {wanted}; put a text that holds the \
                 separator in double quotes"
            );
            visit(place, Found::Bad(reason))?;
        } else {
            let mut record = record(cells);
            if !has_titles {
                record.title = record.text.as_deref().and_then(headline::in_text);
            }
            visit(place, Found::Record(record))?;
        }
    }
    Ok(())
}

fn trimmed(cell: String) -> String {
    if cell.trim().len() == cell.len() { cell } else { cell.trim().to_owned() }
}
