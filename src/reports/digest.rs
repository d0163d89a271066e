//! What has changed: the topics that are new, rising, steady and fading.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Trend, trend::Coverage, window::Clock};
use crate::{
    document::now,
    document::{DocId, GranuleId, Time},
    error::{Error, Result},
    index::Indexer,
    period::Bound,
    period::End,
    search::Query,
    settings::Settings,
    store::DocMeta,
    store::Hold,
    view::{Headline, Summary, View},
};

/// The name under which the store keeps the latest [`MarkRead`].
const MARK: &str = "digest";
const HEADLINES: usize = 3;

/// Asks what has changed. It changes nothing itself: see [`MarkRead`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct GetDigest {
    /// Covers what was published from this time on, against as long a time before. Without it,
    /// covers what arrived since the last digest, against as many of the latest earlier documents.
    pub since: Option<Bound>,
    /// The most topics of each trend, and the most other documents. Watched ones are never left out.
    pub limit: usize,
}

impl Default for GetDigest {
    fn default() -> Self {
        Self { since: None, limit: 10 }
    }
}

/// The answer to [`GetDigest`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Digest {
    /// The time that was asked for, or else that of the last digest, if there was one.
    pub since: Option<Time>,
    /// The documents that it covers, reprints included.
    pub documents: usize,
    /// Those with a watch word, and then the new, the rising, the steady and the fading.
    pub topics: Vec<Story>,
    /// How many lesser topics were left out.
    pub more: usize,
    /// The latest documents that are in no topic and have no watch word.
    pub others: Vec<Headline>,
    /// What to ask once it has been read, so that the next digest starts where this one ends.
    pub mark: MarkRead,
}

/// A topic in a digest.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Story {
    /// The topic; `None` for the documents that have a watch word and are in no topic.
    pub granule: Option<Summary>,
    /// How its coverage is changing.
    pub trend: Trend,
    /// Its documents that the digest covers, reprints included.
    pub documents: usize,
    /// Its documents among those that they are compared with.
    pub before: usize,
    /// The watch words that the former have.
    pub watch_words: Vec<String>,
    /// A few headlines, with reprints folded: the latest, led by any with a watch word, and the first.
    pub headlines: Vec<Headline>,
}

/// Records that a digest has been read.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MarkRead {
    /// The last document that had arrived.
    pub through: DocId,
    /// When the digest was made.
    pub time: Time,
}

impl MarkRead {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<()> {
        let bytes = serde_json::to_vec(&self).expect("an id and a time are strings");
        indexer.write(|writer| {
            writer.batch.put_blob(MARK, bytes);
            Ok(())
        })
    }
}

/// A watch word, and the documents that have it.
type Watch = (String, FxHashSet<DocId>);

/// What is known of a topic before it is chosen.
#[derive(Default)]
struct Draft {
    coverage: Coverage,
    /// The documents that are now covered, and those before, each with whether it is the former.
    recent: Vec<(bool, DocId)>,
    /// Indexes of watch words.
    watched: Vec<usize>,
}

impl GetDigest {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Digest> {
        let words = Settings::load(indexer.dir())?.watch_words;

        indexer.view_for(Hold::Page, |view| {
            let watches = words
                .into_iter()
                .map(|word| {
                    Ok((
                        word.clone(),
                        Query::new(view, &word, false)?
                            .run(view, view.snapshot.docs().map(|(id, _)| id))?
                            .iter()
                            .collect(),
                    ))
                })
                .collect::<Result<Vec<_>>>()?;
            let (last, zone) = (last_read(view)?, view.snapshot.meta.zone());
            let ages = match self.since {
                Some(_) => by_time(view, Clock::new(&view.snapshot, self.since, None)?),
                None => by_arrival(view, last.map_or(DocId(0), |mark| mark.through)),
            };
            let (drafts, others) = drafts(view, &ages, &watches);
            let (topics, more) = self.choose(
                view,
                drafts,
                ages.iter().map(|aged| Some(aged.2)).collect(),
                &watches,
            )?;
            Ok(Digest {
                since: self
                    .since
                    .map(|since| since.time(End::Since, &zone))
                    .or(last.map(|mark| mark.time)),
                documents: ages.iter().filter(|(.., age)| *age == 0).count(),
                topics,
                more,
                others: view.headlines(latest(
                    view,
                    others.into_iter().map(|id| ((), id)),
                    self.limit,
                ))?,
                mark: MarkRead {
                    through: DocId(view.snapshot.meta.last_document),
                    time: Time::in_zone(now(), &zone),
                },
            })
        })
    }
}

impl GetDigest {
    /// The topics to list, and how many are left out.
    fn choose(
        &self,
        view: &View,
        drafts: BTreeMap<Option<GranuleId>, Draft>,
        all: Coverage,
        watches: &[Watch],
    ) -> Result<(Vec<Story>, usize)> {
        let trending = drafts.into_iter().filter_map(|(id, draft)| {
            let trend = draft.coverage.trend(all)?;
            Some((draft.watched.is_empty().then_some(trend as u8), trend, id, draft))
        });
        let mut ranked = trending.collect_vec();
        ranked.sort_by_key(|(section, .., draft)| {
            (*section, Reverse(draft.coverage.now.max(draft.coverage.before)))
        });
        let sections = ranked.chunk_by(|a, b| a.0 == b.0);
        let chosen = sections.flat_map(|section| {
            section.iter().take(section[0].0.map_or(usize::MAX, |_| self.limit))
        });
        let mut stories = Vec::new();
        for (_, trend, id, Draft { coverage, recent, watched }) in chosen {
            let current = recent.iter().filter(|(now, _)| *now || coverage.now == 0);
            let keyed =
                current.map(|(_, id)| (watches.iter().any(|(_, having)| having.contains(id)), *id));
            let mut ids = latest(view, keyed, usize::MAX);
            let most = if id.is_some() { HEADLINES } else { self.limit.max(HEADLINES) };
            // The earliest stays, for it is the one that broke the news.
            if ids.len() > most {
                ids.drain(most - 1..ids.len() - 1);
            }
            stories.push(Story {
                granule: id.map(|id| view.summary(id)).transpose()?,
                trend: *trend,
                documents: coverage.now,
                before: coverage.before,
                watch_words: watched.iter().sorted().map(|nth| watches[*nth].0.clone()).collect(),
                headlines: view.headlines(ids)?,
            });
        }
        let more = ranked.len() - stories.len();
        Ok((stories, more))
    }
}

/// A document, and whether it is covered (0), compared with (1), or older.
type Aged<'a> = (DocId, &'a DocMeta, u64);

fn by_time<'a>(view: &'a View, window: Clock) -> Vec<Aged<'a>> {
    view.snapshot.docs().filter_map(|(id, doc)| Some((id, doc, window.age(doc)?))).collect()
}

/// Digests are read at uneven intervals and archives arrive all at once, so the yardstick is a
/// number of documents rather than a length of time.
fn by_arrival<'a>(view: &'a View, read: DocId) -> Vec<Aged<'a>> {
    let (mut earlier, fresh): (Vec<_>, Vec<_>) =
        view.snapshot.docs().partition(|(id, _)| *id <= read);
    earlier.sort_unstable_by_key(|(id, doc)| Reverse((doc.seconds().unwrap_or(doc.arrived), *id)));
    let arrivals = fresh.len();
    let earlier = earlier
        .into_iter()
        .enumerate()
        .map(|(nth, (id, doc))| (id, doc, if nth < arrivals { 1 } else { 2 }));
    fresh.into_iter().map(|(id, doc)| (id, doc, 0)).chain(earlier).collect()
}

/// The documents by topic, and the covered ones that have neither a topic nor a watch word.
fn drafts(
    view: &View,
    ages: &[Aged],
    watches: &[Watch],
) -> (BTreeMap<Option<GranuleId>, Draft>, Vec<DocId>) {
    let (mut drafts, mut others) = (BTreeMap::<_, Draft>::new(), Vec::new());
    for &(id, doc, age) in ages {
        let topic = view.snapshot.topic(doc.place.granule);
        let watched =
            watches.iter().positions(|(_, having)| age == 0 && having.contains(&id)).collect_vec();
        if topic.is_none() && watched.is_empty() {
            others.extend((age == 0).then_some(id));
            continue;
        }
        let draft = drafts.entry(topic).or_default();
        draft.coverage.add(Some(age), 1);
        draft.recent.extend((age <= 1).then_some((age == 0, id)));
        for word in watched {
            if !draft.watched.contains(&word) {
                draft.watched.push(word);
            }
        }
    }
    (drafts, others)
}

/// The originals of some documents, by their keys and then the latest first.
fn latest<K: Ord + Copy>(
    view: &View,
    documents: impl Iterator<Item = (K, DocId)>,
    limit: usize,
) -> Vec<DocId> {
    let docs = documents.filter_map(|(key, id)| Some((key, id, view.snapshot.doc(id)?)));
    let ranked = docs.sorted_by_key(|(key, id, doc)| Reverse((*key, doc.seconds(), *id)));
    ranked.map(|(_, id, doc)| doc.place.duplicate_of.unwrap_or(id)).unique().take(limit).collect()
}

fn last_read(view: &View) -> Result<Option<MarkRead>> {
    let mark = view.snapshot.blob(MARK)?.map(|bytes| serde_json::from_slice(&bytes));
    mark.transpose()
        .map_err(|_| Error::Damaged("the mark of the last digest cannot be read".into()))
}
