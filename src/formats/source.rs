//! A file's format, by its name, and its content as bytes or as text.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use flate2::read::MultiGzDecoder;

use super::{
    Unreadable, encoding,
    limits::{self, Limit},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Plain,
    Markdown,
    Html,
    Pdf,
    /// `.docx`, `.doc` or RTF.
    Word,
    Slides,
    Epub,
    Mhtml,
    Mail,
    Mailbox,
    Feed,
    Tagged,
    BibTex,
    Parquet,
    Delimited,
    Json,
    JsonLines,
    Workbook,
}

impl Format {
    fn of(extension: &str) -> Result<Self, Unreadable> {
        let refuse = |reason: &str| Err(Unreadable::Unsupported(reason.to_owned()));
        let save_as = |kind| refuse(&format!(".{extension} is not supported; save it as {kind}"));
        match extension {
            "" | "txt" | "text" => Ok(Self::Plain),
            "md" | "markdown" | "mdown" | "mdx" => Ok(Self::Markdown),
            "html" | "htm" | "xhtml" | "shtml" => Ok(Self::Html),
            "pdf" => Ok(Self::Pdf),
            "docx" | "docm" | "doc" | "rtf" | "wps" => Ok(Self::Word),
            "pptx" | "ppt" => Ok(Self::Slides),
            "epub" => Ok(Self::Epub),
            "mht" | "mhtml" => Ok(Self::Mhtml),
            "eml" => Ok(Self::Mail),
            "mbox" => Ok(Self::Mailbox),
            "rss" | "atom" | "rdf" | "xml" => Ok(Self::Feed),
            "ris" | "nbib" | "ciw" | "enw" | "net" => Ok(Self::Tagged),
            "bib" | "bibtex" => Ok(Self::BibTex),
            "parquet" => Ok(Self::Parquet),
            "csv" | "tsv" => Ok(Self::Delimited),
            "json" => Ok(Self::Json),
            "jsonl" | "ndjson" => Ok(Self::JsonLines),
            "xlsx" | "xlsm" | "xls" | "xlsb" | "ods" | "et" => Ok(Self::Workbook),
            "odt" | "pages" => save_as(".docx"),
            "numbers" => save_as(".xlsx or .csv"),
            "webarchive" => save_as(".html"),
            "msg" => save_as(".eml"),
            "zip" | "rar" | "7z" | "tar" | "tgz" | "bz2" | "xz" | "zst" => {
                refuse("an archive is not supported; unpack it into the folder")
            }
            "png" | "jpg" | "jpeg" | "gif" | "webp" | "bmp" | "tif" | "tiff" | "heic" | "svg" => {
                refuse("it is a picture, which is not a supported kind of file")
            }
            _ => refuse(&format!(".{} is not a supported kind of file", extension.escape_debug())),
        }
    }

    pub fn holds_many(self) -> bool {
        use Format::*;
        matches!(
            self,
            Delimited | Json | JsonLines | Workbook | Parquet | Feed | Mailbox | Tagged | BibTex
        )
    }

    /// Whether a file can make its library panic, hang or exhaust memory.
    pub fn is_risky(self) -> bool {
        use Format::*;
        !matches!(self, Plain | Markdown | Delimited | Json | JsonLines | Tagged | BibTex)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    path: &'a Path,
    /// The file's name without `.gz`.
    name: &'a Path,
    gzipped: bool,
    pub format: Format,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path) -> Result<Self, Unreadable> {
        let gzipped = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz"));
        let name = if gzipped { Path::new(path.file_stem().unwrap_or_default()) } else { path };
        let extension = name.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(Self { path, name, gzipped, format: Format::of(&extension)? })
    }

    pub fn stem(self) -> Cow<'a, str> {
        self.name.file_stem().unwrap_or_default().to_string_lossy()
    }

    /// The unpacked content, and the size of the file.
    fn open(self, offset: u64) -> io::Result<(Box<dyn Read>, u64)> {
        let mut file = File::open(self.path)?;
        file.seek(SeekFrom::Start(offset))?;
        let size = file.metadata()?.len();
        Ok(match self.gzipped && size > 0 {
            true => (Box::new(limits::unpacked(size).on(MultiGzDecoder::new(file))), size),
            false => (Box::new(file), size),
        })
    }

    /// The unpacked content, as a stream.
    pub fn raw(self) -> io::Result<impl io::BufRead> {
        Ok(io::BufReader::new(self.open(0)?.0))
    }

    pub fn bytes(self, limit: Limit) -> Result<Vec<u8>, Unreadable> {
        let (content, size) = self.open(0)?;
        limit.check(size)?;
        let mut bytes = Vec::with_capacity(size as usize + 1);
        limit.on(content).read_to_end(&mut bytes)?;
        if bytes.trim_ascii().is_empty() { Err(Unreadable::Empty) } else { Ok(bytes) }
    }

    /// The whole text, with Unix line ends.
    pub fn text(self, limit: Limit) -> Result<String, Unreadable> {
        let bytes = self.bytes(limit)?;
        let (text, ..) = encoding::detect(bytes.as_slice())?.decode(&bytes);
        if is_binary(&text) {
            return Err(encoding::not_text());
        }
        Ok(match text.contains('\r') {
            true => text.replace("\r\n", "\n").replace('\r', "\n"),
            false => text.into_owned(),
        })
    }

    /// The text as a stream of UTF-8, in which a file saved as UTF-8 keeps any invalid bytes.
    pub fn stream(self) -> Result<impl Read, Unreadable> {
        self.stream_from(0)
    }

    /// The same from an offset, which only a file that is not packed may have.
    pub fn stream_from(self, offset: u64) -> Result<impl Read, Unreadable> {
        let encoding = encoding::detect(self.open(0)?.0)?;
        Ok(encoding_rs_io::DecodeReaderBytesBuilder::new()
            .encoding((encoding != encoding_rs::UTF_8).then_some(encoding))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(self.open(offset)?.0))
    }
}

/// Whether it is strewn with control codes from the start. A damaged stretch further on is forgiven.
fn is_binary(text: &str) -> bool {
    let controls = |bytes| {
        text.bytes().take(bytes).filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count()
    };
    controls(96) >= 2 && controls(4096) * 50 >= text.len().min(4096) + 64
}
