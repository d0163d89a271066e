//! Cutting the tree into a chosen number of groups. Nothing changes.

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{
    document::{DocId, GranuleId, Id},
    error::{Error, Result},
    vector::{TermId, Vector},
    view::View,
};

const MOST_GROUPS: usize = 1000;
/// The terms that stand for a group.
const TERMS: usize = 1000;

/// Some documents, and the granules that they came from, the largest first.
pub(super) struct Group {
    pub granules: Vec<GranuleId>,
    pub documents: Vec<DocId>,
    centroid: Vector,
}

/// Exactly `count` groups that cover some documents, the largest first. The largest granules give
/// way to their children until there are enough, and then the cheapest pairs merge (Ward's method).
pub(super) fn cut(view: &View, top: GranuleId, ids: &[DocId], count: usize) -> Result<Vec<Group>> {
    let most = MOST_GROUPS.min(ids.len());
    if !(1..=most).contains(&count) {
        return Err(Error::BadArgument(format!(
            "the count of groups is {count}, and for these documents must be from 1 to {most}"
        )));
    }
    let vectors: FxHashMap<_, _> = ids.iter().copied().zip(view.weigh(ids)).collect();
    let holder = |id: DocId| view.snapshot.doc(id).map_or(GranuleId::ROOT, |doc| doc.place.granule);
    let (mut parts, mut loose) = (vec![(Id::Granule(top), ids.to_vec())], Vec::new());
    while parts.len() < count || parts[0].0 == Id::Granule(top) {
        let granules = parts.iter().enumerate().filter_map(|(at, part)| match part.0 {
            Id::Granule(id) => Some((part.1.len(), Reverse(id), at)),
            Id::Document(_) => None,
        });
        if let Some((_, Reverse(opened), at)) = granules.max() {
            let child = |id: &DocId| {
                let path = view.snapshot.path(holder(*id));
                path.get(path.iter().position(|step| *step == opened).map_or(0, |at| at + 1))
                    .copied()
            };
            for (child, documents) in
                parts.remove(at).1.into_iter().into_group_map_by(child).into_iter().sorted()
            {
                match child {
                    Some(child) => parts.push((Id::Granule(child), documents)),
                    None => loose.extend(documents),
                }
            }
        } else {
            let wanted = loose.len().min(count - parts.len());
            parts.extend(loose.drain(..wanted).map(|id| (Id::Document(id), vec![id])));
        }
    }
    let group = |granules, documents: Vec<DocId>| Group {
        centroid: centroid(documents.iter().map(|id| &vectors[id])),
        granules,
        documents,
    };
    let source = |id| if let Id::Granule(id) = id { vec![id] } else { Vec::new() };
    parts.sort_by_key(|part| Reverse(part.1.len()));
    // The smallest of very many would only be merged again.
    loose.extend(parts.drain(parts.len().min(2 * count + 50)..).flat_map(|part| part.1));
    let mut groups =
        parts.into_iter().map(|(id, documents)| group(source(id), documents)).collect_vec();
    let cost = |a: &Group, b: &Group| {
        let (m, n) = (a.documents.len() as f32, b.documents.len() as f32);
        m * n / (m + n) * (1.0 - a.centroid.dot(&b.centroid))
    };
    let mut costs = (0..groups.len())
        .map(|b| (0..b).map(|a| cost(&groups[a], &groups[b])).collect_vec())
        .collect_vec();
    while groups.len() > count {
        let pairs = (0..groups.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let Some((a, b)) = pairs.min_by(|x, y| costs[x.1][x.0].total_cmp(&costs[y.1][y.0])) else {
            break;
        };
        let (gone, _) = (groups.remove(b), costs.remove(b));
        costs[b..].iter_mut().for_each(|row| _ = row.remove(b));
        groups[a] = group(
            [&groups[a].granules[..], &gone.granules].concat(),
            [&groups[a].documents[..], &gone.documents].concat(),
        );
        for other in (0..groups.len()).filter(|other| *other != a) {
            costs[a.max(other)][a.min(other)] = cost(&groups[a], &groups[other]);
        }
    }
    let nearest = |id: &DocId| {
        let cosines = groups.iter().map(|group| group.centroid.dot(&vectors[id]).to_bits());
        (
            cosines
                .enumerate()
                .max_by_key(|&(at, bits)| (bits, Reverse(at)))
                .map_or(0, |best| best.0),
            *id,
        )
    };
    for (at, id) in loose.par_iter().map(nearest).collect::<Vec<_>>() {
        groups[at].documents.push(id);
    }
    for group in &mut groups {
        group
            .documents
            .sort_by_cached_key(|id| (Reverse(group.centroid.dot(&vectors[id]).to_bits()), *id));
    }
    groups.sort_by_key(|group| Reverse(group.documents.len()));
    Ok(groups)
}

fn centroid<'a>(vectors: impl Iterator<Item = &'a Vector>) -> Vector {
    let mut sums = FxHashMap::<TermId, u32>::default();
    vectors
        .flat_map(Vector::units)
        .for_each(|(term, units)| *sums.entry(term).or_default() += units);
    sums.into_iter()
        .k_largest_by_key(TERMS, |&(term, sum)| (sum, term))
        .map(|(term, sum)| (term, sum as f32))
        .collect()
}

/// The id of the group at this position, which is no granule's.
pub(super) fn id(at: usize) -> String {
    format!("c{}", at + 1)
}
