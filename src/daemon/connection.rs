//! Reaching a store, whichever process holds it.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::wire::{self, Greeting, Reply};
use crate::{
    admin::{Backup, Stop},
    archive::{Archive, Options},
    error::{AtPath, Error, Result},
    platform::socket::{self, Stream},
    reports::Extent,
    reports::{Export, GetProgress, Progress, Row},
    request::{Ask, Request},
    store::{SOCKET_FILE, StoreFolder, scratch},
};

const RETRY: Duration = Duration::from_millis(10);
/// How long to wait for a process that holds the store and has no socket, and when to say so.
const PATIENCE: Duration = Duration::from_secs(600);
const LONG_WAIT: Duration = Duration::from_secs(3);
/// A server greets at once, however busy it is.
const GREETING_PATIENCE: Duration = Duration::from_secs(20);

/// A way to a store that works whether or not a daemon is running.
///
/// Each request goes to the process that holds the store. If none does, this one opens it and
/// holds it until the connection is dropped or [released](Self::release).
pub struct Connection {
    dir: PathBuf,
    options: Options,
    own: parking_lot::Mutex<Option<Arc<Archive>>>,
    on_long_wait: fn(),
}

/// Who answers.
enum Holder {
    Us(Arc<Archive>),
    Another(Client),
}

impl Connection {
    /// Touches nothing until the first request.
    pub fn new(dir: impl Into<PathBuf>, options: Options) -> Self {
        Self { dir: dir.into(), options, own: Default::default(), on_long_wait: || () }
    }

    /// Calls `notice` when a request has waited some seconds for another process to let go.
    pub(crate) fn on_long_wait(self, notice: fn()) -> Self {
        Self { on_long_wait: notice, ..self }
    }

    /// The store's folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Sends a request, and waits for its answer.
    pub fn ask<R: Ask>(&self, request: R) -> Result<R::Answer> {
        self.ask_holding(request, |_| Ok(()))
    }

    /// The same. If it is this process that answers, it keeps what `meanwhile` returns until then:
    /// for long work, a [`Server`](super::Server).
    pub(crate) fn ask_holding<R: Ask, T>(
        &self,
        request: R,
        meanwhile: impl FnOnce(&Arc<Archive>) -> Result<T>,
    ) -> Result<R::Answer> {
        let mut holder = self.holder()?;
        if let Holder::Us(archive) = &holder {
            return meanwhile(archive).and_then(|_held| archive.ask(request));
        }
        let request: Request = request.into();
        loop {
            match holder {
                Holder::Another(client) => match client.ask(&request)? {
                    Some(answer) => return Ok(answer),
                    None => thread::sleep(RETRY),
                },
                // The other process let go before it had read the request.
                Holder::Us(archive) => {
                    let answer = meanwhile(&archive).and_then(|_held| request.answer(&archive))?;
                    return serde_json::from_str(answer.get())
                        .map_err(io::Error::from)
                        .at(&self.dir);
                }
            }
            holder = self.holder()?;
        }
    }

    /// Lets other processes have the store, if this one holds it.
    pub fn release(&self) {
        *self.own.lock() = None;
    }

    /// The archive, once any `index` run has finished. Fails if a daemon holds it.
    pub(crate) fn own(&self) -> Result<Arc<Archive>> {
        loop {
            match self.holder()? {
                Holder::Us(archive) => return Ok(archive),
                Holder::Another(client) => client.unless_daemon()?,
            }
            thread::sleep(10 * RETRY);
        }
    }

    /// A value that changes with each commit. Reading it is cheap, and does not open the store.
    pub fn revision(&self) -> impl PartialEq + serde::Serialize + use<> {
        StoreFolder::revision(&self.dir)
    }

    /// The progress of the holder's long task. This never opens the store.
    pub fn progress(&self) -> Option<Progress> {
        let own = self.own.try_lock()?.clone();
        match own {
            Some(archive) => archive.ask(GetProgress {}).ok()?,
            None => Client::connect(&self.dir).ok()??.ask(&GetProgress {}.into()).ok()??,
        }
    }

    /// Stops the process that serves the store, and waits for it to let go. False if none does.
    pub fn stop(&self) -> Result<bool> {
        self.release();
        let mut stopped = None;
        self.patiently(|| {
            match Client::connect(&self.dir)? {
                // A supervisor may have started the next daemon already.
                Some(client)
                    if stopped.is_some_and(|process| process != client.greeting.process) =>
                {
                    return Ok(true);
                }
                Some(client) if stopped.is_none() => {
                    let process = client.greeting.process;
                    stopped = client.ask(&Stop {}.into())?.map(|()| process);
                }
                _ => {}
            }
            StoreFolder::lock(&self.dir, false).map(|_| stopped.is_some())
        })
    }

    /// Every document's row, as of one moment. The store is released before the first is returned.
    /// From a damaged store it gives all that can be read, and then [`Error::Salvaged`].
    pub fn export(&self, with_text: bool) -> Result<impl Iterator<Item = Result<Row>> + use<>> {
        self.export_of(&Extent::default(), None, with_text)
    }

    /// The same for the documents of a branch, a period and a query, each with its group among `count`.
    pub fn export_of(
        &self,
        of: &Extent,
        count: Option<usize>,
        with_text: bool,
    ) -> Result<impl Iterator<Item = Result<Row>> + use<>> {
        let (file, damage) = match self.export_file(of, count, with_text) {
            Err(damage @ Error::Damaged(_)) => {
                self.export_salvaged(of, count, with_text).or(Err(damage))?
            }
            file => (file?, None),
        };
        let (rows, dir) =
            (serde_json::Deserializer::from_reader(BufReader::new(file)), self.dir.clone());
        Ok(rows
            .into_iter()
            .map(move |row| row.map_err(io::Error::from).at(&dir))
            .chain(damage.map(Err)))
    }

    fn export_file(&self, of: &Extent, count: Option<usize>, text: bool) -> Result<File> {
        let scratch = self.scratch_file()?;
        let outcome = self.ask(Export { of: of.clone(), count, text, to: scratch.path().into() });
        self.release();
        outcome.map(|()| scratch.into_file())
    }

    /// By way of a backup, which knows how to mend a tree.
    fn export_salvaged(
        &self,
        of: &Extent,
        count: Option<usize>,
        with_text: bool,
    ) -> Result<(File, Option<Error>)> {
        let folder = tempfile::tempdir().at(&self.dir)?;
        let (backup, store) = (folder.path().join("backup"), folder.path().join("store"));
        let lost = match self.backup(&backup) {
            Err(Error::Salvaged { lost, .. }) => lost,
            whole => whole.map(|_| Vec::new())?,
        };
        Archive::restore(&store, &backup, false)?;
        let file = Self::new(store, self.options.clone()).export_file(of, count, with_text)?;
        Ok((file, Some(Error::Salvaged { backup: None, lost })))
    }

    /// As [`Archive::backup`]. It also works on a store that is too damaged to open.
    pub fn backup(&self, file: impl AsRef<Path>) -> Result<Backup> {
        Backup::make(&self.dir, file.as_ref(), |request| {
            let outcome = self.ask(request.clone());
            self.release();
            match outcome {
                Err(damage @ Error::Damaged(_)) => request.salvage(&self.dir).or(Err(damage)),
                other => other,
            }
        })
    }

    /// As [`Archive::restore`], once any other command has finished. Fails if a daemon is running.
    pub fn restore(&self, file: impl AsRef<Path>, overwrite: bool) -> Result<Backup> {
        self.release();
        self.patiently(|| match Client::connect(&self.dir)? {
            Some(client) => client.unless_daemon().and(Err(Error::Busy(self.dir.clone()))),
            None => Archive::restore(&self.dir, &file, overwrite),
        })
    }

    /// A private file for what is too bulky for the socket. It is deleted when dropped or, after a
    /// crash, when the store is next opened.
    pub(crate) fn scratch_file(&self) -> Result<NamedTempFile> {
        // This fails if there is no store.
        self.holder()?;
        scratch::create(&self.dir).map_err(Error::writing)
    }

    fn holder(&self) -> Result<Holder> {
        let mut own = self.own.lock();
        if let Some(archive) = &*own {
            return Ok(Holder::Us(archive.clone()));
        }
        self.patiently(|| match Client::connect(&self.dir)? {
            Some(client) if client.greeting.version == wire::VERSION => Ok(Holder::Another(client)),
            Some(Client { greeting: Greeting { version, .. }, .. }) => Err(Error::Unavailable(
                format!("granule {version} is running on this store: restart it"),
            )),
            None => {
                let archive = Archive::open_with(&self.dir, self.options.clone())?;
                Ok(Holder::Us(own.insert(Arc::new(archive)).clone()))
            }
        })
    }

    /// Tries again for as long as the store is busy.
    fn patiently<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let (start, mut told) = (Instant::now(), false);
        loop {
            match attempt() {
                Err(Error::Busy(_)) if start.elapsed() < PATIENCE => thread::sleep(RETRY),
                outcome => return outcome,
            }
            if start.elapsed() >= LONG_WAIT && !std::mem::replace(&mut told, true) {
                (self.on_long_wait)();
            }
        }
    }
}

/// Good for one request.
struct Client {
    stream: BufReader<Stream>,
    greeting: Greeting,
}

impl Client {
    /// `None` if no process serves the store.
    fn connect(dir: &Path) -> Result<Option<Self>> {
        let connect = || {
            let mut stream = BufReader::new(socket::connect(&dir.join(SOCKET_FILE))?);
            stream.get_ref().set_read_timeout(Some(GREETING_PATIENCE))?;
            let greeting = receive(&mut stream)?;
            stream.get_ref().set_read_timeout(None)?;
            Ok::<_, io::Error>(Self { stream, greeting })
        };
        match connect() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(Error::Unavailable(
                "the process that holds the store does not answer: if it is suspended, resume or end it".into(),
            )),
            outcome => Ok(outcome.ok()),
        }
    }

    fn unless_daemon(self) -> Result<()> {
        match self.greeting.daemon {
            true => Err(Error::Unavailable(
                "a daemon is running on this store: end it first, with `granule stop`".into(),
            )),
            false => Ok(()),
        }
    }

    /// `None` if the request was not taken, and may be sent again.
    fn ask<T: DeserializeOwned>(mut self, request: &Request) -> Result<Option<T>> {
        let line = wire::line(request)
            .map_err(|error| Error::BadArgument(format!("the request cannot be sent: {error}")))?;
        if line.len() as u64 > wire::MAX_REQUEST_BYTES {
            return Err(Error::BadArgument(format!(
                "the request is over {} MB",
                wire::MAX_REQUEST_BYTES >> 20
            )));
        }
        if self.stream.get_ref().write_all(&line).is_err() {
            return Ok(None);
        }
        match receive(&mut self.stream) {
            Ok(Reply::Ok(answer)) => Ok(Some(answer)),
            Ok(Reply::Again) => Ok(None),
            Ok(Reply::Err(error)) => Err(error),
            Err(error) => Err(Error::Unavailable(format!(
                "the process that holds the store ended before it answered ({error}): run the command again"
            ))),
        }
    }
}

fn receive<T: DeserializeOwned>(stream: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    stream.read_until(b'\n', &mut line)?;
    match line.ends_with(b"\n") {
        true => Ok(serde_json::from_slice(&line)?),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
