//! The one writer: it gathers changes into a batch, files them, and commits.

use std::{collections::BTreeSet, mem, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    Activity, Collection,
    captions::caption,
    collection::in_parallel,
    committer::{Committer, Raise, Tidings},
    filer::{Arrival, Cause, Departure, Filer, Forecast},
    prepare::{Prepared, Preparer, Words},
};
use crate::{
    cancel::Cancel,
    document::{DocId, Document, GranuleId, now},
    error::{Error, Result},
    settings::Settings,
    store::{Batch, BuiltWith, Change, DocMeta, FileId, PackedText, Terms},
    text::tokens::Tokens,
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
/// The names of fields that queries and CSV know. Every commit stores the list.
const MOST_FIELDS: usize = 500;

/// What the writer keeps between calls. It is opened when first needed.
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
    /// Documents have come or gone in this run.
    pub(super) unsettled: bool,
    /// The granules that this run has changed.
    pub(super) unlabelled: BTreeSet<GranuleId>,
    pub(super) tidings: Tidings,
    raise: Raise,
    committer: Committer,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        activity: &'a Activity,
        cancel: Cancel,
        collection: Arc<Collection>,
        settings: Settings,
        mut state: WriterState,
        raise: Raise,
    ) -> Result<Self> {
        let mut batch = Batch::new(collection.store.read()?);
        state.iter_mut().for_each(|filer| filer.attach_to(&batch.base));
        if batch.base.document_count() == 0 {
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
            unsettled: false,
            unlabelled: BTreeSet::new(),
            tidings: Tidings::default(),
            raise,
            committer: Committer::default(),
        })
    }

    pub fn filer(&mut self) -> &mut Filer {
        self.parts().0
    }

    pub fn parts(&mut self) -> (&mut Filer, &mut Batch) {
        let open = || Filer::open(&self.collection, &self.batch);
        (self.state.get_or_insert_with(open), &mut self.batch)
    }

    pub fn zone(&self) -> Zone {
        self.settings.timezone.clone().unwrap_or_else(|| self.batch.meta.zone())
    }

    pub fn preparer(&self) -> Preparer<'a> {
        Preparer { collection: self.collection.clone(), activity: self.activity }
    }

    pub fn change_doc(&mut self, id: DocId, change: impl FnOnce(&mut DocMeta)) -> Result<()> {
        let doc = self.batch.doc(id);
        let mut doc = doc.ok_or_else(|| Error::Damaged(format!("{id} has no metadata")))?;
        change(&mut doc);
        self.batch.put_doc(id, doc);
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
        let identity = prepared.identity;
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
                let (old, terms) = (self.batch.doc(id).unwrap_or_default(), self.batch.terms(id)?);
                let was = terms.identity;
                if old.time == doc.time && was.content == identity.content {
                    if was != identity {
                        self.put_text(
                            id,
                            prepared.text.packed(),
                            &Terms { identity, ..terms },
                            None,
                        )?;
                    }
                    let edited = was.details != identity.details;
                    self.unlogged.extend(edited.then_some((id, Cause::Edited)));
                    return Ok((id, edited));
                }
                doc = DocMeta { time: doc.time, ..old };
                self.departures.push((id, Departure::Replaced));
                (id, Cause::Edited, None)
            }
        };
        let arrival = self.store(id, doc, prepared)?;
        self.arrivals.push(Arrival { cause, former, ..arrival });
        Ok((id, true))
    }

    /// Writes a document as it stands in a dump. The tree does not know of it yet.
    pub(super) fn copy(&mut self, id: DocId, doc: DocMeta, prepared: Prepared) -> Result<()> {
        let Arrival { time, counts, fingerprint, .. } = self.store(id, doc, prepared)?;
        if doc.place.duplicate_of.is_none() {
            let (filer, batch) = self.parts();
            filer.enrol(batch, (id, time), (&counts, &fingerprint), true);
        }
        Ok(())
    }

    /// Every text and its terms reach the store through this.
    fn store(&mut self, id: DocId, doc: DocMeta, prepared: Prepared) -> Result<Arrival> {
        self.bytes += prepared.bytes();
        let Prepared { identity, fingerprint, text, words, .. } = prepared;
        let (counts, cuts, tokens) = match words {
            Words::Counted(counts, cuts) => (counts, cuts, None),
            Words::Analysed(found) => {
                (self.filer().vocabulary.intern(&found), found.cuts, Some(found.tokens))
            }
        };
        let terms = Terms { identity, fingerprint, counts: counts.to_bytes(), cuts };
        self.put_text(id, text.packed(), &terms, tokens)?;
        self.batch.put_doc(
            id,
            DocMeta { length: counts.length(), commit: self.batch.meta.commit, ..doc },
        );
        Ok(Arrival {
            id,
            cause: Cause::Added,
            time: doc.seconds(),
            identity,
            fingerprint: terms.fingerprint,
            counts,
            former: None,
            boilerplate: false,
            original: None,
        })
    }

    fn put_text(
        &mut self,
        id: DocId,
        text: PackedText,
        terms: &Terms,
        tokens: Option<Tokens>,
    ) -> Result<()> {
        let known = &mut self.batch.meta.fields;
        for name in text.details.fields.keys() {
            if known.len() < MOST_FIELDS && !known.contains(name) {
                known.insert(name.clone());
            }
        }
        self.batch.put_text(id, text, terms, tokens)
    }

    /// Removes a document. With an `origin`, it leaves a tombstone.
    pub fn remove(&mut self, id: DocId, origin: Option<Vec<u32>>) -> Result<()> {
        self.commit_if_pending(id)?;
        self.batch.delete_document(id)?;
        self.tidings.forgotten.extend(origin.is_none().then_some(id));
        self.departures.push((id, origin.map_or(Departure::Erased, Departure::Vanished)));
        self.batch.log(now(), Change::Removed(id), (None, None));
        Ok(())
    }

    /// Decides afresh which of some committed documents are reprints, and files them at once. With
    /// `unfolded`, that is first recorded as a person's decision, or no longer.
    pub fn refold(&mut self, ids: &[DocId], unfolded: Option<bool>) -> Result<()> {
        for &id in ids {
            let arrival = Arrival::stored(&self.batch, id, unfolded)?;
            self.arrivals.push(arrival);
            self.departures.push((id, Departure::Replaced));
        }
        self.file_documents()
    }

    /// Where a document would be filed. Nothing changes.
    pub fn forecast(&mut self, document: &Document) -> Result<Forecast> {
        let collection = self.collection.clone();
        let (filer, batch) = self.parts();
        filer.forecast((&collection, batch), &mut tree::Scratch::default(), document)
    }

    /// Whether the batch should be committed, at the next point where it is whole.
    pub fn is_full(&self) -> bool {
        let short = self.bytes < SHORT_BYTES * self.arrivals.len();
        let arrivals = self.arrivals.len() / if short { SHORT_FACTOR } else { 1 };
        arrivals.max(self.departures.len()) >= BATCH_DOCUMENTS
            || self.bytes.max(self.batch.bytes() / 2) >= BATCH_BYTES
    }

    /// Call this only where the batch is whole: a commit is what a crash goes back to.
    pub fn commit_if_full(&mut self) -> Result<()> {
        if self.is_full() {
            self.commit()?;
        }
        self.cancel.check()
    }

    /// Whether the batch writes a version of this document. It holds only one.
    pub fn is_pending(&self, id: DocId) -> bool {
        self.batch.doc(id).is_some_and(|doc| doc.commit == self.batch.meta.commit)
    }

    fn commit_if_pending(&mut self, id: DocId) -> Result<()> {
        if self.is_pending(id) { self.commit() } else { Ok(()) }
    }

    /// Lets the tree settle, and returns once everything is durable.
    pub(super) fn finish(mut self) -> Result<WriterState> {
        self.file_documents()?;
        if self.unsettled {
            self.settle()?;
        }
        self.record_tree()?;
        self.store_labels()?;
        self.commit()?;
        self.committer.finish()?;
        // Each step takes a new snapshot, since an old one would keep what is deleted in memory.
        loop {
            self.batch = Batch::new(self.collection.store.read()?);
            self.state.iter_mut().for_each(|filer| filer.attach_to(&self.batch.base));
            if !self.collection.store.sweep()? {
                return Ok(self.state);
            }
        }
    }

    /// Much work takes several commits. If it is interrupted, the next run goes on with it.
    fn settle(&mut self) -> Result<()> {
        let (mut task, due) = (None, self.filer().tree.unsettled() as u64);
        while let Filer { tree, scratch, .. } = self.filer()
            && !tree.settle(scratch)
        {
            let done = due.saturating_sub(tree.unsettled() as u64);
            let task = task.get_or_insert_with(|| self.activity.start("settling", due));
            task.advance(done, self.batch.meta.counts.documents.into());
            self.commit()?;
            self.cancel.check()?;
        }
        Ok(())
    }

    /// Files the batch, and hands it to the committer.
    pub(super) fn commit(&mut self) -> Result<()> {
        self.file_documents()?;
        self.expire_tombstones()?;
        self.record_tree()?;
        self.bytes = 0;
        if !self.batch.is_empty() {
            let algorithm = self.batch.meta.built.algorithm;
            self.batch.meta.built = BuiltWith { algorithm, ..self.collection.config.built_now() };
            self.batch.meta.timezone = self.zone().into();
            let sealed = self.batch.seal()?;
            self.committer.wait()?;
            self.batch.follow(&sealed, &*self.collection.store.read()?);
            let Tidings { documents, forgotten, .. } = mem::take(&mut self.tidings);
            let documents = documents.into_iter().sorted_unstable().dedup().collect();
            let tidings =
                Tidings { documents, forgotten, watch_words: self.settings.watch_words.clone() };
            self.committer.start(self.collection.clone(), sealed, (self.raise, tidings));
            self.state.iter_mut().for_each(|filer| filer.attach_to(&self.batch.base));
        }
        Ok(())
    }

    /// Brings the tree up to date with the batch.
    fn file_documents(&mut self) -> Result<()> {
        let (collection, mut arrivals) = (self.collection.clone(), mem::take(&mut self.arrivals));
        let departures = mem::take(&mut self.departures);
        if arrivals.is_empty() && departures.is_empty() {
            return Ok(());
        }
        let (filer, batch) = self.parts();
        filer.withdraw(batch, departures, &mut arrivals)?;
        let exposed = filer.fold(batch, &mut arrivals)?;
        filer.file_by_headline(&collection, batch, &exposed);
        filer.admit(&collection, batch, &arrivals);
        filer.credit_first_copies(batch, &arrivals)?;
        if filer.tree.wants_reweighing() {
            filer.reweigh(&collection, batch);
        }
        self.unlogged.extend(arrivals.iter().map(|arrival| (arrival.id, arrival.cause)));
        self.unsettled = true;
        Ok(())
    }

    /// Brings the batch up to date with the tree and the vocabulary.
    fn record_tree(&mut self) -> Result<()> {
        let (mut changes, batch) = (tree::Changes::default(), &mut self.batch);
        if let Some(Filer { tree, scratch, vocabulary, .. }) = &mut self.state {
            changes = tree.take_changes(scratch, vocabulary);
            self.unlabelled.extend(tree.changed());
            (batch.meta.tree, batch.meta.vocabulary) = (tree.save(batch), vocabulary.save(batch));
        }
        changes.retired.iter().for_each(|(id, heirs)| batch.retire_granule(*id, heirs));
        let mut log = Vec::new();
        for (id, cause) in mem::take(&mut self.unlogged) {
            let granule = batch.doc(id).map_or(GranuleId::ROOT, |doc| doc.place.granule);
            match cause {
                Cause::Added => log.push(Change::Added(id, granule)),
                Cause::Edited => log.push(Change::Updated(id, granule)),
                Cause::Refolded { .. } => continue,
            }
            self.tidings.documents.push(id);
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
        if log.is_empty() {
            return Ok(());
        }
        let ((filer, batch), time) = (self.parts(), now());
        let ids =
            log.iter().map(|change| change.granule().unwrap_or_default()).unique().collect_vec();
        let subject = |&id: &GranuleId| match filer.tree.granule(id) {
            Some(granule) if id != GranuleId::ROOT => {
                Ok((id, (Some(granule.kind), caption(granule, batch)?)))
            }
            root => Ok((id, (root.map(|root| root.kind).or(ended.get(&id).copied()), None))),
        };
        let subjects =
            in_parallel(&ids, subject).into_iter().collect::<Result<FxHashMap<_, _>>>()?;
        for change in log {
            let subject = subjects[&change.granule().unwrap_or_default()].clone();
            batch.log(time, change, subject);
        }
        Ok(())
    }
}
