//! The span of time that counts as now.

use serde::{Deserialize, Serialize};

use crate::{
    document::{DAY, Time},
    error::{Error, Result},
    store::{Card, Catalog},
};

const LENGTH: i64 = 3 * DAY;
/// A time that was stated without its zone can seem this far ahead and still be true.
const ZONE_SLACK: i64 = 14 * 3600;

/// A span of time, both ends included.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Window {
    /// Its start.
    pub since: Time,
    /// Its end.
    pub until: Time,
    /// Whether documents are placed by when they were filed, because most have no date.
    pub by_arrival: bool,
}

impl Window {
    /// A missing end is the newest document, and a missing start is three days before the end.
    /// A date after `now` is a mistake, and counts as none.
    pub(crate) fn new(
        catalog: &Catalog,
        since: Option<Time>,
        until: Option<Time>,
        now: i64,
    ) -> Result<Self> {
        check_order(since, until)?;
        let cards = || catalog.cards().map(|(_, card)| card);
        let dates =
            || cards().filter_map(|card| card.time).filter(|time| time.seconds <= now + ZONE_SLACK);
        let by_arrival = 2 * dates().count() < catalog.documents();
        let newest = match by_arrival {
            true => cards().map(|card| card.arrived).max().map(Time::local),
            false => dates().max(),
        };
        let until = until.or(newest.max(since)).unwrap_or_else(|| Time::local(now));
        let since = since.unwrap_or(Time { seconds: until.seconds - LENGTH + 1, ..until });
        Ok(Self { since, until, by_arrival })
    }

    /// 0 for a document in the window, 1 in the window before, and so on. `None` for one that is
    /// later or has no time.
    pub(crate) fn age(&self, card: &Card) -> Option<u64> {
        let seconds = if self.by_arrival { card.arrived } else { card.seconds()? };
        let length = self.until.seconds.abs_diff(self.since.seconds) + 1;
        (seconds <= self.until.seconds).then(|| self.until.seconds.abs_diff(seconds) / length)
    }
}

pub(crate) fn check_order(since: Option<Time>, until: Option<Time>) -> Result<()> {
    match since.zip(until).filter(|(since, until)| since.seconds > until.seconds) {
        Some((since, until)) => {
            Err(Error::Refused(format!("the window starts at {since}, after it ends at {until}")))
        }
        None => Ok(()),
    }
}
