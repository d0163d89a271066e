//! `eval`.

use std::{num::NonZeroUsize, path::PathBuf};

use clap::Args;
use serde::Serialize;

use super::{
    Context, Outcome,
    detect::{self, Detector},
    period::Period,
    render::{self, Column, Page},
};
use crate::{experiments::Evaluation, experiments::Labels, experiments::Level};

const LEVELS: [(&str, Level); 4] = [
    ("theme", Level::Theme),
    ("topic", Level::Topic),
    ("event", Level::Event),
    ("leaf", Level::Leaf),
];

/// Score the tree, or a published method, against your own labels
///
/// Every level of the tree is scored: read the one that your labels stand for. With --method or
/// --encoder, what `granule detect` finds is scored instead. Without labels, only J is measured.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule eval labels.csv\n  granule eval --folders\n  granule eval labels.jsonl --method edge --encoder autoencoder"
)]
pub struct Eval {
    /// CSV or TSV with a document and its label on each line, or JSON Lines with "id" and "label".
    /// A document is named by its record's id, its file, or an id such as d812
    labels: Option<PathBuf>,
    /// The column or field that holds the labels [default: label]
    #[arg(long, value_name = "NAME", requires = "labels")]
    column: Option<String>,
    /// Label each document by the folder that its file is in
    #[arg(long, conflicts_with = "labels")]
    folders: bool,
    /// Use only the top N levels of folders
    #[arg(long, value_name = "N", requires = "folders")]
    depth: Option<NonZeroUsize>,
    #[command(flatten)]
    period: Period,
    #[command(flatten)]
    detector: Option<Detector>,
}

#[derive(Serialize)]
struct Line {
    level: &'static str,
    #[serde(flatten)]
    evaluation: Evaluation,
}

impl Eval {
    pub fn run(self, context: &Context) -> Outcome {
        let (corpus, clusterings) = match &self.detector {
            Some(detector) => {
                let (corpus, assignments) = detector.run(context, &self.period)?;
                let (clusters, subtopics): (_, Vec<_>) =
                    assignments.iter().map(|at| (at.cluster, at.subtopic)).unzip();
                let mut clusterings = vec![("cluster", clusters)];
                clusterings.extend(
                    subtopics.iter().any(Option::is_some).then_some(("subtopic", subtopics)),
                );
                (corpus, clusterings)
            }
            None => {
                let corpus = detect::corpus(context, &self.period, false)?;
                let clusterings = LEVELS.map(|(name, level)| (name, corpus.level(level))).into();
                (corpus, clusterings)
            }
        };
        let labels = match &self.labels {
            Some(path) => Labels::from_file(&corpus, path, self.column.as_deref())?,
            None if self.folders => Labels::from_folders(&corpus, self.depth.map(usize::from))?,
            None => Labels::default(),
        };
        if let Some(first) = labels.unmatched.first() {
            render::note(&format!(
                "No document matches {}, such as {first}.",
                render::count(labels.unmatched.len(), "name")
            ));
        }
        let lines: Vec<_> = (clusterings.into_iter())
            .map(|(level, clusters)| Line {
                level,
                evaluation: corpus.evaluate(&clusters, &labels),
            })
            .collect();
        context.print_each(&lines, |page, lines| draw(page, lines, corpus.entries.len()))
    }
}

fn draw(page: &mut Page, lines: &[Line], documents: usize) {
    let documents = render::count(documents, "document");
    match lines.first().and_then(|line| line.evaluation.scores.as_ref()) {
        Some(scores) => page.line(format!(
            "{} of {documents} labelled, with {}",
            scores.documents,
            render::count(scores.labels, "label")
        )),
        None => {
            page.line(format!("{documents}. For more than J, give a file of labels or --folders."))
        }
    }
    let share = |value: f64| format!("{value:.3}");
    section(
        page,
        lines,
        ["clusters", "in none", "B-cubed F1", "precision", "recall", "NMI"],
        |found| {
            let (scores, b_cubed) = found.scores.as_ref().map(|scores| (scores, scores.b_cubed))?;
            let [f1, precision, recall, nmi] =
                [b_cubed.f1, b_cubed.precision, b_cubed.recall, scores.nmi].map(share);
            Some([
                scores.clusters.to_string(),
                scores.alone.to_string(),
                f1,
                precision,
                recall,
                nmi,
            ])
        },
    );
    section(
        page,
        lines,
        ["precision", "recall", "F", "miss", "false alarm", "detection cost"],
        |found| {
            let by_label = found.scores.as_ref()?.detection?;
            let [precision, recall, f, miss, cost] =
                [by_label.precision, by_label.recall, by_label.f, by_label.miss, by_label.cost]
                    .map(share);
            Some([precision, recall, f, miss, format!("{:.5}", by_label.false_alarm), cost])
        },
    );
    section(page, lines, ["clusters", "J", "within", "between", "", ""], |found| {
        let found = found.separation?;
        Some([
            found.leaves.to_string(),
            share(found.j),
            share(found.within),
            share(found.between),
            String::new(),
            String::new(),
        ])
    });
}

/// A table with a row for each level that has these measures.
fn section(
    page: &mut Page,
    lines: &[Line],
    names: [&str; 6],
    measure: impl Fn(&Evaluation) -> Option<[String; 6]>,
) {
    let row = |level: &str, [a, b, c, d, e, f]: [String; 6]| [level.to_owned(), a, b, c, d, e, f];
    let rows: Vec<_> =
        lines.iter().filter_map(|line| Some(row(line.level, measure(&line.evaluation)?))).collect();
    if !rows.is_empty() {
        let columns =
            std::array::from_fn(|nth| if nth == 0 { Column::Left } else { Column::Right });
        page.line("");
        page.table(0, columns, [row("", names.map(String::from))].into_iter().chain(rows));
    }
}
