//! Ending a batch: filing its documents, and committing it while the next one is gathered.

use std::{
    mem, panic,
    sync::Arc,
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, bounded};

use super::{BATCH_BYTES, BATCH_DOCUMENTS, Memory, Writer, now};
use crate::{
    document::{DocId, Document, GranuleId},
    engine::{collection::Collection, filer::Arrival},
    error::Result,
    store::{Batch, Change, LogEntry},
    tree::Place,
    vector::{TermId, Vector},
};

/// Commits batches in turn on other threads, none of which outlives the writer.
#[derive(Default)]
pub struct Committer {
    thread: Option<JoinHandle<Result<()>>>,
    /// Hears when the latest batch is in. Its thread then goes on to tidy the store.
    committed: Option<Receiver<()>>,
}

impl Committer {
    fn start(&mut self, collection: Arc<Collection>, batch: Batch) {
        let (mut earlier, (done, committed)) = (mem::take(self), bounded(1));
        self.committed = Some(committed);
        self.thread = Some(thread::spawn(move || {
            earlier.finish()?;
            collection.store.commit(batch)?;
            let _ = done.send(());
            collection.store.tidy()
        }));
    }

    /// Until this returns, the store may be a batch behind the writer.
    pub fn wait(&mut self) -> Result<()> {
        match self.committed.take().map(|committed| committed.recv()) {
            Some(Err(_)) => self.finish(),
            _ => Ok(()),
        }
    }

    fn finish(&mut self) -> Result<()> {
        let join = |thread: JoinHandle<_>| {
            thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
        };
        self.thread.take().map_or(Ok(()), join)
    }
}

impl Drop for Committer {
    fn drop(&mut self) {
        // The writer is already ending with an error of its own.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Writer<'_> {
    /// Call this only where the batch is whole: a commit is what a crash goes back to.
    pub fn commit_if_full(&mut self) -> Result<()> {
        if self.arrivals.len().max(self.departures.len()) >= BATCH_DOCUMENTS / self.share
            || self.bytes >= BATCH_BYTES / self.share
        {
            self.commit()?;
        }
        self.archive.activity.carry_on()
    }

    /// A batch holds one version of a document.
    pub(super) fn commit_if_pending(&mut self, id: DocId) -> Result<()> {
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

    /// Lets the tree settle, and returns once everything is durable.
    pub fn finish(mut self) -> Result<Memory> {
        self.file(true)?;
        self.save()?;
        self.committer.finish()?;
        Ok(self.memory)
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

    /// Brings the tree up to date with the batch, and the batch with the tree.
    fn file(&mut self, settle: bool) -> Result<()> {
        let (collection, time) = (self.collection.clone(), now());
        let Some(filer) = &mut self.memory.filer else { return Ok(()) };
        let (arrivals, departures) =
            (mem::take(&mut self.arrivals), mem::take(&mut self.departures));
        let changed = !arrivals.is_empty() || !departures.is_empty();
        if !departures.is_empty() {
            self.committer.wait()?;
            filer.withdraw(&collection, &collection.store.read_long()?, departures)?;
        }
        filer.admit(&collection, &arrivals, self.batch.counts());
        if changed && filer.tree.wants_reweighing() {
            self.committer.wait()?;
            filer.reweigh(&collection, &collection.store.read_long()?, self.batch.counts())?;
        }
        self.unsettled |= changed;
        if settle && mem::take(&mut self.unsettled) {
            filer.tree.settle();
        }
        let vocabulary = collection.loaded_vocabulary();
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
            let change = if self.committed()?.card(id).is_some() {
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
            self.committer.wait()?;
            self.batch.meta.shape = self.collection.shape.digest;
            self.committer.start(self.collection.clone(), self.batch.take());
        }
        Ok(())
    }
}
