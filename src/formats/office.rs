//! The containers of Office files, and the kinds of them that only yield plain text.

use std::io::Cursor;

use office_oxide::{Document, DocumentFormat};
use zip::ZipArchive;

use super::{Unreadable, limits};

/// Office keeps both its old formats and its encrypted files in a compound file.
pub fn is_compound(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

pub fn check_unlocked(bytes: &[u8]) -> Result<(), Unreadable> {
    let stream: Vec<u8> = "EncryptedPackage".bytes().flat_map(|byte| [byte, 0]).collect();
    if is_compound(bytes) && memchr::memmem::find(bytes, &stream).is_some() {
        Err(Unreadable::Locked)
    } else {
        Ok(())
    }
}

/// Opens a ZIP container, unless it is locked or declares too much XML.
pub fn open(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, Unreadable> {
    check_unlocked(bytes)?;
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(Unreadable::damaged)?;
    let declared = archive.decompressed_size().unwrap_or(0);
    limits::unpacked(bytes.len() as u64).check(declared.try_into().unwrap_or(u64::MAX))?;
    Ok(archive)
}

/// The text of slides.
pub fn slides(bytes: Vec<u8>) -> Result<String, Unreadable> {
    if is_compound(&bytes) {
        return text(bytes, DocumentFormat::Ppt);
    }
    open(&bytes)?;
    text(bytes, DocumentFormat::Pptx)
}

/// The text of a Word file from before 2007.
pub fn old_word(bytes: Vec<u8>) -> Result<String, Unreadable> {
    text(bytes, DocumentFormat::Doc)
}

fn text(bytes: Vec<u8>, format: DocumentFormat) -> Result<String, Unreadable> {
    check_unlocked(&bytes)?;
    let document =
        Document::from_reader(Cursor::new(bytes), format).map_err(Unreadable::damaged)?;
    Ok(document.plain_text().trim().to_owned())
}
