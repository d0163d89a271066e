//! Trained encoders in the store.

use std::{ffi::OsString, fs, path::Path};

use serde::{Deserialize, Serialize};

use super::corpus::fill;
use crate::{
    encode::{autoencoder::Autoencoder, lda2vec::Lda2Vec},
    engine::{Archive, Ask},
    error::{AtPath, Error, Result},
    store::{self, codec, scratch},
};

/// The kinds of model. A store keeps one of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ModelKind {
    /// A stacked autoencoder.
    Autoencoder,
    /// LDA2Vec.
    Lda2Vec,
}

impl ModelKind {
    /// Its name in the store and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Autoencoder => "autoencoder",
            Self::Lda2Vec => "lda2vec",
        }
    }
}

/// A trained encoder. Its variant is stored with it, so a new layout takes a new variant.
#[derive(Serialize, Deserialize)]
pub enum Model {
    /// A stacked autoencoder.
    Autoencoder(Box<Autoencoder>),
    /// LDA2Vec.
    Lda2Vec(Box<Lda2Vec>),
}

impl Model {
    /// Its kind.
    pub fn kind(&self) -> ModelKind {
        match self {
            Self::Autoencoder(_) => ModelKind::Autoencoder,
            Self::Lda2Vec(_) => ModelKind::Lda2Vec,
        }
    }

    /// A stored value with only the words that `keep` accepts, if it is a model.
    pub(crate) fn with_words(
        name: u64,
        bytes: &[u8],
        keep: impl Fn(&str) -> bool,
    ) -> Option<Vec<u8>> {
        let kinds = [ModelKind::Autoencoder, ModelKind::Lda2Vec];
        let kind = kinds.into_iter().find(|kind| store::named(kind.name()) == name)?;
        let mut model = Self::unpack(kind, bytes).ok()?;
        match &mut model {
            Self::Autoencoder(model) => model.retain_words(keep),
            Self::Lda2Vec(model) => model.retain_words(keep),
        }
        Some(codec::encode(&model))
    }

    pub(crate) fn unpack(kind: ModelKind, bytes: &[u8]) -> Result<Self> {
        let sound = |model: &Self| match model {
            Self::Autoencoder(model) => model.is_sound(),
            Self::Lda2Vec(model) => model.is_sound(),
        };
        codec::decode(bytes).ok().filter(sound).ok_or_else(|| {
            let (name, fault) = (
                kind.name(),
                if bytes.is_empty() { "is not trained yet" } else { "cannot be read" },
            );
            Error::Refused(format!("the {name} model {fault}: run `granule train {name}`"))
        })
    }
}

/// Writes a model into a client's scratch file. Use [`Connection::model`](crate::Connection::model).
#[derive(Serialize, Deserialize)]
pub struct GetModel {
    pub(crate) kind: ModelKind,
    pub(crate) to: OsString,
}

impl Ask for GetModel {
    type Answer = ();

    fn run(self, archive: &Archive) -> Result<()> {
        fill(
            &self.to,
            &archive.view_long(|view| view.snapshot.blob(self.kind.name()))?.unwrap_or_default(),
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

impl Ask for PutModel {
    type Answer = ();

    fn run(self, archive: &Archive) -> Result<()> {
        let mut bytes = Vec::new();
        if let Some(path) = self.from.as_ref().map(Path::new) {
            // This refuses any file but a scratch file.
            scratch::open_for_answer(path)?;
            bytes = fs::read(path).at(path)?;
        }
        archive.write(|writer| {
            writer.batch.put_blob(self.kind.name(), bytes);
            Ok(())
        })
    }
}
