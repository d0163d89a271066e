//! What this process is doing, for other threads to see or to stop.

use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::cancel::Cancel;

#[derive(Default)]
pub(crate) struct Activity {
    /// Documents segmented since the archive was opened.
    pub analysed: AtomicU64,
    pub cancel: Cancel,
    progress: Mutex<Option<Progress>>,
}

impl Activity {
    /// Shows a task as under way until the guard is dropped.
    pub fn start(&self, task: &str, total: u64) -> Task<'_> {
        *self.progress.lock() = Some(Progress { task: task.into(), done: 0, total, documents: 0 });
        Task(self)
    }

    pub fn progress(&self) -> Option<Progress> {
        self.progress.lock().clone()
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
