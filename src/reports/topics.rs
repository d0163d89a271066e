//! The flat table of topics.

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Extent, cut};
use crate::{
    document::{DocId, GranuleId, Time},
    error::Result,
    index::Indexer,
    search::{By, Facet},
    view::{Headline, View},
};

const TYPICAL: usize = 3;

/// Asks for a row for each granule of a level, or for each group of a cut.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GetTopics {
    /// The documents.
    #[serde(flatten)]
    pub of: Extent,
    /// Which granules.
    pub level: Level,
    /// Cut the tree into exactly this many groups instead.
    pub count: Option<usize>,
    /// Give each a row for each value of a field, or for each `day`, `week` or `month`.
    pub by: Option<String>,
}

/// The levels that a document's row names.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The top level.
    Theme,
    /// Stories.
    #[default]
    Topic,
    /// Happenings.
    Event,
}

/// A row of the table. The largest topic comes first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Topic {
    /// A granule's id, or a group's, such as `c3`.
    pub id: String,
    /// Its label. A group has that of its largest granule.
    pub label: String,
    /// Its documents, reprints included.
    pub size: usize,
    /// The words that set it apart.
    pub keywords: Vec<String>,
    /// When the earliest was published.
    pub first: Option<Time>,
    /// When the latest was.
    pub last: Option<Time>,
    /// The granule above it; `None` for a group.
    pub parent: Option<GranuleId>,
    /// Its most typical documents.
    pub typical: Vec<Headline>,
    /// With `by`, the value that this row is for.
    #[serde(flatten)]
    pub share: Option<Share>,
}

/// A topic's documents that have one value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Share {
    /// As in a [`Facet`].
    pub value: Option<String>,
    /// How many.
    pub documents: usize,
}

/// A topic's id, granules and documents, the most typical first.
type Group = (String, Vec<GranuleId>, Vec<DocId>);

impl GetTopics {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Topic>> {
        indexer.view(|view| {
            let by = self.by.as_deref().map(|by| By::new(view, by)).transpose()?;
            let rows = |(id, granules, documents): (String, Vec<GranuleId>, Vec<DocId>)| {
                let topic = self.topic(view, id, &granules, &documents)?;
                let Some(by) = by else { return Ok(vec![topic]) };
                let share = |Facet { value, documents, .. }| Topic {
                    share: Some(Share { value, documents }),
                    ..topic.clone()
                };
                Ok(by
                    .count(view, documents.into_iter(), usize::MAX)?
                    .into_iter()
                    .map(share)
                    .collect())
            };
            Ok(self.groups(view)?.into_par_iter().map(rows).collect::<Result<Vec<_>>>()?.concat())
        })
    }

    fn groups(&self, view: &View) -> Result<Vec<Group>> {
        let (snapshot, documents) = (&view.snapshot, self.of.documents(view)?);
        if let Some(count) = self.count {
            let groups = cut::cut(
                view,
                view.resolve(self.of.id)?,
                &documents.map(|(id, _)| id).collect_vec(),
                count,
            )?;
            return Ok(groups
                .into_iter()
                .enumerate()
                .map(|(at, group)| (cut::id(at), group.granules, group.documents))
                .collect());
        }
        let at_level = |holder| match self.level {
            Level::Theme => snapshot.path(holder).first().copied(),
            Level::Topic => snapshot.topic(holder),
            Level::Event => {
                snapshot.granule(holder).filter(|granule| granule.kind.is_event()).map(|_| holder)
            }
        };
        let groups = documents
            .filter_map(|(id, doc)| Some((at_level(doc.place.granule)?, id)))
            .into_group_map();
        let group = |(id, mut documents): (GranuleId, Vec<DocId>)| {
            let typical = snapshot.granule(id).map_or(&[][..], |granule| &granule.exemplars);
            documents.sort_by_cached_key(|doc| {
                typical.iter().position(|typical| typical == doc).unwrap_or(usize::MAX)
            });
            (id.to_string(), vec![id], documents)
        };
        Ok(groups
            .into_iter()
            .sorted_by_key(|(id, documents)| (Reverse(documents.len()), *id))
            .map(group)
            .collect())
    }

    fn topic(
        &self,
        view: &View,
        id: String,
        granules: &[GranuleId],
        documents: &[DocId],
    ) -> Result<Topic> {
        let times =
            documents.iter().filter_map(|id| view.snapshot.doc(*id)?.time).minmax().into_option();
        let main = granules.first().and_then(|id| view.snapshot.granule(*id));
        Ok(Topic {
            id,
            label: granules
                .first()
                .map_or_else(|| view.title(documents[0]), |id| view.label(*id))?,
            size: documents.len(),
            keywords: main
                .map(|main| view.description(granules[0], main))
                .transpose()?
                .unwrap_or_default()
                .keywords
                .clone(),
            first: times.map(|times| times.0),
            last: times.map(|times| times.1),
            parent: main.filter(|_| self.count.is_none()).map(|main| main.parent),
            typical: view.headlines(
                documents.iter().copied().unique_by(|id| view.original(*id)).take(TYPICAL),
            )?,
            share: None,
        })
    }
}
