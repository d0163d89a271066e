//! The store as a stream of the records that cannot be worked out from others.
//!
//! The vocabulary, term counts and index are left out, and are made afresh from the texts. That is
//! why no word of a removed document is in a copy.

use serde::{Deserialize, Serialize};

use super::{
    Batch, Snapshot,
    keys::*,
    records::{Card, FileId, FileRecord, Folders, Issues, LogEntry, Meta, PackedText},
};
use crate::{
    document::{DocId, GranuleId},
    error::{Error, Result},
    tree::Granule,
};

#[derive(Serialize, Deserialize)]
pub enum Piece {
    Meta(Meta),
    Folders(Folders),
    File(FileId, FileRecord),
    Issues(FileId, Issues),
    Granule(GranuleId, Granule),
    Retired(GranuleId, Vec<GranuleId>),
    Log(Vec<LogEntry>),
    Blob(u64, serde_bytes::ByteBuf),
    Document(DocId, Card, PackedText),
}

impl Snapshot<'_> {
    pub fn dump(&self, emit: &mut dyn FnMut(Piece) -> Result<()>) -> Result<()> {
        emit(Piece::Meta(self.meta.clone()))?;
        emit(Piece::Folders(self.folders()?))?;
        self.kv.for_each(FILES, |id, file| emit(Piece::File(id as u32, file)))?;
        self.kv.for_each(ISSUES, |id, issues| emit(Piece::Issues(id as u32, issues)))?;
        self.kv.for_each(RETIRED, |id, successors| {
            emit(Piece::Retired(GranuleId(id as u32), successors))
        })?;
        self.whole_tree().into_iter().try_for_each(|(id, node)| emit(Piece::Granule(id, node)))?;
        self.kv.for_each(LOG, |_, page| emit(Piece::Log(page)))?;
        self.kv.for_each(BLOBS, |name, bytes| emit(Piece::Blob(name, bytes)))?;
        self.for_each_text(|id, text| match self.card(id) {
            Some(card) => emit(Piece::Document(id, *card, text)),
            None => Err(Error::Damaged(format!("{id} has a text but no card"))),
        })
    }
}

impl Batch {
    /// Writes a piece into a new store. A document needs analysing, and goes by [`Self::put_document`].
    pub fn load(&mut self, piece: Piece) {
        match piece {
            Piece::Meta(meta) => {
                self.meta.last_document = meta.last_document;
                self.meta.shape = meta.shape;
                self.meta.tree = meta.tree;
            }
            Piece::Folders(folders) => self.put_folders(&folders),
            Piece::File(id, file) => self.put_file(id, Some(&file)),
            Piece::Issues(id, issues) => self.put_issues(id, Some(&issues)),
            Piece::Granule(id, granule) => self.put_granule(id, granule),
            Piece::Retired(id, successors) => self.retire_granule(id, successors),
            Piece::Log(page) => page.into_iter().for_each(|entry| self.log(entry)),
            Piece::Blob(name, bytes) => self.writes.put(BLOBS, name, &bytes),
            Piece::Document(id, ..) => unreachable!("{id} was not analysed"),
        }
    }
}
