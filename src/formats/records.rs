//! What all files of many records share: a record becomes a document, or is skipped.

use std::{fmt, ops::ControlFlow};

use jiff::tz::TimeZone;

use super::{
    DateOrder, Item, Options, Sink, Unreadable,
    columns::{Names, Record},
    credits,
    dates::{self, Stated},
    html, limits,
    tail::Mark,
};
use crate::document::{Document, Time};

/// Where a record is in its file.
#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    Line(u64),
    Record(u64),
    /// With the sheet's name, if there are several.
    Row(u64, Option<&'a str>),
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Record(number) => write!(f, "record {number}"),
            Self::Row(number, None) => write!(f, "row {number}"),
            Self::Row(number, Some(sheet)) => write!(f, "row {number} of sheet {sheet:?}"),
        }
    }
}

/// What a format's reader finds at a place.
pub enum Found {
    Record(Record),
    /// A record with no known text column, and the columns that it has.
    Unclear(Vec<String>),
    Bad(String),
    Note(String),
    /// The file's end, where a later reading can go on.
    End(Mark),
}

/// Why a scan ended before its file did.
pub enum Stop {
    /// The caller wants no more.
    Enough,
    Failed(Unreadable),
}

impl<E: Into<Unreadable>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub type Visit<'a> = &'a mut dyn FnMut(Place, Found) -> Result<(), Stop>;
pub type Scan<'a> = &'a dyn Fn(&Names, Visit) -> Result<(), Stop>;

/// Column names in a message.
pub const MOST_NAMES: usize = 40;
/// If this many records start a file and none has a known text column, the file is refused.
const MOST_UNCLEAR: usize = 100;
const MOST_NOTES: usize = 3;

/// `before` is the number of records that an earlier reading took, and that the first scan leaves out.
pub fn read(
    scan: Scan,
    before: u32,
    options: &Options,
    sink: Sink,
) -> Result<Option<Mark>, Unreadable> {
    let names = Names::new(&options.columns);
    let mut reading = Reading {
        sink,
        zone: &options.zone,
        orders: options.date_order.map(|order| vec![order]),
        find_orders: &|| date_orders(scan, &names),
        held: (before == 0).then(Vec::new),
        columns: Vec::new(),
        notes: 0,
        undated: None,
        delivered: before > 0,
        rows: before,
        end: None,
    };
    let scanned = scan(&names, &mut |place, found| reading.take(place, found));
    match scanned.and_then(|()| reading.finish()) {
        Err(Stop::Failed(error)) => Err(error),
        // Later rows could change how the earlier dates are read.
        _ => Ok(reading.end.filter(|_| reading.orders.is_none() || options.date_order.is_some())),
    }
}

/// The orders that fit every date in the file. A pass of its own spares holding records back.
fn date_orders(scan: Scan, names: &Names) -> Vec<DateOrder> {
    let mut orders = DateOrder::ALL.to_vec();
    // The main pass meets the same failure, and reports it.
    let _ = scan(names, &mut |_, found| {
        if let Found::Record(Record { time: Some(time), .. }) = found
            && let Stated::Ordered(_, readings) = dates::parse(&time)
        {
            orders.retain(|&order| readings.iter().any(|reading| reading.0 == order));
        }
        Ok(())
    });
    orders
}

struct Reading<'a> {
    sink: Sink<'a>,
    zone: &'a TimeZone,
    orders: Option<Vec<DateOrder>>,
    find_orders: &'a dyn Fn() -> Vec<DateOrder>,
    /// Skips before the first document, which one error replaces if the text column is unclear.
    held: Option<Vec<Item>>,
    /// The columns of the first unclear record.
    columns: Vec<String>,
    notes: usize,
    /// The first date that was left out, and how many more were.
    undated: Option<(String, usize)>,
    delivered: bool,
    /// The records so far, readable or not.
    rows: u32,
    end: Option<Mark>,
}

impl Reading<'_> {
    fn take(&mut self, place: Place, found: Found) -> Result<(), Stop> {
        self.rows += u32::from(!matches!(found, Found::Note(_) | Found::End(_)));
        match found {
            Found::Record(Record { text: None, title: None, .. }) => {
                self.skip(place, "it has no text".to_owned())
            }
            Found::Record(Record { text, title, time, id: key, mut details, .. }) => {
                let text = text.unwrap_or_default();
                let others = details.fields.values().chain(&title).map(String::len).sum::<usize>();
                if let Err(error) = limits::DOCUMENT.check((text.len() + others) as u64) {
                    return self.skip(place, error.to_string());
                }
                let text = html::unmarked(text);
                credits::complete(&mut details, &text);
                if text.contains("\u{fffd}\u{fffd}\u{fffd}") {
                    let note = "some of its text is garbled, or in another encoding than the rest";
                    self.take(place, Found::Note(note.to_owned()))?;
                }
                let time = time.and_then(|time| self.time(place, &time));
                self.release()?;
                self.send(Item::Document(Document {
                    key,
                    title: title.map(html::unmarked),
                    time,
                    text,
                    details,
                    row: Some(self.rows),
                }))
            }
            Found::Unclear(mut columns) => {
                columns.truncate(MOST_NAMES);
                if self.columns.is_empty() {
                    self.columns.clone_from(&columns);
                }
                self.skip(place, Unreadable::NoTextColumn(columns).to_string())
            }
            Found::End(mark) => {
                self.end = Some(Mark { rows: self.rows, ..mark });
                Ok(())
            }
            Found::Bad(reason) => self.skip(place, reason),
            Found::Note(_) if self.notes == MOST_NOTES => Ok(()),
            Found::Note(note) => {
                self.notes += 1;
                self.send(Item::Note(format!("{place}: {note}")))
            }
        }
    }

    fn time(&mut self, place: Place, value: &str) -> Option<Time> {
        let stated = dates::parse(value);
        if matches!(stated, Stated::Ordered(..)) && self.orders.is_none() {
            self.orders = Some((self.find_orders)());
        }
        let time = stated.resolve(self.orders.as_deref().unwrap_or_default(), self.zone);
        match (&time, &mut self.undated) {
            (Ok(_), _) => {}
            (Err(_), Some((_, more))) => *more += 1,
            (Err(doubt), None) => self.undated = Some((format!("{place}: {doubt}"), 0)),
        }
        time.ok()
    }

    fn skip(&mut self, place: Place, reason: String) -> Result<(), Stop> {
        let skipped = Item::Skipped { place: place.to_string(), reason };
        let Some(held) = &mut self.held else { return self.send(skipped) };
        held.push(skipped);
        if held.len() < MOST_UNCLEAR { Ok(()) } else { self.refuse_or_release() }
    }

    fn refuse_or_release(&mut self) -> Result<(), Stop> {
        if self.held.is_some() && !self.columns.is_empty() {
            return Err(Unreadable::NoTextColumn(std::mem::take(&mut self.columns)).into());
        }
        self.release()
    }

    fn release(&mut self) -> Result<(), Stop> {
        self.held.take().into_iter().flatten().try_for_each(|item| self.send(item))
    }

    fn send(&mut self, item: Item) -> Result<(), Stop> {
        self.delivered = true;
        match (self.sink)(item) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Stop::Enough),
        }
    }

    fn finish(&mut self) -> Result<(), Stop> {
        self.refuse_or_release()?;
        match self.undated.take() {
            Some((note, 0)) => self.send(Item::Note(note)),
            Some((note, more)) => self.send(Item::Note(format!("{note} ({more} more like it)"))),
            None if self.delivered => Ok(()),
            None => Err(Unreadable::Empty.into()),
        }
    }
}
