//! The brief: the stories that matter most among what is new, and the subjects that are followed.

mod editor;

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::editor::Editor;
use super::{
    Among, Extent, Trend,
    ranking::{Entry, News},
    reading::Sources,
    window::Clock,
};
use crate::{
    corrections::checked_name,
    document::{DocId, GranuleId, Id, Time, now},
    error::Result,
    index::Indexer,
    language::Language,
    period::{Bound, End},
    store::{hash_of, kept},
    view::{Headline, Summary, View},
};

/// One date in this many, at either end, is not the news' own.
const STRAYS: usize = 10;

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
    /// Only some documents that were picked out.
    pub among: Among,
    /// Whose it is. Each reader has their own subjects, mutes and mark.
    pub reader: String,
    /// The most stories, the most of each subject, and the most other documents.
    pub limit: usize,
    /// What to call it.
    pub title: String,
    /// Stories, other granules and documents to leave out.
    pub without: Vec<Id>,
    /// Documents that are to be the headlines of their stories.
    pub headlines: Vec<DocId>,
    /// Headlines in this language and script are preferred.
    pub language: Option<Language>,
}

impl Default for GetDigest {
    fn default() -> Self {
        Self {
            since: None,
            until: None,
            granule: GranuleId::ROOT,
            query: String::new(),
            reader: String::new(),
            among: Among::default(),
            limit: 7,
            title: String::new(),
            without: Vec::new(),
            headlines: Vec::new(),
            language: None,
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
    /// How many of the store's documents they are compared with.
    pub compared: usize,
    /// The most important first, by how many outlets have them and how much.
    pub topics: Vec<Story>,
    /// How many lesser topics were left out.
    pub more: usize,
    /// The end of its period, if it is of one.
    pub until: Option<Time>,
    /// The title that was asked for.
    pub title: String,
    /// When its news begins, but for a few strays.
    pub first: Option<Time>,
    /// When that ends.
    pub last: Option<Time>,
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

/// A story in a digest.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Story {
    /// Its topic, or the main one if it lies in several.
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
    /// A few of its reports, led by the latest that other outlets bear out.
    pub headlines: Vec<Headline>,
    /// A whole sentence or two of the first of those.
    pub gist: Option<String>,
    /// The earliest of the reports that are covered.
    pub first: Headline,
    /// The outlet that had it first, where that is sure.
    pub first_in: Option<String>,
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
    /// What the first of those says, or says of the subject if that is not in its headline.
    pub gist: Option<String>,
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
    /// The branch and the query that it was kept to. All else stays unread.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub scope: String,
}

/// The name under which the store keeps a reader's latest [`MarkRead`].
fn mark_of(reader: &str, scope: &str) -> String {
    [format!("digest {reader}").trim_end(), scope].join("\n").trim_end().into()
}

impl MarkRead {
    pub(crate) fn run(mut self, indexer: &Indexer) -> Result<()> {
        checked_name(&self.reader)?;
        indexer.write(|writer| {
            self.through = self.through.min(DocId(writer.batch.meta.last_document));
            writer.batch.put_blob(&mark_of(&self.reader, &self.scope), kept::json(&self));
            Ok(())
        })
    }
}

impl GetDigest {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Digest> {
        indexer.view(|view| {
            let (snapshot, zone, scope) = (&view.snapshot, view.snapshot.meta.zone(), self.scope());
            let marks = [&scope, ""]
                .map(|scope| snapshot.kept::<Option<MarkRead>>(&mark_of(&self.reader, scope)));
            let last = marks.into_iter().flatten_ok().collect::<Result<Vec<_>>>()?;
            let last = last.into_iter().max_by_key(|mark| mark.through);
            let through = last.as_ref().map_or(DocId(0), |mark| mark.through);
            let period = self.since.or(self.until);
            let clock = period.map(|_| Clock::new(snapshot, self.since, self.until)).transpose()?;
            let restored = snapshot.breaks()?.since(through.0.into()).filter(|_| clock.is_none());
            let (query, among) = (self.query.clone(), self.among.clone());
            let of = Extent { id: self.granule, query, among, ..Extent::default() };
            let selection = of.select(view)?;
            let mut news = match clock {
                Some(clock) => News::of_window(view, &selection, clock)?,
                None => News::after(view, &selection, through)?,
            };
            let documents = news.covered.len();
            let times =
                news.covered.iter().filter_map(|&id| snapshot.doc(id)?.time).sorted().collect_vec();
            news.without(|ids| view.muted(&self.reader, ids))?;
            news.without(|ids| {
                Ok(ids.iter().copied().filter(|id| self.leaves_out(view, *id)).collect())
            })?;
            let editor = Editor { view, asked: &self, sources: Sources::of(view, &news.covered)? };
            let mut entries = news.ranked(&editor.sources, self.limit)?;
            let is_unwanted = |entry: &mut Entry| {
                entry.topics.iter().any(|&topic| self.without.contains(&Id::Granule(topic)))
            };
            let unwanted = entries.extract_if(.., is_unwanted).flat_map(|entry| entry.documents);
            let unwanted = unwanted.sorted().collect_vec();
            news.without(|_| Ok(unwanted.clone()))?;
            let more = entries.split_off(self.limit.min(entries.len())).len();
            let mut topics: Vec<_> =
                entries.iter().map(|entry| editor.story(entry)).try_collect()?;
            let mut subjects = Vec::new();
            for subject in view.subjects(indexer, &self.reader)? {
                let Some((query, found)) = subject.matches(view, news.covered.clone())? else {
                    continue;
                };
                for (story, entry) in topics.iter_mut().zip(&entries) {
                    let matches = entry.documents.iter().any(|id| found.binary_search(id).is_ok());
                    story.watch_words.extend(matches.then(|| subject.name.clone()));
                }
                subjects.push(editor.followed(subject, &query, &found)?);
            }
            let loose = news.covered.iter().copied().filter(|&id| topic_of(view, id).is_none());
            let others = loose.sorted_by_key(|&id| Reverse((snapshot.seconds(id), id)));
            let others = others.unique_by(|&id| view.original(id)).take(self.limit - topics.len());
            // A few strays do not date a brief.
            let strays = times.len() / STRAYS;
            Ok(Digest {
                since: clock.map(|clock| clock.window.since).or(last.map(|mark| mark.time)),
                until: clock.map(|clock| {
                    self.until.map_or(clock.window.until, |until| until.time(End::Until, &zone))
                }),
                documents,
                compared: news.yardstick(),
                title: self.title.clone(),
                first: times.get(strays).copied(),
                last: times.iter().nth_back(strays).copied(),
                others: others
                    .map(|id| Ok(view.report(id, None)?.headline))
                    .collect::<Result<_>>()?,
                topics,
                more,
                subjects,
                restored: restored.map(|time| Time::in_zone(time, &zone)),
                mark: MarkRead {
                    through: DocId(snapshot.meta.last_document),
                    time: Time::in_zone(now(), &zone),
                    reader: self.reader.clone(),
                    scope,
                },
            })
        })
    }

    /// What it is kept to. Reading such a digest leaves all else unread.
    fn scope(&self) -> String {
        let branch = (self.granule != GranuleId::ROOT).then(|| self.granule.to_string());
        let among = (!self.among.is_all()).then(|| hash_of(&self.among).to_string());
        [branch, among, Some(self.query.clone())].into_iter().flatten().join(" ").trim().into()
    }

    /// A topic goes only once it has been ranked, so that its kin go with it.
    fn leaves_out(&self, view: &View, id: DocId) -> bool {
        self.without.iter().any(|unwanted| match *unwanted {
            Id::Document(doc) => view.original(doc) == view.original(id),
            Id::Granule(top) => {
                topic_of(view, id) != Some(top)
                    && view
                        .snapshot
                        .doc(id)
                        .is_some_and(|it| view.snapshot.is_within(it.place.granule, top))
            }
        })
    }
}

fn topic_of(view: &View, id: DocId) -> Option<GranuleId> {
    view.snapshot.doc(id)?.topic()
}
