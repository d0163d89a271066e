//! Corpora and models, which are too bulky for the socket and go through scratch files.

use std::{ffi::OsString, fs};

use super::Connection;
use crate::{
    engine::{Ask, Corpus, GetCorpus, GetModel, Model, ModelKind, PutModel, Selection},
    error::{AtPath, Result},
    store::codec,
};

impl Connection {
    /// A copy of some documents as of one moment. The store is released before it is returned.
    pub fn corpus(&self, selection: Selection) -> Result<Corpus> {
        Corpus::unpack(&self.fetch(|to| GetCorpus { selection, to })?, self.dir())
    }

    /// A trained model. If there is none, the error says how to train one.
    pub fn model(&self, kind: ModelKind) -> Result<Model> {
        Model::unpack(kind, &self.fetch(|to| GetModel { kind, to })?)
    }

    /// Replaces the store's model of this kind, all at once.
    pub fn save_model(&self, model: &Model) -> Result<()> {
        let scratch = self.scratch_file()?;
        fs::write(scratch.path(), codec::encode(model)).at(scratch.path())?;
        self.ask(PutModel { kind: model.kind(), from: Some(scratch.path().into()) })
    }

    /// Removes the store's model of this kind, if it has one.
    pub fn discard_model(&self, kind: ModelKind) -> Result<()> {
        self.ask(PutModel { kind, from: None })
    }

    fn fetch<R: Ask>(&self, request: impl FnOnce(OsString) -> R) -> Result<Vec<u8>> {
        let scratch = self.scratch_file()?;
        self.ask(request(scratch.path().into()))?;
        self.release();
        fs::read(scratch.path()).at(scratch.path())
    }
}
