//! The documents of a branch and a period.

use serde::{Deserialize, Serialize};

use crate::{
    document::{DocId, GranuleId},
    error::Result,
    index::Indexer,
    period::{Bound, Period},
    store::DocMeta,
    view::View,
};

/// A branch and a period. The default is everything.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Extent {
    /// The top of the branch.
    pub id: GranuleId,
    /// The period's start.
    pub since: Option<Bound>,
    /// The period's end.
    pub until: Option<Bound>,
}

impl Extent {
    pub(crate) fn period(self) -> Result<Period> {
        Period::new(self.since, self.until)
    }

    pub(crate) fn documents<'a>(
        self,
        view: &'a View,
    ) -> Result<impl Iterator<Item = (DocId, &'a DocMeta)>> {
        let (top, period) = (view.resolve(self.id)?, self.period()?);
        Ok(view.snapshot.members(top).filter(move |(_, doc)| period.contains(doc.time)))
    }

    /// The documents of the branch that the period leaves out for having no date.
    pub(crate) fn undated(self, view: &View) -> Result<usize> {
        let top = view.resolve(self.id)?;
        let left_out = !self.period()?.is_open() && view.snapshot.undated() > 0;
        Ok(if left_out {
            view.snapshot.members(top).filter(|(_, doc)| doc.time.is_none()).count()
        } else {
            0
        })
    }
}

/// Asks how many documents of a branch a period leaves out for having no date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CountUndated(pub Extent);

impl CountUndated {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<usize> {
        indexer.view(|view| self.0.undated(view))
    }
}
