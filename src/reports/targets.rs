//! The granules that something may be moved to or merged with.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    document::{DocId, GranuleId, Id},
    error::Result,
    index::Indexer,
    search::Extent,
    text::normalise,
    tree::Kind,
    view::Summary,
};

const OFFERED: usize = 30;

/// Asks for the granules that a correction would accept as its target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetTargets {
    /// What is to be moved or merged.
    pub id: Id,
    /// Other documents that are to be moved with it.
    #[serde(default)]
    pub others: Vec<DocId>,
    /// Whether it is a merge.
    pub merge: bool,
    /// An id, a part of a given name, or words of the target's documents. With none, those nearby.
    pub query: String,
}

impl GetTargets {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Summary>> {
        indexer.view(|view| {
            let (snapshot, wanted) = (&view.snapshot, normalise(self.query.trim()));
            let kind = |id| snapshot.granule(id).map_or(Kind::Theme, |granule| granule.kind);
            let holder = match self.id {
                Id::Document(id) => view.doc(id)?.place.granule,
                Id::Granule(id) => {
                    snapshot.granule(id).map_or(GranuleId::ROOT, |granule| granule.parent)
                }
            };
            let named = snapshot.named().filter(|(_, name)| normalise(name).contains(&wanted));
            let mut found =
                wanted.parse().into_iter().chain(named.map(|(id, _)| id).sorted()).collect_vec();
            if wanted.is_empty() {
                for above in snapshot.path(holder).into_iter().rev().chain([GranuleId::ROOT]) {
                    found.extend(view.children(above).into_iter().take(OFFERED / 2).chain([above]));
                }
            } else if let Ok(matches) =
                (Extent { query: self.query.clone(), ..Extent::default() }).documents(view)
            {
                let paths = matches.flat_map(|(_, doc)| snapshot.path(doc.place.granule));
                let size = |id| snapshot.granule(id).map_or(1, |granule| granule.size) as usize;
                // Many matches, and most of the granule.
                let ranked = paths.counts().into_iter().sorted_by_key(|&(id, count)| {
                    (std::cmp::Reverse(100 * count * count / size(id)), id)
                });
                found.extend(ranked.map(|(id, _)| id));
            }
            let allowed = |&to: &GranuleId| match self.id {
                _ if to != GranuleId::ROOT && snapshot.granule(to).is_none() => false,
                Id::Document(_) => {
                    let is_there =
                        |&id: &DocId| snapshot.doc(id).is_some_and(|it| it.place.granule == to);
                    to != holder || !self.others.iter().all(is_there)
                }
                Id::Granule(id) if snapshot.path(to).contains(&id) => false,
                Id::Granule(id) if self.merge => {
                    to != GranuleId::ROOT
                        && !snapshot.path(id).contains(&to)
                        && (kind(to) == Kind::Theme) == (kind(id) == Kind::Theme)
                }
                Id::Granule(id) => {
                    to != holder
                        && (kind(to) == Kind::Theme || kind(id).is_event() && kind(to).is_topic())
                }
            };
            view.summaries(found.into_iter().unique().filter(allowed).take(OFFERED))
        })
    }
}
