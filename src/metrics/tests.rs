use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::vector::Vector;

/// A character is a document's label or cluster, and a dot is no cluster.
fn score(labels: &str, clusters: &str) -> Scores {
    Scores::new(labels.chars().zip(clusters.chars().map(|c| (c != '.').then_some(c)))).unwrap()
}

#[track_caller]
fn close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
}

#[test]
fn b_cubed_and_nmi_of_a_worked_case() {
    let scores = score("aaabb", "11222");
    // By document: precision 1, 1, 1/3, 2/3, 2/3 and recall 2/3, 2/3, 1/3, 1, 1.
    close(scores.b_cubed.precision, 11.0 / 15.0);
    close(scores.b_cubed.recall, 11.0 / 15.0);
    // I = 0.8 ln(5/3) + 0.2 ln(5/9) = 0.291103, and both entropies are 0.673012.
    close(scores.nmi, 0.432538);
    assert_eq!(scores.detection, None);
}

#[test]
fn a_document_in_no_cluster_is_a_cluster_of_its_own() {
    let scores = score("aaaa", "11..");
    assert_eq!((scores.clusters, scores.alone), (1, 2));
    close(scores.b_cubed.precision, 1.0);
    close(scores.b_cubed.recall, 0.375);
    close(scores.b_cubed.f1, 6.0 / 11.0);
}

#[test]
fn nmi_at_its_ends() {
    close(score("aabb", "1212").nmi, 0.0);
    close(score("aaa", "111").nmi, 1.0);
    assert_eq!(Scores::new::<u8, u8>([]), None);
}

#[test]
fn detection_of_a_worked_case() {
    // a: 6 of its 8 in a cluster of 7. b: its cluster of 4 is too small, which leaves 1 of 5
    // in that cluster of 7. c: in no cluster of five. d: too small to look for.
    let found = score("aaaaaaaabbbbbcccccdd", "111111..122223334455").detection.unwrap();
    assert_eq!(found.events, 3);
    close(found.precision, (6.0 / 7.0 + 1.0 / 7.0) / 3.0);
    close(found.recall, (0.75 + 0.2) / 3.0);
    close(found.f, (0.8 + 1.0 / 6.0) / 3.0);
    close(found.miss, 2.05 / 3.0);
    close(found.false_alarm, (1.0 / 12.0 + 6.0 / 15.0) / 3.0);
    // (0.02 x 0.683333 + 0.098 x 0.161111) / 0.02
    close(found.cost, 1.472778);
}

#[test]
fn detecting_nothing_costs_one_and_everything_nothing() {
    close(score("aaaaabbbbb", "..........").detection.unwrap().cost, 1.0);
    close(score("aaaaabbbbbc", "11111222223").detection.unwrap().cost, 0.0);
}

#[test]
fn j_of_a_worked_case() {
    let [x, y, none] =
        [&[(0, 1.0)][..], &[(1, 1.0)], &[]].map(|terms| Vector::from_iter(terms.to_vec()));
    // The first centroid is at 45 degrees to its two members and to the second centroid.
    let found = Separation::new([vec![&x, &y], vec![&x, &none], vec![&none]]).unwrap();
    assert_eq!(found.leaves, 2);
    close(found.within, 0.146447);
    close(found.between, 0.292893);
    close(found.j, 0.573223);
    assert_eq!(Separation::new([[&none]]), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn b_cubed_agrees_with_counting_pairs(rows in prop::collection::vec((0..4, 0..6), 1..40)) {
        let (mut precision, mut recall) = (0.0, 0.0);
        for row in &rows {
            let both = rows.iter().filter(|other| *other == row).count() as f64;
            precision += both / rows.iter().filter(|other| other.1 == row.1).count() as f64;
            recall += both / rows.iter().filter(|other| other.0 == row.0).count() as f64;
        }
        let found = Scores::new(rows.iter().map(|row| (row.0, Some(row.1)))).unwrap().b_cubed;
        close(found.precision, precision / rows.len() as f64);
        close(found.recall, recall / rows.len() as f64);
    }
}
