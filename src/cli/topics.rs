//! `topics` and `assign`.

use std::{io, ops::ControlFlow, path::PathBuf};

use clap::{Args, ValueEnum};
use itertools::Itertools;
use serde::Serialize;

use super::{
    Context, Exit, Outcome, input,
    names::Named,
    period::Filter,
    render::{self, Column},
    tables,
};
use crate::{
    GetTopics,
    reports::{Assigned, Level, Topic},
    web::span,
};

/// Print the flat table of topics, largest first
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule topics --level theme\n  granule topics --count 12 --by month --format csv > months.csv"
)]
pub struct Topics {
    /// Which granules
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    level: Level,
    /// Cut the tree into exactly this many groups. Nothing changes
    #[arg(long, value_name = "N", conflicts_with = "level")]
    count: Option<usize>,
    /// A row for each topic and each outlet, other field, day, week or month
    #[arg(long, value_name = "FIELD")]
    by: Option<String>,
    /// Only documents at or below this granule
    #[arg(long = "in", visible_alias = "granule", value_name = "GRANULE")]
    within: Option<Named>,
    #[command(flatten)]
    filter: Filter,
    /// The format
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Csv,
}

impl Topics {
    pub fn run(self, context: &Context) -> Outcome {
        let of = self.filter.of(context, context.branch(self.within.as_ref())?)?;
        let mut header = ["id", "label", "size", "keywords", "first", "last", "parent", "typical"]
            .map(String::from)
            .to_vec();
        header.extend(self.by.iter().flat_map(|_| ["value".into(), "documents".into()]));
        let topics =
            context.ask(GetTopics { of, level: self.level, count: self.count, by: self.by })?;
        topics.is_empty().then(|| render::note("No document there is in a granule of this level."));
        if self.format == Format::Csv {
            tables::csv(io::stdout().lock(), &header, topics.into_iter().map(cells).map(Ok))?;
            return Ok(Exit::Success);
        }
        context.print(&topics, |page, topics| {
            let row = |topic: &Topic| {
                let (size, note) = match &topic.share {
                    Some(share) => {
                        (share.documents, share.value.clone().unwrap_or("(none)".into()))
                    }
                    None => (topic.size, span(topic.first, topic.last)),
                };
                [topic.id.clone(), topic.label.clone(), size.to_string(), note]
            };
            page.table(
                0,
                [Column::Left, Column::Elastic, Column::Right, Column::Left],
                topics.iter().map(row),
            );
        })
    }
}

fn cells(topic: Topic) -> tables::Cells {
    let [first, last] = [topic.first, topic.last].map(|time| time.map(|time| time.to_string()));
    let typical =
        topic.typical.iter().map(|line| format!("{} {}", line.id, line.headline)).join("\n");
    let parent = topic.parent.map(|id| id.to_string());
    let own = [
        Some(topic.id),
        Some(topic.label),
        Some(topic.size.to_string()),
        Some(topic.keywords.join("; ")),
        first,
        last,
        parent,
        Some(typical),
    ];
    own.into_iter()
        .chain(
            topic
                .share
                .into_iter()
                .flat_map(|share| [share.value, Some(share.documents.to_string())]),
        )
        .collect()
}

/// Say where each document of some files would be filed. Nothing changes
#[derive(Args)]
#[command(after_help = "Example:\n  granule assign ~/Downloads/new.csv")]
pub struct Assign {
    /// The files and folders, or - for JSON or CSV records on standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Line {
    source: String,
    #[serde(flatten)]
    document: Assigned,
}

impl Assign {
    pub fn run(self, context: &Context) -> Outcome {
        let (mut sources, mut documents) = (Vec::new(), Vec::new());
        for named in &self.paths {
            let mut read = |path: &std::path::Path| {
                input::read(context, path, &mut |document| {
                    sources.push(path.display().to_string());
                    documents.push(document);
                    ControlFlow::Continue(())
                })
            };
            if !named.is_dir() {
                read(named)?;
                continue;
            }
            for entry in ignore::WalkBuilder::new(named)
                .standard_filters(false)
                .hidden(true)
                .sort_by_file_path(Ord::cmp)
                .build()
            {
                let path = entry?.into_path();
                path.is_file()
                    .then(|| read(&path).map_err(|error| render::note(&error.to_string())));
            }
        }
        let assigned = context.with_progress(|| context.store.assign(documents))?;
        context.store.release();
        let lines = sources
            .into_iter()
            .zip(assigned)
            .map(|(source, document)| Line { source, document })
            .collect_vec();
        context.print_each(&lines, |page, lines| {
            for Line { source, document: Assigned { row, title, place, .. } } in lines {
                let steps = [
                    place.theme.zip(place.theme_label.as_ref()),
                    place.topic.zip(place.topic_label.as_ref()),
                ];
                let steps = steps
                    .into_iter()
                    .flatten()
                    .dedup()
                    .map(|(id, label)| format!("{id} {label}"))
                    .join(" > ");
                let name =
                    [source.clone()].into_iter().chain(row.map(|row| row.to_string())).join(":");
                page.line(format!(
                    "{name}  {}  → {}",
                    title.as_deref().unwrap_or_default(),
                    if steps.is_empty() { "the root" } else { &steps }
                ));
            }
        })
    }
}
