//! A story's events in order, and its volume over time.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::{ToSpan, civil::Date};
use serde::{Deserialize, Serialize};

use super::{Extent, reading::Sources};
use crate::{
    document::{DAY, DocId, Id},
    error::Result,
    index::Indexer,
    search::{By, Facet},
    text::Wording,
    view::{Headline, Summary, View},
};

const MOST_BARS: usize = 90;
/// An event began on the first day that has one in this many of its reports. Fewer are previews.
const ONSET: usize = 12;
/// The longest gap within a moment.
const LULL: i64 = 3 * DAY;
/// A story's time is cut into a stretch for every so many moments asked for.
const MOMENTS_A_STRETCH: usize = 2;

/// Asks for the events at or below a granule. For an event, it lists the reports.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct GetTimeline {
    /// The granule and the period.
    #[serde(flatten)]
    pub of: Extent,
    /// The most moments to return. The most reported are chosen, from all of the story.
    pub limit: usize,
}

impl Default for GetTimeline {
    fn default() -> Self {
        Self { of: Extent::default(), limit: 20 }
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
    /// The one document, from the period, whose date and headline are its line.
    pub headline: Headline,
    /// Its first report, if that is in the period and plainly of the same happening; otherwise the
    /// same as `headline`.
    pub first: Headline,
    /// Its documents in the period, reprints included.
    pub documents: usize,
}

impl GetTimeline {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Timeline> {
        indexer.view(|view| {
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
            let mut all = reports.into_group_map().into_iter().flat_map(bursts).collect_vec();
            all.sort_unstable_by_key(|(_, reports)| reports[0]);
            let typical = view.snapshot.granule(top).map_or(&[][..], |granule| &granule.exemplars);
            let chosen = choose(&all, typical, self.limit).collect_vec();
            let reports = chosen.iter().flat_map(|&at| all[at].1.iter().map(|report| report.1));
            let sources = Sources::of(view, &reports.sorted_unstable().collect_vec())?;
            let moments = chosen.into_iter().map(|at| moment(view, &sources, &all[at], at == 0));
            let mut moments: Vec<_> = moments.try_collect()?;
            moments.sort_by_key(|moment| (moment.headline.time.is_none(), moment.headline.time));
            Ok(Timeline { granule: view.summary(top)?, more: all.len() - moments.len(), moments })
        })
    }
}

/// An event or a lone report, and its documents in the period, each after its time, earliest first.
type Reports = (Id, Vec<(i64, DocId)>);

/// A report that is dated long after the rest of its event may be a late copy or a new turn, and
/// gets a line of its own.
fn bursts((id, mut reports): Reports) -> Vec<Reports> {
    reports.sort_unstable();
    let together = |a: &(i64, DocId), b: &(i64, DocId)| {
        matches!(id, Id::Document(_)) || b.0 == i64::MAX || b.0 - a.0 <= LULL
    };
    reports.chunk_by(together).map(|burst| (id, burst.to_vec())).collect()
}

/// The positions of the moments that matter, in order. A stretch of time shares its weight among
/// its moments, so that one busy day does not take every line. Single reports come after all others.
fn choose(all: &[Reports], typical: &[DocId], limit: usize) -> impl Iterator<Item = usize> {
    let days = all.iter().map(|(_, reports)| reports[0].0.div_euclid(DAY)).collect_vec();
    let active = days.iter().copied().dedup().collect_vec();
    let stretches = (limit / MOMENTS_A_STRETCH).clamp(1, active.len().max(1));
    let size = |at: usize| {
        let reports = &all[at].1;
        reports.len() as f32 + if typical.contains(&reports[0].1) { 0.5 } else { 0.0 }
    };
    let mut taken = vec![0.0; stretches];
    let weigh = |at: usize| {
        let taken =
            &mut taken[active.partition_point(|&day| day < days[at]) * stretches / active.len()];
        *taken += 1.0;
        (size(at) / f32::sqrt(*taken) + f32::from(all[at].1.len() > 1) * 2.0, at)
    };
    let by_size = (0..all.len()).sorted_by(|&a, &b| size(b).total_cmp(&size(a)));
    let ranked = by_size.map(weigh).sorted_by(|a, b| b.0.total_cmp(&a.0));
    ranked.take(limit).map(|(_, at)| at).sorted_unstable()
}

/// The moment that `opens` a timeline always shows its first report, or a later one would be taken for it.
fn moment(view: &View, sources: &Sources, (id, reports): &Reports, opens: bool) -> Result<Moment> {
    let (start, earliest) = reports[0];
    let (documents, first) = (reports.len(), view.headline(earliest)?);
    let &Id::Granule(id) = id else {
        return Ok(Moment { event: None, headline: first.clone(), first, documents });
    };
    let day = |id: DocId| Some(view.snapshot.doc(id)?.time?.date());
    let mut days = reports.chunk_by(|a, b| day(a.1) == day(b.1));
    let onset = days
        .find(|day| day.len() * ONSET >= documents && (day.len() > 1 || documents < ONSET))
        .unwrap_or(&reports[..1]);
    let onset = Vec::from_iter(onset.iter().map(|report| report.1));
    let headline = view.telling((&onset, sources), false, None)?.remove(0).headline;
    let (event, first) = (view.snapshot.granule(id), view.report(earliest, None)?.headline);
    let began_here = event.and_then(|event| event.span).is_some_and(|span| span.first == start);
    let same = began_here && Wording::tell_the_same([&first.headline, &headline.headline]);
    let (headline, first) = match (same, opens && began_here) {
        (true, _) => (headline, first),
        (false, true) => (first.clone(), first),
        (false, false) => (headline.clone(), headline),
    };
    Ok(Moment { event: Some(view.summary(id)?), headline, first, documents })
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
        let facets = indexer.view(|view| {
            By::Day.count(view, self.0.select(view)?.ids(None)?.into_iter(), usize::MAX)
        })?;
        let day =
            |facet: Facet| Some((facet.first?.clock_seconds().div_euclid(DAY), facet.documents));
        let daily = BTreeMap::from_iter(facets.into_iter().filter_map(day));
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
