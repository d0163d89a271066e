//! The store's counts, and what could not be filed.

use std::{
    path::{Path, PathBuf},
    sync::atomic::Ordering::Relaxed,
};

use serde::{Deserialize, Serialize};

use crate::{
    error::Result,
    index::{Indexer, Progress},
    mirror::{self, Mirror, Removal, Scope},
    settings::Settings,
    tree::{self, Kind},
    view::View,
};

const LINK: &str = "it is a symbolic link, which is not followed: name it to `index` or `watch`";

/// Asks for the progress of the current long task, if there is one. It never waits.
#[derive(Serialize, Deserialize)]
pub struct GetProgress {}

impl GetProgress {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Option<Progress>> {
        Ok(indexer.activity.progress())
    }
}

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
    /// Those from which it gets no events, and why. It finds their changes by its scans.
    pub unwatched: Vec<Skip>,
    /// The named paths that keep the documents of deleted files.
    pub keeping: Vec<String>,
    /// The long task under way.
    pub progress: Option<Progress>,
    /// Files, folders and records that cannot be read.
    pub skipped: Vec<Skip>,
    /// Remarks on files, such as a date that cannot be read, or a link that is not followed.
    pub notes: Vec<Skip>,
    /// Documents whose files vanished together, and that are held.
    pub missing: Vec<MissingFiles>,
    /// The sequence number of the latest log entry.
    pub sequence: u64,
    /// Of the log's entries up to this one, only corrections are kept.
    pub log_floor: u64,
    /// The zone of the times that state none.
    pub timezone: String,
    /// An earlier release clustered the tree, so `rebuild` would improve it.
    pub rebuild_suggested: bool,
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

impl GetStatus {
    pub(crate) fn run(self, mirror: &Mirror) -> Result<Status> {
        let indexer = &mirror.indexer;
        if self.wait {
            mirror.write(|session| {
                let roots = mirror.watched.lock().clone();
                mirror::sync(session, &Scope::whole(&roots), Removal::Now)
            })?;
        }
        let watching = mirror.watched.lock().iter().map(|root| shown(root)).collect();
        let skip =
            |(root, why): (&PathBuf, &String)| Skip { source: shown(root), reason: why.clone() };
        let unwatched = mirror.unwatched.lock().iter().map(skip).collect();
        // A mistake in the settings has its own message, from whatever needs them.
        let watch_words = Settings::load(indexer.dir()).map_or(Vec::new(), |it| it.watch_words);
        Ok(Status {
            unwatched,
            store: shown(indexer.dir()),
            analysed: indexer.activity.analysed.load(Relaxed),
            watching,
            progress: indexer.activity.progress(),
            ..indexer.view(|view| stored(view, &watch_words))?
        })
    }
}

fn stored(view: &View, watch_words: &[String]) -> Result<Status> {
    let (snapshot, folders) = (&view.snapshot, view.snapshot.folders()?);
    let mut status = Status {
        documents: snapshot.document_count(),
        granules: snapshot.meta.tree.count(|_| true),
        themes: snapshot.meta.tree.count(|kind| kind == Kind::Theme),
        topics: snapshot.meta.tree.count(Kind::is_topic),
        events: snapshot.meta.tree.count(Kind::is_event),
        keeping: folders
            .roots
            .iter()
            .filter(|(_, root)| root.keep)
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
        log_floor: snapshot.meta.log_floor,
        timezone: snapshot.meta.zone().into(),
        rebuild_suggested: snapshot.meta.built.algorithm < tree::VERSION
            && snapshot.document_count() > 0,
        notes: folders
            .links
            .iter()
            .map(|link| Skip { source: shown(link), reason: LINK.into() })
            .collect(),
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
    for (saved, why) in view.unreadable_queries(watch_words)? {
        let reason = format!("it matches nothing, since its query cannot be read: {why}");
        status.notes.push(Skip { source: format!("the saved query {:?}", saved.name), reason });
    }
    Ok(status)
}

fn shown(path: &Path) -> String {
    path.to_string_lossy().into()
}
