//! Documents, corpora and models, which are too bulky for the socket and go through scratch files.

use std::{
    ffi::OsString,
    fs,
    io::{BufWriter, Write},
};

use serde::Serialize;

use super::Connection;
use crate::{
    document::{DocId, Document},
    error::{AtPath, Result},
    experiments::{Corpus, GetCorpus, GetModel, Model, ModelKind, PutModel, Selection},
    index::{AddFrom, Remove, parcel},
    reports::{AssignFrom, Assigned},
    request::Ask,
    store::codec,
};

impl Connection {
    /// As [`Archive::add`](crate::Archive::add).
    pub fn add(&self, document: Document) -> Result<DocId> {
        Ok(self.add_all([document])?[0])
    }

    /// As [`Archive::add_all`](crate::Archive::add_all).
    pub fn add_all(&self, documents: impl IntoIterator<Item = Document>) -> Result<Vec<DocId>> {
        let added =
            self.hand_over(documents.into_iter().collect(), |from| self.ask(AddFrom { from }))?;
        Ok(added.into_iter().map(|(id, _)| id).collect())
    }

    /// Where each of some documents would be filed. Nothing changes.
    pub fn assign(&self, documents: impl IntoIterator<Item = Document>) -> Result<Vec<Assigned>> {
        self.hand_over(documents.into_iter().collect(), |from| self.ask(AssignFrom { from }))
    }

    /// Puts documents in a scratch file. `ask` makes the request that names it.
    pub(crate) fn hand_over<T>(
        &self,
        documents: Vec<Document>,
        ask: impl FnOnce(OsString) -> Result<T>,
    ) -> Result<T> {
        let mut scratch = self.scratch_file()?;
        let mut file = BufWriter::with_capacity(1 << 20, scratch.as_file_mut());
        let written =
            documents.into_iter().try_for_each(|document| file.write_all(&parcel(document)));
        written.and_then(|()| file.flush()).at(self.dir())?;
        drop(file);
        ask(scratch.path().into())
    }

    /// As [`Archive::remove`](crate::Archive::remove).
    pub fn remove(&self, id: DocId) -> Result<()> {
        self.ask(Remove { id })
    }

    /// A copy of some documents as of one moment. The store is released before it is returned.
    pub(crate) fn corpus(&self, selection: Selection) -> Result<Corpus> {
        Corpus::unpack(&self.fetch(|to| GetCorpus { selection, to })?, self.dir())
    }

    /// A trained model. If there is none, the error says how to train one.
    pub(crate) fn model(&self, kind: ModelKind) -> Result<Model> {
        Model::unpack(kind, &self.fetch(|to| GetModel { kind, to })?)
    }

    /// Replaces the store's model of this kind, all at once.
    pub(crate) fn save_model(&self, model: &Model) -> Result<()> {
        self.send(model, |from| PutModel { kind: model.kind(), from: Some(from) })
    }

    /// Removes the store's model of this kind, if it has one.
    pub(crate) fn discard_model(&self, kind: ModelKind) -> Result<()> {
        self.ask(PutModel { kind, from: None })
    }

    fn send<R: Ask>(
        &self,
        value: &impl Serialize,
        request: impl FnOnce(OsString) -> R,
    ) -> Result<R::Answer> {
        let scratch = self.scratch_file()?;
        fs::write(scratch.path(), codec::encode(value)).at(scratch.path())?;
        self.ask(request(scratch.path().into()))
    }

    fn fetch<R: Ask>(&self, request: impl FnOnce(OsString) -> R) -> Result<Vec<u8>> {
        let scratch = self.scratch_file()?;
        self.ask(request(scratch.path().into()))?;
        self.release();
        fs::read(scratch.path()).at(scratch.path())
    }
}
