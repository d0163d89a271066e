//! Answering other processes over the store's socket.
//!
//! Each client has a thread, and no lock of the store is held while one is read from or written to.
//! Their number, their time and the memory for their requests are all bounded.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read},
    net::Shutdown,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::value::RawValue;

use super::wire::{self, Greeting, Reply};
use crate::{
    archive::Archive,
    error::{AtPath, Error, Result},
    platform::{
        files::{self, Inode},
        socket::{self, Listener, Stream},
    },
    request::{Ask, Request},
    store::SOCKET_FILE,
};

/// Well under the usual limit of 1,024 open files, so that filing never lacks one.
const MAX_CLIENTS: usize = 192;
/// Requests over this size take turns to be read.
const SMALL_REQUEST_BYTES: u64 = 64 << 10;
/// How long a client may take over its request, or leave its answer unread.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long it may keep a thread waiting when its place is wanted, or the server is closing.
const GRACE: Duration = Duration::from_millis(100);
const CLOSING_GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(2);

/// Serves an archive until dropped. Dropping waits for the requests that are under way.
pub struct Server {
    archive: Arc<Archive>,
    closing: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
    socket: Option<(u64, Inode)>,
}

impl Server {
    /// Listens in the store's folder. `daemon` tells clients that this process means to stay.
    pub fn start(archive: Arc<Archive>, daemon: bool) -> Result<Self> {
        let path = archive.dir().join(SOCKET_FILE);
        // We hold the store's lock, so a socket that is there is a dead process's.
        let listener = socket::listen(&path).at(&path)?;
        let closing = Arc::new(AtomicBool::new(false));
        let acceptor = thread::Builder::new().spawn({
            let (archive, closing) = (archive.clone(), closing.clone());
            move || accept(listener, &archive, &closing, daemon)
        });
        Ok(Self {
            archive,
            closing,
            acceptor: Some(acceptor.at(&path)?),
            socket: files::identity(&path),
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.closing.store(true, SeqCst);
        let path = self.archive.dir().join(SOCKET_FILE);
        // Connecting wakes the acceptor. If the socket has been deleted or replaced, nothing can.
        if files::identity(&path) == self.socket {
            drop(socket::connect(&path));
            let _ = self.acceptor.take().map(JoinHandle::join);
            let _ = fs::remove_file(path);
        }
    }
}

#[derive(Clone, Copy)]
enum Stage {
    Reading(Instant),
    Working,
    Writing(Instant),
}

struct Client {
    stream: Stream,
    stage: Mutex<Stage>,
}

impl Client {
    /// Ends the wait of a thread that this client has kept waiting for long enough, and says whether it has.
    fn hurry(&self, reading: Duration, writing: Duration) -> bool {
        let how = match *self.stage.lock() {
            // What has been sent can still be read, and answered.
            Stage::Reading(since) if since.elapsed() >= reading => Shutdown::Read,
            Stage::Writing(since) if since.elapsed() >= writing => Shutdown::Both,
            _ => return false,
        };
        let _ = self.stream.shutdown(how);
        true
    }

    fn serve(&self, archive: &Archive, large: &Mutex<()>, daemon: bool) -> io::Result<()> {
        self.stream.set_write_timeout(Some(PATIENCE))?;
        let greeting =
            Greeting { version: wire::VERSION.into(), process: std::process::id(), daemon };
        wire::send(&self.stream, &greeting)?;
        let request = self.receive(large);
        *self.stage.lock() = Stage::Working;
        let reply = request.map_or_else(|reply| reply, |request| answer(archive, request));
        *self.stage.lock() = Stage::Writing(Instant::now());
        wire::send(&self.stream, &reply)
    }

    fn receive(&self, large: &Mutex<()>) -> Result<Request, Reply<Box<RawValue>>> {
        let (mut input, mut line) =
            (BufReader::new(Until(Instant::now() + PATIENCE, &self.stream)), Vec::new());
        let mut read = |line: &mut Vec<u8>, limit| {
            let count =
                (&mut input).take(limit).read_until(b'\n', line).map_err(|_| Reply::Again)?;
            match line.ends_with(b"\n") {
                false if (count as u64) < limit => Err(Reply::Again),
                whole => Ok(whole),
            }
        };
        let mut _turn = None;
        if !read(&mut line, SMALL_REQUEST_BYTES)? {
            _turn = Some(large.try_lock().ok_or(Reply::Again)?);
            if !read(&mut line, wire::MAX_REQUEST_BYTES - SMALL_REQUEST_BYTES)? {
                return Err(Reply::Err(Error::BadArgument("the request is too long".into())));
            }
        }
        serde_json::from_slice(&line).map_err(|error| {
            Reply::Err(Error::BadArgument(format!("the request cannot be read: {error}")))
        })
    }
}

/// Reads until a deadline, which a trickle of bytes does not put off.
struct Until<'a>(Instant, &'a Stream);

impl Read for Until<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A timeout of zero is an error.
        self.1.set_read_timeout(Some(self.0.saturating_duration_since(Instant::now())))?;
        self.1.read(buffer)
    }
}

fn accept(listener: Listener, archive: &Archive, closing: &AtomicBool, daemon: bool) {
    let (clients, large) = (&Mutex::new(Vec::<Arc<Client>>::new()), &Mutex::new(()));
    let excess = |to: usize| clients.lock().len().saturating_sub(to);
    let thin_out = |to: usize, reading, writing| {
        while let excess @ 1.. = excess(to) {
            // The earliest first, and no more than need be.
            clients
                .lock()
                .iter()
                .filter(|client| client.hurry(reading, writing))
                .take(excess)
                .for_each(drop);
            thread::sleep(POLL);
        }
    };
    thread::scope(|scope| {
        for stream in listener.incoming().take_while(|_| !closing.load(SeqCst)) {
            let Ok(stream) = stream else {
                // Out of file descriptors, most likely: some will be free soon.
                clients.lock().iter().for_each(|client| _ = client.hurry(GRACE, CLOSING_GRACE));
                thread::sleep(10 * POLL);
                continue;
            };
            thin_out(MAX_CLIENTS - 1, GRACE, 5 * GRACE);
            let client =
                Arc::new(Client { stream, stage: Mutex::new(Stage::Reading(Instant::now())) });
            let leave = move |client: &Arc<Client>| {
                clients.lock().retain(|other| !Arc::ptr_eq(other, client))
            };
            clients.lock().push(client.clone());
            let thread = thread::Builder::new().spawn_scoped(scope, {
                let client = client.clone();
                move || {
                    let _ = client.serve(archive, large, daemon);
                    leave(&client);
                }
            });
            // A client that gets no thread gets no greeting, and tries again.
            if thread.is_err() {
                leave(&client);
            }
        }
        // Clients in the backlog see the socket close, and go for the lock instead.
        drop(listener);
        thin_out(0, Duration::ZERO, CLOSING_GRACE);
    });
}

fn answer(archive: &Archive, request: Request) -> Reply<Box<RawValue>> {
    match catch_unwind(AssertUnwindSafe(|| request.answer(archive))) {
        Ok(Ok(answer)) => Reply::Ok(answer),
        Ok(Err(error)) => Reply::Err(error),
        Err(_) => Reply::Err(Error::Internal(
            "the request met a bug in granule, and changed nothing more".into(),
        )),
    }
}
