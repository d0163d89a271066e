//! The tree in memory, and the steps that put a batch's documents into it and take them out.

use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::collection::Collection;
use crate::{
    document::DocId,
    error::{Error, Result},
    store::{Identity, Snapshot},
    text::Fingerprint,
    tree::{Member, Tree},
    vector::{Counts, Reprints, TermId, Vector},
};

/// For each text's hash, a document that has it.
pub type KnownTexts = RwLock<FxHashMap<u64, DocId>>;

#[derive(Clone, Copy)]
struct Entry {
    identity: Identity,
    /// Not a reprint, and so counted in the document frequencies.
    original: bool,
}

/// A document on its way into the tree.
pub struct Arrival {
    pub id: DocId,
    pub time: Option<i64>,
    pub identity: Identity,
    pub fingerprint: Fingerprint,
}

/// Everything here is worked out from the stored term counts, without segmenting anything.
pub struct Filer {
    pub tree: Tree,
    reprints: Reprints,
    /// By document id.
    entries: Vec<Option<Entry>>,
    pub known: Arc<KnownTexts>,
    /// The documents that a program added, by their keys' hashes.
    pub keyed: FxHashMap<u64, DocId>,
    /// The vocabulary's length at the last commit.
    pub saved_words: TermId,
}

impl Filer {
    pub fn load(collection: &Collection) -> Result<Self> {
        let snapshot = collection.store.read()?;
        let (mut reprints, mut known, mut keyed) =
            (Reprints::default(), FxHashMap::default(), FxHashMap::default());
        let mut entries = vec![None; snapshot.meta.last_document as usize + 1];
        collection.reload_vocabulary(&snapshot, |id, original, terms| {
            set(&mut entries, id, Some(Entry { identity: terms.identity, original }));
            known.insert(terms.identity.content, id);
            if original {
                reprints.insert(id, &terms.fingerprint);
            }
            if snapshot.card(id).is_some_and(|card| card.file.is_none()) {
                keyed.extend(terms.identity.key.map(|key| (key, id)));
            }
        })?;

        let vocabulary = collection.vocabulary(&snapshot)?;
        let members = snapshot.cards().map(|(id, card)| {
            let vector = match card.place.duplicate_of {
                None => vocabulary.weigh(&snapshot.terms(id)?.counts()?, &collection.shape.weights),
                Some(_) => Vector::default(),
            };
            Ok(Member { id, time: card.seconds(), vector, place: card.place })
        });
        let (params, state) = (collection.shape.params, snapshot.meta.tree.clone());
        let tree = itertools::process_results(members, |members| {
            Tree::restore(params, state, snapshot.whole_tree(), members)
        });
        let tree = tree.and_then(|tree| tree.map_err(Error::Damaged))?;
        Ok(Self {
            tree,
            reprints,
            entries,
            known: Arc::new(known.into()),
            keyed,
            saved_words: vocabulary.len() as TermId,
        })
    }

    pub fn identity(&self, id: DocId) -> Option<Identity> {
        self.entry(id).map(|entry| entry.identity)
    }

    fn entry(&self, id: DocId) -> Option<Entry> {
        *self.entries.get(id.index())?
    }

    fn is_original(&self, id: DocId) -> bool {
        self.entry(id).is_some_and(|entry| entry.original)
    }

    /// Takes committed documents out of the tree and the frequencies.
    pub fn withdraw(
        &mut self,
        collection: &Collection,
        snapshot: &Snapshot,
        mut ids: Vec<DocId>,
    ) -> Result<()> {
        // Reprints first, or each in turn would be made the original.
        ids.sort_by_key(|id| self.is_original(*id));
        for id in ids {
            let Some(entry) = self.entries.get_mut(id.index()).and_then(Option::take) else {
                continue;
            };
            if self.known.read().get(&entry.identity.content) == Some(&id) {
                let copy = snapshot.card(id).and_then(|card| card.place.duplicate_of);
                match copy.filter(|copy| {
                    self.identity(*copy)
                        .is_some_and(|other| other.content == entry.identity.content)
                }) {
                    Some(copy) => self.known.write().insert(entry.identity.content, copy),
                    None => self.known.write().remove(&entry.identity.content),
                };
            }
            if entry.original {
                let terms = snapshot.terms(id)?;
                self.reprints.remove(id, &terms.fingerprint);
                collection.vocabulary_mut().discount(&terms.counts()?);
            }
            if let Some(heir) = self.tree.remove(id) {
                let terms = snapshot.terms(heir)?;
                self.reprints.insert(heir, &terms.fingerprint);
                collection.vocabulary_mut().count(&terms.counts()?);
                self.known.write().insert(terms.identity.content, heir);
                set(
                    &mut self.entries,
                    heir,
                    Some(Entry { identity: terms.identity, original: true }),
                );
            }
        }
        Ok(())
    }

    /// Files documents one at a time, having first counted them all, for better weights.
    pub fn admit(
        &mut self,
        collection: &Collection,
        arrivals: &[Arrival],
        counts: &[(DocId, Counts)],
    ) {
        let mut originals = Vec::with_capacity(arrivals.len());
        for (arrival, (_, counts)) in arrivals.iter().zip(counts) {
            let original = self.reprints.find(&arrival.fingerprint);
            if original.is_none() {
                self.reprints.insert(arrival.id, &arrival.fingerprint);
                collection.vocabulary_mut().count(counts);
            }
            set(
                &mut self.entries,
                arrival.id,
                Some(Entry { identity: arrival.identity, original: original.is_none() }),
            );
            originals.push(original);
        }
        let (vocabulary, weights) = (collection.loaded_vocabulary(), &collection.shape.weights);
        for ((arrival, (_, counts)), original) in arrivals.iter().zip(counts).zip(originals) {
            match original {
                Some(original) => self.tree.insert_reprint(arrival.id, arrival.time, original),
                None => {
                    self.tree.insert(arrival.id, arrival.time, vocabulary.weigh(counts, weights))
                }
            }
        }
    }

    /// Weighs every original by today's frequencies. `counts` are those that are not yet committed.
    pub fn reweigh(
        &mut self,
        collection: &Collection,
        snapshot: &Snapshot,
        counts: &[(DocId, Counts)],
    ) -> Result<()> {
        let (vocabulary, weights) = (collection.loaded_vocabulary(), &collection.shape.weights);
        let fresh: FxHashMap<DocId, &Counts> =
            counts.iter().map(|(id, counts)| (*id, counts)).collect();
        let originals = (0..)
            .map(DocId)
            .zip(&self.entries)
            .filter(|(_, entry)| entry.is_some_and(|entry| entry.original));
        let vectors = originals.map(|(id, _)| match fresh.get(&id) {
            Some(counts) => Ok::<_, Error>((id, vocabulary.weigh(counts, weights))),
            None => Ok((id, vocabulary.weigh(&snapshot.terms(id)?.counts()?, weights))),
        });
        itertools::process_results(vectors, |vectors| self.tree.reweigh(vectors))
    }
}

fn set(entries: &mut Vec<Option<Entry>>, id: DocId, entry: Option<Entry>) {
    entries.resize(entries.len().max(id.index() + 1), None);
    entries[id.index()] = entry;
}
