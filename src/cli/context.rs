//! What every command has to hand: the store, and the ways to ask it and to print.

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    sync::Arc,
    thread,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;

use super::{Exit, Outcome, render::Page};
use crate::{Archive, Ask, Connection, Error, Options, Stop, daemon::Server, platform::process};

const POLL: Duration = Duration::from_millis(100);
const REDRAW: Duration = Duration::from_millis(150);

pub struct Context {
    pub store: Connection,
    pub json: bool,
    pub embedded: bool,
}

impl Context {
    /// Only a command that `creates` makes a store where there is none.
    pub fn new(db: PathBuf, json: bool, creates: bool) -> Self {
        let extractor = process::own_program();
        let store =
            Connection::new(db, Options { must_exist: !creates, extractor }).on_long_wait(|| {
                super::render::note("Waiting for another process to let go of the store.")
            });
        Self { store, json, embedded: false }
    }

    /// Asks a quick question, and lets go of the store before anything is printed.
    pub fn ask<R: Ask>(&self, request: R) -> crate::Result<R::Answer> {
        let answer = self.with_progress(|| self.store.ask(request));
        self.store.release();
        answer
    }

    /// Asks for long work. If this process does it, it answers other commands meanwhile, and a
    /// signal ends it at the next commit.
    pub fn work<R: Ask>(&self, request: R) -> crate::Result<R::Answer> {
        let answer =
            self.with_progress(|| self.store.ask_holding(request, |archive| serve(archive, false)));
        self.store.release();
        answer
    }

    /// On a terminal, shows a bar for any long task that runs meanwhile.
    pub fn with_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        if !io::stderr().is_terminal() && !self.embedded {
            return work();
        }
        let (finished, waiting) = crossbeam_channel::bounded::<()>(0);
        thread::scope(|scope| {
            scope.spawn(move || {
                let mut bar = None;
                while waiting.recv_timeout(REDRAW).is_err_and(|error| error.is_timeout()) {
                    let Some(progress) = self.store.progress() else { continue };
                    if self.embedded {
                        super::render::note(
                            &serde_json::json!({ "progress": progress }).to_string(),
                        );
                        continue;
                    }
                    let bar = bar.get_or_insert_with(new_bar);
                    bar.set_length(progress.total.max(1));
                    bar.set_position(progress.done);
                    bar.set_prefix(progress.task);
                    bar.set_message(format!("{} documents", progress.documents));
                }
                bar.inspect(ProgressBar::finish_and_clear);
            });
            let _finished = finished;
            work()
        })
    }

    /// Returns once the store has changed. With no daemon, asking again would open it for nothing.
    pub fn wait_until(&self, changed: impl Fn(&Connection) -> bool) {
        while !changed(&self.store) {
            thread::sleep(POLL);
        }
    }

    /// Prints an answer: as JSON with `--json`, and otherwise as `render` lays it out.
    pub fn print<T: Serialize>(&self, answer: &T, render: impl FnOnce(&mut Page, &T)) -> Outcome {
        self.print_each(std::slice::from_ref(answer), |page, answers| render(page, &answers[0]))
    }

    /// The same for a list, which in JSON is a line for each item.
    pub fn print_each<T: Serialize>(
        &self,
        items: &[T],
        render: impl FnOnce(&mut Page, &[T]),
    ) -> Outcome {
        let mut page = Page::new();
        match self.json {
            true => items.iter().try_for_each(|item| page.json(item))?,
            false => render(&mut page, items),
        }
        io::stdout().write_all(page.text().as_bytes())?;
        Ok(Exit::Success)
    }
}

/// Answers other processes until the result is dropped. The first signal asks the work
/// to stop, and a second ends the program at once, which loses nothing that was committed.
pub fn serve(archive: &Arc<Archive>, daemon: bool) -> crate::Result<Server> {
    let mut signals = process::stop_signals()
        .map_err(|error| Error::Internal(format!("cannot handle signals: {error}")))?;
    let weak = Arc::downgrade(archive);
    thread::spawn(move || {
        for (nth, signal) in signals.forever().enumerate() {
            if nth > 0 || weak.upgrade().is_none_or(|archive| archive.ask(Stop {}).is_err()) {
                process::die_of(signal);
            }
        }
    });
    Server::start(archive.clone(), daemon)
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%  {msg}, {elapsed}");
    ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr())
        .with_style(style.expect("the template is valid"))
}
