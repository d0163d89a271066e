//! sled, made to fail cleanly: it neither hangs nor panics, and is left alone after a failed write.

use std::{
    cell::Cell,
    fs::{self, File},
    io,
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use crossbeam_channel::{Sender, bounded};

use super::{
    cache,
    log::{self, DATA_FILE},
    pack::pack,
    page_table,
    seal::{self, SEAL_FILE, Seal},
};
use crate::{
    error::{AtPath, Error, Result},
    platform::{self, files::is_at},
};

/// Closing tidies the files if the next open would replay or blank more segments than this.
const UNTIDY: u64 = 2;
/// Opening pads the last segment with zeros. A file shorter than this is cut back on closing.
const SMALL_BYTES: u64 = 32 << 20;
/// How soon a thread that waits for a failed write is woken.
const WATCH_INTERVAL: Duration = Duration::from_millis(250);

pub struct Database {
    /// `None` only while dropping, as is the watchdog.
    db: Option<sled::Db>,
    watchdog: Option<(Sender<()>, JoinHandle<()>)>,
    dir: PathBuf,
    format: u32,
    /// The data file: sled's `flush` is not an fsync.
    file: File,
    synced: AtomicBool,
    /// After a failed write sled shows the lost batch, so nothing more is asked of it.
    failure: OnceLock<Error>,
    trusted: AtomicBool,
}

impl Database {
    /// The caller holds the store's lock.
    pub fn open(dir: &Path, format: u32) -> Result<Self> {
        // An open that was cut short leaves this, and sled would then take it for a snapshot.
        for path in files(dir).at(dir)? {
            if path.extension().is_some_and(|suffix| suffix == page_table::UNFINISHED) {
                fs::remove_file(path).at(dir)?;
            }
        }
        let db = start(dir)?;
        Ok(Self {
            file: File::options().write(true).open(dir.join(DATA_FILE)).at(dir)?,
            watchdog: Some(watch(&db).at(dir)?),
            db: Some(db),
            dir: dir.to_owned(),
            format,
            synced: AtomicBool::new(false),
            failure: OnceLock::new(),
            trusted: AtomicBool::new(false),
        })
    }

    /// Reads from it go through [`guarded`].
    pub fn tree(&self) -> &sled::Db {
        self.db.as_ref().expect("it is open until it is dropped")
    }

    /// Says that the contents are whole and durable, and seals them from now on.
    pub fn trust(&self) {
        self.trusted.store(true, Relaxed);
        // Without a seal, the next open only takes longer.
        let _ = self.sync_file().map(|seal| seal.write(&self.dir));
    }

    /// Fails once a write has failed.
    pub fn healthy(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(repeated(failure)))
    }

    /// Refuses all further use.
    pub fn fail(&self, error: Error) {
        let _ = self.failure.set(error);
    }

    pub fn write<T>(&self, change: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<T> {
        self.healthy()?;
        guarded(|| change(self.tree()))
            .map_err(|error| repeated(self.failure.get_or_init(|| error)))
    }

    /// Makes all writes so far durable.
    pub fn sync(&self) -> Result<()> {
        // Writing to a deleted file succeeds, and keeps nothing.
        if !is_at(&self.file, &self.dir.join(DATA_FILE)) {
            self.fail(Error::Moved(self.dir.parent().unwrap_or(&self.dir).into()));
        }
        let seal = self.sync_file()?;
        self.write(|_| {
            let trusted = self.trusted.load(Relaxed);
            if trusted {
                seal.write(&self.dir)?;
            }
            // sled does not sync the folder after renaming its page table. Nor may a power cut
            // bring back a seal that says that nothing follows.
            if trusted && !self.synced.swap(true, Relaxed) {
                platform::files::sync(&self.dir.join(SEAL_FILE))?;
                platform::files::sync(&self.dir)?;
            }
            Ok(())
        })
    }

    /// Returns the seal of what is now on the disk.
    fn sync_file(&self) -> Result<Seal> {
        self.write(|db| {
            db.flush()?;
            let seal = Seal::of(db, self.format)?;
            self.file.sync_all()?;
            Ok(seal)
        })
    }

    /// Seals files that sled has closed, and leaves the next open little to do.
    fn finish(&self, mut seal: Seal) -> Result<()> {
        let (dir, segment) = (&*self.dir, log::segment_size(&self.dir));
        let close = |seal: &mut Seal| {
            await_release(dir);
            seal.closed = true;
            seal.write(dir).at(dir)
        };
        close(&mut seal)?;
        let length = || self.file.metadata().map(|file| file.len()).at(dir);
        let free = length()?.div_ceil(segment).saturating_sub(seal.used);
        if free.max((seal.end - seal.start) / segment) > UNTIDY && seal::matches(dir, self.format) {
            // Only opening writes the page table.
            let db = start(dir)?;
            seal = guarded(move || Ok(Seal::of(&db, self.format)?))?;
            close(&mut seal)?;
            pack(dir, &mut seal).at(dir)?;
        }
        if (seal.length + 1..SMALL_BYTES).contains(&length()?) {
            self.file.set_len(seal.length).at(dir)?;
        }
        Ok(())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let in_use = self.trusted.load(Relaxed) && is_at(&self.file, &self.dir.join(DATA_FILE));
        let seal = in_use.then(|| self.sync_file());
        // Closing flushes too, but by then nothing would wake it from a failure.
        let _ = guarded(|| self.tree().flush());
        if let Some((alive, thread)) = self.watchdog.take() {
            drop(alive);
            let _ = thread.join();
        }
        let db = self.db.take();
        let closed = guarded(|| {
            drop(db);
            Ok(())
        });
        if let (Ok(()), Some(Ok(seal))) = (closed, seal) {
            // Each step leaves files that open.
            let _ = self.finish(seal);
        }
    }
}

fn repeated(failure: &Error) -> Error {
    match failure {
        Error::Damaged(cause) => Error::Damaged(cause.clone()),
        Error::Full(cause) => Error::Full(cause.clone()),
        Error::Moved(dir) => Error::Moved(dir.clone()),
        Error::WriteFailed(cause) => Error::WriteFailed(cause.clone()),
        other => Error::WriteFailed(other.to_string()),
    }
}

fn start(dir: &Path) -> Result<sled::Db> {
    await_release(dir);
    let config = sled::Config::new().path(dir).segment_size(log::segment_size(dir) as usize);
    let db = guarded(|| config.cache_capacity(cache::CAPACITY).flush_every_ms(None).open())?;
    // sled makes its files by the umask. Not every file system has permissions.
    for path in files(dir).at(dir)?.into_iter().chain([dir.join("blobs")]) {
        let _ = platform::files::make_private(&path);
    }
    Ok(db)
}

/// When the write that ends a transaction fails, sled notes the error but wakes nobody who waits
/// for it. Any later wait that finds the error wakes them all, so this thread makes one.
fn watch(db: &sled::Db) -> io::Result<(Sender<()>, JoinHandle<()>)> {
    let (context, (alive, closing)) = (db.context.clone(), bounded(0));
    let thread = thread::Builder::new().spawn(move || {
        while closing.recv_timeout(WATCH_INTERVAL).is_err_and(|error| error.is_timeout()) {
            if context.global_error().is_err() {
                let _ = context.pagecache.log.make_stable(i64::MAX);
            }
        }
    })?;
    Ok((alive, thread))
}

/// sled's threads can go on using the data file, and holding its lock, for a moment after a close.
fn await_release(dir: &Path) {
    for _ in 0..2000 {
        if !File::open(dir.join(DATA_FILE)).is_ok_and(|file| file.try_lock().is_err()) {
            break;
        }
        thread::sleep(Duration::from_millis(1));
    }
}

/// The plain files of a generation, in order of name.
pub fn files(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.is_file());
    paths.sort();
    Ok(paths)
}

thread_local! {
    static IN_SLED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread will become an error, so that a panic hook need not print it.
pub fn panic_is_handled() -> bool {
    IN_SLED.get()
}

/// Calls sled, which panics on some kinds of damage. Those panics become errors.
pub fn guarded<T>(call: impl FnOnce() -> sled::Result<T>) -> Result<T> {
    use io::ErrorKind::{InvalidData, NotFound, UnexpectedEof};
    let outer = IN_SLED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    IN_SLED.set(outer);
    let fault = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(sled::Error::Io(error))) => match error.kind() {
            UnexpectedEof => "is cut short",
            NotFound => "lacks a part",
            InvalidData => "is garbled",
            _ => return Err(Error::writing(error)),
        },
        Ok(Err(sled::Error::Corruption { .. })) => "fails a checksum",
        Ok(Err(_)) | Err(_) => "is cut short or garbled",
    };
    Err(Error::Damaged(format!("its data file {fault}")))
}
