//! Rows of cells: finds the header, under any title rows, and makes records of the rest.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{
    columns::{self, Names, PROSE, Record, Roles, prose_width},
    dates, headline, is_blank,
    records::{Found, Place, Stop, Visit},
    tagged,
};

/// The header is among this many first rows.
pub const HEAD: usize = 30;
/// More rows than this above a header may be data, so the user is told.
const TITLE_ROWS: usize = 8;
/// A column that is named as the text gives way to one of prose that is this many times wider.
const OUTWEIGHED: usize = 8;

/// Cells past this many are not read. Excel has no more.
pub const COLUMNS: usize = 16_384;

pub type Row<'a> = (Place<'a>, Vec<String>);

fn filled(cells: &[String]) -> impl Iterator<Item = &String> {
    cells.iter().filter(|cell| !is_blank(cell))
}

/// Web of Science heads its columns with its tags.
fn spelt_out(cells: &[String]) -> Vec<String> {
    let plain = || cells.iter().map(|cell| cell.trim().to_owned()).collect();
    tagged::web_of_science(cells.iter().map(String::as_str)).unwrap_or_else(plain)
}

fn roles(cells: &[String], names: &Names) -> Vec<Roles> {
    spelt_out(cells).iter().map(|name| names.roles(name)).collect()
}

fn is_date(cell: &str) -> bool {
    (8..40).contains(&cell.len()) && dates::parse(cell).known().is_some()
}

/// The index of the row that is most like a header, and its score. Failing any known name, it is
/// the first of the fullest rows.
pub fn header(rows: &[Row], names: &Names) -> Option<(usize, usize)> {
    let ranked = rows.iter().enumerate().map(|(at, (_, cells))| {
        let (score, width) = (columns::header_score(&roles(cells, names)), filled(cells).count());
        (score, if score == 0 { width } else { width.min(2) }, at)
    });
    let ranked = ranked.collect_vec();
    // A row under a header is data, though one of its values be "article" or "text".
    let heads = |at: usize| ranked[at].0 > 0 && filled(&rows[at].1).count() > 1;
    let known = |at: usize| roles(&rows[at].1, names).iter().filter(|roles| roles.is_any()).count();
    let first = (0..rows.len()).find(|&at| heads(at));
    let eligible = ranked
        .iter()
        .filter(|(.., at)| first.is_none_or(|first| *at <= first || known(*at) > known(first)));
    eligible
        .max_by_key(|&&(score, width, at)| (score, width, Reverse(at)))
        .map(|&(score, _, at)| (at, score))
}

struct Header {
    cells: Vec<String>,
    names: Vec<String>,
    roles: Vec<Roles>,
}

impl Header {
    fn new(cells: Vec<String>, names: &Names) -> Self {
        let cells =
            cells.iter().map(|cell| cell.trim_start_matches('\u{feff}').to_owned()).collect_vec();
        Self { names: spelt_out(&cells), roles: roles(&cells, names), cells }
    }

    /// Chooses the text by what some rows hold, where the names fail. False if that is in doubt.
    fn find_text(&mut self, rows: &[Row]) -> bool {
        let mean = |at: usize| {
            let widths = rows.iter().filter_map(|row| row.1.get(at)).map(|cell| prose_width(cell));
            widths.sum::<usize>() / rows.len().max(1)
        };
        let of =
            |wanted: fn(Roles) -> bool| self.roles.iter().positions(move |roles| wanted(*roles));
        let (named, title) =
            (of(Roles::is_text).map(mean).max(), of(Roles::is_title).map(mean).max());
        let unknown =
            of(|roles| !roles.is_any()).map(|at| (mean(at), at)).k_largest(2).collect_vec();
        let least = named.map_or(0, |width| OUTWEIGHED * width).max(title.unwrap_or(0)).max(PROSE);
        let replaceable =
            of(Roles::is_chosen).count() == 0 && named.is_none_or(|width| width < PROSE / 2);
        match unknown[..] {
            [(best, _), (next, _)] if named.is_none() && best >= least && best < 2 * next => false,
            [(best, at), ..] if best >= least && replaceable => {
                self.roles[at] = Roles::text();
                true
            }
            _ => named.or(title).is_some(),
        }
    }

    /// Whether a row is a header of the same columns, in any order, as in tables that were joined.
    fn recurs_in(&self, cells: &[String]) -> bool {
        let among =
            |cell: &String| self.cells.iter().any(|own| own == cell.trim_start_matches('\u{feff}'));
        cells.len() == self.cells.len() && cells.iter().all(among) && filled(cells).all_unique()
    }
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
    let (place, first) = head[at].clone();
    let headless =
        score == 0 && first.iter().any(|cell| prose_width(cell) >= PROSE || is_date(cell));
    let body = head.split_off(if headless { 0 } else { at + 1 });
    let numbered = (1..=first.len()).map(|nth| format!("column {nth}"));
    let mut header = Header::new(if headless { numbered.collect() } else { first.clone() }, names);
    if let Some(at) = first.iter().position(|cell| headless && is_date(cell)) {
        header.roles[at] = Roles::time();
    }
    if !header.find_text(&body) {
        return visit(place, Found::Unclear(filled(&first).cloned().map(trimmed).collect()));
    }
    if head.len() > TITLE_ROWS + 1 {
        let note = format!("this was taken for the header, and the {at} rows above it left out");
        visit(place, Found::Note(note))?;
    }
    let has_titles = header.roles.iter().any(|roles| roles.is_title());
    for row in body.into_iter().map(Ok).chain(rows) {
        let (place, cells) = row?;
        let (found, wanted) = (cells.len(), header.cells.len());
        if header.recurs_in(&cells) {
            let mut next = Header::new(cells, names);
            let role =
                |cell| header.cells.iter().position(|own| own == cell).map(|at| header.roles[at]);
            next.roles = next.cells.iter().map(|cell| role(cell).unwrap_or_default()).collect();
            header = next;
        } else if !ragged && found > wanted && filled(&cells[wanted..]).count() > 0 {
            let reason = format!(
                "it has {found} fields where the header has {wanted}; put a text that holds the \
                 separator in double quotes"
            );
            visit(place, Found::Bad(reason))?;
        } else {
            let named = header.roles.iter().zip(&header.names).zip(cells);
            let mut record = Record::new(
                named.map(|((roles, name), cell)| (*roles, name.clone(), trimmed(cell))),
            );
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
