//! Closing, killing and damaging a database of many segments.

use std::{fs, ops::Range, path::Path};

use sled::transaction::TransactionError;
use tempfile::{TempDir, tempdir};

use super::{
    database::{Database, files},
    log::{DATA_FILE, Log},
    page_table,
    seal::{self, committed},
};
use crate::error::{Error, Result};

const KEYS: u32 = 2000;
const STEP: u32 = 200;

fn open(dir: &Path) -> Database {
    let database = Database::open(dir, 0).unwrap();
    database.trust();
    database
}

fn value(key: u32, round: u32) -> Vec<u8> {
    format!("<{key:04} of round {round:04}>").repeat(200).into_bytes()
}

/// Round 0 deletes.
fn commit(database: &Database, keys: Range<u32>, round: u32) -> Result<()> {
    database.write(|db| {
        let outcome = db.transaction(|tree| {
            for key in keys.clone() {
                match round {
                    0 => tree.remove(&key.to_be_bytes())?,
                    _ => tree.insert(&key.to_be_bytes(), value(key, round))?,
                };
            }
            Ok(())
        });
        outcome.map_err(|(TransactionError::Abort(error) | TransactionError::Storage(error))| error)
    })?;
    database.sync()
}

fn steps(keys: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    keys.step_by(STEP as usize).map(|first| first..first + STEP)
}

fn fill(database: &Database, keys: Range<u32>, round: u32) {
    steps(keys).for_each(|keys| commit(database, keys, round).unwrap());
}

#[track_caller]
fn assert_holds(database: &Database, keys: Range<u32>, round: u32) {
    for key in keys {
        let found = database.tree().get(key.to_be_bytes()).unwrap();
        assert!(found.is_some_and(|found| found == value(key, round)), "{key}");
    }
}

/// Of a database that is open, this is what a kill would leave.
fn copy(dir: &Path) -> TempDir {
    let copy = tempdir().unwrap();
    for file in files(dir).unwrap() {
        fs::copy(&file, copy.path().join(file.file_name().unwrap())).unwrap();
    }
    copy
}

fn flip_at(dir: &Path, bytes: &[u8]) {
    let (log, data) = (Log::open(dir).unwrap(), fs::read(dir.join(DATA_FILE)).unwrap());
    memchr::memmem::find_iter(&data, bytes).for_each(|at| log.write(at as u64, b"?").unwrap());
}

#[test]
fn closing_leaves_nothing_to_replay_and_no_free_slot() {
    let (dir, mut lengths) = (tempdir().unwrap(), Vec::new());
    let dir = dir.path();
    for (keys, round) in [(0..KEYS, 1), (0..KEYS - STEP, 0), (0..KEYS - STEP, 2)] {
        fill(&open(dir), keys, round);
        assert!(seal::matches(dir, 0));
        assert_holds(&open(dir), KEYS - STEP..KEYS, 1);
        lengths.push(fs::metadata(dir.join(DATA_FILE)).unwrap().len());
    }
    assert!(lengths[1] < lengths[0], "{lengths:?}");
    let log = Log::open(dir).unwrap();
    assert!(log.slots().unwrap().all(|slot| log.header(slot).unwrap().is_some()));
    assert_eq!(page_table::position(dir), committed(dir));

    // Segments that have moved still make a log.
    fill(&open(dir), 0..STEP, 3);
    fs::remove_file(page_table::latest(dir).unwrap().1).unwrap();
    assert!(!seal::matches(dir, 0));
    let database = open(dir);
    assert_holds(&database, 0..STEP, 3);
    assert_holds(&database, STEP..KEYS - STEP, 2);
}

#[test]
fn a_killed_log_matches_its_seal_unless_a_segment_in_use_is_lost() {
    let dir = tempdir().unwrap();
    let database = open(dir.path());
    (1..=3).for_each(|round| fill(&database, 0..KEYS, round));
    let killed = copy(dir.path());
    let (killed, log) = (killed.path(), Log::open(killed.path()).unwrap());
    assert!(committed(killed) > log.file.metadata().unwrap().len(), "no slot was used again");

    for slot in database.tree().context.pagecache.log.iter_from(0).segments.into_values() {
        for offset in [slot, slot + 20] {
            let sector = log.read(offset, 512).unwrap();
            log.write(offset, &[0; 512]).unwrap();
            assert!(!seal::matches(killed, 0), "{offset}");
            log.write(offset, &sector).unwrap();
        }
    }
    assert!(seal::matches(killed, 0));
    assert_holds(&open(killed), 0..KEYS, 3);
}

#[test]
fn a_bad_message_that_was_superseded_is_mended() {
    let dir = tempdir().unwrap();
    let database = open(dir.path());
    // Enough changes to one page for sled to write it anew.
    (1..30).for_each(|round| commit(&database, 0..1, round).unwrap());
    let killed = copy(dir.path());
    let killed = killed.path();
    flip_at(killed, &value(0, 2));
    assert!(!seal::matches(killed, 0));
    Log::open(killed).unwrap().mend(0, committed(killed)).unwrap();
    assert_holds(&open(killed), 0..1, 29);
}

#[test]
fn a_transaction_that_meets_a_bad_page_leaves_nothing() {
    let dir = tempdir().unwrap();
    let dir = dir.path();
    fill(&open(dir), 0..KEYS, 1);
    flip_at(dir, &value(0, 1));
    assert!(seal::matches(dir, 0));

    // No step reads the page. sled does, to move it out of a segment that the steps have emptied.
    let database = open(dir);
    let mut work = (2..6).flat_map(|round| steps(STEP..KEYS).map(move |keys| (keys, round)));
    let failed = work.find(|(keys, round)| commit(&database, keys.clone(), *round).is_err());
    let (keys, round) = failed.expect("the page was never moved");
    assert!(matches!(database.healthy(), Err(Error::Damaged(_))));
    drop(database);

    let mended = copy(dir);
    Log::open(mended.path()).unwrap().mend(page_table::position(dir), committed(dir)).unwrap();
    assert!(seal::matches(dir, 0));
    for dir in [dir, mended.path()] {
        let database = open(dir);
        assert_holds(&database, STEP..keys.start, round);
        assert_holds(&database, keys.start..KEYS, round - 1);
    }
}
