//! Reading and segmenting on several threads, with the results kept in order.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    thread,
};

use crossbeam_channel::{Sender, bounded};

use super::{activity::Activity, collection::Collection, filer::KnownTexts};
use crate::{
    document::{Document, Time},
    error::{Error, Result},
    store::{Identity, PackedText, Terms},
    text::{Analysis, Fingerprint},
};

/// A job should hold about this many documents or bytes, whichever comes first.
pub const JOB_DOCUMENTS: usize = 64;
pub const JOB_BYTES: usize = 512 << 10;
/// Enough to keep the workers busy while the writer regroups the themes.
const JOBS_AHEAD: usize = 56;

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
                give_way();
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

/// Workers run ahead of the writer, so they should take a core only when it and queries do not.
fn give_way() {
    // Elsewhere this would lower the priority of the whole process.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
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

/// A document that is ready for the writer.
pub struct Prepared {
    pub identity: Identity,
    pub time: Option<Time>,
    /// The length of its text.
    pub bytes: usize,
    pub content: Content,
}

pub enum Content {
    New(PackedText, Analysis),
    /// The store has this text already, so its terms and length are copied rather than worked out.
    Known(Document, Box<Terms>, u32),
}

impl Content {
    pub fn fingerprint(&self) -> &Fingerprint {
        match self {
            Self::New(_, analysis) => &analysis.fingerprint,
            Self::Known(_, terms, _) => &terms.fingerprint,
        }
    }
}

/// The part of the work that needs no writer.
pub struct Preparer<'a> {
    pub collection: Arc<Collection>,
    pub known: Arc<KnownTexts>,
    pub activity: &'a Activity,
}

impl Preparer<'_> {
    pub fn prepare(&self, document: Document) -> Prepared {
        let (identity, time, bytes) = (Identity::of(&document), document.time, document.text.len());
        let content = match self.twin(identity) {
            Some((terms, length)) => Content::Known(document, Box::new(terms), length),
            None => {
                self.activity.analysed.fetch_add(1, Relaxed);
                let analysis = self
                    .collection
                    .shape
                    .analyzer
                    .analyze(document.title.as_deref(), &document.text);
                Content::New(PackedText::new(document), analysis)
            }
        };
        Prepared { identity, time, bytes, content }
    }

    /// The terms and length of a committed document with the same text. The writer may be about to
    /// commit it, or to change it.
    fn twin(&self, identity: Identity) -> Option<(Terms, u32)> {
        let id = *self.known.read().get(&identity.content)?;
        let snapshot = self.collection.store.read().ok()?;
        let (length, terms) = (snapshot.card(id)?.length, snapshot.terms(id).ok()?);
        (terms.identity.content == identity.content).then_some((terms, length))
    }
}
