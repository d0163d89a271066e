//! Format 2's records as today's.

use super::{Visit, format_2 as old, history::History};
use crate::{
    document::{Details, DocId, GranuleId, Time},
    error::{Error, Result},
    platform::files::{Inode, path_from_bytes},
    store::*,
    tree::{Former, Granule, Kind, Place, Second, Span},
};

/// Converts the records of one dump. The log comes last, since its corrections depend on the rest.
pub fn convert(dump: impl FnOnce(Visit<old::Record>) -> Result<()>, emit: Emit) -> Result<()> {
    let mut history = History::default();
    dump(&mut |record| {
        history.note(&record);
        emit(match record {
            old::Record::Meta(old) => DumpRecord::Meta(counters(old)),
            old::Record::Folders(old) => DumpRecord::Folders(folders(old)),
            old::Record::File(id, old) => DumpRecord::File(id, file(old)),
            old::Record::Issues(id, old::Issues { skipped, unlisted, notes }) => {
                DumpRecord::Issues(id, Issues { skipped, unlisted, notes })
            }
            old::Record::Granule(id, old) => DumpRecord::Granule(id.into(), granule(old)),
            old::Record::Retired(id, heirs) => DumpRecord::Retired(id.into(), ids(heirs)),
            old::Record::Log(_) => return Ok(()),
            old::Record::Blob(name, bytes) if name == named(kept::ALERTS) => {
                let blob = |(name, value): (String, Option<Vec<u8>>)| {
                    Some(DumpRecord::Blob(named(&name), value?.into()))
                };
                return alerts(&bytes)?.into_iter().filter_map(blob).try_for_each(&mut *emit);
            }
            old::Record::Blob(name, bytes) => DumpRecord::Blob(name, bytes),
            old::Record::Tombstone(id, old) => DumpRecord::Tombstone(id.into(), tombstone(old)),
            old::Record::Document(id, card, old) => {
                DumpRecord::Document(id.into(), doc(card), text(old))
            }
        })
    })?;
    history.pages().try_for_each(|page| emit(DumpRecord::Log(page)))
}

/// They were one value. No subject counts as tried, so the next commit raises what nobody had yet asked for.
fn alerts(bytes: &[u8]) -> Result<kept::Values> {
    #[derive(serde::Deserialize)]
    struct Feed {
        last: u64,
        raised: Vec<(u64, String, Option<GranuleId>, DocId)>,
    }
    let Feed { last, raised } = serde_json::from_slice(bytes)
        .map_err(|_| Error::Damaged("its record of alerts cannot be read".into()))?;
    let mut header = kept::AlertsHeader::default();
    (header.last, header.floor) = (last, raised.first().map_or(last, |first| first.0 - 1));
    let raised = raised.into_iter().map(|(seq, subject, story, document)| kept::Raised {
        seq,
        subject,
        document,
        story,
        ..kept::Raised::default()
    });
    Ok(header.append(Vec::new(), raised.collect()))
}

pub fn ids<Id: From<u32>>(numbers: Vec<u32>) -> Vec<Id> {
    numbers.into_iter().map(Id::from).collect()
}

fn path(bytes: old::Path) -> StoredPath {
    (&path_from_bytes(bytes.into_vec())).into()
}

fn inode((number, born): old::Inode) -> Inode {
    Inode { number, born }
}

fn counters(old: old::Meta) -> Counters {
    let settings = match old.settings {
        old::Settings::Unset => BuiltSettings::Unset,
        old::Settings::Chosen(words, tuning) => BuiltSettings::Chosen { words, tuning },
        old::Settings::Hashed(hash) => BuiltSettings::Hashed(hash),
    };
    Counters {
        last_document: old.last_document,
        last_granule: old.last_granule,
        last_entry: old.last_entry,
        log_floor: old.log_floor,
        most_documents: old.most_documents,
        weighed_at: old.weighed_at,
        arrivals: old.arrivals,
        built: BuiltWith { analyzer: old.analyzer, algorithm: old.algorithm, settings },
        timezone: old.timezone,
    }
}

fn folders(old: old::Folders) -> Folders {
    let root = |old: old::Root| Root {
        keep: old.keep,
        inode: old.inode.map(inode),
        store: old.store.map(path),
    };
    let exclusion = |old: old::Exclusion| Exclusion {
        places: old.places.into_iter().map(|(above, name)| (path(above), name)).collect(),
        inodes: old.inodes.into_iter().map(inode).collect(),
        contents: old.contents.into_iter().collect(),
        bytes_ignored: old.bytes_ignored,
    };
    Folders {
        roots: old.roots.into_iter().map(|(at, old)| (path(at), root(old))).collect(),
        excluded: old.excluded.into_iter().map(exclusion).collect(),
        unreadable: old.unreadable.into_iter().map(|(at, why)| (path(at), why)).collect(),
        links: old.links.into_iter().map(path).collect(),
        missing: old.missing.into_iter().map(|(at, count)| (path(at), count as usize)).collect(),
    }
}

fn file(old: old::File) -> FileRecord {
    let stat = |old: old::Stat| {
        let old::Stat { size, modified, changed, device, reading, .. } = old;
        FileStat { size, modified, changed, inode: inode(old.inode), device, reading }
    };
    FileRecord {
        mark: None,
        path: path(old.path),
        stat: old.stat.map(stat),
        complete: old.complete,
        presence: match old.presence {
            old::Presence::Present => Presence::Present,
            old::Presence::Missing => Presence::Missing,
            old::Presence::Kept => Presence::Kept,
        },
    }
}

pub fn place(old: old::Place) -> Place {
    Place {
        granule: old.granule.into(),
        duplicate_of: old.duplicate_of.map(DocId),
        pinned: old.pinned,
        follows: old.follows.map(DocId),
        unfolded: old.unfolded,
    }
}

fn doc(old: old::Card) -> DocMeta {
    let old::Card { file, row, arrived, boilerplate, kept, .. } = old;
    let (place, time) =
        (place(old.place), old.time.map(|(seconds, offset)| Time { seconds, offset }));
    DocMeta { place, file, row, time, arrived, boilerplate, kept, ..DocMeta::default() }
}

fn text(old: old::Text) -> PackedText {
    let old::Text { key, title, outlet, author, url, fields, zstd, length } = old;
    let details = Details { outlet, author, url, fields: fields.into_iter().collect() };
    PackedText { key, title, details, text: zstd.into_vec(), length }
}

fn tombstone(old: old::Tombstone) -> Tombstone {
    let ((key, content, text, details), (filled, bins, keys)) = (old.identity, old.fingerprint);
    let (place, path) = (place(old.place), ids(old.path));
    Tombstone {
        removed: old.removed,
        arrived: old.arrived,
        identity: Identity { key, content, text, details },
        fingerprint: FingerprintRecord { filled, bins, keys, passages: Vec::new() }.into(),
        origin: old.origin,
        former: Former { place, path, fixed: old.fixed, ..Former::default() },
    }
}

fn granule(old: old::Granule) -> Granule {
    let second = |(chinese, keywords, exemplars)| {
        Box::new(Second { chinese, keywords, exemplars: ids(exemplars) })
    };
    Granule {
        parent: old.parent.into(),
        kind: kind(old.kind),
        size: old.size,
        distinct: old.distinct,
        span: old.span.map(|(first, last, _)| Span { first, last }),
        keywords: old.keywords,
        exemplars: ids(old.exemplars),
        second: old.second.map(second),
        name: old.name,
        named_through: old.named_through.into(),
        pinned: old.pinned,
        awaited: old.awaited,
        unexamined: old.unexamined,
        undescribed: old.undescribed,
        edition: 0,
        made: false,
    }
}

pub fn kind(old: old::Kind) -> Kind {
    match old {
        old::Kind::Theme => Kind::Theme,
        old::Kind::Topic => Kind::Topic,
        old::Kind::Event => Kind::Event,
        old::Kind::TopicEvent => Kind::TopicEvent,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alerts_keep_their_numbers() {
        let old = br#"{"last":8,"tried":[],"raised":[[7,"a","g3","d5"],[8,"b",null,"d6"]]}"#;
        let values = Vec::from_iter(alerts(old).unwrap().into_iter().map(|it| it.1.unwrap()));
        let page: Vec<kept::Raised> = serde_json::from_slice(&values[0]).unwrap();
        let header: kept::AlertsHeader = serde_json::from_slice(&values[1]).unwrap();
        assert_eq!(Vec::from_iter(page.iter().map(|it| (it.seq, it.document.0))), [(7, 5), (8, 6)]);
        assert_eq!((header.floor, header.last), (6, 8));
    }
}
