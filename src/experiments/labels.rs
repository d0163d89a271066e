//! A user's own labels for the documents of a corpus.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Corpus, Entry};
use crate::{
    error::{AtPath, Error, Result},
    formats,
};

/// The fields or columns that hold a label, unless the user names one.
const LABELS: &[&str] = &["label", "gold"];

/// A line's number, the document that it names, and its label.
type Line = (usize, String, String);

/// True labels for some of a corpus.
#[derive(Debug, Default)]
pub struct Labels {
    /// By the document's place in [`Corpus::entries`].
    pub by_entry: BTreeMap<usize, String>,
    /// The names in the file that are of no document in the corpus.
    pub unmatched: Vec<String>,
}

impl Labels {
    /// Labels each document by its file's folder or, with a `depth`, by that many folders below
    /// the one that holds all the files.
    pub fn from_folders(corpus: &Corpus, depth: Option<usize>) -> Result<Self> {
        let entries = corpus.entries.iter().enumerate();
        let folders: Vec<_> = entries
            .filter_map(|(nth, entry)| Some((nth, Path::new(entry.source.as_ref()?).parent()?)))
            .collect();
        let holds_all = |top: &&Path| folders.iter().all(|(_, folder)| folder.starts_with(top));
        let shared = folders
            .first()
            .and_then(|(_, first)| first.ancestors().find(holds_all))
            .map_or(0, |top| top.iter().count());
        let label = |folder: &Path| {
            folder
                .iter()
                .skip(shared)
                .take(depth.unwrap_or(usize::MAX))
                .collect::<PathBuf>()
                .display()
                .to_string()
        };
        let by_entry: BTreeMap<_, _> =
            folders.iter().map(|&(nth, folder)| (nth, label(folder))).collect();
        match by_entry.values().all_equal() {
            true => Err(Error::BadArgument(
                "folders give no labels: the files are not in two folders or more".into(),
            )),
            false => Ok(Self { by_entry, unmatched: Vec::new() }),
        }
    }

    /// Reads JSON Lines, CSV or TSV. A line with an empty label is passed over.
    pub fn from_file(corpus: &Corpus, path: &Path, column: Option<&str>) -> Result<Self> {
        let columns = column.as_ref().map_or(LABELS, std::slice::from_ref);
        let text = formats::decode(&fs::read(path).at(path)?);
        let index = Index::new(&corpus.entries);
        let lines = if text.trim_start().starts_with('{') {
            json_lines(&text, columns)
        } else {
            table(&text, columns, &index)
        };
        lines
            .and_then(|lines| Self::matched(lines, &index))
            .map_err(|fault| Error::BadArgument(format!("{}: {fault}", path.display())))
    }

    fn matched(lines: Vec<Line>, index: &Index) -> Result<Self, String> {
        let mut labels = Self::default();
        for (line, name, label) in lines.into_iter().filter(|(.., label)| !label.is_empty()) {
            let found = index.find(&name).map_err(|fault| format!("line {line}: {fault}"))?;
            for &nth in found {
                if let Some(other) =
                    labels.by_entry.insert(nth, label.clone()).filter(|other| *other != label)
                {
                    return Err(format!(
                        "line {line}: {name} is labelled both {other} and {label}"
                    ));
                }
            }
            labels.unmatched.extend(found.is_empty().then_some(name));
        }
        match labels.by_entry.is_empty() {
            true => Err("it labels none of the documents. Name each by its record's id, its file, or an id such as d812".into()),
            false => Ok(labels),
        }
    }
}

/// Documents by each name that they go by. An earlier map has the first claim on a name.
struct Index<'a> {
    entries: &'a [Entry],
    keys: FxHashMap<&'a str, Vec<usize>>,
    /// By each ending of the path: `b.txt`, `a/b.txt`, and the same with `#key`.
    files: FxHashMap<String, Vec<usize>>,
    ids: FxHashMap<String, Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(entries: &'a [Entry]) -> Self {
        let (keys, files, ids) = Default::default();
        let mut index = Self { entries, keys, files, ids };
        for (nth, entry) in entries.iter().enumerate() {
            index.ids.insert(entry.id.to_string(), vec![nth]);
            entry.key.as_deref().inspect(|key| index.keys.entry(key).or_default().push(nth));
            let source = entry.source.as_deref().unwrap_or_default();
            for ending in source.match_indices('/').map(|(at, _)| &source[at + 1..]) {
                for name in
                    entry.key.iter().map(|key| format!("{ending}#{key}")).chain([ending.to_owned()])
                {
                    index.files.entry(name).or_default().push(nth);
                }
            }
        }
        index
    }

    /// The documents of a name, which must all be from one file.
    fn find(&self, name: &str) -> Result<&[usize], String> {
        let file = || self.files.get(name.trim_start_matches("./").trim_start_matches('/'));
        let found = self
            .keys
            .get(name)
            .or_else(file)
            .or_else(|| self.ids.get(name))
            .map_or(&[][..], Vec::as_slice);
        match found
            .iter()
            .filter_map(|&nth| self.entries[nth].source.as_ref())
            .dedup()
            .take(2)
            .collect_tuple()
        {
            Some((a, b)) => Err(format!(
                "{name} could be in {a} or in {b}. Give more of the path, or FILE#ID for a record"
            )),
            None => Ok(found),
        }
    }
}

/// The name by which a line's fields refer to a document.
fn name(field: impl Fn(&str) -> Option<String>) -> Option<String> {
    let field = |name| field(name).filter(|value| !value.is_empty());
    match (["file", "source", "path"].into_iter().find_map(field), field("key")) {
        (Some(file), Some(key)) => Some(format!("{file}#{key}")),
        (file, key) => field("id").or(key).or(file),
    }
}

fn json_lines(text: &str, columns: &[&str]) -> Result<Vec<Line>, String> {
    fn plain(value: &Value) -> Option<String> {
        match value {
            Value::String(text) => Some(text.trim().to_owned()),
            Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
            // Such as {"topic": 12}.
            Value::Object(fields) => plain(fields.values().exactly_one().ok()?),
            Value::Null => Some(String::new()),
            Value::Array(_) => None,
        }
    }
    let read = |(line, text): (usize, &str)| {
        let record: Value =
            serde_json::from_str(text).map_err(|_| format!("line {line} is not JSON"))?;
        let name = name(|field| plain(&record[field]));
        let label =
            plain(columns.iter().find_map(|field| record.get(field)).unwrap_or(&Value::Null));
        let (name, label) = name
            .zip(label)
            .ok_or_else(|| format!("line {line} needs an \"id\" or a \"file\", and one label"))?;
        Ok((line, name, label))
    };
    (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()).map(read).collect()
}

/// Two columns, the document and its label; or any number, with a header that names those two.
fn table(text: &str, columns: &[&str], index: &Index) -> Result<Vec<Line>, String> {
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    let delimiter =
        ['\t', ',', ';'].into_iter().find(|&mark| first_line.contains(mark)).unwrap_or(',');
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter as u8).has_headers(false).trim(csv::Trim::All);
    let rows: Vec<_> = reader
        .from_reader(text.as_bytes())
        .records()
        .try_collect()
        .map_err(|error| error.to_string())?;
    let Some(first) = rows.first() else { return Ok(Vec::new()) };
    let column = |name: &str| first.iter().position(|cell| cell.eq_ignore_ascii_case(name));
    let named = name(|field| column(field).map(|_| field.into())).is_some();
    let (label, header) = match columns.iter().find_map(|name| column(name)) {
        Some(label) => (label, true),
        None if first.len() == 2 && columns == LABELS => {
            (1, index.find(&first[0]).is_ok_and(<[_]>::is_empty))
        }
        None => {
            return Err(format!(
                "it has no column {:?}. Give two columns, or choose one with --column",
                columns[0]
            ));
        }
    };
    let line = |row: &csv::StringRecord| {
        let name = match header && named {
            true => name(|field| Some(row[column(field)?].to_owned())).unwrap_or_default(),
            false => row[0].to_owned(),
        };
        (row.position().map_or(0, |at| at.line() as usize), name, row[label].to_owned())
    };
    Ok(rows.iter().skip(header.into()).map(line).collect())
}
