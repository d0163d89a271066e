//! Format 1, as release 0.1.0 wrote it. These types are frozen: bincode has no names, so their
//! order is the format. They use no type that today's code may change, and share those that format 2 kept.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::{
    format_2::{Issues, Kind, Presence, table},
    log_2::Change,
};
use crate::{
    error::{Error, Result},
    store::{folder::check_reached, hash_of, keys::Table, sled::reader::Reader},
};

const META: &Table<Meta> = &table(1, "header");
const FOLDERS: &Table<Folders> = &table(2, "folders");
const FILES: &Table<File> = &table(3, "files");
const ISSUES: &Table<Issues> = &table(4, "skipped files");
const JOURNAL: &Table<Page> = &table(5, "catalog");
const RETIRED: &Table<Vec<u32>> = &table(6, "retired granules");
const LOG: &Table<Vec<LogEntry>> = &table(7, "log");
const TEXTS: &Table<Text> = &table(10, "texts");
const BLOBS: &Table<ByteBuf> = &table(12, "models");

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
    Document(u32, Card, Text),
}

#[derive(Default, Deserialize)]
pub struct Meta {
    commit: u64,
    pub last_document: u32,
    pub last_entry: u64,
    pub settings: u64,
    pub last_granule: u32,
    pub weighed_at: u32,
    pub arrivals: u32,
    _segments: Vec<(u32, u64, u64, u64)>,
    _unused_segments: Vec<u32>,
    _last_segment: u32,
    _journal: (u64, u64),
}

#[derive(Deserialize)]
struct Page {
    cards: Vec<(u32, Option<Card>)>,
    granules: Vec<(u32, Option<Granule>)>,
}

#[derive(Deserialize)]
pub struct Card {
    pub granule: u32,
    pub duplicate_of: Option<u32>,
    pub pinned: bool,
    pub follows: Option<u32>,
    pub file: Option<u32>,
    pub time: Option<(i64, i32)>,
    pub arrived: i64,
    _length: u32,
    _commit: u64,
}

#[derive(Deserialize)]
pub struct Text {
    pub key: Option<String>,
    pub title: Option<String>,
    pub zstd: ByteBuf,
    pub length: u32,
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
    pub name: Option<String>,
    pub pinned: bool,
    pub unexamined: u32,
    pub undescribed: u32,
}

#[derive(Deserialize)]
pub enum Path {
    Unix(ByteBuf),
}

#[derive(Deserialize)]
pub struct File {
    pub path: Path,
    pub size: u64,
    pub modified: i64,
    pub changed: i64,
    pub born: Option<i64>,
    pub inode: u64,
    pub device: u64,
    pub reading: u64,
    pub complete: bool,
    pub presence: Presence,
}

/// bincode lays a map out as it does a list of pairs.
#[derive(Deserialize)]
pub struct Folders {
    pub roots: Vec<(Path, bool)>,
    pub excluded: Vec<Path>,
    pub unreadable: Vec<(Path, String)>,
    pub missing: Vec<(Path, u64)>,
}

#[derive(Deserialize)]
pub struct LogEntry {
    pub time: i64,
    pub change: Change,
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
    kv.for_each(RETIRED, |id, heirs| emit(Record::Retired(id as u32, heirs)))?;
    let mut live = granules.into_iter().filter_map(|(id, granule)| Some((id, granule?)));
    live.try_for_each(|(id, granule)| emit(Record::Granule(id, granule)))?;
    kv.for_each(LOG, |_, page| emit(Record::Log(page)))?;
    kv.for_each(BLOBS, |name, bytes| emit(Record::Blob(name, bytes)))?;
    kv.for_each(TEXTS, |id, text| match cards.remove(&(id as u32)).flatten() {
        Some(card) => emit(Record::Document(id as u32, card, text)),
        None => Err(Error::Damaged(format!("d{id} has a text but no metadata"))),
    })
}

/// The hash that format 1 kept of these word lists and settings, under its own defaults.
pub fn settings_hash(dictionary: &[String], stop_words: &[String], chosen: &toml::Table) -> u64 {
    let within = |table: &str, name: &str| chosen.get(table)?.get(name);
    let number = |value: Option<&toml::Value>| {
        let value = value?;
        Some(value.as_float().or(value.as_integer().map(|whole| whole as f64))? as f32)
    };
    let weights = [("title", 3.0), ("place", 1.3), ("person", 1.0)]
        .map(|(name, default)| number(within("weights", name)).unwrap_or(default));
    let granularity = number(chosen.get("granularity").or(within("experiment", "granularity")));
    let switches = ["time", "generalize", "split", "refile", "cohesion", "release", "reweigh"]
        .map(|name| within("experiment", name).and_then(toml::Value::as_bool).unwrap_or(true));
    hash_of(&(1u32, dictionary, stop_words, weights, granularity.unwrap_or(1.0), switches))
}
