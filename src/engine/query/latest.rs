//! The latest documents of a branch and a period.

use serde::{Deserialize, Serialize};

use super::{Extent, Headline};
use crate::{
    engine::{Archive, Ask},
    error::Result,
};

/// Asks for the latest documents, with reprints folded. Those with no date come last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetLatest {
    /// The branch and the period.
    #[serde(flatten)]
    pub of: Extent,
    /// The most documents to return.
    pub limit: usize,
}

impl Ask for GetLatest {
    type Answer = Vec<Headline>;

    fn run(self, archive: &Archive) -> Result<Vec<Headline>> {
        archive.view_of(self.limit, |view| view.latest(self.of.documents(view)?, self.limit))
    }
}
