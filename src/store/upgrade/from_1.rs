//! Format 1's records as today's.

use super::format_1 as old;
use crate::{
    document::{DocId, GranuleId, Time},
    platform::files::{Inode, path_from_bytes},
    store::*,
    tree::{Granule, Kind, Op, Operation, Place, Reason, Span},
};

/// Converts the records of one dump, in order.
#[derive(Default)]
pub struct Format1 {
    /// Its log entries were numbered by their position.
    last_entry: u64,
}

impl Format1 {
    pub fn convert(&mut self, record: old::Record) -> DumpRecord {
        match record {
            old::Record::Meta(old) => DumpRecord::Meta(meta(old)),
            old::Record::Folders(old) => DumpRecord::Folders(folders(old)),
            old::Record::File(id, old) => DumpRecord::File(id, file(old)),
            old::Record::Issues(id, old::Issues { skipped, unlisted, notes }) => {
                DumpRecord::Issues(id, Issues { skipped, unlisted, notes })
            }
            old::Record::Granule(id, old) => DumpRecord::Granule(id.into(), granule(old)),
            old::Record::Retired(id, heirs) => DumpRecord::Retired(id.into(), ids(heirs)),
            old::Record::Log(page) => {
                DumpRecord::Log(page.into_iter().map(|entry| self.entry(entry)).collect())
            }
            old::Record::Blob(name, bytes) => DumpRecord::Blob(name, bytes),
            old::Record::Document(id, card, old::Text { key, title, zstd, length }) => {
                let text = PackedText {
                    key,
                    title,
                    details: Default::default(),
                    text: zstd.into_vec(),
                    length,
                };
                DumpRecord::Document(id.into(), doc(card), text)
            }
        }
    }

    fn entry(&mut self, old: old::LogEntry) -> LogEntry {
        self.last_entry += 1;
        let change = match old.change {
            old::Change::Added(id, to) => Change::Added(id.into(), to.into()),
            old::Change::Updated(id, to) => Change::Updated(id.into(), to.into()),
            old::Change::Removed(id) => Change::Removed(id.into()),
            old::Change::Tree { op: done, granule, others, documents, reason: why } => {
                Change::Tree(Operation {
                    op: op(done),
                    granule: granule.into(),
                    others: ids(others),
                    documents: ids(documents),
                    reason: reason(why),
                })
            }
        };
        LogEntry { seq: self.last_entry, time: old.time, change, kind: None, caption: None }
    }
}

fn ids<Id: From<u32>>(numbers: Vec<u32>) -> Vec<Id> {
    numbers.into_iter().map(Id::from).collect()
}

fn path(old::Path::Unix(bytes): old::Path) -> StoredPath {
    (&path_from_bytes(bytes.into_vec())).into()
}

fn meta(old: old::Meta) -> Counters {
    let settings =
        if old.settings == 0 { BuiltSettings::Unset } else { BuiltSettings::Hashed(old.settings) };
    Counters {
        last_document: old.last_document,
        last_entry: old.last_entry,
        built: BuiltWith { analyzer: 1, algorithm: 1, settings },
        last_granule: old.last_granule,
        weighed_at: old.weighed_at,
        arrivals: old.arrivals,
        ..Counters::default()
    }
}

fn folders(old: old::Folders) -> Folders {
    let root = |(at, keep)| (path(at), Root { keep, ..Root::default() });
    let exclusion =
        |at| Exclusion { places: [Exclusion::place(&path(at))].into(), ..Exclusion::default() };
    Folders {
        roots: old.roots.into_iter().map(root).collect(),
        excluded: old.excluded.into_iter().map(exclusion).collect(),
        unreadable: old.unreadable.into_iter().map(|(at, why)| (path(at), why)).collect(),
        missing: old.missing.into_iter().map(|(at, count)| (path(at), count as usize)).collect(),
        ..Folders::default()
    }
}

fn file(old: old::File) -> FileRecord {
    let old::File { size, modified, changed, device, reading, complete, .. } = old;
    let inode = Inode { number: old.inode, born: old.born };
    FileRecord {
        path: path(old.path),
        stat: Some(FileStat { size, modified, changed, inode, device, reading }),
        complete,
        presence: match old.presence {
            old::Presence::Present => Presence::Present,
            old::Presence::Missing => Presence::Missing,
            old::Presence::Kept => Presence::Kept,
        },
    }
}

fn doc(old: old::Card) -> DocMeta {
    DocMeta {
        place: Place {
            granule: old.granule.into(),
            duplicate_of: old.duplicate_of.map(DocId),
            pinned: old.pinned,
            follows: old.follows.map(DocId),
            ..Place::default()
        },
        file: old.file,
        time: old.time.map(|(seconds, offset)| Time { seconds, offset }),
        arrived: old.arrived,
        length: old.length,
        commit: old.commit,
        ..DocMeta::default()
    }
}

fn granule(old: old::Granule) -> Granule {
    Granule {
        parent: GranuleId(old.parent),
        kind: kind(old.kind),
        size: old.size,
        distinct: old.distinct,
        span: old.span.map(|(first, last, _)| Span { first, last }),
        keywords: old.keywords,
        exemplars: ids(old.exemplars),
        name: old.name,
        pinned: old.pinned,
        unexamined: old.unexamined,
        undescribed: old.undescribed,
        ..Granule::default()
    }
}

fn kind(old: old::Kind) -> Kind {
    match old {
        old::Kind::Theme => Kind::Theme,
        old::Kind::Topic => Kind::Topic,
        old::Kind::Event => Kind::Event,
        old::Kind::TopicEvent => Kind::TopicEvent,
    }
}

fn op(old: old::Op) -> Op {
    match old {
        old::Op::Create => Op::Create,
        old::Op::Generalize => Op::Generalize,
        old::Op::Prune => Op::Prune,
        old::Op::Refine => Op::Refine,
        old::Op::Split => Op::Split,
        old::Op::Refile => Op::Refile,
        old::Op::Reweigh => Op::Reweigh,
        old::Op::Rebuild => Op::Rebuild,
        old::Op::Rename => Op::Rename,
        old::Op::Move => Op::Move,
        old::Op::Merge => Op::Merge,
        old::Op::Pin => Op::Pin,
        old::Op::Undo => Op::Undo,
    }
}

fn reason(old: old::Reason) -> Reason {
    match old {
        old::Reason::Alike(similarity, threshold) => Reason::Alike { similarity, threshold },
        old::Reason::Apart(parts) => Reason::Apart { parts },
        old::Reason::Events(events) => Reason::Events { events },
        old::Reason::Modularity(groups, modularity) => Reason::Modularity { groups, modularity },
        old::Reason::BetterFit(moved) => Reason::BetterFit { moved },
        old::Reason::TooSmall(size) => Reason::TooSmall { size },
        old::Reason::Narrow(topics) => Reason::Narrow { topics },
        old::Reason::Resized(from, to) => Reason::Resized { from, to },
        old::Reason::Reprinted => Reason::Reprinted,
        old::Reason::OneEvent => Reason::OneEvent,
        old::Reason::OnlyChild => Reason::OnlyChild,
        old::Reason::Rebuilt => Reason::Rebuilt,
        old::Reason::Renamed(from, to) => Reason::Renamed { from, to },
        old::Reason::MovedDocument(from, was_pinned) => {
            Reason::MovedDocument { from: from.into(), was_pinned }
        }
        old::Reason::MovedGranule(from, was_pinned) => {
            Reason::MovedGranule { from: from.into(), was_pinned }
        }
        old::Reason::Merged(parent, of, name, pinned, survivor_was_pinned) => Reason::Merged {
            parent: parent.into(),
            kind: kind(of),
            name,
            pinned,
            survivor_was_pinned,
        },
        old::Reason::Pinned(from, to) => Reason::Pinned { from, to },
        old::Reason::Undone(undone) => Reason::Undone(op(undone)),
    }
}
