use ndarray::Array2;
use proptest::{prelude::*, test_runner::RngSeed};

use super::{points::Centroids, sp_htd::Options, *};
use crate::{document::DAY, vector::Vector};

/// Unit vectors in a plane, at these angles in degrees.
fn fan(angles: &[f32]) -> Array2<f32> {
    Array2::from_shape_fn((angles.len(), 2), |(row, axis)| {
        (angles[row] - 90.0 * axis as f32).to_radians().cos()
    })
}

fn within(degrees: f32) -> f32 {
    degrees.to_radians().cos()
}

/// A letter for each document's cluster, in order of appearance, and a dot for none.
fn letters(clusters: impl IntoIterator<Item = Option<usize>>) -> String {
    let mut seen = Vec::new();
    let mut letter = |cluster| {
        if !seen.contains(&cluster) {
            seen.push(cluster);
        }
        char::from(b'a' + seen.iter().position(|&other| other == cluster).unwrap() as u8)
    };
    clusters.into_iter().map(|cluster| cluster.map_or('.', &mut letter)).collect()
}

#[test]
fn single_pass_follows_the_centroid() {
    // 40 is too far from 0, but near enough to the centroid at 14.
    let points = fan(&[0.0, 28.0, 40.0, 100.0]);
    assert_eq!(letters(single_pass::cluster(Points::Dense(&points), within(30.0))), "aaab");
    assert_eq!(Points::Dense(&points).centre(&[0, 1, 2]), Some(1));
}

#[test]
fn edge_compares_with_the_centre_document() {
    let points = fan(&[0.0, 28.0, 40.0]);
    assert_eq!(letters(edge::cluster(Points::Dense(&points), within(30.0))), "aab");
}

#[test]
fn an_edge_document_is_refiled_when_the_centre_moves_away() {
    // The centre moves from 0 to 20, which leaves -25 outside, and nearest to -50.
    let points = fan(&[0.0, -25.0, -50.0, 20.0, 22.0, 24.0, 26.0]);
    assert_eq!(letters(edge::cluster(Points::Dense(&points), within(30.0))), "abbaaaa");
}

const OPTIONS: Options = Options {
    topic_threshold: 0.7,
    subtopic_threshold: 0.95,
    time_unit: 10.0,
    retire_after: 1000.0,
    passes: 1,
};

/// The topics and the sub-topics.
fn sp_htd(angles: &[f32], days: &[Option<i64>], options: Options) -> [String; 2] {
    let times: Vec<_> = days.iter().map(|day| day.map(|day| day * DAY)).collect();
    let words = vec![Vector::default(); angles.len()];
    let places = sp_htd::cluster(Points::Dense(&fan(angles)), &words, &times, options);
    [
        letters(places.iter().map(|place| place.map(|place| place.topic))),
        letters(places.iter().map(|place| place.map(|place| place.subtopic))),
    ]
}

#[test]
fn two_thresholds_give_subtopics_and_topics() {
    assert_eq!(sp_htd(&[0.0, 5.0, 30.0, 32.0, 90.0], &[None; 5], OPTIONS), ["aaaab", "aabbc"]);
}

#[test]
fn time_since_the_last_update_damps_similarity() {
    // Four days leave 1 / 1.4 = 0.71, and five leave 0.67. An undated document is not damped.
    let days = [Some(0), Some(4), Some(8), Some(13), None];
    assert_eq!(sp_htd(&[0.0, 0.0, 0.0, 1.0, -1.0], &days, OPTIONS)[0], "aaaba");
}

#[test]
fn an_idle_topic_retires() {
    let options = Options { time_unit: 1e6, retire_after: 30.0, ..OPTIONS };
    assert_eq!(sp_htd(&[0.0; 3], &[Some(0), Some(30), Some(61)], options)[0], "aab");
}

#[test]
fn a_further_pass_mends_an_early_mistake() {
    let angles = [0.0, 40.0, -10.0, -10.0, 62.0, 60.0];
    assert_eq!(sp_htd(&angles, &[None; 6], OPTIONS)[0], "aaaabb");
    assert_eq!(sp_htd(&angles, &[None; 6], Options { passes: 3, ..OPTIONS })[0], "abaabb");
}

#[test]
fn a_topics_first_words_part_its_subtopics() {
    let words = [[1.2, 1.1, 1.0], [1.0, 1.0, 1.3], [1.3, 1.0, 1.0]]
        .map(|weights| Vector::from_iter((0..).zip(weights)));
    let places = sp_htd::cluster(Points::Sparse(&words), &words, &[None; 3], OPTIONS);
    assert_eq!(letters(places.iter().map(|place| place.map(|place| place.subtopic))), "aba");
}

fn vectors() -> impl Strategy<Value = Vec<Vector>> {
    let vector = prop::collection::btree_map(0..6u32, 0.1..1.0f32, 0..4);
    prop::collection::vec(vector.prop_map(Vector::from_iter), 1..25)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn sparse_and_dense_sums_agree(vectors in vectors()) {
        let mut rows = Array2::zeros((vectors.len(), 6));
        for (row, vector) in vectors.iter().enumerate() {
            vector.iter().for_each(|(term, weight)| rows[(row, term as usize)] = weight);
        }
        let [sparse, dense] = [Points::Sparse(&vectors), Points::Dense(&rows)].map(|points| {
            let mut sums = Centroids::new(points);
            points.usable().for_each(|point| sums.add(point % 3, point));
            points.usable().step_by(2).for_each(|point| sums.remove(point % 3, point));
            let mut cosines = [0.0; 3];
            sums.cosines(0, 0).into_iter().for_each(|(sum, cosine)| cosines[sum] = cosine);
            cosines
        });
        prop_assert!(sparse.iter().zip(dense).all(|(a, b)| (a - b).abs() < 1e-4));
    }

    #[test]
    fn every_method_files_just_the_documents_with_words(vectors in vectors(), threshold in 0.0..1.0f32) {
        let points = Points::Sparse(&vectors);
        let times: Vec<_> = (0..vectors.len() as i64).map(|day| Some(day * DAY)).collect();
        let options = Options { topic_threshold: threshold, passes: 3, ..OPTIONS };
        let places = sp_htd::cluster(points, &vectors, &times, options);
        let topics = places.iter().map(|place| place.map(|place| place.topic)).collect();
        for found in [single_pass::cluster(points, threshold), edge::cluster(points, threshold), topics] {
            for (cluster, vector) in found.iter().zip(&vectors) {
                prop_assert_eq!(cluster.is_some(), !vector.is_empty());
            }
        }
        for a in places.iter().flatten() {
            prop_assert!(places.iter().flatten().all(|b| a.subtopic != b.subtopic || a.topic == b.topic));
        }
    }
}
