//! `status`.

use clap::Args;

use super::{
    Context, Outcome,
    render::{Page, count, note},
};
use crate::{GetStatus, reports::Skip, web::Address};

pub const SEE_STATUS: &str = "`granule status` lists what could not be read, and why.";
const LISTED: usize = 20;

/// Show the counts, and what could not be filed
#[derive(Args)]
#[command(after_help = "Example:\n  cp report.pdf ~/news && granule status --wait")]
pub struct Status {
    /// First wait until every change made to the folders so far is filed and durable
    #[arg(long)]
    wait: bool,
    /// List every skipped file and note, however many
    #[arg(long)]
    all: bool,
}

#[derive(serde::Serialize)]
struct Linked {
    #[serde(flatten)]
    status: crate::reports::Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<String>,
}

impl Status {
    pub fn run(self, context: &Context) -> Outcome {
        let limit = if self.all { usize::MAX } else { LISTED };
        let status = context.ask(GetStatus { wait: self.wait })?;
        let link = Address::saved(context.store.dir()).map(|address| address.link());
        context.print(&Linked { status, link }, |page, Linked { status, link }| {
            draw(page, status, link.as_deref(), limit)
        })
    }
}

fn draw(page: &mut Page, status: &crate::reports::Status, link: Option<&str>, limit: usize) {
    page.field("store", &status.store);
    page.field("documents", status.documents.to_string());
    let kinds = [
        count(status.themes, "theme") + " at any level",
        count(status.topics, "topic"),
        count(status.events, "event"),
    ];
    let both = match status.themes + status.topics + status.events - status.granules {
        0 => String::new(),
        both => format!("; {both} counted as both topic and event"),
    };
    page.field("granules", format!("{} ({}{both})", status.granules, kinds.join(", ")));
    page.field(
        "watching",
        if status.watching.is_empty() { "nothing".into() } else { status.watching.join(", ") },
    );
    page.field("analysed", format!("{} in this run", status.analysed));
    page.field("page", link.unwrap_or_default());
    page.field("timezone", &status.timezone);
    page.field("keeping", status.keeping.join(", "));
    if let Some(progress) = &status.progress {
        page.field(
            "busy",
            format!("{}, {}%", progress.task, progress.done * 100 / progress.total.max(1)),
        );
    }
    page.field("skipped", status.skipped.len().to_string());
    for held in &status.missing {
        page.heading(missing(held.documents, &held.folder));
    }
    if status.rebuild_suggested {
        page.heading("An earlier release clustered this tree. `granule rebuild` applies today's rules to it.");
    }
    list(page, "Not watched", &status.unwatched, limit);
    list(page, "Skipped", &status.skipped, limit);
    list(page, "Notes", &status.notes, limit);
}

fn list(page: &mut Page, heading: &str, skips: &[Skip], limit: usize) {
    if !skips.is_empty() {
        page.heading(heading);
    }
    skips
        .iter()
        .take(limit)
        .for_each(|skip| page.line(format!("  {}: {}", skip.source, skip.reason)));
    if skips.len() > limit {
        page.line(format!("  and {} more: see --all", skips.len() - limit));
    }
}

/// Says on standard error what needs a look.
pub fn warn(status: &crate::reports::Status) {
    status.missing.iter().for_each(|held| note(&missing(held.documents, &held.folder)));
    status.unwatched.iter().for_each(|root| note(&format!("{}: {}", root.source, root.reason)));
    if !status.skipped.is_empty() || !status.notes.is_empty() {
        note(SEE_STATUS);
    }
}

pub fn missing(documents: usize, folder: &str) -> String {
    let place = if folder.is_empty() { String::new() } else { format!(" from {folder}") };
    format!(
        "The files of {} are missing{place}. They are kept until the files return, or `granule forget --missing` removes them.",
        count(documents, "document")
    )
}
