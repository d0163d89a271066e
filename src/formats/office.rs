//! The ZIP container of Word and Excel files.

use std::io::Cursor;

use zip::ZipArchive;

use super::{Unreadable, limits};

/// Opens the container, unless it is locked or declares too much XML.
pub fn open(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, Unreadable> {
    // Office keeps both its old formats and its encrypted files in a compound file.
    if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        let stream: Vec<u8> = "EncryptedPackage".bytes().flat_map(|byte| [byte, 0]).collect();
        return Err(match bytes.windows(stream.len()).any(|window| window == stream) {
            true => Unreadable::Locked,
            false => Unreadable::Unsupported(
                "it is an old Office file under a new name; save it as .docx or .xlsx".to_owned(),
            ),
        });
    }
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(Unreadable::damaged)?;
    let declared = archive.decompressed_size().unwrap_or(0);
    limits::unpacked(bytes.len() as u64).check(declared.try_into().unwrap_or(u64::MAX))?;
    Ok(archive)
}
