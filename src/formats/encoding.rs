//! Finds the encoding in which a text was saved.

use std::io::Read;

use compact_enc_det::{DetectHints, detect_encoding};
use encoding_rs::Encoding;

use super::Unreadable;

const BLOCK: usize = 4096;
const SAMPLE: usize = 16 * BLOCK;

/// The text of a file, in whichever encoding it was saved.
pub fn decode(bytes: &[u8]) -> String {
    detect(bytes).unwrap_or(encoding_rs::UTF_8).decode(bytes).0.into_owned()
}

pub fn detect(content: impl Read) -> Result<&'static Encoding, Unreadable> {
    let sample = sample(content)?;
    let found = detect_encoding(&sample, DetectHints::default());
    Encoding::for_label_no_replacement(found.mime_name.as_bytes()).ok_or_else(|| {
        Unreadable::Unsupported("it is binary data, or text in an unsupported encoding".to_owned())
    })
}

/// The first block and the next ones that are not ASCII, since the detector reads only so far.
fn sample(mut content: impl Read) -> Result<Vec<u8>, Unreadable> {
    let mut sample = Vec::with_capacity(2 * BLOCK);
    while sample.len() < SAMPLE {
        let start = sample.len();
        if content.by_ref().take(BLOCK as u64).read_to_end(&mut sample)? == 0 {
            break;
        }
        // The byte before may have begun a character that ends in this block.
        if start > 0 && sample[start - 1..].is_ascii() {
            sample.truncate(start);
        }
    }
    Ok(sample)
}
