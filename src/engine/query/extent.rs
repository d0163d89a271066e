//! The documents of a branch and a period, and how their number is changing.

use serde::{Deserialize, Serialize};

use super::{Trend, View, Window};
use crate::{
    document::{DocId, GranuleId, Time},
    engine::writer::now,
    error::Result,
    store::Card,
};

/// A branch and a period. The default is everything.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Extent {
    /// The top of the branch.
    pub id: GranuleId,
    /// The period's start.
    pub since: Option<Time>,
    /// The period's end.
    pub until: Option<Time>,
}

impl Extent {
    /// The live top of the branch, and the window by which trends are judged.
    pub(super) fn resolve(self, view: &View) -> Result<(GranuleId, Window)> {
        Ok((view.resolve(self.id)?, Window::new(&view.snapshot, self.since, self.until, now())?))
    }

    /// Whether the period has a document of this [age](Window::age). An end that was not given is open.
    pub(super) fn has(self, age: Option<u64>) -> bool {
        match age {
            Some(age) => age == 0 || self.since.is_none(),
            None => self.since.is_none() && self.until.is_none(),
        }
    }

    pub(super) fn documents<'a>(
        self,
        view: &'a View,
    ) -> Result<impl Iterator<Item = (DocId, &'a Card)>> {
        let (top, window) = self.resolve(view)?;
        Ok(view.snapshot.members(top).filter(move |(_, card)| self.has(window.age(card))))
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
