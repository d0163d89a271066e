//! The command line: a file for each group of commands, with its arguments and its rendering.

mod backup;
mod browse;
mod completions;
mod context;
mod correct;
mod detect;
mod digest;
mod eval;
mod export;
mod filing;
mod hot;
mod input;
mod log;
mod maintain;
mod names;
mod period;
mod render;
mod search;
mod status;
mod subjects;
mod tables;
mod timeline;
mod topics;
mod train;
mod web;

use std::{env, io, panic, path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};
use context::Context;

use crate::{formats, platform::process, store};

/// Files Chinese and English documents into a tree of themes, running stories and events.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Example:\n  granule watch ~/news\n  granule tree\n  granule search 台风"
)]
struct Arguments {
    /// The store's folder
    #[arg(long, global = true, env = "GRANULE_DB", default_value = ".granule", value_name = "DIR")]
    db: PathBuf,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    /// For the Python package: progress and errors are lines of JSON on standard error
    #[arg(long, hide = true)]
    embedded: bool,
    #[command(subcommand)]
    command: Command,
}

/// How a command ended, short of an error.
#[derive(Clone, Copy)]
enum Exit {
    Success = 0,
    /// A search found nothing, or a check found a fault.
    Negative = 1,
}

type Outcome = anyhow::Result<Exit>;

macro_rules! commands {
    ($($name:ident($arguments:ty),)*) => {
        #[derive(Subcommand)]
        enum Command {
            $($name($arguments),)*
        }

        impl Command {
            fn run(self, context: &Context) -> Outcome {
                match self {
                    $(Self::$name(command) => command.run(context),)*
                }
            }
        }
    };
}

commands! {
    Watch(filing::Watch),
    Index(filing::Index),
    Forget(filing::Forget),
    Stop(filing::Stop),
    Status(status::Status),
    Tree(browse::Tree),
    Show(browse::Show),
    Search(search::Search),
    Hot(hot::Hot),
    Digest(digest::Digest),
    Track(subjects::Track),
    Untrack(subjects::Untrack),
    Mute(subjects::Mute),
    Unmute(subjects::Unmute),
    Alerts(subjects::Alerts),
    Topics(topics::Topics),
    Assign(topics::Assign),
    Timeline(timeline::Timeline),
    Similar(timeline::Similar),
    Web(web::Web),
    Report(web::Report),
    Rename(correct::Rename),
    Move(correct::Move),
    New(correct::New),
    Split(correct::Split),
    Merge(correct::Merge),
    Pin(correct::Pin),
    Unpin(correct::Unpin),
    Unfold(correct::Unfold),
    Undo(correct::Undo),
    Log(log::Log),
    Export(export::Export),
    Eval(eval::Eval),
    Detect(detect::Detect),
    Train(train::Train),
    Check(maintain::Check),
    Compact(maintain::Compact),
    Rebuild(maintain::Rebuild),
    Backup(backup::Backup),
    Restore(backup::Restore),
    Completions(completions::Completions),
}

/// Runs the program.
pub fn main() -> ExitCode {
    // The program runs itself to read files whose readers may hang or crash.
    if env::args_os().nth(1).is_some_and(|first| first == "extract") {
        return formats::extract_main();
    }
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !store::panic_is_handled() {
            usual(panic);
        }
    }));
    let Arguments { db, json, embedded, command } = Arguments::parse();
    process::survive_file_size_limit();
    // The allocator's own delay adds a seventh to the peak memory of filing.
    process::keep_freed_memory_for(30);
    let creates = matches!(command, Command::Watch(_) | Command::Index(_));
    match command.run(&Context { embedded, ..Context::new(db, json, creates) }) {
        Ok(exit) => ExitCode::from(exit as u8),
        // The reader has all that it wants, as with `granule export | head`.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let kind =
                error.downcast_ref().map_or(crate::ErrorKind::BadArgument, crate::Error::kind);
            let typed = serde_json::json!({ "error": error.to_string(), "kind": kind });
            render::note(&if embedded { typed.to_string() } else { format!("granule: {error}") });
            ExitCode::from(2)
        }
    }
}
