//! A URL's query. Part of it is the state of the view, which goes with the reader from page to page.

use std::{collections::BTreeMap, str::FromStr};

use itertools::Itertools;

use crate::{
    document::GranuleId,
    error::{Error, Result},
    reports::{Among, Extent},
};

pub const LONGEST_LIST: usize = 5000;

/// The parts of the state, each of which can be cleared by itself.
pub const PERIOD: &[&str] = &["since", "until"];
pub const BRANCH: &[&str] = &["in"];
pub const QUERY: &[&str] = &["q"];
pub const SELECTION: &[&str] = &["ids", "outside", "lacking"];
pub const READER: &[&str] = &["reader"];
const STATE: [&[&str]; 5] = [PERIOD, BRANCH, QUERY, SELECTION, READER];

/// A form sends its empty fields too, and those are left out.
#[derive(Clone)]
pub struct Params(pub(super) BTreeMap<String, String>);

impl Params {
    pub fn parse(query: &str) -> Self {
        let pairs = form_urlencoded::parse(query.as_bytes()).into_owned();
        Self(pairs.filter(|(_, value)| !value.trim().is_empty()).collect())
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn has(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.0.contains_key(*name))
    }

    /// The items of one, which spaces part.
    pub(super) fn list<T: FromStr<Err = String>>(&self, name: &str) -> Result<Option<Vec<T>>> {
        let list = self.get(name).map(|list| list.split(' ').map(str::parse).try_collect());
        list.transpose().map_err(Error::BadArgument)
    }

    pub(super) fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut all = self.0.clone();
        all.insert(name.into(), value.to_string());
        all.retain(|_, value| !value.is_empty());
        Self(all)
    }

    /// With one more item in a list.
    pub(super) fn with_also(&self, name: &str, gap: char, item: impl ToString) -> Self {
        let item = item.to_string();
        self.with(name, self.get(name).map_or(item.clone(), |list| format!("{list}{gap}{item}")))
    }

    pub(super) fn without(&self, names: &[&str]) -> Self {
        names.iter().fold(self.clone(), |all, name| all.with(name, ""))
    }

    /// With its question mark, unless it is empty.
    pub(super) fn query(&self) -> String {
        let pairs = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish();
        if pairs.is_empty() { pairs } else { format!("?{pairs}") }
    }

    pub(super) fn state(&self) -> Self {
        let is_kept = |name: &str| STATE.iter().any(|part| part.contains(&name));
        Self(self.0.clone().into_iter().filter(|(name, _)| is_kept(name)).collect())
    }

    /// The documents in view. The period's last day is included.
    pub fn view(&self) -> Result<Extent> {
        let among = Among {
            ids: self.list("ids")?,
            outside: self.list("outside")?.unwrap_or_default(),
            lacking: self
                .get("lacking")
                .iter()
                .flat_map(|it| it.split(','))
                .map(From::from)
                .collect(),
        };
        let query = self.get("q").unwrap_or_default().into();
        Ok(Extent { id: self.branch()?, query, among, ..self.period()? })
    }

    pub(super) fn period(&self) -> Result<Extent> {
        let bound = |name| self.get(name).map(str::parse).transpose().map_err(Error::BadArgument);
        Ok(Extent { since: bound("since")?, until: bound("until")?, ..Extent::default() })
    }

    pub(super) fn branch(&self) -> Result<GranuleId> {
        self.get("in").map_or(Ok(GranuleId::ROOT), |id| id.parse().map_err(Error::BadArgument))
    }

    pub(super) fn reader(&self) -> String {
        self.get("reader").unwrap_or_default().into()
    }

    /// The length of one of the page's lists.
    pub(super) fn limit(&self, list: &str, usual: usize) -> usize {
        self.get(list).and_then(|limit| limit.parse().ok()).unwrap_or(usual).clamp(1, LONGEST_LIST)
    }
}
