//! Turns a file into documents.
//!
//! The file's name picks the reader. Files of many records are streamed, and the formats whose
//! libraries may panic or hang are read in a child process.

mod child;
mod columns;
mod dateline;
mod dates;
mod delimited;
mod docx;
mod encoding;
mod error;
mod headline;
mod html;
mod json;
mod limits;
mod markdown;
mod office;
mod own_output;
mod pdf;
mod plain;
mod records;
mod source;
mod table;
mod xlsx;

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

pub use self::{
    child::extract_main, columns::Columns, dates::DateOrder, encoding::decode, error::Unreadable,
    own_output::is_own_output,
};
use self::{
    dates::Stated,
    source::{Format, Source},
};
use crate::{cancel::Cancel, document::Document, zone::Zone};

/// The most text that one document may have.
pub const MAX_TEXT_BYTES: usize = limits::DOCUMENT.bytes as usize;

/// How to read files. The default suits most.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Column names to recognise besides the usual ones.
    pub columns: Columns,
    /// How to read a date such as 01/02/2024. Unset, the file's other rows decide.
    pub date_order: Option<DateOrder>,
    /// A program that passes what follows its first argument, `extract`, to [`extract_main`].
    /// Without one, pages, PDFs and Office files are read in this process, with no limit on time
    /// or memory.
    pub extractor: Option<PathBuf>,
    /// The zone of the times that state none.
    pub zone: Zone,
    /// Cuts short a wait for the extractor.
    pub cancel: Cancel,
}

/// What reading a file yields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Item {
    /// A document to file.
    Document(Document),
    /// A record that could not be read.
    Skipped {
        /// Where it is, such as "line 3".
        place: String,
        /// What is wrong with it.
        reason: String,
    },
    /// Something that the user should know about documents that were read. A file has few.
    Note(String),
}

type Sink<'a> = &'a mut dyn FnMut(Item) -> ControlFlow<()>;

/// What the reader of a single document found.
#[derive(Debug, Default)]
struct Article {
    title: Option<String>,
    /// The publication time that the file declares.
    time: Option<Stated>,
    text: String,
    /// What of the file was left out.
    note: Option<String>,
}

/// Whether the name is that of a file of many records.
pub fn holds_many(path: &Path) -> bool {
    Source::new(path).is_ok_and(|source| source.format.holds_many())
}

/// Passes a file's documents to `sink`, until they end or it breaks.
///
/// # Errors
///
/// When the file, or the rest of it, cannot be read. Some items may have been delivered by then.
pub fn read(
    path: &Path,
    options: &Options,
    sink: &mut dyn FnMut(Item) -> ControlFlow<()>,
) -> Result<(), Unreadable> {
    let source = Source::new(path)?;
    match (source.format, &options.extractor) {
        (format, _) if !format.is_risky() => read_here(source, options, sink),
        (_, Some(program)) => child::read(program, path, options, sink),
        (_, None) => child::catching(|| read_here(source, options, sink)),
    }
}

fn read_here(source: Source, options: &Options, sink: Sink) -> Result<(), Unreadable> {
    let article = match source.format {
        Format::Delimited => return records::read(delimited::scan, source, options, sink),
        Format::Json | Format::JsonLines => {
            return records::read(json::scan, source, options, sink);
        }
        Format::Xlsx => return records::read(xlsx::scan, source, options, sink),
        Format::Plain => plain::read(source.text(limits::DOCUMENT)?),
        Format::Markdown => markdown::read(&source.text(limits::DOCUMENT)?),
        Format::Html => html::read(&source.text(limits::PAGE)?)?,
        Format::Pdf => pdf::read(source.bytes(limits::CONTAINER)?)?,
        Format::Docx => docx::read(&source.bytes(limits::CONTAINER)?)?,
    };
    deliver(article, source, options, sink)
}

fn deliver(
    Article { title, time, text, note }: Article,
    source: Source,
    options: &Options,
    sink: Sink,
) -> Result<(), Unreadable> {
    if title.is_none() && is_blank(&text) {
        return Err(Unreadable::Empty);
    }
    limits::DOCUMENT.check(text.len() as u64)?;
    let mut doubt = None;
    let mut resolve = |stated: Option<Stated>| {
        let time = stated?.resolve(options.date_order.as_slice(), &options.zone);
        time.map_err(|message| doubt.get_or_insert(message)).ok()
    };
    let time = resolve(time)
        .or_else(|| resolve(dateline::in_name(&source.stem())))
        .or_else(|| resolve(dateline::of_signing(&text)));
    let notes = note.into_iter().chain(doubt.filter(|_| time.is_none())).map(Item::Note);
    let document = Item::Document(Document { key: None, title, time, text });
    let _ = std::iter::once(document).chain(notes).try_for_each(sink);
    Ok(())
}

fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || c.is_control() || c == '\u{feff}')
}

/// The text on one line, with single spaces.
fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The start of a user's text, quoted for a message.
fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(&[$($part),+].concat()).expect("the pattern is a constant")
        });
        &*PATTERN
    }};
}
use pattern;
