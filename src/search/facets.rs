//! Counting documents by a field, a granule or a stretch of time.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::ToSpan;
use serde::{Deserialize, Serialize};

use super::query;
use crate::{
    document::{DocId, GranuleId, Time},
    error::{Error, Result},
    store::DocMeta,
    view::View,
};

/// The documents that share a value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Facet {
    /// A field's value, a granule's id, a day, a week's Monday, or a month such as `2024-03`.
    /// `None` for the documents that have none.
    pub value: Option<String>,
    /// The granule's label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// How many, reprints included.
    pub documents: usize,
    /// When the earliest was published.
    pub first: Option<Time>,
}

/// What to count by.
#[derive(Clone, Copy)]
pub(crate) enum By<'a> {
    Theme,
    Topic,
    Day,
    Week,
    Month,
    Field(&'a str),
}

const BUILT_IN: [(&str, By); 5] = [
    ("topic", By::Topic),
    ("theme", By::Theme),
    ("day", By::Day),
    ("week", By::Week),
    ("month", By::Month),
];

impl<'a> By<'a> {
    pub fn new(view: &View, name: &'a str) -> Result<Self> {
        let mut known = view.fields();
        match BUILT_IN.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name)) {
            Some((_, by)) => Ok(by),
            None if known.iter().any(|field| field == name) => Ok(Self::Field(name)),
            None => {
                known.extend(BUILT_IN.map(|(name, _)| name.into()));
                Err(Error::BadArgument(query::unknown_field(name, &known)))
            }
        }
    }

    fn value(self, view: &View, id: DocId, doc: &DocMeta) -> Result<Option<String>> {
        let (snapshot, date) = (&view.snapshot, doc.time.map(Time::date));
        let monday = |date: jiff::civil::Date| {
            date.saturating_sub(date.weekday().to_monday_zero_offset().days()).to_string()
        };
        Ok(match self {
            Self::Theme => snapshot.path(doc.place.granule).first().map(GranuleId::to_string),
            Self::Topic => snapshot.topic(doc.place.granule).map(|id| id.to_string()),
            Self::Day => date.map(|date| date.to_string()),
            Self::Week => date.map(monday),
            Self::Month => date.map(|date| date.strftime("%Y-%m").to_string()),
            Self::Field(name) => snapshot.text(id)?.field(name).map(String::from),
        })
    }

    /// Times come in order, and other values the commonest first. No value comes last.
    pub fn count(
        self,
        view: &View,
        ids: impl Iterator<Item = DocId>,
        limit: usize,
    ) -> Result<Vec<Facet>> {
        let mut facets = rustc_hash::FxHashMap::default();
        for id in ids {
            let doc = view.doc(id)?;
            let (count, first) = facets.entry(self.value(view, id, doc)?).or_insert((0, None));
            (*count, *first) = (*count + 1, first.iter().copied().chain(doc.time).min());
        }
        let in_order = matches!(self, Self::Day | Self::Week | Self::Month);
        let ranked = facets.into_iter().sorted_by_cached_key(|(value, (count, _))| {
            (value.is_none(), Reverse(if in_order { 0 } else { *count }), value.clone())
        });
        let facet = |(value, (documents, first)): (Option<String>, _)| {
            let granule = value.as_ref().filter(|_| matches!(self, Self::Theme | Self::Topic));
            let label =
                granule.and_then(|id| id.parse().ok()).map(|id| view.label(id)).transpose()?;
            Ok(Facet { value, label, documents, first })
        };
        ranked.take(limit).map(facet).collect()
    }
}
