use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

#[test]
fn features_are_the_top_twenty_shared_words_or_a_share() {
    let ramp = |words: u32| (0..words).map(|term| (term, 1.0 + term as f32)).collect();
    let features = Features::new(&[ramp(30), ramp(40)]);
    assert_eq!(features.of(&ramp(5)), [4, 3, 2, 1]);
    assert_eq!(features.of(&ramp(40)), (10..30).rev().collect::<Vec<_>>());
}

#[test]
fn stories_come_largest_first_and_once() {
    let mut documents = vec![vec![10, 11, 12, 13]; 4];
    documents.extend(vec![vec![1, 2, 3, 4]; 30]);
    // Another side of the large story, and a cluster of too few words.
    documents.extend(vec![vec![1, 2, 5, 6, 7, 8]; 2]);
    documents.extend(vec![vec![20, 21]; 9]);
    let found = cluster(&documents);
    let sizes: Vec<_> = found.iter().map(|topic| topic.documents.len()).collect();
    assert_eq!(sizes, [32, 4]);
    assert_eq!(found[1].words, [10, 11, 12, 13]);
    assert!(found[1].covers(&[13, 99, 10]) && !found[1].covers(&[13, 99]));
}

#[test]
fn a_window_that_is_sampled_is_still_counted_in_full() {
    let mut documents = vec![vec![1, 2, 3, 4]; 2 * MOST_DOCUMENTS + 1];
    documents.extend(vec![vec![10, 11, 12, 13]; 101]);
    let sizes = cluster(&documents).iter().map(|topic| topic.documents.len()).collect_vec();
    assert_eq!(sizes, [2 * MOST_DOCUMENTS + 1, 101]);
}

#[test]
fn a_story_that_fills_the_window_is_found() {
    assert_eq!(cluster(&vec![vec![1, 2, 3, 4]; 3])[0].documents, [0, 1, 2]);
    assert_eq!(cluster(&[]), []);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn similarity_follows_the_formula(
        sets in prop::collection::vec(prop::collection::btree_set(0..8u32, 0..4), 1..30),
    ) {
        let index = Index::new(&sets.iter().map(|set| set.iter().copied().collect()).collect::<Vec<_>>());
        let p = |a, b| {
            sets.iter().filter(|set| set.contains(a) && set.contains(b)).count() as f32
                / index.population()
        };
        let information = |a, f| (p(a, f) / (p(a, a) * p(f, f))).ln().max(0.0);
        let pairs = similarity::similar_pairs(&index, 0.0);
        for (j, b) in index.terms.iter().enumerate() {
            for (i, a) in index.terms[..j].iter().enumerate() {
                let sum = |pick: fn(f32, f32) -> f32| -> f32 {
                    let term = |f| p(f, f) * pick(information(a, f), information(b, f));
                    index.terms.iter().map(term).sum()
                };
                let found = pairs.iter().find(|pair| (pair.0, pair.1) == (i, j));
                let error = found.map_or(0.0, |pair| pair.2) - sum(f32::min) / sum(f32::max);
                prop_assert!(error.abs() < 1e-4);
            }
        }
    }

    #[test]
    fn linkage_agrees_with_merging_the_best_pair_each_time(
        ranks in Just((0..81).collect::<Vec<i32>>()).prop_shuffle(),
        threshold in 0..60,
    ) {
        let similarity = |a: usize, b: usize| ranks[9 * a.min(b) + a.max(b)];
        let pairs = |count| (0..count).flat_map(|b| (0..b).map(move |a| (a, b)));
        let mut expected: Vec<_> = (0..9).map(|item| vec![item]).collect();
        while let Some((_, a, b)) = pairs(expected.len())
            .map(|(a, b): (usize, usize)| {
                let across = |&x| expected[b].iter().map(move |&y| similarity(x, y));
                (expected[a].iter().flat_map(across).min(), a, b)
            })
            .max()
            .filter(|best| best.0 > Some(threshold))
        {
            let gone = expected.remove(b);
            expected[a].extend(gone);
            expected[a].sort_unstable();
        }
        let above = pairs(9).filter(|&(a, b)| similarity(a, b) > threshold);
        let mut found = linkage::complete(9, above.map(|(a, b)| (a, b, similarity(a, b) as f32)).collect());
        found.sort();
        prop_assert_eq!(found, expected);
    }
}
