//! `detect`, and the choice of a method that `eval` shares.

use std::{collections::BTreeMap, num::NonZeroUsize};

use anyhow::ensure;
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::{
    Context, Outcome,
    period::Period,
    render::{self, Column, Page},
};
use crate::{
    DocId, experiments::Assignment, experiments::Corpus, experiments::Method,
    experiments::ModelKind, experiments::Selection,
};

/// The sub-topics that are listed under a cluster.
const SUBTOPICS: usize = 3;

#[derive(Clone, Copy, ValueEnum)]
pub enum MethodName {
    /// Join the nearest centroid, or start a cluster
    SinglePass,
    /// Compare with centre documents, and re-file those at the edge
    Edge,
    /// With time similarity, sub-topics, retirement and further passes
    SpHtd,
}

#[derive(Clone, Copy, ValueEnum)]
enum EncoderName {
    Tfidf,
    Autoencoder,
    Lda2vec,
}

#[derive(Args)]
#[group(multiple = true)]
pub struct Detector {
    /// The published method [default: single-pass]
    #[arg(long, value_enum)]
    method: Option<MethodName>,
    /// How documents become vectors. The last two need `granule train` first [default: tfidf]
    #[arg(long, value_enum)]
    encoder: Option<EncoderName>,
    /// The similarity above which a document joins a cluster [default: by method and encoder]
    #[arg(long, value_name = "0..1", value_parser = fraction)]
    threshold: Option<f32>,
    /// sp-htd: the similarity above which a document joins a sub-topic
    #[arg(long, value_name = "0..1", value_parser = fraction)]
    subtopic_threshold: Option<f32>,
    /// sp-htd: the gap that halves a similarity [default: 1000]
    #[arg(long, value_name = "DAYS", value_parser = days)]
    time_unit: Option<f32>,
    /// sp-htd: how long a topic may be idle and still be joined [default: 1000]
    #[arg(long, value_name = "DAYS", value_parser = days)]
    retire_after: Option<f32>,
    /// sp-htd: the most passes over the documents [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    passes: Option<u8>,
}

fn fraction(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number))
        .ok_or("expected a number from 0 to 1")
}

fn days(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|days| *days > 0.0).ok_or("expected a number of days above 0")
}

impl Detector {
    /// Copies the documents of a period, and clusters them.
    pub fn run(
        &self,
        context: &Context,
        period: &Period,
    ) -> anyhow::Result<(Corpus, Vec<Assignment>)> {
        let encoder = match self.encoder {
            None | Some(EncoderName::Tfidf) => None,
            Some(EncoderName::Autoencoder) => Some(ModelKind::Autoencoder),
            Some(EncoderName::Lda2vec) => Some(ModelKind::Lda2Vec),
        };
        let method = self.method(encoder)?;
        let model = encoder.map(|kind| context.store.model(kind)).transpose()?;
        let corpus = corpus(context, period, encoder == Some(ModelKind::Lda2Vec))?;
        let assignments = corpus.detect(method, model.as_ref());
        Ok((corpus, assignments))
    }

    fn method(&self, encoder: crate::experiments::Encoder) -> anyhow::Result<Method> {
        let mut method = match self.method {
            None | Some(MethodName::SinglePass) => Method::single_pass(encoder),
            Some(MethodName::Edge) => Method::edge(encoder),
            Some(MethodName::SpHtd) => Method::sp_htd(encoder),
        };
        match &mut method {
            Method::SinglePass(threshold) | Method::Edge(threshold) => {
                let others = self.subtopic_threshold.or(self.time_unit).or(self.retire_after);
                ensure!(
                    others.is_none() && self.passes.is_none(),
                    "sub-topics, times and passes are options of --method sp-htd"
                );
                *threshold = self.threshold.unwrap_or(*threshold);
            }
            Method::SpHtd(options) => {
                options.topic_threshold = self.threshold.unwrap_or(options.topic_threshold);
                let (least, default) = (options.topic_threshold, options.subtopic_threshold);
                options.subtopic_threshold = self.subtopic_threshold.unwrap_or(default.max(least));
                ensure!(
                    options.subtopic_threshold >= least,
                    "--subtopic-threshold cannot be below the threshold, {least}"
                );
                options.time_unit = self.time_unit.unwrap_or(options.time_unit);
                options.retire_after = self.retire_after.unwrap_or(options.retire_after);
                options.passes = self.passes.map_or(options.passes, usize::from);
            }
        }
        Ok(method)
    }
}

pub fn corpus(context: &Context, period: &Period, text: bool) -> crate::Result<Corpus> {
    period.note_undated(context, crate::GranuleId::ROOT, "")?;
    let selection = Selection { since: period.since, until: period.until, sample: None, text };
    context.with_progress(|| context.store.corpus(selection))
}

/// Cluster the stored documents by a published method. The tree is not changed
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule detect --method sp-htd --since 2024-05-01\n  granule detect --method edge --encoder autoencoder --json"
)]
pub struct Detect {
    #[command(flatten)]
    detector: Detector,
    #[command(flatten)]
    period: Period,
    /// The most clusters to list. --json has every document
    #[arg(long, short = 'n', value_name = "N", default_value = "20")]
    top: NonZeroUsize,
}

#[derive(Serialize)]
struct Line<'a> {
    id: DocId,
    key: Option<&'a str>,
    #[serde(flatten)]
    assignment: Assignment,
}

impl Detect {
    pub fn run(self, context: &Context) -> Outcome {
        let (corpus, assignments) = self.detector.run(context, &self.period)?;
        let entries = corpus.entries.iter().zip(&assignments);
        let lines: Vec<_> = entries
            .map(|(entry, &assignment)| Line {
                id: entry.id,
                key: entry.key.as_deref(),
                assignment,
            })
            .collect();
        context.print_each(&lines, |page, _| draw(page, &corpus, &assignments, self.top.get()))
    }
}

/// Documents by the number that each is given, which puts the largest group first.
fn groups(
    documents: impl Iterator<Item = usize>,
    number: impl Fn(usize) -> Option<usize>,
) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (number, nth) in documents.filter_map(|nth| Some((number(nth)?, nth))) {
        groups.entry(number).or_default().push(nth);
    }
    groups.into_values().collect()
}

fn draw(page: &mut Page, corpus: &Corpus, assignments: &[Assignment], top: usize) {
    let clusters = groups(0..assignments.len(), |nth| assignments[nth].cluster);
    let filed: usize = clusters.iter().map(Vec::len).sum();
    page.line(format!(
        "{} in {}",
        render::count(filed, "document"),
        render::count(clusters.len(), "cluster")
    ));
    if filed < assignments.len() {
        page.line(format!("and {} with no word that the encoder knows", assignments.len() - filed));
    }
    let row = |number: String, branch: &str, members: &[usize]| {
        let centre = &corpus.entries[corpus.centre(members).unwrap_or_default()];
        let mut times = members.iter().filter_map(|&nth| corpus.entries[nth].time);
        let (first, last) = (render::date(times.next()), render::date(times.next_back()));
        let span =
            if last.is_empty() || last == first { first } else { format!("{first} – {last}") };
        [
            number,
            members.len().to_string(),
            centre.id.to_string(),
            format!("{branch}{}", centre.headline),
            span,
        ]
    };
    let more = |text: String| [String::new(), String::new(), String::new(), text, String::new()];
    let mut rows = Vec::new();
    for (number, members) in (1..).zip(&clusters).take(top) {
        rows.push(row(format!("{number}."), "", members));
        let subtopics = groups(members.iter().copied(), |nth| assignments[nth].subtopic);
        if subtopics.len() > 1 {
            rows.extend(
                subtopics.iter().take(SUBTOPICS).map(|members| row(String::new(), "  - ", members)),
            );
        }
        if subtopics.len() > SUBTOPICS {
            rows.push(more(format!(
                "  and {}",
                render::count(subtopics.len() - SUBTOPICS, "more sub-topic")
            )));
        }
    }
    page.table(
        0,
        [Column::Right, Column::Right, Column::Left, Column::Elastic, Column::Left],
        rows,
    );
    if clusters.len() > top {
        page.line(format!(
            "and {}: see --top",
            render::count(clusters.len() - top, "smaller cluster")
        ));
    }
}
