//! Finding documents and tombstones by their text or their key, the batch's own included.

use crate::{
    cache::loaded,
    document::{DocId, Document},
    error::Result,
    store::{Batch, Identity, Link, Tombstone},
};

impl Batch {
    pub fn identity(&self, id: DocId) -> Option<Identity> {
        self.doc(id).map(|_| loaded(self.terms(id)).identity)
    }

    /// With its time and its row.
    pub fn document(&self, id: DocId) -> Result<Document> {
        let doc = self.doc(id).unwrap_or_default();
        Ok(Document { row: doc.row, ..self.text(id)?.unpack(doc.time)? })
    }

    /// In order of id.
    pub fn with_text(&self, text: u64) -> impl Iterator<Item = DocId> {
        let ids = self.linked(Link::Text(text)).map(DocId);
        ids.filter(move |id| self.identity(*id).is_some_and(|found| found.text == text))
    }

    /// Among the documents of files, or else among those that a program added. The newest is first.
    pub fn with_key(&self, key: u64, has_file: bool) -> impl Iterator<Item = DocId> {
        self.linked(Link::Key(key)).map(DocId).filter(move |id| {
            self.doc(*id).is_some_and(|doc| doc.file.is_some() == has_file)
                && self.identity(*id).is_some_and(|found| found.key == Some(key))
        })
    }

    /// In order of id.
    pub fn gone_with_text(&self, text: u64) -> impl Iterator<Item = (DocId, Tombstone)> {
        self.gone(Link::GoneText(text)).filter(move |(_, gone)| gone.identity.text == text)
    }

    /// Those that had this key in this file, the newest first.
    pub fn gone_from_record(
        &self,
        file: u32,
        key: Option<u64>,
    ) -> impl Iterator<Item = (DocId, Tombstone)> {
        let gone = self.gone(Link::GoneRecord(file, key));
        gone.filter(move |(_, gone)| (gone.file(), gone.identity.key) == (file, key))
    }

    /// Those that came from a file, or from below a folder.
    pub fn gone_from_under(&self, origin: u32) -> impl Iterator<Item = DocId> {
        let all = self.removals().map(|(_, id)| id);
        all.filter(move |id| {
            loaded(self.tombstone(*id)).is_some_and(|gone| gone.origin.contains(&origin))
        })
    }

    fn gone(&self, link: Link) -> impl Iterator<Item = (DocId, Tombstone)> {
        let ids =
            (self.meta.counts.tombstones > 0).then(|| self.linked(link)).into_iter().flatten();
        ids.map(DocId).filter_map(|id| Some((id, loaded(self.tombstone(id))?)))
    }
}
