//! `search`.

use std::num::NonZeroUsize;

use clap::Args;
use itertools::Itertools;

use super::{
    Context, Exit, Outcome,
    names::Named,
    period::Period,
    render::{self, Column, Page, count},
};
use crate::{
    Count, CountBy, SearchWithTotal,
    search::{Facet, Hit, Sort, Total},
};

/// Find or count documents
///
/// A document needs every word. A query may have "phrases", OR, NOT or -word, (brackets), and
/// fields such as title:台风 or outlet:新华社. Exits with 1 if none matches.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule search 台风 登陆\n  granule search '\"lunar lander\" -film' --since 7d --sort newest\n  granule search 台风 --by outlet"
)]
pub struct Search {
    /// The query. With none, every document that the filters admit
    query: Vec<String>,
    /// Ask for only one of the words
    #[arg(long)]
    any: bool,
    /// Let a word find its synonyms and translations too
    #[arg(long)]
    meaning: bool,
    /// Only documents at or below this granule
    #[arg(long = "in", visible_alias = "granule", value_name = "GRANULE")]
    within: Option<Named>,
    #[command(flatten)]
    period: Period,
    /// The order
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    sort: Sort,
    /// Pass over this many documents
    #[arg(long, value_name = "N", default_value_t)]
    offset: usize,
    /// The most documents to list [default: 10, or 20 with --json]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Only count the documents
    #[arg(long, conflicts_with = "by")]
    count: bool,
    /// Count them by outlet, author, another field, topic, theme, day, week or month
    #[arg(long, value_name = "FIELD")]
    by: Option<String>,
}

impl Search {
    pub fn run(self, context: &Context) -> Outcome {
        let granule = context.branch(self.within.as_ref())?;
        let query = self.query.join(" ");
        // A widened query may match any of the undated.
        self.period.note_undated(
            context,
            granule,
            if self.any || self.meaning { "" } else { &query },
        )?;
        let usual = if self.by.is_some() {
            usize::MAX
        } else if context.json {
            20
        } else {
            10
        };
        let search = crate::Search {
            query,
            any: self.any,
            meaning: self.meaning,
            granule,
            since: self.period.since,
            until: self.period.until,
            sort: self.sort,
            offset: self.offset,
            limit: self.limit.map_or(usual, usize::from),
            fold: !context.json,
            ..Default::default()
        };
        let found = if self.count {
            let total = context.ask(Count(search))?;
            context.print(&total, |page, total| page.line(describe(*total)))?;
            total.documents > 0
        } else if let Some(by) = self.by {
            let facets = context.ask(CountBy { search, by })?;
            context.print(&facets, |page, facets| draw_facets(page, facets))?;
            !facets.is_empty()
        } else {
            list(context, search)?
        };
        Ok(if found { Exit::Success } else { Exit::Negative })
    }
}

fn list(context: &Context, search: crate::Search) -> anyhow::Result<bool> {
    let (hits, total) = context.ask(SearchWithTotal(search.clone()))?;
    let (end, whole) =
        (search.offset + hits.len(), search.offset == 0 && hits.len() < search.limit);
    let total = (!whole).then_some(total);
    context.print(&hits, |page, hits| hits.iter().for_each(|hit| draw(page, hit)))?;
    match total.map(|total| (total, if search.fold { total.distinct } else { total.documents })) {
        Some((total, all)) if end < all => {
            render::note(&format!("{}. See the next with --offset {end}.", describe(total)));
        }
        Some((total, 1..)) => render::note(&format!("{}, and no more.", describe(total))),
        _ if hits.is_empty() => render::note("No document matches."),
        _ => {}
    }
    Ok(!hits.is_empty())
}

fn describe(Total { documents, distinct, .. }: Total) -> String {
    match distinct < documents {
        true => format!("{}, {distinct} without reprints", count(documents, "document")),
        false => count(documents, "document"),
    }
}

pub fn draw_facets(page: &mut Page, facets: &[Facet]) {
    let row = |facet: &Facet| {
        let value = facet.value.as_deref().unwrap_or("(none)");
        let first = facet.first.map(|time| format!("first {}", render::minute(time)));
        [
            facet.documents.to_string(),
            [value].into_iter().chain(facet.label.as_deref()).join(" "),
            first.unwrap_or_default(),
        ]
    };
    page.table(2, [Column::Right, Column::Elastic, Column::Left], facets.iter().map(row));
}

fn draw(page: &mut Page, hit: &Hit) {
    let row = &hit.row;
    let title = row.title.clone().or(row.source.clone()).unwrap_or_default();
    let outlet = row.details.outlet.clone().unwrap_or_default();
    let parts =
        [row.id.to_string(), render::date(row.time), title, outlet, render::reprints(hit.reprints)];
    page.line(parts.into_iter().filter(|part| !part.is_empty()).join("  "));
    page.short_line(format!("    {}", hit.snippet));
    // The theme and the last two steps say the most.
    let steps = row.path.iter().zip(&hit.labels).enumerate();
    let steps = steps.filter(|(nth, _)| *nth == 0 || nth + 2 >= row.path.len());
    let place = steps.map(|(_, (id, label))| format!("{id} {label}")).join(" > ");
    page.short_line(format!("    in {}", if place.is_empty() { "the root" } else { &place }));
}
