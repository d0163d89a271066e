//! What is stored of terms, and of a text's wording.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::layout::layouts;
use crate::{
    label::Description,
    text::{Class, Fingerprint, Rank},
};

/// The frequency, the prominent one, the one with a capital, the class, the script and the meaning.
pub type UsageRecord = (u32, u32, u32, Class, i8, u32);

layouts! {
    enum Class { Other, Place(Rank), Person { famous: bool }, Character, Number }

    enum Rank { Country, Province, City, District, Site }

    struct Description { label: String, keywords: Vec<String> }
}

/// A short text leaves most bins and keys empty.
#[derive(Serialize, Deserialize)]
pub struct FingerprintRecord {
    /// A bit for each bin that is filled, and then those bins.
    pub filled: u64,
    pub bins: ByteBuf,
    /// Inverted, so that an empty one takes a byte.
    pub keys: [u32; 6],
    pub passages: Vec<u32>,
}

impl From<FingerprintRecord> for Fingerprint {
    fn from(FingerprintRecord { filled, bins, keys, passages }: FingerprintRecord) -> Self {
        let mut print = Self { keys: keys.map(|key| !key), passages, ..Self::default() };
        let places = (0..64).filter(|at| filled >> at & 1 == 1);
        places.zip(bins).for_each(|(at, bin)| print.bins.as_flattened_mut()[at] = bin);
        print
    }
}

impl Serialize for Fingerprint {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let bins = self.bins.as_flattened().iter().copied();
        let record = FingerprintRecord {
            filled: bins.clone().rev().fold(0, |bits, bin| bits << 1 | u64::from(bin != 0)),
            bins: Vec::from_iter(bins.filter(|&bin| bin != 0)).into(),
            keys: self.keys.map(|key| !key),
            passages: self.passages.clone(),
        };
        record.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Fingerprint {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        FingerprintRecord::deserialize(from).map(Self::from)
    }
}
