//! What every query starts from: a snapshot, and the short forms of granules and documents.

use std::{cmp::Reverse, collections::BTreeSet, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    document::{DocId, Document, GranuleId, Time},
    engine::{Archive, collection::Collection},
    error::{Error, Result},
    label::{self, Description},
    store::{self, Card, Snapshot},
    tree::{Granule, Kind},
};

const CACHED_LABELS: usize = 20_000;

/// Descriptions, by a hash of all that they were made from.
pub(crate) type LabelCache = FxHashMap<u64, Arc<Description>>;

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
}

pub(crate) struct View<'a> {
    pub collection: &'a Collection,
    pub snapshot: Snapshot<'a>,
}

impl Archive {
    /// Runs a query that takes milliseconds.
    pub(crate) fn view<T>(&self, query: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        let collection = self.collection()?;
        query(&View { collection: &collection, snapshot: collection.store.read()? })
    }

    /// Runs a query that reads much of the store. Filing waits for it, and other queries do not.
    pub(crate) fn view_long<T>(&self, query: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        let collection = self.collection()?;
        query(&View { collection: &collection, snapshot: collection.store.read_long()? })
    }

    /// Runs a query that describes up to `items` granules or documents.
    pub(crate) fn view_of<T>(
        &self,
        items: usize,
        query: impl FnOnce(&View) -> Result<T>,
    ) -> Result<T> {
        if items <= 200 { self.view(query) } else { self.view_long(query) }
    }
}

impl View<'_> {
    pub fn card(&self, id: DocId) -> Result<&Card> {
        self.snapshot.card(id).ok_or_else(|| {
            match (1..=self.snapshot.meta.last_document).contains(&id.0) {
                true => Error::Refused(format!("{id} has been removed")),
                false => Error::Refused(format!("there is no document {id}")),
            }
        })
    }

    pub fn document(&self, id: DocId) -> Result<Document> {
        let time = self.card(id)?.time;
        self.snapshot.text(id)?.unpack(time)
    }

    /// The live granules that a granule has become, the largest part first: itself, if it lives.
    pub fn successors(&self, id: GranuleId) -> Result<Vec<GranuleId>> {
        let (mut live, mut seen, mut open) = (Vec::new(), BTreeSet::new(), vec![id]);
        while let Some(next) = open.pop() {
            if !seen.insert(next) {
                continue;
            }
            if next == GranuleId::ROOT || self.snapshot.granule(next).is_some() {
                live.push(next);
            } else if let Some(heirs) = self.snapshot.successors(next)? {
                open.extend(heirs.into_iter().rev());
            } else if next == id {
                return Err(Error::Refused(format!("there is no granule {id}")));
            }
        }
        Ok(live)
    }

    /// The granule that an id stands for today, so that old ids keep working in scripts.
    pub fn resolve(&self, id: GranuleId) -> Result<GranuleId> {
        let heir = self
            .successors(id)?
            .first()
            .copied()
            .filter(|heir| *heir != GranuleId::ROOT || id == GranuleId::ROOT);
        heir.ok_or_else(|| {
            Error::Refused(format!("{id} has been dissolved, and no granule took its place"))
        })
    }

    /// Of a live granule.
    pub fn summary(&self, id: GranuleId) -> Result<Summary> {
        let granule = self.snapshot.granule(id);
        let span = granule.and_then(|granule| granule.span);
        // In the offset of its centre document, so that the span agrees with the dates listed in it.
        let centre = granule.and_then(|granule| {
            granule.exemplars.iter().find_map(|id| self.snapshot.card(*id)?.time)
        });
        let time = |seconds| {
            centre.map_or_else(|| Time::local(seconds), |centre| Time { seconds, ..centre })
        };
        Ok(Summary {
            id,
            kind: granule.map_or(Kind::Theme, |granule| granule.kind),
            label: self.label(id)?,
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

    /// Of a live granule.
    pub fn label(&self, id: GranuleId) -> Result<String> {
        let Some(granule) = self.snapshot.granule(id).filter(|_| id != GranuleId::ROOT) else {
            return Ok("All documents".into());
        };
        if let Some(name) = &granule.name {
            return Ok(name.clone());
        }
        let phrases = match granule.kind.is_event() {
            true => String::new(),
            false => self.description(granule)?.label.clone(),
        };
        match granule.exemplars.first() {
            Some(centre) if phrases.is_empty() => self.title(*centre),
            _ => Ok(phrases),
        }
    }

    pub fn description(&self, granule: &Granule) -> Result<Arc<Description>> {
        let versions: Vec<_> = granule
            .exemplars
            .iter()
            .map(|id| (id, self.snapshot.card(*id).map(|card| card.commit)))
            .collect();
        let key = store::digest(&(&granule.keywords, versions));
        if let Some(cached) = self.collection.labels.lock().get(&key) {
            return Ok(cached.clone());
        }
        let samples =
            granule.exemplars.iter().map(|id| self.document(*id)).collect::<Result<Vec<_>>>()?;
        let description =
            Arc::new(label::describe(&self.collection.shape.analyzer, &granule.keywords, &samples));
        let mut cache = self.collection.labels.lock();
        if cache.len() >= CACHED_LABELS {
            cache.clear();
        }
        cache.insert(key, description.clone());
        Ok(description)
    }

    /// A document's title, or else the start of its text.
    pub fn title(&self, id: DocId) -> Result<String> {
        let packed = self.snapshot.text(id)?;
        match packed.title {
            Some(title) => Ok(title),
            None => Ok(label::lead(&packed.text()?)),
        }
    }

    pub fn headline(&self, id: DocId) -> Result<Headline> {
        Ok(Headline {
            id,
            time: self.card(id)?.time,
            headline: self.title(id)?,
            reprints: self.snapshot.reprints(id).count(),
        })
    }

    pub fn headlines(&self, ids: impl IntoIterator<Item = DocId>) -> Result<Vec<Headline>> {
        ids.into_iter().map(|id| self.headline(id)).collect()
    }

    /// The latest originals among some documents, the newest first.
    pub fn latest<'c>(
        &self,
        documents: impl Iterator<Item = (DocId, &'c Card)>,
        limit: usize,
    ) -> Result<Vec<Headline>> {
        let latest = documents
            .filter(|(_, card)| card.place.duplicate_of.is_none())
            .map(|(id, card)| (card.seconds(), id))
            .k_largest(limit.min(self.snapshot.documents()));
        self.headlines(latest.map(|(_, id)| id))
    }

    /// A granule's children, largest first.
    pub fn children(&self, id: GranuleId) -> Vec<GranuleId> {
        let mut children: Vec<_> =
            self.snapshot.children(id).map(|(id, granule)| (Reverse(granule.size), id)).collect();
        children.sort_unstable();
        children.into_iter().map(|(_, id)| id).collect()
    }
}
