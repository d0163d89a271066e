//! The one writer: it gathers changes into a batch, files them, and commits.

use std::{mem, sync::Arc};

use super::{
    Archive, Settings,
    collection::Collection,
    filer::{Arrival, Filer},
    folders::Ledger,
    pipeline::{Content, Prepared, Preparer},
};
use crate::{
    document::{DocId, Document, GranuleId},
    error::{Error, Result},
    store::{Batch, Card, Change, FileId, LogEntry, PackedText, Terms},
    tree::{Place, Tree},
    vector::{TermId, Vector},
};

/// A batch ends by count or size and never by the clock, so that the same input gives the same tree.
pub const BATCH_DOCUMENTS: usize = 1024;
pub const BATCH_BYTES: usize = 16 << 20;

/// What the writer keeps between batches. Each part is loaded when it is first needed, so a run
/// that finds nothing to do never loads the tree.
#[derive(Default)]
pub(crate) struct Memory {
    filer: Option<Filer>,
    pub ledger: Option<Ledger>,
}

pub(crate) struct Writer<'a> {
    pub archive: &'a Archive,
    pub collection: Arc<Collection>,
    pub settings: Settings,
    pub memory: Memory,
    pub batch: Batch,
    /// In the order of the batch's counts.
    arrivals: Vec<Arrival>,
    /// Documents to take out of the tree: the removed, and the old versions of the edited.
    departures: Vec<DocId>,
    /// Input that the batch stands for.
    pub bytes: usize,
    /// Documents have come or gone since the tree last settled.
    unsettled: bool,
}

impl<'a> Writer<'a> {
    pub fn new(
        archive: &'a Archive,
        collection: Arc<Collection>,
        settings: Settings,
        memory: Memory,
    ) -> Result<Self> {
        let batch = collection.store.begin()?;
        Ok(Self {
            archive,
            collection,
            settings,
            memory,
            batch,
            arrivals: Vec::new(),
            departures: Vec::new(),
            bytes: 0,
            unsettled: false,
        })
    }

    pub fn filer(&mut self) -> Result<&mut Filer> {
        Ok(match &mut self.memory.filer {
            Some(filer) => filer,
            empty => empty.insert(Filer::load(&self.collection)?),
        })
    }

    /// Loads the tree and the Chinese dictionary ahead of need.
    pub fn warm_up(&mut self) -> Result<()> {
        self.collection.shape.analyzer.query("预热");
        self.filer().map(drop)
    }

    /// The tree, to change directly. The changes go into the batch.
    pub fn tree(&mut self) -> Result<&mut Tree> {
        Ok(&mut self.filer()?.tree)
    }

    pub fn preparer(&mut self) -> Result<Preparer<'a>> {
        Ok(Preparer {
            known: self.filer()?.known.clone(),
            collection: self.collection.clone(),
            activity: &self.archive.activity,
        })
    }

    /// A document's card as the batch leaves it.
    pub fn card(&mut self, id: DocId) -> Result<Option<Card>> {
        match self.batch.card(id) {
            Some(card) => Ok(*card),
            None => Ok(self.collection.store.read()?.card(id).copied()),
        }
    }

    pub fn change_card(&mut self, id: DocId, change: impl FnOnce(&mut Card)) -> Result<()> {
        let mut card = self.card(id)?.ok_or_else(|| Error::Damaged(format!("{id} has no card")))?;
        change(&mut card);
        self.batch.put_card(id, card);
        Ok(())
    }

    /// Adds a document, or writes a new version of a committed one.
    pub fn put(
        &mut self,
        replaces: Option<DocId>,
        file: Option<FileId>,
        prepared: Prepared,
    ) -> Result<DocId> {
        let Prepared { identity, time, bytes, content } = prepared;
        let twin = self.filer()?.known.read().get(&identity.content).copied();
        let (text, fingerprint, counts, length) = match (content, twin) {
            (Content::Known(document), Some(twin)) => {
                let snapshot = self.collection.store.read()?;
                let (terms, length) =
                    (snapshot.terms(twin)?, snapshot.card(twin).map_or(0, |card| card.length));
                (PackedText::new(document), terms.fingerprint.clone(), terms.counts()?, length)
            }
            // Its twin was removed while it was on its way here.
            (Content::Known(document), None) => {
                let prepared = self.preparer()?.prepare(document);
                return self.put(replaces, file, prepared);
            }
            (Content::New(text, analysis), _) => {
                let counts = self.collection.vocabulary_mut().intern(&analysis);
                (text, analysis.fingerprint.clone(), counts, analysis.length())
            }
        };
        let old = replaces.map(|id| self.card(id)).transpose()?.flatten();
        let id = replaces.unwrap_or_else(|| {
            self.batch.meta.last_document += 1;
            DocId(self.batch.meta.last_document)
        });
        // The tree gives the true place before the batch commits.
        let place = old.map_or(Place::default(), |old| old.place);
        let arrived = old.map_or_else(now, |old| old.arrived);
        self.batch.put_card(
            id,
            Card { place, file, time, arrived, length, commit: self.batch.meta.commit },
        );
        self.batch.put_document(
            id,
            &text,
            &Terms { identity, fingerprint: fingerprint.clone(), counts: counts.to_bytes() },
            counts,
        );
        self.arrivals.push(Arrival {
            id,
            time: time.map(|time| time.seconds),
            identity,
            fingerprint,
        });
        self.departures.extend(replaces);
        self.bytes += bytes;
        Ok(id)
    }

    /// Adds a document that has no file. It is known by its key, if it has one.
    pub fn add_unfiled(&mut self, prepared: Prepared) -> Result<DocId> {
        let key = prepared.identity.key;
        let keyed = &self.filer()?.keyed;
        let old = key.and_then(|key| keyed.get(&key).copied());
        if let Some(old) = old {
            self.commit_if_pending(old)?;
            if self.holds(old, &prepared)? {
                return Ok(old);
            }
        }
        let id = self.put(old, None, prepared)?;
        self.filer()?.keyed.extend(key.map(|key| (key, id)));
        self.commit_if_full()?;
        Ok(id)
    }

    /// Whether a committed document is this one in every respect.
    pub fn holds(&mut self, id: DocId, prepared: &Prepared) -> Result<bool> {
        Ok(self.filer()?.identity(id) == Some(prepared.identity)
            && self.card(id)?.is_some_and(|card| card.time == prepared.time))
    }

    pub fn remove(&mut self, id: DocId) -> Result<()> {
        self.commit_if_pending(id)?;
        let filer = self.filer()?;
        if let Some(key) = filer.identity(id).and_then(|identity| identity.key)
            && filer.keyed.get(&key) == Some(&id)
        {
            filer.keyed.remove(&key);
        }
        self.batch.delete_document(id);
        self.departures.push(id);
        self.batch.log(LogEntry { time: now(), change: Change::Removed(id) });
        Ok(())
    }

    /// Call this only where the batch is whole: a commit is what a crash goes back to.
    pub fn commit_if_full(&mut self) -> Result<()> {
        if self.arrivals.len().max(self.departures.len()) >= BATCH_DOCUMENTS
            || self.bytes >= BATCH_BYTES
        {
            self.commit()?;
        }
        self.archive.activity.carry_on()
    }

    /// A batch holds one version of a document.
    fn commit_if_pending(&mut self, id: DocId) -> Result<()> {
        let commit = self.batch.meta.commit;
        match self.batch.card(id).is_some_and(|card| card.is_some_and(|card| card.commit == commit))
        {
            true => self.commit(),
            false => Ok(()),
        }
    }

    fn commit(&mut self) -> Result<()> {
        self.file(false)?;
        self.save()
    }

    /// Files a document, and forgets that it did. Returns the place that it took, the lowest stored
    /// granule at or above that, and its vector. The batch must be empty.
    pub fn rehearse(&mut self, document: Document) -> Result<(Place, GranuleId, Vector)> {
        let (collection, prepared) = (self.collection.clone(), self.preparer()?.prepare(document));
        let id = self.put(None, None, prepared)?;
        self.file(true)?;
        let place = self.card(id)?.map(|card| card.place).unwrap_or_default();
        let batch = mem::replace(&mut self.batch, collection.store.begin()?);
        let snapshot = collection.store.read()?;
        let mut upwards = std::iter::successors(Some(place.granule), |id| batch.parent(*id));
        let stored = upwards.find(|id| *id == GranuleId::ROOT || snapshot.granule(*id).is_some());
        let vector = collection
            .vocabulary(&snapshot)?
            .weigh(&batch.counts()[0].1, &collection.shape.weights);
        self.memory = Memory::default();
        collection.reload_vocabulary(&snapshot, |_, _, _| ())?;
        Ok((place, stored.unwrap_or_default(), vector))
    }

    /// Lets the tree settle, and commits what is left.
    pub fn finish(mut self) -> Result<Memory> {
        self.file(true)?;
        self.save()?;
        Ok(self.memory)
    }

    /// Brings the tree up to date with the batch, and the batch with the tree.
    fn file(&mut self, settle: bool) -> Result<()> {
        let (collection, time) = (self.collection.clone(), now());
        let Some(filer) = &mut self.memory.filer else { return Ok(()) };
        let snapshot = collection.store.read()?;
        let arrivals = mem::take(&mut self.arrivals);
        if !arrivals.is_empty() || !self.departures.is_empty() {
            filer.withdraw(&collection, &snapshot, mem::take(&mut self.departures))?;
            filer.admit(&collection, &snapshot, &arrivals, self.batch.counts())?;
            self.unsettled = true;
        }
        if settle && mem::take(&mut self.unsettled) {
            filer.tree.settle();
        }
        let vocabulary = collection.vocabulary(&snapshot)?;
        let changes = filer.tree.take_changes(&vocabulary);
        self.batch.put_words(
            &vocabulary,
            mem::replace(&mut filer.saved_words, vocabulary.len() as TermId),
        );
        filer
            .known
            .write()
            .extend(arrivals.iter().map(|arrival| (arrival.identity.content, arrival.id)));

        self.batch.meta.tree = changes.state;
        changes
            .retired
            .into_iter()
            .for_each(|(id, successors)| self.batch.retire_granule(id, successors));
        changes.granules.into_iter().for_each(|(id, granule)| self.batch.put_granule(id, granule));
        for (id, place) in changes.places {
            self.change_card(id, |card| card.place = place)?;
        }
        for Arrival { id, .. } in arrivals {
            let granule = self.card(id)?.map_or(GranuleId::ROOT, |card| card.place.granule);
            let change = if snapshot.card(id).is_some() {
                Change::Updated(id, granule)
            } else {
                Change::Added(id, granule)
            };
            self.batch.log(LogEntry { time, change });
        }
        changes.log.into_iter().for_each(|operation| {
            self.batch.log(LogEntry { time, change: Change::Tree(operation) })
        });
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        if let Some(ledger) = &mut self.memory.ledger {
            ledger.save(&mut self.batch);
        }
        self.bytes = 0;
        if !self.batch.is_empty() {
            let store = &self.collection.store;
            self.batch.meta.shape = self.collection.shape.digest;
            store.commit(mem::replace(&mut self.batch, store.begin()?))?;
            store.merge_segments()?;
            self.batch = store.begin()?;
        }
        Ok(())
    }
}

/// Unix seconds.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
