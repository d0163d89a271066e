//! Finding and counting documents. `docs/search.md` describes the query language.

mod candidates;
mod facets;
mod matching;
mod pattern;
mod query;
mod scores;
mod snippet;

use std::{cmp::Reverse, ops::Range};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::facets::Facet;
use self::matching::Matches;
pub(crate) use self::{facets::By, matching::Query, query::for_value, scores::Scores};
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    index::Indexer,
    label,
    period::{Bound, Period},
    view::{Row, View},
};

/// The best hits that are read, to see whether they have the query's words side by side.
const READ_FOR_ADJACENCY: usize = 150;

/// Asks for the documents that a query admits.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    /// Words, phrases, `AND`, `OR`, `NOT`, brackets and fields. An empty one admits every document.
    pub query: String,
    /// A document needs only one of the words, and ranks higher with more.
    pub any: bool,
    /// A word also finds its synonyms and its translations.
    pub meaning: bool,
    /// Only documents at or below this granule.
    pub granule: GranuleId,
    /// Only documents published at or after this time.
    pub since: Option<Bound>,
    /// Only documents published at or before this time.
    pub until: Option<Bound>,
    /// Only these documents.
    pub ids: Option<Vec<DocId>>,
    /// No documents at or below these granules.
    pub outside: Vec<GranuleId>,
    /// The order of the hits.
    pub sort: Sort,
    /// The hits to pass over.
    pub offset: usize,
    /// The most hits to return.
    pub limit: usize,
    /// Returns one hit for a document and its reprints.
    pub fold: bool,
}

/// An order of hits. Documents with no date come last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    /// The best match first; with no words, the newest.
    #[default]
    Relevance,
    /// The latest first.
    Newest,
    /// The earliest first.
    Oldest,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            query: String::new(),
            any: false,
            meaning: false,
            granule: GranuleId::ROOT,
            since: None,
            until: None,
            ids: None,
            outside: Vec::new(),
            sort: Sort::default(),
            offset: 0,
            limit: 20,
            fold: false,
        }
    }
}

/// A document that a search found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// The document and its place.
    #[serde(flatten)]
    pub row: Row,
    /// Its BM25 score. Words side by side rank first whatever it is, and then whole words.
    pub score: f32,
    /// The passage that best matches the query.
    pub snippet: String,
    /// The bytes of the title that matched.
    pub title_marks: Vec<Range<usize>>,
    /// The bytes of the snippet that matched.
    pub snippet_marks: Vec<Range<usize>>,
    /// The label of each granule on its path.
    pub labels: Vec<String>,
    /// How many matching reprints were folded into this hit.
    pub reprints: usize,
}

/// Asks how many documents a search admits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Count(pub Search);

/// The answer to [`Count`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Total {
    /// With reprints.
    pub documents: usize,
    /// A document and its reprints count once.
    pub distinct: usize,
}

/// Asks for a search's hits together with their total, which is quicker than asking for each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SearchWithTotal(pub Search);

/// Asks for the documents that a search admits, counted by something. The search's `limit` is the
/// most values to return.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CountBy {
    /// The documents.
    #[serde(flatten)]
    pub search: Search,
    /// A field, `topic`, `theme`, `day`, `week` or `month`.
    pub by: String,
}

/// Asks for the names of the fields that a query may use.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GetFields {}

impl Search {
    /// A search of the whole store.
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), ..Self::default() }
    }

    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Hit>> {
        Ok(self.with_total(indexer)?.0)
    }

    fn with_total(self, indexer: &Indexer) -> Result<(Vec<Hit>, Total)> {
        indexer.view(|view| {
            let (query, matches) = self.matches(view)?;
            let copies = |id| view.snapshot.reprints(view.original(id)).chain([view.original(id)]);
            let folded =
                |id| copies(id).filter(|copy| *copy != id && matches.ids[copy.index()]).count();
            let ranked = self.rank(view, &query, &matches)?;
            let ranked = ranked.unique_by(|&id| if self.fold { view.original(id) } else { id });
            let page = ranked.skip(self.offset).take(self.limit);
            let hits = page.map(|id| {
                Ok(Hit {
                    score: matches.scores.of(id),
                    reprints: if self.fold { folded(id) } else { 0 },
                    ..query.hit(view, id)?
                })
            });
            Ok((hits.collect::<Result<_>>()?, matches.total(view)))
        })
    }

    fn matches(&self, view: &View) -> Result<(Query, Matches)> {
        let (top, period) = (view.resolve(self.granule)?, Period::new(self.since, self.until)?);
        let named: Option<rustc_hash::FxHashSet<_>> =
            self.ids.as_ref().map(|ids| ids.iter().collect());
        let within = view.snapshot.members(top).filter(|(id, doc)| {
            !self.outside.iter().any(|top| view.snapshot.is_within(doc.place.granule, *top))
                && period.contains(doc.time)
                && named.as_ref().is_none_or(|named| named.contains(id))
        });
        let query = Query::new(view, &self.query, self.any)?;
        let query = if self.meaning { query.widened(&view.vocabulary) } else { query };
        let matches = query.run(view, within.map(|(id, _)| id))?;
        Ok((query, matches))
    }

    fn rank(
        &self,
        view: &View,
        query: &Query,
        matches: &Matches,
    ) -> Result<impl Iterator<Item = DocId> + use<>> {
        let tier = matches.iter().map(|id| matches.scores.of(id)).fold(0.0, f32::max);
        let mut scores = Scores::default();
        for id in matches.iter() {
            let whole = !self.any && !matches.inside[id.index()];
            scores.add(id, matches.scores.of(id) + if whole { tier } else { 0.0 });
        }
        if let Some(phrase) = query.adjacent.as_ref().filter(|_| self.sort == Sort::Relevance) {
            let best = scores.best_first().take(READ_FOR_ADJACENCY).map(|(id, _)| id.index());
            for (id, _) in matching::count_in(view, &best.collect(), |packed| {
                matching::frequency(phrase, packed)
            })? {
                scores.add(id, 2.0 * tier);
            }
        }
        let key = |(id, score): (DocId, f32)| {
            let time = view.snapshot.doc(id).and_then(|doc| doc.seconds());
            let rank = match self.sort {
                // Positive floats order as their bits do.
                Sort::Relevance if tier > 0.0 => Some(score.to_bits().into()),
                Sort::Oldest => time.map(|time| -time),
                _ => time,
            };
            (rank, Reverse(id))
        };
        // A heap sorts only as far as it is read.
        let mut heap: std::collections::BinaryHeap<_> = scores.iter().map(key).collect();
        Ok(std::iter::from_fn(move || heap.pop()).map(|(_, id)| id.0))
    }
}

impl Matches {
    fn total(&self, view: &View) -> Total {
        let originals: fixedbitset::FixedBitSet =
            self.iter().map(|id| view.original(id).index()).collect();
        Total { documents: self.ids.count_ones(..), distinct: originals.count_ones(..) }
    }

    /// In order of id.
    pub(crate) fn iter(&self) -> impl Iterator<Item = DocId> {
        self.ids.ones().map(|id| DocId(id as u32))
    }
}

impl Query {
    /// The passage of a document that best matches.
    pub(crate) fn snippet(&self, title: &str, text: &str) -> String {
        let body = label::body(text, title);
        snippet::best(if body.trim().is_empty() { title } else { body }, &self.patterns(false))
    }

    fn hit(&self, view: &View, id: DocId) -> Result<Hit> {
        let mut row = view.row(id, view.snapshot.text(id)?, true)?;
        let (text, title) =
            (row.text.take().unwrap_or_default(), row.title.as_deref().unwrap_or_default());
        let snippet = self.snippet(title, &text);
        Ok(Hit {
            title_marks: snippet::marks(title, &self.patterns(true)),
            snippet_marks: snippet::marks(&snippet, &self.patterns(false)),
            labels: row.path.iter().map(|id| view.label(*id)).try_collect()?,
            row,
            snippet,
            score: 0.0,
            reprints: 0,
        })
    }
}

impl Count {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Total> {
        indexer.view(|view| Ok(self.0.matches(view)?.1.total(view)))
    }
}

impl SearchWithTotal {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<(Vec<Hit>, Total)> {
        self.0.with_total(indexer)
    }
}

impl CountBy {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Facet>> {
        indexer.view(|view| {
            By::new(view, &self.by)?.count(
                view,
                self.search.matches(view)?.1.iter(),
                self.search.limit,
            )
        })
    }
}

impl GetFields {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<String>> {
        indexer.view(|view| Ok(view.fields()))
    }
}

#[cfg(test)]
mod tests;
