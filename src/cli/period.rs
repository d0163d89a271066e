//! `--since` and `--until`.

use clap::Args;

use super::{
    Context,
    render::{count, note},
};
use crate::{Bound, CountUndated, Extent, GranuleId};

/// A span of publication times.
#[derive(Args, Clone, Copy)]
pub struct Period {
    /// Only documents published on or after this date
    #[arg(long, value_name = "DATE")]
    pub since: Option<Bound>,
    /// Only documents published on or before this date
    #[arg(long, value_name = "DATE")]
    pub until: Option<Bound>,
}

impl Period {
    pub fn of(self, id: GranuleId) -> Extent {
        Extent { id, since: self.since, until: self.until }
    }

    /// Says how many documents of a branch it leaves out for having no date. It leaves the store held.
    pub fn note_undated(self, context: &Context, branch: GranuleId) -> crate::Result<()> {
        if self.since.or(self.until).is_some()
            && let undated @ 1.. = context.store.ask(CountUndated(self.of(branch)))?
        {
            note(&format!("The period leaves out {} with no date.", count(undated, "document")));
        }
        Ok(())
    }
}
