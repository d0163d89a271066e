//! The documents of a branch and a period.

use serde::{Deserialize, Serialize};

use crate::{
    document::{DocId, GranuleId},
    error::Result,
    index::Indexer,
    period::{Bound, Period},
    search::Query,
    store::DocMeta,
    view::View,
};

/// A branch, a period and a query. The default is everything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Extent {
    /// The top of the branch.
    pub id: GranuleId,
    /// The period's start.
    pub since: Option<Bound>,
    /// The period's end.
    pub until: Option<Bound>,
    /// Only the documents that this admits, as in a [`Search`](crate::Search).
    pub query: String,
    /// Only this document and those filed after it.
    pub from: DocId,
}

impl Extent {
    pub(crate) fn period(&self) -> Result<Period> {
        Period::new(self.since, self.until)
    }

    pub(crate) fn documents<'a>(
        &self,
        view: &'a View,
    ) -> Result<impl Iterator<Item = (DocId, &'a DocMeta)> + use<'a>> {
        let period = self.period()?;
        Ok(self.at_any_time(view)?.filter(move |(_, doc)| period.contains(doc.time)))
    }

    /// The documents of the branch that the query admits, in order of id.
    pub(crate) fn at_any_time<'a>(
        &self,
        view: &'a View,
    ) -> Result<impl Iterator<Item = (DocId, &'a DocMeta)> + use<'a>> {
        let (top, from) = (view.resolve(self.id)?, self.from);
        let admitted = match self.query.trim() {
            "" => None,
            query => Some(
                Query::new(view, query, false)?
                    .run(view, view.snapshot.members(top).map(|(id, _)| id))?
                    .ids,
            ),
        };
        Ok(view.snapshot.members(top).filter(move |(id, _)| {
            *id >= from && admitted.as_ref().is_none_or(|admitted| admitted[id.index()])
        }))
    }

    /// The documents of the branch that the period leaves out for having no date.
    pub(crate) fn undated(&self, view: &View) -> Result<usize> {
        let left_out = !self.period()?.is_open() && view.snapshot.undated() > 0;
        Ok(if left_out {
            self.at_any_time(view)?.filter(|(_, doc)| doc.time.is_none()).count()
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
