//! Format 1's records as format 2's. Both are frozen, and so is this.

use xxhash_rust::xxh3::xxh3_64;

use super::{format_1 as old, format_2::*, log_2::LogEntry};
use crate::platform::files::path_from_bytes;

/// Converts the records of one dump, in order.
#[derive(Default)]
pub struct From1 {
    /// Its log entries were numbered by their position.
    last_entry: u64,
}

impl From1 {
    pub fn convert(&mut self, record: old::Record) -> Record {
        match record {
            old::Record::Meta(old) => Record::Meta(meta(old)),
            old::Record::Folders(old) => Record::Folders(folders(old)),
            old::Record::File(id, old) => Record::File(id, file(old)),
            old::Record::Issues(id, issues) => Record::Issues(id, issues),
            old::Record::Granule(id, old) => Record::Granule(id, granule(old)),
            old::Record::Retired(id, heirs) => Record::Retired(id, heirs),
            old::Record::Log(page) => {
                Record::Log(page.into_iter().map(|entry| self.entry(entry)).collect())
            }
            old::Record::Blob(name, bytes) => Record::Blob(name, bytes),
            old::Record::Document(id, old, old::Text { key, title, zstd, length }) => {
                Record::Document(
                    id,
                    card(old),
                    Text { key, title, zstd, length, ..Text::default() },
                )
            }
        }
    }

    fn entry(&mut self, old::LogEntry { time, change }: old::LogEntry) -> LogEntry {
        self.last_entry += 1;
        LogEntry { seq: self.last_entry, time, change, kind: None, caption: None }
    }
}

fn path(old::Path::Unix(bytes): old::Path) -> Path {
    bytes
}

fn meta(old: old::Meta) -> Meta {
    Meta {
        last_document: old.last_document,
        last_entry: old.last_entry,
        analyzer: 1,
        algorithm: 1,
        settings: if old.settings == 0 { Settings::Unset } else { Settings::Hashed(old.settings) },
        last_granule: old.last_granule,
        weighed_at: old.weighed_at,
        arrivals: old.arrivals,
        ..Meta::default()
    }
}

fn folders(old: old::Folders) -> Folders {
    let root = |(at, keep)| (path(at), Root { keep, ..Root::default() });
    Folders {
        roots: old.roots.into_iter().map(root).collect(),
        excluded: old.excluded.into_iter().map(exclusion).collect(),
        unreadable: old.unreadable.into_iter().map(|(at, why)| (path(at), why)).collect(),
        links: Vec::new(),
        missing: old.missing.into_iter().map(|(at, count)| (path(at), count)).collect(),
    }
}

fn exclusion(at: old::Path) -> Exclusion {
    let at = std::path::PathBuf::from(path_from_bytes(path(at).into_vec()));
    let above = at.parent().unwrap_or(&at).as_os_str().as_encoded_bytes();
    let name = xxh3_64(at.file_name().unwrap_or_default().as_encoded_bytes());
    Exclusion { places: vec![(Path::from(above), name)], ..Exclusion::default() }
}

fn file(old: old::File) -> File {
    let old::File { size, modified, changed, device, reading, complete, presence, .. } = old;
    let stat = Stat { size, modified, changed, inode: (old.inode, old.born), device, reading };
    File { path: path(old.path), stat: Some(stat), complete, presence }
}

fn card(old: old::Card) -> Card {
    let old::Card { granule, duplicate_of, pinned, follows, file, time, arrived, .. } = old;
    let place = Place { granule, duplicate_of, pinned, follows, unfolded: false };
    Card { place, file, time, arrived, ..Card::default() }
}

fn granule(old: old::Granule) -> Granule {
    Granule {
        parent: old.parent,
        kind: old.kind,
        size: old.size,
        distinct: old.distinct,
        span: old.span,
        keywords: old.keywords,
        exemplars: old.exemplars,
        second: None,
        name: old.name,
        named_through: 0,
        pinned: old.pinned,
        awaited: 0,
        unexamined: old.unexamined,
        undescribed: old.undescribed,
    }
}
