//! The store's folder: its lock, its `HEAD` file, and its generations of data.
//!
//! sled's files are in `data-N`. Compacting builds the next generation beside it, and `HEAD` says
//! which one counts. `HEAD` also repeats the commit counter, so a rollback inside sled is noticed.

use std::{
    fs::{self, DirBuilder, File, Permissions, TryLockError},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, FileExt, PermissionsExt},
    path::{Path, PathBuf},
};

use xxhash_rust::xxh3::xxh3_64;

use super::Store;
use crate::error::{AtPath, Error, Result};

/// The version of everything in the store.
pub const FORMAT: u32 = 1;
pub const SETTINGS_FILE: &str = "granule.toml";
/// Starts the names of files that the next open may delete.
pub const SCRATCH_PREFIX: &str = "scratch-";
const DATA_PREFIX: &str = "data-";

#[derive(Clone, Copy, Default)]
pub(super) struct Head {
    /// 0 until the first one is made.
    pub generation: u64,
    pub commit: u64,
}

impl Head {
    /// Always of one length and within a sector, so that it can be overwritten in place.
    fn text(self) -> String {
        let body = format!(
            "granule format {FORMAT} generation {:020} commit {:020}",
            self.generation, self.commit
        );
        format!("{body} {:016x}\n", xxh3_64(body.as_bytes()))
    }

    fn read(dir: &Path) -> Result<Self> {
        let path = dir.join("HEAD");
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            other => other.at(&path)?,
        };
        let text = String::from_utf8_lossy(&bytes);
        let number =
            |nth| text.split(' ').nth(nth).and_then(|word| word.parse::<u64>().ok()).unwrap_or(0);
        let head = Self { generation: number(4), commit: number(6) };
        match u32::try_from(number(2)) {
            Ok(found) if found > FORMAT => Err(Error::NewerFormat { found, known: FORMAT }),
            _ if head.text() == text => Ok(head),
            _ => Err(Error::Damaged("its HEAD file is missing or fails its checksum".into())),
        }
    }

    /// Records a commit that is already durable. There is no sync: a counter that lags is harmless.
    pub fn advance(self, dir: &Path) -> Result<()> {
        let file = File::options().write(true).open(dir.join("HEAD"));
        file.and_then(|file| file.write_all_at(self.text().as_bytes(), 0)).map_err(write_failed)
    }

    fn replace(self, dir: &Path) -> io::Result<()> {
        let mut file = tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempfile_in(dir)?;
        file.write_all(self.text().as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(dir.join("HEAD"))?;
        File::open(dir)?.sync_all()
    }
}

/// A store's folder, locked against other processes for as long as this lives.
pub struct StoreFolder {
    dir: PathBuf,
    _lock: File,
}

impl StoreFolder {
    /// Whether the folder holds a store, sound or not.
    pub fn exists(dir: &Path) -> bool {
        dir.join("HEAD").exists() || names(dir).any(|name| generation(&name).is_some())
    }

    /// The generation and commit that `HEAD` names.
    pub fn revision(dir: &Path) -> Option<(u64, u64)> {
        Head::read(dir).ok().map(|head| (head.generation, head.commit))
    }

    /// Takes the lock, or fails with [`Error::Busy`]. With `create`, makes the folder if need be.
    pub fn lock(dir: &Path, create: bool) -> Result<Self> {
        if !Self::exists(dir) {
            match create {
                true => prepare(dir)?,
                false => return Err(not_a_store(dir)),
            }
        }
        let dir = dir.canonicalize().at(dir)?;
        let lock = File::options().create(true).append(true).open(dir.join("lock")).at(&dir)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(Error::Busy(dir)),
            Err(TryLockError::Error(error)) => return Err(error).at(&dir),
        }
        if !Self::exists(&dir) {
            fs::write(dir.join(".gitignore"), "*\n")
                .and_then(|()| Head::default().replace(&dir))
                .map_err(write_failed)?;
        }
        Ok(Self { dir, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.dir
    }

    /// Opens the current generation, and clears away what an interrupted run left.
    pub fn open(&self) -> Result<Store> {
        let head = Head::read(&self.dir)?;
        if head.generation == 0 {
            let store = self.draft()?;
            self.publish(&store)?;
            return Ok(store);
        }
        if !self.data(head.generation).join("db").exists() {
            return Err(Error::Damaged("its data file is missing".into()));
        }
        let store = Store::open(&self.dir, &self.data(head.generation), head.generation)?;
        let commit = store.read()?.meta.commit;
        if commit < head.commit {
            return Err(Error::Damaged(format!(
                "its data ends at commit {commit}, but commit {} was made",
                head.commit
            )));
        }
        store.make_current();
        self.sweep(head.generation);
        // A client's scratch file may be in use even though no process held the lock.
        for path in names(&self.dir)
            .filter(|name| name.starts_with(SCRATCH_PREFIX))
            .map(|name| self.dir.join(name))
        {
            if File::open(&path).is_ok_and(|file| file.try_lock().is_ok()) {
                let _ = fs::remove_file(path);
            }
        }
        Ok(store)
    }

    /// An empty generation, which counts for nothing until it is published.
    pub fn draft(&self) -> Result<Store> {
        let next = names(&self.dir).filter_map(|name| generation(&name)).max().unwrap_or(0) + 1;
        DirBuilder::new().mode(0o700).create(self.data(next)).map_err(write_failed)?;
        Store::open(&self.dir, &self.data(next), next)
    }

    /// Makes a draft the current generation, at one stroke, and deletes the others.
    pub fn publish(&self, draft: &Store) -> Result<()> {
        draft.kv.sync()?;
        let data = self.data(draft.generation);
        // sled syncs neither its folder nor its `conf` file.
        for path in [data.join("conf"), data] {
            File::open(path).and_then(|file| file.sync_all()).map_err(write_failed)?;
        }
        Head { generation: draft.generation, commit: draft.read()?.meta.commit }
            .replace(&self.dir)
            .map_err(write_failed)?;
        draft.make_current();
        self.sweep(draft.generation);
        Ok(())
    }

    /// Deletes drafts that will not be published.
    pub fn discard_drafts(&self) {
        if let Ok(head) = Head::read(&self.dir) {
            self.sweep(head.generation);
        }
    }

    /// The bytes that the data files take.
    pub fn size(&self) -> io::Result<u64> {
        let generations = names(&self.dir).filter_map(|name| generation(&name));
        let files =
            generations.flat_map(|number| fs::read_dir(self.data(number)).into_iter().flatten());
        files.map(|file| Ok(file?.metadata()?.len())).sum()
    }

    fn sweep(&self, current: u64) {
        for other in
            names(&self.dir).filter_map(|name| generation(&name)).filter(|other| *other != current)
        {
            // What cannot be deleted now is tried again at the next open.
            let _ = fs::remove_dir_all(self.data(other));
        }
    }

    fn data(&self, generation: u64) -> PathBuf {
        self.dir.join(format!("{DATA_PREFIX}{generation}"))
    }
}

/// Makes the folder, for its owner alone. A folder that holds other things is not taken over.
fn prepare(dir: &Path) -> Result<()> {
    let ours = |name: &str| name == SETTINGS_FILE || name == "lock";
    let visible: Vec<_> =
        names(dir).filter(|name| !name.starts_with('.') && name != "lost+found").collect();
    if !visible.is_empty() && !visible.iter().any(|name| ours(name)) {
        return Err(Error::Refused(format!(
            "{} holds other files: give --db a new or empty folder",
            dir.display()
        )));
    }
    fs::create_dir_all(dir)
        .and_then(|()| fs::set_permissions(dir, Permissions::from_mode(0o700)))
        .at(dir)
}

fn not_a_store(dir: &Path) -> Error {
    match fs::read_dir(dir) {
        Err(source) if source.kind() == io::ErrorKind::PermissionDenied => {
            Error::Io { path: dir.to_owned(), source }
        }
        _ => Error::NoStore(dir.to_owned()),
    }
}

fn names(dir: &Path) -> impl Iterator<Item = String> {
    fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
}

fn generation(name: &str) -> Option<u64> {
    name.strip_prefix(DATA_PREFIX)?.parse().ok()
}

fn write_failed(error: io::Error) -> Error {
    Error::WriteFailed(error.to_string())
}
