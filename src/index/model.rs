//! Trained encoders as the store keeps them. Their layout is part of the format.

use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    methods::encode::{autoencoder::Autoencoder, lda2vec::Lda2Vec},
    store::{self, codec},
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
        keep: &dyn Fn(&str) -> bool,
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
            Error::NotFound(format!("the {name} model {fault}: run `granule train {name}`"))
        })
    }
}
