//! An open store together with what is needed to turn its documents into vectors.

use parking_lot::{
    MappedRwLockReadGuard, MappedRwLockWriteGuard, Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard,
};

use super::{query::LabelCache, settings::Shape};
use crate::{
    document::DocId,
    error::{Error, Result},
    store::{Snapshot, Store, Terms},
    vector::Vocabulary,
};

pub(crate) struct Collection {
    pub store: Store,
    pub shape: Shape,
    /// Loaded when first needed, and then kept up by the writer, which may be a batch ahead.
    lexicon: RwLock<Lexicon>,
    pub labels: Mutex<LabelCache>,
}

#[derive(Default)]
struct Lexicon {
    vocabulary: Vocabulary,
    loaded: Loaded,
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
    pub fn new(store: Store, shape: Shape) -> Self {
        Self { store, shape, lexicon: RwLock::default(), labels: Mutex::default() }
    }

    /// The vocabulary, for looking words up. A thread holds one guard at a time.
    pub fn words(&self, snapshot: &Snapshot) -> Result<VocabularyGuard<'_>> {
        self.lexicon(Loaded::Words, || snapshot.vocabulary())
    }

    /// The vocabulary with its document frequencies, for weighing.
    pub fn vocabulary(&self, snapshot: &Snapshot) -> Result<VocabularyGuard<'_>> {
        self.lexicon(Loaded::Frequencies, || counted(snapshot, |_, _, _| ()))
    }

    fn lexicon(
        &self,
        wanted: Loaded,
        load: impl FnOnce() -> Result<Vocabulary>,
    ) -> Result<VocabularyGuard<'_>> {
        if self.lexicon.read().loaded < wanted {
            let mut lexicon = self.lexicon.write();
            if lexicon.loaded < wanted {
                *lexicon = Lexicon { vocabulary: load()?, loaded: wanted };
            }
        }
        Ok(self.loaded_vocabulary())
    }

    /// Loads the vocabulary afresh for a new writer, which sees each document's terms on the way,
    /// and whether it is an original.
    pub fn reload_vocabulary(
        &self,
        snapshot: &Snapshot,
        visit: impl FnMut(DocId, bool, &Terms),
    ) -> Result<()> {
        let vocabulary = counted(snapshot, visit)?;
        *self.lexicon.write() = Lexicon { vocabulary, loaded: Loaded::Frequencies };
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
}

/// Reprints are not counted, so that they do not distort the weights.
fn counted(snapshot: &Snapshot, mut visit: impl FnMut(DocId, bool, &Terms)) -> Result<Vocabulary> {
    let mut vocabulary = snapshot.vocabulary()?;
    snapshot.for_each_terms(|id, terms| {
        let card = snapshot
            .card(id)
            .ok_or_else(|| Error::Damaged(format!("{id} has terms but no card")))?;
        let original = card.place.duplicate_of.is_none();
        if original {
            vocabulary.count(&terms.counts()?);
        }
        visit(id, original, &terms);
        Ok(())
    })?;
    Ok(vocabulary)
}
