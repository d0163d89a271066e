//! An open store, shared by threads: one writes at a time, and any number query.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::{Mutex, RwLock};

use super::{
    Ask, Settings,
    activity::Activity,
    collection::Collection,
    maintain,
    pipeline::Prepared,
    settings::Shape,
    writer::{Memory, Writer},
};
use crate::{
    document::{DocId, Document},
    error::{Error, Result},
    formats,
    store::{Store, StoreFolder},
};

/// How to open a store.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Fail with [`Error::NoStore`] rather than make one.
    pub must_exist: bool,
    /// A `granule` program in which to read PDF, HTML and Office files, under limits of time and
    /// memory. Without one they are read in this process, where a hang cannot be cut short.
    pub extractor: Option<PathBuf>,
}

/// A store of documents and their granule tree. It is locked to this process until dropped.
pub struct Archive {
    collection: RwLock<Arc<Collection>>,
    /// Whoever holds this is the writer.
    memory: Mutex<Memory>,
    pub(crate) activity: Activity,
    pub(crate) extractor: Option<PathBuf>,
    /// Last, so that the lock outlives the data files.
    pub(crate) folder: StoreFolder,
}

impl Archive {
    /// Opens the store in a folder, making it if need be.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(dir, Options::default())
    }

    /// Opens a store. Fails with [`Error::Busy`] if it is open already.
    pub fn open_with(dir: impl AsRef<Path>, options: Options) -> Result<Self> {
        let folder = StoreFolder::lock(dir.as_ref(), !options.must_exist)?;
        let store = folder.open()?;
        let shape = Settings::load(folder.path())?.shape(folder.path())?;
        Ok(Self::around(folder, store, shape, options))
    }

    pub(super) fn around(
        folder: StoreFolder,
        store: Store,
        shape: Shape,
        options: Options,
    ) -> Self {
        Self {
            collection: RwLock::new(Arc::new(Collection::new(store, shape))),
            memory: Mutex::default(),
            activity: Activity::default(),
            extractor: options.extractor,
            folder,
        }
    }

    /// The store's folder.
    pub fn dir(&self) -> &Path {
        self.folder.path()
    }

    /// Answers a query, or carries out a command.
    pub fn ask<R: Ask>(&self, request: R) -> Result<R::Answer> {
        request.run(self)
    }

    /// Files a document, durably. One with the `key` of a document added before replaces that one.
    pub fn add(&self, document: Document) -> Result<DocId> {
        Ok(self.add_all([document])?[0])
    }

    /// Files many documents, much faster than one at a time. If any is refused, none is filed.
    pub fn add_all(&self, documents: impl IntoIterator<Item = Document>) -> Result<Vec<DocId>> {
        let documents: Vec<_> = documents.into_iter().collect();
        documents.iter().try_for_each(check_fileable)?;
        self.write(|writer| {
            let (mut ids, preparer) = (Vec::new(), writer.preparer()?);
            super::pipeline::ordered(
                writer.settings.threads(),
                |submit| documents.into_iter().try_for_each(submit),
                |document| preparer.prepare(document),
                |prepared: Prepared| writer.add_unfiled(prepared).map(|id| ids.push(id)),
            )?;
            Ok(ids)
        })
    }

    /// Removes a document that [`Self::add`] filed. One that came from a file goes with its file:
    /// see [`Forget`](super::Forget).
    pub fn remove(&self, id: DocId) -> Result<()> {
        self.write(|writer| match writer.card(id)? {
            None => Err(Error::Refused(format!("there is no document {id}"))),
            Some(card) if card.file.is_some() => {
                Err(Error::Refused(format!("{id} mirrors a file: delete or forget the file")))
            }
            Some(_) => writer.remove(id),
        })
    }

    /// The collection to query. One made by other settings is re-weighed first.
    pub(crate) fn collection(&self) -> Result<Arc<Collection>> {
        let collection = self.collection.read().clone();
        let current = collection.store.read().map(|snapshot| {
            snapshot.meta.commit == 0 || snapshot.meta.shape == collection.shape.digest
        })?;
        match current {
            true => Ok(collection),
            false => self.write(|writer| Ok(writer.collection.clone())),
        }
    }

    /// Runs `work` as the one writer, under the settings as they are now, and commits what it did.
    /// `work` may return [`Error::Refused`] only before it has changed anything.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let mut guard = self.memory.lock();
        let settings = Settings::load(self.dir())?;
        let shape = settings.shape(self.dir())?;
        // After an error or a panic the memory may be ahead of the store, and so is not put back.
        let mut memory = std::mem::take(&mut *guard);
        let collection = self.collection.read().clone();
        let meta = collection.store.read()?.meta.clone();
        if shape.digest != collection.shape.digest || meta.commit > 0 && meta.shape != shape.digest
        {
            memory = Memory::default();
            maintain::rewrite(self, &collection, &settings, shape)?;
        }
        drop(collection);
        let mut writer = Writer::new(self, self.collection.read().clone(), settings, memory)?;
        let result = work(&mut writer);
        if matches!(result, Ok(_) | Err(Error::Refused(_) | Error::Stopped)) {
            *guard = writer.finish()?;
        }
        result
    }

    /// Fails once a write has failed, on whichever thread.
    pub(crate) fn healthy(&self) -> Result<()> {
        self.collection.read().store.read().map(drop)
    }

    pub(crate) fn switch_to(&self, collection: Arc<Collection>) {
        *self.collection.write() = collection;
    }
}

pub(super) fn check_fileable(Document { title, text, .. }: &Document) -> Result<()> {
    let title = title.as_deref().unwrap_or_default();
    if title.trim().is_empty() && text.trim().is_empty() {
        return Err(Error::Refused("a document has no text".into()));
    }
    if title.len() + text.len() > formats::MAX_TEXT_BYTES {
        return Err(Error::Refused(format!(
            "a document is over {} MB",
            formats::MAX_TEXT_BYTES >> 20
        )));
    }
    Ok(())
}
