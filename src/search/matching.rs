//! Which documents a query admits, and their BM25 scores.

use itertools::{EitherOrBoth, Itertools};

use super::{
    conditions::{Condition, Query},
    lookup::{Found, Lookup, Part},
    pattern::Pattern,
    query::Boolean,
};
use crate::{document::DocId, error::Result, view::View};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What another spelling of a word is worth.
const RESPELT: f32 = 0.5;

/// A document that a query admits.
#[derive(Clone, Copy)]
pub(crate) struct Match {
    pub id: DocId,
    pub score: f32,
    /// It has every word as it was typed.
    pub exact: bool,
}

impl From<DocId> for Match {
    fn from(id: DocId) -> Self {
        Self { id, score: 0.0, exact: true }
    }
}

/// A query with its terms looked up, and the rarest of each conjunction first.
pub(crate) struct Plan<'a> {
    view: &'a View<'a>,
    root: Boolean<(&'a Condition, Vec<Lookup>)>,
}

type Node<'a> = Boolean<(&'a Condition, Vec<Lookup>)>;

impl Query {
    pub fn plan<'a>(&'a self, view: &'a View) -> Result<Plan<'a>> {
        Ok(Plan { view, root: plan(view, &self.conditions)? })
    }
}

fn plan<'a>(view: &View, tree: &'a Boolean<Condition>) -> Result<Node<'a>> {
    let each =
        |parts: &'a [_]| parts.iter().map(|part| plan(view, part)).collect::<Result<Vec<_>>>();
    Ok(match tree {
        Boolean::Leaf(leaf) => {
            let lookup = |pattern| Lookup::new(&view.snapshot, pattern, &leaf.part);
            Boolean::Leaf((leaf, leaf.spellings.iter().map(lookup).try_collect()?))
        }
        Boolean::And(parts) => Boolean::And(each(parts)?.into_iter().sorted_by_key(size).collect()),
        Boolean::Or(parts) => Boolean::Or(each(parts)?),
        Boolean::Not(part) => Boolean::Not(Box::new(plan(view, part)?)),
    })
}

fn size(node: &Node) -> u64 {
    match node {
        Boolean::Leaf((_, lookups)) => lookups.iter().map(Lookup::size).sum(),
        Boolean::And(parts) => parts.first().map_or(u64::MAX, size),
        Boolean::Or(parts) => parts.iter().map(size).fold(0, u64::saturating_add),
        Boolean::Not(_) => u64::MAX,
    }
}

fn ids(matches: &[Match]) -> Vec<DocId> {
    matches.iter().map(|found| found.id).collect()
}

impl Plan<'_> {
    /// Roughly, the bytes of the index that it takes to run everywhere.
    pub fn size(&self) -> u64 {
        size(&self.root)
    }

    /// In order of id, as is `within`. Without `scored`, no document's metadata is read.
    pub fn run(&self, within: Option<&[DocId]>, scored: bool) -> Result<Vec<Match>> {
        let mut weighed = Vec::new();
        let mut matches = self.admitted(&self.root, within, scored.then_some(&mut weighed))?;
        let mean = self.view.snapshot.mean_length();
        for (idf, found) in weighed {
            let mut found = found.into_iter().peekable();
            for own in &mut matches {
                while found.next_if(|other| other.id < own.id).is_some() {}
                if let Some(Found { frequency, .. }) = found.next_if(|other| other.id == own.id) {
                    let length = self.view.snapshot.length(own.id) as f32;
                    let damping = K1 * (1.0 - B + B * length / mean);
                    own.score += idf * frequency * (K1 + 1.0) / (frequency + damping);
                }
            }
        }
        Ok(matches)
    }

    /// Adds to `weighed` the idf of each word that counts towards the score, and where it was found.
    fn admitted(
        &self,
        node: &Node,
        within: Option<&[DocId]>,
        mut weighed: Option<&mut Vec<(f32, Vec<Found>)>>,
    ) -> Result<Vec<Match>> {
        let everything = || match within {
            Some(ids) => Vec::from_iter(ids.iter().copied().map(Match::from)),
            None => self.view.snapshot.docs().map(|(id, _)| id.into()).collect(),
        };
        Ok(match node {
            Boolean::Leaf((condition, lookups)) => {
                let found = self.meeting(condition, lookups, within)?;
                let matches =
                    found.iter().map(|it| Match { id: it.id, score: 0.0, exact: it.exact });
                let matches = matches.collect();
                if let Some(weighed) = weighed.filter(|_| !matches!(condition.part, Part::Field(_)))
                {
                    weighed.push((self.idf(&condition.spellings[0], found.len()), found));
                }
                matches
            }
            Boolean::Not(part) => {
                let (unwanted, mut all) = (ids(&self.admitted(part, within, None)?), everything());
                all.retain(|found| unwanted.binary_search(&found.id).is_err());
                all
            }
            Boolean::And(parts) => {
                let Some((first, rest)) = parts.split_first() else { return Ok(everything()) };
                let mut all = self.admitted(first, within, weighed.as_deref_mut())?;
                for part in rest {
                    let also = self.admitted(part, Some(&ids(&all)), weighed.as_deref_mut())?;
                    let both = all.into_iter().merge_join_by(also, |a, b| a.id.cmp(&b.id));
                    let both = both.filter_map(EitherOrBoth::both);
                    all = both.map(|(a, b)| Match { exact: a.exact && b.exact, ..a }).collect();
                }
                all
            }
            Boolean::Or(parts) => {
                let mut all = Vec::new();
                for part in parts {
                    all.extend(self.admitted(part, within, weighed.as_deref_mut())?);
                }
                all.sort_by_key(|found| (found.id, !found.exact));
                all.dedup_by_key(|found| found.id);
                all
            }
        })
    }

    fn meeting(
        &self,
        condition: &Condition,
        lookups: &[Lookup],
        within: Option<&[DocId]>,
    ) -> Result<Vec<Found>> {
        let snapshot = &self.view.snapshot;
        let mut all = lookups[0].find(snapshot, within)?;
        for other in &lookups[1..] {
            let respelt =
                |it: Found| Found { frequency: RESPELT * it.frequency, exact: false, ..it };
            let others = other.find(snapshot, within)?.into_iter().map(respelt);
            let both = all.into_iter().merge_join_by(others, |a, b| a.id.cmp(&b.id));
            let add = |a: Found, b: Found| Found { frequency: a.frequency + b.frequency, ..a };
            all = both.map(|found| found.reduce(add)).collect();
        }
        let Some(wanted) = condition.value.as_deref() else { return Ok(all) };
        let mut column = snapshot.column(if let Part::Field(name) = &condition.part {
            name
        } else {
            "title"
        })?;
        let has_it = |found: Found| Ok((column.value(found.id)? == Some(wanted)).then_some(found));
        all.into_iter().map(has_it).flatten_ok().collect()
    }

    /// A word that was looked for only among some documents is as common as the vocabulary says.
    fn idf(&self, pattern: &Pattern, found: usize) -> f32 {
        let (all, vocabulary) = (self.view.snapshot.document_count(), &self.view.vocabulary);
        let known = pattern.as_term().map_or(0, |word| match vocabulary.id(&word) {
            Some(term) => vocabulary.df(term) as usize,
            None => usize::from(crate::text::is_function_word(&word)) * all,
        });
        let holders = found.max(known).min(all) as f32;
        (1.0 + (all as f32 - holders + 0.5) / (holders + 0.5)).ln()
    }
}

impl View<'_> {
    /// The documents that have a pattern in their title or text, in order of id.
    pub(super) fn having(&self, pattern: &Pattern, within: Option<&[DocId]>) -> Result<Vec<Found>> {
        Lookup::new(&self.snapshot, pattern, &Part::Anywhere)?.find(&self.snapshot, within)
    }

    /// How often documents, or those `within` some that are in order, have a term of the vocabulary.
    pub fn frequencies(
        &self,
        term: &str,
        within: Option<&[DocId]>,
    ) -> Result<impl Iterator<Item = (DocId, f32)> + use<>> {
        Ok(self.having(&Pattern::term(term), within)?.into_iter().map(|it| (it.id, it.frequency)))
    }
}
