//! The store's counts, and what could not be filed.

use std::{ffi::OsStr, sync::atomic::Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::View;
use crate::{
    engine::{Archive, Ask, GetProgress, Progress, Removal, Scope},
    error::Result,
    tree::Kind,
};

/// Asks how the store stands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GetStatus {
    /// First waits until every change made to the watched folders before now is filed and durable.
    pub wait: bool,
}

/// How the store stands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The store's folder.
    pub store: String,
    /// Documents, reprints included.
    pub documents: usize,
    /// Themes, topics and events together. The root is not counted.
    pub granules: usize,
    /// Themes at every level.
    pub themes: usize,
    /// Topics.
    pub topics: usize,
    /// Events, some of which are topics too.
    pub events: usize,
    /// Documents that the running process has segmented.
    pub analysed: u64,
    /// The folders that a daemon is watching.
    pub watching: Vec<String>,
    /// The named paths that keep the documents of deleted files.
    pub keeping: Vec<String>,
    /// The long task under way.
    pub progress: Option<Progress>,
    /// Files, folders and records that cannot be read.
    pub skipped: Vec<Skip>,
    /// Files that were filed, but with a doubt, such as a date that cannot be read.
    pub notes: Vec<Skip>,
    /// Documents whose files vanished together, and that are held.
    pub missing: Vec<MissingFiles>,
    /// The sequence number of the latest log entry.
    pub sequence: u64,
}

/// Something amiss with a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skip {
    /// The file or folder.
    pub source: String,
    /// What is amiss, and in which line or row.
    pub reason: String,
}

/// Documents that are held until their files return, or `forget --missing` confirms their removal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MissingFiles {
    /// Where the files were.
    pub folder: String,
    /// How many documents.
    pub documents: usize,
}

impl Ask for GetStatus {
    type Answer = Status;

    fn run(self, archive: &Archive) -> Result<Status> {
        if self.wait {
            archive.write(|writer| {
                let roots = writer.watched();
                writer.sync(&Scope::whole(&roots), Removal::Now)
            })?;
        }
        let watching =
            archive.activity.watched.lock().iter().map(|root| shown(root.as_ref())).collect();
        Ok(Status {
            store: shown(archive.dir().as_ref()),
            analysed: archive.activity.analysed.load(Relaxed),
            watching,
            progress: archive.ask(GetProgress {})?,
            ..archive.view(stored)?
        })
    }
}

fn stored(View { snapshot, .. }: &View) -> Result<Status> {
    let folders = snapshot.folders()?;
    let mut status = Status {
        documents: snapshot.documents(),
        granules: snapshot.granules(|_| true),
        themes: snapshot.granules(|kind| kind == Kind::Theme),
        topics: snapshot.granules(Kind::is_topic),
        events: snapshot.granules(Kind::is_event),
        keeping: folders
            .roots
            .iter()
            .filter(|(_, keep)| **keep)
            .map(|(root, _)| shown(root))
            .collect(),
        skipped: folders
            .unreadable
            .into_iter()
            .map(|(path, reason)| Skip { source: shown(&path), reason })
            .collect(),
        missing: folders
            .missing
            .iter()
            .map(|(root, &documents)| MissingFiles { folder: shown(root), documents })
            .collect(),
        sequence: snapshot.meta.last_entry,
        ..Status::default()
    };
    for (file, issues) in snapshot.issues()? {
        let source = shown(&snapshot.file(file)?.path);
        let skip = |reason| Skip { source: source.clone(), reason };
        let rest = (issues.unlisted > 0)
            .then(|| format!("{} more records cannot be read", issues.unlisted));
        status.skipped.extend(issues.skipped.into_iter().chain(rest).map(skip));
        status.notes.extend(issues.notes.into_iter().map(skip));
    }
    Ok(status)
}

fn shown(path: &OsStr) -> String {
    path.to_string_lossy().into()
}
