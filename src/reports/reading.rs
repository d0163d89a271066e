//! Reading a story's reports as an editor would: who has it, and which headline says what they share.

use std::{cmp::Reverse, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::{
    document::{DocId, Document},
    error::Result,
    index::weighing::is_template,
    label,
    language::Language,
    store::Link,
    text,
    vector::Vector,
    view::{Headline, View},
};

/// The reports that stand for a story, those that are compared for its headline, and those of them that are read.
const SAMPLE: usize = 24;
const COMPARED: usize = 96;
const READ: usize = 32;
/// Reading stops at so many that are fit to send.
const ENOUGH: usize = 6;
/// So many outlets are several. A collection with fewer counts its reports as voices instead.
pub(super) const SEVERAL: usize = 3;
/// What the first of a story's reports counts for, where the last counts 1.
const OLDEST: f32 = 0.25;
/// The factor of a headline for each thing that makes it a poor one to send.
const FLAW: f32 = 0.7;

/// A headline that promises an explanation, an opinion or a film, and does not give the news.
static FEATURE: LazyLock<Regex> = LazyLock::new(|| {
    let start = "watch|live|video|opinion|analysis|what|why|how|who is";
    let pattern =
        format!(r"(?i)(?:^|[:–—-] )(?:{start})\b|\b(?:explained|live updates|in pictures)$");
    Regex::new(&pattern).expect("it is a constant")
});

fn spread(ids: &[DocId], most: usize) -> impl Iterator<Item = DocId> {
    ids.iter().rev().step_by(ids.len().div_ceil(most).max(1)).rev().copied()
}

/// The outlets of some documents.
pub(super) struct Sources {
    /// Numbered from 1, and 0 for none.
    outlets: FxHashMap<DocId, usize>,
    /// Each one's share of the documents.
    shares: Vec<f32>,
}

impl Sources {
    /// `ids` are in order.
    pub fn of(view: &View, ids: &[DocId]) -> Result<Self> {
        let (mut column, mut numbers) = (view.snapshot.column("outlet")?, FxHashMap::default());
        let mut sources = Self { outlets: FxHashMap::default(), shares: vec![0.0] };
        for &id in ids {
            let next = numbers.len() + 1;
            let outlet =
                column.value(id)?.map_or(0, |name| *numbers.entry(name.to_owned()).or_insert(next));
            sources.outlets.insert(id, outlet);
            sources.shares.resize(numbers.len() + 1, 0.0);
            sources.shares[outlet] += 1.0 / ids.len() as f32;
        }
        Ok(sources)
    }

    fn outlet(&self, id: &DocId) -> usize {
        self.outlets.get(id).copied().unwrap_or(0)
    }

    /// How many outlets some of them name.
    pub fn count(&self, ids: &[DocId]) -> usize {
        ids.iter().map(|id| self.outlet(id)).filter(|&outlet| outlet > 0).unique().count()
    }

    /// An outlet's reports count by the logarithm of their number, or up to in full as it is all there is.
    pub fn breadth(&self, ids: &[DocId]) -> f32 {
        let reports = ids.iter().map(|id| self.outlet(id)).counts().into_iter().sorted();
        let worth = |(outlet, count): (usize, usize)| {
            let (count, share) = (count as f32, self.shares[outlet]);
            (1.0 + count.ln()).powf(1.0 - share) * count.powf(share)
        };
        reports.map(worth).sum()
    }

    /// Who speaks in a report: its outlet, or where outlets tell little apart, the text itself.
    pub fn voice(&self, view: &View, id: DocId) -> Result<usize, DocId> {
        let outlet = self.outlet(&id);
        let are_many = || self.shares.iter().filter(|share| **share > 0.05).count() > SEVERAL;
        let is_one_of_many =
            outlet > 0 && (self.shares[outlet] * (SEVERAL as f32) < 1.001 || are_many());
        if is_one_of_many { Ok(outlet) } else { Err(view.original(id)) }
    }

    pub fn voices(&self, view: &View, ids: &[DocId]) -> usize {
        ids.iter().map(|&id| self.voice(view, id)).unique().count()
    }
}

/// A report as a brief gives it: without what its outlet puts on all of them.
pub(super) struct Report {
    pub headline: Headline,
    pub gist: Option<String>,
    /// How many things make it a poor one to send.
    flaws: i32,
}

impl View<'_> {
    /// The direction of some reports' words.
    pub(super) fn mean(&self, ids: &[DocId]) -> Result<Vector> {
        let mut sums = std::collections::BTreeMap::<u32, f32>::new();
        for id in spread(ids, SAMPLE) {
            self.vector(id)?
                .iter()
                .for_each(|(term, weight)| *sums.entry(term).or_default() += weight);
        }
        Ok(sums.into_iter().collect())
    }

    /// Whether some reports are instalments of a series: different headlines, all under one rubric.
    pub(super) fn is_series(&self, ids: &[DocId]) -> Result<bool> {
        let titles: Vec<_> = spread(ids, ENOUGH).map(|id| self.title(id)).try_collect()?;
        let rubrics =
            titles.iter().map(|title| Some(title.split_once(['】', '）', '丨', '｜', '|'])?.0));
        Ok(matches!(rubrics.dedup().exactly_one(), Ok(Some(_))) && !titles.iter().all_equal())
    }

    pub(super) fn report(&self, id: DocId, reader: Option<Language>) -> Result<Report> {
        let (mut headline, document) = (self.headline(id)?, self.document(id)?);
        let Document { title, text, .. } = &document;
        let mut body = label::body(text, title.as_deref().unwrap_or_default()).to_owned();
        let passages = text::passages(&document).into_iter();
        let (mut is_labelled, mut is_series) = (false, false);
        for passage in
            passages.filter(|it| is_template(self.snapshot.linked(Link::Wording(it.key))))
        {
            is_series |= !passage.title.is_empty();
            match text::without_label(&headline.headline, passage.title) {
                _ if passage.title.is_empty() => body = body.replace(passage.text, "\n"),
                Some(rest) => headline.headline = rest,
                None => is_labelled = true,
            }
        }
        let (line, gist) = (&headline.headline, label::gist(&body));
        let flaws = [
            line.contains(['?', '？']) || FEATURE.is_match(line),
            line.contains(['|', '｜', '丨']) || is_labelled,
            line.len() < 24,
            gist.is_none(),
        ];
        let is_foreign = reader.is_some_and(|own| Language::of(line) != own);
        // A stock title with no text under it is an index of some kind, and no report.
        let grave = i32::from(is_foreign) + i32::from(is_series && gist.is_none());
        let flaws = flaws.into_iter().filter(|flaw| *flaw).count() as i32 + 4 * grave;
        Ok(Report { headline, gist, flaws })
    }

    /// A few of a story's reports, led by the one that other voices bear out best. With `latest`, later
    /// reports count for more, since they correct and overtake the earlier.
    pub(super) fn telling(
        &self,
        (ids, sources): (&[DocId], &Sources),
        latest: bool,
        reader: Option<Language>,
    ) -> Result<Vec<Report>> {
        let in_order = ids.iter().copied().sorted_by_key(|&id| (self.snapshot.seconds(id), id));
        let ids = Vec::from_iter(spread(&in_order.collect_vec(), COMPARED));
        let vectors: Vec<_> = ids.iter().map(|&id| self.vector(id)).try_collect()?;
        let voices = Vec::from_iter(ids.iter().map(|&id| sources.voice(self, id)));
        let times = Vec::from_iter(ids.iter().map(|&id| self.snapshot.seconds(id)));
        let freshness = |at: usize| match latest {
            true => OLDEST
                .powf(1.0 - times.partition_point(|it| *it <= times[at]) as f32 / ids.len() as f32),
            false => 1.0,
        };
        let freshness = Vec::from_iter((0..ids.len()).map(freshness));
        let support = |at: usize| {
            let others = (0..ids.len()).filter(|&other| voices[other] != voices[at]);
            let said = others.map(|it| (voices[it], vectors[at].dot(&vectors[it]) * freshness[it]));
            let mut said =
                said.sorted_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1))).collect_vec();
            said.dedup_by_key(|it| it.0);
            // So that the reports of one voice are still told apart by their time.
            (said.iter().map(|it| it.1).sum::<f32>() + 1e-3) * freshness[at].sqrt()
        };
        let scored = (0..ids.len()).map(|at| (support(at), at));
        let best = scored.sorted_by(|a, b| b.0.total_cmp(&a.0)).collect_vec();
        let best = best.into_iter().unique_by(|&(_, at)| self.original(ids[at]));
        // The best in each language is read, or a reader of the rarer one would never get theirs.
        let is_own =
            |at: usize| reader.is_some_and(|it| (it != Language::English) == vectors[at].chinese);
        let (own, others): (Vec<_>, Vec<_>) = best.partition(|&(_, at)| is_own(at));
        let mut reports = Vec::<(f32, bool, Report)>::new();
        for (support, at) in own.into_iter().chain(others).take(READ) {
            let report = self.report(ids[at], reader)?;
            reports.push((support * FLAW.powi(report.flaws), is_own(at), report));
            if reports.iter().filter(|it| it.2.flaws <= 1).count() == ENOUGH {
                break;
            }
        }
        reports.sort_by_key(|(score, own, _)| Reverse((*own, score.to_bits())));
        Ok(reports.into_iter().map(|it| it.2).collect())
    }
}
