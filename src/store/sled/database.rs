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

use super::seal;
use crate::{
    error::{AtPath, Error, Result},
    platform::{self, files::is_at},
};

/// sled's data file, in a generation's folder.
pub const DATA_FILE: &str = "db";
/// The cache is one part in this many of the data file, within these bounds. The system caches the file too.
const CACHE_SHARE: u64 = 4;
const CACHE_BYTES: [u64; 2] = [8 << 20, 96 << 20];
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
    folder_synced: AtomicBool,
    /// After a failed write sled shows the lost batch, so nothing more is asked of it.
    failure: OnceLock<Error>,
    trusted: AtomicBool,
}

impl Database {
    /// The caller holds the store's lock.
    pub fn open(dir: &Path, format: u32) -> Result<Self> {
        // An open that was cut short leaves this, and sled would then take it for a snapshot.
        for path in files(dir).at(dir)? {
            if path.extension().is_some_and(|suffix| suffix == "generating") {
                fs::remove_file(path).at(dir)?;
            }
        }
        await_release(dir);
        let size = fs::metadata(dir.join(DATA_FILE)).map_or(0, |file| file.len());
        let cache = (size / CACHE_SHARE).clamp(CACHE_BYTES[0], CACHE_BYTES[1]);
        let config = sled::Config::new().path(dir).cache_capacity(cache).flush_every_ms(None);
        let db = guarded(|| config.open())?;
        // sled makes its files by the umask. Not every file system has permissions.
        for path in files(dir).at(dir)?.into_iter().chain([dir.join("blobs")]) {
            let _ = platform::files::make_private(&path);
        }
        Ok(Self {
            file: File::open(dir.join(DATA_FILE)).at(dir)?,
            watchdog: Some(watch(&db).at(dir)?),
            db: Some(db),
            dir: dir.to_owned(),
            format,
            folder_synced: AtomicBool::new(false),
            failure: OnceLock::new(),
            trusted: AtomicBool::new(false),
        })
    }

    /// Reads from it go through [`guarded`].
    pub fn tree(&self) -> &sled::Db {
        self.db.as_ref().expect("it is open until it is dropped")
    }

    /// Says that the contents are known to be whole, so that closing may seal them.
    pub fn trust(&self) {
        self.trusted.store(true, Relaxed);
    }

    /// Fails once a write has failed.
    pub fn healthy(&self) -> Result<()> {
        match self.failure.get() {
            None => Ok(()),
            Some(Error::Damaged(cause)) => Err(Error::Damaged(cause.clone())),
            Some(Error::Full(cause)) => Err(Error::Full(cause.clone())),
            Some(Error::Moved(dir)) => Err(Error::Moved(dir.clone())),
            Some(Error::WriteFailed(cause)) => Err(Error::WriteFailed(cause.clone())),
            Some(other) => Err(Error::WriteFailed(other.to_string())),
        }
    }

    /// Refuses all further use.
    pub fn fail(&self, error: Error) {
        let _ = self.failure.set(error);
    }

    pub fn write(&self, change: impl FnOnce(&sled::Db) -> sled::Result<()>) -> Result<()> {
        self.healthy()?;
        if let Err(error) = guarded(|| change(self.tree())) {
            self.fail(error);
        }
        self.healthy()
    }

    /// Makes all writes so far durable.
    pub fn sync(&self) -> Result<()> {
        // Writing to a deleted file succeeds, and keeps nothing.
        if !is_at(&self.file, &self.dir.join(DATA_FILE)) {
            self.fail(Error::Moved(self.dir.parent().unwrap_or(&self.dir).into()));
        }
        self.write(|db| {
            db.flush()?;
            self.file.sync_all()?;
            // sled renames its snapshot on opening, and does not sync the folder.
            if !self.folder_synced.swap(true, Relaxed) {
                platform::files::sync(&self.dir)?;
            }
            Ok(())
        })
    }

    /// Whether the log that the next open will replay still reads to its end. Replaying passes
    /// over what it cannot read without a word.
    fn log_is_whole(&self) -> bool {
        let (log, start) = (&self.tree().context.pagecache.log, seal::replay_start(&self.dir));
        let read = guarded(|| {
            let mut messages = log.iter_from(start);
            messages.by_ref().for_each(drop);
            Ok(messages.cur_lsn)
        });
        read.is_ok_and(|end| end > Some(log.stable_offset()))
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let flushed = self.write(|db| db.flush().map(drop)).is_ok();
        let in_use = self.trusted.load(Relaxed) && is_at(&self.file, &self.dir.join(DATA_FILE));
        let sealable = flushed && in_use && self.log_is_whole();
        if let Some((alive, thread)) = self.watchdog.take() {
            drop(alive);
            let _ = thread.join();
        }
        let Some(db) = self.db.take() else { return };
        // Unless sled knows of the failure, closing would flush half a transaction.
        if !flushed && db.context.global_error().is_ok() {
            return std::mem::forget(db);
        }
        let closed = guarded(|| {
            drop(db);
            Ok(())
        });
        if closed.is_ok() && sealable {
            await_release(&self.dir);
            // Without a seal, the next open only takes longer.
            let _ = seal::write(&self.dir, self.format);
        }
    }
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
