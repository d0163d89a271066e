//! The subjects that a person follows, and the alerts that they raise.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{
    document::{DocId, GranuleId, Time},
    error::{Error, Result},
    index::Indexer,
    search::{Extent, Query},
    settings::Settings,
    store::{ALERTS, Change, Series},
    view::View,
};

/// The name under which the store keeps them.
const TRACKED: &str = "subjects";
const MAX_SUBJECTS: usize = 200;
/// The latest alerts that are kept.
const KEPT: usize = 20_000;

/// A subject to follow. As a request it saves one, in place of any of the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    /// What to call it.
    pub name: String,
    /// Its documents, as in a [`Search`](crate::Search).
    pub query: String,
}

/// Stops following a subject.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Untrack {
    /// Which.
    pub name: String,
}

/// Asks for the subjects: those that are tracked, and then the `watch_words` of the settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GetSubjects {}

/// Asks for alerts, oldest first, having raised those that the latest documents call for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GetAlerts {
    /// Only those after this sequence number. One that a restore has lost is [not found](Error::NotFound).
    pub after: u64,
}

/// The first match of a subject in a story, or in a document that is in none.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alert {
    /// Counts up from 1.
    pub seq: u64,
    /// The subject's name.
    pub subject: String,
    /// The story that the document was in then.
    pub granule: Option<GranuleId>,
    /// The document.
    pub document: DocId,
    /// The label of the story that it is in today.
    pub label: Option<String>,
    /// Its headline.
    pub headline: String,
    /// When it was published.
    pub time: Option<Time>,
    /// Who published it.
    pub outlet: Option<String>,
    /// Its address.
    pub url: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Feed {
    last: u64,
    /// Each subject, with the last document and the last log entry that it has been tried on.
    tried: Vec<(Track, DocId, u64)>,
    raised: Vec<(u64, String, Option<GranuleId>, DocId)>,
}

impl View<'_> {
    pub(super) fn subjects(&self, indexer: &Indexer) -> Result<Vec<Track>> {
        let words = Settings::load(indexer.dir())?.watch_words.into_iter();
        let words = words.map(|word| Track { name: word.clone(), query: word });
        Ok(self
            .kept::<Vec<Track>>(TRACKED)?
            .into_iter()
            .chain(words)
            .unique_by(|subject| subject.name.clone())
            .collect())
    }

    /// A value that the store keeps under a name.
    pub(super) fn kept<T: Default + serde::de::DeserializeOwned>(&self, name: &str) -> Result<T> {
        let value =
            self.snapshot.blob(name)?.map(|bytes| serde_json::from_slice(&bytes)).transpose();
        Ok(value
            .map_err(|_| Error::Damaged(format!("its record of {name} cannot be read")))?
            .unwrap_or_default())
    }
}

pub(super) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("it has only strings and numbers")
}

impl Track {
    /// It and its documents, or those `among` some. `None` while its query names a field that no document has.
    pub(super) fn matches(
        &self,
        view: &View,
        among: Option<Vec<DocId>>,
    ) -> Result<Option<(Query, Vec<DocId>)>> {
        let of = Extent { query: self.query.clone(), ..Extent::default() };
        let Ok(selection) = of.select(view) else { return Ok(None) };
        let found = selection.ids(among)?;
        Ok(Some((selection.query, found)))
    }

    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Track>> {
        let subject = Self {
            name: crate::corrections::checked_name(&self.name)?,
            query: self.query.trim().into(),
        };
        change(indexer, |view, subjects| {
            Query::new(view, &subject.query, false)?;
            subjects.retain(|other| other.name != subject.name);
            if subject.name.is_empty() || subject.query.is_empty() || subjects.len() >= MAX_SUBJECTS
            {
                let rule =
                    format!("a subject needs a name and a query, and there may be {MAX_SUBJECTS}");
                return Err(Error::BadArgument(rule));
            }
            subjects.push(subject);
            Ok(())
        })
    }
}

impl Untrack {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Track>> {
        change(indexer, |view, subjects| {
            let name = self.name.trim();
            let Some(at) = subjects.iter().position(|subject| subject.name == name) else {
                return Err(
                    match view.subjects(indexer)?.iter().any(|subject| subject.name == name) {
                        true => Error::BadArgument(format!(
                            "{name:?} is one of the `watch_words` in granule.toml: remove it there"
                        )),
                        false => Error::NotFound(format!("no subject {name:?} is tracked")),
                    },
                );
            };
            subjects.remove(at);
            Ok(())
        })
    }
}

fn change(
    indexer: &Indexer,
    change: impl FnOnce(&View, &mut Vec<Track>) -> Result<()>,
) -> Result<Vec<Track>> {
    indexer.write(|writer| {
        let subjects = indexer.view(|view| {
            let mut subjects = view.kept(TRACKED)?;
            change(view, &mut subjects).map(|()| subjects)
        })?;
        writer.batch.put_blob(TRACKED, json(&subjects));
        Ok(())
    })?;
    GetSubjects {}.run(indexer)
}

impl GetSubjects {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Track>> {
        indexer.view(|view| view.subjects(indexer))
    }
}

impl GetAlerts {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Alert>> {
        let feed = indexer.write(|writer| {
            let (old, new) = indexer.view(|view| {
                view.snapshot.breaks()?.check_reader(Series::Alerts, self.after)?;
                let old: Feed = view.kept(ALERTS)?;
                old.clone().raise(view, view.subjects(indexer)?).map(|new| (old, new))
            })?;
            if new != old {
                writer.batch.put_blob(ALERTS, json(&new));
            }
            Ok(new)
        })?;
        indexer.view(|view| {
            let mut alerts = Vec::new();
            for (seq, subject, granule, document) in feed.raised {
                let Some(doc) = view.snapshot.doc(document).filter(|_| seq > self.after) else {
                    continue;
                };
                let label =
                    view.snapshot.topic(doc.place.granule).map(|id| view.label(id)).transpose()?;
                let super::Headline { headline, time, outlet, url, .. } =
                    view.headline(document)?;
                alerts.push(Alert {
                    seq,
                    subject,
                    granule,
                    document,
                    label,
                    headline,
                    time,
                    outlet,
                    url,
                });
            }
            Ok(alerts)
        })
    }
}

fn edited_after(view: &View, seq: u64) -> Result<FxHashSet<DocId>> {
    let edit = |change| if let Change::Updated(id, _) = change { Some(id) } else { None };
    view.snapshot.log_after(seq).filter_map_ok(|entry| edit(entry.change)).collect()
}

impl Feed {
    /// A new or edited match raises an alert unless its story, as it now is, has an earlier one. So merging,
    /// splitting and reprinting raise none.
    fn raise(mut self, view: &View, subjects: Vec<Track>) -> Result<Self> {
        let (meta, mut fresh, mut tried) = (&view.snapshot.meta, Vec::new(), Vec::new());
        for subject in subjects {
            let old =
                self.tried.iter().position(|old| old.0 == subject).map(|at| self.tried.remove(at));
            let (mut through, mut seq) = old.map_or((DocId(0), 0), |old| (old.1, old.2));
            if seq < meta.last_entry
                && let Some((_, found)) = subject.matches(view, None)?
            {
                let mut edited =
                    if seq > 0 { edited_after(view, seq)? } else { FxHashSet::default() };
                for (.., id) in self.raised.iter().filter(|alert| alert.1 == subject.name) {
                    edited.remove(id);
                }
                let stories = found.into_iter().into_group_map_by(|id| {
                    let topic = view
                        .snapshot
                        .doc(*id)
                        .and_then(|doc| view.snapshot.topic(doc.place.granule));
                    topic.ok_or(view.original(*id))
                });
                for (story, ids) in stories {
                    if ids.iter().all(|id| *id > through || edited.contains(id)) {
                        fresh.push((ids[0], subject.name.clone(), story.ok()));
                    }
                }
                (through, seq) = (DocId(meta.last_document), meta.last_entry);
            }
            tried.push((subject, through, seq));
        }
        self.tried = tried;
        self.last = self.last.max(view.snapshot.breaks()?.floor(Series::Alerts));
        for (id, subject, topic) in fresh.into_iter().sorted() {
            self.last += 1;
            self.raised.push((self.last, subject, topic, id));
        }
        self.raised.drain(..self.raised.len().saturating_sub(KEPT));
        Ok(self)
    }
}
