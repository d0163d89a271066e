//! An open store together with what is needed to turn its documents into vectors.

use std::sync::Arc;

use parking_lot::{
    MappedRwLockReadGuard, MappedRwLockWriteGuard, Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard,
};
use rustc_hash::FxHashMap;

use super::pipeline;
use crate::{
    document::{DocId, GranuleId},
    error::{Error, Result},
    label::Description,
    settings::{IndexConfig, Staleness},
    store::{Batch, DocMeta, Snapshot, Store, Terms},
    vector::{Counts, TermId, Vector, Vocabulary},
};

pub(crate) struct Collection {
    pub store: Store,
    pub config: IndexConfig,
    /// The store was made otherwise than `config` says, and is to be rewritten.
    pub stale: bool,
    /// Loaded when first needed, and then kept up by the writer, which may be a batch ahead.
    lexicon: RwLock<Lexicon>,
    /// By a hash of all that each was made from.
    pub labels: Mutex<FxHashMap<u64, Arc<Description>>>,
}

#[derive(Default)]
struct Lexicon {
    vocabulary: Vocabulary,
    loaded: Loaded,
    /// How many of its words are in a batch or the store.
    saved: TermId,
}

impl Lexicon {
    fn new(vocabulary: Vocabulary, loaded: Loaded) -> Self {
        Self { saved: vocabulary.len() as TermId, vocabulary, loaded }
    }
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Loaded {
    #[default]
    Nothing,
    Words,
    /// The document frequencies too, which takes a pass over every document's terms.
    Frequencies,
}

pub(crate) type VocabularyGuard<'a> = MappedRwLockReadGuard<'a, Vocabulary>;

impl Collection {
    pub fn new(store: Store, config: IndexConfig) -> Result<Self> {
        let snapshot = store.read()?;
        let stale = config.staleness(&snapshot.meta.built) != Staleness::Current;
        // They can be made again, and damage is for a command that needs the bad page to report.
        let labels = snapshot.labels().unwrap_or_default().into_iter();
        let labels = Mutex::new(labels.map(|(key, label)| (key, Arc::new(label))).collect());
        drop(snapshot);
        Ok(Self { store, config, stale, lexicon: RwLock::default(), labels })
    }

    /// A document's vector, by today's frequencies.
    pub fn weigh(
        &self,
        vocabulary: &Vocabulary,
        counts: &Counts,
        time: Option<i64>,
        boilerplate: bool,
    ) -> Vector {
        match boilerplate {
            true => vocabulary.weigh(&counts.headline(), time, &self.config.weights),
            false => vocabulary.weigh(counts, time, &self.config.weights),
        }
    }

    /// The same for a stored document.
    pub fn vector(
        &self,
        vocabulary: &Vocabulary,
        snapshot: &Snapshot,
        id: DocId,
    ) -> Result<Vector> {
        let doc = snapshot.doc(id).copied().unwrap_or_default();
        Ok(self.weigh(vocabulary, &snapshot.terms(id)?.counts()?, doc.seconds(), doc.boilerplate))
    }

    /// The same for one whose text has just proved to be boilerplate.
    pub fn headline_vector(
        &self,
        vocabulary: &Vocabulary,
        snapshot: &Snapshot,
        id: DocId,
    ) -> Result<Vector> {
        let time = snapshot.doc(id).and_then(|doc| doc.seconds());
        Ok(self.weigh(vocabulary, &snapshot.terms(id)?.counts()?, time, true))
    }

    /// Puts the words that are new into a batch.
    pub fn save_words(&self, batch: &mut Batch) {
        // Taking the lock to write would make queries wait, so only where there is a need.
        let unsaved = |lexicon: &Lexicon| lexicon.saved < lexicon.vocabulary.len() as TermId;
        if unsaved(&self.lexicon.read()) {
            let Lexicon { vocabulary, saved, .. } = &mut *self.lexicon.write();
            batch.put_words(vocabulary, std::mem::replace(saved, vocabulary.len() as TermId));
        }
    }

    /// The vocabulary, for looking words up. A thread holds one guard at a time, and briefly.
    pub fn words(&self, snapshot: &Snapshot) -> Result<VocabularyGuard<'_>> {
        self.lexicon(Loaded::Words, || snapshot.vocabulary())
    }

    /// The vocabulary with its document frequencies, for weighing.
    pub fn vocabulary(&self, snapshot: &Snapshot) -> Result<VocabularyGuard<'_>> {
        self.lexicon(Loaded::Frequencies, || self.counted(snapshot, |_, _, _| ()))
    }

    fn lexicon(
        &self,
        wanted: Loaded,
        load: impl FnOnce() -> Result<Vocabulary>,
    ) -> Result<VocabularyGuard<'_>> {
        if self.lexicon.read().loaded < wanted {
            let mut lexicon = self.lexicon.write();
            if lexicon.loaded < wanted {
                *lexicon = Lexicon::new(load()?, wanted);
            }
        }
        Ok(self.loaded_vocabulary())
    }

    /// Loads the vocabulary afresh for a new writer, which sees each document's terms on the way.
    pub fn reload_vocabulary(
        &self,
        snapshot: &Snapshot,
        visit: impl FnMut(DocId, &DocMeta, &Terms),
    ) -> Result<()> {
        let vocabulary = self.counted(snapshot, visit)?;
        *self.lexicon.write() = Lexicon::new(vocabulary, Loaded::Frequencies);
        Ok(())
    }

    /// For the writer, after [`Self::reload_vocabulary`].
    pub fn loaded_vocabulary(&self) -> VocabularyGuard<'_> {
        RwLockReadGuard::map(self.lexicon.read(), |lexicon| &lexicon.vocabulary)
    }

    /// The same, to change. Queries wait while this is held.
    pub fn vocabulary_mut(&self) -> MappedRwLockWriteGuard<'_, Vocabulary> {
        RwLockWriteGuard::map(self.lexicon.write(), |lexicon| &mut lexicon.vocabulary)
    }

    /// Reprints are not counted, so that they do not distort the weights.
    fn counted(
        &self,
        snapshot: &Snapshot,
        mut visit: impl FnMut(DocId, &DocMeta, &Terms),
    ) -> Result<Vocabulary> {
        // Whoever weighs goes on to segment, or to make labels. If the store is in Chinese, that loads the dictionary.
        if let Some(root) = snapshot.granule(GranuleId::ROOT) {
            let (analyzer, sample) = (self.config.analyzer.clone(), root.keywords.concat());
            std::thread::spawn(move || analyzer.words(&sample).len());
        }
        let mut vocabulary = snapshot.vocabulary()?;
        pipeline::ordered(
            1,
            |submit| {
                let mut jobs = pipeline::Jobs::new(submit);
                snapshot.for_each_terms(|id, terms| jobs.push((id, terms), 0))?;
                jobs.flush()
            },
            |job| Vec::from_iter(job.into_iter().map(|(id, terms)| (id, terms.counts(), terms))),
            |job| {
                for (id, counts, terms) in job {
                    let doc = snapshot
                        .doc(id)
                        .ok_or_else(|| Error::Damaged(format!("{id} has terms but no metadata")))?;
                    if doc.place.duplicate_of.is_none() {
                        vocabulary.count(&counts?, doc.seconds());
                    }
                    visit(id, doc, &terms);
                }
                Ok(())
            },
        )?;
        Ok(vocabulary)
    }
}
