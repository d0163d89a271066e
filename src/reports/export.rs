//! A row for each document.

use std::{
    ffi::OsString,
    io::{BufWriter, Write},
    path::Path,
};

use serde::{Deserialize, Serialize};

use crate::{
    error::{AtPath, Result},
    index::Indexer,
    store::{Hold, scratch},
    view::Row,
};

/// Visits every document's row, in order of id, as of one moment.
pub(crate) fn for_each_row(
    indexer: &Indexer,
    with_text: bool,
    mut visit: impl FnMut(Row) -> Result<()>,
) -> Result<()> {
    indexer.view_for(Hold::Scan, |view| {
        view.snapshot.for_each_text(|id, packed| visit(view.row(id, packed, with_text)?))
    })
}

/// Writes the rows as JSON Lines into a client's scratch file, so a slow reader holds nothing up.
/// Use [`Connection::export`](crate::Connection::export).
#[derive(Serialize, Deserialize)]
pub struct Export {
    pub(crate) text: bool,
    pub(crate) to: OsString,
}

impl Export {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<()> {
        let path = Path::new(&self.to);
        let mut file = BufWriter::new(scratch::open_for_answer(path)?);
        for_each_row(indexer, self.text, |row| {
            serde_json::to_writer(&mut file, &row)
                .map_err(Into::into)
                .and_then(|()| file.write_all(b"\n"))
                .at(path)
        })?;
        file.flush().at(path)
    }
}
