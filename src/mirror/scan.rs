//! Listing the files that are there now.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, Metadata},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use super::{
    exclusions::{Exclusions, Sighting},
    ledger::Ledger,
    rules::{Patterns, Rules},
};
use crate::{
    error::Result,
    platform::files::{self, Inode},
    store::{FileStat, StoredPath},
};

/// A file or folder to look at, and the named path that it is in.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    pub root: PathBuf,
    pub path: PathBuf,
}

impl Scope {
    pub fn whole(roots: &[PathBuf]) -> Vec<Self> {
        roots.iter().map(|root| Self { root: root.clone(), path: root.clone() }).collect()
    }
}

#[derive(Default)]
pub struct Listing {
    pub files: BTreeMap<StoredPath, FileStat>,
    /// Nothing is known of what is under these, so nothing there is removed.
    pub unreadable: BTreeMap<StoredPath, String>,
    pub links: BTreeSet<StoredPath>,
    pub forgotten: Vec<Sighting>,
    /// Named folders that have been renamed: from, and to.
    pub moved_roots: Vec<(PathBuf, PathBuf)>,
}

pub struct Scanner<'a> {
    pub store: &'a Path,
    pub ledger: &'a Ledger,
    pub rules: Rules<'a>,
    pub exclusions: Exclusions,
    /// Goes into every stat.
    pub reading: u64,
    pub listing: Listing,
}

impl Scanner<'_> {
    pub fn scan(&mut self, Scope { root, path }: &Scope) -> Result<()> {
        // Down from the root, which may be reached through a link, as nothing below it is.
        let mut steps: Vec<_> = path.ancestors().take_while(|step| step != root).collect();
        let mut found = fs::metadata(root).inspect_err(|error| self.note(root, root, error)).ok();
        while let Some(step) = steps.pop().filter(|_| found.is_some()) {
            let Some(patterns) = self.patterns(step.parent().unwrap_or(root))? else {
                return Ok(());
            };
            found =
                fs::symlink_metadata(step).inspect_err(|error| self.note(step, root, error)).ok();
            found = found.filter(|metadata| self.admits(&patterns, step, metadata));
        }
        match found.filter(|_| !path.starts_with(self.store)) {
            Some(kind) if kind.is_dir() => self.walk(root, path, files::device(&kind))?,
            Some(kind) if kind.is_file() => self.add(path, &kind, device_above(path)),
            _ => {}
        }
        Ok(())
    }

    fn walk(&mut self, root: &Path, top: &Path, device: u64) -> Result<()> {
        let mut open = vec![(top.to_owned(), device)];
        while let Some((dir, device)) = open.pop() {
            let entries = fs::read_dir(&dir).and_then(Iterator::collect::<io::Result<Vec<_>>>);
            let Ok(entries) = entries.inspect_err(|error| self.note(&dir, root, error)) else {
                continue;
            };
            let Some(patterns) = self.patterns(&dir)? else { continue };
            for entry in entries {
                let path = entry.path();
                match entry.metadata() {
                    Ok(kind) if !self.admits(&patterns, &path, &kind) => {}
                    Ok(kind) if kind.is_dir() => open.push((path, files::device(&kind))),
                    Ok(kind) => self.add(&path, &kind, device),
                    Err(error) => self.note(&path, root, &error),
                }
            }
        }
        Ok(())
    }

    fn patterns(&mut self, dir: &Path) -> Result<Option<Patterns>> {
        let in_force = self.rules.in_force(dir)?;
        Ok(in_force.map_err(|reason| self.listing.unreadable.insert(dir.into(), reason)).ok())
    }

    /// Whether it is a file or a folder to look into. What else is worth saying of it is noted.
    fn admits(&mut self, patterns: &Patterns, path: &Path, kind: &Metadata) -> bool {
        if self.rules.passes_over(patterns, path, kind.is_dir()) {
            return false;
        }
        if let Some(nth) = self.exclusions.find(path, kind) {
            self.listing.forgotten.push((Some(nth), path.into()));
            return false;
        }
        let elsewhere = |target: PathBuf| self.ledger.roots_over(&target).next().is_none();
        if kind.is_symlink() && path.canonicalize().is_ok_and(elsewhere) {
            self.listing.links.insert(path.into());
        }
        if let Some(inode) =
            Some(Inode::of(kind)).filter(|inode| kind.is_dir() && inode.born.is_some())
        {
            let mut roots = self.ledger.folders.roots.iter();
            let old = roots.find(|(old, root)| root.inode == Some(inode) && !old.exists());
            self.listing.moved_roots.extend(old.map(|(old, _)| (old.to_path_buf(), path.into())));
        }
        kind.is_dir() || kind.is_file()
    }

    fn add(&mut self, path: &Path, metadata: &Metadata, device: u64) {
        let ((modified, changed), size) = (files::times(metadata), metadata.len());
        if self.ledger.at(path).is_none() && self.exclusions.has_bytes_of(path, size) {
            return self.listing.forgotten.push((None, path.into()));
        }
        let (inode, reading) = (Inode::of(metadata), self.reading);
        self.listing
            .files
            .insert(path.into(), FileStat { size, modified, changed, inode, device, reading });
    }

    /// A path that is simply gone is no fault, unless the user named it.
    fn note(&mut self, path: &Path, root: &Path, error: &io::Error) {
        let reason = match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory if path != root => return,
            ErrorKind::NotFound => "it is missing, and its documents are kept".into(),
            _ => format!("it cannot be listed: {error}"),
        };
        self.listing.unreadable.insert(path.into(), reason);
    }
}

/// The device of the nearest folder above a path that still exists.
pub fn device_above(path: &Path) -> u64 {
    let folder = path.ancestors().skip(1).find_map(|above| fs::metadata(above).ok());
    folder.map_or(0, |folder| files::device(&folder))
}
