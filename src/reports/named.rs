//! Finding a granule by its name.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    document::GranuleId,
    error::{Error, Result},
    index::Indexer,
    text::normalise,
};

/// Asks for the granule to which a person gave a name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindNamed {
    /// In any letter case.
    pub name: String,
}

impl FindNamed {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<GranuleId> {
        let (name, wanted) = (&self.name, normalise(self.name.trim()));
        indexer.view(|view| {
            let named = view.snapshot.named().filter(|(_, name)| normalise(name) == wanted);
            match named.map(|(id, _)| id).sorted().collect_vec()[..] {
                [id] => Ok(id),
                [] => Err(Error::NotFound(format!(
                    "{name:?} is not an id, such as g45 or d812, and no granule has that name"
                ))),
                ref ids => Err(Error::BadArgument(format!(
                    "{name:?} is the name of {}: give one of those ids",
                    ids.iter().join(" and ")
                ))),
            }
        })
    }
}
