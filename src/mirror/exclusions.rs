//! Knowing a forgotten file or folder again, wherever it turns up.

use std::{
    fs::{self, File, Metadata},
    io,
    path::{Path, PathBuf},
};

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::Xxh3;

use crate::{
    platform::files::Inode,
    store::{Exclusion, StoredPath},
};

/// An editor gives a file a new inode at each save, so only the latest are kept.
const INODES: usize = 8;

/// The exclusions, indexed for one scan.
#[derive(Default)]
pub struct Exclusions {
    by_place: FxHashMap<(StoredPath, u64), usize>,
    by_inode: FxHashMap<Inode, usize>,
    contents: FxHashSet<(u64, u64)>,
    sizes: FxHashSet<u64>,
}

/// A path that a scan passed over: as the nth exclusion or, for `None`, by its bytes alone.
pub type Sighting = (Option<usize>, PathBuf);

impl Exclusions {
    pub fn new(all: &[Exclusion]) -> Self {
        let mut index = Self::default();
        for (nth, exclusion) in all.iter().enumerate() {
            index.by_place.extend(exclusion.places.iter().map(|place| (place.clone(), nth)));
            index.by_inode.extend(exclusion.inodes.iter().map(|inode| (*inode, nth)));
            index.contents.extend(&exclusion.contents);
        }
        index.sizes = index.contents.iter().map(|(size, _)| *size).collect();
        index
    }

    /// By its place or its inode.
    pub fn find(&self, path: &Path, metadata: &Metadata) -> Option<usize> {
        self.at(path).or_else(|| self.by_inode.get(&Inode::of(metadata)).copied())
    }

    fn at(&self, path: &Path) -> Option<usize> {
        (!self.by_place.is_empty()).then(|| self.by_place.get(&Exclusion::place(path)).copied())?
    }

    /// Whether a file has the bytes of a forgotten one. In a forgotten folder, which a scan reaches
    /// only where the user has named a path inside, it does not count.
    pub fn has_bytes_of(&self, path: &Path, size: u64) -> bool {
        self.sizes.contains(&size)
            && path.ancestors().all(|above| self.at(above).is_none())
            && content(path).is_some_and(|content| self.contents.contains(&content))
    }
}

impl Exclusion {
    /// Adds the signs that it shows now, so that it is still known if the others change.
    pub fn note(&mut self, path: &Path) {
        self.places.insert(Self::place(path));
        let Ok(metadata) = fs::metadata(path) else { return };
        let inode = Inode::of(&metadata);
        let new = inode.born.is_some() && !self.inodes.contains(&inode);
        if new {
            self.inodes.insert(0, inode);
            self.inodes.truncate(INODES);
        }
        let size = metadata.len();
        if metadata.is_file()
            && !self.bytes_ignored
            && (new || !self.contents.iter().any(|known| known.0 == size))
        {
            self.contents.extend(content(path));
        }
    }
}

pub fn record(all: &mut Vec<Exclusion>, sightings: &[Sighting]) {
    for (nth, path) in sightings {
        match nth {
            Some(nth) => all[*nth].note(path),
            None => all.push_mut(Exclusion::default()).note(path),
        }
    }
}

/// Lets a path back in.
pub fn lift(all: &mut Vec<Exclusion>, path: &Path) {
    let Some(metadata) = fs::metadata(path).ok().filter(|_| !all.is_empty()) else { return };
    let (place, inode) = (Exclusion::place(path), Inode::of(&metadata));
    let is_it =
        |other: &mut Exclusion| other.places.contains(&place) || other.inodes.contains(&inode);
    let lifted: Vec<_> =
        all.extract_if(.., is_it).flat_map(|exclusion| exclusion.contents).collect();
    let own = metadata.is_file().then(|| content(path)).flatten();
    for content in lifted.into_iter().chain(own) {
        all.iter_mut().for_each(|exclusion| _ = exclusion.contents.remove(&content));
    }
}

/// A file's size and hash; `None` for one that is empty or cannot be read.
pub fn content(path: &Path) -> Option<(u64, u64)> {
    let mut hasher = Xxh3::new();
    let size = io::copy(&mut File::open(path).ok()?, &mut hasher).ok().filter(|size| *size > 0)?;
    Some((size, hasher.digest()))
}
