//! The working memory of comparisons, which the caller owns so that comparing needs only `&Tree`.

use rustc_hash::FxHashMap;

use super::{centroid::Centroid, describe::Profile};
use crate::document::GranuleId;

/// Buffers that are costly to make and cheap to reuse. One serves one tree.
#[derive(Default)]
pub struct Scratch {
    /// What is being compared with others.
    pub(super) query: Centroid,
    /// A second centroid, for use while the query is.
    pub(super) other: Centroid,
    pub(super) slots: Slots,
    /// By posting. All are zero between searches.
    pub(super) votes: Vec<u32>,
    /// The mean vectors of themes, made on demand.
    pub(super) profiles: FxHashMap<GranuleId, Profile>,
}

/// A sparse set of counters by term, which is cleared in the time that it took to fill.
#[derive(Default)]
pub(super) struct Slots {
    values: Vec<u32>,
    used: Vec<u32>,
}

impl Slots {
    pub fn clear(&mut self) {
        self.used.drain(..).for_each(|id| self.values[id as usize] = 0);
    }

    pub fn get(&self, id: u32) -> u32 {
        self.values.get(id as usize).copied().unwrap_or(0)
    }

    pub fn slot(&mut self, id: u32) -> &mut u32 {
        if self.values.len() <= id as usize {
            self.values.resize(id as usize + 1, 0);
        }
        let value = &mut self.values[id as usize];
        if *value == 0 {
            self.used.push(id);
        }
        value
    }
}
