//! The tree and the vocabulary, and the steps that put a batch's documents into them and take them out.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Collection,
    collection::in_parallel,
    folding,
    tombstones::bury,
    weighing::{self, Scales, Weighable},
};
use crate::{
    document::{DocId, Document, GranuleId, now},
    error::Result,
    store::{Batch, Identity, Snapshot, Tombstone},
    text::Fingerprint,
    tree::{Former, Scratch, Tree},
    vector::{Counts, Vector, Vocabulary},
};

/// A document on its way into the tree. The batch has its text.
pub struct Arrival {
    pub id: DocId,
    pub cause: Cause,
    pub time: Option<i64>,
    pub identity: Identity,
    pub fingerprint: Fingerprint,
    pub counts: Counts,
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
    pub fn stored(batch: &Batch, id: DocId, unfolded: Option<bool>) -> Result<Self> {
        let terms = batch.terms(id)?;
        Ok(Self {
            id,
            cause: Cause::Refolded { unfolded },
            time: batch.doc(id).and_then(|doc| doc.seconds()),
            counts: terms.counts()?,
            identity: terms.identity,
            fingerprint: terms.fingerprint,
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

/// It reads the store only as far as it is used, and keeps a bounded part of that in memory.
pub struct Filer {
    pub tree: Tree,
    pub scratch: Scratch,
    pub(super) vocabulary: Vocabulary,
    pub(super) fingerprints: folding::Fingerprints,
}

impl Filer {
    pub fn open(collection: &Collection, batch: &Batch) -> Self {
        Self {
            tree: Tree::open(collection.config.params, batch.meta.tree.clone(), batch.base.clone()),
            scratch: Scratch::default(),
            vocabulary: batch.base.vocabulary(),
            fingerprints: Default::default(),
        }
    }

    /// Reads on from a snapshot that has all that was saved.
    pub fn attach_to(&mut self, snapshot: &Arc<Snapshot>) {
        self.tree.attach_to(snapshot.clone());
        self.vocabulary.attach_to(snapshot.clone());
    }

    /// Counts a text among the originals, or with `false` no longer.
    pub(super) fn enrol(
        &mut self,
        batch: &mut Batch,
        (id, time): (DocId, Option<i64>),
        (counts, fingerprint): (&Counts, &Fingerprint),
        original: bool,
    ) {
        self.fingerprints.index(batch, id, fingerprint, original);
        match original {
            true => self.vocabulary.count(counts, time),
            false => self.vocabulary.discount(counts, time),
        }
    }

    /// Takes committed documents out of the tree and the frequencies. The reprints of an edited text
    /// join the arrivals, to be compared with its new version.
    pub fn withdraw(
        &mut self,
        batch: &mut Batch,
        mut departures: Vec<(DocId, Departure)>,
        arrivals: &mut Vec<Arrival>,
    ) -> Result<()> {
        let before = batch.base.clone();
        let leaving: FxHashSet<DocId> = departures.iter().map(|(id, _)| *id).collect();
        let edited = departures.iter().filter(|(_, why)| matches!(why, Departure::Replaced));
        let reprints: Vec<_> = edited.flat_map(|(id, _)| self.tree.reprints_of(*id)).collect();
        for id in reprints.into_iter().filter(|id| !leaving.contains(id)) {
            arrivals.push(Arrival::stored(batch, id, None)?);
            departures.push((id, Departure::Replaced));
        }
        // Reprints first, or each in turn would be made the original.
        departures.sort_by_key(|(id, _)| self.tree.is_original(*id));
        let mut formers = FxHashMap::default();
        for (id, why) in departures {
            let (Some(former), Some(doc)) = (self.tree.former(id), before.doc(id)) else {
                continue;
            };
            let terms = before.terms(id)?;
            if former.place.duplicate_of.is_none() {
                self.enrol(
                    batch,
                    (id, doc.seconds()),
                    (&terms.counts()?, &terms.fingerprint),
                    false,
                );
            }
            if let Some(heir) = self.tree.remove(id) {
                let (terms, time) = (before.terms(heir)?, self.tree.time(heir));
                self.enrol(batch, (heir, time), (&terms.counts()?, &terms.fingerprint), true);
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
                    bury(id, &tombstone, &mut self.tree, batch);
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

    /// Files documents again whose texts have proved to be boilerplate.
    pub fn file_by_headline(&mut self, collection: &Collection, batch: &Batch, ids: &[DocId]) {
        for (id, vector) in vectors(collection, &mut self.vocabulary, batch, ids) {
            self.tree.revise(&mut self.scratch, id, vector);
        }
    }

    /// Files documents one at a time. They have all been counted first, for better weights.
    pub fn admit(&mut self, collection: &Collection, batch: &Batch, arrivals: &[Arrival]) {
        let Self { tree, scratch, vocabulary, .. } = self;
        let scales = Scales::new(collection, batch, vocabulary);
        let weigh = |&Arrival {
                         id,
                         time,
                         ref counts,
                         ref fingerprint,
                         boilerplate,
                         original,
                         ..
                     }: &Arrival| {
            let words = || scales.weigh(id, &Weighable { counts, fingerprint, time, boilerplate });
            original.map_or_else(|| vocabulary.for_filing(&words()), |_| Vector::default())
        };
        let vectors = in_parallel(arrivals, weigh);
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

    /// Weighs every original by today's frequencies, and has the whole filing examined.
    pub fn reweigh(&mut self, collection: &Collection, batch: &Batch) {
        let ids = self.tree.originals();
        self.tree
            .reweigh(&mut self.scratch, vectors(collection, &mut self.vocabulary, batch, &ids));
    }

    /// The same, and clusters everything afresh.
    pub fn rebuild(&mut self, collection: &Collection, batch: &Batch) {
        let ids = self.tree.originals();
        self.tree.replace_vectors(vectors(collection, &mut self.vocabulary, batch, &ids));
        self.tree.rebuild(&mut self.scratch);
    }

    /// Where a document would be filed. Nothing changes.
    pub fn forecast(
        &self,
        (collection, batch): (&Collection, &Batch),
        scratch: &mut Scratch,
        document: &Document,
    ) -> Result<Forecast> {
        let analysis =
            collection.config.analyzer.analyze(document.title.as_deref(), &document.text);
        let similar = folding::Fingerprints::default().resembling(batch, &analysis.fingerprint)?;
        let (own, is_original) = (|| Ok(document.clone()), |id| self.tree.is_original(id));
        let verdict = folding::judge(batch, Identity::of(document), &similar, own, is_original)?;
        let vocabulary = &self.vocabulary;
        let (counts, duplicate_of) = (vocabulary.lookup(&analysis), verdict.original);
        let (time, boilerplate) =
            (document.time.map(|time| time.seconds), !verdict.boilerplate.is_empty());
        let fingerprint = &analysis.fingerprint.of(document);
        let text = Weighable { counts: &counts, fingerprint, time, boilerplate };
        let counts = Scales::new(collection, batch, vocabulary).telling(&text, || document.clone());
        let vector = vocabulary.weigh_uncounted(&counts, time, &collection.config.weights);
        let (granule, new_granule) = match duplicate_of {
            Some(original) => self.tree.locate_reprint(original),
            None => self.tree.locate(scratch, time, vocabulary.for_filing(&vector)),
        };
        Ok(Forecast { granule, new_granule, duplicate_of, vector })
    }
}

/// Stored documents' vectors for filing.
pub(super) fn vectors(
    collection: &Collection,
    vocabulary: &mut Vocabulary,
    batch: &Batch,
    ids: &[DocId],
) -> impl Iterator<Item = (DocId, Vector)> {
    weighing::vectors((collection, batch), vocabulary, ids, Vocabulary::for_filing)
}
