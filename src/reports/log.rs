//! What was done to the tree, and why.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    document::{DocId, GranuleId, Time},
    error::{Error, Result},
    index::Indexer,
    store::{Change, LogEntry, Series},
    tree::Kind,
    view::View,
    zone::Zone,
};

/// Asks for entries of the log, which come oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct GetLog {
    /// Reads on from this sequence number. Without one, the latest entries are returned. One that
    /// a restore has lost is [not found](Error::NotFound).
    pub after: Option<u64>,
    /// The most entries to return.
    pub limit: usize,
    /// Includes the adding, updating and removing of documents.
    pub documents: bool,
    /// Only operations that involve this granule.
    pub granule: Option<GranuleId>,
    /// Reads whatever is kept. Otherwise it is [not found](Error::NotFound) if entries that follow
    /// `after` have been dropped, so that a reader who has fallen behind is told.
    pub gaps: bool,
}

impl Default for GetLog {
    fn default() -> Self {
        Self { after: None, limit: 30, documents: false, granule: None, gaps: false }
    }
}

/// An entry of the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Logged {
    /// Counts up from 1. There are gaps only where old entries have been dropped, and at a restore.
    pub seq: u64,
    /// When it was done.
    pub time: Time,
    /// `add`, `update` or `remove` for a document; else the operation, such as `generalize`.
    pub op: String,
    /// The granule that it was done to, or that took the document.
    pub granule: Option<GranuleId>,
    /// What kind of granule that was.
    pub kind: Option<Kind>,
    /// Its name at the time, or else its typical headline; for a theme, a few words. `None` once
    /// the document that this quotes has been removed.
    pub label: Option<String>,
    /// The other granules involved.
    pub others: Vec<GranuleId>,
    /// The documents involved.
    pub documents: Vec<DocId>,
    /// Why.
    pub reason: String,
}

impl GetLog {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Logged>> {
        indexer.view(|view| {
            let zone = view.snapshot.meta.zone();
            Ok(self.entries(view)?.into_iter().map(|entry| logged(view, &zone, entry)).collect())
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

    fn entries(&self, view: &View) -> Result<Vec<LogEntry>> {
        if let Some(after) = self.after {
            view.snapshot.breaks()?.check_reader(Series::Log, after)?;
            let floor = view.snapshot.meta.log_floor;
            if after < floor && !self.gaps {
                return Err(Error::NotFound(format!(
                    "the log has dropped its entries up to {floor}, but for corrections, so some after \
                     {after} are lost: catch up with `granule export`, and go on with --after {floor}"
                )));
            }
            let wanted = view.snapshot.log_after(after).filter_ok(|entry| self.wants(entry));
            return wanted.take(self.limit).collect();
        }
        if self.granule.is_some() {
            let latest = view.snapshot.history(self.granule)?.take(self.limit);
            return latest
                .process_results(|latest| latest.collect_vec().into_iter().rev().collect());
        }
        let mut latest = Vec::new();
        view.snapshot.log_backwards(|entry| {
            if latest.len() < self.limit && self.wants(&entry) {
                latest.push(entry);
            }
            latest.len() < self.limit
        })?;
        latest.reverse();
        Ok(latest)
    }
}

fn logged(view: &View, zone: &Zone, entry: LogEntry) -> Logged {
    let (entry, none) = (entry.redacted(&view.snapshot), Vec::new());
    let granule = entry.change.granule();
    let (op, others, documents, reason) = match entry.change {
        Change::Added(id, _) => ("add".into(), none, vec![id], "a new document".into()),
        Change::Updated(id, _) => ("update".into(), none, vec![id], "it was edited".into()),
        Change::Removed(id) => {
            ("remove".into(), none, vec![id], "it was deleted or forgotten".into())
        }
        Change::Tree(done) => {
            (done.op.to_string(), done.others, done.documents, done.reason.to_string())
        }
    };
    Logged {
        seq: entry.seq,
        time: Time::in_zone(entry.time, zone),
        op,
        granule,
        kind: entry.kind,
        label: entry.caption.map(|caption| caption.text),
        others,
        documents,
        reason,
    }
}
