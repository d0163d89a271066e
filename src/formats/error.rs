//! Why a file cannot be read.

use std::io::{self, ErrorKind};

use serde::{Deserialize, Serialize};

/// Why a file, or the rest of it, cannot be read. Only `Io` may pass without the file changing.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Unreadable {
    /// It has no text at all.
    #[error("it is empty: there is no text in it")]
    Empty,
    /// The system failed to read it, or to run the extractor.
    #[error("{0}")]
    #[serde(with = "crate::error::io_error")]
    Io(io::Error),
    /// It is of a kind that is not read.
    #[error("{0}")]
    Unsupported(String),
    /// granule wrote it.
    #[error("it is granule's own output")]
    OwnOutput,
    /// It is a PDF of pictures.
    #[error("it is a scan, with no text layer; run OCR on it first")]
    Scan,
    /// It needs a password.
    #[error("it is locked with a password (encrypted); save a copy without one")]
    Locked,
    /// It is past a limit.
    #[error("{0}")]
    TooLarge(String),
    /// None of these columns is known to hold the text.
    #[error(
        "cannot tell which column holds the text; the columns found are {}. Name it in \
         granule.toml: under [columns], text = [\"NAME\"]",
        .0.iter().map(|name| super::quoted(name)).collect::<Vec<_>>().join(", ")
    )]
    NoTextColumn(Vec<String>),
    /// It is not what its name says, or is cut short.
    #[error("it is damaged or incomplete: {0}")]
    Damaged(String),
    /// The extractor crashed, or ran out of time or memory.
    #[error("{0}")]
    Extractor(String),
}

impl Unreadable {
    pub(super) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl From<io::Error> for Unreadable {
    /// Readers stacked on a file report limits and corrupt data as I/O errors.
    fn from(error: io::Error) -> Self {
        use ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        error.downcast().unwrap_or_else(|error| match error.kind() {
            InvalidData | InvalidInput | UnexpectedEof => Self::damaged(error),
            _ => Self::Io(error),
        })
    }
}
