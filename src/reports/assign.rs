//! Where documents would be filed. Nothing changes.

use std::ffi::OsString;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    document::{DocId, Document, Time},
    error::Result,
    index::{Indexer, check_fileable, handed_over},
    tree::Scratch,
    view::Placement,
};

/// The documents that share one scratch buffer at the least.
const SHARE: usize = 512;

/// Asks about the documents in a client's scratch file. Use
/// [`Connection::assign`](crate::Connection::assign).
#[derive(Serialize, Deserialize)]
pub struct AssignFrom {
    pub(crate) from: OsString,
}

/// Where a document would go.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Assigned {
    /// The record's own id.
    pub key: Option<String>,
    /// Its position among its file's records.
    pub row: Option<u32>,
    /// Its headline.
    pub title: Option<String>,
    /// Its publication time.
    pub time: Option<Time>,
    /// The granules that would hold it.
    #[serde(flatten)]
    pub place: Placement,
    /// Whether a granule that does not exist yet would be made for it, below those.
    pub new_granule: bool,
    /// The document that it would be a reprint of.
    pub duplicate_of: Option<DocId>,
}

impl AssignFrom {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Assigned>> {
        let documents = handed_over(&self.from)?;
        documents.iter().try_for_each(check_fileable)?;
        indexer.write(|writer| {
            let (collection, cancel) = (writer.collection.clone(), writer.cancel.clone());
            let (filer, batch) = writer.parts();
            let (filer, batch) = (&*filer, &*batch);
            let forecast = |scratch: &mut Scratch, document: Document| {
                cancel.check()?;
                let found = filer.forecast((&collection, batch), scratch, &document)?;
                let Document { key, row, title, time, .. } = document;
                let (new_granule, duplicate_of) = (found.new_granule, found.duplicate_of);
                Ok((
                    found.granule,
                    Assigned {
                        key,
                        row,
                        title,
                        time,
                        place: Placement::default(),
                        new_granule,
                        duplicate_of,
                    },
                ))
            };
            let found: Vec<_> = documents
                .into_par_iter()
                .with_min_len(SHARE)
                .map_init(Scratch::default, forecast)
                .collect::<Result<_>>()?;
            collection.view(|view| {
                found
                    .into_par_iter()
                    .map(|(granule, assigned)| {
                        Ok(Assigned { place: view.placement(granule)?, ..assigned })
                    })
                    .collect()
            })
        })
    }
}
