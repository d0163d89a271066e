//! Grouping documents by a field, a granule or a stretch of time. Every count by something is made here.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::{ToSpan, civil::Date};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::query;
use crate::{
    document::{DAY, DocId, GranuleId, Time},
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

/// How many documents, and the first to be published after its time.
#[derive(Clone, Copy, Default)]
struct Tally(usize, Option<(i64, DocId)>);

impl Tally {
    #[inline]
    fn add(&mut self, Self(documents, first): Self) {
        self.0 += documents;
        self.1 = self.1.zip(first).map(|(a, b)| a.min(b)).or(self.1).or(first);
    }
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

    /// What a document's metadata has for this: the id of its topic or its granule, or its day.
    fn key(self, doc: &DocMeta) -> Option<i64> {
        match self {
            Self::Theme => Some(doc.topic().unwrap_or(doc.place.granule).0.into()),
            Self::Topic => doc.topic().map(|id| id.0.into()),
            _ => doc.time.map(|time| time.clock_seconds().div_euclid(DAY)),
        }
    }

    fn value(self, view: &View, key: i64) -> Option<String> {
        let (granule, date) =
            (GranuleId(key as u32), || Date::constant(1970, 1, 1).saturating_add(key.days()));
        match self {
            Self::Theme => view.snapshot.path(granule).first().map(GranuleId::to_string),
            Self::Topic => Some(granule.to_string()),
            Self::Week => {
                let since_monday = date().weekday().to_monday_zero_offset().days();
                Some(date().saturating_sub(since_monday).to_string())
            }
            Self::Month => Some(date().strftime("%Y-%m").to_string()),
            _ => Some(date().to_string()),
        }
    }

    /// For each of some documents, in order of id, whether it has no value.
    pub fn lacks(self, view: &View, ids: impl Iterator<Item = DocId>) -> Result<Vec<bool>> {
        if let Self::Field(name) = self {
            let mut column = view.snapshot.column(name)?;
            return ids.map(|id| Ok(column.value(id)?.is_none())).collect();
        }
        ids.map(|id| Ok(self.key(view.doc(id)?).and_then(|key| self.value(view, key)).is_none()))
            .collect()
    }

    /// Documents are counted by numbers first, so that each value is spelt out only once.
    fn group(self, view: &View, ids: &[DocId]) -> Result<FxHashMap<Option<String>, Tally>> {
        let mut column =
            if let Self::Field(name) = self { Some(view.snapshot.column(name)?) } else { None };
        let (mut by_key, mut by_value) =
            (FxHashMap::<_, Tally>::default(), FxHashMap::<String, Tally>::default());
        for &id in ids {
            let tally = match column.as_mut().map(|column| column.value(id)).transpose()? {
                Some(Some(value)) => match by_value.get_mut(value) {
                    Some(tally) => tally,
                    None => by_value.entry(value.into()).or_default(),
                },
                Some(None) => by_key.entry(None).or_default(),
                None => by_key.entry(self.key(view.doc(id)?)).or_default(),
            };
            tally.add(Tally(1, view.snapshot.seconds(id).map(|time| (time, id))));
        }
        let mut all =
            FxHashMap::from_iter(by_value.into_iter().map(|(value, tally)| (Some(value), tally)));
        for (key, tally) in by_key {
            all.entry(key.and_then(|key| self.value(view, key))).or_default().add(tally);
        }
        Ok(all)
    }

    /// Times come in order, and other values the commonest first. No value comes last.
    pub fn count(
        self,
        view: &View,
        ids: impl Iterator<Item = DocId>,
        limit: usize,
    ) -> Result<Vec<Facet>> {
        let facets = self.group(view, &ids.sorted_unstable().collect_vec())?;
        let in_order = matches!(self, Self::Day | Self::Week | Self::Month);
        let ranked = facets.into_iter().sorted_by_cached_key(|(value, Tally(count, _))| {
            (value.is_none(), Reverse(if in_order { 0 } else { *count }), value.clone())
        });
        let facet = |(value, Tally(documents, first)): (Option<String>, _)| {
            let granule = value.as_ref().filter(|_| matches!(self, Self::Theme | Self::Topic));
            let label =
                granule.and_then(|id| id.parse().ok()).map(|id| view.label(id)).transpose()?;
            let first = first.and_then(|(_, id)| view.snapshot.doc(id)?.time);
            Ok(Facet { value, label, documents, first })
        };
        ranked.take(limit).map(facet).collect()
    }
}
