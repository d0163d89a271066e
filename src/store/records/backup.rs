//! The records of a backup.

use serde::{Deserialize, Serialize};

use super::{layout::layouts, *};
use crate::{
    document::{DocId, GranuleId, Time},
    tree::{Granule, Place},
};

/// `granule.toml`, and the word-list files that it names. Every format starts with this, so it is frozen.
#[derive(Default, Serialize, Deserialize)]
pub struct SavedSettings {
    pub toml: Option<String>,
    /// The name of the setting, and the contents of its file.
    pub lists: Vec<(String, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
pub enum DumpRecord {
    Meta(Counters),
    Folders(Folders),
    File(FileId, FileRecord),
    Issues(FileId, Issues),
    Granule(GranuleId, Granule),
    Retired(GranuleId, Vec<GranuleId>),
    Log(Vec<LogEntry>),
    Blob(u64, serde_bytes::ByteBuf),
    Tombstone(DocId, Tombstone),
    Document(DocId, DocMeta, PackedText),
}

layouts! {
    struct DocMeta {
        place: Place,
        file: Option<FileId>,
        row: Option<u32>,
        time: Option<Time>,
        arrived: i64,
        boilerplate: bool,
        kept: bool,
        // A restore works these out again.
        #[serde(skip)] topic: GranuleId,
        #[serde(skip)] reprints: u32,
        #[serde(skip)] length: u32,
        #[serde(skip)] commit: u64,
    }
}
