//! The documents of a branch and a period, and how their number is changing.

use serde::{Deserialize, Serialize};

use super::Trend;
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

/// A granule's documents in a window, in the one before, and earlier still.
#[derive(Clone, Copy, Default)]
pub(super) struct Coverage {
    pub now: usize,
    pub before: usize,
    older: usize,
}

impl Coverage {
    pub fn add(&mut self, age: Option<u64>, documents: usize) {
        match age {
            Some(0) => self.now += documents,
            Some(1) => self.before += documents,
            Some(_) => self.older += documents,
            None => {}
        }
    }

    /// `None` where there is too little to speak of: one stray report is no story that has faded.
    pub fn trend(self) -> Option<Trend> {
        (self.now > 0 || self.before > 1).then(|| Trend::of(self.now, self.before, self.older > 0))
    }
}
