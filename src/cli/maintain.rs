//! `check`, `compact` and `rebuild`.

use clap::Args;
use indicatif::DecimalBytes;

use super::{Context, Exit, Outcome, render::count};
use crate::{Error, GetStatus};

const LISTED_FAULTS: usize = 30;

/// Verify the tree, the index and the counts against the stored documents
///
/// Exits with 1 if it finds a fault.
#[derive(Args)]
#[command(after_help = "Example:\n  granule check")]
pub struct Check {}

impl Check {
    pub fn run(self, context: &Context) -> Outcome {
        let faults = match context.work(crate::Check {}) {
            Err(damage @ Error::Damaged(_)) => vec![damage.to_string()],
            other => other?,
        };
        context.print(
            &serde_json::json!({ "ok": faults.is_empty(), "faults": faults }),
            |page, _| {
                faults.iter().take(LISTED_FAULTS).for_each(|fault| page.line(fault));
                page.line(if faults.is_empty() {
                    "The store is sound.".into()
                } else {
                    format!("{} found.", count(faults.len(), "fault"))
                });
            },
        )?;
        Ok(if faults.is_empty() { Exit::Success } else { Exit::Negative })
    }
}

/// Give disk space back, and erase what is left of removed documents
///
/// Copies the store and swaps the copy in, so it needs room for both and is safe to interrupt.
#[derive(Args)]
#[command(after_help = "Example:\n  granule compact")]
pub struct Compact {}

impl Compact {
    pub fn run(self, context: &Context) -> Outcome {
        context.print(&context.work(crate::Compact {})?, |page, sizes| {
            page.line(format!(
                "The store took {}, and now takes {}.",
                DecimalBytes(sizes.before),
                DecimalBytes(sizes.after)
            ));
        })
    }
}

/// Cluster the stored documents afresh
///
/// Granules that correspond keep their ids, and corrections stand. It is safe to interrupt.
#[derive(Args)]
#[command(after_help = "Example:\n  granule rebuild")]
pub struct Rebuild {}

impl Rebuild {
    pub fn run(self, context: &Context) -> Outcome {
        context.work(crate::Rebuild {})?;
        context.print(&context.ask(GetStatus::default())?, |page, status| {
            page.line(format!(
                "The tree has {} in {}.",
                count(status.documents, "document"),
                count(status.granules, "granule")
            ));
        })
    }
}
