//! Which stories matter most among some documents. The digest and `hot` both ask here.

use std::{cell::OnceCell, cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Trend, reading::Sources, trend::Coverage, window::Clock};
use crate::{
    document::{DAY, DocId, GranuleId},
    error::Result,
    search::Selection,
    store::DocMeta,
    vector::Vector,
    view::View,
};

/// The broadest topics, which are compared with each other.
const CONTENDERS: usize = 80;
/// The cosine of two topics' reports from which they are one story. They must share one of their main words too.
const KIN: f32 = 0.15;
/// The same where one has just begun, and the word is no name. A look-alike must not hide it.
const KIN_IF_NEW: f32 = 0.27;
const MAIN_WORDS: usize = 10;
/// What is left of the cosine of two stories that name other people and places.
const LOOK_ALIKE: f32 = 0.2;
/// What the instalments of a series count for.
const SERIES: f32 = 0.3;
/// A story is not new if so many reports in the month before, and not of its last day or two, are like it.
const FORERUNNERS: usize = 3;
const MEMORY: i64 = 30 * DAY;
const BREAKING: i64 = 3 * DAY / 2;
/// The cosine for that, which grows with the root of its reports up to the second. A few reports
/// are often a strand of an old story, and many at once are seldom.
const LIKE: f32 = 0.13;
const MOST_LIKE: f32 = 0.35;
/// The earlier reports whose words are looked up, and those of them that are compared.
const REMEMBERED: usize = 50_000;
const CANDIDATES: usize = 16;

/// The documents of the news, and those that they are compared with.
pub(super) struct News<'a> {
    view: &'a View<'a>,
    selection: &'a Selection<'a>,
    clock: Option<Clock>,
    /// 0 for the news and 1 for the others, among all the store's.
    ages: FxHashMap<DocId, u64>,
    all: Coverage,
    /// Those that are selected, in order of id.
    pub covered: Vec<DocId>,
    compared: Vec<DocId>,
    is_widened: bool,
    past: OnceCell<Vec<DocId>>,
}

/// One story of the news.
pub(super) struct Entry {
    /// The broadest first.
    pub topics: Vec<GranuleId>,
    /// Its part of the news, or where it has none, of what that is compared with.
    pub documents: Vec<DocId>,
    pub coverage: Coverage,
    pub trend: Trend,
    breadth: f32,
}

impl<'a> News<'a> {
    /// What was published in a window, against as long a time before.
    pub fn of_window(view: &'a View, selection: &'a Selection, clock: Clock) -> Result<Self> {
        let recent = clock.recent(&view.snapshot).into_iter();
        let ages = recent.filter_map(|(id, doc)| Some((id, clock.age(doc)?)));
        Self::new(view, selection, Some(clock), ages.collect())
    }

    /// What has arrived since a document, against as many of the latest before. Digests are read at
    /// uneven intervals and archives arrive all at once, so the yardstick is not a length of time.
    pub fn after(view: &'a View, selection: &'a Selection, read: DocId) -> Result<Self> {
        let snapshot = &view.snapshot;
        let fresh = snapshot.docs_from(DocId(read.0.saturating_add(1))).map(|(id, _)| (id, 0));
        let fresh = fresh.collect_vec();
        let when = |(id, doc): &(DocId, &DocMeta)| (doc.seconds().unwrap_or(doc.arrived), *id);
        let dated = snapshot.published_until(i64::MAX);
        let latest = dated.merge_by(snapshot.undated_docs(), |a, b| when(a) > when(b));
        let earlier = latest.filter(|(id, _)| *id <= read).map(|(id, _)| (id, 1));
        let compared = fresh.len().min(snapshot.document_count() - fresh.len());
        Self::new(view, selection, None, earlier.take(compared).chain(fresh).collect())
    }

    fn new(
        view: &'a View,
        selection: &'a Selection,
        clock: Option<Clock>,
        ages: FxHashMap<DocId, u64>,
    ) -> Result<Self> {
        let selected = selection.ids(Some(ages.keys().copied().collect()))?;
        let (covered, compared) = selected.into_iter().partition(|id| ages[id] == 0);
        let all = ages.values().copied().map(Some).collect();
        Ok(Self {
            view,
            selection,
            clock,
            ages,
            all,
            covered,
            compared,
            is_widened: false,
            past: OnceCell::new(),
        })
    }

    /// Takes in every document. The window then serves only for the trends, which do not count in the order.
    pub fn widen(&mut self) -> Result<()> {
        (self.covered, self.compared, self.is_widened) =
            (self.selection.ids(None)?, Vec::new(), true);
        Ok(())
    }

    /// How many of the store's documents it is compared with.
    pub fn yardstick(&self) -> usize {
        self.all.before
    }

    /// Leaves out some documents, which are in order of id.
    pub fn without(&mut self, unwanted: impl Fn(&[DocId]) -> Result<Vec<DocId>>) -> Result<()> {
        for documents in [&mut self.covered, &mut self.compared] {
            let unwanted = unwanted(documents)?;
            documents.retain(|id| unwanted.binary_search(id).is_err());
        }
        Ok(())
    }

    /// Its stories, the most important first. Only so many are `wanted` with their true trend.
    pub fn ranked(&self, sources: &Sources, wanted: usize) -> Result<Vec<Entry>> {
        let mut topics = BTreeMap::<GranuleId, [Vec<DocId>; 2]>::new();
        for (part, documents) in [&self.covered, &self.compared].into_iter().enumerate() {
            for (id, doc) in self.view.snapshot.with_meta(documents.iter().copied()) {
                doc.topic().inspect(|&topic| topics.entry(topic).or_default()[part].push(id));
            }
        }
        let entry = |(topic, [now, before]): (GranuleId, [Vec<DocId>; 2])| {
            let ages = now.iter().chain(&before).map(|id| self.ages.get(id).copied());
            let coverage = Coverage { older: 1, ..ages.collect() };
            let trend = coverage.trend(self.all).or((!now.is_empty()).then_some(Trend::Fading))?;
            let (breadth, documents) =
                (sources.breadth(&now), if now.is_empty() { before } else { now });
            Some(Entry { topics: vec![topic], documents, coverage, trend, breadth })
        };
        let mut entries = Vec::from_iter(topics.into_iter().filter_map(entry));
        entries.sort_by(|a, b| b.breadth.total_cmp(&a.breadth));
        for entry in entries.iter_mut().take(wanted.saturating_add(CONTENDERS)) {
            if self.is_new(entry)? {
                entry.trend = Trend::New;
            }
        }
        let rest =
            entries.split_off(entries.partition_point(|it| it.breadth > 0.0).min(CONTENDERS));
        entries = self.with_kin_joined(entries, sources)?;
        for entry in &mut entries {
            if self.view.is_series(&entry.documents)? {
                entry.breadth *= SERIES;
            }
        }
        entries.sort_by(|a, b| b.breadth.total_cmp(&a.breadth));
        entries.extend(rest);
        if !self.is_widened {
            entries.sort_by(|a, b| b.importance().total_cmp(&a.importance()));
        }
        Ok(entries)
    }

    /// A story may lie in several topics for a while, and is still one piece of news.
    fn with_kin_joined(&self, entries: Vec<Entry>, sources: &Sources) -> Result<Vec<Entry>> {
        let mut stories = Vec::<(Entry, Vec<(Vector, bool)>)>::new();
        for entry in entries {
            let (mean, constrained) =
                (self.view.mean(&entry.documents)?, self.is_set_apart(&entry));
            let is_new = entry.trend == Trend::New;
            let is_kin = |(other, other_is_new): &(Vector, bool)| {
                let cosine = self.likeness(other, &mean, KIN);
                let is_enough = |term| {
                    cosine >= KIN_IF_NEW
                        || !(is_new || *other_is_new)
                        || self.view.vocabulary.usage(term).is_name()
                };
                cosine >= KIN
                    && main_words(other)
                        .any(|a| main_words(&mean).any(|b| a.0 == b.0 && is_enough(a.0)))
            };
            let kin = stories.iter_mut().find(|(story, means)| {
                !(constrained && self.is_set_apart(story)) && means.iter().any(is_kin)
            });
            let Some((story, means)) = kin else {
                stories.push((entry, vec![(mean, is_new)]));
                continue;
            };
            means.push((mean, is_new));
            story.topics.extend(entry.topics);
            story.documents =
                itertools::merge(&story.documents, &entry.documents).copied().collect();
            story.coverage.now += entry.coverage.now;
            story.coverage.before += entry.coverage.before;
            story.breadth = sources.breadth(&story.documents);
            if story.trend != Trend::New || story.coverage.before > 1 {
                story.trend = story.coverage.trend(self.all).unwrap_or(Trend::Steady);
            }
        }
        Ok(stories.into_iter().map(|(story, _)| story).collect())
    }

    /// The cosine, or less for look-alikes: each has a main name, of which the other says little.
    /// That is looked into only from a cosine of `least`.
    fn likeness(&self, a: &Vector, b: &Vector, least: f32) -> f32 {
        let are_foreign = |own: &Vector, other: &Vector| {
            let theirs = other.units().k_largest_by_key(3 * MAIN_WORDS, |it| it.1).collect_vec();
            let name = main_words(own).find(|it| self.view.vocabulary.usage(it.0).is_name());
            name.is_some_and(|name| theirs.iter().all(|it| it.0 != name.0))
        };
        match a.dot(b) {
            cosine if cosine >= least && are_foreign(a, b) && are_foreign(b, a) => {
                cosine * LOOK_ALIKE
            }
            cosine => cosine,
        }
    }

    /// Whether a person has named or pinned it. Two such topics are two stories.
    fn is_set_apart(&self, entry: &Entry) -> bool {
        self.view.snapshot.granule(entry.topics[0]).is_some_and(|topic| topic.is_wanted())
    }

    /// Whether nothing came before it, in its own topics or elsewhere.
    fn is_new(&self, entry: &Entry) -> Result<bool> {
        let snapshot = &self.view.snapshot;
        // The last digest had no story to show for one report.
        let unseen = usize::from(self.clock.is_none() && entry.coverage.now > 1);
        if entry.coverage.now == 0 || entry.coverage.before > unseen {
            return Ok(false);
        }
        let members = entry.topics.iter().flat_map(|&topic| snapshot.members(topic));
        let earlier = members.filter(|(id, doc)| {
            self.ages.get(id) != Some(&0) && self.clock.is_none_or(|clock| clock.age(doc).is_some())
        });
        if self.selection.ids(Some(earlier.map(|(id, _)| id).collect()))?.len() > unseen {
            return Ok(false);
        }
        let start = entry.documents.iter().filter_map(|&id| snapshot.seconds(id)).min();
        start.map_or(Ok(true), |start| Ok(!self.has_forerunners(entry, start)?))
    }

    /// The documents of the month before the news, in order of id.
    fn past(&self) -> Vec<DocId> {
        let snapshot = &self.view.snapshot;
        let times = self
            .covered
            .iter()
            .filter_map(|&id| snapshot.seconds(id))
            .sorted_unstable()
            .collect_vec();
        let middle = times.get(times.len() / 2).copied().unwrap_or_default();
        let month = snapshot
            .published_until(middle)
            .take_while(|(_, doc)| doc.seconds() > Some(middle - MEMORY));
        let earlier = month.map(|(id, _)| id).filter(|id| self.ages.get(id) != Some(&0));
        earlier.take(REMEMBERED).sorted_unstable().collect()
    }

    fn has_forerunners(&self, entry: &Entry, start: i64) -> Result<bool> {
        let (view, mean) = (self.view, self.view.mean(&entry.documents)?);
        let (past, mut shared) =
            (self.past.get_or_init(|| self.past()), FxHashMap::<DocId, u32>::default());
        for (term, units) in main_words(&mean) {
            let holders = view.frequencies(view.vocabulary.word(term), Some(past))?;
            holders.for_each(|(id, _)| *shared.entry(id).or_default() += units * units);
        }
        let is_earlier = |id| view.snapshot.seconds(id).is_some_and(|time| start - time > BREAKING);
        let earlier = shared.into_iter().filter(|&(id, _)| is_earlier(id));
        let like = (LIKE * (entry.documents.len() as f32).sqrt()).min(MOST_LIKE);
        let likeliest = earlier.k_largest_by_key(CANDIDATES, |&(id, weight)| (weight, id));
        let alike = likeliest
            .map(|(id, _)| Ok(usize::from(self.likeness(&view.vector(id)?, &mean, like) >= like)));
        Ok(alike.sum::<Result<usize>>()? >= FORERUNNERS)
    }
}

fn main_words(vector: &Vector) -> impl Iterator<Item = (u32, u32)> {
    vector.units().k_largest_by_key(MAIN_WORDS, |&(term, units)| (units, Reverse(term)))
}

impl Entry {
    /// A routine series is as steady one day as the next.
    fn importance(&self) -> f32 {
        let novelty = match self.trend {
            Trend::New => 1.5,
            Trend::Rising => 1.25,
            Trend::Steady => 1.0,
            Trend::Fading => 0.75,
        };
        novelty * self.breadth
    }
}
