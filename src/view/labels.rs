//! Granules' labels, which are made when first asked for, and cached.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::View;
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    index::Indexer,
    label::{self, Description},
    store,
    tree::Granule,
};

const CACHED_LABELS: usize = 20_000;
/// The children of each top-level theme that one screen of the tree may show.
const ON_SCREEN: usize = 2;
/// The top-level granules that it may show.
const TOP_LEVEL: usize = 40;

/// What a granule with reports in both languages is called in each.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Labels {
    /// In Chinese.
    pub zh: String,
    /// In English.
    pub en: String,
}

impl Indexer {
    /// Stores the labels of the top of the tree, so that showing it needs no dictionary.
    pub fn save_labels(&self) -> Result<()> {
        self.write(|writer| {
            let labels = writer.collection.view(|view| {
                let with_children = |id| view.children(id).into_iter().take(ON_SCREEN).chain([id]);
                let ids = view
                    .children(GranuleId::ROOT)
                    .into_iter()
                    .take(TOP_LEVEL)
                    .flat_map(with_children);
                let granules = ids.filter_map(|id| view.snapshot.granule(id));
                let granules: Vec<_> =
                    granules.filter(|granule| !granule.kind.is_event()).collect();
                let describe = |granule: &Granule| {
                    let key = view.label_key(&granule.keywords, &granule.exemplars);
                    Ok((key, Description::clone(&*view.description(granule)?)))
                };
                granules.into_par_iter().map(describe).collect()
            })?;
            writer.collection.store.save_labels(labels)
        })
    }
}

impl View<'_> {
    /// Of a live granule.
    pub fn label(&self, id: GranuleId) -> Result<String> {
        if let Some(known) = self.labels.lock().get(&id) {
            return Ok(known.clone());
        }
        let label = self.make_label(id)?;
        self.labels.lock().insert(id, label.clone());
        Ok(label)
    }

    /// Makes many labels on all cores, ahead of need.
    pub fn prepare_labels(&self, ids: Vec<GranuleId>) -> Result<()> {
        ids.into_par_iter().try_for_each(|id| self.label(id).map(drop))
    }

    fn make_label(&self, id: GranuleId) -> Result<String> {
        let Some(granule) = self.snapshot.granule(id).filter(|_| id != GranuleId::ROOT) else {
            return Ok("All documents".into());
        };
        if let Some(name) = &granule.name {
            return Ok(name.clone());
        }
        self.label_from(granule, &granule.keywords, &granule.exemplars)
    }

    fn label_from(&self, granule: &Granule, terms: &[String], samples: &[DocId]) -> Result<String> {
        let phrases = match granule.kind.is_event() {
            true => String::new(),
            false => self.describe(terms, samples)?.label.clone(),
        };
        match samples.first() {
            Some(centre) if phrases.is_empty() => self.title(*centre),
            None if granule.size == 0 => Ok("(empty)".into()),
            _ => Ok(phrases),
        }
    }

    /// Of a live granule that has both languages, and no name.
    pub(super) fn labels(&self, id: GranuleId) -> Result<Option<Labels>> {
        let granule = self
            .snapshot
            .granule(id)
            .filter(|granule| id != GranuleId::ROOT && granule.name.is_none());
        let Some((granule, second)) = granule.and_then(|own| Some((own, own.second.as_ref()?)))
        else {
            return Ok(None);
        };
        let (first, other) =
            (self.label(id)?, self.label_from(granule, &second.keywords, &second.exemplars)?);
        let (zh, en) = if second.chinese { (other, first) } else { (first, other) };
        Ok(Some(Labels { zh, en }))
    }

    pub fn description(&self, granule: &Granule) -> Result<Arc<Description>> {
        self.describe(&granule.keywords, &granule.exemplars)
    }

    /// Some terms as the whole phrases that some documents write them in.
    pub fn describe(&self, terms: &[String], samples: &[DocId]) -> Result<Arc<Description>> {
        let key = self.label_key(terms, samples);
        if let Some(cached) = self.collection.labels.lock().get(&key) {
            return Ok(cached.clone());
        }
        let samples = samples.iter().map(|id| self.document(*id)).collect::<Result<Vec<_>>>()?;
        let description =
            Arc::new(label::describe(&self.collection.config.analyzer, terms, &samples));
        let mut cache = self.collection.labels.lock();
        if cache.len() >= CACHED_LABELS {
            cache.clear();
        }
        cache.insert(key, description.clone());
        Ok(description)
    }

    fn label_key(&self, terms: &[String], samples: &[DocId]) -> u64 {
        let version = |id| (id, self.snapshot.doc(id).map(|doc| doc.commit));
        store::hash_of(&(terms, Vec::from_iter(samples.iter().copied().map(version))))
    }
}
