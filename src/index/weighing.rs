//! Documents' vectors by today's frequencies, without what their outlets put on everything.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Collection, collection::in_parallel};
use crate::{
    cache::loaded,
    document::{DocId, Document},
    store::{Batch, Link},
    text::{self, Fingerprint},
    tuning::{INDEX_PAGE, TEMPLATE_REPEATS},
    vector::{Counts, Vector, Vocabulary},
};

/// The stored documents that are weighed at a time.
pub(super) const WEIGHED_AT_ONCE: usize = 4096;

/// Whether the [passage](text::passages) with this key is part of its outlet's template.
pub(crate) fn is_template(holders: impl Iterator<Item = u32>) -> bool {
    holders.take(TEMPLATE_REPEATS).count() == TEMPLATE_REPEATS
}

/// What is weighed of a document.
pub(super) struct Weighable<'a> {
    pub counts: &'a Counts,
    pub fingerprint: &'a Fingerprint,
    pub time: Option<i64>,
    pub boilerplate: bool,
}

pub(super) struct Scales<'a> {
    collection: &'a Collection,
    batch: &'a Batch,
    vocabulary: &'a Vocabulary,
    /// The terms of the passages that are known to be of a template.
    templates: Mutex<FxHashMap<u32, Arc<Counts>>>,
}

impl<'a> Scales<'a> {
    pub fn new(collection: &'a Collection, batch: &'a Batch, vocabulary: &'a Vocabulary) -> Self {
        Self { collection, batch, vocabulary, templates: Mutex::default() }
    }

    /// The counts by which a document is filed. It is `read` only for a passage that is new here.
    pub fn telling(&self, text: &Weighable, read: impl Fn() -> Document) -> Counts {
        let mut counts =
            if text.boilerplate { text.counts.headline() } else { text.counts.clone() };
        for &key in &text.fingerprint.passages {
            let known = self.templates.lock().get(&key).cloned();
            if let Some(template) = known.or_else(|| self.template(key, &read)) {
                self.vocabulary.take_out(&mut counts, &template, text.time);
                if counts.iter().count() < INDEX_PAGE {
                    return Counts::default();
                }
            }
        }
        counts
    }

    fn template(&self, key: u32, read: impl Fn() -> Document) -> Option<Arc<Counts>> {
        let document = is_template(self.batch.linked(Link::Wording(key))).then(read)?;
        let passage = text::passages(&document).into_iter().find(|passage| passage.key == key)?;
        let analysis = self.collection.config.analyzer.analyze(Some(passage.title), passage.text);
        let counts = Arc::new(self.vocabulary.lookup(&analysis));
        self.templates.lock().insert(key, counts.clone());
        Some(counts)
    }

    /// The words of a document that the batch has.
    pub fn weigh(&self, id: DocId, text: &Weighable) -> Vector {
        let counts = self.telling(text, || loaded(self.batch.document(id)));
        self.vocabulary.weigh(&counts, text.time, &self.collection.config.weights)
    }
}

/// Stored documents' vectors, on all cores. `finish` is given each one's words.
pub(crate) fn vectors(
    (collection, batch): (&Collection, &Batch),
    vocabulary: &mut Vocabulary,
    ids: &[DocId],
    finish: fn(&Vocabulary, &Vector) -> Vector,
) -> impl Iterator<Item = (DocId, Vector)> {
    ids.chunks(WEIGHED_AT_ONCE).flat_map(move |ids| {
        let read = |&id: &DocId| {
            let terms = loaded(batch.terms(id));
            (id, batch.doc(id).unwrap_or_default(), loaded(terms.counts()), terms.fingerprint)
        };
        let documents = in_parallel(ids, read);
        documents.iter().for_each(|(_, doc, counts, _)| vocabulary.prepare(counts, doc.seconds()));
        let scales = Scales::new(collection, batch, vocabulary);
        in_parallel(&documents, |(id, doc, counts, fingerprint)| {
            let (time, boilerplate) = (doc.seconds(), doc.boilerplate);
            let words = scales.weigh(*id, &Weighable { counts, fingerprint, time, boilerplate });
            (*id, finish(scales.vocabulary, &words))
        })
    })
}
