//! The brief: the stories that matter most among what is new, and the subjects that are followed.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Extent, Trend, subjects, trend::Coverage, window::Clock};
use crate::{
    document::{DocId, GranuleId, Time, now},
    error::Result,
    index::Indexer,
    label,
    period::{Bound, End},
    search::Query,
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

/// A document, and whether it is covered (0), compared with (1), or older.
type Aged<'a> = (DocId, &'a DocMeta, u64);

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
            let mut ages = match clock {
                Some(clock) => view
                    .snapshot
                    .docs()
                    .filter_map(|(id, doc)| Some((id, doc, clock.age(doc)?)))
                    .collect(),
                None => by_arrival(view, through),
            };
            let all = ages.iter().map(|aged| Some(aged.2)).collect();
            let of = Extent { id: self.granule, query: self.query.clone(), ..Extent::default() };
            let admitted: FxHashSet<_> = of.at_any_time(view)?.map(|(id, _)| id).collect();
            ages.retain(|aged| admitted.contains(&aged.0));
            let covered: FxHashSet<_> =
                ages.iter().filter(|aged| aged.2 == 0).map(|aged| aged.0).collect();

            let mut drafts = BTreeMap::<_, Draft>::new();
            for (id, doc, age) in ages {
                let draft = drafts.entry(view.snapshot.topic(doc.place.granule)).or_default();
                draft.coverage.add(Some(age), 1);
                draft
                    .documents
                    .get_mut(age as usize)
                    .into_iter()
                    .for_each(|documents| documents.push(id));
            }
            let [loose, _] = drafts.remove(&None).unwrap_or_default().documents;
            let (mut topics, more) = self.choose(view, drafts, all)?;
            let mut subjects = Vec::new();
            for subject in view.subjects(indexer)? {
                let Some((query, mut found)) = subject.matches(view)? else { continue };
                found.retain(|id| covered.contains(id));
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
            let outlets: FxHashSet<_> = now
                .iter()
                .map(|id| Ok(view.snapshot.text(*id)?.details.outlet))
                .collect::<Result<_>>()?;
            let outlets = outlets.iter().flatten().count();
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
    view.snapshot.topic(view.snapshot.doc(id)?.place.granule)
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

/// One of each text among some documents, the latest first, and an original before its reprints.
fn latest(view: &View, documents: &[DocId]) -> impl Iterator<Item = DocId> {
    let distinct = documents
        .iter()
        .copied()
        .sorted_by_key(|id| view.original(*id) != *id)
        .unique_by(|id| view.original(*id));
    distinct.sorted_by_key(|id| Reverse((seconds(view, *id), *id)))
}
