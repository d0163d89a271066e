//! A small sketch of a text, from which near-copies can be told.

use serde::{Deserialize, Serialize};

/// Words in a shingle. Long shingles make the scattered changes of a filled-in template cost
/// far more than a byline, which changes only one end.
const SHINGLE: usize = 6;
/// The words at each end in which a figure may be part of a byline.
const BYLINE: usize = 10;
/// The resemblance from which two texts are one.
const SAME: f32 = 0.6;

/// A one-permutation MinHash of a text's runs of words, and a Bloom filter of its figures.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// A byte of the least hash in each of 64 bins; 0 for an empty bin.
    bins: [[u8; 32]; 2],
    keys: [u32; 6],
    figures: [u64; 2],
}

impl Fingerprint {
    /// From the hash of each word in order, and whether it is a figure.
    pub(super) fn new(words: &[(u64, bool)]) -> Self {
        let mut least = [u32::MAX; 64];
        let (mut rolling, mut whole) = (0u64, 0u64);
        for (at, &(hash, _)) in words.iter().enumerate() {
            rolling = rolling.rotate_left(7) ^ hash;
            if let Some(gone) = at.checked_sub(SHINGLE) {
                rolling ^= words[gone].0.rotate_left(7 * SHINGLE as u32);
            }
            if at + 1 >= SHINGLE.min(words.len()) {
                let mixed = rolling.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                let bin = &mut least[(mixed >> 58) as usize];
                *bin = (*bin).min((mixed >> 26) as u32);
                whole = whole.wrapping_add(mixed);
            }
        }
        let mut print = Self::default();
        for (byte, hash) in print.bins.as_flattened_mut().iter_mut().zip(least) {
            *byte = if hash == u32::MAX { 0 } else { (hash % 255) as u8 + 1 };
        }
        print.keys[0] = (whole >> 32) as u32;
        for (key, bins) in print.keys[1..].iter_mut().zip(least.chunks(13)) {
            *key = bins.iter().copied().fold(u32::MAX, u32::min);
        }
        let edge = BYLINE.min(words.len() / 5);
        for (hash, _) in words[edge..words.len() - edge].iter().filter(|word| word.1) {
            print.figures[(hash >> 6 & 1) as usize] |= 1 << (hash & 63);
        }
        print
    }

    /// An estimate of the share of their runs of words that two texts have in common, from 0 to 1.
    pub fn resemblance(&self, other: &Self) -> f32 {
        let (mut same, mut used) = (0u8, 0u8);
        for (&a, &b) in self.bins.as_flattened().iter().zip(other.bins.as_flattened()) {
            same += u8::from(a == b && a != 0);
            used += u8::from(a | b != 0);
        }
        f32::from(same) / f32::from(used.max(1))
    }

    /// Whether the texts are copies but for a byline or light editing. Two reports made from one
    /// template are not: each has figures that the other lacks.
    pub fn is_reprint_of(&self, other: &Self) -> bool {
        let pairs = || self.figures.iter().zip(other.figures);
        let count = |bits: fn(u64, u64) -> u64| -> u32 {
            pairs().map(|(&a, b)| bits(a, b).count_ones()).sum()
        };
        let replaced = count(|a, b| a & !b).min(count(|a, b| b & !a));
        replaced * 10 <= count(|a, b| a & b) && self.resemblance(other) >= SAME
    }

    /// Hashes of which a copy shares all, and a near-copy very probably one.
    pub fn keys(&self) -> impl Iterator<Item = u32> {
        self.keys.into_iter().filter(|&key| key != u32::MAX)
    }
}
