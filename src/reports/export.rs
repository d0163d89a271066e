//! A row for each document.

use std::{
    ffi::OsString,
    io::{BufWriter, Write},
    path::Path,
};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Extent, cut};
use crate::{
    error::{AtPath, Result},
    index::Indexer,
    store::scratch,
    view::Row,
};

/// Visits every document's row, in order of id, as of one moment.
pub(crate) fn for_each_row(
    indexer: &Indexer,
    of: &Extent,
    count: Option<usize>,
    with_text: bool,
    mut visit: impl FnMut(Row) -> Result<()>,
) -> Result<()> {
    indexer.view(|view| {
        let (ids, holders): (Vec<_>, FxHashSet<_>) =
            of.documents(view)?.map(|(id, doc)| (id, doc.place.granule)).unzip();
        view.prepare_labels(
            holders.into_iter().filter_map(|id| view.snapshot.topic(id)).unique().collect(),
        )?;
        let groups = count
            .map(|count| cut::cut(view, view.resolve(of.id)?, &ids, count))
            .transpose()?
            .into_iter()
            .flatten();
        let groups: FxHashMap<_, _> = groups
            .enumerate()
            .flat_map(|(at, group)| group.documents.into_iter().map(move |id| (id, at)))
            .collect();
        ids.into_iter().try_for_each(|id| {
            let row = view.row(id, view.snapshot.text(id)?, with_text)?;
            visit(Row { group: groups.get(&id).copied().map(cut::id), ..row })
        })
    })
}

/// Writes the rows as JSON Lines into a client's scratch file, so a slow reader holds nothing up.
/// Use [`Connection::export`](crate::Connection::export).
#[derive(Serialize, Deserialize)]
pub struct Export {
    #[serde(default)]
    pub(crate) of: Extent,
    pub(crate) count: Option<usize>,
    pub(crate) text: bool,
    pub(crate) to: OsString,
}

impl Export {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<()> {
        let path = Path::new(&self.to);
        let mut file = BufWriter::new(scratch::open_for_answer(path)?);
        for_each_row(indexer, &self.of, self.count, self.text, |row| {
            serde_json::to_writer(&mut file, &row)
                .map_err(Into::into)
                .and_then(|()| file.write_all(b"\n"))
                .at(path)
        })?;
        file.flush().at(path)
    }
}
