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
    store::{BackupFile, Emit, Numbering, StoreFolder, scratch},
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

    /// Has `write` fill a scratch file, which takes the name `file` once it reads back whole. One that
    /// lacks something is an error, and goes beside an earlier backup rather than over it.
    pub(crate) fn make(
        store: &Path,
        file: &Path,
        write: impl FnOnce(WriteBackup) -> Result<Vec<String>>,
    ) -> Result<Self> {
        let refuse = |fault: &str| Err(Error::BadArgument(format!("{} {fault}", file.display())));
        let mut target = mirror::resolve(file)?;
        if target.starts_with(mirror::resolve(store)?) {
            return refuse("is inside the store, and would be lost with it: name a file elsewhere");
        }
        if target.exists() && !(target.is_file() && BackupFile::resembles(&target).at(file)?) {
            return refuse("exists and is not a backup: name another file");
        }
        let beside = &target.parent().unwrap_or(&target).to_owned();
        scratch::sweep(beside);
        fs::metadata(beside).at(beside)?;
        let draft =
            scratch::create(beside).map_err(|error| io::Error::from(error.kind())).at(file)?;
        let lost = write(WriteBackup { to: draft.path().into(), shown: file.into() })?;
        draft.as_file().sync_all().at(file)?;
        let backup = Self::verify(draft.path())?;
        while !lost.is_empty() && target.exists() {
            target.add_extension("partial");
        }
        draft.persist(&target).map_err(io::Error::from).at(file)?;
        // Some shares cannot sync a folder, and the backup is whole either way.
        let _ = files::sync(beside);
        match lost.is_empty() {
            true => Ok(backup),
            false => Err(Error::Salvaged { backup: Some(target.display().to_string()), lost }),
        }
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
    fn write(&self, dir: &Path, dump: impl FnOnce(Emit) -> Result<()>) -> Result<()> {
        let file = scratch::open_for_answer(self.to.as_ref())?;
        file.set_len(0).at(self.shown.as_ref())?;
        BackupFile::write(&save_settings(dir)?, &file, self.shown.as_ref(), dump)
    }

    /// For a store that will not open.
    pub(crate) fn salvage(&self, dir: &Path) -> Result<Vec<String>> {
        StoreFolder::lock(dir, false)?.salvage(|dump| self.write(dir, dump))
    }

    /// Returns what could not be read.
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<String>> {
        let (collection, mut lost) = (indexer.as_stored(), Vec::new());
        let snapshot = collection.store.read()?;
        match self.write(indexer.dir(), |emit| snapshot.dump(emit)) {
            Err(Error::Damaged(_)) => self.write(indexer.dir(), |emit| {
                collection.store.salvage(emit).map(|found| lost = found)
            })?,
            whole => whole?,
        }
        Ok(lost)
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
    let numbering = Numbering::of(|emit| BackupFile::open(file)?.records(emit))?;
    let numbering = numbering.continue_after(&folder);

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
        documents: backup.documents,
    };
    rewrite.run(|emit| numbering.apply(|emit| source.records(emit), emit))?.store.read()?;
    Ok(backup)
}
