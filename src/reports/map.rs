//! The top two levels of a branch, with sizes and trends: what a treemap draws.

use std::{cmp::Reverse, hash::Hash};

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

/// The documents and the coverage of the granules that have any.
struct Counts {
    clock: Clock,
    /// That of the whole store.
    all: Coverage,
    /// `None` where every document is on the map, and the granules' own sizes will do.
    sizes: Option<FxHashMap<GranuleId, usize>>,
    /// Without a query, only of the window and the time before.
    coverage: FxHashMap<GranuleId, Coverage>,
    has_query: bool,
}

impl Counts {
    fn size(&self, view: &View, id: GranuleId) -> usize {
        match &self.sizes {
            Some(sizes) => sizes.get(&id).copied().unwrap_or(0),
            None => view.snapshot.granule(id).map_or(0, |granule| granule.size as usize),
        }
    }

    fn trend(&self, view: &View, id: GranuleId) -> Option<Trend> {
        let (mut own, granule) = (*self.coverage.get(&id)?, view.snapshot.granule(id)?);
        own.older +=
            usize::from(!self.has_query && self.clock.has_older(granule, own.now + own.before));
        own.trend(self.all)
    }
}

/// Adds what some holders have to each granule above them too.
fn upwards<K: Hash + Eq>(
    view: &View,
    held: impl Iterator<Item = (GranuleId, K)>,
    mut add: impl FnMut(GranuleId, &K, usize),
) {
    for ((holder, key), documents) in held.counts() {
        let path = view.snapshot.path(holder).into_iter().chain([GranuleId::ROOT]);
        path.for_each(|id| add(id, &key, documents));
    }
}

impl GetMap {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Map> {
        indexer.view(|view| {
            let (snapshot, selection) = (&view.snapshot, self.0.select(view)?);
            let clock = Clock::new(snapshot, self.0.since, self.0.until)?;
            let (recent, has_query) =
                (clock.recent(snapshot), !(selection.query.is_empty() && self.0.among.is_all()));
            let all = clock.coverage(recent.iter().copied());
            let mut counts =
                Counts { clock, all, sizes: None, coverage: Default::default(), has_query };
            let among = (!has_query).then(|| recent.into_iter().map(|(id, _)| id).collect());
            let aged = snapshot.with_meta(self.0.at_any_time(view)?.ids(among)?);
            let aged =
                aged.map(|(_, doc)| (doc.place.granule, clock.age(doc).map(|age| age.min(2))));
            upwards(view, aged, |id, age, count| {
                counts.coverage.entry(id).or_default().add(*age, count)
            });
            if !selection.is_branch() {
                let held = snapshot
                    .with_meta(selection.ids(None)?)
                    .map(|(_, doc)| (doc.place.granule, ()));
                let sizes = counts.sizes.insert(FxHashMap::default());
                upwards(view, held, |id, (), count| *sizes.entry(id).or_default() += count);
            }
            let least = (counts.size(view, selection.top) / FINEST).max(1);
            Ok(Map {
                window: clock.window,
                top: tile(view, &counts, selection.top, least, &CHILDREN)?,
            })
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
    let (size, mut children) = (|id| counts.size(view, id), Vec::new());
    if let Some((most, below)) = levels.split_first() {
        let seen = view
            .snapshot
            .children(id)
            .map(|(child, _)| child)
            .filter(|child| size(*child) >= least);
        for child in seen.k_smallest_by_key(*most, |child| (Reverse(size(*child)), *child)) {
            children.push(tile(view, counts, child, least, below)?);
        }
    }
    Ok(Tile {
        granule: view.summary(id)?,
        documents: size(id),
        trend: counts.trend(view, id),
        children,
    })
}
