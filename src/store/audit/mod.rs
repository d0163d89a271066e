//! Verifying all that is worked out from the documents, without the code that maintains it.
//!
//! It reads the tables in order, keeps a place for each document and an outline of each
//! granule, and compares the rest by sums of hashes.

mod documents;
mod granules;
mod index;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, Hash},
};

use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Snapshot,
    keys::{DOCS, DOCS_A_PAGE},
    records::DocMeta,
};
use crate::{
    document::DocId,
    error::Result,
    tree::{self, Place},
};

/// Stands for a multiset. It is 0 once all that was added has been taken away, in whatever order.
#[derive(Clone, Copy, Default, PartialEq)]
struct Balance(u64);

impl Balance {
    fn add(&mut self, item: impl Hash, times: i64) {
        let hash = xxh3_64(&FxBuildHasher.hash_one(item).to_le_bytes());
        self.0 = self.0.wrapping_add(hash.wrapping_mul(times.cast_unsigned()));
    }
}

struct Audit<'a> {
    snapshot: &'a Snapshot,
    /// In order of id.
    places: Vec<(DocId, Option<i64>, Place)>,
    /// For each table, by name: what the documents call for, less what it has.
    balances: BTreeMap<&'static str, Balance>,
    faults: Vec<String>,
}

impl Audit<'_> {
    fn table(&mut self, name: &'static str) -> &mut Balance {
        self.balances.entry(name).or_default()
    }

    fn require(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        self.faults.extend((!holds).then(fault));
    }

    fn count(&mut self, what: &str, agrees: bool) {
        self.require(agrees, || format!("the header is wrong about {what}"));
    }
}

impl Snapshot {
    /// The faults in the tree, the counts, the lookups and the index, a sentence each.
    pub fn audit(&self) -> Result<Vec<String>> {
        let places = Vec::with_capacity(self.document_count());
        let mut audit =
            Audit { snapshot: self, places, balances: BTreeMap::new(), faults: Vec::new() };
        audit.require(self.cache_is_true()?, || "the tree in memory is not the one on disk".into());
        audit.documents()?;
        audit.terms()?;
        audit.index()?;
        audit.history()?;
        audit.derived_tables()?;
        let granules = audit.granules()?;
        let Audit { places, balances, mut faults, .. } = audit;
        faults.extend(tree::check(&granules, &places));
        let wrong = balances.into_iter().filter(|(_, balance)| *balance != Balance::default());
        faults.extend(
            wrong.map(|(name, _)| format!("its {name} table does not match the documents")),
        );
        Ok(faults)
    }

    /// Visits every document, in order of id, and keeps none in memory.
    fn for_each_doc(&self, mut visit: impl FnMut(DocId, DocMeta)) -> Result<()> {
        self.reader.for_each_bytes(DOCS, |page, _| {
            let docs = self.read_page(page as u32)?.unwrap_or_default();
            for (id, doc) in (page as u32 * DOCS_A_PAGE..).zip(docs) {
                doc.into_iter().for_each(|doc| visit(DocId(id), doc));
            }
            Ok(())
        })
    }
}
