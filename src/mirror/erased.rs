//! Knowing the record of a forgotten document again, so that its file does not bring it back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    document::{Details, Document},
    error::Result,
    index::{Prepared, sameness::is_position},
    store::{Identity, hash_of},
};

/// A hash of each record, which spells nothing, and the hashes of its file and the folders above.
#[derive(Default, Serialize, Deserialize)]
pub struct Erased(BTreeMap<u64, Vec<u32>>);

impl Erased {
    pub fn add(&mut self, document: &Document, origin: &[u32]) {
        self.0.extend(marks(document).map(|mark| (mark, origin.to_vec())));
    }

    pub fn covers(&self, record: &Prepared) -> Result<bool> {
        if self.0.is_empty() {
            return Ok(false);
        }
        let document = Document { row: record.row, ..record.document()? };
        Ok(marks(&document).any(|mark| self.0.contains_key(&mark)))
    }

    /// Drops those from a file or folder.
    pub fn lift(&mut self, origin: u32) {
        self.0.retain(|_, from| !from.contains(&origin));
    }
}

/// With its key, and also without one that is only a position.
fn marks(document: &Document) -> impl Iterator<Item = u64> {
    let (Identity { key, text, .. }, Details { outlet, author, url, .. }) =
        (Identity::of(document), &document.details);
    // The clock, which a change of the store's zone leaves as it is.
    let time = document.time.map(|time| time.clock_seconds());
    let keyless = is_position(document.key.as_deref(), document.row).then_some(None);
    [key]
        .into_iter()
        .chain(keyless)
        .map(move |key| hash_of(&(key, text, time, outlet, author, url)))
}
