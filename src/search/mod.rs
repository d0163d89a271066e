//! BM25 search over all of a document's words.

mod scores;
mod snippet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub(crate) use self::scores::Scores;
use crate::{
    document::{DocId, GranuleId},
    error::{Error, Result},
    index::Indexer,
    label,
    period::Bound,
    period::Period,
    store::DocMeta,
    text,
    vector::Vocabulary,
    view::{Row, View},
};

const K1: f32 = 1.2;
const B: f32 = 0.75;
const MAX_QUERY_BYTES: usize = 10_000;
/// A Chinese word in fewer documents than this is also looked for inside longer words.
const RARE: usize = 20;
/// How many of those stand in for it, and what a match with one is worth.
const LONGER_WORDS: usize = 50;
const LONGER_WEIGHT: f32 = 0.5;

/// Asks for the documents that best match some words.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    /// The words. A document needs only one of them, and ranks higher with more.
    pub query: String,
    /// Only documents at or below this granule.
    pub granule: GranuleId,
    /// Only documents published at or after this time.
    pub since: Option<Bound>,
    /// Only documents published at or before this time.
    pub until: Option<Bound>,
    /// The most hits to return.
    pub limit: usize,
    /// Returns one hit for a document and its reprints.
    pub fold: bool,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            query: String::new(),
            granule: GranuleId::ROOT,
            since: None,
            until: None,
            limit: 20,
            fold: false,
        }
    }
}

impl Search {
    /// A search of the whole store.
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), ..Self::default() }
    }
}

/// A document that a search found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// The document and its place.
    #[serde(flatten)]
    pub row: Row,
    /// Its BM25 score.
    pub score: f32,
    /// The passage that best matches the query.
    pub snippet: String,
    /// The label of each granule on its path.
    pub labels: Vec<String>,
    /// How many matching reprints were folded into this hit.
    pub reprints: usize,
}

impl Search {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Hit>> {
        if self.query.len() > MAX_QUERY_BYTES {
            return Err(Error::BadArgument(format!("the query is over {MAX_QUERY_BYTES} bytes")));
        }

        // Outside the snapshot, since the first Chinese query loads the dictionary.
        let terms: Vec<_> = indexer.collection()?.config.analyzer.query(&self.query);
        indexer.view_of(self.limit, |view| {
            self.rank(view, &terms)?.into_iter().map(|found| hit(view, found, &terms)).collect()
        })
    }
}

/// A document, its score, and its folded reprints.
type Ranked = (DocId, f32, usize);

impl Search {
    fn rank(&self, view: &View, terms: &[String]) -> Result<Vec<Ranked>> {
        let snapshot = &view.snapshot;
        let inside = snapshot.branch(view.resolve(self.granule)?);
        let period = Period::new(self.since, self.until)?;
        let wanted = |doc: &DocMeta| inside(doc.place.granule) && period.contains(doc.time);

        let (vocabulary, mut scores) = (view.collection.words(snapshot)?, Scores::default());
        let (total, mean_length) = (snapshot.document_count() as f32, snapshot.mean_length());
        for term in terms {
            let frequencies = frequencies(view, &vocabulary, term)?;
            let holders = frequencies.len() as f32;
            let idf = (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln();
            for (id, frequency) in frequencies {
                if let Some(doc) = snapshot.doc(id).filter(|doc| wanted(doc)) {
                    let damping = K1 * (1.0 - B + B * doc.length as f32 / mean_length);
                    scores.add(id, idf * frequency * (K1 + 1.0) / (frequency + damping));
                }
            }
        }

        let best = scores.best_first();
        if !self.fold {
            return Ok(best.take(self.limit).map(|(id, score)| (id, score, 0)).collect());
        }
        let original =
            |id: DocId| snapshot.doc(id).and_then(|doc| doc.place.duplicate_of).unwrap_or(id);
        let folded = |(id, score)| {
            let copies = snapshot.reprints(original(id)).chain([original(id)]);
            (id, score, copies.filter(|copy| *copy != id && scores.has(*copy)).count())
        };
        Ok(best.unique_by(|(id, _)| original(*id)).take(self.limit).map(folded).collect())
    }
}

/// How often each document has a term. Chinese has no spaces, so where a word is rare by itself
/// the longer words that contain it count too: 地震 finds 大地震.
pub(crate) fn frequencies(
    view: &View,
    vocabulary: &Vocabulary,
    term: &str,
) -> Result<Vec<(DocId, f32)>> {
    let postings = |id, weight: f32| {
        view.snapshot
            .postings(id)
            .map(|list| list.into_iter().map(move |(id, count)| (id, count as f32 * weight)))
    };
    let mut found = Vec::new();
    if let Some(id) = vocabulary.id(term) {
        found.extend(postings(id, 1.0)?);
    }
    if found.len() < RARE && term.chars().all(text::is_han) {
        for id in vocabulary.containing(term).take(LONGER_WORDS) {
            found.extend(postings(id, LONGER_WEIGHT)?);
        }
        found = found.into_iter().into_grouping_map().sum().into_iter().collect();
    }
    Ok(found)
}

fn hit(view: &View, (id, score, reprints): Ranked, terms: &[String]) -> Result<Hit> {
    let mut row = view.row(id, view.snapshot.text(id)?, true)?;
    let (text, title) =
        (row.text.take().unwrap_or_default(), row.title.as_deref().unwrap_or_default());
    let body = label::body(&text, title);
    let snippet = snippet::best(if body.trim().is_empty() { title } else { body }, terms);
    let labels = row.path.iter().map(|id| view.label(*id)).collect::<Result<_>>()?;
    Ok(Hit { row, score, snippet, labels, reprints })
}
