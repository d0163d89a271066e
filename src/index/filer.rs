//! The tree in memory, and the steps that put a batch's documents into it and take them out.

use std::{sync::Arc, thread};

use parking_lot::RwLock;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Collection, identities::Identities, tombstones::Tombstones};
use crate::{
    document::{DocId, Document, GranuleId, now},
    error::{Error, Result},
    store::{Batch, Identity, PackedText, Snapshot, Tombstone},
    text::Fingerprint,
    tree::{Former, Member, Scratch, Tree},
    vector::{Counts, Reprints, Vector},
};

/// The documents that one thread weighs at the least.
const SHARE: usize = 64;

/// Maps on all cores, some at a time, so that old vectors and new are never all in memory together.
fn in_parallel<T: Sync, U: Send>(
    items: &[T],
    map: impl Fn(&T) -> U + Sync,
) -> impl Iterator<Item = U> {
    items
        .chunks(64 * SHARE)
        .flat_map(move |some| some.par_iter().with_min_len(SHARE).map(&map).collect::<Vec<_>>())
}

/// A document on its way into the tree.
pub struct Arrival {
    pub id: DocId,
    pub cause: Cause,
    pub time: Option<i64>,
    pub identity: Identity,
    pub fingerprint: Fingerprint,
    pub counts: Counts,
    pub text: PackedText,
    /// Where it was, if it has been in the tree before.
    pub former: Option<Former>,
    pub boilerplate: bool,
    /// The document that it is a reprint of.
    pub original: Option<DocId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Added,
    Edited,
    /// It is as it was, but may no longer be a reprint, or may have become one.
    Refolded {
        unfolded: Option<bool>,
    },
}

/// Why a committed document leaves the tree.
pub enum Departure {
    /// It is among the arrivals too.
    Replaced,
    /// It may return. This is its [`Tombstone::origin`].
    Vanished(Vec<u32>),
    Erased,
}

impl Arrival {
    pub fn stored(snapshot: &Snapshot, id: DocId, unfolded: Option<bool>) -> Result<Self> {
        let terms = snapshot.terms(id)?;
        Ok(Self {
            id,
            cause: Cause::Refolded { unfolded },
            time: snapshot.doc(id).and_then(|doc| doc.seconds()),
            counts: terms.counts()?,
            identity: terms.identity,
            fingerprint: terms.fingerprint,
            text: snapshot.text(id)?,
            former: None,
            boilerplate: false,
            original: None,
        })
    }
}

/// What a document would come to, were it filed.
pub struct Forecast {
    pub granule: GranuleId,
    /// A granule would be made for it, below that one.
    pub new_granule: bool,
    pub duplicate_of: Option<DocId>,
    pub vector: Vector,
}

/// Everything here is worked out from the stored term counts, without segmenting anything.
pub struct Filer {
    pub tree: Tree,
    pub scratch: Scratch,
    pub identities: Arc<RwLock<Identities>>,
    pub tombstones: Tombstones,
    pub(super) reprints: Reprints,
    /// The documents that are filed by their headlines.
    pub(super) boilerplate: FxHashSet<DocId>,
}

impl Filer {
    /// Fails if any page of the store is bad, since a commit could then be lost half way.
    pub fn load(collection: &Collection) -> Result<Self> {
        let snapshot = collection.store.read()?;
        thread::scope(|scope| {
            let verified = scope.spawn(|| collection.store.verify_once());
            let filer = Self::from_snapshot(collection, &snapshot);
            verified.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause)).and(filer)
        })
    }

    fn from_snapshot(collection: &Collection, snapshot: &Snapshot) -> Result<Self> {
        let (mut reprints, mut identities) = (Reprints::default(), Identities::default());
        collection.reload_vocabulary(snapshot, |id, doc, terms| {
            identities.insert(id, terms.identity, doc.file.is_some());
            if doc.place.duplicate_of.is_none() {
                reprints.insert(id, &terms.fingerprint);
            }
        })?;
        let vocabulary = collection.loaded_vocabulary();
        let vocabulary = &*vocabulary;
        let docs = Vec::from_iter(snapshot.docs());
        let members = in_parallel(&docs, |&(id, doc)| {
            let vector = match doc.place.duplicate_of {
                None => vocabulary.for_filing(&collection.vector(vocabulary, snapshot, id)?),
                Some(_) => Vector::default(),
            };
            Ok::<_, Error>(Member { id, time: doc.seconds(), vector, place: doc.place })
        });
        let (params, state) = (collection.config.params, snapshot.meta.tree.clone());
        let tree = itertools::process_results(members, |members| {
            Tree::restore(params, state, snapshot.whole_tree(), members)
        })?;
        Ok(Self {
            tree: tree.map_err(Error::Damaged)?,
            scratch: Scratch::default(),
            identities: Arc::new(identities.into()),
            tombstones: Tombstones::load(snapshot)?,
            reprints,
            boilerplate: snapshot
                .docs()
                .filter(|(_, doc)| doc.boilerplate)
                .map(|(id, _)| id)
                .collect(),
        })
    }

    /// Takes committed documents out of the tree and the frequencies. The reprints of an edited text
    /// join the arrivals, to be compared with its new version.
    pub fn withdraw(
        &mut self,
        (collection, snapshot, batch): (&Collection, &Snapshot, &mut Batch),
        mut departures: Vec<(DocId, Departure)>,
        arrivals: &mut Vec<Arrival>,
    ) -> Result<()> {
        let leaving: FxHashSet<DocId> = departures.iter().map(|(id, _)| *id).collect();
        let edited = departures.iter().filter(|(_, why)| matches!(why, Departure::Replaced));
        let reprints: Vec<_> = edited.flat_map(|(id, _)| self.tree.reprints_of(*id)).collect();
        for id in reprints.into_iter().filter(|id| !leaving.contains(id)) {
            arrivals.push(Arrival::stored(snapshot, id, None)?);
            departures.push((id, Departure::Replaced));
        }
        // Reprints first, or each in turn would be made the original.
        departures
            .sort_by_key(|(id, _)| snapshot.doc(*id).map(|doc| doc.place.duplicate_of.is_none()));
        let mut formers = FxHashMap::default();
        for (id, why) in departures {
            let (Some(former), Some(doc)) = (self.tree.former(id), snapshot.doc(id)) else {
                continue;
            };
            let terms = snapshot.terms(id)?;
            self.boilerplate.remove(&id);
            if former.place.duplicate_of.is_none() {
                self.reprints.remove(id);
                collection.vocabulary_mut().discount(&terms.counts()?, doc.seconds());
            }
            if let Some(heir) = self.tree.remove(id) {
                let terms = snapshot.terms(heir)?;
                self.reprints.insert(heir, &terms.fingerprint);
                collection
                    .vocabulary_mut()
                    .count(&terms.counts()?, snapshot.doc(heir).and_then(|doc| doc.seconds()));
            }
            match why {
                Departure::Replaced => _ = formers.insert(id, former),
                Departure::Vanished(origin) => {
                    let tombstone = Tombstone {
                        removed: now(),
                        arrived: doc.arrived,
                        identity: terms.identity,
                        fingerprint: terms.fingerprint,
                        origin,
                        former: Former { vector: Vector::default(), ..former },
                    };
                    self.tombstones.add(id, tombstone, &mut self.tree, batch);
                }
                Departure::Erased => {}
            }
        }
        for arrival in arrivals {
            arrival.former = arrival.former.take().or(formers.remove(&arrival.id));
            if let Cause::Refolded { unfolded: Some(unfolded) } = arrival.cause {
                arrival.former = Some(Former::default());
                arrival.former.iter_mut().for_each(|former| former.place.unfolded = unfolded);
            }
        }
        Ok(())
    }

    /// Files committed documents again, by their headlines.
    pub fn file_by_headline(
        &mut self,
        collection: &Collection,
        snapshot: &Snapshot,
        ids: &[DocId],
    ) -> Result<()> {
        for &id in ids {
            let vocabulary = collection.loaded_vocabulary();
            let vector =
                vocabulary.for_filing(&collection.headline_vector(&vocabulary, snapshot, id)?);
            self.tree.revise(&mut self.scratch, id, vector);
        }
        Ok(())
    }

    /// Files documents one at a time. They have all been counted first, for better weights.
    pub fn admit(&mut self, collection: &Collection, arrivals: &[Arrival]) {
        let (vocabulary, Self { tree, scratch, .. }) = (collection.loaded_vocabulary(), self);
        let vocabulary = &*vocabulary;
        let weigh = |Arrival { time, counts, boilerplate, .. }: &Arrival| {
            vocabulary.for_filing(&collection.weigh(vocabulary, counts, *time, *boilerplate))
        };
        let vectors = Vec::from_iter(in_parallel(arrivals, weigh));
        for (Arrival { id, time, former, original, .. }, vector) in arrivals.iter().zip(vectors) {
            match (*original, former) {
                (Some(original), Some(former)) => tree.insert_reprint(*id, *time, original, former),
                (Some(original), None) => {
                    tree.insert_reprint(*id, *time, original, &Former::default())
                }
                (None, Some(former)) => tree.reinsert(scratch, *id, *time, vector, former),
                (None, None) => tree.insert(scratch, *id, *time, vector),
            }
        }
    }

    /// Weighs every original by today's frequencies. The snapshot lacks the arrivals, and does not
    /// yet know those `exposed` as boilerplate.
    pub fn reweigh(
        &mut self,
        collection: &Collection,
        snapshot: &Snapshot,
        arrivals: &[Arrival],
        exposed: &[DocId],
    ) -> Result<()> {
        let vocabulary = collection.loaded_vocabulary();
        let fresh: FxHashMap<DocId, &Arrival> =
            arrivals.iter().map(|arrival| (arrival.id, arrival)).collect();
        let vocabulary = &*vocabulary;
        let weigh = |&id: &DocId| {
            let words = match fresh.get(&id) {
                Some(new) => collection.weigh(vocabulary, &new.counts, new.time, new.boilerplate),
                None if exposed.contains(&id) => {
                    collection.headline_vector(vocabulary, snapshot, id)?
                }
                None => collection.vector(vocabulary, snapshot, id)?,
            };
            Ok((id, vocabulary.for_filing(&words)))
        };
        let ids = Vec::from_iter(self.tree.originals());
        let vectors = in_parallel(&ids, weigh);
        itertools::process_results(vectors, |vectors| self.tree.reweigh(&mut self.scratch, vectors))
    }

    /// Where a document would be filed. Nothing changes.
    pub fn forecast(
        &self,
        collection: &Collection,
        scratch: &mut Scratch,
        document: &Document,
    ) -> Result<Forecast> {
        let analysis =
            collection.config.analyzer.analyze(document.title.as_deref(), &document.text);
        let read = |id| self.dated(id, collection.store.read()?.text(id)?);
        let sketch = (Identity::of(document), &analysis.fingerprint);
        let verdict = self.judge(sketch, || Ok(document.clone()), |_| true, read)?;
        let vocabulary = collection.loaded_vocabulary();
        let (counts, duplicate_of) = (vocabulary.lookup(&analysis), verdict.original);
        let counts = if verdict.boilerplate.is_empty() { counts } else { counts.headline() };
        let time = document.time.map(|time| time.seconds);
        let vector = vocabulary.weigh_uncounted(&counts, time, &collection.config.weights);
        let (granule, new_granule) = match duplicate_of {
            Some(original) => self.tree.locate_reprint(original),
            None => self.tree.locate(scratch, time, vocabulary.for_filing(&vector)),
        };
        Ok(Forecast { granule, new_granule, duplicate_of, vector })
    }
}
