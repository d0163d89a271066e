//! Verifying the tree, the index and the counts against the stored documents.

use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    index::Indexer,
};

/// Reads the whole store, and answers with the faults that it finds: none, in a sound one.
#[derive(Serialize, Deserialize)]
pub struct Check {}

impl Check {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<String>> {
        match indexer
            .as_stored()
            .view(|view| view.snapshot.verify().and_then(|()| view.snapshot.audit()))
        {
            Err(damage @ Error::Damaged(_)) => Ok(vec![damage.to_string()]),
            other => other,
        }
    }
}
