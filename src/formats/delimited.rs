//! CSV and TSV, with whichever separator they were saved.

use std::{
    collections::VecDeque,
    io::{self, Read},
};

use regex::Regex;

use super::{
    Unreadable,
    columns::Names,
    limits,
    records::{Place, Stop, Visit},
    source::Source,
    table::{self, Row},
};

pub fn scan(source: Source, names: &Names, visit: Visit) -> Result<(), Stop> {
    let mut text = source.stream()?;
    let mut head = Vec::new();
    text.by_ref().take(1 << 16).read_to_end(&mut head)?;
    let fit = |&separator: &u8| {
        let rows = Rows::new(head.as_slice(), separator).map_while(Result::ok).take(table::HEAD);
        let rows: Vec<_> = rows.collect();
        table::header(&rows, names).map(|(at, score)| {
            let width = rows[at].1.len();
            (score, width > 1, rows.iter().filter(|row| row.1.len() == width).count())
        })
    };
    // Of equals the last wins, so a table of one column is split only at tabs.
    let separator = (*b"|;,\t").into_iter().max_by_key(fit).unwrap_or(b',');
    table::scan(Rows::new(head.as_slice().chain(text), separator), false, names, visit)
}

/// More than the parser reads ahead, so that a record which is cut short is still past the limit.
const SLACK: u64 = 1 << 16;

/// Keeps what the parser has read of the current record.
struct Recorder<R> {
    text: io::BufReader<R>,
    raw: VecDeque<u8>,
}

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.raw.len() as u64 > limits::DOCUMENT.bytes + SLACK {
            true => self.skip_record()?.read(buffer)?,
            false => self.text.read(buffer)?,
        };
        self.raw.extend(&buffer[..count]);
        Ok(count)
    }
}

impl<R: Read> Recorder<R> {
    /// Passes over the rest of a record that is past the limit, and returns what closes it.
    fn skip_record(&mut self) -> io::Result<&'static [u8]> {
        let open = self.raw.iter().filter(|byte| **byte == b'"').count() % 2 == 1;
        let mut quoted = open;
        for byte in self.text.by_ref().bytes() {
            match byte? {
                b'"' => quoted = !quoted,
                b'\n' if !quoted => break,
                _ => {}
            }
        }
        Ok(if open { b"\"\n" } else { b"\n" })
    }
}

/// The parser accepts any quoting, and so lets one stray quote swallow the rows after it. A record
/// that breaks the rules of quoting is therefore split again, a line at a time.
struct Rows<R> {
    parser: csv::Reader<Recorder<R>>,
    record: csv::ByteRecord,
    well_quoted: Regex,
    /// A field and its separator: properly quoted, or else taken as it stands.
    field: Regex,
    separator: char,
    line: u64,
    ready: VecDeque<Row<'static>>,
}

impl<R: Read> Rows<R> {
    fn new(text: R, separator: u8) -> Self {
        let mut parser = csv::ReaderBuilder::new();
        parser.delimiter(separator).has_headers(false).flexible(true);
        let sep = format!(r"\x{separator:02x}");
        let field = format!(r#"(?:"(?:[^"]|"")*" *| *(?:[^" {sep}][^{sep}]*)?)"#);
        let compile = |pattern: String| Regex::new(&pattern).expect("any separator can be escaped");
        Self {
            parser: parser
                .from_reader(Recorder { text: io::BufReader::new(text), raw: VecDeque::new() }),
            record: csv::ByteRecord::new(),
            well_quoted: compile(format!("^{field}(?:{sep}{field})*$")),
            field: compile(format!(r#" *"((?:[^"]|"")*)" *(?:{sep}|$)|([^{sep}]*)(?:{sep}|$)"#)),
            separator: separator.into(),
            line: 1,
            ready: VecDeque::new(),
        }
    }

    fn read_record(&mut self) -> Result<(), Unreadable> {
        let start = self.parser.position().byte();
        match self.parser.read_byte_record(&mut self.record).map_err(csv::Error::into_kind) {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(csv::ErrorKind::Io(error)) => return Err(error.into()),
            Err(other) => return Err(Unreadable::damaged(format!("{other:?}"))),
        }
        let length = (self.parser.position().byte() - start) as usize;
        let raw: Vec<u8> = self.parser.get_mut().raw.drain(..length).collect();
        let raw = decoded(&raw);
        let record = raw.trim_start_matches(['\r', '\n']);
        let breaks = |text: &str| text.matches('\n').count() as u64;
        let first = self.line + breaks(&raw[..raw.len() - record.len()]);
        // Old Macs end lines with a carriage return alone.
        let crlf = self.parser.get_ref().raw.front() == Some(&b'\n');
        self.line = first + breaks(record) + u64::from(record.ends_with('\r') && !crlf);
        let record = record.trim_end_matches(['\r', '\n']);
        // Quotation marks that open one row and close a later one may both be part of their texts.
        let rows = || {
            record
                .lines()
                .map(|line| line.matches(self.separator).count())
                .all(|count| count + 1 == self.record.len())
        };
        let swallowed =
            self.separator == '\t' && self.record.len() > 1 && record.lines().count() > 2 && rows();
        if !record.contains('"') || !swallowed && self.well_quoted.is_match(record) {
            let cell = |bytes| decoded(bytes).replace("\r\n", "\n");
            self.ready.push_back((
                Place::Line(first),
                self.record.iter().take(table::COLUMNS).map(cell).collect(),
            ));
            return Ok(());
        }
        for (number, line) in (first..).zip(record.lines()) {
            let cells = self.field.captures_iter(line).map(|field| match field.get(1) {
                Some(quoted) => quoted.as_str().replace("\"\"", "\""),
                None => field[2].to_owned(),
            });
            self.ready.push_back((Place::Line(number), cells.take(table::COLUMNS).collect()));
        }
        Ok(())
    }
}

fn decoded(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

impl<R: Read> Iterator for Rows<R> {
    type Item = Result<Row<'static>, Stop>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty()
            && let Err(error) = self.read_record()
        {
            return Some(Err(error.into()));
        }
        self.ready.pop_front().map(Ok)
    }
}
