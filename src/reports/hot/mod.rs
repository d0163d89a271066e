//! What is being written about most in a window.

mod word_clusters;

use serde::{Deserialize, Serialize};

use super::{Among, Extent, Trend, Window, ranking::News, reading::Sources, window::Clock};
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    index::Indexer,
    language::Language,
    period::Bound,
    search::Selection,
    tree::Granule,
    view::{Labels, View},
};

const SHOWN_WORDS: usize = 8;

/// Finds what is being written about most.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct GetHot {
    /// Only documents at or below this granule. The window is still that of the whole store.
    pub granule: GranuleId,
    /// The window's start; by default three days before its end.
    pub since: Option<Bound>,
    /// The window's end; by default the newest document.
    pub until: Option<Bound>,
    /// Only the documents that this admits, as in a [`Search`](crate::Search).
    pub query: String,
    /// Search every document. The window then serves only for the trends.
    pub all: bool,
    /// The most topics to return.
    pub top: usize,
    /// How they are found.
    pub method: HotMethod,
    /// Only some documents that were picked out.
    pub among: Among,
    /// Whose mutes count.
    pub reader: String,
    /// Headlines in this language and script are preferred.
    pub language: Option<Language>,
}

/// A way to find hot topics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum HotMethod {
    /// The stories of a digest, in its order.
    #[default]
    Stories,
    /// The published method, which clusters the words that documents feature.
    WordClusters,
}

impl Default for GetHot {
    fn default() -> Self {
        Self {
            granule: GranuleId::ROOT,
            since: None,
            until: None,
            query: String::new(),
            all: false,
            top: 10,
            method: HotMethod::default(),
            among: Among::default(),
            reader: String::new(),
            language: None,
        }
    }
}

/// The hot topics of a window.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hot {
    /// The window.
    pub window: Window,
    /// The documents that were searched.
    pub documents: usize,
    /// The topics, hottest first.
    pub topics: Vec<HotTopic>,
}

/// A story, or a cluster of words that many documents share.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HotTopic {
    /// Its commonest words, as they are written.
    pub words: Vec<String>,
    /// The number of `ids`.
    pub documents: usize,
    /// The documents that were counted, reprints included: those of its story, or if it has none,
    /// those that feature two of its words.
    pub ids: Vec<DocId>,
    /// The one that stands for them.
    pub document: DocId,
    /// That document's headline.
    pub headline: String,
    /// The topic that holds most of its documents, or else their theme; `None` at the root.
    pub granule: Option<GranuleId>,
    /// That granule's label.
    pub label: Option<String>,
    /// Its label in each language, where it has both.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<Labels>,
    /// The window against the time before it.
    pub trend: Trend,
}

impl GetHot {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Hot> {
        indexer.view(|view| {
            let clock = Clock::new(&view.snapshot, self.since, self.until)?;
            let (query, among) = (self.query.clone(), self.among.clone());
            let selection =
                Extent { id: self.granule, query, among, ..Extent::default() }.select(view)?;
            match self.method {
                HotMethod::Stories => self.stories(view, &selection, clock),
                HotMethod::WordClusters => self.word_clusters(view, &selection, clock),
            }
        })
    }

    fn stories(&self, view: &View, selection: &Selection, clock: Clock) -> Result<Hot> {
        let mut news = News::of_window(view, selection, clock)?;
        if self.all {
            news.widen()?;
        }
        let documents = news.covered.len();
        news.without(|ids| view.muted(&self.reader, ids))?;
        let (sources, mut topics) = (Sources::of(view, &news.covered)?, Vec::new());
        let entries = news.ranked(&sources, self.top)?.into_iter();
        for entry in entries.filter(|entry| self.all || entry.coverage.now > 0).take(self.top) {
            let (id, ids) = (entry.topics[0], entry.documents);
            let lead = view.telling((&ids, &sources), true, self.language)?.remove(0).headline;
            let describe = |own: &Granule| match &own.second {
                Some(second)
                    if self.language.is_some_and(|it| it.say(false, true) == second.chinese) =>
                {
                    view.describe(Some(id), &second.keywords, &second.exemplars)
                }
                _ => view.description(id, own),
            };
            let words = view.snapshot.granule(id).map(describe).transpose()?.unwrap_or_default();
            topics.push(HotTopic {
                words: words.keywords.iter().take(SHOWN_WORDS).cloned().collect(),
                documents: ids.len(),
                ids,
                document: lead.id,
                headline: lead.headline,
                granule: Some(id),
                label: Some(view.label(id)?),
                labels: view.labels(id)?,
                trend: entry.trend,
            });
        }
        Ok(Hot { window: clock.window, documents, topics })
    }
}
