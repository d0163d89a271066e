//! Making a sound tree of what is left of a damaged one.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Granule, Kind, Place, ROOT, Span};
use crate::document::{DocId, GranuleId};

/// Whatever has lost what was above it goes to the root, and the counts are made again. The result
/// passes [`check`](super::check()).
pub fn mend(
    granules: &mut BTreeMap<GranuleId, Granule>,
    mut documents: Vec<(DocId, Option<i64>, &mut Place)>,
) {
    granules.entry(ROOT).or_default();
    let lineage = |granules: &BTreeMap<GranuleId, Granule>, id| {
        let upwards = std::iter::successors(Some(id), |id| {
            Some(granules.get(id).filter(|_| *id != ROOT)?.parent)
        });
        upwards.take(granules.len()).collect::<Vec<_>>()
    };
    for id in Vec::from_iter(granules.keys().copied().filter(|id| *id != ROOT)) {
        let Granule { parent, kind, .. } = granules[&id];
        let held = granules.get(&parent).is_some_and(|parent| parent.kind.may_hold(kind));
        if !held || lineage(granules, parent).contains(&id) {
            let kind = if kind == Kind::Event { Kind::TopicEvent } else { kind };
            granules.entry(id).and_modify(|orphan| (orphan.parent, orphan.kind) = (ROOT, kind));
        }
    }
    for (.., place) in
        documents.iter_mut().filter(|(.., place)| !granules.contains_key(&place.granule))
    {
        place.granule = ROOT;
    }
    let originals = documents.iter().filter(|(.., place)| place.duplicate_of.is_none());
    let originals: FxHashMap<_, _> = originals.map(|(id, _, place)| (*id, place.granule)).collect();
    let mut tallies = FxHashMap::<GranuleId, (Vec<DocId>, u32, Option<Span>)>::default();
    for (id, time, place) in documents {
        match place.duplicate_of.and_then(|original| originals.get(&original)) {
            Some(granule) => place.granule = *granule,
            None => place.duplicate_of = None,
        }
        for above in lineage(granules, place.granule) {
            let (distinct, size, times) = tallies.entry(above).or_default();
            distinct.extend(place.duplicate_of.is_none().then_some(id));
            *size += 1;
            *times = Span::covering(times.iter().copied().chain(time.map(Span::at)));
        }
    }
    let wanted =
        granules.iter().filter(|(id, granule)| granule.is_wanted() || tallies.contains_key(id));
    let kept: FxHashSet<_> =
        wanted.flat_map(|(id, _)| lineage(granules, *id)).chain([ROOT]).collect();
    granules.retain(|id, _| kept.contains(id));
    for (id, granule) in granules {
        let (distinct, size, times) = tallies.remove(id).unwrap_or_default();
        (granule.size, granule.distinct, granule.span) = (size, distinct.len() as u32, times);
        granule.second = None;
        granule.exemplars.retain(|doc| distinct.binary_search(doc).is_ok());
        if granule.exemplars.is_empty() {
            granule.exemplars.extend(distinct.first());
        }
    }
}
