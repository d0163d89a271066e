//! Alerts: a subject's first match in a story, and that story's later developments. Each is raised
//! in the commit that files its document.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Track,
    reading::{SEVERAL, Sources},
};
use crate::{
    document::{DAY, DocId, GranuleId, Time},
    error::{Error, Result},
    index::{Collection, Indexer, Tidings},
    search::Extent,
    settings::Settings,
    store::{
        Series, Snapshot, hash_of,
        kept::{self, ALERTS, AlertsHeader, Quote, Raised, Values},
    },
    view::{Headline, View},
};

/// The latest pages of alerts by which it is known what has been told.
const RECALLED_PAGES: usize = 8;
/// The latest matches on which a new subject is tried.
const BACKLOG: usize = 200;
/// A subject with more matches than this in a day is busy, and one report of it is no news.
const BUSY: usize = 12;
/// An event or a story that began longer ago than this is not new.
const FRESH: i64 = 2 * DAY;
/// The latest documents from which it is judged whether outlets tell reports apart.
const CONTEXT: usize = 256;

/// Asks for a reader's alerts, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GetAlerts {
    /// Only those after this sequence number. It is [not found](Error::NotFound) if some that
    /// follow it have been dropped, or if a restore has lost it.
    pub after: u64,
    /// Whose.
    pub reader: String,
}

/// Why an alert was raised.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    /// A story, or a document that is in none, has come to match.
    Story,
    /// Several outlets report a new event in a story that matches.
    Development,
}

/// News of a subject.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alert {
    /// Counts up from 1, over all readers.
    pub seq: u64,
    /// The subject's name.
    pub subject: String,
    /// Why it was raised.
    pub kind: AlertKind,
    /// The story that the document was in then; if none, the one that it has joined since.
    pub granule: Option<GranuleId>,
    /// The document.
    pub document: DocId,
    /// The label that its story has today.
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

impl GetAlerts {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Alert>> {
        // No commit has yet tried a subject that came with an upgrade, or from the settings.
        let watch_words = Settings::load(indexer.dir())?.watch_words;
        if indexer.view(|view| has_untried(view, &watch_words))? {
            indexer.write(|writer| {
                let folders = writer.batch.base.folders()?;
                writer.batch.put_folders(&folders);
                Ok(())
            })?;
        }
        indexer.view(|view| {
            view.snapshot.breaks()?.check_reader(Series::Alerts, self.after)?;
            let (header, mut alerts) = (view.snapshot.kept::<AlertsHeader>(ALERTS)?, Vec::new());
            if (1..header.floor).contains(&self.after) {
                return Err(Error::NotFound(format!(
                    "the alerts up to {0} have been dropped: go on with --after {0}",
                    header.floor
                )));
            }
            for page in view.snapshot.alert_pages(&header) {
                let (_, page) = page?;
                let is_last = page.first().is_some_and(|first| first.seq <= self.after);
                let wanted = |it: &Raised| it.seq > self.after && it.reader == self.reader;
                for raised in page.into_iter().rev().filter(wanted) {
                    alerts.extend(alert(view, raised)?);
                }
                if is_last {
                    break;
                }
            }
            Ok(alerts.into_iter().rev().collect())
        })
    }
}

fn has_untried(view: &View, watch_words: &[String]) -> Result<bool> {
    let known = view.snapshot.kept::<AlertsHeader>(ALERTS)?.known;
    let mut untried = view.all_subjects(watch_words)?;
    untried.retain(|subject| !known.contains(&hash_of(subject)));
    let found = untried.iter().map(|subject| subject.matches(view, Vec::new()));
    found.process_results(|mut found| found.any(|readable| readable.is_some()))
}

fn quote(Headline { headline, time, outlet, url, .. }: Headline) -> Quote {
    Quote { headline, time, outlet, url }
}

fn alert(view: &View, raised: Raised) -> Result<Option<Alert>> {
    let Raised { seq, subject, document, story, .. } = raised;
    let doc = view.snapshot.doc(document);
    let stored = || doc.map(|_| view.headline(document).map(quote));
    let Some(quote) = raised.quote.map(Ok).or_else(stored).transpose()? else { return Ok(None) };
    let today =
        doc.map_or(story.filter(|id| view.snapshot.granule(*id).is_some()), |doc| doc.topic());
    let kind = if raised.is_development { AlertKind::Development } else { AlertKind::Story };
    let (Quote { headline, time, outlet, url }, granule) = (quote, story.or(today));
    let label = today.map(|id| view.label(id)).transpose()?;
    Ok(Some(Alert { seq, subject, kind, granule, document, label, headline, time, outlet, url }))
}

/// What a commit is to write beside its own changes, which the snapshot has.
pub(crate) fn raise_alerts(
    collection: &Collection,
    snapshot: Snapshot,
    tidings: &Tidings,
) -> Result<Values> {
    collection.view_of(snapshot.into(), |view| raise(view, tidings))
}

fn raise(view: &View, tidings: &Tidings) -> Result<Values> {
    let (snapshot, subjects) = (&view.snapshot, view.all_subjects(&tidings.watch_words)?);
    let old: AlertsHeader = snapshot.kept(ALERTS)?;
    let (mut header, mut values, mut tail) = (old.clone(), Values::new(), None);
    for page in
        snapshot.alert_pages(&old).take(if tidings.forgotten.is_empty() { 0 } else { usize::MAX })
    {
        let (name, mut page) = page?;
        if page.extract_if(.., |it| tidings.forgotten.contains(&it.document)).count() > 0 {
            values.push((name, Some(kept::json(&page))));
        }
        tail.get_or_insert(page);
    }
    let (mut told, mut new) = (None, Vec::new());
    header.known.clear();
    for subject in &subjects {
        let known = old.known.contains(&hash_of(subject));
        let found = match known {
            true if tidings.documents.is_empty() => Some(Vec::new()),
            true => subject.matches(view, tidings.documents.clone())?.map(|it| it.1),
            false => subject.latest(view, BACKLOG)?,
        };
        // One whose query cannot be read yet starts afresh when it can.
        header.known.extend(found.is_some().then(|| hash_of(subject)));
        let mut found = found.unwrap_or_default();
        let muted = view.muted(&subject.reader, &found)?;
        found.retain(|id| !muted.contains(id));
        if !found.is_empty() {
            let told = match &mut told {
                Some(told) => told,
                none => {
                    let pages = snapshot.alert_pages(&old).take(RECALLED_PAGES);
                    none.insert(pages.map_ok(|(_, page)| page).collect::<Result<Vec<_>>>()?)
                }
            };
            let own = told
                .iter()
                .flatten()
                .filter(|it| (&it.reader, &it.subject) == (&subject.reader, &subject.name));
            new.extend(Watch { view, subject, told: own.cloned().collect() }.news(&found, known)?);
        }
    }
    if header == old && new.is_empty() {
        return Ok(values);
    }
    header.last = header.last.max(snapshot.breaks()?.floor(Series::Alerts));
    new.sort_by_key(|raised| (raised.seconds, raised.document));
    for raised in &mut new {
        header.last += 1;
        raised.seq = header.last;
    }
    let tail = tail.or(told.and_then(|pages| pages.into_iter().next())).unwrap_or_default();
    values.extend(header.append(tail, new));
    Ok(values)
}

/// One subject, and what its reader has been told of it lately.
struct Watch<'a> {
    view: &'a View<'a>,
    subject: &'a Track,
    told: Vec<Raised>,
}

/// A story's matches in one of its events, or one text's that is in none.
struct Turn {
    story: Result<GranuleId, DocId>,
    matches: Vec<DocId>,
    /// When the story's first match was published, and whether all of its matches are new.
    since: i64,
    is_first: bool,
}

impl Watch<'_> {
    fn seconds(&self, id: DocId) -> i64 {
        self.view.snapshot.doc(id).map_or(0, |doc| doc.seconds().unwrap_or(doc.arrived))
    }

    fn story(&self, id: DocId) -> Option<Result<GranuleId, DocId>> {
        Some(self.view.snapshot.doc(id)?.topic().ok_or(self.view.original(id)))
    }

    fn event(&self, id: DocId) -> Option<Result<GranuleId, DocId>> {
        let holder = self.view.snapshot.doc(id)?.place.granule;
        let is_event = self.view.snapshot.granule(holder).is_some_and(|it| it.kind.is_event());
        Some(if is_event { Ok(holder) } else { Err(self.view.original(id)) })
    }

    /// The events that some new matches belong to.
    fn turns(&self, fresh: &[DocId]) -> Result<Vec<Turn>> {
        let (snapshot, mut turns) = (&self.view.snapshot, Vec::new());
        for story in fresh.iter().filter_map(|&id| self.story(id)).unique() {
            let members = match story {
                Ok(topic) => snapshot.members(topic).map(|(id, _)| id).collect(),
                Err(original) => snapshot.reprints(original).chain([original]).collect(),
            };
            let matches = self.subject.matches(self.view, members)?.map_or(Vec::new(), |it| it.1);
            let is_fresh = |id: &DocId| fresh.binary_search(id).is_ok();
            let since = matches.iter().map(|&id| self.seconds(id)).min().unwrap_or(0);
            let is_first = matches.iter().all(is_fresh);
            let events = matches.into_iter().into_group_map_by(|&id| self.event(id)).into_values();
            let touched = events.filter(|matches| matches.iter().any(is_fresh));
            turns.extend(touched.map(|matches| Turn { story, matches, since, is_first }));
        }
        Ok(turns)
    }

    /// The alerts that some new matches call for. What came before the subject did has no `developments`.
    fn news(mut self, fresh: &[DocId], developments: bool) -> Result<Vec<Raised>> {
        let (view, before, mut turns) = (self.view, self.told.len(), self.turns(fresh)?);
        let context = view.snapshot.docs_backwards().take(CONTEXT).map(|(id, _)| id);
        let ids = turns.iter().flat_map(|turn| turn.matches.iter().copied()).chain(context);
        let sources = Sources::of(view, &ids.sorted().dedup().collect_vec())?;
        turns.sort_by_cached_key(|it| (Reverse(sources.voices(view, &it.matches)), it.matches[0]));
        let latest = fresh.iter().map(|&id| self.seconds(id)).max().unwrap_or(0);
        let is_busy = fresh.len() > BUSY || self.matches_in_the_day_to(latest)? > BUSY;
        for Turn { story, matches, since, is_first } in turns {
            let (voices, event) = (sources.voices(view, &matches), self.event(matches[0]));
            let times = matches.iter().map(|&id| self.seconds(id));
            let (start, end) = times.minmax().into_option().unwrap_or_default();
            let was = |own: Option<_>, then: Option<GranuleId>, it| own.or(then.map(Ok)) == it;
            let of_story = |it: &&Raised| was(self.story(it.document), it.story, Some(story));
            let told = Vec::from_iter(self.told.iter().filter(of_story));
            let is_told =
                told.iter().any(|it| was(self.event(it.document), Some(it.holder), event));
            let is_development = !told.is_empty() || !is_first && start - since > FRESH;
            // The more alerts a busy subject has had that day, the more outlets the next one takes.
            let today = self.told.iter().filter(|it| it.seconds.abs_diff(end) < DAY as u64).count();
            let least = match (is_busy && today > 0, is_first && !is_development) {
                (true, _) => SEVERAL.max(today + 1),
                (false, true) => 1,
                (false, false) => SEVERAL,
            };
            if voices >= least
                && !is_told
                && (!is_development || developments && end - start < FRESH)
            {
                let report = view.telling((&matches, &sources), false, None)?.remove(0).headline;
                self.told.push(Raised {
                    seq: 0,
                    reader: self.subject.reader.clone(),
                    subject: self.subject.name.clone(),
                    is_development,
                    document: report.id,
                    story: story.ok(),
                    holder: view.doc(report.id)?.place.granule,
                    seconds: end,
                    quote: Some(quote(report)),
                });
            }
        }
        Ok(self.told.split_off(before))
    }

    fn matches_in_the_day_to(&self, seconds: i64) -> Result<usize> {
        let [since, until] =
            [seconds - DAY, seconds].map(|seconds| Some(Time { seconds, offset: 0 }.into()));
        let day = Extent { since, until, query: self.subject.query.clone(), ..Extent::default() };
        Ok(day.select(self.view)?.ids(None)?.len())
    }
}
