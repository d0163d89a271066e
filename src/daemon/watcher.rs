//! Filing whatever changes in some folders. Events are hints of where to look; a scan is the truth.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, mem,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant, SystemTime},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::{
    engine::{self, Archive, Housekeeper, Removal, Scope, Tally},
    error::{AtPath, Error, Result},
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

/// What tells one folder from another that took its name: device, inode and birth.
type FolderIdentity = Option<(u64, u64, Option<SystemTime>)>;

/// Keeps an archive up to date with folders.
pub struct Watcher<'a> {
    archive: &'a Archive,
    /// `None` if the system has no watcher to give, which leaves the scans.
    events: Option<RecommendedWatcher>,
    hints: Receiver<PathBuf>,
    overflowed: Arc<AtomicBool>,
    identities: BTreeMap<PathBuf, FolderIdentity>,
    /// Paths that have gone or shrunk, with when the first and the latest of them were seen.
    leaving: BTreeSet<PathBuf>,
    leaving_since: Option<(Instant, Instant)>,
    /// New folders, to look at once more: a file can land in one before it is watched.
    fresh: BTreeSet<PathBuf>,
    next_scan: Instant,
    scan_time: Duration,
    housekeeper: Housekeeper,
}

impl<'a> Watcher<'a> {
    /// Starts to listen. `keep` is as in [`Index`](crate::Index). A folder may be missing only if
    /// the store knows it, since then it is more likely unmounted than mistyped.
    pub fn new(archive: &'a Archive, folders: &[PathBuf], keep: Option<bool>) -> Result<Self> {
        let roots =
            folders.iter().map(|folder| engine::resolve(folder)).collect::<Result<Vec<_>>>()?;
        let known = archive.view(|view| view.snapshot.folders())?.roots;
        for root in roots.iter().filter(|root| !known.contains_key(root.as_os_str())) {
            fs::metadata(root).at(root)?;
        }
        archive.write(|writer| writer.name_roots(&roots, keep))?;
        *archive.activity.watched.lock() = roots;

        let (sender, hints) = bounded(HINTS);
        let overflowed = Arc::new(AtomicBool::new(false));
        let (store, flag) = (archive.dir().to_owned(), overflowed.clone());
        let pass_on = move |event: notify::Result<Event>| {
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
            events: RecommendedWatcher::new(pass_on, config).ok(),
            hints,
            overflowed,
            identities: BTreeMap::new(),
            leaving: BTreeSet::new(),
            leaving_since: None,
            fresh: BTreeSet::new(),
            next_scan: Instant::now(),
            scan_time: Duration::ZERO,
            housekeeper: Housekeeper::default(),
        })
    }

    /// Files what changed while nothing was watching.
    pub fn catch_up(&mut self) -> Result<Tally> {
        self.renew_watches();
        let tally = self.sync(None, Removal::Now)?;
        // Now, so that the first file to be dropped does not wait for it.
        self.archive.write(|writer| writer.warm_up())?;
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
                    if changed(&tally) {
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
        self.archive.activity.carry_on()?;
        self.archive.healthy()?;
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
            self.next_scan = now + SCAN_INTERVAL;
        }
        let paths = (!whole && paths.len() < HINTS).then_some(&paths);
        let tally = self.sync(paths, if due { Removal::Now } else { Removal::Later })?;
        if periodic {
            self.schedule_scan();
        }
        // After any pass, since other commands write too.
        self.housekeeper.tidy(self.archive)?;
        Ok(Some(tally))
    }

    /// Call this after a full scan.
    fn schedule_scan(&mut self) {
        self.next_scan = Instant::now() + SCAN_INTERVAL.max(self.scan_time * SCAN_SPACING);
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
        let pass = self.archive.write(|writer| {
            let roots = writer.watched();
            writer.sync(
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

    /// Watches again each folder that has been made anew or remounted, for the old watch is silent.
    /// Returns whether there was one.
    fn renew_watches(&mut self) -> bool {
        let (roots, mut renewed) = (self.archive.activity.watched.lock().clone(), false);
        for root in roots {
            let identity = identity(&root);
            if self.identities.insert(root.clone(), identity) != Some(identity) {
                renewed = true;
                if let Some(events) = &mut self.events {
                    // At the system's limit of watches this fails, and the scans find the files.
                    let _ = events.unwatch(&root);
                    let _ = events.watch(&root, RecursiveMode::Recursive);
                }
            }
        }
        renewed
    }
}

fn changed(tally: &Tally) -> bool {
    tally.added + tally.updated + tally.removed > 0
}

fn identity(root: &Path) -> FolderIdentity {
    fs::metadata(root).ok().map(|folder| (folder.dev(), folder.ino(), folder.created().ok()))
}

/// Each path under each root that holds it, but for those inside another of the paths.
fn scopes(roots: &[PathBuf], paths: &BTreeSet<PathBuf>) -> Vec<Scope> {
    let mut scopes = Vec::<Scope>::new();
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
