//! Records to bytes and back.

use serde::{Serialize, de::DeserializeOwned};

/// Bounds what a damaged length can make the decoder allocate.
pub const LIMIT: usize = 1 << 30;

pub fn encode<V: Serialize>(value: &V) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard())
        .expect("records use only what bincode encodes")
}

pub fn decode<V: DeserializeOwned>(mut bytes: &[u8]) -> Result<V, String> {
    let value = take(&mut bytes)?;
    if bytes.is_empty() { Ok(value) } else { Err("it is longer than it should be".into()) }
}

/// Values that were written end to end. Nothing sound follows an error.
pub fn decode_all<V: DeserializeOwned>(
    mut bytes: &[u8],
) -> impl Iterator<Item = Result<V, String>> {
    std::iter::from_fn(move || (!bytes.is_empty()).then(|| take(&mut bytes)))
}

fn take<V: DeserializeOwned>(bytes: &mut &[u8]) -> Result<V, String> {
    let config = bincode::config::standard().with_limit::<LIMIT>();
    let (value, used) =
        bincode::serde::decode_from_slice(bytes, config).map_err(|error| error.to_string())?;
    *bytes = &bytes[used..];
    Ok(value)
}
