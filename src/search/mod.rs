//! Finding and counting documents. `docs/search.md` describes the query language.

mod conditions;
mod extent;
mod facets;
mod lookup;
mod matching;
mod pattern;
mod query;
mod snippet;
mod words;

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::matching::Match;
pub(crate) use self::{
    conditions::Query,
    extent::Selection,
    facets::By,
    query::{for_value, parse},
};
pub use self::{
    extent::{Among, CountUndated, Extent},
    facets::Facet,
};
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    index::Indexer,
    label,
    period::Bound,
    view::{Row, View},
};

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
    /// Only documents that have no value for any of these, as in [`CountBy`].
    pub lacking: Vec<String>,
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
            lacking: Vec::new(),
            sort: Sort::default(),
            offset: 0,
            limit: 20,
            fold: false,
        }
    }
}

impl From<Extent> for Search {
    fn from(Extent { id, since, until, query, among, .. }: Extent) -> Self {
        let Among { ids, outside, lacking } = among;
        Self { query, granule: id, since, until, ids, outside, lacking, ..Self::default() }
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
            let (selection, mut matches) = (self.select(view)?, None);
            let ranked: Box<dyn Iterator<Item = Match>> = match self.whole_branch(view, &selection)
            {
                Some(_) if self.sort != Sort::Oldest => {
                    Box::new(selection.newest_first()?.map(|(id, _)| id.into()))
                }
                _ => {
                    let all = matches.insert(selection.matches(None, true)?);
                    Box::new(self.rank(view, &selection.query, all)?)
                }
            };
            let ranked = ranked
                .unique_by(|found| if self.fold { view.original(found.id) } else { found.id });
            let page = ranked.skip(self.offset).take(self.limit).collect_vec();
            let folded = |id| {
                let copies = view.snapshot.reprints(view.original(id)).chain([view.original(id)]);
                copies
                    .filter(|copy| {
                        *copy != id && matches.as_ref().is_none_or(|all| has(all, *copy))
                    })
                    .count()
            };
            let hit = |Match { id, score, .. }| {
                let reprints = if self.fold { folded(id) } else { 0 };
                Ok(Hit { score, reprints, ..selection.query.hit(view, id)? })
            };
            let total = self.whole_branch(view, &selection);
            let total =
                total.unwrap_or_else(|| Total::of(view, matches.as_deref().unwrap_or_default()));
            Ok((page.into_iter().map(hit).collect::<Result<_>>()?, total))
        })
    }

    fn select<'a>(&'a self, view: &'a View) -> Result<Selection<'a>> {
        let (ids, outside, lacking) =
            (self.ids.clone(), self.outside.clone(), self.lacking.clone());
        let (since, until, among) = (self.since, self.until, Among { ids, outside, lacking });
        let of = Extent { id: self.granule, since, until, among, ..Extent::default() };
        let (mut selection, query) = (of.select(view)?, Query::new(view, &self.query, self.any)?);
        selection.query = if self.meaning { query.widened(view) } else { query };
        Ok(selection)
    }

    /// The total, where a granule has it already.
    fn whole_branch(&self, view: &View, selection: &Selection) -> Option<Total> {
        let top = view.snapshot.granule(selection.top).filter(|_| selection.is_branch())?;
        Some(Total { documents: top.size as usize, distinct: top.distinct as usize })
    }

    fn rank<'a>(
        &self,
        view: &View,
        query: &Query,
        matches: &'a [Match],
    ) -> Result<impl Iterator<Item = Match> + use<'a>> {
        let by_score =
            self.sort == Sort::Relevance && matches.iter().any(|found| found.score > 0.0);
        let mut adjacent = Vec::new().into_iter().peekable();
        if let Some(phrase) = query.adjacent.as_ref().filter(|_| by_score) {
            let ids = matches.iter().map(|found| found.id).collect_vec();
            adjacent = view.having(phrase, Some(&ids))?.into_iter().peekable();
        }
        let key = |(nth, found): (usize, &Match)| {
            let time = || view.snapshot.seconds(found.id);
            let rank = match self.sort {
                _ if by_score => {
                    let tier = 2 * i64::from(adjacent.next_if(|it| it.id == found.id).is_some());
                    // Positive floats order as their bits do.
                    Some(
                        (tier + i64::from(found.exact && !self.any)) << 32
                            | i64::from(found.score.to_bits()),
                    )
                }
                Sort::Oldest => time().map(|time| -time),
                _ => time(),
            };
            (rank.unwrap_or(i64::MIN), Reverse(nth as u32))
        };
        // A heap sorts only as far as it is read.
        let mut heap: BinaryHeap<_> = matches.iter().enumerate().map(key).collect();
        Ok(std::iter::from_fn(move || heap.pop()).map(|(_, nth)| matches[nth.0 as usize]))
    }
}

fn has(matches: &[Match], id: DocId) -> bool {
    matches.binary_search_by_key(&id, |found| found.id).is_ok()
}

impl Total {
    fn of(view: &View, matches: &[Match]) -> Self {
        let reprinted = matches.iter().filter_map(|found| view.snapshot.original(found.id));
        let reprinted = reprinted.collect_vec();
        let others = reprinted.iter().unique().filter(|original| !has(matches, **original)).count();
        Self { documents: matches.len(), distinct: matches.len() - reprinted.len() + others }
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
        indexer.view(|view| {
            let selection = self.0.select(view)?;
            match self.0.whole_branch(view, &selection) {
                Some(total) => Ok(total),
                None => Ok(Total::of(view, &selection.matches(None, false)?)),
            }
        })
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
                self.search.select(view)?.ids(None)?.into_iter(),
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
