//! The one writer: it gathers changes into a batch, files them, and commits.

use std::{collections::hash_map::Entry, mem, sync::Arc};

use rustc_hash::FxHashMap;

use super::{
    Activity, Collection,
    captions::caption,
    committer::Committer,
    filer::{Arrival, Cause, Departure, Filer, Forecast},
    prepare::{Prepared, Preparer, Words},
};
use crate::{
    cancel::Cancel,
    document::{DocId, Document, GranuleId, now},
    error::{Error, Result},
    settings::Settings,
    store::{Batch, BuiltWith, Change, DocMeta, FileId, Hold, PackedText, Snapshot, Terms},
    tree,
    zone::Zone,
};

/// A batch ends by count or size and never by the clock, so that the same input gives the same tree.
const BATCH_DOCUMENTS: usize = 1024;
const BATCH_BYTES: usize = 16 << 20;
/// Posts and headlines, which average under so many bytes, go this many times as many to a batch.
/// Otherwise most of their cost is in writing the same granules again.
const SHORT_BYTES: usize = 256;
const SHORT_FACTOR: usize = 4;
/// A daemon's batches are smaller by this factor, since a query may have to wait for a commit.
const DAEMON_SHARE: usize = 4;
/// The names of fields that queries and CSV know. Every commit stores the list.
const MOST_FIELDS: usize = 500;

/// What the writer keeps between calls. It is loaded when first needed, so a run that finds nothing
/// to do never loads the tree.
pub type WriterState = Option<Filer>;

/// Which document a text is.
#[derive(Clone, Copy)]
pub enum Target {
    New,
    /// A committed one, of which it is the present version.
    Stored(DocId),
    /// One that has a tombstone.
    Returning(DocId),
}

pub struct Writer<'a> {
    pub activity: &'a Activity,
    pub cancel: Cancel,
    pub collection: Arc<Collection>,
    pub settings: Settings,
    pub batch: Batch,
    /// Input that the batch stands for.
    pub bytes: usize,
    pub(super) state: WriterState,
    arrivals: Vec<Arrival>,
    departures: Vec<(DocId, Departure)>,
    /// Arrivals that are in the tree. They are logged once their places are final.
    unlogged: Vec<(DocId, Cause)>,
    /// The texts of those arrivals.
    fresh: FxHashMap<DocId, PackedText>,
    /// Those of the batch before, so that filing need not wait for its commit.
    committing: FxHashMap<DocId, PackedText>,
    /// Documents have come or gone since the tree last settled.
    unsettled: bool,
    committer: Committer,
    /// What the limits of a batch are divided by.
    share: usize,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        activity: &'a Activity,
        cancel: Cancel,
        collection: Arc<Collection>,
        settings: Settings,
        state: WriterState,
    ) -> Result<Self> {
        let mut batch = collection.store.begin()?;
        if collection.store.read()?.document_count() == 0 {
            batch.meta.built.algorithm = tree::VERSION;
        }
        Ok(Self {
            activity,
            cancel,
            collection,
            settings,
            batch,
            bytes: 0,
            state,
            arrivals: Vec::new(),
            departures: Vec::new(),
            unlogged: Vec::new(),
            fresh: FxHashMap::default(),
            committing: FxHashMap::default(),
            unsettled: false,
            committer: Committer::default(),
            share: 1,
        })
    }

    pub fn filer(&mut self) -> Result<&mut Filer> {
        if self.state.is_none() {
            self.committer.finish()?;
            self.state = Some(Filer::load(&self.collection)?);
            self.expire_tombstones();
        }
        Ok(self.state.as_mut().expect("it has just been loaded"))
    }

    /// Has the tree loaded afresh at its next use, with today's weights. The batch must be empty.
    pub fn unload(&mut self) {
        self.state = None;
    }

    pub fn use_small_batches(&mut self) {
        self.share = DAEMON_SHARE;
    }

    /// Loads the tree and the Chinese dictionary ahead of need.
    pub fn warm_up(&mut self) -> Result<()> {
        self.collection.config.analyzer.words("预热");
        self.filer().map(drop)
    }

    pub fn zone(&self) -> Zone {
        self.settings.timezone.clone().unwrap_or_else(|| self.batch.meta.zone())
    }

    pub fn preparer(&mut self) -> Result<Preparer<'a>> {
        let identities = self.filer()?.identities.clone();
        Ok(Preparer { identities, collection: self.collection.clone(), activity: self.activity })
    }

    /// The store with every earlier batch in it.
    pub fn committed(&mut self) -> Result<Snapshot<'_>> {
        self.committer.wait()?;
        self.collection.store.read()
    }

    /// A document's metadata as the batch leaves it.
    pub fn doc(&mut self, id: DocId) -> Result<Option<DocMeta>> {
        match self.batch.doc(id) {
            Some(doc) => Ok(doc),
            None => Ok(self.committed()?.doc(id).copied()),
        }
    }

    /// A document's words, whether or not they have been committed.
    pub fn text(&mut self, id: DocId) -> Result<PackedText> {
        let arrived = self.arrivals.iter().rfind(|arrival| arrival.id == id);
        match arrived.map(|arrival| &arrival.text).or(self.fresh.get(&id)) {
            Some(text) => Ok(text.clone()),
            None => self.committed()?.text(id),
        }
    }

    pub fn change_doc(&mut self, id: DocId, change: impl FnOnce(&mut DocMeta)) -> Result<()> {
        let old = self.doc(id)?.ok_or_else(|| Error::Damaged(format!("{id} has no metadata")))?;
        let mut doc = old;
        change(&mut doc);
        if doc != old {
            self.batch.put_doc(id, doc);
        }
        Ok(())
    }

    /// Adds a document, or brings a stored one up to date. Returns its id, and whether it changed in
    /// more than its key.
    pub fn put(
        &mut self,
        target: Target,
        file: Option<FileId>,
        prepared: Prepared,
    ) -> Result<(DocId, bool)> {
        let (identities, identity) = (self.filer()?.identities.clone(), prepared.identity);
        let mut doc = DocMeta {
            file,
            row: prepared.row,
            time: prepared.time,
            arrived: now(),
            ..DocMeta::default()
        };
        let (id, cause, former) = match target {
            Target::New => {
                self.batch.meta.last_document += 1;
                (DocId(self.batch.meta.last_document), Cause::Added, None)
            }
            Target::Returning(id) => {
                let tombstone = self.drop_tombstone(id)?;
                doc.arrived = tombstone.as_ref().map_or(doc.arrived, |gone| gone.arrived);
                (id, Cause::Added, tombstone.map(|gone| gone.former))
            }
            Target::Stored(id) => {
                self.commit_if_pending(id)?;
                self.change_doc(id, |old| (old.file, old.row) = (file, doc.row))?;
                let (old, was) = (self.doc(id)?.unwrap_or_default(), identities.read().of(id));
                if old.time == doc.time && was.is_some_and(|was| was.content == identity.content) {
                    if was != Some(identity) {
                        let terms = Terms { identity, ..self.committed()?.terms(id)? };
                        self.put_text(id, &prepared.text.packed(), &terms);
                        identities.write().insert(id, identity, file.is_some());
                    }
                    let edited = was.is_some_and(|was| was.details != identity.details);
                    self.unlogged.extend(edited.then_some((id, Cause::Edited)));
                    return Ok((id, edited));
                }
                doc = DocMeta { time: doc.time, ..old };
                self.departures.push((id, Departure::Replaced));
                (id, Cause::Edited, None)
            }
        };
        identities.write().insert(id, identity, file.is_some());
        let arrival = self.store(id, doc, prepared);
        self.arrivals.push(Arrival { cause, former, ..arrival });
        Ok((id, true))
    }

    /// Writes a document as it stands in a dump, with no tree loaded.
    pub(super) fn copy(&mut self, id: DocId, doc: DocMeta, prepared: Prepared) {
        let arrival = self.store(id, doc, prepared);
        self.arrivals.push(arrival);
    }

    /// Every text and its terms reach the store through this.
    fn store(&mut self, id: DocId, doc: DocMeta, prepared: Prepared) -> Arrival {
        self.bytes += prepared.bytes();
        let Prepared { identity, fingerprint, text, words, .. } = prepared;
        let counts = match words {
            Words::Counted(counts) => counts,
            Words::Analysed(analysis) => self.collection.vocabulary_mut().intern(&analysis),
        };
        let terms = Terms { identity, fingerprint, counts: counts.to_bytes() };
        let text = text.packed();
        self.put_text(id, &text, &terms);
        self.batch.put_doc(
            id,
            DocMeta { length: counts.length(), commit: self.batch.meta.commit, ..doc },
        );
        Arrival {
            id,
            cause: Cause::Added,
            time: doc.seconds(),
            identity,
            fingerprint: terms.fingerprint,
            counts,
            text,
            former: None,
            boilerplate: false,
            original: None,
        }
    }

    fn put_text(&mut self, id: DocId, text: &PackedText, terms: &Terms) {
        let known = &mut self.batch.meta.fields;
        for name in text.details.fields.keys() {
            if known.len() < MOST_FIELDS && !known.contains(name) {
                known.insert(name.clone());
            }
        }
        self.batch.put_text(id, text, terms);
    }

    /// Removes a document. With an `origin`, it leaves a tombstone.
    pub fn remove(&mut self, id: DocId, origin: Option<Vec<u32>>) -> Result<()> {
        self.commit_if_pending(id)?;
        self.filer()?.identities.write().remove(id);
        self.batch.delete_document(id);
        self.departures.push((id, origin.map_or(Departure::Erased, Departure::Vanished)));
        self.batch.log(now(), Change::Removed(id), (None, None));
        Ok(())
    }

    /// Decides afresh which of some committed documents are reprints, and files them at once. With
    /// `unfolded`, that is first recorded as a person's decision, or no longer.
    pub fn refold(&mut self, ids: &[DocId], unfolded: Option<bool>) -> Result<()> {
        self.filer()?;
        for &id in ids {
            let arrival = Arrival::stored(&self.committed()?, id, unfolded)?;
            self.arrivals.push(arrival);
            self.departures.push((id, Departure::Replaced));
        }
        self.file_documents()
    }

    /// Where a document would be filed. Nothing changes.
    pub fn forecast(&mut self, document: &Document) -> Result<Forecast> {
        let collection = self.collection.clone();
        self.filer()?.forecast(&collection, &mut tree::Scratch::default(), document)
    }

    /// Whether the batch should be committed, at the next point where it is whole.
    pub fn is_full(&self) -> bool {
        let short = self.bytes < SHORT_BYTES * self.arrivals.len();
        let arrivals = self.arrivals.len() / if short { SHORT_FACTOR } else { 1 };
        arrivals.max(self.departures.len()) >= BATCH_DOCUMENTS / self.share
            || self.bytes.max(self.batch.bytes() / 2) >= BATCH_BYTES / self.share
    }

    /// Call this only where the batch is whole: a commit is what a crash goes back to.
    pub fn commit_if_full(&mut self) -> Result<()> {
        if self.is_full() {
            self.commit(false)?;
        }
        self.cancel.check()
    }

    /// Whether the batch writes a version of this document. It holds only one.
    pub fn is_pending(&self, id: DocId) -> bool {
        self.batch.doc(id).flatten().is_some_and(|doc| doc.commit == self.batch.meta.commit)
    }

    fn commit_if_pending(&mut self, id: DocId) -> Result<()> {
        if self.is_pending(id) { self.commit(false) } else { Ok(()) }
    }

    /// Lets the tree settle, and returns once everything is durable.
    pub(super) fn finish(mut self) -> Result<WriterState> {
        self.commit(true)?;
        self.committer.finish()?;
        Ok(self.state)
    }

    /// Files the batch, and hands it to the committer.
    fn commit(&mut self, settle: bool) -> Result<()> {
        self.file_documents()?;
        self.expire_tombstones();
        self.record_tree(settle)?;
        self.bytes = 0;
        if !self.batch.is_empty() {
            self.collection.save_words(&mut self.batch);
            let algorithm = self.batch.meta.built.algorithm;
            self.batch.meta.built = BuiltWith { algorithm, ..self.collection.config.built_now() };
            self.batch.meta.timezone = self.zone().into();
            self.committer.wait()?;
            self.committer.start(self.collection.clone(), self.batch.take());
            self.committing = mem::take(&mut self.fresh);
        }
        Ok(())
    }

    /// Brings the tree up to date with the batch.
    fn file_documents(&mut self) -> Result<()> {
        let (collection, mut arrivals) = (self.collection.clone(), mem::take(&mut self.arrivals));
        let departures = mem::take(&mut self.departures);
        if let Some(filer) = self.state.as_mut().filter(|_| arrivals.len() + departures.len() > 0) {
            self.unsettled = true;
            let mut committed =
                |hold| self.committer.wait().and_then(|()| collection.store.read_for(hold));
            if !departures.is_empty() {
                let stores = (&*collection, &committed(Hold::Page)?, &mut self.batch);
                filer.withdraw(stores, departures, &mut arrivals)?;
            }
            let text = |id| match self.fresh.get(&id).or(self.committing.get(&id)) {
                Some(text) => Ok(text.clone()),
                None => collection.store.read()?.text(id),
            };
            let exposed = filer.fold(&collection, text, &mut arrivals)?;
            if !exposed.is_empty() {
                filer.file_by_headline(&collection, &committed(Hold::Page)?, &exposed)?;
            }
            filer.admit(&collection, &arrivals);
            let terms = |id| committed(Hold::Page)?.terms(id);
            filer.credit_first_copies(&collection, terms, &arrivals)?;
            if filer.tree.wants_reweighing() {
                filer.reweigh(&collection, &committed(Hold::Scan)?, &arrivals, &exposed)?;
            }
            exposed
                .into_iter()
                .try_for_each(|id| self.change_doc(id, |doc| doc.boilerplate = true))?;
            for arrival in &arrivals {
                self.change_doc(arrival.id, |doc| doc.boilerplate = arrival.boilerplate)?;
                self.unlogged.push((arrival.id, arrival.cause));
            }
        }
        for Arrival { id, cause, counts, text, .. } in arrivals {
            self.fresh.extend(self.state.is_some().then_some((id, text)));
            if !matches!(cause, Cause::Refolded { .. }) {
                self.batch.index(id, counts);
            }
        }
        Ok(())
    }

    /// Brings the batch up to date with the tree.
    fn record_tree(&mut self, settle: bool) -> Result<()> {
        let Some(Filer { tree, scratch, .. }) = &mut self.state else { return Ok(()) };
        if settle && mem::take(&mut self.unsettled) {
            tree.settle(scratch);
        }
        let changes = tree.take_changes(scratch, &self.collection.loaded_vocabulary());
        self.batch.meta.tree = changes.state;
        changes.retired.into_iter().for_each(|(id, heirs)| self.batch.retire_granule(id, heirs));
        changes.granules.into_iter().for_each(|(id, granule)| self.batch.put_granule(id, granule));
        for (id, place) in changes.places {
            self.change_doc(id, |doc| doc.place = place)?;
        }
        let mut log = Vec::new();
        for (id, cause) in mem::take(&mut self.unlogged) {
            let granule = self.doc(id)?.map_or(GranuleId::ROOT, |doc| doc.place.granule);
            match cause {
                Cause::Added => log.push(Change::Added(id, granule)),
                Cause::Edited => log.push(Change::Updated(id, granule)),
                Cause::Refolded { .. } => {}
            }
        }
        log.extend(changes.log.into_iter().map(Change::Tree));
        self.record_log(log, &changes.ended)
    }

    /// `ended` has the kinds of the granules that the batch retires.
    fn record_log(
        &mut self,
        log: Vec<Change>,
        ended: &FxHashMap<GranuleId, tree::Kind>,
    ) -> Result<()> {
        let time = now();
        let Some(filer) = self.state.as_ref().filter(|_| !log.is_empty()) else { return Ok(()) };
        self.committer.wait()?;
        let (snapshot, mut known) =
            (self.collection.store.read_for(Hold::Page)?, FxHashMap::default());
        for change in log {
            let id = change.granule().unwrap_or_default();
            let subject = match (known.entry(id), filer.tree.granule(id)) {
                (Entry::Occupied(entry), _) => entry.into_mut(),
                (Entry::Vacant(entry), Some(granule)) if id != GranuleId::ROOT => {
                    entry.insert((Some(granule.kind), caption(granule, &self.fresh, &snapshot)?))
                }
                (Entry::Vacant(entry), root) => {
                    entry.insert((root.map(|root| root.kind).or(ended.get(&id).copied()), None))
                }
            };
            self.batch.log(time, change, subject.clone());
        }
        Ok(())
    }
}
