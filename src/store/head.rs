//! The `HEAD` file: the store's format, the generation that counts, and its last commit.
//!
//! It repeats the commit counter outside sled, so that a rollback inside sled is noticed.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use xxhash_rust::xxh3::xxh3_64;

use super::scratch;
use crate::error::{AtPath, Error, Result};

/// The version of everything in a store or a backup.
pub const FORMAT: u32 = 3;
pub const HEAD_FILE: &str = "HEAD";

#[derive(Clone, Copy, PartialEq)]
pub struct Head {
    pub format: u32,
    pub generation: u64,
    pub commit: u64,
}

impl Head {
    /// A store that is being made, and that any command may finish making.
    pub const NEW: Self = Self { format: FORMAT, generation: 0, commit: 0 };
    /// A backup is being restored where there was no store. It must not pass for an empty one.
    pub const RESTORING: Self = Self { commit: 1, ..Self::NEW };

    pub fn current(generation: u64, commit: u64) -> Self {
        Self { format: FORMAT, generation, commit }
    }

    pub fn is_restoring(self) -> bool {
        Self { format: FORMAT, ..self } == Self::RESTORING
    }

    /// Always of one length and within a sector, so that it can be overwritten in place.
    fn text(self) -> String {
        let Self { format, generation, commit } = self;
        let body =
            format!("granule format {format} generation {generation:020} commit {commit:020}");
        format!("{body} {:016x}\n", xxh3_64(body.as_bytes()))
    }

    pub fn read(dir: &Path) -> Result<Self> {
        let path = dir.join(HEAD_FILE);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            other => other.at(&path)?,
        };
        let text = String::from_utf8_lossy(&bytes);
        let number =
            |nth| text.split(' ').nth(nth).and_then(|word| word.parse::<u64>().ok()).unwrap_or(0);
        let format = u32::try_from(number(2)).unwrap_or(0);
        let head = Self { format, generation: number(4), commit: number(6) };
        match format {
            // A later format may lay out the rest of the line otherwise, the checksum included.
            found if found > FORMAT => Err(Error::NewerFormat { found, known: FORMAT }),
            _ if head.text() == text => Ok(head),
            _ => Err(Error::Damaged("its HEAD file is missing or fails its checksum".into())),
        }
    }

    /// Records a commit that is already durable. There is no sync: a counter that lags is harmless.
    pub fn advance(self, dir: &Path) -> Result<()> {
        let file = File::options().write(true).open(dir.join(HEAD_FILE));
        file.and_then(|mut file| file.write_all(self.text().as_bytes())).map_err(Error::writing)
    }

    /// Replaces the file at one stroke, which is durable once the folder is synced.
    pub fn replace(self, dir: &Path) -> Result<()> {
        let write = || {
            let mut file = scratch::create(dir)?;
            file.as_file_mut().write_all(self.text().as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(dir.join(HEAD_FILE))?;
            Ok(())
        };
        write().map_err(Error::writing)
    }
}
