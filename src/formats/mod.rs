//! Turns a file into documents.
//!
//! The file's name picks the reader. Files of many records are streamed, and the formats whose
//! libraries may panic or hang are read in a child process.

mod bibtex;
mod child;
mod columns;
mod credits;
mod dateline;
mod dates;
mod delimited;
mod docx;
mod encoding;
mod epub;
mod error;
mod feed;
mod headline;
mod html;
mod json;
mod limits;
mod mail;
mod markdown;
mod office;
mod own_output;
mod parquet;
mod pdf;
mod plain;
mod press;
mod records;
mod rtf;
mod source;
mod table;
mod tagged;
mod tail;
mod workbook;

#[cfg(test)]
mod tests;

use std::{io::Read, ops::ControlFlow, path::Path};

use serde::{Deserialize, Serialize};

pub(crate) use self::tail::{Mark, Tail};
pub use self::{
    child::{Extractor, extract_main},
    columns::Columns,
    dates::DateOrder,
    encoding::decode,
    error::Unreadable,
    own_output::{PARQUET_MAKER, is_own_output},
};
use self::{
    columns::{Names, Record},
    dates::Stated,
    records::{Found, Place},
    source::{Format, Source},
};
use crate::{
    cancel::Cancel,
    document::{Details, Document},
    zone::Zone,
};

/// Raise this when the same file is read differently. Each is then read once more.
pub const VERSION: u32 = 2;

/// The most text that one document may have.
pub const MAX_TEXT_BYTES: usize = limits::DOCUMENT.bytes as usize;

/// The bytes of a JSON file in which a feed states its version, which may follow its items.
const FEED_START: u64 = 4 << 20;

/// How to read files. The default suits most.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Column names to recognise besides the usual ones.
    pub columns: Columns,
    /// How to read a date such as 01/02/2024. Unset, the file's other rows decide.
    pub date_order: Option<DateOrder>,
    /// Reads the risky formats in other processes.
    /// Without one, pages, PDFs and Office files are read in this process, with no limit on time
    /// or memory.
    pub extractor: Option<Extractor>,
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
    details: Details,
    /// What of the file was left out.
    note: Option<String>,
}

impl From<Record> for Article {
    fn from(Record { title, time, text, details, .. }: Record) -> Self {
        Self {
            title,
            time: time.map(|time| dates::parse(&time)),
            text: text.unwrap_or_default(),
            details,
            note: None,
        }
    }
}

/// Whether the name is that of a file of many records.
pub fn holds_many(path: &Path) -> bool {
    Source::new(path).is_ok_and(|source| source.format.holds_many())
}

/// Whether a file is an RSS, Atom or JSON feed, which shows only the latest items of a stream.
pub fn is_feed(path: &Path) -> bool {
    let version = pattern!(r#""version"\s*:\s*"https?:(?:\\?/){2}jsonfeed\.org"#);
    let declares_it = |source: Source| {
        let mut start = Vec::new();
        let _ = source.stream().map(|text| text.take(FEED_START).read_to_end(&mut start));
        version.is_match(&String::from_utf8_lossy(&start))
    };
    Source::new(path).is_ok_and(|source| {
        source.format == Format::Feed || source.format == Format::Json && declares_it(source)
    })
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
        (_, Some(extractor)) => extractor.read(path, options, sink),
        (_, None) => child::catching(|| read_here(source, options, sink)),
    }
}

/// As [`read`], from a tail if there is one. Returns where a later reading can go on.
pub(crate) fn read_on(
    path: &Path,
    tail: Option<Tail>,
    options: &Options,
    sink: Sink,
) -> Result<Option<Mark>, Unreadable> {
    let source = Source::new(path)?;
    if source.format != Format::JsonLines {
        return read(path, options, sink).map(|()| None);
    }
    let (before, tail) =
        (tail.as_ref().map_or(0, |tail| tail.mark.rows), std::cell::Cell::new(tail));
    records::read(
        &|names, visit| json::scan(source, tail.take(), names, visit),
        before,
        options,
        sink,
    )
}

fn read_here(source: Source, options: &Options, sink: Sink) -> Result<(), Unreadable> {
    let mut many = |scan: records::Scan| records::read(scan, 0, options, sink).map(drop);
    let (bytes, names) = (|| source.bytes(limits::CONTAINER), || Names::new(&options.columns));
    let article = match source.format {
        Format::Delimited => return many(&|names, visit| delimited::scan(source, names, visit)),
        Format::Json | Format::JsonLines => {
            return many(&|names, visit| json::scan(source, None, names, visit));
        }
        Format::Workbook => return many(&|names, visit| workbook::scan(source, names, visit)),
        Format::Parquet => return many(&|names, visit| parquet::scan(bytes()?, names, visit)),
        Format::Feed => {
            return many(&|names, visit| feed::scan(&source.text(limits::PAGE)?, names, visit));
        }
        Format::Mailbox => return many(&|names, visit| mail::scan(source.raw()?, names, visit)),
        Format::BibTex => {
            return many(&|names, visit| {
                bibtex::scan(&source.text(limits::CONTAINER)?, names, visit)
            });
        }
        Format::Plain | Format::Tagged => {
            let named = source.format == Format::Tagged;
            let text = source.text(if named { limits::CONTAINER } else { limits::DOCUMENT })?;
            match tagged::Dialect::of(&text) {
                _ if tagged::is_table(&text) => {
                    return many(&|names, visit| delimited::scan(source, names, visit));
                }
                Some(dialect) => return many(&|names, visit| dialect.scan(&text, names, visit)),
                None if named => {
                    return Err(Unreadable::damaged("it has no tagged record with a title"));
                }
                None => plain::read(text),
            }
        }
        Format::Markdown => markdown::read(&source.text(limits::DOCUMENT)?, &names()),
        Format::Html => html::read(&source.text(limits::PAGE)?)?,
        Format::Mhtml => html::read(&mail::page(&bytes()?)?)?,
        Format::Mail => mail::read(&source.bytes(limits::PAGE)?, &names())?,
        Format::Pdf => pdf::read(bytes()?)?,
        Format::Epub => epub::read(bytes()?)?,
        Format::Slides => plain::read(office::slides(bytes()?)?),
        Format::Word => word(bytes()?)?,
    };
    let articles = press::articles(&article.text);
    if let [Some(only)] = &articles[..] {
        return deliver(names().record(only.clone()).into(), source, options, sink);
    } else if articles.is_empty() {
        let note = article.note.clone().or_else(|| press::doubt(&article.text));
        return deliver(Article { note, ..article }, source, options, sink);
    }
    many(&|names, visit| {
        (1..).zip(&articles).try_for_each(|(number, article)| {
            let record = article.clone().map(|fields| Found::Record(names.record(fields)));
            visit(
                Place::Record(number),
                record.unwrap_or(Found::Bad("it is not laid out as the other articles are".into())),
            )
        })
    })
}

/// Word opens all of these under any of their names, and so databases save them so.
fn word(bytes: Vec<u8>) -> Result<Article, Unreadable> {
    match bytes.trim_ascii_start() {
        [b'{', b'\\', b'r', b't', b'f', ..] => rtf::text(&bytes).map(plain::read),
        [b'<', ..] | [0xef, 0xbb, 0xbf, b'<', ..] => html::read(&decode(&bytes)),
        start if start.starts_with(b"MIME-Version") => html::read(&mail::page(&bytes)?),
        start if office::is_compound(start) => office::old_word(bytes).map(plain::read),
        _ => docx::read(&bytes),
    }
}

fn deliver(
    Article { title, time, text, mut details, note }: Article,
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
    credits::complete(&mut details, &text);
    let document = Item::Document(Document { key: None, title, time, text, details, row: None });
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
