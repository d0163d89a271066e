//! Granules' labels, which a query makes if they are not stored, and caches.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::View;
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    label::{self, Description},
    tree::Granule,
};

const CACHED_LABELS: usize = 20_000;

/// What a granule with reports in both languages is called in each.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Labels {
    /// In Chinese.
    pub zh: String,
    /// In English.
    pub en: String,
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
        self.label_from(id, granule, &granule.keywords, &granule.exemplars)
    }

    fn label_from(
        &self,
        id: GranuleId,
        granule: &Granule,
        terms: &[String],
        samples: &[DocId],
    ) -> Result<String> {
        let phrases = match granule.kind.is_event() {
            true => String::new(),
            false => self.describe(Some(id), terms, samples)?.label.clone(),
        };
        match samples.first() {
            Some(centre) if phrases.is_empty() => self.title(*centre),
            None if granule.size == 0 => Ok("(empty)".into()),
            _ => Ok(phrases),
        }
    }

    /// Of a live granule that has both languages, and no name.
    pub fn labels(&self, id: GranuleId) -> Result<Option<Labels>> {
        let granule = self
            .snapshot
            .granule(id)
            .filter(|granule| id != GranuleId::ROOT && granule.name.is_none());
        let Some((granule, second)) = granule.and_then(|own| Some((own, own.second.as_ref()?)))
        else {
            return Ok(None);
        };
        let (first, other) =
            (self.label(id)?, self.label_from(id, granule, &second.keywords, &second.exemplars)?);
        let (zh, en) = if second.chinese { (other, first) } else { (first, other) };
        Ok(Some(Labels { zh, en }))
    }

    pub fn description(&self, id: GranuleId, granule: &Granule) -> Result<Arc<Description>> {
        self.describe(Some(id), &granule.keywords, &granule.exemplars)
    }

    /// Some terms as the whole phrases that some documents write them in. They may be those `of` a granule.
    pub fn describe(
        &self,
        of: Option<GranuleId>,
        terms: &[String],
        samples: &[DocId],
    ) -> Result<Arc<Description>> {
        let commits = self.snapshot.with_meta(samples.iter().copied()).map(|(_, doc)| doc.commit);
        let own = of.and_then(|id| Some(self.snapshot.granule(id)?.version(id)));
        let key = label::key(terms, samples, own.unwrap_or_else(|| !commits.sum::<u64>()));
        if let Some(cached) = self.collection.labels.lock().get(&key) {
            return Ok(cached.clone());
        }
        // It can be made again, so damage to it is harmless.
        let stored =
            of.and_then(|id| self.snapshot.label(id).ok()?).filter(|stored| stored.0 == key);
        let description = Arc::new(match stored {
            Some((_, stored)) => stored,
            None => {
                let analyzer = &self.collection.config.analyzer;
                label::describe_stored(analyzer, (terms, samples), |id| self.document(id))?
            }
        });
        let mut cache = self.collection.labels.lock();
        if cache.len() >= CACHED_LABELS {
            cache.clear();
        }
        cache.insert(key, description.clone());
        Ok(description)
    }
}
