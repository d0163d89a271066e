//! Reaching a store, whichever process holds it.

use std::{
    io::{self, BufRead, BufReader},
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::wire::{self, Greeting};
use crate::{
    engine::{Archive, Ask, Export, GetProgress, Options, Progress, Request, Row, Stop},
    error::{AtPath, Error, Result},
    store::{SCRATCH_PREFIX, StoreFolder},
};

const RETRY: Duration = Duration::from_millis(10);
/// How long to wait for a process that holds the store and does not answer on its socket.
const PATIENCE: Duration = Duration::from_secs(600);

/// A way to a store that works whether or not a daemon is running.
///
/// Each request goes to the process that holds the store. If none does, this one opens it and
/// holds it until the connection is dropped or [released](Self::release).
pub struct Connection {
    dir: PathBuf,
    options: Options,
    own: parking_lot::Mutex<Option<Arc<Archive>>>,
}

/// Who answers.
enum Holder {
    Us(Arc<Archive>),
    Another(Client),
}

impl Connection {
    /// Touches nothing until the first request.
    pub fn new(dir: impl Into<PathBuf>, options: Options) -> Self {
        Self { dir: dir.into(), options, own: Default::default() }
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
    pub fn ask_holding<R: Ask, T>(
        &self,
        request: R,
        meanwhile: impl FnOnce(&Arc<Archive>) -> Result<T>,
    ) -> Result<R::Answer> {
        match self.holder()? {
            Holder::Us(archive) => meanwhile(&archive).and_then(|_held| archive.ask(request)),
            Holder::Another(client) => client.ask(request),
        }
    }

    /// Lets other processes have the store, if this one holds it.
    pub fn release(&self) {
        *self.own.lock() = None;
    }

    /// The archive, once any `index` run has finished. Fails if a daemon holds it.
    pub fn own(&self) -> Result<Arc<Archive>> {
        loop {
            match self.holder()? {
                Holder::Us(archive) => return Ok(archive),
                Holder::Another(client) if client.greeting.daemon => {
                    return Err(Error::Refused(
                        "a daemon is running on this store: end it first, with `granule stop`"
                            .into(),
                    ));
                }
                Holder::Another(_) => {}
            }
            thread::sleep(10 * RETRY);
        }
    }

    /// A value that changes with each commit. Reading it is cheap, and does not open the store.
    pub fn revision(&self) -> impl PartialEq + use<> {
        StoreFolder::revision(&self.dir)
    }

    /// The progress of the holder's long task. This never opens the store.
    pub fn progress(&self) -> Option<Progress> {
        let own = self.own.try_lock()?.clone();
        match own {
            Some(archive) => archive.ask(GetProgress {}).ok()?,
            None => Client::connect(&self.dir).ok()?.ask(GetProgress {}).ok()?,
        }
    }

    /// Stops the process that serves the store, and waits for it to let go. False if none does.
    pub fn stop(&self) -> Result<bool> {
        self.release();
        let (mut stopped, start) = (None, Instant::now());
        loop {
            match Client::connect(&self.dir) {
                // A supervisor may have started the next daemon already.
                Ok(client) if stopped.is_some_and(|process| process != client.greeting.process) => {
                    return Ok(true);
                }
                Ok(client) if stopped.is_none() => {
                    stopped = Some(client.greeting.process);
                    client.ask(Stop {})?;
                }
                _ => {}
            }
            match StoreFolder::lock(&self.dir, false) {
                Err(Error::Busy(_)) if start.elapsed() < PATIENCE => thread::sleep(RETRY),
                other => return other.map(|_| stopped.is_some()),
            }
        }
    }

    /// Every document's row, as of one moment. The store is released before the first is returned.
    pub fn export(&self, with_text: bool) -> Result<impl Iterator<Item = Result<Row>> + use<>> {
        let scratch = self.scratch_file()?;
        self.ask(Export { text: with_text, to: scratch.path().into() })?;
        self.release();
        let (rows, dir) = (
            serde_json::Deserializer::from_reader(BufReader::new(scratch.into_file())),
            self.dir.clone(),
        );
        Ok(rows.into_iter().map(move |row| row.map_err(io::Error::from).at(&dir)))
    }

    /// A private file for what is too bulky for the socket. It is deleted when dropped or, after a
    /// crash, when the store is next opened.
    pub fn scratch_file(&self) -> Result<NamedTempFile> {
        // This fails if there is no store.
        self.holder()?;
        loop {
            let file = tempfile::Builder::new()
                .prefix(SCRATCH_PREFIX)
                .tempfile_in(&self.dir)
                .at(&self.dir)?;
            // The lock marks it as in use. A process that opened the store just before may have swept it.
            file.as_file().lock().at(&self.dir)?;
            if file.path().exists() {
                return Ok(file);
            }
        }
    }

    fn holder(&self) -> Result<Holder> {
        let (mut own, start) = (self.own.lock(), Instant::now());
        loop {
            if let Some(archive) = &*own {
                return Ok(Holder::Us(archive.clone()));
            }
            if let Ok(client) = Client::connect(&self.dir) {
                return match client.greeting.version == wire::VERSION {
                    true => Ok(Holder::Another(client)),
                    false => Err(Error::Remote(format!(
                        "granule {} is running on this store: restart it",
                        client.greeting.version
                    ))),
                };
            }
            match Archive::open_with(&self.dir, self.options.clone()) {
                Err(Error::Busy(_)) if start.elapsed() < PATIENCE => thread::sleep(RETRY),
                other => *own = Some(Arc::new(other?)),
            }
        }
    }
}

/// Good for one request.
struct Client {
    stream: BufReader<UnixStream>,
    greeting: Greeting,
}

impl Client {
    fn connect(dir: &Path) -> io::Result<Self> {
        let mut stream = BufReader::new(wire::at_socket(dir, |path| UnixStream::connect(path))?);
        stream.get_ref().set_read_timeout(Some(PATIENCE))?;
        let greeting = receive(&mut stream)?;
        stream.get_ref().set_read_timeout(None)?;
        Ok(Self { stream, greeting })
    }

    fn ask<R: Ask>(mut self, request: R) -> Result<R::Answer> {
        let request: Request = request.into();
        let reply =
            wire::send(self.stream.get_ref(), &request).and_then(|()| receive(&mut self.stream));
        let lost = |error| {
            Err(format!("the process that holds the store ended before it answered ({error})"))
        };
        reply.unwrap_or_else(lost).map_err(Error::Remote)
    }
}

fn receive<T: DeserializeOwned>(stream: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    stream.read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}
