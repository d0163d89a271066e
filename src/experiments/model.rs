//! Trained encoders in the store.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::corpus::fill;
use crate::{
    error::Result,
    index::{Indexer, ModelKind},
    store::scratch,
};

/// Writes a model into a client's scratch file. Use [`Connection::model`](crate::Connection::model).
#[derive(Serialize, Deserialize)]
pub struct GetModel {
    pub(crate) kind: ModelKind,
    pub(crate) to: OsString,
}

impl GetModel {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<()> {
        fill(
            &self.to,
            &indexer.view(|view| view.snapshot.blob(self.kind.name()))?.unwrap_or_default(),
        )
    }
}

/// Replaces a model, in one commit, with what is in a client's scratch file. Use
/// [`Connection::save_model`](crate::Connection::save_model).
#[derive(Serialize, Deserialize)]
pub struct PutModel {
    pub(crate) kind: ModelKind,
    /// `None` discards the model.
    pub(crate) from: Option<OsString>,
}

impl PutModel {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<()> {
        let bytes = self.from.map_or(Ok(Vec::new()), |from| scratch::read(from.as_ref()))?;
        indexer.write(|writer| {
            writer.batch.put_blob(self.kind.name(), bytes);
            Ok(())
        })
    }
}
