//! A number that stands for a word.

use xxhash_rust::xxh3::xxh3_64;

/// Words are told apart by this alone, since reading them to compare would double the cache misses.
/// Among ten million words, the chance that any two collide is one in 400,000.
///
/// It is in halves, so that with a 32-bit number beside it, it takes 12 bytes rather than 16.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct WordHash([u32; 2]);

impl WordHash {
    #[inline]
    pub fn of(word: &str) -> Self {
        let hash = xxh3_64(word.as_bytes());
        Self([hash as u32, (hash >> 32) as u32])
    }

    pub fn bits(self) -> u64 {
        u64::from(self.0[1]) << 32 | u64::from(self.0[0])
    }
}

impl std::hash::Hash for WordHash {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.bits());
    }
}
