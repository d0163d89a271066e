//! A span of publication times: the one filter by date.

use std::{cmp::Ordering, fmt};

use jiff::{
    civil::{Date, DateTime},
    tz::{Offset, TimeZone},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{
    document::{Span, Time},
    error::{Error, Result},
};

/// No zone is further from UTC, in seconds.
pub(crate) const WIDEST_OFFSET: i64 = 26 * 3600;

/// One end of a period, which includes it. It parses from any usual spelling of a date or a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bound {
    /// A whole day, by the date that is shown for each document.
    Day(Date),
    /// A time of day with no zone, by the clock that is shown for each document.
    Clock(DateTime),
    /// An instant.
    Instant(Time),
}

/// Which end of a period.
#[derive(Clone, Copy)]
pub(crate) enum End {
    Since,
    Until,
}

impl Bound {
    /// Its calendar date.
    pub fn date(self) -> Date {
        match self {
            Self::Day(date) => date,
            Self::Clock(clock) => clock.date(),
            Self::Instant(time) => time.date(),
        }
    }

    /// The first or last second of it, placed in `zone` if it has none.
    pub(crate) fn time(self, end: End, zone: &TimeZone) -> Time {
        let clock = match (self, end) {
            (Self::Instant(time), _) => return time,
            (Self::Clock(clock), _) => clock,
            (Self::Day(date), End::Since) => date.at(0, 0, 0, 0),
            (Self::Day(date), End::Until) => date.at(23, 59, 59, 0),
        };
        Time::at(clock, zone).unwrap_or(Time { seconds: 0, offset: 0 })
    }
}

impl From<Time> for Bound {
    fn from(time: Time) -> Self {
        Self::Instant(time)
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Day(date) => date.fmt(f),
            Self::Clock(clock) => clock.fmt(f),
            Self::Instant(time) => time.fmt(f),
        }
    }
}

impl Serialize for Bound {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Bound {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map_err(de::Error::custom)
    }
}

/// A [`Bound`] as a number, against which documents are compared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    seconds: i64,
    /// Whether it is read on each document's own clock.
    local: bool,
}

impl Edge {
    pub fn new(bound: Bound, end: End) -> Self {
        let seconds = bound.time(end, &TimeZone::fixed(Offset::UTC)).seconds;
        Self { seconds, local: !matches!(bound, Bound::Instant(_)) }
    }

    pub fn earlier(self, seconds: i64) -> Self {
        Self { seconds: self.seconds - seconds, ..self }
    }

    /// The seconds by which a time is after it.
    pub fn until(self, time: Time) -> i64 {
        (if self.local { time.clock_seconds() } else { time.seconds }) - self.seconds
    }
}

/// The publication times between two bounds. With neither, it has every document; with either, none
/// that is undated.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Period {
    since: Option<Edge>,
    until: Option<Edge>,
}

impl Period {
    pub fn new(since: Option<Bound>, until: Option<Bound>) -> Result<Self> {
        let period = Self {
            since: since.map(|bound| Edge::new(bound, End::Since)),
            until: until.map(|bound| Edge::new(bound, End::Until)),
        };
        let Some((since, until)) = since.zip(until) else { return Ok(period) };
        let reversed = match (since, until) {
            (_, Bound::Instant(last)) => period.compare(last).is_lt(),
            _ => period.compare(since.time(End::Since, &TimeZone::UTC)).is_gt(),
        };
        match reversed {
            true => Err(Error::BadArgument(format!(
                "the period starts at {since}, after it ends at {until}"
            ))),
            false => Ok(period),
        }
    }

    pub fn is_open(self) -> bool {
        self.since.is_none() && self.until.is_none()
    }

    /// Instants that cover it, whatever a document's zone. `None` if it has no bound.
    pub fn span(self) -> Option<Span> {
        let [first, last] = [(self.since, -1), (self.until, 1)].map(|(edge, sign)| {
            edge.map_or(sign * i64::MAX, |edge| {
                edge.seconds + sign * i64::from(edge.local) * WIDEST_OFFSET
            })
        });
        (!self.is_open()).then_some(Span { first, last })
    }

    /// Whether a time is before the period, in it, or after it.
    pub fn compare(self, time: Time) -> Ordering {
        if self.since.is_some_and(|since| since.until(time) < 0) {
            Ordering::Less
        } else if self.until.is_some_and(|until| until.until(time) > 0) {
            Ordering::Greater
        } else {
            Ordering::Equal
        }
    }

    pub fn contains(self, time: Option<Time>) -> bool {
        time.map_or(self.is_open(), |time| self.compare(time).is_eq())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_day_has_the_documents_that_show_its_date(
            seconds in 1_709_400_000..1_709_800_000i64,
            hours in -12..=14i32,
        ) {
            let (time, day) = (Time { seconds, offset: hours * 3600 }, Date::constant(2024, 3, 5));
            let period = Period::new(Some(Bound::Day(day)), Some(Bound::Day(day))).unwrap();
            prop_assert_eq!(period.compare(time), time.date().cmp(&day));
        }
    }
}
