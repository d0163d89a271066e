//! A real store of made-up reports, for tests that meddle with its tables.

use itertools::Itertools;
use tempfile::TempDir;

use super::StoreFolder;
use crate::{
    document::{Document, Time},
    index::Indexer,
};

pub struct Sample {
    pub indexer: Indexer,
    _dir: TempDir,
}

impl Sample {
    pub fn new(reports: usize) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let indexer =
            Indexer::open(StoreFolder::lock(dir.path(), true).unwrap(), |_, _, _| Ok(Vec::new()))
                .unwrap();
        indexer.add_all((0..reports).map(report).collect()).unwrap();
        Self { indexer, _dir: dir }
    }
}

/// Each four are a story, with words of their own.
pub fn report(nth: usize) -> Document {
    let mut random = fastrand::Rng::with_seed(nth as u64);
    let word = |number: usize| {
        let letters =
            [1, 12, 144, 1728, 20_736].map(|unit| b"bdfgkmnprtvz"[number / unit % 12] as char);
        format!("{}k", letters.iter().join("o"))
    };
    let text = (0..30).map(|_| word(nth / 4 * 20 + random.usize(..20))).join(" ");
    let time = Some(Time { seconds: 60 * nth as i64, offset: 0 });
    Document { text, time, ..Document::default() }
}
