//! The store's folder: its lock, and its generations of data.
//!
//! sled's files are in `data-N`. Compacting, restoring and recovering build the next generation
//! beside it, as a draft, and `HEAD` says which one counts.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::{
    Store,
    head::{FORMAT, HEAD_FILE, Head},
    scratch,
    sled::{
        database,
        log::{CONF_FILE, DATA_FILE},
        seal,
    },
};
use crate::{
    error::{AtPath, Error, Result},
    platform::files::{self, create_private_dir, private_file, sync},
};

pub const SETTINGS_FILE: &str = "granule.toml";
pub const SOCKET_FILE: &str = "socket";
/// The port and the token of the page.
pub const LINK_FILE: &str = "link";
const LOCK_FILE: &str = "lock";
const DATA_PREFIX: &str = "data-";
/// In a generation: settings that move up to the store's folder when it is published.
const STAGED: &str = "settings";

/// A store's folder, locked against other processes for as long as this lives.
pub struct StoreFolder {
    dir: PathBuf,
    lock: File,
}

impl StoreFolder {
    /// Whether the folder holds a store, sound or not.
    pub fn exists(dir: &Path) -> bool {
        match Head::read(dir) {
            Ok(head) => !head.is_restoring(),
            // Other programs have a file called HEAD too.
            Err(Error::Damaged(_)) => {
                generations(dir).next().is_some()
                    || [HEAD_FILE, LOCK_FILE].iter().all(|name| dir.join(name).exists())
            }
            Err(_) => dir.join(HEAD_FILE).exists(),
        }
    }

    /// The generation and commit that `HEAD` names.
    pub fn revision(dir: &Path) -> Option<(u64, u64)> {
        Head::read(dir).ok().map(|head| (head.generation, head.commit))
    }

    /// Whether a file in the store's folder could be one of the store's own.
    pub fn reserves(name: &str) -> bool {
        [HEAD_FILE, LINK_FILE, LOCK_FILE, SOCKET_FILE, SETTINGS_FILE]
            .iter()
            .any(|ours| name.eq_ignore_ascii_case(ours))
            || name.starts_with('.')
            || name.starts_with(DATA_PREFIX)
    }

    /// Takes the lock, or fails with [`Error::Busy`]. With `create`, makes the store if need be.
    pub fn lock(dir: &Path, create: bool) -> Result<Self> {
        Self::lock_as(dir, create.then_some(Head::NEW))
    }

    /// Takes the lock without making a store where there is none.
    pub fn lock_to_restore(dir: &Path) -> Result<Self> {
        Self::lock_as(dir, Some(Head::RESTORING))
    }

    fn lock_as(dir: &Path, first: Option<Head>) -> Result<Self> {
        if let Err(newer @ Error::NewerFormat { .. }) = Head::read(dir) {
            return Err(newer);
        }
        if !Self::exists(dir) {
            first.ok_or_else(|| not_a_store(dir))?;
            prepare(dir)?;
        }
        let dir = dir.canonicalize().at(dir)?;
        let lock = private_file().append(true).open(dir.join(LOCK_FILE)).at(&dir)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(Error::Busy(dir)),
            Err(TryLockError::Error(error)) => return Err(error).at(&dir),
        }
        let folder = Self { dir, lock };
        if let Some(first) = first.filter(|_| !Self::exists(&folder.dir)) {
            let ignore =
                private_file().write(true).truncate(true).open(folder.dir.join(".gitignore"));
            ignore.and_then(|mut file| file.write_all(b"*\n")).map_err(Error::writing)?;
            first.replace(&folder.dir)?;
            sync(&folder.dir).map_err(Error::writing)?;
            // The parent may be one that can be entered but not read.
            let _ = folder.dir.parent().map(sync);
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.dir
    }

    /// Fails if the folder has been renamed or deleted since it was locked.
    pub fn check_in_place(&self) -> Result<()> {
        match files::is_at(&self.lock, &self.dir.join(LOCK_FILE)) {
            true => Ok(()),
            false => Err(Error::Moved(self.dir.clone())),
        }
    }

    /// Reads `HEAD`, and mends it where that is certain. Only a published generation is sealed, so
    /// a lone sealed one is the one that it named.
    pub(super) fn head(&self) -> Result<Head> {
        Head::read(&self.dir).or_else(|error| {
            let (Error::Damaged(_), &[generation]) =
                (&error, &Vec::from_iter(generations(&self.dir))[..])
            else {
                return Err(error);
            };
            let sealed =
                (1..=FORMAT).rfind(|format| seal::matches(&self.data(generation), *format));
            let head = Head { format: sealed.ok_or(error)?, generation, commit: 0 };
            head.replace(&self.dir).map(|()| head)
        })
    }

    /// Finishes an interrupted restore, and says whether an earlier release wrote the store, which
    /// must then be upgraded. Call it before [`Self::open`].
    pub fn prepare_to_open(&self) -> Result<bool> {
        let head = self.head()?;
        if head.generation > 0 {
            let data_file = self.data(head.generation).join(DATA_FILE);
            if !data_file.try_exists().at(&data_file)? {
                return Err(Error::Damaged("its data file is missing".into()));
            }
            self.install_settings(head.generation).map_err(Error::writing)?;
        }
        Ok(head.generation > 0 && head.format < FORMAT)
    }

    /// Opens the current generation, and clears away what an interrupted run left.
    pub fn open(&self) -> Result<Store> {
        let head = self.head()?;
        if head.generation == 0 {
            self.discard_drafts();
            let store = self.draft()?;
            self.publish(&store)?;
            return Ok(store);
        }
        if !seal::matches(&self.data(head.generation), FORMAT) {
            return self.recover(head);
        }
        let store = self.open_data(head.generation, head.commit)?;
        store.make_current();
        self.sweep(head.generation);
        Ok(store)
    }

    /// Opens a generation that has reached `commit`.
    pub(super) fn open_data(&self, generation: u64, commit: u64) -> Result<Store> {
        let store = Store::open(&self.dir, &self.data(generation), generation)?;
        let found = store.read()?.meta.commit;
        check_reached(found, commit).map(|()| store)
    }

    /// An empty generation, which counts for nothing until it is published.
    pub fn draft(&self) -> Result<Store> {
        self.open_data(self.next_generation()?, 0)
    }

    /// Makes the folder of a draft.
    pub(super) fn next_generation(&self) -> Result<u64> {
        self.check_in_place()?;
        let named = Self::revision(&self.dir).map(|(generation, _)| generation);
        let next = numbered(&self.dir).chain(named).max().unwrap_or(0).saturating_add(1);
        create_private_dir(&self.data(next)).map_err(Error::writing)?;
        Ok(next)
    }

    /// Puts settings files in a draft, to be published with it. Returns the folder that has them.
    pub fn stage_settings(&self, draft: &Store, files: &[(String, Vec<u8>)]) -> Result<PathBuf> {
        let staged = self.data(draft.generation).join(STAGED);
        let stage = || {
            create_private_dir(&staged)?;
            for (name, bytes) in files {
                let mut file = private_file().append(true).open(staged.join(name))?;
                file.write_all(bytes)?;
                file.sync_all()?;
            }
            sync(&staged)
        };
        stage().map_err(Error::writing)?;
        Ok(staged)
    }

    /// Moves staged settings up. A file that they replace is kept, as `NAME.old`.
    fn install_settings(&self, generation: u64) -> io::Result<()> {
        let staged = self.data(generation).join(STAGED);
        if !staged.exists() {
            return Ok(());
        }
        for new in database::files(&staged)? {
            let target = self.dir.join(new.file_name().unwrap_or_default());
            if target.exists() && fs::read(&target)? != fs::read(&new)? {
                fs::rename(&target, target.with_added_extension("old"))?;
            }
            fs::rename(new, target)?;
        }
        sync(&self.dir)?;
        fs::remove_dir(staged)
    }

    /// Makes a draft the current generation, at one stroke, and deletes the others. After an error
    /// the old one is still current.
    pub fn publish(&self, draft: &Store) -> Result<()> {
        draft.kv.database.sync()?;
        let data = self.data(draft.generation);
        // sled syncs neither its `conf` file nor its folder.
        [&data.join(CONF_FILE), &data, &self.dir]
            .into_iter()
            .try_for_each(|path| sync(path))
            .map_err(Error::writing)?;
        let head = Head::current(draft.generation, draft.read()?.meta.commit);
        head.replace(&self.dir)?;
        draft.make_current();
        match sync(&self.dir).and_then(|()| self.install_settings(draft.generation)) {
            Ok(()) => self.sweep(draft.generation),
            // A power cut could bring back either, so both stay and neither is written to.
            Err(error) => draft.kv.database.fail(Error::writing(error)),
        }
        Ok(())
    }

    /// Deletes drafts that will not be published. They may be all there is, if `HEAD` names nothing.
    pub fn discard_drafts(&self) {
        if self.check_in_place().is_ok()
            && let Ok(Head { generation, .. }) = Head::read(&self.dir)
            && (generation == 0 || self.data(generation).exists())
        {
            self.sweep(generation);
        }
    }

    /// The bytes that the data files take.
    pub fn size(&self) -> u64 {
        let mut size = 0;
        for generation in generations(&self.dir) {
            // A compaction on another thread may delete them meanwhile.
            let files = database::files(&self.data(generation)).unwrap_or_default();
            size += files
                .iter()
                .filter_map(|file| file.metadata().ok())
                .map(|file| file.len())
                .sum::<u64>();
        }
        size
    }

    pub fn has_room(&self, bytes: u64) -> bool {
        files::free_space(&self.dir).is_ok_and(|free| free >= bytes)
    }

    fn sweep(&self, current: u64) {
        for other in generations(&self.dir).filter(|other| *other != current) {
            // What cannot be deleted now is tried again at the next open.
            let _ = fs::remove_dir_all(self.data(other));
        }
        scratch::sweep(&self.dir);
    }

    pub(super) fn data(&self, generation: u64) -> PathBuf {
        data(&self.dir, generation)
    }
}

impl Drop for StoreFolder {
    /// Closing is not enough: a child that another thread is starting shares the lock until it runs.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

/// Notices that sled has rolled back a commit that `HEAD` records.
pub(super) fn check_reached(found: u64, commit: u64) -> Result<()> {
    match found < commit {
        true => Err(Error::Damaged(format!(
            "its data ends at commit {found}, but commit {commit} was made"
        ))),
        false => Ok(()),
    }
}

/// Makes the folder, for its owner alone. A folder that holds other things is not taken over.
fn prepare(dir: &Path) -> Result<()> {
    let visible: Vec<_> =
        names(dir).filter(|name| !name.starts_with('.') && name != "lost+found").collect();
    // Beside the settings there may be the word lists that they name.
    let ours = visible.iter().any(|name| name == SETTINGS_FILE || name == LOCK_FILE);
    if !visible.is_empty() && !ours {
        return Err(Error::BadArgument(format!(
            "{} holds other files: give --db a new or empty folder",
            dir.display()
        )));
    }
    fs::create_dir_all(dir).and_then(|()| files::make_private(dir)).at(dir)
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

fn numbered(dir: &Path) -> impl Iterator<Item = u64> {
    names(dir).filter_map(|name| name.strip_prefix(DATA_PREFIX)?.parse().ok())
}

/// These get deleted, so a folder of someone's that only has such a name is left out.
fn generations(dir: &Path) -> impl Iterator<Item = u64> {
    let ours = |name: &str| {
        [DATA_FILE, CONF_FILE, "blobs", seal::SEAL_FILE, STAGED].contains(&name)
            || name.starts_with("snap.")
    };
    numbered(dir).filter(move |number| {
        let path = data(dir, *number);
        path.is_dir() && names(&path).all(|name| ours(&name) || name.starts_with('.'))
    })
}

fn data(dir: &Path, generation: u64) -> PathBuf {
    dir.join(format!("{DATA_PREFIX}{generation}"))
}
