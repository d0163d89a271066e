//! The templates. maud escapes all that is put into one, so a document's text stays text.

mod brief;
mod corrections;
mod document;
mod frame;
mod granule;
mod lists;
mod parts;
mod search;
mod treemap;

use std::collections::BTreeMap;

pub use frame::ICON;
use maud::Markup;
use rustc_hash::FxHashSet;

use super::{Language, lease::Lease};
use crate::{
    document::{GranuleId, Id},
    error::{Error, Result},
    reports::Extent,
};

const LONGEST_LIST: usize = 5000;

/// What the page and the report both need in order to draw.
pub struct Ui {
    pub language: Language,
    pub links: Links,
}

/// Where ids lead.
pub enum Links {
    /// To their own pages. A granule's keeps this query string, which is the period.
    Site(String),
    /// To the report's sections, for those that have one.
    File(FxHashSet<GranuleId>),
}

impl Ui {
    pub fn say<T>(&self, english: T, chinese: T) -> T {
        self.language.say(english, chinese)
    }

    /// Where a count leads: the documents of the period, reprints included, that these parameters admit.
    fn listing(&self, params: &[(&str, String)]) -> Option<String> {
        let Links::Site(period) = &self.links else { return None };
        let period = Params::parse(period.trim_start_matches('?')).with("reprints", "on");
        Some(format!(
            "search{}",
            params.iter().fold(period, |all, (name, value)| all.with(name, value)).query()
        ))
    }

    fn href(&self, id: Id) -> Option<String> {
        match (&self.links, id) {
            (Links::Site(_), Id::Document(id)) => Some(id.to_string()),
            (Links::Site(period), Id::Granule(GranuleId::ROOT)) => Some(format!("./{period}")),
            (Links::Site(period), Id::Granule(id)) => Some(format!("{id}{period}")),
            (Links::File(sections), Id::Granule(id)) => {
                sections.contains(&id).then(|| format!("#{id}"))
            }
            (Links::File(_), Id::Document(_)) => None,
        }
    }
}

/// A URL's query. A form sends its empty fields too, and those are left out.
#[derive(Clone)]
pub struct Params(BTreeMap<String, String>);

impl Params {
    pub fn parse(query: &str) -> Self {
        Self(
            form_urlencoded::parse(query.as_bytes())
                .into_owned()
                .filter(|(_, value)| !value.trim().is_empty())
                .collect(),
        )
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.0.insert(name.into(), value.to_string());
        self.0.retain(|_, value| !value.is_empty());
        self
    }

    /// With its question mark, unless it is empty.
    fn query(&self) -> String {
        let pairs = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish();
        if pairs.is_empty() { pairs } else { format!("?{pairs}") }
    }

    fn period(&self) -> Self {
        Self(
            self.0
                .clone()
                .into_iter()
                .filter(|(name, _)| name == "since" || name == "until")
                .collect(),
        )
    }

    /// A granule with the period, whose last day is included.
    pub fn extent(&self, id: GranuleId) -> Result<Extent> {
        let bound = |name| self.get(name).map(str::parse).transpose().map_err(Error::BadArgument);
        Ok(Extent { id, since: bound("since")?, until: bound("until")?, ..Extent::default() })
    }

    pub fn branch(&self) -> Result<GranuleId> {
        self.get("in").map_or(Ok(GranuleId::ROOT), |id| id.parse().map_err(Error::BadArgument))
    }

    /// The length of one of the page's lists.
    fn limit(&self, list: &str, usual: usize) -> usize {
        self.get(list).and_then(|limit| limit.parse().ok()).unwrap_or(usual).clamp(1, LONGEST_LIST)
    }
}

/// One request for a page.
pub struct Visit<'a> {
    store: &'a Lease,
    pub ui: Ui,
    params: Params,
}

impl<'a> Visit<'a> {
    pub fn new(store: &'a Lease, language: Language, params: Params) -> Self {
        Self { store, ui: Ui { language, links: Links::Site(params.period().query()) }, params }
    }
}

/// A page without its frame.
pub struct View {
    title: String,
    body: Markup,
}
