//! The top two levels of a branch, with sizes and trends: what a treemap draws.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Extent, Summary, Trend, View, Window, extent::Coverage};
use crate::{
    document::GranuleId,
    engine::{Archive, Ask},
    error::Result,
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

impl Ask for GetMap {
    type Answer = Map;

    fn run(self, archive: &Archive) -> Result<Map> {
        archive.view(|view| {
            let (top, window) = self.0.resolve(view)?;
            let held = view
                .snapshot
                .members(top)
                .map(|(_, card)| (card.place.granule, window.age(card).map(|age| age.min(2))));
            let mut counts = Counts::default();
            for ((holder, age), documents) in held.counts() {
                for id in view.snapshot.path(holder).into_iter().chain([GranuleId::ROOT]) {
                    let (size, coverage) = counts.entry(id).or_default();
                    *size += if self.0.has(age) { documents } else { 0 };
                    coverage.add(age, documents);
                }
            }
            let least = counts.get(&top).map_or(0, |(size, _)| size / FINEST).max(1);
            Ok(Map { window, top: tile(view, &counts, top, least, &CHILDREN)? })
        })
    }
}

fn tile(
    view: &View,
    counts: &Counts,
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
            children.push(tile(view, counts, child, least, below)?);
        }
    }
    let (documents, coverage) = of(id);
    Ok(Tile { granule: view.summary(id)?, documents, trend: coverage.trend(), children })
}
