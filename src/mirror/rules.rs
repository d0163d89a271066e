//! What a scan passes over by its name.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    rc::Rc,
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;

use crate::{
    error::{Error, Result},
    formats,
    store::{Root, SETTINGS_FILE, StoredPath},
};

/// More patterns, for the folder that holds it and all below.
pub const IGNORE_FILE: &str = ".granuleignore";

/// What editors, browsers, desktops and file servers leave lying about, in any letter case.
const LEFTOVERS: &str = r"*~ ~$* \#*# *.swp *.tmp *.bak *.part *.partial *.crdownload *.download
    Thumbs.db desktop.ini __MACOSX/ $RECYCLE.BIN/ \#recycle/ \#snapshot/ @Recycle/ @eaDir/
    @Recently-Snapshot/";

/// The user's patterns that hold in one folder, the weakest first.
#[derive(Clone, Default)]
pub struct Patterns {
    settings: Vec<Rc<Gitignore>>,
    files: Vec<Rc<Gitignore>>,
}

impl Patterns {
    /// Whether they ignore a path of that folder or bring it back, if they speak of it.
    fn ignores(&self, path: &Path, is_dir: bool) -> Option<bool> {
        let strongest = self.settings.iter().chain(&self.files).rev();
        let found =
            strongest.map(|rules| rules.matched(path, is_dir)).find(|found| !found.is_none());
        found.map(|found| found.is_ignore())
    }
}

/// The patterns of a folder, or why nothing may be read in it.
pub type InForce = Result<Patterns, String>;

pub struct Rules<'a> {
    store: &'a Path,
    settings: &'a [String],
    roots: &'a BTreeMap<StoredPath, Root>,
    leftovers: Gitignore,
    folders: FxHashMap<PathBuf, InForce>,
}

impl<'a> Rules<'a> {
    pub fn new(
        store: &'a Path,
        settings: &'a [String],
        roots: &'a BTreeMap<StoredPath, Root>,
    ) -> Self {
        let leftovers = compile(Path::new(""), LEFTOVERS.split_whitespace(), true);
        let leftovers = leftovers.expect("the patterns are constants");
        Self { store, settings, roots, leftovers, folders: FxHashMap::default() }
    }

    /// They come from every folder at or above it, so that it does not matter which was named.
    pub fn in_force(&mut self, dir: &Path) -> Result<InForce> {
        if let Some(known) = self.folders.get(dir) {
            return Ok(known.clone());
        }
        let mut in_force =
            dir.parent().map_or(Ok(Ok(Patterns::default())), |up| self.in_force(up))?;
        let bad = |path: PathBuf| {
            move |error: ignore::Error| Error::Settings { path, reason: error.to_string() }
        };
        if let Ok(patterns) = &mut in_force {
            if !self.settings.is_empty() && self.roots.contains_key(dir.as_os_str()) {
                let rules = compile(dir, self.settings.iter().map(String::as_str), false);
                patterns.settings.push(rules.map_err(bad(self.store.join(SETTINGS_FILE)))?.into());
            }
            let file = dir.join(IGNORE_FILE);
            match read_if_there(&file) {
                Ok(None) => {}
                Ok(Some(text)) => patterns
                    .files
                    .push(compile(dir, text.lines(), false).map_err(bad(file))?.into()),
                Err(error) => {
                    in_force = Err(format!(
                        "nothing in it is filed until {} can be read: {error}",
                        file.display()
                    ))
                }
            }
        }
        Ok(self.folders.entry(dir.into()).or_insert(in_force).clone())
    }

    /// For a path in the folder whose patterns these are.
    pub fn passes_over(&self, patterns: &Patterns, path: &Path, is_dir: bool) -> bool {
        let name = path.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(b".")
            || patterns
                .ignores(path, is_dir)
                .unwrap_or_else(|| self.leftovers.matched(name, is_dir).is_ignore())
            || is_dir && (path == self.store || is_page_resources(path))
    }

    /// Whether the user's own patterns leave out a file, or a folder between it and its root.
    pub fn is_ignored(&mut self, file: &Path) -> Result<bool> {
        let roots = self.roots;
        for step in file.ancestors().take_while(|step| !roots.contains_key(step.as_os_str())) {
            if let Some(dir) = step.parent()
                && let Ok(patterns) = self.in_force(dir)?
                && patterns.ignores(step, step != file) == Some(true)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn compile<'l>(
    dir: &Path,
    lines: impl Iterator<Item = &'l str>,
    any_case: bool,
) -> Result<Gitignore, ignore::Error> {
    let mut rules = GitignoreBuilder::new(dir);
    rules.case_insensitive(any_case)?;
    for line in lines {
        rules.add_line(None, line)?;
    }
    rules.build()
}

fn read_if_there(file: &Path) -> io::Result<Option<String>> {
    match fs::symlink_metadata(file) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        // Reading a pipe would hang.
        _ if fs::metadata(file).is_ok_and(|kind| !kind.is_file()) => {
            Err(io::Error::other("it is not a file"))
        }
        _ => Ok(Some(formats::decode(&fs::read(file)?))),
    }
}

/// A browser saves a page's pictures, scripts and advertisements in `NAME_files`, beside `NAME.html`.
fn is_page_resources(dir: &Path) -> bool {
    let page =
        dir.to_str().and_then(|dir| dir.strip_suffix("_files").or(dir.strip_suffix(".files")));
    page.is_some_and(|page| {
        ["html", "htm"].iter().any(|suffix| Path::new(&format!("{page}.{suffix}")).is_file())
    })
}
