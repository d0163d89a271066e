//! Reading and segmenting on several threads, with the results kept in order.

use std::thread;

use crossbeam_channel::{Sender, bounded};

use crate::{
    error::{Error, Result},
    platform::process,
};

/// A job should hold about this many documents or bytes, whichever comes first.
pub const JOB_DOCUMENTS: usize = 64;
pub const JOB_BYTES: usize = 512 << 10;
/// Enough to keep the workers busy while the writer files a batch.
const JOBS_AHEAD: usize = 18;

/// Runs `produce` on a thread of its own, `work` on each job in a pool, and `consume` on this
/// thread in the order of the jobs. So the outcome is the same for any number of threads.
pub fn ordered<J: Send, O: Send>(
    threads: usize,
    produce: impl FnOnce(&mut dyn FnMut(J) -> Result<()>) -> Result<()> + Send,
    work: impl Fn(J) -> O + Sync,
    mut consume: impl FnMut(O) -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let (job_sender, jobs) = bounded::<(J, Sender<O>)>(threads);
        let (slot_sender, slots) = bounded(JOBS_AHEAD.max(2 * threads));
        let producer = scope.spawn(move || {
            produce(&mut |job| {
                let (sender, slot) = bounded(1);
                slot_sender.send(slot).map_err(|_| Error::Stopped)?;
                job_sender.send((job, sender)).map_err(|_| Error::Stopped)
            })
        });
        for (jobs, work) in std::iter::repeat_n((jobs, &work), threads) {
            // A send fails only when the consumer has given up.
            scope.spawn(move || {
                // The consumer is one thread, and all the others wait for it.
                process::give_way();
                jobs.iter().try_for_each(|(job, slot)| slot.send(work(job))).is_ok()
            });
        }
        for slot in slots {
            // An empty slot means that a worker panicked, which the scope passes on.
            consume(slot.recv().map_err(|_| Error::Stopped)?)?;
        }
        producer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Gathers small items into jobs.
pub struct Jobs<'a, T> {
    submit: &'a mut dyn FnMut(Vec<T>) -> Result<()>,
    items: Vec<T>,
    bytes: usize,
}

impl<'a, T> Jobs<'a, T> {
    pub fn new(submit: &'a mut dyn FnMut(Vec<T>) -> Result<()>) -> Self {
        Self { submit, items: Vec::new(), bytes: 0 }
    }

    pub fn push(&mut self, item: T, bytes: usize) -> Result<()> {
        self.items.push(item);
        self.bytes += bytes;
        match self.items.len() >= JOB_DOCUMENTS || self.bytes >= JOB_BYTES {
            true => self.flush(),
            false => Ok(()),
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.bytes = 0;
        (self.submit)(std::mem::take(&mut self.items))
    }
}
