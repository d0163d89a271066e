//! Looking at, and meddling with, the files of a store.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

pub type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Everything below a folder.
pub fn walk(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = ignore::WalkBuilder::new(dir).standard_filters(false).build();
    entries.map(|entry| entry.unwrap().into_path())
}

/// The contents of every file below a folder, by relative path.
pub fn files(dir: &Path) -> Files {
    let read =
        |path: PathBuf| (path.strip_prefix(dir).unwrap().to_owned(), fs::read(path).unwrap());
    walk(dir).filter(|path| path.is_file()).map(read).collect()
}

/// Makes the folder hold just these files.
pub fn replace(dir: &Path, files: &Files) {
    let _ = fs::remove_dir_all(dir);
    for (name, bytes) in files {
        fs::create_dir_all(dir.join(name).parent().unwrap()).unwrap();
        fs::write(dir.join(name), bytes).unwrap();
    }
}

/// The path of sled's data file.
pub fn data_file(store: &Path) -> PathBuf {
    walk(store).find(|path| path.ends_with("db") && path.is_file()).unwrap()
}

/// Flips a bit wherever `bytes` stand in the data file.
pub fn flip_at(store: &Path, bytes: &[u8]) {
    let path = data_file(store);
    let mut data = fs::read(&path).unwrap();
    let places: Vec<_> = memchr::memmem::find_iter(&data, bytes).collect();
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| data[at] ^= 1);
    fs::write(path, data).unwrap();
}

/// Each document's id by its key, which no two may share.
#[track_caller]
pub fn ids(rows: &[Value]) -> BTreeMap<String, String> {
    let ids: BTreeMap<_, _> =
        rows.iter().map(|row| (row["key"].to_string(), row["id"].to_string())).collect();
    assert_eq!(ids.len(), rows.len(), "a document is there twice");
    ids
}

/// Every document of `before` is in `after`, under the same id.
#[track_caller]
pub fn assert_kept(before: &[Value], after: &[Value]) {
    let after = ids(after);
    for (key, id) in ids(before) {
        assert_eq!(after.get(&key), Some(&id), "{key}");
    }
}
