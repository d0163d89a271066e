//! `--since`, `--until` and `--query`.

use clap::Args;

use super::{
    Context,
    render::{count, note},
};
use crate::{Bound, CountUndated, Extent, GranuleId};

/// A span of publication times.
#[derive(Args, Clone, Copy)]
pub struct Period {
    /// Only documents published on or after this date, or within so long, such as 7d
    #[arg(long, value_name = "DATE")]
    pub since: Option<Bound>,
    /// Only documents published on or before this date
    #[arg(long, value_name = "DATE")]
    pub until: Option<Bound>,
}

/// A period and a query.
#[derive(Args, Clone)]
pub struct Filter {
    #[command(flatten)]
    pub period: Period,
    /// Only documents that match this, as in `search`
    #[arg(long, short, allow_hyphen_values = true, default_value = "", hide_default_value = true)]
    pub query: String,
}

impl Filter {
    /// It says what the period leaves out, and leaves the store held.
    pub fn of(&self, context: &Context, id: GranuleId) -> crate::Result<Extent> {
        self.period.note_undated(context, id, &self.query)?;
        Ok(self.period.of(id, &self.query))
    }
}

impl Period {
    fn of(self, id: GranuleId, query: &str) -> Extent {
        Extent {
            id,
            since: self.since,
            until: self.until,
            query: query.into(),
            ..Extent::default()
        }
    }

    /// Says how many of a branch's matches it leaves out for having no date. It leaves the store held.
    pub fn note_undated(
        self,
        context: &Context,
        branch: GranuleId,
        query: &str,
    ) -> crate::Result<()> {
        if self.since.or(self.until).is_some()
            && let undated @ 1.. = context.store.ask(CountUndated(self.of(branch, query)))?
        {
            note(&format!("The period leaves out {} with no date.", count(undated, "document")));
        }
        Ok(())
    }
}
