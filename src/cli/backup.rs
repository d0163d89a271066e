//! `backup` and `restore`.

use std::path::PathBuf;

use clap::Args;
use indicatif::DecimalBytes;

use super::{Context, Outcome, render::count};

/// Write the store and its settings to one checksummed file
///
/// Works while a daemon runs. An earlier backup of that name is replaced only by a whole one.
#[derive(Args)]
#[command(after_help = "Example:\n  granule backup ~/backups/news.granule")]
pub struct Backup {
    /// The file to write
    file: PathBuf,
}

impl Backup {
    pub fn run(self, context: &Context) -> Outcome {
        let backup = context.with_progress(|| context.store.backup(&self.file))?;
        context.print(&backup, |page, backup| {
            let (documents, size) =
                (count(backup.documents as usize, "document"), DecimalBytes(backup.bytes));
            page.line(format!("Backed up {documents} to {} ({size}).", self.file.display()));
        })
    }
}

/// Make the store from a backup, with every id as it was
///
/// A bad backup, or an interruption, changes nothing. Stop the daemon first.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule restore ~/backups/news.granule\n  granule restore --force ~/backups/news.granule"
)]
pub struct Restore {
    /// A file that `granule backup` wrote
    file: PathBuf,
    /// Replace the store that is there, sound or damaged
    #[arg(long)]
    force: bool,
}

impl Restore {
    pub fn run(self, context: &Context) -> Outcome {
        context.print(&context.store.restore(&self.file, self.force)?, |page, backup| {
            let documents = count(backup.documents as usize, "document");
            page.line(format!("Restored {documents} to {}.", context.store.dir().display()));
        })
    }
}
