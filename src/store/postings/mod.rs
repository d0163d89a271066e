//! The inverted index: for each term, the documents that have it and where. Fields' values are also
//! kept in columns. The thread that commits a batch writes all of this, since the writer reads none of it.

mod dictionary;

use std::ops::RangeInclusive;

pub(super) use self::dictionary::Dictionary;
use self::dictionary::Numbering;
use super::{
    PackedText, Snapshot,
    keys::{COLUMNS, POSTINGS, group, pair},
    runs::{Entries, RunChange, RunWriter, Scan, run_id},
    sled::kv::Writes,
};
use crate::{
    document::DocId,
    error::Result,
    text::tokens::{Occurrence, Tokens, WORD},
    vector::varint,
};

/// A longer value is left out of its column, and read from its document.
const LONGEST_VALUE: usize = 64;
/// Stands for an occurrence where a document leaves the index.
const GONE: u32 = u32::MAX;

/// A document that comes into the index, or leaves it.
pub struct Indexed {
    pub id: DocId,
    pub text: PackedText,
    /// Its tokens, or else the cuts from which to make them.
    pub tokens: Result<Tokens, Vec<u8>>,
    pub present: bool,
}

impl Indexed {
    /// With those of its fields.
    pub fn take_tokens(&mut self) -> Result<Tokens> {
        let title = self.text.title.as_deref().unwrap_or_default();
        let mut tokens = match std::mem::replace(&mut self.tokens, Err(Vec::new())) {
            Ok(tokens) => tokens,
            Err(cuts) => Tokens::new(title, &self.text.text()?, &cuts),
        };
        let fields = self.text.fields().filter(|(name, _)| *name != "title");
        fields.for_each(|(name, value)| tokens.add_field(name, value));
        Ok(tokens)
    }
}

/// The word of the dictionary that numbers a column.
pub(super) fn column_word(name: &str) -> String {
    format!(" {name}")
}

/// Writes one commit's changes to the index. Of those to one document, the last counts.
pub(super) fn write(
    mut documents: Vec<Indexed>,
    mut numbering: Numbering,
    commit: u64,
    writes: &mut Writes,
) -> Result<Vec<RunChange>> {
    documents.sort_by_key(|document| document.id);
    let known = documents.iter().flat_map(|document| &document.tokens);
    let mut postings = Vec::with_capacity(known.map(|it| it.occurrences.len() + 64).sum());
    let mut columns = Entries::default();
    for mut document in documents {
        let (tokens, Indexed { id: DocId(id), present, .. }) = (document.take_tokens()?, &document);
        let mut words = tokens.words();
        for &(term, Occurrence(at)) in &tokens.occurrences {
            let term = match term {
                WORD => numbering.number(words.next().unwrap_or_default())?,
                term => term,
            };
            postings.push((term, *id, if *present { at } else { GONE }));
        }
        for (name, value) in document.text.fields().filter(|(name, _)| *name != "title") {
            let value = if value.len() > LONGEST_VALUE { &[0xff] } else { value.as_bytes() };
            columns.set_bytes(
                pair(numbering.number(&column_word(name))?, *id),
                present.then_some(value),
            );
        }
    }
    // Stable, so each term's documents and their occurrences stay in order.
    radsort::sort_by_key(&mut postings, |posting| posting.0);
    let (mut run, mut bytes) =
        (RunWriter::new(POSTINGS, run_id(commit, POSTINGS.nth), 0), Vec::new());
    for posting in postings.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let mut last = 0;
        for &(.., at) in posting {
            match at {
                GONE => {
                    bytes.clear();
                    last = 0;
                }
                _ => varint::write_long(&mut bytes, (at - std::mem::replace(&mut last, at)).into()),
            }
        }
        run.push(
            pair(posting[0].0, posting[0].1),
            Some(&bytes[..]).filter(|it| !it.is_empty()),
            writes,
        );
        bytes.clear();
    }
    let mut runs = numbering.write(commit, writes);
    runs.extend([
        RunChange::adding(POSTINGS, run.finish(writes)),
        columns.write(COLUMNS, commit, writes),
    ]);
    Ok(runs)
}

/// The occurrences of a term in a document, in order.
#[derive(Clone, Copy)]
pub struct Occurrences<'a>(&'a [u8], u32);

impl Iterator for Occurrences<'_> {
    type Item = Occurrence;

    #[inline]
    fn next(&mut self) -> Option<Occurrence> {
        self.1 = self.1.wrapping_add(varint::read_long(&mut self.0)? as u32);
        Some(Occurrence(self.1))
    }
}

fn keys(terms: &RangeInclusive<u32>) -> RangeInclusive<u64> {
    pair(*terms.start(), 0)..=pair(*terms.end(), u32::MAX)
}

/// One field's values, to be asked for in order of document.
pub struct Column<'a> {
    snapshot: &'a Snapshot,
    name: &'a str,
    values: Option<(u32, Scan<'a>)>,
    long: Option<PackedText>,
}

impl Column<'_> {
    pub fn value(&mut self, id: DocId) -> Result<Option<&str>> {
        if self.name != "title" {
            let Some((column, scan)) = &mut self.values else { return Ok(None) };
            scan.seek(pair(*column, id.0))?;
            if scan.key() != Some(pair(*column, id.0)) {
                return Ok(None);
            } else if let Ok(value) = str::from_utf8(scan.value()) {
                return Ok(Some(value));
            }
        }
        Ok(self.long.insert(self.snapshot.text(id)?).field(self.name))
    }
}

impl Snapshot {
    /// Visits the postings of some terms, a term at a time and in order of document. With `within`,
    /// which is in order, it skips to those documents.
    pub fn for_each_posting(
        &self,
        terms: &RangeInclusive<u32>,
        within: Option<&[DocId]>,
        mut visit: impl FnMut(DocId, Occurrences),
    ) -> Result<()> {
        let first = within.and_then(|ids| ids.first()).map_or(0, |id| id.0);
        let mut scan = self.scan(POSTINGS, pair(*terms.start(), first)..=*keys(terms).end())?;
        let (mut term, mut rest) = (*terms.start(), within.unwrap_or_default());
        while let Some(key) = scan.key() {
            let id = DocId(key as u32);
            if let Some(all) = within {
                if std::mem::replace(&mut term, (key >> 32) as u32) != term {
                    rest = all;
                }
                rest = &rest[gallop(rest, id)..];
                if rest.first() != Some(&id) {
                    scan.seek(rest.first().map_or(pair(term + 1, 0), |next| pair(term, next.0)))?;
                    continue;
                }
            }
            visit(id, Occurrences(scan.value(), 0));
            scan.advance()?;
        }
        Ok(())
    }

    /// Visits the whole index.
    pub(super) fn for_each_occurrence(
        &self,
        mut visit: impl FnMut(u32, DocId, Occurrence),
    ) -> Result<()> {
        self.scan(POSTINGS, 0..=u64::MAX)?.for_each(|key, bytes| {
            Occurrences(bytes, 0).for_each(|at| visit((key >> 32) as u32, DocId(key as u32), at));
            Ok(())
        })
    }

    /// Roughly how many bytes the postings of some terms take.
    pub fn postings_size(&self, terms: &RangeInclusive<u32>) -> Result<u64> {
        self.size(POSTINGS, keys(terms))
    }

    pub fn column<'a>(&'a self, name: &'a str) -> Result<Column<'a>> {
        let open = |column| Ok::<_, crate::Error>((column, self.scan(COLUMNS, group(column))?));
        let values = self.word(&column_word(name))?.map(open).transpose()?;
        Ok(Column { snapshot: self, name, values, long: None })
    }
}

/// How many of some ids are below one, which is most often few.
#[inline]
fn gallop(ids: &[DocId], id: DocId) -> usize {
    let mut end = 1;
    while ids.get(end - 1).is_some_and(|other| *other < id) {
        end *= 2;
    }
    end / 2
        + ids[end / 2..(end - 1).min(ids.len()).max(end / 2)].partition_point(|other| *other < id)
}
