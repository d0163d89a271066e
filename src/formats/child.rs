//! Runs an extractor in a child process, since a thread cannot be killed or held to a memory limit.
//!
//! The child writes a line of JSON for each item and one for the outcome. The parent holds the
//! child's standard input open and never writes to it, so its closing means that the parent is gone.

use std::{
    ffi::OsString,
    io::{self, BufRead, BufReader, Write},
    ops::ControlFlow,
    panic::{self, AssertUnwindSafe},
    path::Path,
    process::{self, Command, ExitCode, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::RecvTimeoutError;

use serde::{Deserialize, Serialize};

use super::{
    Item, Options, Sink, Unreadable,
    limits::{EXTRACTOR_MEMORY, EXTRACTOR_TIME},
    read_here,
    source::Source,
};
use crate::platform::process as system;

/// How soon a wait for the child notices that the work was cancelled.
const POLL: Duration = Duration::from_millis(50);

#[derive(Serialize, Deserialize)]
enum Message {
    Item(Item),
    End(Result<(), Unreadable>),
}

pub fn read(program: &Path, path: &Path, options: &Options, sink: Sink) -> Result<(), Unreadable> {
    let settings = serde_json::to_string(&(&options.columns, options.date_order, &options.zone));
    // Ctrl-C is for the parent. In the child it would look like the file's fault.
    let mut child = system::shield_from_terminal(&mut Command::new(program))
        .arg("extract")
        .arg(settings.map_err(io::Error::from)?)
        .arg(path)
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
    let mut heard = Instant::now();
    let outcome = loop {
        match messages.recv_timeout(POLL) {
            Ok(Message::Item(item)) => {
                if sink(item).is_break() {
                    break Some(Ok(()));
                }
                heard = Instant::now();
            }
            Ok(Message::End(outcome)) => break Some(outcome),
            Err(RecvTimeoutError::Disconnected) => break None,
            Err(RecvTimeoutError::Timeout) if options.cancel.is_cancelled() => {
                break Some(Err(interrupted()));
            }
            Err(RecvTimeoutError::Timeout) if heard.elapsed() < EXTRACTOR_TIME => {}
            Err(RecvTimeoutError::Timeout) => {
                let seconds = EXTRACTOR_TIME.as_secs();
                let reason = format!("reading it took longer than the limit of {seconds} seconds");
                break Some(Err(Unreadable::Extractor(reason)));
            }
        }
    };
    if outcome.is_some() {
        child.kill()?;
    }
    // Waiting closes the child's input, which ends a child that is still running.
    let status = child.wait()?;
    outcome.unwrap_or_else(|| Err(death(status)))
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

/// The main function of the child process. `args` are those after `extract`.
pub fn extract_main(args: impl Iterator<Item = OsString>) -> ExitCode {
    let args: Vec<_> = args.collect();
    let settings = |json: &OsString| serde_json::from_slice(json.as_encoded_bytes()).ok();
    let Some(((columns, date_order, zone), path)) =
        args.last_chunk().and_then(|[json, path]| Some((settings(json)?, Path::new(path))))
    else {
        eprintln!("extract is for granule's own use; `granule index FILE` reads a file");
        return ExitCode::from(2);
    };
    system::limit_memory(EXTRACTOR_MEMORY);
    thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        process::exit(2);
    });
    let send = |message: Message| {
        let mut line = serde_json::to_vec(&message)?;
        line.push(b'\n');
        io::stdout().write_all(&line)
    };
    let options = Options { columns, date_order, zone, ..Options::default() };
    let mut sink = |item| match send(Message::Item(item)) {
        Ok(()) => ControlFlow::Continue(()),
        Err(_) => ControlFlow::Break(()),
    };
    let outcome = catching(|| read_here(Source::new(path)?, &options, &mut sink));
    send(Message::End(outcome)).map_or(ExitCode::from(2), |()| ExitCode::SUCCESS)
}
