//! Answering other processes over the store's socket.

use std::{
    fs::{self, Permissions},
    io::{self, BufRead, BufReader, Read},
    net::Shutdown,
    os::unix::{
        fs::PermissionsExt,
        net::{UnixListener, UnixStream},
    },
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::wire::{self, Greeting};
use crate::{
    engine::{Archive, Request},
    error::{AtPath, Result},
};

/// Room for every path that a shell can put on a command line.
const MAX_REQUEST_BYTES: u64 = 16 << 20;
/// How long a client may keep a thread waiting, in sending or in reading.
const PATIENCE: Duration = Duration::from_secs(5);
/// Clients that have yet to finish their request. One more pushes the oldest out.
const MAX_WAITING: usize = 256;

/// Serves an archive until dropped. Dropping waits for the requests that are under way.
pub struct Server {
    archive: Arc<Archive>,
    closing: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
}

impl Server {
    /// Listens in the store's folder. `daemon` tells clients that this process means to stay.
    pub fn start(archive: Arc<Archive>, daemon: bool) -> Result<Self> {
        let path = archive.dir().join(wire::SOCKET);
        // We hold the store's lock, so a socket that is there is a dead process's.
        let _ = fs::remove_file(&path);
        let listener = wire::at_socket(archive.dir(), |path| UnixListener::bind(path)).at(&path)?;
        fs::set_permissions(&path, Permissions::from_mode(0o600)).at(&path)?;
        let closing = Arc::new(AtomicBool::new(false));
        let acceptor = thread::spawn({
            let (archive, closing) = (archive.clone(), closing.clone());
            move || accept(listener, &archive, &closing, daemon)
        });
        Ok(Self { archive, closing, acceptor: Some(acceptor) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.closing.store(true, SeqCst);
        // Connecting wakes the acceptor. If the socket has been deleted, nothing can.
        let woken = wire::at_socket(self.archive.dir(), |path| UnixStream::connect(path));
        let unreachable = woken.is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        if let Some(acceptor) = self.acceptor.take().filter(|_| !unreachable) {
            let _ = acceptor.join();
        }
        let _ = fs::remove_file(self.archive.dir().join(wire::SOCKET));
    }
}

fn accept(listener: UnixListener, archive: &Archive, closing: &AtomicBool, daemon: bool) {
    let waiting = Mutex::new(Vec::<Arc<UnixStream>>::new());
    thread::scope(|scope| {
        for stream in listener.incoming().take_while(|_| !closing.load(SeqCst)) {
            let Ok(stream) = stream.map(Arc::new) else {
                // Out of file descriptors, most likely: some will be free soon.
                thread::sleep(Duration::from_millis(20));
                continue;
            };
            let mut queue = waiting.lock();
            if queue.len() >= MAX_WAITING {
                let _ = queue.remove(0).shutdown(Shutdown::Read);
            }
            queue.push(stream.clone());
            drop(queue);
            let waiting = &waiting;
            // A client that gets no thread gets no greeting, and tries again.
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                let request = receive(&stream, daemon);
                waiting.lock().retain(|other| !Arc::ptr_eq(other, &stream));
                request.and_then(|request| wire::send(&*stream, &answer(archive, &request)))
            });
        }
        // Clients in the backlog see the socket close, and go for the lock instead.
        drop(listener);
        let deadline = Instant::now() + PATIENCE;
        while !waiting.lock().is_empty() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(2));
        }
        waiting.lock().iter().for_each(|stream| drop(stream.shutdown(Shutdown::Read)));
    });
}

fn receive(stream: &UnixStream, daemon: bool) -> io::Result<Vec<u8>> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    wire::send(
        stream,
        &Greeting { version: wire::VERSION.into(), process: std::process::id(), daemon },
    )?;
    let mut line = Vec::new();
    BufReader::new(stream.take(MAX_REQUEST_BYTES)).read_until(b'\n', &mut line)?;
    Ok(line)
}

fn answer(archive: &Archive, line: &[u8]) -> Result<Box<serde_json::value::RawValue>, String> {
    let request: Request = serde_json::from_slice(line)
        .map_err(|error| format!("the request cannot be read: {error}"))?;
    let answer = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| request.answer(archive)));
    answer
        .map_err(|_| "the request met a bug in granule, and changed nothing more")?
        .map_err(|error| error.to_string())
}
