//! The seal that a clean close left on a store of format 1 or 2: a hash of all that sled replays.

use std::{fs, io, path::Path};

use xxhash_rust::xxh3::Xxh3;

use super::{
    database::files,
    log::{DATA_FILE, Log},
    page_table,
    seal::SEAL_FILE,
};

pub fn matches(dir: &Path, format: u32) -> bool {
    let sealed = fs::read(dir.join(SEAL_FILE)).ok().filter(|sealed| sealed.len() == 33);
    sealed.is_some_and(|sealed| hash(dir, format).is_ok_and(|hash| hash.as_bytes() == sealed))
}

fn hash(dir: &Path, format: u32) -> io::Result<String> {
    let mut hasher = Xxh3::with_seed(format.into());
    for path in
        files(dir)?.iter().filter(|path| !path.ends_with(SEAL_FILE) && !path.ends_with(DATA_FILE))
    {
        hasher.update(path.file_name().unwrap_or_default().as_encoded_bytes());
        hasher.update(&fs::read(path)?);
    }
    let log = Log::open(dir)?;
    let (length, start) = (log.file.metadata()?.len(), log.floor(page_table::position(dir)));
    hasher.update(&length.to_le_bytes());
    for offset in log.slots()? {
        if log.header(offset)?.is_some_and(|header| header.position >= start) {
            hasher.update(&offset.to_le_bytes());
            hasher.update(&log.read(offset, log.segment.min(length - offset))?);
        }
    }
    Ok(format!("{:032x}\n", hasher.digest128()))
}
