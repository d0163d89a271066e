//! Hot topics: the word clusters of a window, tied to the tree.

use std::{cmp::Reverse, collections::BTreeSet};

use itertools::Itertools;

use super::{GetHot, Hot, HotTopic, SHOWN_WORDS};
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    methods::detect::{
        Points,
        word_clusters::{self, Features, WordCluster},
    },
    reports::{Trend, trend::Coverage, window::Clock},
    search::Selection,
    store::DocMeta,
    vector::{TermId, Vector},
    view::View,
};

const FEWEST_WORDS: usize = 4;
/// The documents from which a topic's words are completed.
const SAMPLES: usize = 8;
/// The documents that make a story hot with no cluster of words.
const FEWEST: usize = 4;

impl GetHot {
    pub(super) fn word_clusters(
        &self,
        view: &View,
        selection: &Selection,
        window: Clock,
    ) -> Result<Hot> {
        let recent = window.recent(&view.snapshot);
        let among = (!self.all).then(|| recent.iter().map(|(id, _)| *id).collect());
        let mut ids = selection.ids(among)?;
        let muted = view.muted(&self.reader, &ids)?;
        ids.retain(|id| muted.binary_search(id).is_err());
        let branch = &view.snapshot.with_meta(ids).collect_vec();
        let mut searched = Sample::read(view, branch, window, |age| self.all || age == Some(0))?;
        let mut before = Sample::read(view, branch, window, |age| !self.all && age == Some(1))?;
        let features = Features::new(&searched.vectors);
        for sample in [&mut searched, &mut before] {
            sample.features = sample.vectors.iter().map(|vector| features.of(vector)).collect();
        }
        let (mut topics, all) = (Vec::<HotTopic>::new(), window.coverage(recent.into_iter()));
        for Story { cluster, granule, topic, counted } in searched.stories(view) {
            if topics.len() >= self.top {
                break;
            }
            let coverage = match topic {
                Some(topic) => {
                    let members = view.snapshot.members(topic).map(|(id, _)| id).collect();
                    window.coverage(view.snapshot.with_meta(selection.ids(Some(members))?))
                }
                // Words alone cannot show that nothing came before.
                None => Coverage {
                    older: view.snapshot.document_count() - all.now,
                    ..searched.ages(&cluster).chain(before.ages(&cluster)).collect()
                },
            };
            let Some(centre) = Points::Sparse(&searched.vectors).centre(&counted) else {
                continue;
            };
            // As in the paper, a word stands for one topic, unless that leaves too few.
            let mut words = searched.words(view, &cluster, topic)?;
            // With no story behind it, a phrase or two is no topic.
            if topic.is_none() && words.len() < FEWEST_WORDS {
                continue;
            }
            let is_free = |word: &String| !topics.iter().any(|hotter| hotter.words.contains(word));
            if words.iter().filter(|word| is_free(word)).count() >= FEWEST_WORDS {
                words.retain(is_free);
            }
            words.truncate(SHOWN_WORDS);
            topics.push(HotTopic {
                words,
                documents: counted.len(),
                ids: counted.iter().map(|&nth| searched.ids[nth]).collect(),
                document: searched.ids[centre],
                headline: view.title(searched.ids[centre])?,
                granule,
                label: granule.map(|granule| view.label(granule)).transpose()?,
                labels: granule.map(|granule| view.labels(granule)).transpose()?.flatten(),
                trend: coverage.trend(all).unwrap_or(Trend::Fading),
            });
        }
        Ok(Hot { window: window.window, documents: searched.ids.len(), topics })
    }
}

/// A word cluster, and its place in the tree.
struct Story {
    cluster: WordCluster,
    granule: Option<GranuleId>,
    topic: Option<GranuleId>,
    /// Positions in the sample.
    counted: Vec<usize>,
}

/// Some documents, a column for each fact.
#[derive(Default)]
struct Sample {
    ids: Vec<DocId>,
    topics: Vec<Option<GranuleId>>,
    ages: Vec<Option<u64>>,
    vectors: Vec<Vector>,
    features: Vec<Vec<TermId>>,
}

impl Sample {
    fn read(
        view: &View,
        branch: &[(DocId, &DocMeta)],
        window: Clock,
        wanted: impl Fn(Option<u64>) -> bool,
    ) -> Result<Self> {
        let mut sample = Self::default();
        for &(id, doc) in branch.iter().filter(|(_, doc)| wanted(window.age(doc))) {
            sample.ids.push(id);
            sample.topics.push(doc.topic());
            sample.ages.push(window.age(doc));
        }
        sample.vectors = view.weigh(&sample.ids);
        Ok(sample)
    }

    /// The word clusters, one for each of the tree's topics, largest first. A story's words may
    /// fall into several clusters, so it is the topic's documents that are counted.
    fn stories(&self, view: &View) -> impl Iterator<Item = Story> {
        let members = self.topics.iter().copied().zip(0..).into_group_map();
        let mut seen = BTreeSet::new();
        let stories = word_clusters::cluster(&self.features).into_iter().map(|cluster| {
            let granule = view.home(cluster.documents.iter().map(|&nth| self.ids[nth]));
            let topic = granule.and_then(|granule| view.snapshot.topic(granule));
            let counted = topic.map_or(&cluster.documents, |_| &members[&topic]).clone();
            Story { cluster, granule, topic, counted }
        });
        // A story that shares its words with a look-alike has no cluster of its own.
        let wordless = members
            .iter()
            .filter(|(topic, held)| topic.is_some() && held.len() >= FEWEST)
            .sorted()
            .map(|(&topic, held)| Story {
                cluster: WordCluster { words: Vec::new(), documents: held.clone() },
                granule: topic,
                topic,
                counted: held.clone(),
            });
        stories
            .chain(wordless)
            .filter(|story| story.topic.is_none_or(|topic| seen.insert(topic)))
            .sorted_by_key(|story| Reverse(story.counted.len()))
    }

    /// The ages of the documents that a cluster covers.
    fn ages(&self, cluster: &WordCluster) -> impl Iterator<Item = Option<u64>> {
        let covered = self.features.iter().positions(|features| cluster.covers(features));
        covered.map(|nth| self.ages[nth])
    }

    /// A cluster's commonest words and then its story's, whole, as the documents that have most of them write them.
    fn words(
        &self,
        view: &View,
        cluster: &WordCluster,
        topic: Option<GranuleId>,
    ) -> Result<Vec<String>> {
        let terms = &cluster.words[..cluster.words.len().min(SHOWN_WORDS)];
        let held =
            |nth: &&usize| terms.iter().filter(|term| self.features[**nth].contains(term)).count();
        let samples = cluster.documents.iter().k_largest_by_key(SAMPLES, held);
        let samples = samples.map(|&nth| self.ids[nth]).collect_vec();
        let story = topic.and_then(|topic| view.snapshot.granule(topic));
        let keywords = story.into_iter().flat_map(|story| story.keywords.iter().cloned());
        let terms = terms
            .iter()
            .map(|&term| view.vocabulary.word(term).to_owned())
            .chain(keywords)
            .unique()
            .collect_vec();
        Ok(view.describe(None, &terms, &samples)?.keywords.clone())
    }
}

impl View<'_> {
    /// The lowest granule, down to a topic, that holds over half of some documents. Failing that,
    /// the top-level one that holds the most.
    fn home(&self, documents: impl ExactSizeIterator<Item = DocId>) -> Option<GranuleId> {
        let total = documents.len();
        let holders = documents.filter_map(|id| Some(self.snapshot.doc(id)?.place.granule));
        let paths = holders.flat_map(|holder| {
            self.snapshot
                .path(self.snapshot.topic(holder).unwrap_or(holder))
                .into_iter()
                .enumerate()
        });
        let rank = |&((depth, id), held): &((usize, GranuleId), usize)| {
            ((2 * held > total).then_some(depth), held, Reverse((depth, id)))
        };
        paths.counts().into_iter().max_by_key(rank).map(|((_, id), _)| id)
    }
}
