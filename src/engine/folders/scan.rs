//! Listing the files that are there now.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    fs::{self, Metadata},
    io::{self, ErrorKind},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{
    error::{Error, Result},
    formats,
    store::{SETTINGS_FILE, Stamp},
};

/// More patterns, at the top of a named folder.
pub const IGNORE_FILE: &str = ".granuleignore";

/// What editors, browsers and desktops leave lying about. A pattern with `!` brings one back.
const LEFTOVERS: [&str; 14] = [
    "*~",
    "~$*",
    r"\#*#",
    "*.swp",
    "*.tmp",
    "*.bak",
    "*.part",
    "*.partial",
    "*.crdownload",
    "*.download",
    "Thumbs.db",
    "desktop.ini",
    "__MACOSX/",
    "$RECYCLE.BIN/",
];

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
pub struct Found {
    pub files: BTreeMap<OsString, Stamp>,
    /// Nothing is known of what is under these, so nothing there is removed.
    pub unreadable: BTreeMap<OsString, String>,
}

impl Found {
    /// A path that is simply gone is no fault, unless the user named it.
    fn note(&mut self, path: &Path, root: &Path, error: &io::Error) {
        let reason = match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory if path != root => return,
            ErrorKind::NotFound => "it is missing, and its documents are kept".into(),
            _ => format!("it cannot be listed: {error}"),
        };
        self.unreadable.insert(path.into(), reason);
    }
}

pub struct Scanner<'a> {
    pub store: &'a Path,
    pub patterns: &'a [String],
    pub excluded: &'a BTreeSet<OsString>,
    /// Goes into every stamp.
    pub reading: u64,
}

impl Scanner<'_> {
    pub fn scan(&self, scopes: &[Scope]) -> Result<Found> {
        let mut found = Found::default();
        for scopes in scopes.chunk_by(|a, b| a.root == b.root) {
            let root = &scopes[0].root;
            let rules = match fs::metadata(root) {
                Ok(kind) if kind.is_dir() => self.rules(root)?,
                Ok(_) => Gitignore::empty(),
                Err(error) => {
                    found.note(root, root, &error);
                    continue;
                }
            };
            scopes.iter().for_each(|scope| self.scan_scope(scope, &rules, &mut found));
        }
        Ok(found)
    }

    fn scan_scope(&self, Scope { root, path }: &Scope, rules: &Gitignore, found: &mut Found) {
        // The root may be reached through a link, and nothing below it is.
        let metadata =
            match if path == root { fs::metadata(path) } else { fs::symlink_metadata(path) } {
                Ok(metadata) => metadata,
                Err(error) => return found.note(path, root, &error),
            };
        let barred = |step: &Path| match step == path {
            true => self.passes_over(step, metadata.is_dir(), rules),
            false => step.is_symlink() || self.passes_over(step, true, rules),
        };
        if path.starts_with(self.store)
            || path.ancestors().take_while(|step| step != root).any(barred)
        {
            return;
        }
        if metadata.is_file() {
            found.files.insert(path.into(), self.stamp(&metadata, device_above(path)));
        }
        let mut open = Vec::from_iter(metadata.is_dir().then(|| (path.clone(), metadata.dev())));
        while let Some((dir, device)) = open.pop() {
            let listed = fs::read_dir(&dir).and_then(|entries| {
                for entry in entries {
                    let entry = entry?;
                    let path = entry.path();
                    match entry.metadata() {
                        Ok(kind) if self.passes_over(&path, kind.is_dir(), rules) => {}
                        Ok(kind) if kind.is_dir() => open.push((path, kind.dev())),
                        Ok(kind) if kind.is_file() => {
                            found.files.insert(path.into(), self.stamp(&kind, device));
                        }
                        // A link leads out of the folder, or to what the scan finds anyway.
                        Ok(_) => {}
                        Err(error) => found.note(&path, root, &error),
                    }
                }
                Ok(())
            });
            if let Err(error) = listed {
                found.note(&dir, root, &error);
            }
        }
    }

    fn passes_over(&self, path: &Path, is_dir: bool, rules: &Gitignore) -> bool {
        let name = path.file_name().map_or(&[][..], OsStr::as_encoded_bytes);
        name.starts_with(b".")
            || self.excluded.contains(path.as_os_str())
            || rules.matched(path, is_dir).is_ignore()
            || is_dir && (path == self.store || holds_a_page_s_parts(path))
    }

    fn rules(&self, root: &Path) -> Result<Gitignore> {
        let (own_file, settings) = (root.join(IGNORE_FILE), self.store.join(SETTINGS_FILE));
        let own = fs::read(&own_file).unwrap_or_default();
        let own = formats::decode(&own);
        let bad = |path: &Path, error: ignore::Error| Error::Settings {
            path: path.to_owned(),
            reason: error.to_string(),
        };
        let mut rules = GitignoreBuilder::new(root);
        for pattern in LEFTOVERS.into_iter().chain(self.patterns.iter().map(String::as_str)) {
            rules.add_line(None, pattern).map_err(|error| bad(&settings, error))?;
        }
        for pattern in own.lines() {
            rules.add_line(None, pattern).map_err(|error| bad(&own_file, error))?;
        }
        rules.build().map_err(|error| bad(&settings, error))
    }

    fn stamp(&self, metadata: &Metadata, device: u64) -> Stamp {
        let nanoseconds =
            |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest);
        Stamp {
            size: metadata.len(),
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
            born: metadata
                .created()
                .ok()
                .and_then(|born| born.duration_since(UNIX_EPOCH).ok())
                .map(|age| age.as_nanos() as i64),
            inode: metadata.ino(),
            device,
            reading: self.reading,
        }
    }
}

/// The device of the nearest folder above a path that still exists.
pub fn device_above(path: &Path) -> u64 {
    path.ancestors()
        .skip(1)
        .find_map(|above| fs::metadata(above).ok())
        .map_or(0, |folder| folder.dev())
}

/// A browser saves a page's pictures, scripts and advertisements in `NAME_files`, beside `NAME.html`.
fn holds_a_page_s_parts(dir: &Path) -> bool {
    let page =
        dir.to_str().and_then(|dir| dir.strip_suffix("_files").or(dir.strip_suffix(".files")));
    page.is_some_and(|page| {
        ["html", "htm"].iter().any(|suffix| Path::new(&format!("{page}.{suffix}")).is_file())
    })
}
