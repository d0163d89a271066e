//! The top two levels of a branch, with sizes and trends: what a treemap draws.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Extent, Trend, Window, trend::Coverage, window::Clock};
use crate::{
    document::GranuleId,
    error::Result,
    index::Indexer,
    view::{Summary, View},
};

/// The most children that a tile has, at each level.
const CHILDREN: [usize; 2] = [60, 20];
/// A granule with less than one part in this many of the branch would be too small to see.
const FINEST: usize = 1000;

/// Asks for a map of a branch and a period.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GetMap(pub Extent);

/// The answer to [`GetMap`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Map {
    /// The time whose trends are shown: the period, or else the latest three days.
    pub window: Window,
    /// The top of the branch.
    pub top: Tile,
}

/// A granule on a map.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tile {
    /// The granule.
    #[serde(flatten)]
    pub granule: Summary,
    /// Its documents in the period.
    pub documents: usize,
    /// `None` if it is quiet both in the window and before it.
    pub trend: Option<Trend>,
    /// Its largest children, largest first.
    pub children: Vec<Tile>,
}

/// For each granule, its documents in the period and its coverage.
type Counts = FxHashMap<GranuleId, (usize, Coverage)>;

impl GetMap {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Map> {
        indexer.view(|view| {
            let (top, period) = (view.resolve(self.0.id)?, self.0.period()?);
            let clock = Clock::new(&view.snapshot, self.0.since, self.0.until)?;
            let held = self.0.at_any_time(view)?.map(|(_, doc)| {
                (doc.place.granule, period.contains(doc.time), clock.age(doc).map(|age| age.min(2)))
            });
            let mut counts = Counts::default();
            for ((holder, inside, age), documents) in held.counts() {
                for id in view.snapshot.path(holder).into_iter().chain([GranuleId::ROOT]) {
                    let (size, coverage) = counts.entry(id).or_default();
                    *size += if inside { documents } else { 0 };
                    coverage.add(age, documents);
                }
            }
            let least = counts.get(&top).map_or(0, |(size, _)| size / FINEST).max(1);
            let all = clock.coverage(view.snapshot.docs());
            Ok(Map {
                window: clock.window,
                top: tile(view, (&counts, all), top, least, &CHILDREN)?,
            })
        })
    }
}

fn tile(
    view: &View,
    (counts, all): (&Counts, Coverage),
    id: GranuleId,
    least: usize,
    levels: &[usize],
) -> Result<Tile> {
    let of = |id| counts.get(&id).copied().unwrap_or_default();
    let mut children = Vec::new();
    if let Some((most, below)) = levels.split_first() {
        let seen = view
            .snapshot
            .children(id)
            .map(|(child, _)| child)
            .filter(|child| of(*child).0 >= least);
        for child in seen.k_smallest_by_key(*most, |child| (Reverse(of(*child).0), *child)) {
            children.push(tile(view, (counts, all), child, least, below)?);
        }
    }
    let (documents, coverage) = of(id);
    Ok(Tile { granule: view.summary(id)?, documents, trend: coverage.trend(all), children })
}
