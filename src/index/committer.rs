//! Committing one batch while the next is gathered.

use std::{
    mem, panic,
    sync::Arc,
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, bounded};

use super::Collection;
use crate::{error::Result, store::Sealed};

/// Commits batches in turn on other threads, none of which outlives the writer.
#[derive(Default)]
pub struct Committer {
    thread: Option<JoinHandle<Result<()>>>,
    /// Hears when the latest batch is in. Its thread then goes on to sync the store, and tidy it.
    committed: Option<Receiver<()>>,
}

impl Committer {
    pub fn start(&mut self, collection: Arc<Collection>, batch: Sealed) {
        let (mut earlier, (done, committed)) = (mem::take(self), bounded(1));
        self.committed = Some(committed);
        self.thread = Some(thread::spawn(move || {
            earlier.finish()?;
            collection.store.commit(batch, || _ = done.send(()))?;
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
