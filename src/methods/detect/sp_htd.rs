//! SP-HTD: single-pass with time similarity, sub-topics, retirement and further passes.

use std::collections::BTreeSet;

use super::{
    Points,
    points::{Centroids, best},
};
use crate::{document::DAY, vector::Vector};

/// A topic starts with a sub-topic for each of this many words.
const FIRST_SUBTOPICS: usize = 3;

/// SP-HTD's settings.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// S0: above it a document joins a topic, and below it starts one.
    pub topic_threshold: f32,
    /// S1: above it a document joins a sub-topic, and below it starts one.
    pub subtopic_threshold: f32,
    /// The gap, in days, that halves a similarity.
    pub time_unit: f32,
    /// A topic idle for more days than this is no longer compared.
    pub retire_after: f32,
    /// The most passes. They end early when no document changes its topic.
    pub passes: usize,
}

/// Where a document was filed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// Its topic. Numbers may be skipped.
    pub topic: usize,
    /// Its sub-topic, numbered across all topics.
    pub subtopic: usize,
}

/// Clusters documents that are sorted by time. `words` and `times` (in seconds) go with `points`.
/// A document with no time is not damped, and one with an empty vector has no place.
pub fn cluster(
    points: Points,
    words: &[Vector],
    times: &[Option<i64>],
    options: Options,
) -> Vec<Option<Place>> {
    let mut state = State {
        words,
        times,
        options,
        topics: Vec::new(),
        centres: Centroids::new(points),
        subtopics: Vec::new(),
        centroids: Centroids::new(points),
        places: vec![None; points.len()],
    };
    for _ in 0..options.passes {
        let mut moved = false;
        for point in points.usable() {
            let old = state.withdraw(point);
            moved |= Some(state.file(point, old).topic) != old.map(|old| old.topic);
        }
        state.drop_seeds();
        if !moved {
            break;
        }
    }
    state.places
}

#[derive(Default)]
struct Topic {
    size: usize,
    /// The dated members.
    times: BTreeSet<(i64, usize)>,
}

impl Topic {
    /// The days to the nearest member in time: on the first pass, since the last update.
    fn gap(&self, time: Option<i64>) -> f32 {
        let Some(time) = time else { return 0.0 };
        let near =
            [self.times.range(..(time, 0)).next_back(), self.times.range((time, 0)..).next()];
        let seconds = near.into_iter().flatten().map(|near| near.0.abs_diff(time)).min();
        seconds.unwrap_or(0) as f32 / DAY as f32
    }
}

struct Subtopic {
    /// The word that it was started for.
    word: Option<u32>,
    /// A topic's first document, where it stands in the centroid without being a member.
    seed: Option<usize>,
}

struct State<'a> {
    words: &'a [Vector],
    times: &'a [Option<i64>],
    options: Options,
    topics: Vec<Topic>,
    centres: Centroids<'a>,
    subtopics: Vec<Subtopic>,
    centroids: Centroids<'a>,
    places: Vec<Option<Place>>,
}

impl State<'_> {
    fn file(&mut self, point: usize, old: Option<Place>) -> Place {
        let place = match self.choose(point) {
            Some((topic, Some(subtopic))) => Place { topic, subtopic },
            Some((topic, None)) => {
                Place { topic, subtopic: self.start_subtopic(topic, None, None) }
            }
            // A document that is still alone keeps its topic.
            None => match old.filter(|old| self.topics[old.topic].size == 0) {
                Some(old) => old,
                None => self.start_topic(point),
            },
        };
        let topic = &mut self.topics[place.topic];
        topic.size += 1;
        topic.times.extend(self.times[point].map(|time| (time, point)));
        self.centres.add(place.topic, point);
        self.centroids.add(place.subtopic, point);
        *self.places[point].insert(place)
    }

    fn withdraw(&mut self, point: usize) -> Option<Place> {
        let place = self.places[point].take()?;
        let topic = &mut self.topics[place.topic];
        topic.size -= 1;
        if let Some(time) = self.times[point] {
            topic.times.remove(&(time, point));
        }
        self.centres.remove(place.topic, point);
        self.centroids.remove(place.subtopic, point);
        Some(place)
    }

    /// The topic that a document joins, and the sub-topic if one is close enough.
    fn choose(&mut self, point: usize) -> Option<(usize, Option<usize>)> {
        let Self { topics, subtopics, options, .. } = self;
        let gap = |topic: usize| topics[topic].gap(self.times[point]);
        let damp = |topic, cosine: f32| cosine / (1.0 + gap(topic) / options.time_unit);
        let live = |topic| gap(topic) <= options.retire_after;
        // Matching any one sub-topic would chain unrelated stories, so the centre decides.
        // Damping only lowers a cosine, so most need no look at the time.
        let cosines = self.centres.cosines(point, 0).into_iter();
        let cosines =
            cosines.filter(|&(topic, cosine)| cosine > options.topic_threshold && live(topic));
        let (topic, _) = best(cosines.map(|(topic, cosine)| (topic, damp(topic, cosine))))
            .filter(|&(_, similarity)| similarity > options.topic_threshold)?;

        // A topic's first sub-topics start out alike, and the weight of their words parts them.
        let weight = |subtopic: usize| {
            let mut words = self.words[point].iter();
            words.find(|word| Some(word.0) == subtopics[subtopic].word).map_or(0.0, |word| word.1)
        };
        let cosines = self.centroids.cosines(point, topic);
        let top = best(cosines.iter().copied()).map(|(_, cosine)| cosine);
        let top = top.filter(|&cosine| damp(topic, cosine) > options.subtopic_threshold);
        let tied = cosines.into_iter().filter(|&(_, cosine)| Some(cosine) == top);
        let subtopic = best(tied.map(|(subtopic, _)| (subtopic, weight(subtopic))));
        Some((topic, subtopic.map(|(subtopic, _)| subtopic)))
    }

    fn start_topic(&mut self, point: usize) -> Place {
        let topic = self.topics.len();
        self.topics.push(Topic::default());
        let mut words: Vec<_> = self.words[point].iter().collect();
        words.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut words = words.into_iter().take(FIRST_SUBTOPICS).map(|(word, _)| word);
        let subtopic = self.start_subtopic(topic, words.next(), None);
        for word in words {
            let seeded = self.start_subtopic(topic, Some(word), Some(point));
            self.centroids.add(seeded, point);
        }
        Place { topic, subtopic }
    }

    fn start_subtopic(&mut self, topic: usize, word: Option<u32>, seed: Option<usize>) -> usize {
        self.centroids.push_family(topic);
        self.subtopics.push(Subtopic { word, seed });
        self.subtopics.len() - 1
    }

    /// Leaves only members in the centroids, so that on the next pass no document meets itself.
    fn drop_seeds(&mut self) {
        for (number, subtopic) in self.subtopics.iter_mut().enumerate() {
            if let Some(seed) = subtopic.seed.take() {
                self.centroids.remove(number, seed);
            }
        }
    }
}
