//! The latest documents of a branch and a period.

use serde::{Deserialize, Serialize};

use super::Extent;
use crate::{error::Result, index::Indexer, view::Headline};

/// Asks for the latest documents, with reprints folded. Those with no date come last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetLatest {
    /// The branch and the period.
    #[serde(flatten)]
    pub of: Extent,
    /// The most documents to return.
    pub limit: usize,
}

impl GetLatest {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Headline>> {
        indexer.view(|view| view.latest(&self.of.select(view)?, self.limit))
    }
}
