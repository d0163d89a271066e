//! `hot`.

use std::num::NonZeroUsize;

use clap::Args;
use itertools::Itertools;

use super::{
    Context, Outcome,
    names::Named,
    period::Filter,
    render::{self, Page},
    subjects::Reader,
};
use crate::{
    Extent, GetHot,
    reports::{HotMethod, HotTopic},
};

/// List what is being written about most, as a digest would rank it
///
/// The window is the three days up to the newest document. It goes by publication time, or by
/// arrival where most documents have no date. Each trend is against as long a time before.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule hot\n  granule hot --since 2024-05-01 --until 2024-05-07 --top 20"
)]
pub struct Hot {
    #[command(flatten)]
    filter: Filter,
    /// Take every document as the window. Trends are still those of the last three days
    #[arg(long, conflicts_with_all = ["since", "until"])]
    all: bool,
    /// Only documents at or below this granule
    #[arg(long = "in", visible_alias = "granule", value_name = "GRANULE")]
    within: Option<Named>,
    /// The most topics to list
    #[arg(long, short = 'n', value_name = "N", default_value = "10")]
    top: NonZeroUsize,
    /// How to find them
    #[arg(long, value_enum, ignore_case = true, default_value = "stories")]
    method: HotMethod,
    #[command(flatten)]
    of: Reader,
}

impl Hot {
    pub fn run(self, context: &Context) -> Outcome {
        let Extent { id, since, until, query, .. } =
            self.filter.of(context, context.branch(self.within.as_ref())?)?;
        let hot = context.ask(GetHot {
            granule: id,
            query,
            since,
            until,
            all: self.all,
            top: self.top.get(),
            method: self.method,
            reader: self.of.reader,
            ..GetHot::default()
        })?;
        let window = hot.window;
        let span = match since {
            Some(since) => format!("from {} to {}", since.date(), window.until.date()),
            None => format!("in the three days to {}", window.until.date()),
        };
        let clock = if window.by_arrival {
            "by arrival, as most documents have no date"
        } else {
            "by publication time"
        };
        let documents = render::count(hot.documents, "document");
        let heading = match self.all {
            true => format!("All {documents}, with trends {span} {clock}"),
            false => format!("{documents} {span} {clock}"),
        };
        if context.json {
            render::note(&heading);
        }
        context.print(&hot.topics, |page, topics| {
            page.line(heading);
            if topics.is_empty() {
                page.heading(format!(
                    "No topic is hot.{}",
                    if self.all { "" } else { " Widen the window with --since or --all." }
                ));
            }
            (1..).zip(topics).for_each(|(rank, topic)| draw(page, rank, topic));
        })
    }
}

fn draw(page: &mut Page, rank: usize, topic: &HotTopic) {
    page.line("");
    page.short_line(format!("{rank:>2}. {}", topic.words.join(" · ")));
    page.short_line(format!("    {}  {}", topic.document, topic.headline));
    let place =
        topic.granule.zip(topic.label.as_ref()).map(|(id, label)| format!(", in {id} {label}"));
    page.short_line(format!(
        "    {}, {}{}",
        render::count(topic.documents, "document"),
        topic.trend,
        place.unwrap_or_default()
    ));
    page.short_line(format!("    {}", topic.ids.iter().join(" ")));
}
