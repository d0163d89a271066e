//! Format 2, as release 0.2.0 wrote it. These types are frozen: bincode has no names, so their
//! order is the format. They use no type that today's code may change, and a map is a list of pairs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;

use super::log_2::LogEntry;
use crate::{
    error::{Error, Result},
    store::{
        codec,
        folder::check_reached,
        keys::Table,
        sled::{kv::damaged, reader::Reader},
    },
};

const META: &Table<Meta> = &table(1, "header");
const FOLDERS: &Table<Folders> = &table(2, "folders");
const FILES: &Table<File> = &table(3, "files");
const ISSUES: &Table<Issues> = &table(4, "skipped files");
const JOURNAL: &Table<Page> = &table(5, "catalog").packed();
const RETIRED: &Table<ByteBuf> = &table(6, "retired granules");
const LOG: &Table<Vec<LogEntry>> = &table(7, "log").packed();
const TEXTS: &Table<ByteBuf> = &table(10, "texts");
const BLOBS: &Table<ByteBuf> = &table(12, "models");
const TOMBSTONES: &Table<ByteBuf> = &table(13, "removed documents");

pub const fn table<V>(tag: u8, name: &'static str) -> Table<V> {
    let mut table = Table::new(tag, name);
    table.part = 4096;
    table
}

/// A record of a backup.
#[derive(Deserialize)]
pub enum Record {
    Meta(Meta),
    Folders(Folders),
    File(u32, File),
    Issues(u32, Issues),
    Granule(u32, Granule),
    Retired(u32, Vec<u32>),
    Log(Vec<LogEntry>),
    Blob(u64, ByteBuf),
    Tombstone(u32, Tombstone),
    Document(u32, Card, Text),
}

#[derive(Default, Deserialize)]
pub struct Meta {
    pub commit: u64,
    pub last_document: u32,
    pub last_entry: u64,
    pub log_floor: u64,
    pub most_documents: u32,
    pub analyzer: u32,
    pub algorithm: u32,
    pub settings: Settings,
    pub timezone: String,
    pub _fields: Vec<String>,
    pub last_granule: u32,
    pub weighed_at: u32,
    pub arrivals: u32,
    pub _segments: Vec<(u32, u64, u64, u64)>,
    pub _unused_segments: Vec<u32>,
    pub _last_segment: u32,
    pub _journal: (u64, u64),
}

#[derive(Default, Deserialize)]
pub enum Settings {
    #[default]
    Unset,
    Chosen(u64, String),
    Hashed(u64),
}

#[derive(Deserialize)]
struct Page {
    cards: Vec<(u32, Option<Card>)>,
    granules: Vec<(u32, Option<Granule>)>,
}

#[derive(Default, Deserialize)]
pub struct Card {
    pub place: Place,
    pub file: Option<u32>,
    pub row: Option<u32>,
    pub time: Option<(i64, i32)>,
    pub arrived: i64,
    pub boilerplate: bool,
    pub kept: bool,
    pub _length: u32,
    pub _commit: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Place {
    pub granule: u32,
    pub duplicate_of: Option<u32>,
    pub pinned: bool,
    pub follows: Option<u32>,
    pub unfolded: bool,
}

#[derive(Default, Deserialize)]
pub struct Text {
    pub key: Option<String>,
    pub title: Option<String>,
    pub outlet: Option<String>,
    pub author: Option<String>,
    pub url: Option<String>,
    pub fields: Vec<(String, String)>,
    pub zstd: ByteBuf,
    pub length: u32,
}

#[derive(Deserialize)]
pub struct Tombstone {
    pub removed: i64,
    pub arrived: i64,
    /// Hashes of the key, the content, the bare text and the details.
    pub identity: (Option<u64>, u64, u64, u32),
    /// A bit for each bin that is filled, those bins, and the keys inverted.
    pub fingerprint: (u64, ByteBuf, [u32; 6]),
    pub origin: Vec<u32>,
    pub place: Place,
    pub path: Vec<u32>,
    pub fixed: bool,
}

#[derive(Deserialize)]
pub struct Granule {
    pub parent: u32,
    pub kind: Kind,
    pub size: u32,
    pub distinct: u32,
    pub span: Option<(i64, i64, i64)>,
    pub keywords: Vec<String>,
    pub exemplars: Vec<u32>,
    /// Whether it is Chinese, its keywords and its exemplars.
    pub second: Option<(bool, Vec<String>, Vec<u32>)>,
    pub name: Option<String>,
    pub named_through: u32,
    pub pinned: bool,
    pub awaited: u32,
    pub unexamined: u32,
    pub undescribed: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Kind {
    Theme,
    Topic,
    Event,
    TopicEvent,
}

pub type Path = ByteBuf;
/// Its number, and when it was made.
pub type Inode = (u64, Option<i64>);

#[derive(Deserialize)]
pub struct File {
    pub path: Path,
    pub stat: Option<Stat>,
    pub complete: bool,
    pub presence: Presence,
}

#[derive(Deserialize)]
pub struct Stat {
    pub size: u64,
    pub modified: i64,
    pub changed: i64,
    pub inode: Inode,
    pub device: u64,
    pub reading: u64,
}

#[derive(Deserialize)]
pub enum Presence {
    Present,
    Missing,
    Kept,
}

#[derive(Deserialize)]
pub struct Issues {
    pub skipped: Vec<String>,
    pub unlisted: u32,
    pub notes: Vec<String>,
}

#[derive(Deserialize)]
pub struct Folders {
    pub roots: Vec<(Path, Root)>,
    pub excluded: Vec<Exclusion>,
    pub unreadable: Vec<(Path, String)>,
    pub links: Vec<Path>,
    pub missing: Vec<(Path, u64)>,
}

#[derive(Default, Deserialize)]
pub struct Root {
    pub keep: bool,
    pub inode: Option<Inode>,
    pub store: Option<Path>,
}

#[derive(Default, Deserialize)]
pub struct Exclusion {
    pub places: Vec<(Path, u64)>,
    pub inodes: Vec<Inode>,
    pub contents: Vec<(u64, u64)>,
    pub bytes_ignored: bool,
}

/// The records that a backup of a store would hold. It must have reached `commit`.
pub fn dump(kv: &Reader, commit: u64, emit: &mut dyn FnMut(Record) -> Result<()>) -> Result<()> {
    let meta = kv.get(META, 0u64)?.unwrap_or_default();
    check_reached(meta.commit, commit)?;
    emit(Record::Meta(meta))?;
    let (mut cards, mut granules) = (BTreeMap::new(), BTreeMap::new());
    kv.for_each(JOURNAL, |_, page| {
        cards.extend(page.cards);
        granules.extend(page.granules);
        Ok(())
    })?;
    kv.for_each(FOLDERS, |_, folders| emit(Record::Folders(folders)))?;
    kv.for_each(FILES, |id, file| emit(Record::File(id as u32, file)))?;
    kv.for_each(ISSUES, |id, issues| emit(Record::Issues(id as u32, issues)))?;
    in_blocks(kv, RETIRED, |id, heirs| emit(Record::Retired(id, heirs)))?;
    let mut live = granules.into_iter().filter_map(|(id, granule)| Some((id, granule?)));
    live.try_for_each(|(id, granule)| emit(Record::Granule(id, granule)))?;
    kv.for_each(LOG, |_, page| emit(Record::Log(page)))?;
    kv.for_each(BLOBS, |name, bytes| emit(Record::Blob(name, bytes)))?;
    in_blocks(kv, TOMBSTONES, |id, gone| emit(Record::Tombstone(id, gone)))?;
    in_blocks(kv, TEXTS, |id, text| match cards.remove(&id).flatten() {
        Some(card) => emit(Record::Document(id, card, text)),
        None => Err(Error::Damaged(format!("d{id} has a text but no metadata"))),
    })
}

/// Each record of a block is its id and its length, both doubled and in LEB128, and then its bytes.
fn in_blocks<V: DeserializeOwned>(
    kv: &Reader,
    table: &Table<ByteBuf>,
    mut visit: impl FnMut(u32, V) -> Result<()>,
) -> Result<()> {
    let number = |rest: &mut &[u8]| {
        let bytes = rest.split_off(..=rest.iter().position(|byte| *byte < 0x80)?)?;
        Some((bytes.iter().rfold(0, |all, byte| all << 7 | u64::from(byte & 0x7f)) >> 1) as u32)
    };
    let record = |rest: &mut &[u8]| {
        let (id, length) = (number(rest)?, number(rest)?);
        Some((id, codec::decode(rest.split_off(..length as usize)?).ok()?))
    };
    kv.for_each(table, |key, block| {
        let mut rest = &block[..];
        while !rest.is_empty() {
            let unreadable = || damaged(table.name, key, "cannot be read");
            let (id, value) = record(&mut rest).ok_or_else(unreadable)?;
            visit(id, value)?;
        }
        Ok(())
    })
}
