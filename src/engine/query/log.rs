//! What was done to the tree, and why.

use serde::{Deserialize, Serialize};

use super::View;
use crate::{
    document::{DocId, GranuleId, Time},
    engine::{Archive, Ask},
    error::Result,
    store::{Change, LogEntry},
};

/// Asks for entries of the log, which come oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct GetLog {
    /// Reads on from this sequence number. Without one, the latest entries are returned.
    pub after: Option<u64>,
    /// The most entries to return.
    pub limit: usize,
    /// Includes the adding, updating and removing of documents.
    pub documents: bool,
    /// Only operations that involve this granule.
    pub granule: Option<GranuleId>,
}

impl Default for GetLog {
    fn default() -> Self {
        Self { after: None, limit: 30, documents: false, granule: None }
    }
}

/// An entry of the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Logged {
    /// Counts up from 1, with no gaps.
    pub seq: u64,
    /// When it was done.
    pub time: Time,
    /// `add`, `update` or `remove` for a document; else the operation, such as `generalize`.
    pub op: String,
    /// The granule that it was done to, or that took the document.
    pub granule: Option<GranuleId>,
    /// That granule's label today, if it still lives.
    pub label: Option<String>,
    /// The other granules involved.
    pub others: Vec<GranuleId>,
    /// The documents involved.
    pub documents: Vec<DocId>,
    /// Why.
    pub reason: String,
}

impl Ask for GetLog {
    type Answer = Vec<Logged>;

    fn run(self, archive: &Archive) -> Result<Vec<Logged>> {
        // One granule's entries can be anywhere in the log.
        let items = if self.granule.is_some() { usize::MAX } else { self.limit };
        archive.view_of(items, |view| {
            self.entries(view)?.into_iter().map(|(seq, entry)| logged(view, seq, entry)).collect()
        })
    }
}

impl GetLog {
    fn wants(&self, entry: &LogEntry) -> bool {
        match (&entry.change, self.granule) {
            (Change::Tree(operation), Some(id)) => {
                operation.granule == id || operation.others.contains(&id)
            }
            (Change::Tree(_), None) => true,
            (_, granule) => self.documents && granule.is_none(),
        }
    }

    fn entries(&self, view: &View) -> Result<Vec<(u64, LogEntry)>> {
        if let Some(after) = self.after {
            let wanted = view
                .snapshot
                .log_after(after)
                .filter(|entry| entry.as_ref().map_or(true, |(_, entry)| self.wants(entry)));
            return wanted.take(self.limit).collect();
        }
        let mut latest = Vec::new();
        view.snapshot.log_backwards(|seq, entry| {
            if latest.len() < self.limit && self.wants(&entry) {
                latest.push((seq, entry));
            }
            latest.len() < self.limit
        })?;
        latest.reverse();
        Ok(latest)
    }
}

fn logged(view: &View, seq: u64, entry: LogEntry) -> Result<Logged> {
    let (op, granule, others, documents, reason) = match entry.change {
        Change::Added(id, granule) => {
            ("add".into(), Some(granule), Vec::new(), vec![id], "a new document".into())
        }
        Change::Updated(id, granule) => (
            "update".into(),
            Some(granule),
            Vec::new(),
            vec![id],
            "its text or time changed".into(),
        ),
        Change::Removed(id) => {
            ("remove".into(), None, Vec::new(), vec![id], "it was deleted or forgotten".into())
        }
        Change::Tree(done) => (
            done.op.to_string(),
            Some(done.granule),
            done.others,
            done.documents,
            done.reason.to_string(),
        ),
    };
    let label = granule
        .filter(|id| view.snapshot.granule(*id).is_some())
        .map(|id| view.label(id))
        .transpose()?;
    Ok(Logged { seq, time: Time::local(entry.time), op, granule, label, others, documents, reason })
}
