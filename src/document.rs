//! A document, its publication time, and the ids of documents and granules.

use std::{collections::BTreeMap, fmt, str::FromStr};

use jiff::{
    Timestamp, ZonedDateTime,
    civil::DateTime,
    tz::{Offset, TimeZone},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// One piece of text to file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// The record's own id, in a file of many records.
    pub key: Option<String>,
    /// The headline.
    pub title: Option<String>,
    /// When it was published.
    pub time: Option<Time>,
    /// The text as it was read, not normalised.
    pub text: String,
    /// Who published it, and what else its record says.
    #[serde(flatten)]
    pub details: Details,
    /// The record's position among its file's records, from 1.
    #[serde(default)]
    pub row: Option<u32>,
}

/// What is known of a document besides its words. All of it is users' text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// The paper, site, agency or journal.
    pub outlet: Option<String>,
    /// Its author or authors.
    pub author: Option<String>,
    /// Its address, as it was given.
    pub url: Option<String>,
    /// The record's other plain values, under their own names.
    pub fields: BTreeMap<String, String>,
}

/// An address, if it is safe to make a link of.
pub(crate) fn link(url: Option<&str>) -> Option<&str> {
    url.filter(|url| {
        let scheme = url.split_once("://").unwrap_or_default().0;
        ["http", "https"].iter().any(|web| scheme.eq_ignore_ascii_case(web))
            && !url.contains(|c: char| c.is_whitespace() || c.is_control())
    })
}

/// An instant, with the UTC offset in which it was stated. It prints as RFC 3339.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time {
    /// Seconds since the Unix epoch.
    pub seconds: i64,
    /// Seconds east of UTC.
    pub offset: i32,
}

/// Some publication times, in seconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The earliest.
    pub first: i64,
    /// The latest.
    pub last: i64,
}

impl Span {
    /// That of one time.
    pub fn at(time: i64) -> Self {
        Self { first: time, last: time }
    }

    /// The least that covers some.
    pub fn covering(spans: impl IntoIterator<Item = Self>) -> Option<Self> {
        let join =
            |a: Self, b: Self| Self { first: a.first.min(b.first), last: a.last.max(b.last) };
        spans.into_iter().reduce(join)
    }
}

/// Seconds in a day.
pub const DAY: i64 = 86_400;

impl Time {
    /// An instant in this machine's time zone.
    pub fn local(seconds: i64) -> Self {
        Self::in_zone(seconds, &TimeZone::system())
    }

    pub(crate) fn in_zone(seconds: i64, zone: &TimeZone) -> Self {
        let instant = Timestamp::from_second(seconds).unwrap_or_default();
        Self::from(&instant.to_zoned_datetime(zone.clone()))
    }

    /// The instant at which a zone's clocks show this.
    pub(crate) fn at(clock: DateTime, zone: &TimeZone) -> Option<Self> {
        Some(Self::from(&clock.to_zoned_datetime(zone.clone()).ok()?))
    }

    /// What its own clock shows, in seconds since that clock showed the start of 1970.
    pub(crate) fn clock_seconds(self) -> i64 {
        self.seconds + i64::from(self.offset)
    }

    /// The calendar date in the stated offset.
    pub fn date(self) -> jiff::civil::Date {
        let (instant, offset) = self.parts();
        offset.to_datetime(instant).date()
    }

    fn parts(self) -> (Timestamp, Offset) {
        (
            Timestamp::from_second(self.seconds).unwrap_or_default(),
            Offset::from_seconds(self.offset).unwrap_or(Offset::UTC),
        )
    }
}

impl From<&ZonedDateTime> for Time {
    fn from(zoned: &ZonedDateTime) -> Self {
        Self {
            seconds: zoned.timestamp().as_second(),
            // RFC 3339 has no seconds in an offset, which local mean times before 1900 have.
            offset: zoned.offset().seconds() / 60 * 60,
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (instant, offset) = self.parts();
        write!(f, "{}", instant.display_with_offset(offset))
    }
}

impl FromStr for Time {
    type Err = jiff::Error;

    /// Reads RFC 3339.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let offset = jiff::fmt::temporal::Pieces::parse(text)?.to_numeric_offset();
        Ok(Self {
            seconds: text.parse::<Timestamp>()?.as_second(),
            offset: offset.map_or(0, Offset::seconds),
        })
    }
}

/// Serialises a type as its text in JSON, and as plain numbers in bincode.
macro_rules! text_or_compact {
    ($name:ident, $compact:ty, $pack:expr, $unpack:expr) => {
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                match to.is_human_readable() {
                    true => to.collect_str(self),
                    false => $pack(*self).serialize(to),
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                match from.is_human_readable() {
                    true => String::deserialize(from)?.parse().map_err(de::Error::custom),
                    false => <$compact>::deserialize(from).map($unpack),
                }
            }
        }
    };
}

text_or_compact!(Time, (i64, i32), |time: Time| (time.seconds, time.offset), |(
    seconds,
    offset,
)| Time {
    seconds,
    offset
});

macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident, $letter:literal, $what:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The id as a number.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<u32> for $name {
            fn from(number: u32) -> Self {
                Self(number)
            }
        }

        impl From<$name> for u32 {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&format!("{}{}", $letter, self.0))
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let digits = text.trim().strip_prefix([$letter, $letter.to_ascii_uppercase()]);
                let number = digits.and_then(|digits| digits.parse().ok());
                number
                    .map(Self)
                    .ok_or_else(|| format!("{text:?} is not a {}'s id, such as {}12", $what, $letter))
            }
        }

        text_or_compact!($name, u32, |id: $name| id.0, $name);
    };
}

id_type!(
    /// A document's id, written `d812`. Ids count up from 1 and are never reused.
    DocId, 'd', "document"
);
id_type!(
    /// A granule's id, written `g45`. Ids count up from 1 and are never reused.
    GranuleId, 'g', "granule"
);

impl GranuleId {
    /// The granule above all others, `g0`.
    pub const ROOT: Self = Self(0);
}

/// The id of a document or of a granule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Id {
    /// A document's.
    Document(DocId),
    /// A granule's.
    Granule(GranuleId),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Document(id) => id.fmt(f),
            Self::Granule(id) => id.fmt(f),
        }
    }
}

impl FromStr for Id {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (text.parse().map(Self::Document)).or_else(|_| text.parse().map(Self::Granule)).map_err(
            |_| format!("{text:?} is not an id: a granule's is like g45, a document's like d812"),
        )
    }
}

text_or_compact!(
    Id,
    (bool, u32),
    |id| match id {
        Id::Document(id) => (false, id.0),
        Id::Granule(id) => (true, id.0),
    },
    |(granule, number)| match granule {
        false => Id::Document(DocId(number)),
        true => Id::Granule(GranuleId(number)),
    }
);

/// Unix seconds.
pub(crate) fn now() -> i64 {
    Timestamp::now().as_second()
}
