//! A small sketch of a text, from which near-copies can be told.

use crate::document::Document;

/// Words in a shingle. Long shingles make the scattered changes of a filled-in template cost
/// far more than a byline, which changes only one end.
const SHINGLE: usize = 6;

/// A one-permutation MinHash of a text's runs of words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint {
    /// A byte of the least hash in each of 64 bins; 0 for an empty bin.
    pub(crate) bins: [[u8; 32]; 2],
    pub(crate) keys: [u32; 6],
    /// The keys of its [passages](super::passages), which go by its outlet too.
    pub(crate) passages: Vec<u32>,
}

impl Fingerprint {
    /// From the hash of each word in order.
    pub(super) fn new(words: &[u64]) -> Self {
        let mut least = [u32::MAX; 64];
        let (mut rolling, mut whole) = (0u64, 0u64);
        for (at, &hash) in words.iter().enumerate() {
            rolling = rolling.rotate_left(7) ^ hash;
            if let Some(gone) = at.checked_sub(SHINGLE) {
                rolling ^= words[gone].rotate_left(7 * SHINGLE as u32);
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

    /// With those of its passages: all that it is listed under.
    pub fn all_keys(&self) -> impl Iterator<Item = u32> {
        self.keys().chain(self.passages.iter().copied())
    }

    /// As that of one document with its text.
    pub fn of(self, document: &Document) -> Self {
        let passages = super::passages(document).iter().map(|passage| passage.key).collect();
        Self { passages, ..self }
    }

    /// Hashes of which a copy shares all, and a near-copy very probably one.
    pub fn keys(&self) -> impl Iterator<Item = u32> {
        self.keys.into_iter().filter(|&key| key != u32::MAX)
    }
}
