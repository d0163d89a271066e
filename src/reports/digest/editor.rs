//! Writing the entries of one digest.

use itertools::Itertools;

use super::{Followed, GetDigest, Mention, Mentions, Story, topic_of};
use crate::{
    document::{DAY, DocId, GranuleId},
    error::Result,
    reports::{
        Track, Trend,
        ranking::Entry,
        reading::{Report, Sources},
    },
    search::Query,
    store::DocMeta,
    view::{Headline, View},
};

/// The headlines of a story, and the matches of a subject in one.
const HEADLINES: usize = 3;
/// The cosine with a story's reports from which one is surely about it.
const ON_THE_STORY: f32 = 0.35;

pub struct Editor<'a> {
    pub view: &'a View<'a>,
    pub asked: &'a GetDigest,
    pub sources: Sources,
}

impl Editor<'_> {
    /// The best few of a story's reports, led by any that the reader chose from those `topics`.
    fn reports(&self, ids: &[DocId], topics: &[GranuleId]) -> Result<Vec<Report>> {
        let (view, language) = (self.view, self.asked.language);
        let is_here = |id: &&DocId| topic_of(view, **id).is_some_and(|it| topics.contains(&it));
        let chosen = self.asked.headlines.iter().rfind(is_here);
        let chosen = chosen.map(|&id| view.report(id, language)).transpose()?;
        let all = chosen.into_iter().chain(view.telling((ids, &self.sources), true, language)?);
        Ok(all.unique_by(|report| view.original(report.headline.id)).take(HEADLINES).collect())
    }

    pub fn story(&self, entry: &Entry) -> Result<Story> {
        let (view, reports) = (self.view, self.reports(&entry.documents, &entry.topics)?);
        let in_order = |id: &DocId| (view.snapshot.seconds(*id).unwrap_or(i64::MAX), *id);
        let earliest = entry.documents.iter().copied().min_by_key(in_order);
        let first = view.headline(earliest.unwrap_or(reports[0].headline.id))?;
        let outlets = self.sources.count(&entry.documents);
        let broke_it = entry.trend == Trend::New && outlets > 1 && self.broke(entry, &first)?;
        Ok(Story {
            granule: Some(view.summary(entry.topics[0])?),
            trend: entry.trend,
            documents: entry.coverage.now,
            before: entry.coverage.before,
            outlets,
            watch_words: Vec::new(),
            gist: reports[0].gist.clone(),
            headlines: reports.into_iter().map(|report| report.headline).collect(),
            first_in: first.outlet.clone().filter(|_| broke_it),
            first,
        })
    }

    /// Whether a report is surely a story's first: it is about that, its hour is known and is no other's,
    /// and the store was already taking in news some hours before.
    fn broke(&self, entry: &Entry, first: &Headline) -> Result<bool> {
        let (view, Some(time)) = (self.view, first.time) else { return Ok(false) };
        let members = entry.topics.iter().flat_map(|&topic| view.snapshot.members(topic));
        let mut rivals = members.filter(|(id, _)| *id != first.id);
        let is_later = |(_, doc): (DocId, &DocMeta)| {
            doc.time.is_some_and(|it| it.seconds > time.seconds && it.clock_seconds() % DAY != 0)
        };
        Ok(time.clock_seconds() % DAY != 0
            && rivals.all(is_later)
            && view.snapshot.published_until(time.seconds - DAY / 2).next().is_some()
            && view.vector(first.id)?.dot(&view.mean(&entry.documents)?) >= ON_THE_STORY)
    }

    /// The stories that have a subject in a headline, the broadest first. Only where there is none do
    /// those count that mention it in passing.
    pub fn followed(&self, subject: Track, query: &Query, found: &[DocId]) -> Result<Followed> {
        let (view, mut headlined) = (self.view, Vec::new());
        for &id in found {
            headlined.extend(query.is_in_title(&view.title(id)?).then_some(id));
        }
        let story = |id: &DocId| topic_of(view, *id).ok_or(view.original(*id));
        let all = found.iter().copied().into_group_map_by(story);
        let main = if headlined.is_empty() {
            all.clone()
        } else {
            headlined.into_iter().into_group_map_by(story)
        };
        let ranked =
            main.into_iter().k_largest_by_key(self.asked.limit.min(found.len()), |(story, ids)| {
                (self.sources.breadth(ids).to_bits(), ids[ids.len() - 1], *story)
            });
        let mut stories = Vec::new();
        for (story, ids) in ranked {
            let reports = self.reports(&ids, story.ok().as_slice())?;
            let gist = reports[0].gist.clone();
            let mention = |Report { headline, .. }| {
                let snippet = query.snippet(&headline.headline, &view.document(headline.id)?.text);
                Ok(Mention { document: headline, snippet })
            };
            let matches: Vec<_> = reports.into_iter().map(mention).collect::<Result<_>>()?;
            let Mention { document, snippet } = &matches[0];
            let is_passing =
                !query.is_in_title(&document.headline) && *snippet != document.headline;
            stories.push(Mentions {
                granule: story.ok().map(|id| view.summary(id)).transpose()?,
                documents: all[&story].len(),
                gist: if is_passing { Some(snippet.clone()) } else { gist },
                matches,
            });
        }
        let (Track { name, query, .. }, more) = (subject, all.len() - stories.len());
        Ok(Followed { name, query, documents: found.len(), stories, more })
    }
}
