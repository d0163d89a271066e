//! One granule or document in full.

use serde::{Deserialize, Serialize};

use super::Why;
use crate::{
    document::{DocId, GranuleId, Id},
    error::Result,
    index::Indexer,
    search::{By, Facet},
    tree::Kind,
    view::{Headline, Row, Summary, View},
};

/// Asks about one granule or document.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Show {
    /// Which.
    pub id: Id,
    /// The most children, and the most documents, to list.
    #[serde(default = "Show::default_limit")]
    pub limit: usize,
}

impl Show {
    /// With lists of the usual length.
    pub fn new(id: Id) -> Self {
        Self { id, limit: Self::default_limit() }
    }

    fn default_limit() -> usize {
        40
    }
}

/// The answer to [`Show`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Shown {
    /// A live granule.
    Granule(Box<GranuleView>),
    /// A document.
    Document(Box<DocumentView>),
    /// A granule that was merged, split or dissolved.
    Retired {
        /// The id that was asked for.
        id: GranuleId,
        /// The live granules that took its place.
        successors: Vec<Summary>,
    },
}

/// A granule in full.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GranuleView {
    /// The granule.
    #[serde(flatten)]
    pub granule: Summary,
    /// From the top level down to its parent.
    pub ancestors: Vec<Summary>,
    /// Largest first.
    pub children: Vec<Summary>,
    /// How many children were left out.
    pub more: usize,
    /// The words that set it apart from its parent.
    pub keywords: Vec<String>,
    /// Its most typical document.
    pub centre: Option<Headline>,
    /// Its documents, latest first, with reprints folded. Those with no date come last.
    pub latest: Vec<Headline>,
    /// For a story or an event, the outlets that carried it, the earliest first.
    pub outlets: Vec<Facet>,
}

/// A document in full.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DocumentView {
    /// The document, with its text.
    #[serde(flatten)]
    pub row: Row,
    /// The granules on its path.
    pub ancestors: Vec<Summary>,
    /// Its reprints.
    pub reprints: Vec<DocId>,
    /// The earliest of them, as many as were asked for.
    pub reprinted: Vec<Headline>,
    /// Why it is there.
    pub why: Why,
}

impl Show {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Shown> {
        indexer.view(|view| match self.id {
            Id::Document(id) => document(view, id, self.limit),
            Id::Granule(id) => match view.successors(id)? {
                live if live == [id] => granule(view, id, self.limit),
                live => Ok(Shown::Retired { id, successors: view.summaries(live)? }),
            },
        })
    }
}

fn granule(view: &View, id: GranuleId, limit: usize) -> Result<Shown> {
    let record = view.snapshot.granule(id);
    let centre = record.and_then(|granule| granule.exemplars.first().copied());
    let latest = view.latest(&super::Extent { id, ..Default::default() }.select(view)?, limit)?;
    let mut outlets = match record.is_some_and(|granule| granule.kind != Kind::Theme) {
        true => By::Field("outlet").count(
            view,
            view.snapshot.members(id).map(|(id, _)| id),
            usize::MAX,
        )?,
        false => Vec::new(),
    };
    outlets.retain(|outlet| outlet.value.is_some());
    outlets.sort_by_key(|outlet| (outlet.first.is_none(), outlet.first));
    let children = view.children(id);
    Ok(Shown::Granule(Box::new(GranuleView {
        granule: view.summary(id)?,
        ancestors: view
            .summaries(view.snapshot.path(id).into_iter().filter(|above| *above != id))?,
        more: children.len().saturating_sub(limit),
        children: view.summaries(children.into_iter().take(limit))?,
        keywords: record
            .map(|granule| view.description(id, granule))
            .transpose()?
            .unwrap_or_default()
            .keywords
            .clone(),
        centre: centre.map(|id| view.headline(id)).transpose()?,
        latest,
        outlets,
    })))
}

fn document(view: &View, id: DocId, limit: usize) -> Result<Shown> {
    let why = view.why(id)?;
    let row = view.row(id, view.snapshot.text(id)?, true)?;
    let reprints: Vec<_> = view.snapshot.reprints(id).collect();
    let mut earliest = reprints.clone();
    earliest
        .sort_by_key(|id| view.snapshot.doc(*id).and_then(|doc| doc.seconds()).unwrap_or(i64::MAX));
    Ok(Shown::Document(Box::new(DocumentView {
        ancestors: view.summaries(row.path.iter().copied())?,
        row,
        reprints,
        reprinted: view.headlines(earliest.into_iter().take(limit))?,
        why,
    })))
}
