//! Finds the encoding in which a text was saved.

use std::io::Read;

use compact_enc_det::{DetectHints, Language, detect_encoding};
use encoding_rs::{Encoding, UTF_8};

use super::{Unreadable, pattern};

const BLOCK: usize = 4096;
const SAMPLE: usize = 16 * BLOCK;

/// The text of a file, in whichever encoding it was saved.
pub fn decode(bytes: &[u8]) -> String {
    detect(bytes).unwrap_or(UTF_8).decode(bytes).0.into_owned()
}

pub fn detect(content: impl Read) -> Result<&'static Encoding, Unreadable> {
    // What our users' files most often are, which decides where the bytes leave a doubt.
    let sample = sample(content)?;
    let start = String::from_utf8_lossy(&sample[..sample.len().min(BLOCK)]);
    let declared =
        pattern!(r#"(?i)<(?:meta[^>]*charset|\?xml[^>]*encoding) ?= ?["']?([a-z0-9_-]+)"#)
            .captures(&start);
    let hints = DetectHints {
        http_charset_hint: "utf-8",
        meta_charset_hint: declared.as_ref().map_or("windows-1252", |found| &found[1]),
        language_hint: Some(Language::CHINESE),
        ..DetectHints::default()
    };
    let name = detect_encoding(&sample, hints).mime_name;
    Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(not_text)
}

pub fn not_text() -> Unreadable {
    let reason = "it is binary data, or text in an unsupported encoding; save text as UTF-8";
    Unreadable::Unsupported(reason.to_owned())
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
    // The end is left out where it would mislead: padding, and half of a two-byte character.
    while sample.pop_if(|byte| *byte == 0).is_some() {}
    let run = sample.iter().rev().take_while(|byte| !byte.is_ascii()).count();
    sample.truncate(sample.len() - usize::from(run > 6 && run % 2 == 1));
    Ok(sample)
}
