//! What every query starts from: a snapshot, and the short forms of granules and documents.

mod labels;
mod row;

use std::{cmp::Reverse, sync::Arc};

use itertools::Itertools;
use parking_lot::Mutex;

pub use labels::Labels;
pub use row::{Placement, Row};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    cache,
    document::{DocId, Document, GranuleId, Time},
    error::{Error, Result},
    index::{Collection, Indexer, weighing},
    search::Selection,
    store::{self, Batch, DocMeta, Snapshot},
    tree::Kind,
    vector::{Vector, Vocabulary},
};

/// A granule in a line.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// Its id.
    pub id: GranuleId,
    /// Theme, topic or event.
    pub kind: Kind,
    /// The name that a person gave it; else an event's headline, or a few distinctive phrases.
    pub label: String,
    /// Where it has both languages, a label in each. `label` is that of the commoner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<Labels>,
    /// The documents at or below it, reprints included.
    pub size: u32,
    /// The same without the reprints.
    pub distinct: u32,
    /// The earliest publication time among them.
    pub first: Option<Time>,
    /// The latest.
    pub last: Option<Time>,
    /// Whether automatic operations leave it alone.
    pub pinned: bool,
}

/// A document in a line.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Headline {
    /// Its id.
    pub id: DocId,
    /// Its title, or else the start of its text.
    pub headline: String,
    /// Its publication time.
    pub time: Option<Time>,
    /// How many reprints of it there are.
    pub reprints: usize,
    /// Who published it.
    pub outlet: Option<String>,
    /// Its address.
    pub url: Option<String>,
}

pub(crate) struct View<'a> {
    pub collection: &'a Collection,
    pub snapshot: Arc<Snapshot>,
    pub vocabulary: Vocabulary,
    /// Those that this query has asked for.
    labels: Mutex<FxHashMap<GranuleId, String>>,
}

impl Collection {
    pub fn view<T>(&self, query: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        self.view_of(self.store.read()?, query)
    }

    pub fn view_of<T>(
        &self,
        snapshot: Arc<Snapshot>,
        query: impl FnOnce(&View) -> Result<T>,
    ) -> Result<T> {
        let (vocabulary, labels) = (snapshot.vocabulary(), Mutex::default());
        cache::catch(|| query(&View { collection: self, snapshot, vocabulary, labels }))
    }
}

impl Indexer {
    /// Runs a query on the store as of its last commit.
    pub fn view<T>(&self, query: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        self.collection()?.view(query)
    }
}

impl View<'_> {
    pub fn doc(&self, id: DocId) -> Result<&DocMeta> {
        self.snapshot.doc(id).ok_or_else(|| {
            match (1..=self.snapshot.meta.last_document).contains(&id.0) {
                true => Error::NotFound(format!("{id} has been removed")),
                false => Error::NotFound(format!("there is no document {id}")),
            }
        })
    }

    /// The document that one is a reprint of, or else itself.
    pub fn original(&self, id: DocId) -> DocId {
        self.snapshot.original(id).unwrap_or(id)
    }

    /// The names of the fields that documents have.
    pub fn fields(&self) -> Vec<String> {
        store::OWN_FIELDS
            .map(String::from)
            .into_iter()
            .chain(self.snapshot.meta.fields.iter().cloned())
            .unique()
            .collect()
    }

    pub fn document(&self, id: DocId) -> Result<Document> {
        let time = self.doc(id)?.time;
        self.snapshot.text(id)?.unpack(time)
    }

    /// The live granules that a granule has become, the largest part first: itself, if it lives.
    pub fn successors(&self, id: GranuleId) -> Result<Vec<GranuleId>> {
        match id.0 <= self.snapshot.meta.tree.last_id {
            true => self.snapshot.heirs(id),
            false => Err(Error::NotFound(format!("there is no granule {id}"))),
        }
    }

    /// The words by which a document, or its original, was filed.
    pub fn vector(&self, id: DocId) -> Result<Vector> {
        Ok(self.snapshot.vector(self.original(id))?.unwrap_or_default().words())
    }

    /// Documents' vectors by today's frequencies.
    pub fn weigh(&self, ids: &[DocId]) -> Vec<Vector> {
        let (batch, vocabulary) =
            (Batch::new(self.snapshot.clone()), &mut self.snapshot.vocabulary());
        let words = |_: &Vocabulary, words: &Vector| words.clone();
        weighing::vectors((self.collection, &batch), vocabulary, ids, words)
            .map(|it| it.1)
            .collect()
    }

    /// The granule that an id stands for today, so that old ids keep working in scripts.
    pub fn resolve(&self, id: GranuleId) -> Result<GranuleId> {
        let heir = self
            .successors(id)?
            .first()
            .copied()
            .filter(|heir| *heir != GranuleId::ROOT || id == GranuleId::ROOT);
        heir.ok_or_else(|| {
            Error::NotFound(format!("{id} has been dissolved, and no granule took its place"))
        })
    }

    /// Of a live granule.
    pub fn summary(&self, id: GranuleId) -> Result<Summary> {
        let granule = self.snapshot.granule(id);
        let span = granule.and_then(|granule| granule.span);
        // In the offset of its centre document, so that the span agrees with the dates listed in it.
        let centre = granule.and_then(|granule| {
            granule.exemplars.iter().find_map(|id| self.snapshot.doc(*id)?.time)
        });
        let time = |seconds| {
            centre.map_or_else(
                || Time::in_zone(seconds, &self.snapshot.meta.zone()),
                |centre| Time { seconds, ..centre },
            )
        };
        Ok(Summary {
            id,
            kind: granule.map_or(Kind::Theme, |granule| granule.kind),
            label: self.label(id)?,
            labels: self.labels(id)?,
            size: granule.map_or(0, |granule| granule.size),
            distinct: granule.map_or(0, |granule| granule.distinct),
            first: span.map(|span| time(span.first)),
            last: span.map(|span| time(span.last)),
            pinned: granule.is_some_and(|granule| granule.pinned),
        })
    }

    pub fn summaries(&self, ids: impl IntoIterator<Item = GranuleId>) -> Result<Vec<Summary>> {
        ids.into_iter().map(|id| self.summary(id)).collect()
    }

    /// A document's title, or else the start of its text.
    pub fn title(&self, id: DocId) -> Result<String> {
        self.snapshot.text(id)?.headline()
    }

    pub fn headline(&self, id: DocId) -> Result<Headline> {
        let (time, mut packed) = (self.doc(id)?.time, self.snapshot.text(id)?);
        Ok(Headline {
            id,
            time,
            outlet: packed.details.outlet.take(),
            url: packed.details.url.take(),
            headline: packed.headline()?,
            reprints: self.doc(id)?.reprints as usize,
        })
    }

    pub fn headlines(&self, ids: impl IntoIterator<Item = DocId>) -> Result<Vec<Headline>> {
        ids.into_iter().map(|id| self.headline(id)).collect()
    }

    /// The latest originals of a selection, the newest first.
    pub fn latest(&self, of: &Selection, limit: usize) -> Result<Vec<Headline>> {
        let originals = of.newest_first()?.filter(|(_, doc)| doc.place.duplicate_of.is_none());
        self.headlines(originals.take(limit).map(|(id, _)| id))
    }

    /// A granule's children, largest first.
    pub fn children(&self, id: GranuleId) -> Vec<GranuleId> {
        let mut children: Vec<_> =
            self.snapshot.children(id).map(|(id, granule)| (Reverse(granule.size), id)).collect();
        children.sort_unstable();
        children.into_iter().map(|(_, id)| id).collect()
    }
}
