//! Finding a pattern in the index: from its rarest term, and skipping through the others.

use std::ops::RangeInclusive;

use super::pattern::{Mode, Pattern};
use crate::{
    document::DocId,
    error::{Error, Result},
    store::Snapshot,
    text::tokens::{After, Kind, Occurrence, field_word, pair_term, sign_term},
};

/// The words that a prefix may stand for.
const MOST_WORDS: usize = 1000;

/// Where to look.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Anywhere,
    Title,
    Field(String),
}

/// A document that has a pattern.
#[derive(Clone, Copy)]
pub struct Found {
    pub id: DocId,
    /// How often, with less for each time that it is not whole, and more in the title.
    pub frequency: f32,
    /// It has it as it was typed, and not only inside a longer word.
    pub exact: bool,
}

/// What an occurrence inside a longer word is worth, and one in a title.
const INSIDE: f32 = 0.5;
const TITLE: f32 = 3.0;

/// One of the terms by which a pattern is known.
struct Slot {
    /// Any of these will do.
    terms: Vec<RangeInclusive<u32>>,
    /// Its position in the pattern.
    offset: u32,
    /// For each of an occurrence's states: whether it will do, and if so whether it is exact.
    verdicts: [Option<bool>; 6],
    size: u64,
}

/// A pattern's terms, the rarest first.
pub struct Lookup {
    slots: Vec<Slot>,
    in_title: bool,
}

/// A place where a pattern may start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Start {
    id: DocId,
    position: u32,
    exact: bool,
}

impl Lookup {
    pub fn new(snapshot: &Snapshot, pattern: &Pattern, part: &Part) -> Result<Self> {
        let field = if let Part::Field(name) = part { Some(name.as_str()) } else { None };
        let mut slots = Vec::new();
        for nth in 0..pattern.units.len() {
            let Some(terms) = terms(snapshot, pattern, nth, field)? else { continue };
            let size =
                terms.iter().map(|terms| snapshot.postings_size(terms)).sum::<Result<_>>()?;
            let verdict = |state| verdict(pattern, nth, field.is_some(), Occurrence(state as u32));
            slots.push(Slot {
                terms,
                offset: nth as u32,
                verdicts: std::array::from_fn(verdict),
                size,
            });
        }
        slots.sort_by_key(|slot| slot.size);
        Ok(Self { slots, in_title: *part == Part::Title })
    }

    /// Roughly, the bytes of the index that it takes to find everywhere.
    pub fn size(&self) -> u64 {
        self.slots.first().map_or(0, |slot| slot.size)
    }

    /// In order of id, as is `within`.
    pub fn find(&self, snapshot: &Snapshot, within: Option<&[DocId]>) -> Result<Vec<Found>> {
        let Some((first, rest)) = self.slots.split_first() else { return Ok(Vec::new()) };
        if rest.is_empty() && first.is_one_term() {
            return self.count(first, snapshot, within);
        }
        let mut starts = first.starts(snapshot, within)?;
        starts.retain(|start| !self.in_title || Occurrence::in_title(start.position));
        for slot in rest {
            let ids = starts.chunk_by(|a, b| a.id == b.id).map(|starts| starts[0].id);
            let mut others =
                slot.starts(snapshot, Some(&Vec::from_iter(ids)))?.into_iter().peekable();
            starts.retain_mut(|start| {
                let place = |of: &Start| (of.id, of.position);
                while others.next_if(|other| place(other) < place(start)).is_some() {}
                let agreeing = others.peek().filter(|other| place(other) == place(start));
                agreeing.inspect(|other| start.exact &= other.exact).is_some()
            });
        }
        let found = starts.chunk_by(|a, b| a.id == b.id).map(|starts| Found {
            id: starts[0].id,
            frequency: starts.iter().map(|start| worth(start.position, start.exact)).sum(),
            exact: starts.iter().any(|start| start.exact),
        });
        Ok(found.collect())
    }

    /// The same for a pattern of one term, whose places need not be listed.
    fn count(
        &self,
        slot: &Slot,
        snapshot: &Snapshot,
        within: Option<&[DocId]>,
    ) -> Result<Vec<Found>> {
        let mut all = Vec::new();
        snapshot.for_each_posting(&slot.terms[0], within, |id, occurrences| {
            let mut found = Found { id, frequency: 0.0, exact: false };
            let starts = occurrences.filter_map(|occurrence| slot.start(id, occurrence));
            for start in
                starts.filter(|start| !self.in_title || Occurrence::in_title(start.position))
            {
                found.frequency += worth(start.position, start.exact);
                found.exact |= start.exact;
            }
            all.extend((found.frequency > 0.0).then_some(found));
        })?;
        Ok(all)
    }
}

fn worth(position: u32, exact: bool) -> f32 {
    let title = if Occurrence::in_title(position) { TITLE } else { 1.0 };
    if exact { title } else { title * INSIDE }
}

impl Slot {
    fn is_one_term(&self) -> bool {
        matches!(&self.terms[..], [only] if only.start() == only.end())
    }

    #[inline]
    fn start(&self, id: DocId, occurrence: Occurrence) -> Option<Start> {
        let exact = self.verdicts[occurrence.0 as usize % self.verdicts.len()]?;
        Some(Start { id, position: occurrence.position().checked_sub(self.offset)?, exact })
    }

    /// The places where the pattern would start for this term to be where it is, in order.
    fn starts(&self, snapshot: &Snapshot, within: Option<&[DocId]>) -> Result<Vec<Start>> {
        let mut starts = Vec::new();
        for terms in self.terms.iter().filter(|_| within.is_none_or(|ids| !ids.is_empty())) {
            snapshot.for_each_posting(terms, within, |id, occurrences| {
                starts.extend(occurrences.filter_map(|occurrence| self.start(id, occurrence)));
            })?;
        }
        if !self.is_one_term() {
            radsort::sort_by_key(&mut starts, |start| (start.id.0, start.position));
        }
        Ok(starts)
    }
}

/// The terms that may stand at one of a pattern's units. `None` where its neighbours' say it all.
fn terms(
    snapshot: &Snapshot,
    pattern: &Pattern,
    nth: usize,
    field: Option<&str>,
) -> Result<Option<Vec<RangeInclusive<u32>>>> {
    let ((kind, after), is_last) = (&pattern.units[nth], nth + 1 == pattern.units.len());
    let paired = |nth: usize| match pattern.units.get(nth..nth + 2)? {
        [(Kind::Chinese(_), After::Other), (Kind::Chinese(next), _)] => Some(*next),
        _ => None,
    };
    let terms = match (kind, field) {
        (Kind::Word(start), _) if is_last && pattern.mode == Mode::Prefix => {
            let words = snapshot.words_from(start, field, MOST_WORDS + 1)?;
            if words.len() > MOST_WORDS {
                let advice =
                    format!("over {MOST_WORDS} words start with {start:?}: type more of it");
                return Err(Error::BadArgument(advice));
            }
            words
        }
        (_, Some(name)) => Vec::from_iter(snapshot.word(&field_word(name, kind))?),
        (Kind::Word(word), _) if is_last && pattern.mode != Mode::Phrase => {
            snapshot.forms(&pattern.stem(word))?
        }
        (Kind::Word(word), _) => Vec::from_iter(snapshot.word(word)?),
        (Kind::Sign(sign), _) => vec![sign_term(*sign)],
        (Kind::Chinese(c), _) => match paired(nth) {
            Some(next) => vec![pair_term(*c, Ok(next))],
            None if !is_last => vec![pair_term(*c, Err(*after))],
            None if nth.checked_sub(1).and_then(paired).is_some() => return Ok(None),
            None => return Ok(Some(vec![pair_term(*c, Ok('\0'))..=pair_term(*c, Ok('\u{ffff}'))])),
        },
    };
    Ok(Some(terms.into_iter().map(|term| term..=term).collect()))
}

/// Whether an occurrence will do for one of a pattern's units, and if so whether it is exact.
fn verdict(pattern: &Pattern, nth: usize, in_field: bool, found: Occurrence) -> Option<bool> {
    let ((kind, after), count) = (&pattern.units[nth], pattern.units.len());
    let starts = nth > 0 || found.starts();
    let ends = match kind {
        Kind::Chinese(_) if !in_field => match count - nth {
            _ if pattern.mode == Mode::Phrase || !pattern.is_chinese() => return Some(true),
            1 => found.is_cut(),
            _ if found.is_cut() => return None,
            2 => found.ends(),
            _ => true,
        },
        _ if nth + 1 < count => (found.after() == *after).then_some(true)?,
        _ => found.after() != After::Part,
    };
    match pattern.mode {
        Mode::Phrase => (starts && ends).then_some(true),
        Mode::Prefix => starts.then_some(true),
        Mode::Word | Mode::Stem => Some(starts && ends),
    }
}
