//! Committing one batch while the next is gathered.

use std::{
    mem, panic,
    sync::Arc,
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, bounded};
use rustc_hash::FxHashSet;

use super::Collection;
use crate::{
    document::DocId,
    error::Result,
    store::{Sealed, Snapshot, kept::Values},
};

/// What a batch brings that may raise an alert, or end one.
#[derive(Default)]
pub struct Tidings {
    /// Those that are new or edited, in order.
    pub documents: Vec<DocId>,
    pub forgotten: FxHashSet<DocId>,
    /// The subjects in the settings.
    pub watch_words: Vec<String>,
}

/// Gives the alerts of a commit, from the store as that will leave it. It takes queries, which lie above this module.
pub type Raise = fn(&Collection, Snapshot, &Tidings) -> Result<Values>;

/// Commits batches in turn on other threads, none of which outlives the writer.
#[derive(Default)]
pub struct Committer {
    thread: Option<JoinHandle<Result<()>>>,
    /// Hears when the latest batch is in. Its thread then goes on to sync the store, and tidy it.
    committed: Option<Receiver<()>>,
}

impl Committer {
    pub fn start(
        &mut self,
        collection: Arc<Collection>,
        batch: Sealed,
        (raise, tidings): (Raise, Tidings),
    ) {
        let (mut earlier, (done, committed)) = (mem::take(self), bounded(1));
        self.committed = Some(committed);
        self.thread = Some(thread::spawn(move || {
            earlier.finish()?;
            let alerts = |snapshot| raise(&collection, snapshot, &tidings);
            collection.store.commit(batch, alerts, || _ = done.send(()))?;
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

    pub fn finish(&mut self) -> Result<()> {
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
