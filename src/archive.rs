//! The library's face on an open store.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    admin::{self, Backup},
    document::{DocId, Document},
    error::Result,
    index::Indexer,
    mirror::Mirror,
    reports::{self, Row},
    request::Ask,
    store::StoreFolder,
};

/// How to open a store.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Fail with [`Error::NoStore`](crate::Error::NoStore) rather than make one.
    pub must_exist: bool,
    /// A `granule` program in which to read PDF, HTML and Office files, under limits of time and
    /// memory. Without one they are read in this process, where a hang cannot be cut short.
    pub extractor: Option<PathBuf>,
}

/// A store of documents and their granule tree. It is locked to this process until dropped.
pub struct Archive {
    pub(crate) indexer: Arc<Indexer>,
    pub(crate) mirror: Mirror,
}

impl Archive {
    /// Opens the store in a folder, making it if need be. One of an earlier format is upgraded.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(dir, Options::default())
    }

    /// Opens a store. Fails with [`Error::Busy`](crate::Error::Busy) if it is open already.
    pub fn open_with(dir: impl AsRef<Path>, options: Options) -> Result<Self> {
        let indexer = Arc::new(Indexer::open(
            StoreFolder::lock(dir.as_ref(), !options.must_exist)?,
            crate::reports::raise_alerts,
        )?);
        Ok(Self { mirror: Mirror::open(indexer.clone(), options.extractor)?, indexer })
    }

    /// The store's folder.
    pub fn dir(&self) -> &Path {
        self.indexer.dir()
    }

    /// Answers a query, or carries out a command.
    pub fn ask<R: Ask>(&self, request: R) -> Result<R::Answer> {
        request.answer(self)
    }

    /// Files a document, durably. It replaces one that was added before only if it is plainly the
    /// same: it has that one's text, or its `key` and a like text, and no other source or date. To
    /// replace a document with any text, [`remove`](Self::remove) it first.
    pub fn add(&self, document: Document) -> Result<DocId> {
        Ok(self.add_all([document])?[0])
    }

    /// Files many documents, much faster than one at a time. If any is refused, none is filed.
    pub fn add_all(&self, documents: impl IntoIterator<Item = Document>) -> Result<Vec<DocId>> {
        Ok(self
            .indexer
            .add_all(documents.into_iter().collect())?
            .into_iter()
            .map(|(id, _)| id)
            .collect())
    }

    /// Removes a document that [`Self::add`] filed. One that came from a file goes with its file,
    /// or by [`Forget`](crate::Forget).
    pub fn remove(&self, id: DocId) -> Result<()> {
        self.indexer.remove(id)
    }

    /// Visits every document's row, in order of id, as of one moment.
    pub fn export(&self, with_text: bool, visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
        reports::for_each_row(&self.indexer, &Default::default(), None, with_text, visit)
    }

    /// Writes the store and its settings to a file, as of one moment. An earlier backup of that
    /// name is replaced only by a whole one, and any other file not at all. From a damaged store it
    /// saves all that can be read, and fails with [`Error::Salvaged`](crate::Error::Salvaged) if that is not all.
    pub fn backup(&self, file: impl AsRef<Path>) -> Result<Backup> {
        Backup::make(self.dir(), file.as_ref(), |request| self.ask(request))
    }

    /// Makes the store in `dir` from a backup. One that is there, sound or damaged, is replaced only
    /// with `overwrite`, and only at the end: a failure or an interruption leaves it as it was.
    pub fn restore(
        dir: impl AsRef<Path>,
        file: impl AsRef<Path>,
        overwrite: bool,
    ) -> Result<Backup> {
        admin::restore(dir.as_ref(), file.as_ref(), overwrite)
    }
}
