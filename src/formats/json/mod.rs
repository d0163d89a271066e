//! JSON Lines, and JSON that holds a list of records.

mod mend;
mod shapes;

use std::{
    cell::Cell,
    fmt,
    io::{self, BufRead, BufReader, Read},
};

use itertools::Itertools;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use self::mend::Mended;
pub use self::shapes::found;
use super::{
    Unreadable,
    columns::Names,
    limits, pattern,
    records::{Found, Place, Stop, Visit},
    source::{Format, Source},
    tail::Tail,
};

/// Fields under which programs wrap a list of records.
const WRAPPERS: &str = "data items records rows result results response list articles news documents docs posts entries messages stories hits";

pub fn scan(source: Source, tail: Option<Tail>, names: &Names, visit: Visit) -> Result<(), Stop> {
    if let Some(tail) = tail {
        return lines(BufReader::new(source.stream_from(tail.mark.bytes)?), tail, names, visit);
    }
    let mut text = source.stream()?;
    let mut head = Vec::new();
    text.by_ref().take(256).read_to_end(&mut head)?;
    // People give either kind of file either name.
    let spans_lines = pattern!(r"^\s*(?:\[\s*\{|\[\s*\]\s*$|\{[ \t]*[\r\n])");
    let by_line = source.format == Format::JsonLines
        && !spans_lines.is_match(&String::from_utf8_lossy(&head));
    let text = BufReader::with_capacity(1 << 16, head.as_slice().chain(text));
    if by_line {
        lines(text, Tail::default(), names, visit)
    } else {
        values(Mended::new(text), names, visit)
    }
}

fn lines(mut text: impl BufRead, mut tail: Tail, names: &Names, visit: Visit) -> Result<(), Stop> {
    let mut bytes = Vec::new();
    loop {
        bytes.clear();
        let length =
            text.by_ref().take(limits::DOCUMENT.bytes + 1).read_until(b'\n', &mut bytes)?;
        if length == 0 {
            return tail
                .end()
                .map_or(Ok(()), |mark| visit(Place::Line(mark.lines), Found::End(mark)));
        }
        let place = Place::Line(tail.pass(&bytes));
        if let Err(error) = limits::DOCUMENT.check(length as u64) {
            if !bytes.ends_with(b"\n") {
                text.skip_until(b'\n')?;
            }
            visit(place, Found::Bad(error.to_string()))?;
            continue;
        }
        let (line, _) = encoding_rs::UTF_8.decode_without_bom_handling(&bytes);
        // Files that were joined have a byte-order mark at each seam.
        let line = line.trim_start_matches('\u{feff}').trim_end().trim_end_matches(',');
        let parse = |line: &str| -> Vec<serde_json::Result<Value>> {
            serde_json::Deserializer::from_str(line)
                .into_iter()
                .take_while_inclusive(Result::is_ok)
                .collect()
        };
        let mut values = parse(line);
        if values.iter().any(Result::is_err) {
            values = parse(&io::read_to_string(Mended::new(line.as_bytes()))?);
        }
        for value in values {
            match value {
                Ok(value) => shapes::records(value, names)
                    .into_iter()
                    .try_for_each(|record| visit(place, found(record, names)))?,
                Err(error) => {
                    let cause = error.to_string().replace(" at line 1 column", " at column");
                    visit(place, Found::Bad(format!("it is not valid JSON: {cause}")))?;
                    break;
                }
            }
        }
    }
}

/// Streams the records of any number of JSON values.
fn values(text: impl Read, names: &Names, visit: Visit) -> Result<(), Stop> {
    let pending = Cell::new(0);
    let mut walk = Walk {
        names,
        visit,
        pending: &pending,
        count: 0,
        depth: 0,
        stop: None,
        columns: Vec::new(),
    };
    let text = BufReader::new(Metered { text, pending: &pending });
    let mut parser = serde_json::Deserializer::from_reader(text);
    // `end` fails where more than white space is left.
    while let Err(more) = parser.end() {
        let walked = if more.is_io() { Err(more) } else { (&mut walk).deserialize(&mut parser) };
        if let Err(error) = walked {
            return Err(walk.stop.unwrap_or_else(|| match error.is_io() {
                true => io::Error::from(error).into(),
                false => Unreadable::damaged(format!("not valid JSON: {error}")).into(),
            }));
        }
    }
    Ok(())
}

/// Fails when too much has been read since the last record, before the parser has held it all.
struct Metered<'a, R> {
    text: R,
    pending: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A record may have a string that is just past the limit, in escapes of six bytes a character.
        limits::DOCUMENT.check(self.pending.get() / 7).map_err(io::Error::other)?;
        self.text.read(buffer).inspect(|&count| self.pending.update(|sum| sum + count as u64))
    }
}

/// Visits a list of records, an object that wraps one, or a single record.
struct Walk<'a> {
    names: &'a Names,
    visit: Visit<'a>,
    pending: &'a Cell<u64>,
    count: u64,
    /// How many wrappers are open.
    depth: usize,
    stop: Option<Stop>,
    /// The names of the cells, where records are lists.
    columns: Vec<String>,
}

impl Walk<'_> {
    fn record<E: de::Error>(&mut self, value: Value) -> Result<(), E> {
        self.pending.set(0);
        for record in shapes::records(value, self.names) {
            self.count += 1;
            self.stop = (self.visit)(Place::Record(self.count), found(record, self.names)).err();
            if self.stop.is_some() {
                return Err(E::custom("stopped"));
            }
        }
        Ok(())
    }

    /// A plain value under a wrapper's name is no record, and no fault either.
    fn scalar<E: de::Error>(&mut self) -> Result<(), E> {
        if self.depth == 0 { self.record(Value::Null) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($($type:ty)?)),*) => {$(
        fn $method<E: de::Error>(self $(, _: $type)?) -> Result<(), E> {
            self.scalar()
        }
    )*};
}

impl<'de> Visitor<'de> for &mut Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(value) = list.next_element()? {
            self.record(match value {
                Value::Array(cells) if !self.columns.is_empty() => {
                    Value::Object(self.columns.iter().cloned().zip(cells).collect())
                }
                other => other,
            })?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let (before, mut fields, mut has_text) = (self.count, Map::new(), false);
        while let Some(name) = object.next_key::<String>()? {
            if !has_text && WRAPPERS.split(' ').any(|wrapper| name.eq_ignore_ascii_case(wrapper)) {
                self.depth += 1;
                object.next_value_seed(&mut *self)?;
                self.depth -= 1;
            } else {
                has_text |= self.names.roles(&name).is_body();
                let value: Value = object.next_value()?;
                if name == "columns" {
                    self.columns = serde_json::from_value(value.clone()).unwrap_or_default();
                }
                fields.insert(name, value);
            }
        }
        let is_record = has_text || self.count == before && !fields.is_empty();
        let fields = Value::Object(fields);
        // Beside a list that was streamed, there may be others.
        let holds_more = || shapes::records(fields.clone(), self.names).first() != Some(&fields);
        if is_record || holds_more() { self.record(fields) } else { Ok(()) }
    }

    scalars!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}
