//! A story's events in order, and its volume over time.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::{ToSpan, civil::Date};
use serde::{Deserialize, Serialize};

use super::Extent;
use crate::{
    document::{DAY, DocId, Id},
    error::Result,
    index::Indexer,
    view::{Headline, Summary},
};

const MOST_BARS: usize = 90;

/// Asks for the events at or below a granule. For an event, it lists the reports.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct GetTimeline {
    /// The granule and the period.
    #[serde(flatten)]
    pub of: Extent,
    /// The most moments to return. The most reported are chosen.
    pub limit: usize,
}

impl Default for GetTimeline {
    fn default() -> Self {
        Self { of: Extent::default(), limit: 40 }
    }
}

/// The answer to [`GetTimeline`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timeline {
    /// Whose it is.
    pub granule: Summary,
    /// Earliest first. Those with no date come last, in the order in which they were filed.
    pub moments: Vec<Moment>,
    /// How many lesser moments were left out.
    pub more: usize,
}

/// An event, or a report that is in none.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Moment {
    /// The event.
    pub event: Option<Summary>,
    /// Its first report.
    pub first: Headline,
    /// Its documents in the period, reprints included.
    pub documents: usize,
}

impl GetTimeline {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Timeline> {
        indexer.view_of(self.limit, |view| {
            let top = view.resolve(self.of.id)?;
            let is_event = |id| {
                id != top
                    && view.snapshot.granule(id).is_some_and(|granule| granule.kind.is_event())
            };
            let reports = self.of.documents(view)?.map(|(id, doc)| {
                let moment = match doc.place.granule {
                    event if is_event(event) => Id::Granule(event),
                    _ => Id::Document(doc.place.duplicate_of.unwrap_or(id)),
                };
                (moment, (doc.seconds().unwrap_or(i64::MAX), id))
            });
            let all = reports
                .into_grouping_map()
                .fold(((i64::MAX, DocId(u32::MAX)), 0), |(first, count), _, report| {
                    (first.min(report), count + 1)
                });
            let (limit, more) = (self.limit.min(all.len()), all.len().saturating_sub(self.limit));
            let largest = all
                .into_iter()
                .k_largest_by_key(limit, |(_, (first, count))| (*count, Reverse(*first)));
            let mut moments = Vec::new();
            for (moment, ((_, first), documents)) in largest.sorted_by_key(|(_, (first, _))| *first)
            {
                let event =
                    if let Id::Granule(id) = moment { Some(view.summary(id)?) } else { None };
                moments.push(Moment { event, first: view.headline(first)?, documents });
            }
            Ok(Timeline { granule: view.summary(top)?, moments, more })
        })
    }
}

/// Asks how many documents of a branch were published when.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GetVolume(pub Extent);

/// The answer to [`GetVolume`]. It has no bars if no document has a date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Volume {
    /// The days that each bar covers.
    pub days: usize,
    /// From the first publication date to the last, with no gaps.
    pub bars: Vec<Bar>,
}

/// Some days' documents.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bar {
    /// The first of the days, such as `2024-03-05`.
    pub since: String,
    /// The last.
    pub until: String,
    /// The documents, reprints included.
    pub documents: usize,
}

impl GetVolume {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Volume> {
        let daily = indexer.view(|view| {
            let times = self.0.documents(view)?.filter_map(|(_, doc)| doc.time);
            Ok(times.counts_by(|time| time.clock_seconds().div_euclid(DAY)))
        })?;
        let Some((&first, &last)) = daily.keys().minmax().into_option() else {
            return Ok(Volume::default());
        };
        let days = (last.abs_diff(first) as usize + 1).div_ceil(MOST_BARS);
        let date = |day: i64| Date::constant(1970, 1, 1).saturating_add(day.days()).to_string();
        let mut bars: Vec<_> = (first..=last)
            .step_by(days)
            .map(|day| Bar {
                since: date(day),
                until: date(last.min(day + days as i64 - 1)),
                documents: 0,
            })
            .collect();
        for (day, documents) in daily {
            bars[day.abs_diff(first) as usize / days].documents += documents;
        }
        Ok(Volume { days, bars })
    }
}
