//! Runs an extractor in a child process, since a thread cannot be killed or held to a memory limit.
//!
//! The parent writes a line of JSON for each file to read, and the child a line for each item and one
//! for the outcome. When its input closes, the parent is gone, and the child ends at once.

use std::{
    io::{self, BufRead, BufReader, Write},
    ops::ControlFlow,
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    process::{self, Child, Command, ExitCode, ExitStatus, Stdio},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    Columns, DateOrder, Item, Options, Sink, Unreadable,
    limits::{EXTRACTOR_MEMORY, EXTRACTOR_TIME},
    read_here,
    source::Source,
};
use crate::{
    platform::{files::path_from_bytes, process as system},
    zone::Zone,
};

/// How soon a wait for the child notices that the work was cancelled.
const POLL: Duration = Duration::from_millis(50);
const SMALL_FILE: u64 = 2 << 20;

#[derive(Debug, Serialize, Deserialize)]
enum Message {
    Item(Item),
    End(Result<(), Unreadable>),
}

/// A file to read, and the settings by which to.
type Job = (ByteBuf, Columns, Option<DateOrder>, Zone);

/// Runs a program that passes its first argument, `extract`, on to [`extract_main`]. Starting one
/// costs more than reading a page, so those that did well wait for the next file.
#[derive(Clone, Debug)]
pub struct Extractor {
    program: PathBuf,
    idle: Arc<Mutex<Vec<Worker>>>,
}

#[derive(Debug)]
struct Worker {
    child: Child,
    messages: Receiver<Message>,
}

impl Extractor {
    /// Starts nothing yet.
    pub fn new(program: PathBuf) -> Self {
        Self { program, idle: Arc::default() }
    }

    pub(super) fn read(
        &self,
        path: &Path,
        options: &Options,
        sink: Sink,
    ) -> Result<(), Unreadable> {
        // A large file gets a child to itself, so that it has all the memory and leaves none in use.
        let small = path.metadata()?.len() <= SMALL_FILE;
        let idle = small.then(|| self.idle.lock().pop()).flatten();
        let mut worker = idle.map_or_else(|| Worker::start(&self.program), Ok)?;
        let ended = worker.read(path, options, sink)?;
        if ended && small {
            self.idle.lock().push(worker);
        }
        Ok(())
    }
}

impl Worker {
    fn start(program: &Path) -> io::Result<Self> {
        // Ctrl-C is for the parent. In the child it would look like the file's fault.
        let mut child = system::shield_from_terminal(&mut Command::new(program))
            .arg("extract")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| {
                io::Error::other(format!("cannot start {}: {error}", program.display()))
            })?;
        let (sender, messages) = crossbeam_channel::bounded(16);
        let output = child.stdout.take();
        thread::spawn(move || {
            let lines = BufReader::new(output?).lines().map_while(Result::ok);
            let mut messages = lines.map_while(|line| serde_json::from_str(&line).ok());
            messages.try_for_each(|message: Message| sender.send(message).ok())
        });
        Ok(Self { child, messages })
    }

    /// Returns whether the file was read to its end.
    fn read(&mut self, path: &Path, options: &Options, sink: Sink) -> Result<bool, Unreadable> {
        let path = ByteBuf::from(path.as_os_str().as_encoded_bytes());
        let job: Job = (path, options.columns.clone(), options.date_order, options.zone.clone());
        // If the child has died, its output says so too.
        let _ = self.child.stdin.as_mut().map(|input| send(input, &job));
        let mut heard = Instant::now();
        loop {
            match self.messages.recv_timeout(POLL) {
                Ok(Message::Item(item)) => {
                    if sink(item).is_break() {
                        return Ok(false);
                    }
                    heard = Instant::now();
                }
                Ok(Message::End(outcome)) => return outcome.map(|()| true),
                Err(RecvTimeoutError::Disconnected) => return Err(death(self.child.wait()?)),
                Err(RecvTimeoutError::Timeout) if options.cancel.is_cancelled() => {
                    return Err(interrupted());
                }
                Err(RecvTimeoutError::Timeout) if heard.elapsed() < EXTRACTOR_TIME => {}
                Err(RecvTimeoutError::Timeout) => {
                    let seconds = EXTRACTOR_TIME.as_secs();
                    let reason =
                        format!("reading it took longer than the limit of {seconds} seconds");
                    return Err(Unreadable::Extractor(reason));
                }
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)
}

/// Not the file's fault, so it is tried again.
fn interrupted() -> Unreadable {
    Unreadable::Io(io::Error::new(io::ErrorKind::Interrupted, "its reader was stopped"))
}

fn death(status: ExitStatus) -> Unreadable {
    match system::was_killed(status) {
        true => interrupted(),
        false => Unreadable::Extractor(format!(
            "its reader crashed, or needed more than the limit of {} MiB of memory ({status})",
            EXTRACTOR_MEMORY >> 20
        )),
    }
}

/// Makes an error of a panic.
pub fn catching(read: impl FnOnce() -> Result<(), Unreadable>) -> Result<(), Unreadable> {
    panic::catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(Unreadable::Extractor("its reader crashed on it".to_owned())))
}

/// The main function of the child process.
pub fn extract_main() -> ExitCode {
    system::limit_memory(EXTRACTOR_MEMORY);
    let (sender, jobs) = crossbeam_channel::unbounded::<Job>();
    thread::spawn(move || {
        let lines = io::stdin().lines().map_while(Result::ok);
        for job in lines.map_while(|line| serde_json::from_str(&line).ok()) {
            let _ = sender.send(job);
        }
        eprintln!("extract is for granule's own use; `granule index FILE` reads a file");
        process::exit(2);
    });
    for (path, columns, date_order, zone) in jobs {
        let (path, output) = (PathBuf::from(path_from_bytes(path.into_vec())), &mut io::stdout());
        let options = Options { columns, date_order, zone, ..Options::default() };
        let mut sink = |item| match send(output, &Message::Item(item)) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        };
        let outcome = catching(|| read_here(Source::new(&path)?, &options, &mut sink));
        if send(output, &Message::End(outcome)).is_err() {
            break;
        }
    }
    ExitCode::from(2)
}
