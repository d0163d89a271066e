//! Backing a store up with its settings, and making one from a backup.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{Archive, Ask, Options, Settings, folders, maintain};
use crate::{
    error::{AtPath, Error, Result},
    formats,
    store::{BackupFile, SETTINGS_FILE, SavedSettings, Store, StoreFolder, scratch},
};

/// What a backup holds.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Backup {
    /// Its documents.
    pub documents: u64,
    /// The size of its file.
    pub bytes: u64,
}

impl Backup {
    fn verify(file: &Path) -> Result<Self> {
        Ok(Self { documents: BackupFile::verify(file)?, bytes: file.metadata().at(file)?.len() })
    }

    /// Has `write` fill a scratch file, which takes the name `file` once it reads back whole.
    pub(crate) fn make(
        store: &Path,
        file: &Path,
        write: impl FnOnce(WriteBackup) -> Result<()>,
    ) -> Result<Self> {
        let refuse = |fault: &str| Err(Error::Refused(format!("{} {fault}", file.display())));
        let target = folders::resolve(file)?;
        if target.starts_with(folders::resolve(store)?) {
            return refuse("is inside the store, and would be lost with it: name a file elsewhere");
        }
        if target.exists() && !(target.is_file() && BackupFile::resembles(&target).at(file)?) {
            return refuse("exists and is not a backup: name another file");
        }
        let beside = target.parent().unwrap_or(&target);
        scratch::sweep(beside);
        fs::metadata(beside).at(beside)?;
        let draft =
            scratch::create(beside).map_err(|error| io::Error::from(error.kind())).at(file)?;
        write(WriteBackup { to: draft.path().into(), shown: file.into() })?;
        draft.as_file().sync_all().at(file)?;
        let backup = Self::verify(draft.path())?;
        draft.persist(&target).map_err(io::Error::from).at(file)?;
        // Some shares cannot sync a folder, and the backup is whole either way.
        let _ = File::open(beside).and_then(|folder| folder.sync_all());
        Ok(backup)
    }
}

/// Writes a backup into a client's scratch file. Use [`Archive::backup`] or
/// [`Connection::backup`](crate::Connection::backup).
#[derive(Clone, Serialize, Deserialize)]
pub struct WriteBackup {
    to: OsString,
    /// The name that the file will have.
    shown: OsString,
}

impl WriteBackup {
    fn write(&self, dir: &Path, store: &Store) -> Result<()> {
        let file = scratch::open_for_answer(self.to.as_ref())?;
        file.set_len(0).at(self.shown.as_ref())?;
        store.read_long()?.back_up(&save_settings(dir)?, &file, self.shown.as_ref())
    }

    /// For a store that will not open. It succeeds if all the damage is to what a backup leaves out.
    pub(crate) fn salvage(&self, dir: &Path) -> Result<()> {
        StoreFolder::lock(dir, false)?.salvage(|copy| self.write(dir, &copy))
    }
}

impl Ask for WriteBackup {
    type Answer = ();

    fn run(self, archive: &Archive) -> Result<()> {
        self.write(archive.dir(), &archive.collection()?.store)
    }
}

impl Archive {
    /// Writes the store and its settings to a file, as of one moment. An earlier backup of that
    /// name is replaced only by a whole one, and any other file not at all.
    pub fn backup(&self, file: impl AsRef<Path>) -> Result<Backup> {
        Backup::make(self.dir(), file.as_ref(), |request| self.ask(request))
    }

    /// Makes the store in `dir` from a backup. One that is there, sound or damaged, is replaced only
    /// with `overwrite`, and only at the end: a failure or an interruption leaves it as it was.
    pub fn restore(
        dir: impl AsRef<Path>,
        file: impl AsRef<Path>,
        overwrite: bool,
    ) -> Result<Backup> {
        let (dir, file) = (dir.as_ref(), file.as_ref());
        let allowed = || match StoreFolder::exists(dir) && !overwrite {
            true => Err(Error::Refused(format!(
                "there is a store at {}: give --force to replace it, or another folder with --db",
                dir.display()
            ))),
            false => Ok(()),
        };
        allowed()?;
        let backup = Backup::verify(file)?;
        let folder = StoreFolder::lock_to_restore(dir)?;
        allowed()?;
        folder.discard_drafts();

        let source = BackupFile::open(file)?;
        let draft = folder.draft()?;
        let staged =
            folder.stage_settings(&draft, &settings_files(&source.settings, folder.path()));
        let loaded = staged.and_then(|staged| {
            let settings = Settings::load(&staged)?;
            Ok((settings.shape(&staged)?, settings))
        });
        let (shape, settings) = loaded.inspect_err(|_| folder.discard_drafts())?;
        let archive = Self::around(folder, draft, shape, Options::default());
        maintain::complete(
            &archive,
            &archive.collection()?,
            &settings,
            backup.documents,
            |emit| source.pieces(emit),
        )?;
        Ok(backup)
    }
}

/// The settings that may name a file.
const LISTS: [&str; 2] = ["dictionary", "stop_words"];

/// The file that a setting names, and where in the text its name stands.
fn list_file(toml: &str, setting: &str) -> Option<(PathBuf, std::ops::Range<usize>)> {
    let table = toml::de::DeTable::parse(toml).ok()?;
    let value = table.get_ref().get(setting)?;
    Some((value.get_ref().as_str()?.into(), value.span()))
}

fn save_settings(dir: &Path) -> Result<SavedSettings> {
    // Settings that cannot be used would make a backup that cannot be restored.
    Settings::load(dir)?.shape(dir)?;
    let path = dir.join(SETTINGS_FILE);
    let toml = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Ok(SavedSettings::default());
        }
        other => formats::decode(&other.at(&path)?),
    };
    let mut lists = Vec::new();
    for setting in LISTS {
        if let Some(path) = list_file(&toml, setting).map(|(name, _)| dir.join(name)) {
            lists.push((setting.to_owned(), fs::read(&path).at(&path)?));
        }
    }
    Ok(SavedSettings { toml: Some(toml), lists })
}

/// The files to put in the store's folder. Nothing is written outside it: a word list from
/// elsewhere that is no longer as it was gets a place inside, and its setting is changed to match.
fn settings_files(saved: &SavedSettings, dir: &Path) -> Vec<(String, Vec<u8>)> {
    let (mut files, mut toml) = (BTreeMap::new(), saved.toml.clone().unwrap_or_default());
    for (setting, bytes) in
        saved.lists.iter().filter(|(setting, _)| LISTS.contains(&setting.as_str()))
    {
        let Some((path, span)) = list_file(&toml, setting) else { continue };
        if path.is_absolute()
            && !path.starts_with(dir)
            && path.is_file()
            && fs::read(&path).is_ok_and(|now| now == *bytes)
        {
            continue;
        }
        let mut name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        while name.is_empty()
            || StoreFolder::reserves(&name)
            || files.get(&name).is_some_and(|other| other != bytes)
        {
            name = format!("{setting}-{name}");
        }
        if path != Path::new(&name) {
            toml.replace_range(span, &toml::Value::from(name.as_str()).to_string());
        }
        files.insert(name, bytes.clone());
    }
    // Other settings than the backup's would have the tree rebuilt.
    if saved.toml.is_some() || dir.join(SETTINGS_FILE).exists() {
        files.insert(SETTINGS_FILE.into(), toml.into_bytes());
    }
    files.into_iter().collect()
}
