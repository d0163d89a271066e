//! `train`. It works on a copy of the documents and saves at the end, so filing goes on meanwhile
//! and an interruption changes nothing.

use std::{path::PathBuf, time::Instant};

use clap::{Args, Subcommand};
use serde_json::json;

use super::{
    Context, Outcome,
    render::{self, Column},
};
use crate::{
    experiments::Corpus,
    experiments::Model,
    experiments::ModelKind,
    experiments::Selection,
    methods::encode::{Progress, autoencoder, lda2vec},
};

/// The lines of progress that a long stage prints.
const REPORTS: usize = 10;

/// Train an encoder for `granule detect`, and keep it in the store
///
/// The tree needs no training. The daemon goes on filing meanwhile, and if training is interrupted
/// the earlier model stays.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule train autoencoder\n  granule train lda2vec --topics 50 --vectors glove.txt"
)]
pub struct Train {
    #[command(subcommand)]
    what: What,
}

#[derive(Subcommand)]
enum What {
    Autoencoder(Autoencoder),
    Lda2vec(Lda2Vec),
    /// Remove the trained models, and with them the words that they hold
    #[command(after_help = "Example:\n  granule train clear")]
    Clear,
}

#[derive(Args)]
struct Common {
    /// The most documents to learn from, spread evenly through the store
    #[arg(long, value_name = "N", default_value_t = 5000)]
    documents: usize,
    /// The same seed and documents give the same model
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

/// Train a stacked autoencoder, and report its error on unseen documents
#[derive(Args)]
#[command(after_help = "Example:\n  granule train autoencoder --layers 5000-500-250 --epochs 8")]
struct Autoencoder {
    /// The width of each layer, from the words to the code
    #[arg(long, value_name = "N-N-N", value_delimiter = '-', default_value = "5000-2500-1200")]
    layers: Vec<usize>,
    /// Epochs of pre-training for each layer
    #[arg(long, value_name = "N", default_value_t = autoencoder::Options::default().pretrain_epochs)]
    pretrain_epochs: usize,
    /// Epochs of fine-tuning
    #[arg(long, value_name = "N", default_value_t = autoencoder::Options::default().epochs)]
    epochs: usize,
    /// The learning rate
    #[arg(long, default_value_t = autoencoder::Options::default().rate)]
    rate: f32,
    #[command(flatten)]
    common: Common,
}

/// Train LDA2Vec, and print each topic's words
#[derive(Args)]
#[command(after_help = "Example:\n  granule train lda2vec --topics 50 --vectors glove.txt")]
struct Lda2Vec {
    /// The number of topics [default: one for each 16 documents, from 4 to 400]
    #[arg(long, value_name = "N")]
    topics: Option<usize>,
    /// Start from word vectors in the text format of word2vec or GloVe
    #[arg(long, value_name = "FILE", conflicts_with = "dimensions")]
    vectors: Option<PathBuf>,
    /// The length of a vector
    #[arg(long, value_name = "N", default_value_t = lda2vec::Options::default().dimensions)]
    dimensions: usize,
    /// The most words to learn
    #[arg(long, value_name = "N", default_value_t = lda2vec::Options::default().words)]
    words: usize,
    /// Sweeps of LDA
    #[arg(long, value_name = "N", default_value_t = lda2vec::Options::default().sweeps)]
    sweeps: usize,
    /// Epochs of skip-gram
    #[arg(long, value_name = "N", default_value_t = lda2vec::Options::default().pretrain_epochs)]
    pretrain_epochs: usize,
    /// Epochs of joint training
    #[arg(long, value_name = "N", default_value_t = lda2vec::Options::default().epochs)]
    epochs: usize,
    /// The word vectors' first learning rate
    #[arg(long, default_value_t = lda2vec::Options::default().rate)]
    rate: f32,
    /// The weight of the Dirichlet term: more gives a document fewer topics
    #[arg(long, default_value_t = lda2vec::Options::default().lambda)]
    lambda: f32,
    #[command(flatten)]
    common: Common,
}

impl Train {
    pub fn run(self, context: &Context) -> Outcome {
        match self.what {
            What::Autoencoder(command) => command.run(context),
            What::Lda2vec(command) => command.run(context),
            What::Clear => {
                context.store.discard_model(ModelKind::Autoencoder)?;
                context.store.discard_model(ModelKind::Lda2Vec)?;
                context.store.release();
                context
                    .print(&json!({}), |page, _| page.line("The store has no trained model now."))
            }
        }
    }
}

impl Common {
    fn corpus(&self, context: &Context, text: bool) -> crate::Result<Corpus> {
        let selection = Selection { sample: Some(self.documents), text, ..Selection::default() };
        let corpus = context.with_progress(|| context.store.corpus(selection))?;
        render::note(&format!("Training on {}.", render::count(corpus.entries.len(), "document")));
        Ok(corpus)
    }
}

impl Autoencoder {
    fn run(self, context: &Context) -> Outcome {
        let Self { layers, pretrain_epochs, epochs, rate, common } = self;
        let options =
            autoencoder::Options { layers, pretrain_epochs, epochs, rate, seed: common.seed };
        let (model, report) =
            common.corpus(context, false)?.train_autoencoder(&options, &mut reporter())?;
        let layers: Vec<_> = model.widths().iter().map(usize::to_string).collect();
        save(context, Model::Autoencoder(model.into()))?;
        context.print(&report, |page, report| {
            page.line(format!(
                "Saved an autoencoder of {}. Mean squared error for each input:",
                layers.join("-")
            ));
            let rows = [
                (
                    format!("on the {} trained on", render::count(report.trained, "document")),
                    report.trained_error,
                ),
                (
                    format!("on {}", render::count(report.unseen, "unseen document")),
                    report.unseen_error,
                ),
                ("of predicting the mean, on those".into(), report.mean_error),
            ];
            page.table(
                2,
                [Column::Left, Column::Right],
                rows.map(|(name, error)| [name, format!("{error:.6}")]),
            );
        })
    }
}

impl Lda2Vec {
    fn run(self, context: &Context) -> Outcome {
        let Self {
            topics,
            vectors,
            dimensions,
            words,
            sweeps,
            pretrain_epochs,
            epochs,
            rate,
            lambda,
            common,
        } = self;
        let options = lda2vec::Options {
            topics,
            dimensions,
            words,
            sweeps,
            pretrain_epochs,
            epochs,
            rate,
            lambda,
            seed: common.seed,
        };
        let (model, topics) = common.corpus(context, true)?.train_lda2vec(
            options,
            vectors.as_deref(),
            &mut reporter(),
        )?;
        save(context, Model::Lda2Vec(model.into()))?;
        context.print(&topics, |page, topics| {
            page.line(format!(
                "Saved an LDA2Vec model of {}. Their shares and words:",
                render::count(topics.len(), "topic")
            ));
            let rows = topics
                .iter()
                .map(|topic| [format!("{:.1}%", 100.0 * topic.share), topic.words.join(" · ")]);
            page.table(2, [Column::Right, Column::Elastic], rows);
        })
    }
}

fn save(context: &Context, model: Model) -> crate::Result<()> {
    let saved = context.with_progress(|| context.store.save_model(&model));
    context.store.release();
    saved
}

fn reporter() -> impl FnMut(Progress) {
    let start = Instant::now();
    move |Progress { stage, epoch, epochs, loss }| {
        if epoch == 1 || epoch == epochs || epoch % epochs.div_ceil(REPORTS) == 0 {
            render::note(&format!(
                "{:>4} s  {stage} {epoch}/{epochs}, loss {loss:.3}",
                start.elapsed().as_secs()
            ));
        }
    }
}
