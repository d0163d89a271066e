//! Which documents a query admits, and their BM25 scores.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::{
    Scores,
    candidates::Candidates,
    pattern::{Pattern, flatten},
    query::{self, Boolean, Form, Typed},
};
use crate::{
    document::DocId,
    error::Result,
    store::PackedText,
    text::{self, Analyzer},
    vector::Vocabulary,
    view::View,
};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What an occurrence inside a longer word is worth, and one in a title.
const INSIDE: f32 = 0.5;
const TITLE: usize = 3;
/// The texts that one thread reads at the least.
const SHARE: usize = 128;

#[derive(Clone)]
enum Condition {
    Text(Pattern),
    Title(Pattern),
    Field(String, Pattern),
    Value(String, String),
}

/// A query, ready to run.
pub(crate) struct Query {
    conditions: Boolean<Condition>,
    /// Its plain words as a phrase, if there are several.
    pub(super) adjacent: Option<Pattern>,
}

/// The documents that a query admits.
pub(crate) struct Matches {
    pub ids: FixedBitSet,
    pub(super) scores: Scores,
    /// Those that have one of its words only inside a longer one.
    pub(super) inside: FixedBitSet,
}

impl Query {
    pub fn new(view: &View, typed: &str, any: bool) -> Result<Self> {
        let parsed = query::parse(typed, any, &view.fields())?;
        let (analyzer, mut plain) = (&view.collection.config.analyzer, Vec::new());
        leaves(&parsed, &mut |leaf: &Typed| {
            plain.extend(leaf.field.is_none().then(|| leaf.text.clone()))
        });
        let conditions = analyse(analyzer, parsed, any);
        let mut words = 0;
        leaves(&conditions, &mut |leaf| words += usize::from(matches!(leaf, Condition::Text(_))));
        let adjacent = (words > 1).then(|| {
            let join = |all: String, next: String| {
                let spaced = !all.ends_with(text::is_han) && !next.starts_with(text::is_han);
                [all, next].join(if spaced { " " } else { "" })
            };
            Pattern::phrase(&plain.into_iter().fold(String::new(), join))
        });
        Ok(Self { conditions, adjacent })
    }

    /// With each word's synonyms and translations as alternatives to it.
    pub fn widened(mut self, vocabulary: &Vocabulary) -> Self {
        let mut open = vec![&mut self.conditions];
        while let Some(tree) = open.pop() {
            match tree {
                Boolean::Leaf(Condition::Text(Pattern::Chinese(word) | Pattern::Term(word))) => {
                    let others =
                        vocabulary.synonyms(word).into_iter().map(|term| vocabulary.word(term));
                    let pattern = |word: &str| {
                        if word.starts_with(text::is_han) {
                            Pattern::Chinese(word.into())
                        } else {
                            Pattern::Term(word.into())
                        }
                    };
                    let others = others.map(pattern).map(Condition::Text).map(Boolean::Leaf);
                    *tree = Boolean::Or(others.chain([tree.clone()]).collect());
                }
                Boolean::And(parts) | Boolean::Or(parts) => open.extend(parts),
                Boolean::Not(part) => open.push(part),
                Boolean::Leaf(_) => {}
            }
        }
        self
    }

    /// What it looks for in a title, or else in a text.
    pub(crate) fn patterns(&self, in_title: bool) -> Vec<Pattern> {
        let mut patterns = Vec::new();
        leaves(&self.conditions, &mut |leaf| match leaf {
            Condition::Text(pattern) => patterns.push(pattern.clone()),
            Condition::Title(pattern) if in_title => patterns.push(pattern.clone()),
            _ => {}
        });
        patterns
    }

    /// Whether a title has any of what it looks for.
    pub fn is_in_title(&self, title: &str) -> bool {
        self.patterns(true).iter().any(|pattern| pattern.count(title) > 0)
    }

    pub fn run(&self, view: &View, within: impl Iterator<Item = DocId>) -> Result<Matches> {
        let none = FixedBitSet::with_capacity(view.snapshot.meta.last_document as usize + 1);
        let mut all = none.clone();
        all.extend(within.map(DocId::index));
        let mut run = Run { view, scores: Scores::default(), inside: none };
        let ids = run.admitted(&self.conditions, all, true)?;
        Ok(Matches { ids, scores: run.scores, inside: run.inside })
    }
}

/// Visits the leaves that are not negated.
fn leaves<T>(tree: &Boolean<T>, visit: &mut impl FnMut(&T)) {
    match tree {
        Boolean::Leaf(leaf) => visit(leaf),
        Boolean::And(parts) | Boolean::Or(parts) => {
            parts.iter().for_each(|part| leaves(part, visit))
        }
        Boolean::Not(_) => {}
    }
}

fn analyse(analyzer: &Analyzer, parsed: Boolean<Typed>, any: bool) -> Boolean<Condition> {
    let each = |parts: Vec<_>| parts.into_iter().map(|part| analyse(analyzer, part, any));
    // Punctuation between words asks for nothing.
    let says = |part: &Boolean<_>| !matches!(part, Boolean::Or(parts) if parts.is_empty());
    let Typed { field, text, form } = match parsed {
        Boolean::And(parts) if parts.is_empty() => return Boolean::And(Vec::new()),
        Boolean::And(parts) => {
            let parts: Vec<_> = each(parts).filter(says).collect();
            return if parts.is_empty() { Boolean::Or(parts) } else { Boolean::And(parts) };
        }
        Boolean::Or(parts) => {
            let mut parts: Vec<_> = each(parts).collect();
            // As an alternative among others, "the" would admit everything.
            let idle = |part: &Boolean<_>| matches!(part, Boolean::Leaf(Condition::Text(Pattern::Term(word) | Pattern::Chinese(word))) if text::is_function_word(word));
            if any && !parts.iter().all(idle) {
                parts.retain(|part| !idle(part));
            }
            return Boolean::Or(parts);
        }
        Boolean::Not(part) => return Boolean::Not(Box::new(analyse(analyzer, *part, false))),
        Boolean::Leaf(typed) => typed,
    };
    let condition: fn(Pattern) -> Condition = match (field, form) {
        (Some(field), Form::Value) => return Boolean::Leaf(Condition::Value(field, text)),
        (Some(field), _) if field != "title" => {
            return Boolean::Leaf(Condition::Field(field, Pattern::phrase(&text)));
        }
        (Some(_), _) => Condition::Title,
        (None, _) => Condition::Text,
    };
    let mut patterns = match form {
        Form::Words => Pattern::words(analyzer, &text),
        _ if flatten(&text).is_empty() => Vec::new(),
        _ => vec![Pattern::phrase(&text)],
    };
    if any && patterns.len() > 1 {
        patterns
            .retain(|word| !matches!(word, Pattern::Chinese(word) if text::is_function_word(word)));
    }
    let mut parts: Vec<_> = patterns.into_iter().map(condition).map(Boolean::Leaf).collect();
    match parts.len() {
        1 => parts.remove(0),
        2.. if !any => Boolean::And(parts),
        _ => Boolean::Or(parts),
    }
}

struct Run<'a> {
    view: &'a View<'a>,
    scores: Scores,
    inside: FixedBitSet,
}

impl Run<'_> {
    fn admitted(
        &mut self,
        tree: &Boolean<Condition>,
        mut within: FixedBitSet,
        scored: bool,
    ) -> Result<FixedBitSet> {
        match tree {
            _ if within.is_clear() => {}
            Boolean::Leaf(condition) => within = self.meeting(condition, &within, scored)?,
            Boolean::Not(part) => {
                let unwanted = self.admitted(part, within.clone(), false)?;
                within.difference_with(&unwanted);
            }
            Boolean::And(parts) => {
                let (slow, quick): (Vec<_>, Vec<_>) =
                    parts.iter().partition(|part| reads_texts(part));
                for part in quick.into_iter().chain(slow) {
                    within = self.admitted(part, within, scored)?;
                }
            }
            Boolean::Or(parts) => {
                let all = within.clone();
                within.clear();
                for part in parts {
                    within.union_with(&self.admitted(part, all.clone(), scored)?);
                }
            }
        }
        Ok(within)
    }

    fn meeting(
        &mut self,
        condition: &Condition,
        within: &FixedBitSet,
        scored: bool,
    ) -> Result<FixedBitSet> {
        let view = self.view;
        let value =
            |packed: &PackedText, name: &str| packed.field(name).unwrap_or_default().to_owned();
        let (frequencies, holders) = match condition {
            Condition::Text(pattern @ Pattern::Phrase(phrase)) => {
                // Those that have it within one word need not be read.
                let (mut found, mut rest) = (Vec::new(), within.clone());
                if phrase.chars().all(text::is_han) {
                    let sure = self.postings(&Pattern::Chinese(phrase.clone()))?.0;
                    found.extend(sure.iter().filter(|(id, _)| within[id.index()]));
                    found.iter().for_each(|(id, _)| rest.remove(id.index()));
                }
                let read = |packed: &PackedText| frequency(pattern, packed);
                found.extend(count_in(view, &self.candidates(pattern, &rest)?, read)?);
                (found, None)
            }
            Condition::Text(word) => {
                let (all, whole) = self.postings(word)?;
                if scored {
                    self.inside
                        .extend(all.iter().map(|(id, _)| id.index()).filter(|id| !whole[*id]));
                }
                (all.iter().filter(|(id, _)| within[id.index()]).collect(), Some(all.count()))
            }
            Condition::Title(pattern) => {
                let count =
                    |packed: &PackedText| Ok(TITLE * pattern.count(&value(packed, "title")));
                (count_in(view, &self.candidates(pattern, within)?, count)?, None)
            }
            Condition::Field(name, pattern) => {
                (count_in(view, within, |packed| Ok(pattern.count(&value(packed, name))))?, None)
            }
            Condition::Value(name, wanted) => (
                count_in(view, within, |packed| Ok(usize::from(value(packed, name) == *wanted)))?,
                None,
            ),
        };
        if scored && matches!(condition, Condition::Text(_) | Condition::Title(_)) {
            self.score(&frequencies, holders.unwrap_or(frequencies.len()));
        }
        let mut found = FixedBitSet::with_capacity(within.len());
        found.extend(frequencies.iter().map(|(id, _)| id.index()));
        Ok(found)
    }

    fn score(&mut self, frequencies: &[(DocId, f32)], holders: usize) {
        let (snapshot, holders) = (&self.view.snapshot, holders as f32);
        let idf = (1.0 + (snapshot.document_count() as f32 - holders + 0.5) / (holders + 0.5)).ln();
        for &(id, frequency) in frequencies {
            let length = snapshot.doc(id).map_or(0, |doc| doc.length) as f32;
            let damping = K1 * (1.0 - B + B * length / snapshot.mean_length());
            self.scores.add(id, idf * frequency * (K1 + 1.0) / (frequency + damping));
        }
    }

    /// How often each document has a word, and which have it whole.
    fn postings(&self, word: &Pattern) -> Result<(Scores, FixedBitSet)> {
        let (Pattern::Chinese(text) | Pattern::Term(text) | Pattern::Phrase(text)) = word;
        let vocabulary = &self.view.vocabulary;
        let own = vocabulary.id(text);
        let mut terms = Vec::from_iter(own);
        if let Pattern::Chinese(_) = word {
            terms.extend(vocabulary.containing(text));
        }
        let (mut all, mut whole) =
            (Scores::default(), FixedBitSet::with_capacity(self.inside.len()));
        self.view.snapshot.for_each_posting_of(terms, |term, (id, count)| {
            all.add(id, count as f32 * if Some(term) == own { 1.0 } else { INSIDE });
            whole.extend((Some(term) == own).then_some(id.index()));
        })?;
        Ok((all, whole))
    }

    fn candidates(&self, pattern: &Pattern, within: &FixedBitSet) -> Result<FixedBitSet> {
        let (view, mut found) = (self.view, FixedBitSet::with_capacity(within.len()));
        if let Pattern::Phrase(phrase) = pattern {
            let vocabulary = &view.vocabulary;
            return Candidates { view, vocabulary }.of(phrase, within);
        }
        found.extend(self.postings(pattern)?.0.iter().map(|(id, _)| id.index()));
        found.intersect_with(within);
        Ok(found)
    }
}

fn reads_texts(tree: &Boolean<Condition>) -> bool {
    match tree {
        Boolean::Leaf(leaf) => {
            !matches!(leaf, Condition::Text(Pattern::Chinese(_) | Pattern::Term(_)))
        }
        Boolean::And(parts) | Boolean::Or(parts) => parts.iter().any(reads_texts),
        Boolean::Not(part) => reads_texts(part),
    }
}

pub(super) fn frequency(pattern: &Pattern, packed: &PackedText) -> Result<usize> {
    let title = packed.title.as_deref().map_or(0, |title| pattern.count(title));
    Ok(TITLE * title + pattern.count(&packed.text()?))
}

/// Reads documents, and returns those of which `count` is not 0.
pub(super) fn count_in(
    view: &View,
    ids: &FixedBitSet,
    count: impl Fn(&PackedText) -> Result<usize> + Sync,
) -> Result<Vec<(DocId, f32)>> {
    let ids: Vec<_> = ids.ones().map(|id| DocId(id as u32)).collect();
    let counted = ids.into_par_iter().with_min_len(SHARE);
    let counted = counted.map(|id| Ok((id, count(&view.snapshot.text(id)?)? as f32)));
    let mut counted: Vec<_> = counted.collect::<Result<_>>()?;
    counted.retain(|(_, count)| *count > 0.0);
    Ok(counted)
}
