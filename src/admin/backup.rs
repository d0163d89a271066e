//! Backing a store up with its settings, and making one from a backup.

use std::{ffi::OsString, fs, io, path::Path, sync::Arc};

use serde::{Deserialize, Serialize};

use super::saved_settings::{save_settings, settings_files};
use crate::{
    cancel::Cancel,
    error::{AtPath, Error, Result},
    index::{Activity, Collection, Indexer, Rewrite},
    mirror,
    platform::files,
    settings::Settings,
    store::{BackupFile, Hold, Store, StoreFolder, scratch},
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
        let refuse = |fault: &str| Err(Error::BadArgument(format!("{} {fault}", file.display())));
        let target = mirror::resolve(file)?;
        if target.starts_with(mirror::resolve(store)?) {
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
        let _ = files::sync(beside);
        Ok(backup)
    }
}

/// Writes a backup into a client's scratch file. Use [`Archive::backup`](crate::Archive::backup) or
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
        BackupFile::write(&save_settings(dir)?, &file, self.shown.as_ref(), |emit| {
            store.read_for(Hold::Scan)?.dump(emit)
        })
    }

    /// For a store that will not open. It succeeds if all the damage is to what a backup leaves out.
    pub(crate) fn salvage(&self, dir: &Path) -> Result<()> {
        StoreFolder::lock(dir, false)?.salvage(|copy| self.write(dir, &copy))
    }
}

impl WriteBackup {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<()> {
        self.write(indexer.dir(), &indexer.as_stored().store)
    }
}

/// See [`Archive::restore`](crate::Archive::restore).
pub(crate) fn restore(dir: &Path, file: &Path, overwrite: bool) -> Result<Backup> {
    let allowed = || match StoreFolder::exists(dir) && !overwrite {
        true => Err(Error::BadArgument(format!(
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

    let (source, draft) = (BackupFile::open(file)?, folder.draft()?);
    let staged = folder.stage_settings(&draft, &settings_files(&source.settings, folder.path()));
    let loaded = staged.and_then(|staged| {
        let settings = Settings::load(&staged)?;
        Ok((Collection::new(draft, settings.config(&staged)?)?, settings))
    });
    let (draft, settings) = loaded.inspect_err(|_| folder.discard_drafts())?;
    let rewrite = Rewrite {
        folder: &folder,
        activity: &Activity::default(),
        cancel: Cancel::default(),
        settings: &settings,
        draft: Arc::new(draft),
        counted: None,
        documents: backup.documents,
    };
    rewrite.run(|emit| source.records(emit))?.store.read()?;
    Ok(backup)
}
