//! What this process is doing, for other threads to see or to stop.

use std::{
    path::PathBuf,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Archive, Ask};
use crate::error::{Error, Result};

#[derive(Default)]
pub(crate) struct Activity {
    /// Documents segmented since the archive was opened.
    pub analysed: AtomicU64,
    /// The folders that a daemon in this process watches.
    pub watched: Mutex<Vec<PathBuf>>,
    pub stopping: AtomicBool,
    progress: Mutex<Option<Progress>>,
}

impl Activity {
    /// Shows a task as under way until the guard is dropped.
    pub fn start(&self, task: &str, total: u64) -> Task<'_> {
        *self.progress.lock() = Some(Progress { task: task.into(), done: 0, total, documents: 0 });
        Task(self)
    }

    /// Long work calls this wherever it can safely end.
    pub fn carry_on(&self) -> Result<()> {
        match self.stopping.load(Relaxed) {
            true => Err(Error::Stopped),
            false => Ok(()),
        }
    }
}

pub(crate) struct Task<'a>(&'a Activity);

impl Task<'_> {
    pub fn advance(&self, done: u64, documents: u64) {
        if let Some(progress) = self.0.progress.lock().as_mut() {
            (progress.done, progress.documents) = (done, documents);
        }
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        *self.0.progress.lock() = None;
    }
}

/// How far the current long task has come.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    /// Such as "filing".
    pub task: String,
    /// The work done, out of `total`.
    pub done: u64,
    /// All the work, in a unit of the task's own.
    pub total: u64,
    /// Documents dealt with so far.
    pub documents: u64,
}

/// Asks for the progress of the current long task, if there is one. It never waits.
#[derive(Serialize, Deserialize)]
pub struct GetProgress {}

impl Ask for GetProgress {
    type Answer = Option<Progress>;

    fn run(self, archive: &Archive) -> Result<Self::Answer> {
        Ok(archive.activity.progress.lock().clone())
    }
}

/// Ends the daemon, and any long task at its next commit.
#[derive(Serialize, Deserialize)]
pub struct Stop {}

impl Ask for Stop {
    type Answer = ();

    fn run(self, archive: &Archive) -> Result<()> {
        archive.activity.stopping.store(true, Relaxed);
        Ok(())
    }
}
