//! `timeline` and `similar`.

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use anyhow::{anyhow, bail};
use clap::Args;

use super::{
    Context, Outcome, input,
    names::Named,
    period::Filter,
    render::{self, Column, count},
};
use crate::{
    Document, GetSimilar, GetTimeline, GranuleId, Id, Preview, reports::Moment, reports::Neighbour,
};

/// Show a story's events in order, each by a report of its first day
///
/// An earlier report that is plainly of the same happening follows as `first:`. For a theme it shows the events of all its stories, and for an event its reports.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule timeline g45\n  granule timeline d812 --since 2024-05-01\n  granule timeline --query 青鸾"
)]
pub struct Timeline {
    /// A granule, or a document of the story
    #[arg(required_unless_present = "query")]
    id: Option<Named>,
    #[command(flatten)]
    filter: Filter,
    /// The most events to list. The most reported are chosen, from all of the story
    #[arg(long, short = 'n', value_name = "N", default_value_t = GetTimeline::default().limit)]
    limit: usize,
}

impl Timeline {
    pub fn run(self, context: &Context) -> Outcome {
        let of = self.filter.of(context, self.granule(context)?)?;
        context.print(&context.ask(GetTimeline { of, limit: self.limit })?, |page, timeline| {
            page.line(format!("{}  {}", timeline.granule.id, render::label(&timeline.granule)));
            let columns = [Column::Left, Column::Left, Column::Elastic, Column::Left];
            page.table(2, columns, timeline.moments.iter().flat_map(rows));
            if timeline.more > 0 {
                page.line(format!(
                    "  and {} lesser moments. See them with --limit.",
                    timeline.more
                ));
            }
        })
    }

    fn granule(&self, context: &Context) -> anyhow::Result<GranuleId> {
        let Some(id) = &self.id else { return Ok(GranuleId::ROOT) };
        match context.id(id)? {
            Id::Granule(id) => Ok(id),
            Id::Document(id) => {
                let path = context.ask(GetSimilar { id, limit: 0 })?.path;
                let topic = path.iter().find(|granule| granule.kind.is_topic());
                topic.map(|topic| topic.id).ok_or_else(|| anyhow!("{id} is in no story yet"))
            }
        }
    }
}

/// A moment's line. An event's first report follows, if that is another.
fn rows(Moment { event, headline, first, documents, .. }: &Moment) -> Vec<[String; 4]> {
    let tally = match event {
        Some(event) => format!("{} in {}", count(*documents, "report"), event.id),
        None => render::reprints(documents - 1),
    };
    let line =
        [render::date(headline.time), headline.id.to_string(), headline.headline.clone(), tally];
    let earlier = (first.headline != headline.headline).then(|| {
        let text = format!("first: {}", first.headline);
        [String::new(), first.id.to_string(), text, render::date(first.time)]
    });
    [line].into_iter().chain(earlier).collect()
}

/// Find the documents most like one in the store, or like a file
///
/// For a file it also says where that would be filed, and adds nothing.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule similar d812\n  granule similar ~/Downloads/report.pdf"
)]
pub struct Similar {
    /// A document's id, or a file of one document
    #[arg(value_name = "ID|FILE")]
    like: PathBuf,
    /// The most documents to list
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
    limit: usize,
}

impl Similar {
    pub fn run(self, context: &Context) -> Outcome {
        let Self { like, limit } = self;
        let (similar, verb) = match like.to_str().and_then(|text| text.parse().ok()) {
            Some(Id::Document(id)) => (context.ask(GetSimilar { id, limit })?, "is"),
            Some(Id::Granule(id)) => bail!(
                "{id} is a granule: name one of its documents, which `granule show {id}` lists"
            ),
            None => {
                (context.ask(Preview { document: read_one(context, &like)?, limit })?, "would be")
            }
        };
        context.print(&similar, |page, similar| {
            let place = if similar.path.is_empty() {
                "the root".into()
            } else {
                render::trail(&similar.path)
            };
            let new = if similar.new_granule { "a new granule under " } else { "" };
            page.line(format!("It {verb} filed in {new}{place}"));
            if let Some(original) = similar.duplicate_of {
                page.line(format!("It {verb} a reprint of {original}"));
            }
            page.heading(if similar.documents.is_empty() {
                "No document is like it."
            } else {
                "Most alike"
            });
            let row = |Neighbour { document, similarity, granule, .. }: &Neighbour| {
                [
                    format!("{similarity:.2}"),
                    document.id.to_string(),
                    render::date(document.time),
                    document.headline.clone(),
                    granule.to_string(),
                ]
            };
            let columns =
                [Column::Right, Column::Left, Column::Left, Column::Elastic, Column::Left];
            page.table(2, columns, similar.documents.iter().map(row));
        })
    }
}

/// Reads a file as `index` would.
fn read_one(context: &Context, path: &Path) -> anyhow::Result<Document> {
    let (name, mut documents) = (path.display(), Vec::new());
    input::read(context, path, &mut |document| {
        documents.push(document);
        if documents.len() > 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    match <[_; 1]>::try_from(documents) {
        Ok([document]) => Ok(document),
        Err(none) if none.is_empty() => bail!("{name} holds no document"),
        Err(_) => bail!("{name} holds several documents: give a file of one"),
    }
}
