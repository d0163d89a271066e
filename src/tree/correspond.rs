//! Keeps ids stable when documents are regrouped.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::document::GranuleId;

/// How new groups, numbered from 0, answer to the granules that held their documents.
pub(super) struct Correspondence {
    /// For each group, the granule whose id it takes. The largest overlaps choose first.
    pub ids: Vec<Option<GranuleId>>,
    /// For each group, the granule that gave it most.
    pub sources: Vec<Option<GranuleId>>,
    /// The granules whose id no group takes, each with the group that got most of it.
    pub ended: BTreeMap<GranuleId, usize>,
}

/// From each item's old granule, new group and number of documents.
pub(super) fn correspond(
    groups: usize,
    items: impl Iterator<Item = (GranuleId, usize, u32)>,
) -> Correspondence {
    let mut overlaps: BTreeMap<(GranuleId, usize), u32> = BTreeMap::new();
    for (old, group, size) in items {
        *overlaps.entry((old, group)).or_default() += size;
    }
    let mut overlaps: Vec<_> = overlaps.into_iter().collect();
    overlaps.sort_by_key(|&(_, size)| Reverse(size));
    let mut found = Correspondence {
        ids: vec![None; groups],
        sources: vec![None; groups],
        ended: BTreeMap::new(),
    };
    let mut decided = rustc_hash::FxHashSet::default();
    for ((old, group), _) in overlaps {
        found.sources[group].get_or_insert(old);
        // Only a granule's largest part may take its id: a splinter would carry it to another subject.
        if decided.insert(old) && *found.ids[group].get_or_insert(old) != old {
            found.ended.insert(old, group);
        }
    }
    found
}
