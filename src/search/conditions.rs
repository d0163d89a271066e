//! What a parsed query asks of a document.

use super::{
    lookup::Part,
    pattern::{Mode, Passage, Pattern},
    query::{self, Boolean, Form, Typed},
    words::{Spellings, words},
};
use crate::{
    error::Result,
    text::{self, Analyzer},
    view::View,
};

#[derive(Clone)]
pub(super) struct Condition {
    pub part: Part,
    /// It has any of these.
    pub spellings: Spellings,
    /// And this is its field's whole value.
    pub value: Option<String>,
}

/// A query, ready to run.
pub(crate) struct Query {
    pub(super) conditions: Boolean<Condition>,
    /// Its plain words as a phrase, if there are several.
    pub(super) adjacent: Option<Pattern>,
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
        leaves(&conditions, &mut |leaf| words += usize::from(leaf.part == Part::Anywhere));
        let adjacent = (words > 1).then(|| {
            let join = |all: String, next: String| {
                let spaced = !all.ends_with(text::is_han) && !next.starts_with(text::is_han);
                [all, next].join(if spaced { " " } else { "" })
            };
            Pattern::phrase(&plain.into_iter().fold(String::new(), join))
        });
        Ok(Self { conditions, adjacent })
    }

    /// Whether it admits every document.
    pub fn is_empty(&self) -> bool {
        matches!(&self.conditions, Boolean::And(parts) if parts.is_empty())
    }

    /// With each word's synonyms and translations as other spellings of it.
    pub fn widened(mut self, view: &View) -> Self {
        let mut open = vec![&mut self.conditions];
        while let Some(tree) = open.pop() {
            match tree {
                Boolean::Leaf(Condition { part: Part::Anywhere, spellings, .. }) => {
                    let others = spellings[0].as_term().map(|word| view.vocabulary.synonyms(&word));
                    let others = others.into_iter().flatten();
                    spellings.extend(others.map(|term| Pattern::term(view.vocabulary.word(term))));
                }
                Boolean::And(parts) | Boolean::Or(parts) => open.extend(parts),
                Boolean::Not(part) => open.push(part),
                Boolean::Leaf(_) => {}
            }
        }
        self
    }

    /// What it looks for in a title, or else in a text.
    pub(super) fn patterns(&self, in_title: bool) -> Vec<Pattern> {
        let mut patterns = Vec::new();
        leaves(&self.conditions, &mut |leaf| {
            if leaf.part == Part::Anywhere || in_title && leaf.part == Part::Title {
                patterns.extend_from_slice(&leaf.spellings);
            }
        });
        patterns
    }

    /// Whether a title has any of what it looks for.
    pub fn is_in_title(&self, title: &str) -> bool {
        Passage::new(title).places(&self.patterns(true)).iter().any(|places| !places.is_empty())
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
    let each =
        |parts: Vec<_>| Vec::from_iter(parts.into_iter().map(|part| analyse(analyzer, part, any)));
    let Typed { field, text, form } = match parsed {
        Boolean::And(parts) => return Boolean::And(each(parts)),
        Boolean::Or(parts) => return alternatives(each(parts), any),
        Boolean::Not(part) => return Boolean::Not(Box::new(analyse(analyzer, *part, false))),
        Boolean::Leaf(typed) => typed,
    };
    let part = match field {
        None => Part::Anywhere,
        Some(name) if name == "title" => Part::Title,
        Some(name) => Part::Field(name),
    };
    let mut all = match (form, &part, text.strip_suffix('*').filter(|start| !start.is_empty())) {
        (Form::Words, Part::Field(_), Some(start)) => {
            vec![vec![Pattern { mode: Mode::Prefix, ..Pattern::phrase(start) }]]
        }
        (Form::Words, Part::Anywhere | Part::Title, _) => words(analyzer, &text),
        _ => Vec::new(),
    };
    // Punctuation beside a word parts it from the next. By itself, it is searched for.
    all.extend(all.is_empty().then(|| vec![Pattern::phrase(&text)]));
    let value = (form == Form::Value).then_some(text);
    let condition = |spellings| Condition { part: part.clone(), spellings, value: value.clone() };
    let mut parts = Vec::from_iter(all.into_iter().map(condition).map(Boolean::Leaf));
    match parts.len() {
        1 => parts.remove(0),
        _ if any => alternatives(parts, any),
        _ => Boolean::And(parts),
    }
}

/// As one word of `any` among others, "the" would admit everything.
fn alternatives(mut parts: Vec<Boolean<Condition>>, any: bool) -> Boolean<Condition> {
    let idle = |part: &Boolean<Condition>| match part {
        Boolean::Leaf(leaf) => {
            leaf.spellings[0].as_term().is_some_and(|it| text::is_function_word(&it))
        }
        _ => false,
    };
    if any && !parts.iter().all(idle) {
        parts.retain(|part| !idle(part));
    }
    Boolean::Or(parts)
}
