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
mod follow;
mod hot;
mod log;
mod maintain;
mod render;
mod search;
mod status;
mod train;
mod web;

use std::{
    io,
    path::PathBuf,
    process::ExitCode,
    sync::{Arc, atomic::AtomicBool},
};

use clap::{Parser, Subcommand};
use context::Context;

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
    Timeline(follow::Timeline),
    Similar(follow::Similar),
    Web(web::Web),
    Report(web::Report),
    Rename(correct::Rename),
    Move(correct::Move),
    Merge(correct::Merge),
    Pin(correct::Pin),
    Unpin(correct::Unpin),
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

pub fn run() -> ExitCode {
    let Arguments { db, json, command } = Arguments::parse();
    // A write past `ulimit -f` then fails with a message, where it would have killed the program.
    let _ =
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::new(AtomicBool::new(false)));
    let creates = matches!(command, Command::Watch(_) | Command::Index(_));
    match command.run(&Context::new(db, json, creates)) {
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
            render::note(&format!("granule: {error}"));
            ExitCode::from(2)
        }
    }
}
