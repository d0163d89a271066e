//! The documents most like a given one, and where a new one would be filed.

use serde::{Deserialize, Serialize};

use super::neighbours::Neighbours;
use crate::{
    document::{DocId, Document, GranuleId},
    error::Result,
    index::Indexer,
    index::check_fileable,
    vector::Vector,
    view::{Headline, Summary, View},
};

/// The promising documents that are measured exactly, besides as many as are asked for.
const MEASURED: usize = 150;

/// Asks for the documents most like one in the store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetSimilar {
    /// Which.
    pub id: DocId,
    /// The most documents to return.
    pub limit: usize,
}

/// Asks where a document would be filed, and which are most like it. Nothing is added.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Preview {
    /// The document.
    pub document: Document,
    /// The most documents to return.
    pub limit: usize,
}

/// A document's place, and its neighbours.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Similar {
    /// From the top level down to the granule that holds it, or would; empty at the root.
    pub path: Vec<Summary>,
    /// Whether a granule that does not exist yet would be made for it, below `path`.
    pub new_granule: bool,
    /// The document of which it is a copy or a reprint.
    pub duplicate_of: Option<DocId>,
    /// The most alike first, with reprints folded.
    pub documents: Vec<Neighbour>,
}

/// A document that is like another.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Neighbour {
    /// The document.
    #[serde(flatten)]
    pub document: Headline,
    /// Their cosine similarity, from 0 to 1.
    pub similarity: f32,
    /// The granule that holds it.
    pub granule: GranuleId,
}

impl GetSimilar {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Similar> {
        indexer.view(|view| {
            let (place, own) = (view.doc(self.id)?.place, view.original(self.id));
            let vector = view.vector(self.id)?;
            Ok(Similar {
                path: view.summaries(view.snapshot.path(place.granule))?,
                new_granule: false,
                duplicate_of: place.duplicate_of,
                documents: neighbours(view, &vector, Some(own), self.limit)?,
            })
        })
    }
}

impl Preview {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Similar> {
        check_fileable(&self.document)?;
        indexer.write(|writer| {
            let collection = writer.collection.clone();
            let found = writer.forecast(&self.document)?;
            collection.view(|view| {
                Ok(Similar {
                    path: view.summaries(view.snapshot.path(found.granule))?,
                    new_granule: found.new_granule,
                    duplicate_of: found.duplicate_of,
                    documents: neighbours(view, &found.vector, None, self.limit)?,
                })
            })
        })
    }
}

fn neighbours(
    view: &View,
    vector: &Vector,
    own: Option<DocId>,
    limit: usize,
) -> Result<Vec<Neighbour>> {
    let vocabulary = &view.vocabulary;
    // The heaviest terms are the rarest, and one that no other document has leads nowhere.
    let shared = vector.iter().filter(|(term, _)| {
        (*term as usize) < vocabulary.len()
            && (vocabulary.df(*term) > u32::from(own.is_some())
                || vocabulary.is_mixed() && !vocabulary.translations(*term).is_empty())
    });
    let near = Neighbours { view, vector: shared.collect(), own };
    let mut scored = Vec::new();
    for id in near.candidates(limit.saturating_add(MEASURED))? {
        scored.push((vocabulary.likeness(vector, &view.vector(id)?), id));
    }
    scored.retain(|(similarity, _)| *similarity > 0.0);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    scored.truncate(limit);
    let neighbour = |(similarity, id)| {
        let document = view.headline(id)?;
        Ok(Neighbour { document, similarity, granule: view.doc(id)?.place.granule })
    };
    scored.into_iter().map(neighbour).collect()
}
