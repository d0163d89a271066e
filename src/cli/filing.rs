//! `watch`, `index`, `forget` and `stop`.

use std::{ops::ControlFlow, path::PathBuf};

use clap::Args;
use itertools::{Either, Itertools};

use super::{
    Context, Exit, Outcome, browse, context, input,
    render::{count, note},
    status, web,
};
use crate::{
    Count, DocId, Error, GetStatus, Search,
    daemon::Watcher,
    index::{AddFrom, Added, sameness},
    mirror::Tally,
    platform::process,
};

#[derive(Args)]
struct Keep {
    /// Keep the documents of deleted files. This is remembered for the folder
    #[arg(long)]
    keep: bool,
    /// Stop keeping them. Those kept so far stay
    #[arg(long, conflicts_with = "keep")]
    no_keep: bool,
}

impl Keep {
    fn choice(&self) -> Option<bool> {
        (self.keep || self.no_keep).then_some(self.keep)
    }
}

/// File what is in some folders, and go on filing whatever changes
///
/// Runs in the foreground until Ctrl-C or `granule stop`. Other commands work meanwhile.
#[derive(Args)]
#[command(after_help = "Example:\n  granule watch ~/news ~/reports")]
pub struct Watch {
    /// The folders
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    keep: Keep,
    /// Also serve a page on which to see and correct the tree, and print its link
    #[arg(long)]
    web: bool,
    /// The page's port [default: the last one, or any that is free]
    #[arg(long, requires = "web")]
    port: Option<u16>,
}

impl Watch {
    pub fn run(self, context: &Context) -> Outcome {
        // A mistyped folder should not leave a new, empty store behind.
        if !context.store.dir().exists() {
            crate::Index::new(&self.folders)?;
        }
        let archive = context.store.own()?;
        let mut watcher =
            context.with_progress(|| Watcher::new(&archive, &self.folders, self.keep.choice()))?;
        let _server = context::serve(&archive, true)?;
        let page = self.web.then(|| web::start(context, self.port)).transpose()?;
        match context.with_progress(|| watcher.catch_up()) {
            Err(Error::Stopped) => return Ok(Exit::Success),
            tally => note(&summary(&tally?)),
        }
        // A daemon's threads come and go, and would leave freed pages unreturned. Returning them at
        // once is slower, so it waits until the backlog is filed.
        process::keep_freed_memory_for(0);
        // The daemon's work does not depend on anyone reading this.
        let _ = context.print(&archive.ask(browse::one_screen(3))?, browse::draw);
        status::warn(&archive.ask(GetStatus::default())?);
        // The link again, since the tree has filled the screen.
        page.iter().for_each(|page| note(&format!("The page is at {}", page.link())));
        note("Watching. Query from another terminal, and end with Ctrl-C or `granule stop`.");
        watcher.run(|outcome| {
            let text = outcome
                .map_or_else(|fault| format!("filing is paused: {fault}"), |tally| changes(&tally));
            note(&format!("{} {text}", jiff::ZonedDateTime::now().strftime("%F %T")));
        })?;
        Ok(Exit::Success)
    }
}

/// File some files or folders once
///
/// Returns when all is filed and durable. Run it again to file only what has changed.
#[derive(Args)]
#[command(after_help = "Example:\n  granule index ~/news 2024.jsonl")]
pub struct Index {
    /// The files and folders, or - for JSON or CSV records on standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    keep: Keep,
}

impl Index {
    pub fn run(self, context: &Context) -> Outcome {
        if self.paths == [input::STDIN].map(PathBuf::from) {
            return add_input(context);
        }
        let mut request = crate::Index::new(&self.paths)?;
        request.keep = self.keep.choice();
        let tally = context.work(request)?;
        if tally.skipped + tally.notes > 0 {
            note(status::SEE_STATUS);
        }
        if tally.forgotten > 0 {
            note(&format!(
                "Passed over {}. Name one to `granule index` to bring it back.",
                count(tally.forgotten, "forgotten path")
            ));
        }
        if tally.missing > 0 {
            note(&status::missing(tally.missing, ""));
        }
        context.print(&tally, |page, tally| page.line(summary(tally)))
    }
}

/// Records that have no file to mirror. Those that were added before are not added again.
fn add_input(context: &Context) -> Outcome {
    let (mut documents, mut tally) = (Vec::new(), Tally::default());
    tally.skipped = input::read(context, input::STDIN.as_ref(), &mut |document| {
        documents.push(document);
        ControlFlow::Continue(())
    })?;
    let rows =
        documents.iter().map(|record| (record.row.unwrap_or(1) as usize - 1, record.key.clone()));
    let (rows, mut reused) = (Vec::from_iter(rows), Vec::new());
    let mut ids = vec![None; documents.len() + tally.skipped];
    let outcomes = context.store.hand_over(documents, |from| context.work(AddFrom { from }))?;
    for ((row, key), (id, added)) in rows.into_iter().zip(outcomes) {
        ids[row] = Some(id);
        reused.extend(key.filter(|_| added == Added::KeyReused));
        *match added {
            Added::New | Added::KeyReused => &mut tally.added,
            Added::Updated => &mut tally.updated,
            Added::Unchanged => &mut tally.unchanged,
        } += 1;
    }
    if let Some(first) = reused.first() {
        tally.notes += 1;
        note(&format!("standard input: {}", sameness::reuse_note(first, reused.len())));
    }
    let mut answer = serde_json::to_value(tally)?;
    answer["ids"] = serde_json::to_value(ids)?;
    context.print(&answer, |page, _| page.line(summary(&tally)))
}

fn changes(Tally { added, updated, removed, .. }: &Tally) -> String {
    format!("{added} added, {updated} updated, {removed} removed")
}

fn summary(tally: &Tally) -> String {
    format!("{}, {} unchanged, {} skipped", changes(tally), tally.unchanged, tally.skipped)
}

/// Remove files, folders or single documents from the store
///
/// The files themselves are not touched. A path inside a watched folder stays out until
/// `granule index` names it, and a document stays out although its file still has it.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule forget ~/news/drafts\n  granule forget d812 d813\n  granule forget --query 'author:ann' --yes\n  granule forget --missing"
)]
pub struct Forget {
    /// The files and folders, or documents' ids
    #[arg(required_unless_present_any = ["missing", "query"], value_name = "PATH|ID")]
    targets: Vec<PathBuf>,
    /// Remove only the documents whose files vanished together, and that `status` reports
    #[arg(long)]
    missing: bool,
    /// Remove the documents that match this, as in `search`. Without --yes, only say how many
    #[arg(long, short, allow_hyphen_values = true, conflicts_with_all = ["targets", "missing"])]
    query: Option<String>,
    /// Confirm the removal of what a query matches
    #[arg(long)]
    yes: bool,
}

impl Forget {
    pub fn run(self, context: &Context) -> Outcome {
        if let Some(query) = self.query.as_ref().filter(|_| !self.yes) {
            let matches = count(context.ask(Count(Search::new(query)))?.documents, "document");
            let advice =
                format!("the query matches {matches}; add --yes to remove what it matches");
            return Err(Error::BadArgument(advice).into());
        }
        // A file may have a name like an id.
        let (ids, paths): (Vec<_>, Vec<_>) = self.targets.iter().partition_map(|target| {
            let id = target.to_str().and_then(|name| name.parse::<DocId>().ok());
            id.filter(|_| !self.missing && !target.exists())
                .map_or(Either::Right(target), Either::Left)
        });
        let mut request = crate::Forget::new(paths)?;
        (request.ids, request.query, request.missing) = (ids, self.query, self.missing);
        context.print(&context.work(request)?, |page, forgotten| {
            page.line(format!("{} removed", count(forgotten.removed, "document")))
        })
    }
}

/// End the daemon, and wait until it has gone
#[derive(Args)]
#[command(after_help = "Example:\n  granule stop")]
pub struct Stop {}

impl Stop {
    pub fn run(self, context: &Context) -> Outcome {
        let stopped = context.store.stop()?;
        context.print(&serde_json::json!({ "stopped": stopped }), |page, _| {
            page.line(if stopped { "Stopped." } else { "No daemon is running." })
        })
    }
}
