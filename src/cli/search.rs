//! `search`.

use clap::Args;

use super::{
    Context, Exit, Outcome,
    period::Period,
    render::{self, Page},
};
use crate::{GranuleId, search::Hit};

/// Find documents by their words, best first
///
/// A document needs only one of the words, and ranks higher with more. Exits with 1 if none matches.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule search 台风 登陆\n  granule search lunar lander --in g45 --since 2024-05-01"
)]
pub struct Search {
    /// The words
    #[arg(required = true)]
    query: Vec<String>,
    /// Only documents at or below this granule
    #[arg(long = "in", visible_alias = "granule", value_name = "GRANULE")]
    within: Option<GranuleId>,
    #[command(flatten)]
    period: Period,
    /// The most documents to list [default: 10, or 20 with --json]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,
}

impl Search {
    pub fn run(self, context: &Context) -> Outcome {
        self.period.note_undated(context, self.within.unwrap_or_default())?;
        let hits = context.ask(crate::Search {
            query: self.query.join(" "),
            granule: self.within.unwrap_or_default(),
            since: self.period.since,
            until: self.period.until,
            limit: self.limit.map_or(if context.json { 20 } else { 10 }, usize::from),
            fold: !context.json,
        })?;
        context.print(&hits, |page, hits| hits.iter().for_each(|hit| draw(page, hit)))?;
        if hits.is_empty() {
            render::note("No document matches.");
            return Ok(Exit::Negative);
        }
        Ok(Exit::Success)
    }
}

fn draw(page: &mut Page, hit: &Hit) {
    let row = &hit.row;
    let title = row.title.clone().or(row.source.clone()).unwrap_or_default();
    let parts = [row.id.to_string(), render::date(row.time), title, render::reprints(hit.reprints)];
    page.line(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("  "));
    page.short_line(format!("    {}", hit.snippet));
    // The theme and the last two steps say the most.
    let steps = row
        .path
        .iter()
        .zip(&hit.labels)
        .enumerate()
        .filter(|(nth, _)| *nth == 0 || nth + 2 >= row.path.len());
    let place: Vec<_> = steps.map(|(_, (id, label))| format!("{id} {label}")).collect();
    page.short_line(format!(
        "    in {}",
        if place.is_empty() { "the root".into() } else { place.join(" > ") }
    ));
}
