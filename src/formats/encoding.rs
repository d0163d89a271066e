//! Finds the encoding in which a text was saved.

use std::io::Read;

use compact_enc_det::{DetectHints, detect_encoding};
use encoding_rs::{BIG5, Encoding, GB18030, GBK, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::Unreadable;

const BLOCK: usize = 4096;
const SAMPLE: usize = 16 * BLOCK;

/// The text of a file, in whichever encoding it was saved.
pub fn decode(bytes: &[u8]) -> String {
    detect(bytes).unwrap_or(UTF_8).decode(bytes).0.into_owned()
}

pub fn detect(content: impl Read) -> Result<&'static Encoding, Unreadable> {
    let sample = sample(content)?;
    let share =
        |test: fn(&&u8) -> bool| 100 * sample.iter().filter(test).count() / (sample.len() + 64);
    // A text that starts well and has a damaged stretch further on is still a text.
    let binary = share(is_control) >= 2 && sample.iter().take(96).filter(is_control).count() >= 2;
    if !binary && is_utf8(&sample) {
        return Ok(UTF_8);
    }
    let name = detect_encoding(&sample, DetectHints::default()).mime_name;
    match Encoding::for_label_no_replacement(name.as_bytes()) {
        Some(found) if found == UTF_16LE || found == UTF_16BE => Ok(found),
        None => Err(not_text()),
        _ if binary => Err(not_text()),
        Some(found) if [UTF_8, GBK, GB18030, BIG5].contains(&found) => Ok(found),
        // One curly quote or accent in English can look like Japanese or Czech.
        _ if share(|byte| !byte.is_ascii()) < 5 => Ok(WINDOWS_1252),
        Some(found) => Ok(found),
    }
}

/// Whether most runs of non-ASCII bytes are valid UTF-8, as they are not by chance. The detector
/// weighs pairs of bytes instead, and can take "café" for GBK.
fn is_utf8(sample: &[u8]) -> bool {
    let valid = |bytes: &[u8]| Encoding::utf8_valid_up_to(bytes) == bytes.len();
    let runs = sample.split(u8::is_ascii).filter(|run| !run.is_empty());
    valid(sample) || runs.map(|run| if valid(run) { 1 } else { -1 }).sum::<i32>() > 0
}

fn is_control(byte: &&u8) -> bool {
    matches!(byte, 0..=8 | 14..=26 | 28..=31)
}

fn not_text() -> Unreadable {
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
    // Half a character at the end counts heavily against the two-byte encodings in a short text.
    let run = sample.iter().rev().take_while(|byte| !byte.is_ascii()).count();
    sample.truncate(sample.len() - usize::from(run > 6 && run % 2 == 1));
    Ok(sample)
}
