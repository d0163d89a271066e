//! Verifies a stored tree against itself, without the code that maintains it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Granule, Kind, Place, ROOT, Span};
use crate::document::{DocId, GranuleId};

/// The structural faults of these granules and of the documents' times and places, a sentence each.
/// The documents are in order of id.
pub fn check(
    granules: &[(GranuleId, Granule)],
    documents: &[(DocId, Option<i64>, Place)],
) -> Vec<String> {
    let records: FxHashMap<GranuleId, &Granule> =
        granules.iter().map(|(id, record)| (*id, record)).collect();
    let mut faults = shape(granules, &records);
    if !faults.is_empty() {
        return faults;
    }
    let lineage =
        |id| std::iter::successors(Some(id), |id| (*id != ROOT).then(|| records[id].parent));
    let place_of =
        |id: &DocId| Some(&documents[documents.binary_search_by_key(id, |doc| doc.0).ok()?].2);
    let mut tallies: FxHashMap<GranuleId, (u32, u32, Option<Span>)> = FxHashMap::default();
    for &(id, time, Place { granule, duplicate_of, pinned, .. }) in documents {
        if !records.contains_key(&granule) {
            faults.push(format!("{id} is in {granule}, which does not exist"));
            continue;
        }
        if let Some(original) = duplicate_of {
            let sound = |place: &Place| place.duplicate_of.is_none() && place.granule == granule;
            if pinned || !place_of(&original).is_some_and(sound) {
                faults.push(format!(
                    "{id} is a reprint of {original}, but does not sit with such an original"
                ));
            }
        }
        for above in lineage(granule) {
            let (size, distinct, times) = tallies.entry(above).or_default();
            *size += 1;
            *distinct += u32::from(duplicate_of.is_none());
            *times = Span::covering(times.iter().copied().chain(time.map(Span::at)));
        }
    }
    let parents: FxHashSet<GranuleId> = records.values().map(|record| record.parent).collect();
    for (id, record) in granules {
        let (size, distinct, times) = tallies.get(id).copied().unwrap_or_default();
        if size == 0 && *id != ROOT && !record.is_wanted() && !parents.contains(id) {
            faults.push(format!("{id} is empty"));
        }
        if (size, distinct) != (record.size, record.distinct) {
            faults.push(format!(
                "{id} holds {size} documents, {distinct} distinct, but says {} and {}",
                record.size, record.distinct
            ));
        }
        if times != record.span {
            faults.push(format!("the time span of {id} is not that of its documents"));
        }
        let inside = |place: &Place| {
            records.contains_key(&place.granule) && lineage(place.granule).any(|above| above == *id)
        };
        for doc in record.exemplars.iter().filter(|doc| !place_of(doc).is_some_and(inside)) {
            faults.push(format!("{id} shows {doc}, which is not one of its documents"));
        }
    }
    faults
}

/// The faults that would keep a walk from any granule from ending at the root.
fn shape(
    granules: &[(GranuleId, Granule)],
    records: &FxHashMap<GranuleId, &Granule>,
) -> Vec<String> {
    let mut faults = Vec::new();
    if records.get(&ROOT).is_some_and(|root| root.kind != Kind::Theme || root.parent != ROOT) {
        faults.push("the root is not a theme at the top".to_owned());
    }
    for (id, Granule { parent, kind, .. }) in granules.iter().filter(|(id, _)| *id != ROOT) {
        let mut above = std::iter::successors(Some(*parent), |id| Some(records.get(id)?.parent));
        match records.get(parent) {
            None => faults.push(format!("the parent of {id}, {parent}, does not exist")),
            Some(holder) if !holder.kind.may_hold(*kind) => {
                faults.push(format!(
                    "{id}, of kind {kind:?}, is under {parent}, of kind {:?}",
                    holder.kind
                ));
            }
            Some(_) if !above.by_ref().take(granules.len()).any(|id| id == ROOT) => {
                faults.push(format!("{id} does not lead up to the root"));
            }
            Some(_) => {}
        }
    }
    faults
}
