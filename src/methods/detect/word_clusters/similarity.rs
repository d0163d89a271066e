//! Two words are alike when their mutual information with every word is alike.

use rayon::prelude::*;

use super::Index;

/// The pairs of words whose similarity is above a positive threshold, each once.
pub fn similar_pairs(index: &Index, threshold: f32) -> Vec<(usize, usize, f32)> {
    let words = index.terms.len();
    let information: Vec<_> = (0..words).into_par_iter().map(|a| information(index, a)).collect();
    // p(f), but for a factor that cancels.
    let chance = |word: usize| index.postings[word].len() as f32;
    let total = |row: &Vec<(usize, f32)>| row.iter().map(|&(f, value)| chance(f) * value).sum();
    let totals: Vec<f32> = information.iter().map(total).collect();

    let pairs = (0..words).into_par_iter().flat_map_iter(|a| {
        let mut least = vec![0.0; a];
        for &(f, with_a) in &information[a] {
            let chance = chance(f);
            // I is symmetric, so f's row holds every other word's value with f.
            for &(b, with_b) in information[f].iter().take_while(|&&(b, _)| b < a) {
                least[b] += chance * with_a.min(with_b);
            }
        }
        // The minima and the maxima add up to the two totals.
        let totals = &totals;
        let similarity = move |(b, least)| (b, a, least / (totals[a] + totals[b] - least));
        least.into_iter().enumerate().map(similarity).filter(move |pair| pair.2 > threshold)
    });
    pairs.collect()
}

/// A word's positive pointwise mutual information with each word, in order.
fn information(index: &Index, word: usize) -> Vec<(usize, f32)> {
    let mut together = vec![0u32; index.terms.len()];
    for &document in &index.postings[word] {
        index.documents[document].iter().for_each(|&other| together[other] += 1);
    }
    let met = together.into_iter().enumerate().filter(|&(_, count)| count > 0);
    let values = met.map(|(other, count)| {
        let apart = (index.postings[word].len() * index.postings[other].len()) as f32;
        (other, (count as f32 * index.population() / apart).ln())
    });
    values.filter(|&(_, value)| value > 0.0).collect()
}
