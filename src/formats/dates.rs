//! Dates and times in the spellings that people use.

use std::{borrow::Cow, ops::Range, str::FromStr};

use jiff::{
    SignedDuration, Timestamp,
    civil::{self, Date, DateTime},
    tz::{Offset, TimeZone},
};
use regex::Captures;
use serde::{Deserialize, Serialize};

use super::{pattern, quoted};
use crate::{
    document::{DAY, Time},
    period::Bound,
};

/// The order of the parts of a date such as 01/02/2024 or 01/02/03.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(clippy::enum_variant_names, reason = "these are the values of the setting")]
pub enum DateOrder {
    /// 31/01/2024
    DayFirst,
    /// 01/31/2024
    MonthFirst,
    /// 24/01/31
    YearFirst,
}

impl DateOrder {
    pub(super) const ALL: [Self; 3] = [Self::DayFirst, Self::MonthFirst, Self::YearFirst];
}

/// A time that may yet need a zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Written {
    Zoned(Time),
    /// What a clock showed, somewhere.
    Clock(DateTime),
    /// Seconds since the Unix epoch.
    Epoch(i64),
}

impl Written {
    fn in_zone(self, zone: &TimeZone) -> Option<Time> {
        match self {
            Self::Zoned(time) => Some(time),
            Self::Clock(clock) => Time::at(clock, zone),
            Self::Epoch(seconds) => Some(Time::in_zone(seconds, zone)),
        }
    }

    pub fn date(self) -> Option<Date> {
        self.in_zone(&TimeZone::UTC).map(Time::date)
    }
}

/// A time as a file states it.
#[derive(Clone, Debug, PartialEq)]
pub enum Stated {
    Clear(Written),
    /// As written, with what it means in each order that makes a date of it.
    Ordered(String, Vec<(DateOrder, Written)>),
    Unknown(String),
}

impl Stated {
    /// The time, given the orders that the file may be in; or else a message for the user.
    pub fn resolve(&self, orders: &[DateOrder], zone: &TimeZone) -> Result<Time, String> {
        self.written(orders)?.in_zone(zone).ok_or_else(|| "the date is out of range".into())
    }

    fn written(&self, orders: &[DateOrder]) -> Result<Written, String> {
        match self {
            Self::Clear(time) => Ok(*time),
            Self::Ordered(text, readings) => {
                let agreed = |any_order: bool| {
                    let allowed = readings.iter().filter(|r| any_order || orders.contains(&r.0));
                    let mut times = allowed.map(|reading| reading.1);
                    times.next().filter(|&first| times.all(|time| time == first))
                };
                agreed(false).or_else(|| agreed(true)).ok_or_else(|| {
                    format!(
                        "the date {} is ambiguous and was left out; set date_order in \
                         granule.toml to \"day-first\", \"month-first\" or \"year-first\"",
                        quoted(text)
                    )
                })
            }
            Self::Unknown(text) => Err(format!(
                "the date {} cannot be read and was left out; write it like 2024-03-05 09:07",
                quoted(text)
            )),
        }
    }

    /// Itself, unless it is unreadable or is what a program prints for no date: 1 January 1970.
    pub fn known(self) -> Option<Self> {
        match self {
            Self::Unknown(_) => None,
            Self::Clear(time) if time.date() == Some(civil::date(1970, 1, 1)) => None,
            _ => Some(self),
        }
    }
}

/// Reads a value that is meant to be a time, such as a table's cell.
pub fn parse(value: &str) -> Stated {
    let value = value.trim();
    // Databases write year 1 or 9999 for "none".
    let plausible = |time: &Time| (1000..3000).contains(&time.date().year());
    if let Some(time) =
        value.parse().ok().filter(plausible).map(Written::Zoned).or_else(|| number(value))
    {
        return Stated::Clear(time);
    }
    let folded = fold(value);
    // As `date` prints it, with the year last: Tue Mar 05 09:07:00 +0800 2024.
    let year_last = pattern!(r"([A-Za-z]{3} +[0-9]+) ([0-9]+:[0-9:]+(?: [^ ]+)?) ([0-9]{4})$");
    let folded = year_last.replace(&folded, "$1 $3 $2");
    let found = all(&folded, true).next();
    found.map_or_else(|| Stated::Unknown(value.to_owned()), |(_, stated)| stated)
}

impl FromStr for Bound {
    type Err = String;

    /// Reads a date or a time that a person typed, or one so long ago, such as `7d`. An unclear one, such as 01/02/2024, is refused.
    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(found) = pattern!(r"(?i)^\s*([0-9]{1,5}) ?([hdw])\s*$").captures(text) {
            let unit = match &found[2] {
                "h" | "H" => 3600,
                "d" | "D" => DAY,
                _ => 7 * DAY,
            };
            let ago = unit * found[1].parse::<i64>().unwrap_or(0);
            return Ok(Self::Instant(Time::local(crate::document::now() - ago)));
        }
        // A spreadsheet's count of days would here be a slip of the finger.
        let written = parse(text).written(&[]).ok().filter(|_| text.trim().len() > 5);
        let has_clock = pattern!("[:：时時点]|[0-9]{9}").is_match(text);
        match written {
            Some(Written::Clock(clock)) if has_clock => Ok(Self::Clock(clock)),
            Some(Written::Clock(clock)) => Ok(Self::Day(clock.date())),
            Some(Written::Zoned(time)) => Ok(Self::Instant(time)),
            Some(Written::Epoch(seconds)) => Ok(Self::Instant(Time { seconds, offset: 0 })),
            None => Err(format!(
                "{} is not a clear date; write it like 2024-03-05, 2024-03-05 09:07 or 7d",
                quoted(text)
            )),
        }
    }
}

/// The dates with a full year in a text that has been through [`fold`], each with its place.
pub fn find(text: &str) -> impl Iterator<Item = (Range<usize>, Stated)> {
    all(text, false)
}

/// Makes full-width characters and unusual spaces ASCII. Chinese commas stay, as marks of prose.
pub fn fold(text: &str) -> Cow<'_, str> {
    let narrow = |c: char| match c {
        '，' => c,
        '！'..='～' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => ' ',
        '\u{2010}' | '\u{2011}' | '\u{2212}' => '-',
        _ => c,
    };
    if text.is_ascii() { text.into() } else { text.chars().map(narrow).collect() }
}

const MONTH: &str = "(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?\
                     |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";

fn all(text: &str, short_years: bool) -> impl Iterator<Item = (Range<usize>, Stated)> {
    // Each alternative has three groups.
    let date = pattern!(
        "(?i)([12][0-9]{3}) ?[-/._年] *([0-9]{1,2}) ?[-/._月] *([0-9]{1,2})(?: ?[日号號])?",
        "|([一二][〇○零Oo0一二三四五六七八九]{3})年([一二三四五六七八九十]{1,2})月",
        "([一二三四五六七八九十]{1,3})日",
        "|((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])",
        "|([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([12][0-9]{3}|[0-9]{2})",
        r"|(?-u:\b)",
        MONTH,
        r"\.?[ -]*([0-9]{1,2})(?:st|nd|rd|th)?[, -]+([12][0-9]{3})",
        "|([0-9]{1,2})(?:st|nd|rd|th)?(?: of)?[ ./-]*",
        MONTH,
        "[., /-]*([12][0-9]{3}|[0-9]{2})",
        "|([12][0-9]{3})[ /-]",
        MONTH,
        "[ ./-]+([0-9]{1,2})",
        "|([0-9]{2})年([0-9]{1,2})月([0-9]{1,2})日",
        "|(20[0-9]{2}) ([01][0-9]) ?/ ?([0-3][0-9])",
    );
    date.captures_iter(text).filter_map(move |found| {
        let Range { start, end } = found.get_match().range();
        let first = (1..found.len()).find(|&group| found.get(group).is_some())?;
        let [a, b, c] = [0, 1, 2].map(|part| &found[first + part]);
        let (length, clock, zone) = clock(&text[end..]).unwrap_or_default();
        let digit = |c: char| c.is_ascii_digit();
        let runs_on = length == 0 && text[..end].ends_with(digit) && text[end..].starts_with(digit);
        if runs_on || text[..start].ends_with(digit) {
            return None;
        }
        let time = |year: &str, month: &str, day: &str| {
            let year = match (year.len(), value(year)?) {
                (2, year) if short_years => year + if year < 69 { 2000 } else { 1900 },
                (4.., year) => year,
                _ => return None,
            };
            let date =
                Date::new(year, value(month)?.try_into().ok()?, value(day)?.try_into().ok()?);
            placed(date.ok()?.to_datetime(clock), zone.as_ref())
        };
        let stated = match first / 3 {
            3 => {
                let times = [time(c, b, a), time(c, a, b), time(a, b, c)];
                let readings = DateOrder::ALL.into_iter().zip(times);
                let readings: Vec<_> = readings.filter_map(|(by, at)| Some((by, at?))).collect();
                readings.first()?;
                Stated::Ordered(found[0].to_owned(), readings)
            }
            4 => Stated::Clear(time(c, a, b)?),
            5 => Stated::Clear(time(c, b, a)?),
            _ => Stated::Clear(time(a, b, c)?),
        };
        Some((start..end + length, stated))
    })
}

/// A number in digits or in Chinese numerals, or a month's.
fn value(text: &str) -> Option<i16> {
    let months =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let named = |name: &&str| text.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name));
    let numerals = |text: &str| {
        let digit = |c| "一二三四五六七八九".chars().position(|d| d == c).map_or(0, |at| at + 1);
        text.chars().fold(0, |number, c| number * 10 + digit(c) as i16)
    };
    text.parse().ok().or_else(|| match (months.iter().position(named), text.split_once('十')) {
        (Some(month), _) => Some(month as i16 + 1),
        (_, Some((tens, ones))) => Some(numerals(tens).max(1) * 10 + numerals(ones)),
        _ => (!text.is_ascii()).then(|| numerals(text)),
    })
}

/// The time of day with which `text` starts: its length, the time, and the zone that it states.
fn clock(text: &str) -> Option<(usize, civil::Time, Option<TimeZone>)> {
    let found = pattern!(
        r"(?i)^(?:[ T,|·•@_-]|at|\(?(?:星期|周)[一二三四五六日天]\)?)*",
        "(?<half>上午|早上|凌晨|中午|下午|晚上)? ?",
        "(?<hour>[0-9]{1,2})(?:[:时時点](?<minute>[0-9]{1,2})分?|[时時点]|\\.(?<dotted>[0-9]{2}))",
        "(?::?(?<second>[0-9]{2})秒?(?:[.,][0-9]+)?)?",
        r"(?: ?(?<meridiem>[ap])\.?m(?-u:\b)\.?)?",
        r" ?(?<zone>(?:Z|UTC?|GMT|BST|CES?T|[EMP][SD]T|CDT|[ECMP]T|HKT|SGT|JST|KST|AE[SD]T|NZ[SD]T|EES?T|MSK)(?-u:\b))?",
        " ?(?:(?<sign>[+-])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?(?:$|[^0-9:]))?",
    )
    .captures(text)?;
    let part = |name| found.name(name).map_or("", |part| part.as_str());
    let number = |name| part(name).parse::<i8>().unwrap_or(0);
    let hour = match (part("half"), &*part("meridiem").to_ascii_lowercase(), number("hour")) {
        ("下午" | "晚上", _, hour @ 1..12) | (_, "p", hour @ 1..12) | ("中午", _, hour @ 1..3) => {
            hour + 12
        }
        ("上午" | "凌晨", _, 12) | (_, "a", 12) => 0,
        (.., hour) => hour,
    };
    let time = civil::Time::new(hour, number("minute") + number("dotted"), number("second"), 0);
    Some((found[0].trim_end().len(), time.ok()?, zone(&found)))
}

fn zone(clock: &Captures) -> Option<TimeZone> {
    let named = match &*clock.name("zone").map_or("", |zone| zone.as_str()).to_ascii_uppercase() {
        "ET" => "America/New_York",
        "CT" => "America/Chicago",
        "MT" => "America/Denver",
        "PT" => "America/Los_Angeles",
        _ => return offset(clock).map(TimeZone::fixed),
    };
    TimeZone::get(named).ok()
}

fn offset(clock: &Captures) -> Option<Offset> {
    let number = |name| clock.name(name).and_then(|part| part.as_str().parse::<i32>().ok());
    // 14:00-16:00 is a span of time. An offset comes after seconds, a T or a zone's name.
    let formal = clock.name("second").or(clock.name("zone")).is_some() || clock[0].starts_with('T');
    let span = !formal
        && clock.name("sign").is_some_and(|sign| sign.as_str() == "-")
        && !pattern!(" -[01][0-9][03]0").is_match(&clock[0]);
    if let Some(hours) = number("hours").filter(|_| !span) {
        let seconds = hours * 3600 + number("minutes").unwrap_or(0) * 60;
        return Offset::from_seconds(if &clock["sign"] == "-" { -seconds } else { seconds }).ok();
    }
    // CST is left to the local zone: it is China's and Chicago's.
    let hours = match &*clock.name("zone")?.as_str().to_ascii_uppercase() {
        "NZDT" => 13,
        "NZST" => 12,
        "AEDT" => 11,
        "AEST" => 10,
        "JST" | "KST" => 9,
        "HKT" | "SGT" => 8,
        "EEST" | "MSK" => 3,
        "CEST" | "EET" => 2,
        "BST" | "CET" => 1,
        "EDT" => -4,
        "EST" | "CDT" => -5,
        "MDT" => -6,
        "MST" | "PDT" => -7,
        "PST" => -8,
        _ => 0,
    };
    Offset::from_hours(hours).ok()
}

fn placed(clock: DateTime, zone: Option<&TimeZone>) -> Option<Written> {
    match zone {
        Some(zone) => Time::at(clock, zone).map(Written::Zoned),
        None => Some(Written::Clock(clock)),
    }
}

/// A time that is all digits: 20240305, 20240305090700, a spreadsheet's days, or an epoch's units.
pub fn number(text: &str) -> Option<Written> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let calendar = || {
        let time = DateTime::strptime("%Y%m%d%H%M%S", format!("{whole:0<14}")).ok()?;
        // Ten digits below 1990010100 are epoch seconds, up to the year 2033.
        let earliest = if whole.len() == 10 { 1990 } else { 1800 };
        (earliest..2100).contains(&time.year()).then(|| placed(time, None))?
    };
    let epoch = |per_second: i64| {
        let instant = Timestamp::from_second(whole.parse::<i64>().ok()? / per_second).ok()?;
        Some(Written::Epoch(instant.as_second()))
    };
    match whole.len() {
        5 => {
            let seconds = (text.parse::<f64>().ok()? * DAY as f64).round() as i64;
            let day_zero = civil::datetime(1899, 12, 30, 0, 0, 0, 0);
            let time = day_zero.checked_add(SignedDuration::from_secs(seconds)).ok()?;
            (time.year() < 2100).then(|| placed(time, None))?
        }
        8 | 14 => calendar(),
        9 => epoch(1),
        10 => calendar().or_else(|| epoch(1)),
        12 => calendar().or_else(|| epoch(1000)),
        13 => epoch(1000),
        16 => epoch(1_000_000),
        19 => epoch(1_000_000_000),
        _ => None,
    }
}
