//! The span of time that counts as now.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::trend::Coverage;
use crate::{
    document::{DAY, DocId, Time, now},
    error::Result,
    period::{Bound, Edge, End, Period, WIDEST_OFFSET},
    store::{DocMeta, Snapshot},
    tree::Granule,
};

const LENGTH: i64 = 3 * DAY;
/// A time that was stated without its zone can seem this far ahead and still be true.
const ZONE_SLACK: i64 = 14 * 3600;
/// So few documents, this long after all the rest, more likely have a mistyped year.
const STRAYS: usize = 3;
const STRAY_GAP: i64 = 90 * DAY;
/// There must be this many others for each, or they may as well be the collection's present.
const OTHERS_A_STRAY: usize = 10;

/// A span of time, both ends included.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Window {
    /// Its start.
    pub since: Time,
    /// Its end.
    pub until: Time,
    /// Whether documents are placed by when they were filed: no period was given, and most have no date.
    pub by_arrival: bool,
    /// The store's documents that are in no window, since they have no date.
    pub undated: usize,
}

/// A [`Window`], and the means to place documents against it.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub window: Window,
    since: Edge,
    until: Edge,
}

impl Clock {
    /// A missing end is the newest document, or now if none is that late. A missing start is three days before the end.
    pub fn new(snapshot: &Snapshot, since: Option<Bound>, until: Option<Bound>) -> Result<Self> {
        let (zone, undated) = (snapshot.meta.zone(), snapshot.undated());
        let by_arrival =
            Period::new(since, until)?.is_open() && 2 * undated > snapshot.document_count();
        let start = since.map(|since| since.time(End::Since, &zone));
        let end = until.map(|until| until.time(End::Until, &zone)).or_else(|| match by_arrival {
            true => {
                snapshot.docs_backwards().next().map(|(_, last)| Time::in_zone(last.arrived, &zone))
            }
            false => newest(snapshot, since.is_none()).filter(|newest| Some(*newest) >= start),
        });
        let end =
            end.unwrap_or_else(|| start.into_iter().fold(Time::in_zone(now(), &zone), Ord::max));
        let until = Edge::new(until.unwrap_or(end.into()), End::Until);
        let since = since.map_or(until.earlier(LENGTH - 1), |since| Edge::new(since, End::Since));
        let start = start.unwrap_or(Time { seconds: end.seconds - LENGTH + 1, ..end });
        let undated = if by_arrival { 0 } else { undated };
        Ok(Self { window: Window { since: start, until: end, by_arrival, undated }, since, until })
    }

    /// The store's documents of the window and of as long a time before, in no order.
    pub(super) fn recent<'a>(&self, snapshot: &'a Snapshot) -> Vec<(DocId, &'a DocMeta)> {
        let Window { until, by_arrival, .. } = self.window;
        let first = self.start_of_time_before() - WIDEST_OFFSET;
        let mut docs = match by_arrival {
            true => {
                snapshot.docs_backwards().take_while(|(_, doc)| doc.arrived >= first).collect_vec()
            }
            false => {
                let published = snapshot.published_until(until.seconds + WIDEST_OFFSET);
                published.take_while(|(_, doc)| doc.seconds() >= Some(first)).collect()
            }
        };
        docs.retain(|(_, doc)| matches!(self.age(doc), Some(0 | 1)));
        docs
    }

    /// In Unix seconds. That time is as long as the window.
    fn start_of_time_before(&self) -> i64 {
        2 * self.window.since.seconds - self.window.until.seconds - 1
    }

    /// Whether a granule with so many recent documents has older ones.
    pub(super) fn has_older(&self, granule: &Granule, recent: usize) -> bool {
        match self.window.by_arrival {
            true => granule.size as usize > recent,
            false => granule.span.is_some_and(|span| span.first < self.start_of_time_before()),
        }
    }

    /// Some documents, counted by their age.
    pub(super) fn coverage<'a>(
        &self,
        docs: impl Iterator<Item = (DocId, &'a DocMeta)>,
    ) -> Coverage {
        docs.map(|(_, doc)| self.age(doc)).collect()
    }

    /// 0 for a document in the window, 1 in as long a time before, and so on. `None` for one that
    /// is later or has no time.
    pub fn age(&self, doc: &DocMeta) -> Option<u64> {
        let Window { since, until, by_arrival, .. } = self.window;
        let time = if by_arrival { Time { seconds: doc.arrived, offset: 0 } } else { doc.time? };
        let (length, after) = (until.seconds.abs_diff(since.seconds) + 1, self.since.until(time));
        (self.until.until(time) <= 0).then(|| after.min(0).unsigned_abs().div_ceil(length))
    }
}

/// The latest publication time. One in the future is a mistake, and so may strays be.
fn newest(snapshot: &Snapshot, pass_strays: bool) -> Option<Time> {
    let present = now() + ZONE_SLACK;
    let dates = snapshot.published_until(present).filter_map(|(_, doc)| doc.time);
    let strays =
        if pass_strays { STRAYS.min(snapshot.document_count() / OTHERS_A_STRAY) } else { 0 };
    let latest = dates.take(strays + 1).collect_vec();
    let before_gap = latest.windows(2).rfind(|pair| pair[0].seconds - pair[1].seconds > STRAY_GAP);
    before_gap.map(|pair| pair[1]).or(latest.first().copied())
}
