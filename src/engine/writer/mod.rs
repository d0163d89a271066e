//! The one writer: it gathers changes into a batch, files them, and commits.

mod commit;

use std::{path::PathBuf, sync::Arc};

use commit::Committer;

use super::{
    Archive, Settings,
    collection::Collection,
    filer::{Arrival, Filer},
    folders::Ledger,
    pipeline::{Content, Prepared, Preparer},
};
use crate::{
    document::DocId,
    error::{Error, Result},
    store::{Batch, Card, Change, FileId, LogEntry, PackedText, Snapshot, Terms},
    tree::{Place, Tree},
};

/// A batch ends by count or size and never by the clock, so that the same input gives the same tree.
pub const BATCH_DOCUMENTS: usize = 1024;
pub const BATCH_BYTES: usize = 16 << 20;
/// A daemon's batches are smaller by this factor, since a query may have to wait for a commit.
const DAEMON_SHARE: usize = 4;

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
    committer: Committer,
    /// What the limits of a batch are divided by.
    share: usize,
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
            committer: Committer::default(),
            share: 1,
        })
    }

    pub fn filer(&mut self) -> Result<&mut Filer> {
        Ok(match &mut self.memory.filer {
            Some(filer) => filer,
            empty => empty.insert(Filer::load(&self.collection)?),
        })
    }

    /// The folders that a daemon watches, which are then filed in small batches. They are read as
    /// the writer, since `forget` can take one off the list.
    pub fn watched(&mut self) -> Vec<PathBuf> {
        self.share = DAEMON_SHARE;
        self.archive.activity.watched.lock().clone()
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

    /// The store with every earlier batch in it.
    pub fn committed(&mut self) -> Result<Snapshot<'_>> {
        self.committer.wait()?;
        self.collection.store.read()
    }

    /// A document's card as the batch leaves it.
    pub fn card(&mut self, id: DocId) -> Result<Option<Card>> {
        match self.batch.card(id) {
            Some(card) => Ok(*card),
            None => Ok(self.committed()?.card(id).copied()),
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
        let fingerprint = content.fingerprint().clone();
        let (text, counts, length) = match content {
            Content::Known(document, terms, length) => {
                (PackedText::new(document), terms.counts()?, length)
            }
            Content::New(text, analysis) => {
                (text, self.collection.vocabulary_mut().intern(&analysis), analysis.length())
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
}

/// Unix seconds.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
