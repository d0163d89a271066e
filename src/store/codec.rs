//! Records to bytes and back.

use std::cell::RefCell;

use serde::{Serialize, de::DeserializeOwned};

/// Bounds what a damaged length can make the decoder allocate.
pub const LIMIT: usize = 1 << 30;

pub fn encode<V: Serialize>(value: &V) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard())
        .expect("records use only what bincode encodes")
}

pub fn append<V: Serialize>(value: &V, bytes: &mut Vec<u8>) {
    bincode::serde::encode_into_std_write(value, bytes, bincode::config::standard())
        .expect("records use only what bincode encodes");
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

thread_local! {
    // Making a context costs more than packing a news report does.
    static PACKER: RefCell<zstd::bulk::Compressor<'static>> = RefCell::new(zstd::bulk::Compressor::new(1).expect("level 1 exists"));
    static UNPACKER: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// One zstd frame, which states the length of what it holds.
pub fn pack(bytes: &[u8]) -> Vec<u8> {
    let packed = PACKER.with_borrow_mut(|packer| packer.compress(bytes));
    let mut packed = packed.expect("the buffer has room for any input");
    packed.shrink_to_fit();
    packed
}

pub fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    let length = zstd::zstd_safe::get_frame_content_size(packed).ok()??.min(LIMIT as u64);
    UNPACKER.with_borrow_mut(|unpacker| unpacker.decompress(packed, length as usize)).ok()
}
