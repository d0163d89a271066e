//! Small values that the store keeps under a name, as JSON, and the pages of alerts among them.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::Snapshot;
use crate::{
    document::{DocId, GranuleId, Time},
    error::{Error, Result},
};

/// The name of the [`AlertsHeader`].
pub const ALERTS: &str = "alerts";
const ALERTS_A_PAGE: usize = 128;
/// Older pages are dropped, once those after them have this many alerts.
const KEPT: usize = 20_000;

/// Names, with their new values. `None` deletes.
pub type Values = Vec<(String, Option<Vec<u8>>)>;

pub fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("it has only strings and numbers")
}

/// What is stored of an alert.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Raised {
    pub seq: u64,
    pub reader: String,
    pub subject: String,
    pub is_development: bool,
    pub document: DocId,
    /// Where that was then.
    pub story: Option<GranuleId>,
    pub holder: GranuleId,
    /// When it was published, or else filed, in Unix seconds.
    pub seconds: i64,
    /// What it said, for when it has left the store.
    pub quote: Option<Quote>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Quote {
    pub headline: String,
    pub time: Option<Time>,
    pub outlet: Option<String>,
    pub url: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AlertsHeader {
    /// The last number that was given.
    pub last: u64,
    /// The alerts up to this one have been dropped.
    pub floor: u64,
    /// The first number of each page, which names it.
    pages: Vec<u64>,
    /// Hashes of the subjects that have been tried on the documents before them.
    pub known: Vec<u64>,
}

fn page_name(first: u64) -> String {
    format!("{ALERTS} from {first}")
}

impl AlertsHeader {
    /// Adds alerts to those of the last page, which has `tail`, and returns what is to be written.
    pub fn append(&mut self, tail: Vec<Raised>, new: Vec<Raised>) -> Values {
        let (mut values, first) = (Values::new(), self.pages.pop_if(|_| !new.is_empty()));
        let all = if new.is_empty() { new } else { [tail, new].concat() };
        for (nth, page) in all.chunks(ALERTS_A_PAGE).enumerate() {
            let first = first.filter(|_| nth == 0).unwrap_or(page[0].seq);
            self.pages.push(first);
            values.push((page_name(first), Some(json(&page))));
        }
        let excess = self.pages.len().saturating_sub(KEPT.div_ceil(ALERTS_A_PAGE) + 1);
        values.extend(self.pages.drain(..excess).map(|first| (page_name(first), None)));
        self.floor =
            self.pages.first().filter(|_| excess > 0).map_or(self.floor, |first| first - 1);
        values.push((ALERTS.into(), Some(json(self))));
        values
    }
}

impl Snapshot {
    pub fn kept<T: Default + DeserializeOwned>(&self, name: &str) -> Result<T> {
        let value = self.blob(name)?.map(|bytes| serde_json::from_slice(&bytes)).transpose();
        let damaged = |_| Error::Damaged(format!("its record of {name} cannot be read"));
        Ok(value.map_err(damaged)?.unwrap_or_default())
    }

    /// The pages of alerts with their names, the latest first.
    pub fn alert_pages<'a>(
        &'a self,
        header: &'a AlertsHeader,
    ) -> impl Iterator<Item = Result<(String, Vec<Raised>)>> {
        header
            .pages
            .iter()
            .rev()
            .map(|&first| Ok((page_name(first), self.kept(&page_name(first))?)))
    }
}
