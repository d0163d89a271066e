//! What a document is like: its nearest documents, and how well granules fit it.

use std::{cmp::Reverse, collections::BinaryHeap};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    document::{DocId, GranuleId},
    error::Result,
    label,
    vector::{TermId, Vector},
    view::{Summary, View},
};

/// A vector's heaviest terms, through whose postings its neighbours are found.
const PROBES: usize = 12;
/// The neighbours whose granules are considered as rivals, and how many rivals are measured.
const NEIGHBOURS: usize = 200;
const RIVALS: usize = 4;
/// A large granule is judged by this many of its documents, evenly spread.
const SAMPLE: usize = 48;
const SHARED_TERMS: usize = 8;

/// Why a document is where it is, by the weights that it was filed with.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Why {
    /// How it fits the granule that holds it; `None` at the root.
    pub home: Option<Fit>,
    /// The best other topic, or theme where no topic is near.
    pub runner_up: Option<Fit>,
    /// Whether a person put it there.
    pub pinned: bool,
    /// The document that a person moved, and that it followed there.
    pub follows: Option<DocId>,
}

/// How a document fits a granule.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    /// The granule.
    pub granule: Summary,
    /// The mean cosine similarity to its other documents, from 0 to 1.
    pub similarity: f32,
    /// The words that add most to that.
    pub shared_terms: Vec<String>,
}

/// A document's vector, with what is needed to compare others with it.
pub(crate) struct Neighbours<'a> {
    pub view: &'a View<'a>,
    pub vector: Vector,
    /// The stored document, or the original of the reprint, that the vector is of.
    pub own: Option<DocId>,
}

/// One term's part in a similarity, and a document that has the term.
type Share = (f32, TermId, DocId);

impl View<'_> {
    pub fn why(&self, id: DocId) -> Result<Why> {
        let (place, own) = (self.doc(id)?.place, Some(self.original(id)));
        let near = Neighbours { view: self, vector: self.vector(id)?, own };
        let path = self.snapshot.path(place.granule);
        let home = path.last().map(|home| near.best_fit(&[*home])).transpose()?.flatten();
        Ok(Why {
            home,
            runner_up: near.best_fit(&near.rivals(&path)?)?,
            pinned: place.pinned,
            follows: place.follows,
        })
    }
}

impl Neighbours<'_> {
    /// Originals that share the vector's heaviest terms, the most promising first.
    pub fn candidates(&self, limit: usize) -> Result<Vec<DocId>> {
        let (snapshot, mut scores) = (&self.view.snapshot, FxHashMap::<DocId, f32>::default());
        for (term, weight) in self.vector.iter().k_largest_by(PROBES, |a, b| a.1.total_cmp(&b.1)) {
            let mut terms = vec![term];
            terms.extend(
                self.view
                    .vocabulary
                    .is_mixed()
                    .then(|| self.view.vocabulary.translations(term))
                    .into_iter()
                    .flatten(),
            );
            for term in terms {
                for (id, frequency) in
                    self.view.frequencies(self.view.vocabulary.word(term), None)?
                {
                    *scores.entry(id).or_default() += weight * (1.0 + frequency.ln());
                }
            }
        }
        // Only the most promising have their metadata read.
        let by_score = scores.into_iter().map(|(id, score)| (score.to_bits(), Reverse(id)));
        let mut heap = BinaryHeap::from_iter(by_score);
        let best = std::iter::from_fn(|| heap.pop()).map(|(bits, id)| (id.0, f32::from_bits(bits)));
        let best = best.filter(|(id, _)| Some(*id) != self.own);
        let best = best.filter_map(|(id, score)| {
            let doc = snapshot.doc(id).filter(|doc| doc.place.duplicate_of.is_none())?;
            Some((id, score / (doc.length.max(1) as f32).sqrt().sqrt()))
        });
        let best = best.take(limit.saturating_mul(2));
        let best = best.sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        Ok(best.take(limit).map(|(id, _)| id).collect())
    }

    /// The topics of the nearest documents, or else their themes, leaving out those on `path`.
    pub fn rivals(&self, path: &[GranuleId]) -> Result<Vec<GranuleId>> {
        let snapshot = &self.view.snapshot;
        let holders = self
            .candidates(NEIGHBOURS)?
            .into_iter()
            .filter_map(|id| Some(snapshot.doc(id)?.place.granule))
            .unique();
        let homes = holders.map(|id| snapshot.topic(id).unwrap_or(id));
        Ok(homes
            .filter(|id| *id != GranuleId::ROOT && !path.contains(id))
            .unique()
            .take(RIVALS)
            .collect())
    }

    /// The one of some granules whose documents are most like the vector.
    pub fn best_fit(&self, granules: &[GranuleId]) -> Result<Option<Fit>> {
        let total = |shares: &[Share]| shares.iter().fold(0.0, |sum: f32, share| sum + share.0);
        let measured =
            granules.iter().map(|id| Ok((*id, self.shares(*id)?))).collect::<Result<Vec<_>>>()?;
        let Some((granule, shares)) =
            measured.into_iter().max_by(|a, b| total(&a.1).total_cmp(&total(&b.1)))
        else {
            return Ok(None);
        };
        let mut shared_terms = Vec::new();
        for (_, term, holder) in shares.iter().take(SHARED_TERMS) {
            let written = |term, id| {
                Ok::<_, crate::Error>(label::written_form(
                    self.view.vocabulary.word(term),
                    &[self.view.document(id)?],
                ))
            };
            // A word that it has only in translation is shown beside its own.
            let own = self
                .vector
                .iter()
                .map(|entry| entry.0)
                .filter(|own| self.view.vocabulary.same_sense(*own, *term))
                .min_by_key(|own| own != term);
            let own = own
                .filter(|own| own != term)
                .zip(self.own)
                .map(|(own, id)| written(own, id))
                .transpose()?
                .flatten();
            shared_terms.extend(
                written(*term, *holder)?.map(|theirs| own.into_iter().chain([theirs]).join(" ≈ ")),
            );
        }
        Ok(Some(Fit {
            granule: self.view.summary(granule)?,
            similarity: total(&shares),
            shared_terms,
        }))
    }

    /// The mean similarity to a granule's documents, term by term, largest first.
    fn shares(&self, granule: GranuleId) -> Result<Vec<Share>> {
        let mut sample = self.view.snapshot.sample(granule, SAMPLE);
        sample.retain(|id| Some(*id) != self.own);
        // In a granule of one text and its reprints, there is nothing else to be like.
        sample.extend(self.own.filter(|_| sample.is_empty()));
        let (ours, mut shares) =
            (FxHashMap::from_iter(self.vector.iter()), FxHashMap::<TermId, Share>::default());
        for id in &sample {
            let other = self.view.vector(*id)?;
            let foreign = other.chinese != self.vector.chinese;
            for (term, theirs) in other.iter() {
                let translated = || {
                    self.vector
                        .iter()
                        .find(|(own, _)| foreign && self.view.vocabulary.same_sense(*own, term))
                };
                if let Some(ours) = ours.get(&term).copied().or_else(|| Some(translated()?.1)) {
                    shares.entry(term).or_insert((0.0, term, *id)).0 +=
                        ours * theirs / sample.len() as f32;
                }
            }
        }
        Ok(shares.into_values().sorted_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1))).collect())
    }
}
