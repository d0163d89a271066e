//! Records to bytes and back.

use serde::{Serialize, de::DeserializeOwned};

/// Bounds what a damaged length can make the decoder allocate.
pub const LIMIT: usize = 1 << 30;

pub fn encode<V: Serialize>(value: &V) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard())
        .expect("records use only what bincode encodes")
}

pub fn decode<V: DeserializeOwned>(bytes: &[u8]) -> Result<V, String> {
    match bincode::serde::decode_from_slice(
        bytes,
        bincode::config::standard().with_limit::<LIMIT>(),
    ) {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        Ok(_) => Err("it is longer than it should be".into()),
        Err(error) => Err(error.to_string()),
    }
}
