//! The brief: the stories that matter most among what is new, and the subjects that are followed.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Extent, Trend, subjects, trend::Coverage, window::Clock};
use crate::{
    document::{DocId, GranuleId, Time, now},
    error::Result,
    index::Indexer,
    label,
    period::{Bound, End},
    search::{By, Query},
    store::DocMeta,
    view::{Headline, Summary, View},
};

/// The headlines of a story, and the matches of a subject in one.
const HEADLINES: usize = 3;

/// Asks what has changed. It changes nothing itself: see [`MarkRead`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct GetDigest {
    /// With this or `until`, it covers what was published in that period, against as long a time
    /// before. Otherwise it covers what arrived since the last digest, against as many earlier documents.
    pub since: Option<Bound>,
    /// The period's end.
    pub until: Option<Bound>,
    /// Only documents at or below this granule.
    pub granule: GranuleId,
    /// Only the documents that this admits, as in a [`Search`](crate::Search).
    pub query: String,
    /// Whose last digest counts. Each reader has a mark of their own.
    pub reader: String,
    /// The most stories, the most of each subject, and the most other documents.
    pub limit: usize,
}

impl Default for GetDigest {
    fn default() -> Self {
        Self {
            since: None,
            until: None,
            granule: GranuleId::ROOT,
            query: String::new(),
            reader: String::new(),
            limit: 7,
        }
    }
}

/// The answer to [`GetDigest`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Digest {
    /// The start of its period, or else the time of the last digest, if there was one.
    pub since: Option<Time>,
    /// The documents that it covers, reprints included.
    pub documents: usize,
    /// The most important first: by reports, outlets and novelty.
    pub topics: Vec<Story>,
    /// How many lesser topics were left out.
    pub more: usize,
    /// The end of its period, if it is of one.
    pub until: Option<Time>,
    /// The subjects that are followed, with their matches.
    pub subjects: Vec<Followed>,
    /// Where there are too few stories to fill it, the latest documents that are in none.
    pub others: Vec<Headline>,
    /// What to ask once it has been read, so that the next digest starts where this one ends.
    pub mark: MarkRead,
    /// When the store was restored from a backup, if that was since the reader's last digest. Their
    /// mark is then the backup's, so they may have seen some of this.
    #[serde(default)]
    pub restored: Option<Time>,
}

/// A topic in a digest.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Story {
    /// The topic.
    pub granule: Option<Summary>,
    /// How its coverage is changing.
    pub trend: Trend,
    /// Its documents that the digest covers, reprints included.
    pub documents: usize,
    /// Its documents among those that they are compared with.
    pub before: usize,
    /// How many outlets those that are covered name.
    pub outlets: usize,
    /// The subjects that they match.
    pub watch_words: Vec<String>,
    /// Its most typical report, and then the latest, with reprints folded.
    pub headlines: Vec<Headline>,
    /// A whole sentence or two of the first of those.
    pub gist: Option<String>,
    /// The earliest of the reports that are covered.
    pub first: Headline,
}

/// A subject in a digest.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Followed {
    /// Its name.
    pub name: String,
    /// Its query.
    pub query: String,
    /// Its matches among the documents covered, reprints included.
    pub documents: usize,
    /// Those by story, the most first. A document that is in no story stands alone.
    pub stories: Vec<Mentions>,
    /// How many such were left out.
    pub more: usize,
}

/// A subject's matches in one story.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mentions {
    /// The story.
    pub granule: Option<Summary>,
    /// How many, reprints included.
    pub documents: usize,
    /// A few, led by those that match in their headline.
    pub matches: Vec<Mention>,
}

/// A document that matches a subject.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mention {
    /// The document.
    #[serde(flatten)]
    pub document: Headline,
    /// The passage that matches.
    pub snippet: String,
}

/// Records that a digest has been read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MarkRead {
    /// The last document that had arrived.
    pub through: DocId,
    /// When the digest was made.
    pub time: Time,
    /// Who read it.
    #[serde(default)]
    pub reader: String,
}

/// The name under which the store keeps a reader's latest [`MarkRead`].
fn mark_of(reader: &str) -> String {
    format!("digest {reader}").trim_end().into()
}

impl MarkRead {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<()> {
        indexer.write(|writer| {
            writer.batch.put_blob(&mark_of(&self.reader), subjects::json(&self));
            Ok(())
        })
    }
}

/// What is known of a topic before it is chosen.
#[derive(Default)]
struct Draft {
    coverage: Coverage,
    /// The documents that are covered, and those that they are compared with.
    documents: [Vec<DocId>; 2],
}

impl GetDigest {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Digest> {
        indexer.view(|view| {
            let (last, zone) =
                (view.kept::<Option<MarkRead>>(&mark_of(&self.reader))?, view.snapshot.meta.zone());
            let clock = self
                .since
                .or(self.until)
                .map(|_| Clock::new(&view.snapshot, self.since, self.until))
                .transpose()?;
            let through = last.as_ref().map_or(DocId(0), |mark| mark.through);
            let restored =
                view.snapshot.breaks()?.since(through.0.into()).filter(|_| clock.is_none());
            let ages: FxHashMap<_, _> = match clock {
                Some(clock) => {
                    let recent = clock.recent(&view.snapshot).into_iter();
                    recent.filter_map(|(id, doc)| Some((id, clock.age(doc)?))).collect()
                }
                None => by_arrival(view, through),
            };
            let all = ages.values().copied().map(Some).collect();
            let of = Extent { id: self.granule, query: self.query.clone(), ..Extent::default() };
            let (of, mut covered) = (of.select(view)?, Vec::new());
            let mut drafts = BTreeMap::<_, Draft>::new();
            for (id, doc) in view.snapshot.with_meta(of.ids(Some(ages.keys().copied().collect()))?)
            {
                let draft = drafts.entry(doc.topic()).or_default();
                draft.coverage.add(Some(ages[&id]), 1);
                draft.documents[ages[&id] as usize].push(id);
                covered.extend((ages[&id] == 0).then_some(id));
            }
            // What came earlier still matters only to a story that would otherwise be new.
            let fresh = drafts
                .iter()
                .filter_map(|(topic, draft)| topic.filter(|_| draft.coverage.before == 0));
            let earlier =
                fresh.flat_map(|topic| view.snapshot.members(topic)).filter(|(id, doc)| {
                    !ages.contains_key(id) && clock.is_none_or(|clock| clock.age(doc).is_some())
                });
            for (_, doc) in
                view.snapshot.with_meta(of.ids(Some(earlier.map(|(id, _)| id).collect()))?)
            {
                drafts.entry(doc.topic()).or_default().coverage.older += 1;
            }
            let [loose, _] = drafts.remove(&None).unwrap_or_default().documents;
            let (mut topics, more) = self.choose(view, drafts, all)?;
            let mut subjects = Vec::new();
            for subject in view.subjects(indexer)? {
                let Some((query, found)) = subject.matches(view, Some(covered.clone()))? else {
                    continue;
                };
                let (stories, more) = self.mentions(view, &query, &found)?;
                let matched: FxHashSet<_> = found.iter().map(|id| topic_of(view, *id)).collect();
                let matched = |story: &&mut Story| {
                    matched.contains(&story.granule.as_ref().map(|topic| topic.id))
                };
                topics
                    .iter_mut()
                    .filter(matched)
                    .for_each(|story| story.watch_words.push(subject.name.clone()));
                subjects.push(Followed {
                    name: subject.name,
                    query: subject.query,
                    documents: found.len(),
                    stories,
                    more,
                });
            }
            Ok(Digest {
                since: clock.map(|clock| clock.window.since).or(last.map(|mark| mark.time)),
                until: clock.map(|clock| {
                    self.until.map_or(clock.window.until, |until| until.time(End::Until, &zone))
                }),
                documents: covered.len(),
                others: view.headlines(latest(view, &loose).take(self.limit - topics.len()))?,
                topics,
                more,
                subjects,
                restored: restored.map(|time| Time::in_zone(time, &zone)),
                mark: MarkRead {
                    through: DocId(view.snapshot.meta.last_document),
                    time: Time::in_zone(now(), &zone),
                    reader: self.reader.clone(),
                },
            })
        })
    }

    /// The topics to list, and how many are left out.
    fn choose(
        &self,
        view: &View,
        drafts: BTreeMap<Option<GranuleId>, Draft>,
        all: Coverage,
    ) -> Result<(Vec<Story>, usize)> {
        let mut ranked = Vec::new();
        for (id, Draft { coverage, documents: [now, before] }) in drafts {
            let Some((id, trend)) = id.zip(coverage.trend(all)) else { continue };
            let outlets = By::Field("outlet").count(view, now.iter().copied(), usize::MAX)?;
            let outlets = outlets.iter().filter(|outlet| outlet.value.is_some()).count();
            let novelty = match trend {
                Trend::New => 1.5,
                Trend::Rising => 1.25,
                Trend::Steady => 1.0,
                Trend::Fading => 0.75,
            };
            let importance = novelty * (latest(view, &now).count() + now.len() + outlets) as f32;
            ranked.push((
                importance,
                id,
                trend,
                coverage,
                outlets,
                if now.is_empty() { before } else { now },
            ));
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (more, mut stories) = (ranked.len().saturating_sub(self.limit), Vec::new());
        for (_, id, trend, coverage, outlets, documents) in ranked.into_iter().take(self.limit) {
            let (lead, gist) = lead(view, id, &documents)?;
            let rest =
                latest(view, &documents).filter(|id| view.original(*id) != view.original(lead));
            let earliest =
                documents.iter().min_by_key(|id| (seconds(view, **id).unwrap_or(i64::MAX), **id));
            stories.push(Story {
                granule: Some(view.summary(id)?),
                trend,
                documents: coverage.now,
                before: coverage.before,
                outlets,
                watch_words: Vec::new(),
                headlines: view.headlines([lead].into_iter().chain(rest).take(HEADLINES))?,
                gist,
                first: view.headline(earliest.copied().unwrap_or(lead))?,
            });
        }
        Ok((stories, more))
    }

    fn mentions(
        &self,
        view: &View,
        query: &Query,
        found: &[DocId],
    ) -> Result<(Vec<Mentions>, usize)> {
        let story = |id: &DocId| topic_of(view, *id).ok_or(view.original(*id));
        let mut groups = Vec::new();
        for (story, ids) in found.iter().copied().into_group_map_by(story) {
            let headlined =
                latest(view, &ids).map(|id| Ok((!query.is_in_title(&view.title(id)?), id)));
            let mut ranked: Vec<_> = headlined.collect::<Result<_>>()?;
            ranked.sort_by_key(|(passing, _)| *passing);
            groups.push((ranked[0].0, Reverse(ids.len()), story, ranked));
        }
        let (more, mut stories) = (groups.len().saturating_sub(self.limit), Vec::new());
        for (_, Reverse(documents), story, ranked) in
            groups.into_iter().k_smallest(self.limit.min(found.len()))
        {
            let mention = |(_, id)| {
                let document = view.headline(id)?;
                Ok(Mention {
                    snippet: query.snippet(&document.headline, &view.document(id)?.text),
                    document,
                })
            };
            let matches = ranked.into_iter().take(HEADLINES).map(mention).collect::<Result<_>>()?;
            stories.push(Mentions {
                granule: story.ok().map(|id| view.summary(id)).transpose()?,
                documents,
                matches,
            });
        }
        Ok((stories, more))
    }
}

fn topic_of(view: &View, id: DocId) -> Option<GranuleId> {
    view.snapshot.doc(id)?.topic()
}

fn seconds(view: &View, id: DocId) -> Option<i64> {
    view.snapshot.doc(id)?.seconds()
}

/// The most typical report of the happening that most of some documents report, and its gist. One
/// that has a gist comes before one that has none.
fn lead(view: &View, topic: GranuleId, documents: &[DocId]) -> Result<(DocId, Option<String>)> {
    let holder = |id: &DocId| view.snapshot.doc(*id).map_or(topic, |doc| doc.place.granule);
    let sizes = documents.iter().map(holder).counts();
    let rank = |id: &DocId| {
        let granule = view.snapshot.granule(holder(id));
        let typical =
            granule.and_then(|granule| granule.exemplars.iter().position(|typical| typical == id));
        let size = if granule.is_some_and(|granule| granule.kind.is_event()) {
            sizes[&holder(id)]
        } else {
            1
        };
        (Reverse(size), typical.unwrap_or(usize::MAX), Reverse(*id))
    };
    let best = documents.iter().copied().k_smallest_by_key(HEADLINES, rank).collect_vec();
    for &id in &best {
        let document = view.document(id)?;
        if let Some(gist) =
            label::gist(label::body(&document.text, document.title.as_deref().unwrap_or_default()))
        {
            return Ok((id, Some(gist)));
        }
    }
    Ok((best[0], None))
}

/// The documents that have arrived since one (0), and as many of the latest before (1). Digests are read
/// at uneven intervals and archives arrive all at once, so the yardstick is not a length of time.
fn by_arrival(view: &View, read: DocId) -> FxHashMap<DocId, u64> {
    let snapshot = &view.snapshot;
    let fresh =
        snapshot.docs_from(DocId(read.0.saturating_add(1))).map(|(id, _)| (id, 0)).collect_vec();
    let when = |(id, doc): &(DocId, &DocMeta)| (doc.seconds().unwrap_or(doc.arrived), *id);
    let latest = snapshot
        .published_until(i64::MAX)
        .merge_by(snapshot.undated_docs(), |a, b| when(a) > when(b));
    let earlier = latest.filter(|(id, _)| *id <= read).map(|(id, _)| (id, 1));
    let compared = fresh.len().min(snapshot.document_count() - fresh.len());
    earlier.take(compared).chain(fresh).collect()
}

/// One of each text among some documents, the latest first, and an original before its reprints.
fn latest(view: &View, documents: &[DocId]) -> impl Iterator<Item = DocId> {
    let distinct = documents
        .iter()
        .copied()
        .sorted_by_key(|id| view.original(*id) != *id)
        .unique_by(|id| view.original(*id));
    distinct.sorted_by_key(|id| Reverse((seconds(view, *id), *id)))
}
