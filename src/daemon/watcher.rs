//! Filing whatever changes in some folders. Events are hints of where to look; a scan is the truth.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, mem,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use itertools::Itertools;
use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::{
    admin::AutoCompactor,
    archive::Archive,
    cancel::Cancel,
    error::{AtPath, Error, Result},
    mirror::{self, IGNORE_FILE, Removal, Scope, Tally},
    platform::files::{self, Inode},
};

/// Hints that can wait in the channel. Past this, whole folders are scanned instead.
const HINTS: usize = 4096;
/// A burst of events is over after this much quiet, and is acted on after the longest wait anyway.
const QUIET: Duration = Duration::from_millis(10);
const LONGEST_WAIT: Duration = Duration::from_millis(250);
/// The same for deletions, which wait longer, so that files that vanish together are seen together.
const REMOVAL_QUIET: Duration = Duration::from_millis(600);
const REMOVAL_LONGEST_WAIT: Duration = Duration::from_secs(15);
/// How often an idle daemon checks whether it should stop, and whether its folders are the same.
const TICK: Duration = Duration::from_millis(100);
/// Full scans find what raised no event. Between two comes at least this long, and at least this
/// many times what one takes, which keeps an idle daemon under 1% of a core.
const SCAN_INTERVAL: Duration = Duration::from_secs(5);
const SCAN_SPACING: u32 = 400;

/// Keeps an archive up to date with folders.
pub struct Watcher<'a> {
    archive: &'a Archive,
    cancel: Cancel,
    /// The system may have no watcher to give, which leaves the scans.
    events: notify::Result<RecommendedWatcher>,
    /// The folders that were named through a symbolic link, each with where that led.
    links: Vec<(PathBuf, PathBuf)>,
    keep: Option<bool>,
    hints: Receiver<PathBuf>,
    overflowed: Arc<AtomicBool>,
    identities: BTreeMap<PathBuf, Option<(u64, Inode)>>,
    /// Paths that have gone or shrunk, with when the first and the latest of them were seen.
    leaving: BTreeSet<PathBuf>,
    leaving_since: Option<(Instant, Instant)>,
    /// New folders, to look at once more: a file can land in one before it is watched.
    fresh: BTreeSet<PathBuf>,
    next_scan: Instant,
    scan_time: Duration,
    scan_interval: Duration,
    compactor: AutoCompactor,
}

impl<'a> Watcher<'a> {
    /// Starts to listen. `keep` is as in [`Index`](crate::Index). A folder may be missing only if
    /// the store knows it, since then it is more likely unmounted than mistyped.
    pub fn new(archive: &'a Archive, folders: &[PathBuf], keep: Option<bool>) -> Result<Self> {
        let cancel = archive.indexer.activity.cancel.renewed();
        let roots =
            folders.iter().map(|folder| mirror::resolve(folder)).collect::<Result<Vec<_>>>()?;
        let named = folders.iter().filter_map(|folder| std::path::absolute(folder).ok());
        let links = named.zip(roots.clone()).filter(|(named, root)| named != root).collect();
        let known = archive.indexer.view(|view| view.snapshot.folders())?.roots;
        for root in roots.iter().filter(|root| !known.contains_key(root.as_os_str())) {
            fs::metadata(root).at(root)?;
        }
        archive.mirror.write(|session| mirror::name_roots(session, &roots, keep))?;
        *archive.mirror.watched.lock() = roots;

        let (sender, hints) = bounded(HINTS);
        let overflowed = Arc::new(AtomicBool::new(false));
        let (store, flag) = (archive.dir().to_owned(), overflowed.clone());
        let unwatched = archive.mirror.unwatched.clone();
        let pass_on = move |event: notify::Result<Event>| {
            // The limit may be reached later too, at a new subfolder.
            if let Err(
                error @ notify::Error { kind: notify::ErrorKind::MaxFilesWatch, paths, .. },
            ) = &event
            {
                unwatched.lock().extend(paths.first().map(|path| (path.clone(), no_events(error))));
            }
            let event = event.ok().filter(|event| !event.need_rescan());
            let mut paths = event
                .iter()
                .flat_map(|event| &event.paths)
                .filter(|path| !path.starts_with(&store));
            if event.is_none() || paths.any(|path| sender.try_send(path.clone()).is_err()) {
                flag.store(true, Relaxed);
            }
        };
        // Without the events of access, which our own reads would raise.
        let config = notify::Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE);
        Ok(Self {
            archive,
            cancel,
            events: RecommendedWatcher::new(pass_on, config),
            links,
            keep,
            hints,
            overflowed,
            identities: BTreeMap::new(),
            leaving: BTreeSet::new(),
            leaving_since: None,
            fresh: BTreeSet::new(),
            next_scan: Instant::now(),
            scan_time: Duration::ZERO,
            scan_interval: SCAN_INTERVAL,
            compactor: AutoCompactor::default(),
        })
    }

    /// Files what changed while nothing was watching.
    pub fn catch_up(&mut self) -> Result<Tally> {
        self.renew_watches();
        let tally = self.sync(None, Removal::Now)?;
        // This loads the dictionary, so that the first file to be dropped does not wait for it.
        self.archive.indexer.collection()?.config.analyzer.words("预热");
        self.schedule_scan();
        Ok(tally)
    }

    /// Files changes until a [`Stop`](crate::Stop). `report` hears of each pass that changed
    /// something, and of faults in the settings, which pause filing until they are mended.
    pub fn run(&mut self, mut report: impl FnMut(Result<Tally>)) -> Result<()> {
        let mut last_fault = None;
        loop {
            match self.step() {
                Ok(None) => {}
                Ok(Some(tally)) => {
                    last_fault = None;
                    if tally.is_change() {
                        report(Ok(tally));
                    }
                }
                Err(Error::Stopped) => return Ok(()),
                Err(fault @ (Error::Settings { .. } | Error::Io { .. })) => {
                    if last_fault.replace(fault.to_string()) != last_fault {
                        report(Err(fault));
                    }
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Waits up to a tick for something to do, and does it.
    fn step(&mut self) -> Result<Option<Tally>> {
        let mut paths = self.gather();
        self.cancel.check()?;
        self.archive.indexer.healthy()?;
        self.follow_links()?;
        let now = Instant::now();
        let due = self.leaving_since.is_some_and(|(first, latest)| {
            now - latest >= REMOVAL_QUIET && paths.iter().all(|path| path.exists())
                || now - first >= REMOVAL_LONGEST_WAIT
        });
        let folders = paths.iter().filter(|path| path.is_dir()).cloned().collect();
        paths.extend(mem::replace(&mut self.fresh, folders));
        let periodic = now >= self.next_scan;
        let whole = self.renew_watches() | self.overflowed.swap(false, Relaxed) | periodic;
        if paths.is_empty() && !whole && !due {
            return Ok(None);
        }
        // What is leaving is looked at too, in case the new files are those under other names.
        paths.extend(self.leaving.iter().cloned());
        if periodic {
            self.next_scan = now + self.scan_interval;
        }
        let paths = (!whole && paths.len() < HINTS).then_some(&paths);
        let tally = self.sync(paths, if due { Removal::Now } else { Removal::Later })?;
        if periodic {
            self.schedule_scan();
        }
        // After any pass, since other commands write too.
        self.compactor.tidy(&self.archive.indexer, &self.cancel)?;
        Ok(Some(tally))
    }

    /// Call this after a full scan.
    fn schedule_scan(&mut self) {
        self.next_scan = Instant::now() + self.scan_interval.max(self.scan_time * SCAN_SPACING);
    }

    /// The paths of one burst of events.
    fn gather(&self) -> BTreeSet<PathBuf> {
        let mut paths = BTreeSet::new();
        match self.hints.recv_timeout(TICK) {
            Ok(first) => paths.extend([first]),
            Err(RecvTimeoutError::Disconnected) => std::thread::sleep(TICK),
            Err(RecvTimeoutError::Timeout) => return paths,
        }
        let start = Instant::now();
        while start.elapsed() < LONGEST_WAIT
            && let Ok(path) = self.hints.recv_timeout(QUIET)
        {
            paths.insert(path);
        }
        paths
    }

    /// Looks at some paths, or with `None` at everything.
    fn sync(&mut self, paths: Option<&BTreeSet<PathBuf>>, removal: Removal) -> Result<Tally> {
        let pass = self.archive.mirror.write_until(self.cancel.clone(), |session| {
            // Read as the writer, since `forget` can take one off the list.
            let roots = session.mirror.watched.lock().clone();
            let seconds = session.writer.settings.scan_seconds;
            self.scan_interval =
                seconds.map_or(SCAN_INTERVAL, |seconds| Duration::from_secs(seconds.get().into()));
            mirror::sync(
                session,
                &paths.map_or_else(|| Scope::whole(&roots), |paths| scopes(&roots, paths)),
                removal,
            )
        });
        // After a fault they are left to the next full scan, rather than tried at every tick.
        let before = mem::take(&mut self.leaving);
        let since = self.leaving_since.take().filter(|_| removal == Removal::Later);
        let (pass, now) = (pass?, Instant::now());
        self.scan_time = pass.scan_time;
        self.leaving.extend(pass.deferred);
        self.leaving_since = (!self.leaving.is_empty()).then(|| match since {
            Some(times) if self.leaving.is_subset(&before) => times,
            Some((first, _)) => (first, now),
            None => (now, now),
        });
        Ok(pass.tally)
    }

    /// Goes on to the folder that a named link now leads to. The documents of the last one stay.
    fn follow_links(&mut self) -> Result<()> {
        for (link, root) in &mut self.links {
            let Some(new) = link.canonicalize().ok().filter(|new| new != root) else { continue };
            let (old, mirror) = (mem::replace(root, new.clone()), &self.archive.mirror);
            mirror.write(|session| {
                mirror::name_roots(session, std::slice::from_ref(&new), self.keep)
            })?;
            mirror
                .watched
                .lock()
                .iter_mut()
                .filter(|watched| **watched == old)
                .for_each(|watched| watched.clone_from(&new));
        }
        Ok(())
    }

    /// Watches again each folder that has been made anew or remounted, for the old watch is silent.
    /// Returns whether there was one.
    fn renew_watches(&mut self) -> bool {
        let (roots, mut renewed) = (self.archive.mirror.watched.lock().clone(), false);
        for root in roots {
            let identity = files::identity(&root);
            if self.identities.insert(root.clone(), identity) != Some(identity) {
                renewed = true;
                let failure = match &mut self.events {
                    Ok(events) => {
                        let _ = events.unwatch(&root);
                        events
                            .watch(&root, RecursiveMode::Recursive)
                            .err()
                            .map(|error| no_events(&error))
                    }
                    Err(error) => Some(no_events(error)),
                };
                let mut unwatched = self.archive.mirror.unwatched.lock();
                unwatched.retain(|path, _| !path.starts_with(&root));
                // A folder that is missing is reported as that.
                unwatched
                    .extend(failure.filter(|_| identity.is_some()).map(|reason| (root, reason)));
            }
        }
        renewed
    }
}

fn no_events(error: &notify::Error) -> String {
    let cause = match error.kind {
        notify::ErrorKind::MaxFilesWatch => {
            "the system's limit of watches is reached (fs.inotify.max_user_watches)".into()
        }
        _ => error.to_string(),
    };
    format!("{cause}, so changes are found only by scanning")
}

/// Widens to its folder a change that one path does not show: to the patterns of that folder, or to
/// the letter case of a name, where the disk may still answer to the old one.
fn widened(paths: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    let folded = |path: &PathBuf| path.to_string_lossy().to_lowercase();
    let spellings = paths.iter().counts_by(folded);
    let whole = |path: &PathBuf| path.ends_with(IGNORE_FILE) || spellings[&folded(path)] > 1;
    paths.iter().map(|path| path.parent().filter(|_| whole(path)).unwrap_or(path).into()).collect()
}

/// Each path under each root that holds it, but for those inside another of the paths.
fn scopes(roots: &[PathBuf], paths: &BTreeSet<PathBuf>) -> Vec<Scope> {
    let (mut scopes, paths) = (Vec::<Scope>::new(), widened(paths));
    for root in roots {
        for path in paths.iter().filter(|path| path.starts_with(root)) {
            if !scopes.last().is_some_and(|last| last.root == *root && path.starts_with(&last.path))
            {
                scopes.push(Scope { root: root.clone(), path: path.clone() });
            }
        }
    }
    scopes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_of_letter_case_alone_is_looked_for_in_the_folder_s_listing() {
        let paths = ["/in/may/a.txt", "/in/may/A.txt", "/in/b.txt"].map(PathBuf::from).into();
        let looked_at = scopes(&["/in".into()], &paths).into_iter().map(|scope| scope.path);
        assert_eq!(looked_at.collect_vec(), ["/in/b.txt", "/in/may"].map(PathBuf::from));
    }
}
