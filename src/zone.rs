//! A store's time zone, for the times that state none.

use std::ops::Deref;

use jiff::{
    Timestamp,
    fmt::temporal::{DateTimeParser, DateTimePrinter},
    tz::TimeZone,
};
use serde::{Deserialize, Serialize};

/// A time zone that is written as text: `Asia/Shanghai`, `+08:00`, or a POSIX rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Zone {
    name: String,
    rules: TimeZone,
}

impl Default for Zone {
    /// This machine's. One that has no name is fixed at its present offset.
    fn default() -> Self {
        let system = TimeZone::system();
        let named = |zone: &TimeZone| {
            Self::try_from(DateTimePrinter::new().time_zone_to_string(zone).ok()?).ok()
        };
        let zone =
            named(&system).or_else(|| named(&TimeZone::fixed(system.to_offset(Timestamp::now()))));
        zone.unwrap_or(Self { name: "UTC".into(), rules: TimeZone::UTC })
    }
}

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match DateTimeParser::new().parse_time_zone(name.trim()) {
            Ok(rules) => Ok(Self { name, rules }),
            Err(_) => Err(format!(
                "the time zone {name:?} is unknown: write one like \"Asia/Shanghai\" or \"+08:00\""
            )),
        }
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        zone.name
    }
}

impl Deref for Zone {
    type Target = TimeZone;

    fn deref(&self) -> &TimeZone {
        &self.rules
    }
}
