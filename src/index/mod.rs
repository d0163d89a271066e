//! The one write path: preparing documents, filing them into the tree, and committing.

mod activity;
mod captions;
mod collection;
mod committer;
mod documents;
mod filer;
mod folding;
mod identities;
mod labels;
mod model;
pub mod pipeline;
pub(crate) mod pool;
mod prepare;
mod rewrite;
pub(crate) mod sameness;
mod tombstones;
pub(crate) mod weighing;
mod writer;

use std::{path::Path, sync::Arc};

pub(crate) use activity::Activity;
pub use activity::Progress;
pub(crate) use collection::Collection;
pub(crate) use committer::Tidings;
pub use documents::{AddFrom, Added, Remove, handed_over, parcel};
pub(crate) use filer::Filer;
pub use model::{Model, ModelKind};
use parking_lot::{Mutex, RwLock};
pub use prepare::{Prepared, check_fileable};
pub(crate) use rewrite::Rewrite;
pub(crate) use writer::{Target, Writer};

use self::{committer::Raise, writer::WriterState};
use crate::{
    cache,
    cancel::Cancel,
    error::Result,
    settings::{IndexConfig, Settings, Staleness},
    store::StoreFolder,
    tree,
};

/// An open store, shared by threads: one writes at a time, and any number read.
pub(crate) struct Indexer {
    collection: RwLock<Arc<Collection>>,
    /// Whoever holds this is the writer.
    state: Mutex<WriterState>,
    pub activity: Activity,
    raise: Raise,
    /// Last, so that the lock outlives the data files.
    pub folder: StoreFolder,
}

impl Indexer {
    /// A store of an earlier format is upgraded first.
    pub fn open(folder: StoreFolder, raise: Raise) -> Result<Self> {
        let (dir, activity) = (folder.path(), Activity::default());
        let (outdated, settings) = (folder.prepare_to_open()?, Settings::load(dir)?);
        let collection = match outdated {
            false => Arc::new(Collection::new(folder.open()?, settings.config(dir)?)?),
            true => folder.with_old_store(|old| {
                let draft = draft(&folder, settings.config(dir)?)?;
                let (folder, activity, settings) = (&folder, &activity, &settings);
                let cancel = Cancel::default();
                Rewrite { folder, activity, cancel, settings, draft, documents: 0 }
                    .run(|emit| old.dump(emit))
            })?,
        };
        Ok(Self { collection: collection.into(), state: Mutex::default(), activity, raise, folder })
    }

    pub fn dir(&self) -> &Path {
        self.folder.path()
    }

    /// The collection to query. A person's change to the settings is applied first.
    pub fn collection(&self) -> Result<Arc<Collection>> {
        match self.as_stored() {
            stale if stale.stale => self.write(|writer| Ok(writer.collection.clone())),
            current => Ok(current),
        }
    }

    /// The collection as it is, whatever the settings now say.
    pub fn as_stored(&self) -> Arc<Collection> {
        self.collection.read().clone()
    }

    /// Runs `work` as the one writer, under the settings as they are now, and commits what it did.
    /// `work` may refuse a request only before it has changed anything.
    pub fn write<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        self.write_until(self.activity.cancel.renewed(), work)
    }

    /// The same, as part of longer work that has its own token.
    pub fn write_until<T>(
        &self,
        cancel: Cancel,
        work: impl FnOnce(&mut Writer) -> Result<T>,
    ) -> Result<T> {
        let mut guard = self.state.lock();
        self.folder.check_in_place()?;
        let settings = Settings::load(self.dir())?;
        let (config, collection) = (settings.config(self.dir())?, self.as_stored());
        // After an error or a panic the state may be ahead of the store, and so is not put back.
        let mut state = guard.take();
        if collection.stale
            || config.staleness(&collection.config.built_now()) != Staleness::Current
        {
            state = None;
            self.rewrite(&cancel, &settings)?;
        }
        drop(collection);
        let mut writer =
            Writer::new(&self.activity, cancel, self.as_stored(), settings, state, self.raise)?;
        let result = cache::catch(|| work(&mut writer));
        if result.as_ref().err().is_none_or(|error| error.leaves_writer_sound()) {
            *guard = cache::catch(|| writer.finish())?;
        }
        result
    }

    /// Copies the store without its waste and its old history.
    pub fn compact(&self, cancel: &Cancel) -> Result<()> {
        let mut guard = self.state.lock();
        // It knows terms that the copy will not.
        *guard = None;
        let (old, config) = (self.as_stored(), Settings::load(self.dir())?.config(self.dir())?);
        let snapshot = old.store.read()?;
        let task = self.activity.start("copying", snapshot.live_bytes()?);
        let copy = || {
            let draft = self.folder.draft()?;
            snapshot.compact_into(&draft, Model::with_words, &|bytes| {
                task.advance(bytes, snapshot.document_count() as u64);
                cancel.check()
            })?;
            let new = Collection::new(draft, config)?;
            self.folder.publish(&new.store).map(|()| new)
        };
        let new = cache::catch(copy).inspect_err(|_| self.folder.discard_drafts())?;
        *new.labels.lock() = old.labels.lock().clone();
        *self.collection.write() = Arc::new(new);
        self.healthy()
    }

    /// Queries use the old generation until the end. The caller is the writer.
    fn rewrite(&self, cancel: &Cancel, settings: &Settings) -> Result<()> {
        let (old, config) = (self.as_stored(), settings.config(self.dir())?);
        let snapshot = old.store.read()?;
        let rewrite = Rewrite {
            folder: &self.folder,
            activity: &self.activity,
            cancel: cancel.clone(),
            settings,
            draft: draft(&self.folder, config)?,
            documents: snapshot.document_count() as u64,
        };
        let new = rewrite.run(|emit| snapshot.dump(emit))?;
        *self.collection.write() = new;
        self.healthy()
    }

    /// Fails once a write has failed, on whichever thread, or the store's folder has gone.
    pub fn healthy(&self) -> Result<()> {
        self.folder.check_in_place()?;
        self.as_stored().store.read().map(drop)
    }
}

fn draft(folder: &StoreFolder, config: IndexConfig) -> Result<Arc<Collection>> {
    let store = folder.draft().inspect_err(|_| folder.discard_drafts())?;
    Collection::new(store, config).map(Arc::new)
}

/// Clusters everything afresh, by this release's rules and today's frequencies.
pub(crate) fn rebuild(writer: &mut Writer) -> Result<()> {
    let _task = writer.activity.start("rebuilding", 0);
    writer.batch.meta.built.algorithm = tree::VERSION;
    let reprints = writer.batch.base.docs().filter(|(_, doc)| doc.place.duplicate_of.is_some());
    writer.refold(&Vec::from_iter(reprints.map(|(id, _)| id)), None)?;
    let collection = writer.collection.clone();
    let (filer, batch) = writer.parts();
    filer.rebuild(&collection, batch);
    Ok(())
}
