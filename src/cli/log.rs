//! `log`.

use clap::Args;

use super::{
    Context, Exit, Outcome,
    names::Named,
    render::{Page, note},
};
use crate::{GetLog, GetStatus, reports::Logged};

/// Entries asked for at a time, so that a long log is never all in memory.
const PAGE: usize = 5000;
/// A longer log has larger pages, since with no daemon each opens the store again.
const MOST_PAGES: usize = 8;

/// Show what was done to the tree, and why
#[derive(Args)]
#[command(after_help = "Examples:\n  granule log\n  granule log --follow --json --after 1200")]
pub struct Log {
    /// The whole log, with each document that was added, updated or removed
    #[arg(long)]
    all: bool,
    /// Every entry after this sequence number
    #[arg(long, visible_alias = "since", value_name = "SEQ")]
    after: Option<u64>,
    /// Go on printing entries as they are made: from now, unless --after or --all says otherwise
    #[arg(long, short)]
    follow: bool,
    /// Only the operations that involve this granule
    #[arg(long, value_name = "GRANULE")]
    granule: Option<Named>,
    /// How many of the latest operations to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = GetLog::default().limit, conflicts_with_all = ["all", "after", "follow"])]
    limit: usize,
}

impl Log {
    pub fn run(self, context: &Context) -> Outcome {
        let granule = self.granule.map(|named| context.granule(&named)).transpose()?;
        let mut floor = 0;
        let mut after = match self.after.or(self.all.then_some(0)) {
            Some(0) => {
                floor = context.store.ask(GetStatus::default())?.log_floor;
                if floor > 0 {
                    note(&format!("Of the entries up to {floor}, only corrections are kept."));
                }
                0
            }
            Some(after) => after,
            None if self.follow => context.ask(GetStatus::default())?.sequence,
            None => {
                let latest =
                    context.ask(GetLog { limit: self.limit, granule, ..GetLog::default() })?;
                return context.print_each(&latest, draw);
            }
        };
        loop {
            let seen = context.store.revision();
            // Past the entries that a filter leaves out too, or it would seem to have fallen behind.
            let sequence = context.store.ask(GetStatus::default())?.sequence;
            let limit = PAGE.max(sequence as usize / MOST_PAGES);
            let entries = context.ask(GetLog {
                after: Some(after),
                limit,
                documents: true,
                granule,
                gaps: after < floor,
            })?;
            context.print_each(&entries, draw)?;
            after = entries.last().map_or(after, |entry| entry.seq);
            if entries.len() < limit {
                after = after.max(sequence);
                if !self.follow {
                    return Ok(Exit::Success);
                }
                context.wait_until(|store| store.revision() != seen);
            }
        }
    }
}

fn draw(page: &mut Page, entries: &[Logged]) {
    for entry in entries {
        let time = entry.time.to_string().replace('T', " ");
        let documents = entry
            .documents
            .iter()
            .take(3)
            .map(ToString::to_string)
            .chain((entry.documents.len() > 3).then(|| "…".into()));
        let granule = entry.granule.map(|id| {
            format!("{id} {}", entry.label.as_deref().unwrap_or_default()).trim_end().to_owned()
        });
        let others: Vec<_> = entry.others.iter().map(ToString::to_string).collect();
        let others = (!others.is_empty()).then(|| format!("[{}]", others.join(" ")));
        let what: Vec<_> = documents.chain(granule).chain(others).collect();
        page.line(format!(
            "{:>6}  {time:.19}  {:<10}  {}: {}",
            entry.seq,
            entry.op,
            what.join(" "),
            entry.reason
        ));
    }
}
