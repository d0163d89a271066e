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
    /// A hash table of documents and their votes. It is empty between searches.
    pub(super) votes: Vec<(u32, u32)>,
    /// The themes' mean vectors that have been made since the tree last took them over.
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
        widen(&mut self.values, &self.used, id as usize + 1);
        let value = &mut self.values[id as usize];
        if *value == 0 {
            self.used.push(id);
        }
        value
    }
}

/// Gives a table by term a length, keeping the values that are `used`. A new one is all zero pages,
/// which cost nothing until they are touched, however large the vocabulary is.
#[inline]
pub(super) fn widen<T: Copy + Default>(table: &mut Vec<T>, used: &[u32], length: usize) {
    if table.len() < length {
        let mut wider = vec![T::default(); length.next_power_of_two()];
        used.iter().for_each(|&at| wider[at as usize] = table[at as usize]);
        *table = wider;
    }
}
