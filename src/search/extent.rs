//! The documents of a branch, a period and a query. Every request chooses its documents here.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{By, Query, matching::Match};
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    index::Indexer,
    period::{Bound, Period},
    store::DocMeta,
    view::View,
};

/// Listing a document takes about as long as reading this many bytes of the index.
const BYTES_A_DOCUMENT: u64 = 40;
/// A branch of up to this many documents is sorted, where the newest of a larger one are picked out.
const SORTED: u32 = 5000;

/// A branch, a period and a query. The default is everything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Extent {
    /// The top of the branch.
    pub id: GranuleId,
    /// The period's start.
    pub since: Option<Bound>,
    /// The period's end.
    pub until: Option<Bound>,
    /// Only the documents that this admits, as in a [`Search`](crate::Search).
    pub query: String,
    /// Only this document and those filed after it.
    pub from: DocId,
    /// Only some that a person has picked out.
    pub among: Among,
}

/// Documents that were picked out, as by opening a count. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Among {
    /// Only these documents.
    pub ids: Option<Vec<DocId>>,
    /// No documents at or below these granules.
    pub outside: Vec<GranuleId>,
    /// Only documents that have no value for any of these, as in [`CountBy`](crate::CountBy).
    pub lacking: Vec<String>,
}

impl Among {
    pub(crate) fn is_all(&self) -> bool {
        *self == Self::default()
    }
}

/// An [`Extent`] in one snapshot.
pub(crate) struct Selection<'a> {
    view: &'a View<'a>,
    pub top: GranuleId,
    period: Period,
    from: DocId,
    pub query: Query,
    among: Among,
}

type Listed<'a> = (DocId, &'a DocMeta);

impl Extent {
    pub(crate) fn period(&self) -> Result<Period> {
        Period::new(self.since, self.until)
    }

    pub(crate) fn select<'a>(&self, view: &'a View) -> Result<Selection<'a>> {
        let (top, query) = (view.resolve(self.id)?, Query::new(view, &self.query, false)?);
        Ok(Selection {
            view,
            top,
            period: self.period()?,
            from: self.from,
            query,
            among: self.among.clone(),
        })
    }

    /// In order of id.
    pub(crate) fn documents<'a>(
        &self,
        view: &'a View,
    ) -> Result<impl Iterator<Item = Listed<'a>> + use<'a>> {
        Ok(view.snapshot.with_meta(self.select(view)?.ids(None)?))
    }

    /// The same but for the period.
    pub(crate) fn at_any_time<'a>(&self, view: &'a View) -> Result<Selection<'a>> {
        Ok(Selection { period: Period::default(), ..self.select(view)? })
    }
}

impl<'a> Selection<'a> {
    /// Whether it is a whole branch.
    pub fn is_branch(&self) -> bool {
        self.query.is_empty()
            && self.period.is_open()
            && self.from == DocId(0)
            && self.among.is_all()
    }

    fn size(&self) -> u32 {
        self.view.snapshot.granule(self.top).map_or(0, |granule| granule.size)
    }

    /// Its documents, or those among some, in order of id.
    pub fn ids(&self, among: Option<Vec<DocId>>) -> Result<Vec<DocId>> {
        Ok(self.matches(among, false)?.into_iter().map(|found| found.id).collect())
    }

    /// The same, each with how it matches.
    pub fn matches(&self, among: Option<Vec<DocId>>, scored: bool) -> Result<Vec<Match>> {
        let among = match (among, &self.among.ids) {
            (Some(given), Some(picked)) => {
                let picked = FxHashSet::from_iter(picked);
                Some(given.into_iter().filter(|id| picked.contains(id)).collect())
            }
            (given, picked) => given.or_else(|| picked.clone()),
        };
        let mut matches = self.search(among, scored)?;
        for name in &self.among.lacking {
            let ids = matches.iter().map(|found| found.id);
            let mut lacks = By::new(self.view, name)?.lacks(self.view, ids)?.into_iter();
            matches.retain(|_| lacks.next() == Some(true));
        }
        Ok(matches)
    }

    /// It starts from whichever gives the fewest: the query, the branch or the period.
    fn search(&self, among: Option<Vec<DocId>>, scored: bool) -> Result<Vec<Match>> {
        let (snapshot, plan) = (&self.view.snapshot, self.query.plan(self.view)?);
        let lists = [
            snapshot.meta.last_document.saturating_sub(self.from.0),
            self.size(),
            self.period.span().map_or(u32::MAX, |span| snapshot.meta.tree.texts_within(span)),
        ];
        let (shortest, length) =
            lists.into_iter().enumerate().min_by_key(|it| it.1).unwrap_or_default();
        let ids = |(id, _): Listed| id;
        let listed = among.or_else(|| {
            let narrows = length < snapshot.document_count() as u32;
            (narrows && u64::from(length) * BYTES_A_DOCUMENT < plan.size()).then(
                || match shortest {
                    0 => snapshot.docs_from(self.from).map(ids).collect(),
                    1 => snapshot.members(self.top).map(ids).collect(),
                    _ => self.published().map(ids).collect(),
                },
            )
        });
        let mut admits = self.filter();
        if let Some(mut listed) = listed {
            listed.sort_unstable();
            listed.dedup();
            listed.retain(|&id| snapshot.doc(id).is_some_and(|doc| admits((id, doc))));
            return plan.run(Some(&listed), scored);
        }
        let mut matches = plan.run(None, scored)?;
        if self.top != GranuleId::ROOT
            || !self.period.is_open()
            || self.from > DocId(0)
            || !self.among.outside.is_empty()
        {
            matches
                .retain(|found| snapshot.doc(found.id).is_some_and(|doc| admits((found.id, doc))));
        }
        Ok(matches)
    }

    /// A test of all but the query.
    fn filter(&self) -> impl FnMut(Listed) -> bool + use<'a> {
        let Self { view, top, period, from, .. } = *self;
        let outside = self.among.outside.clone();
        let anywhere = top == GranuleId::ROOT && outside.is_empty();
        let is_inside = move |id| {
            view.snapshot.is_within(id, top)
                && !outside.iter().any(|&top| view.snapshot.is_within(id, top))
        };
        let mut known = FxHashMap::default();
        move |(id, doc): Listed| {
            let holder = doc.place.granule;
            id >= from
                && period.contains(doc.time)
                && (anywhere || *known.entry(holder).or_insert_with(|| is_inside(holder)))
        }
    }

    /// The dated documents that may be in the period and the branch, the newest first.
    fn published(&self) -> impl Iterator<Item = Listed<'a>> + use<'a> {
        let snapshot = &self.view.snapshot;
        let own = snapshot.granule(self.top).and_then(|granule| granule.span);
        let spans = own.map(|own| (own, self.period.span().unwrap_or(own)));
        spans.into_iter().flat_map(|(own, period)| {
            let (first, last) = (own.first.max(period.first), own.last.min(period.last));
            snapshot.published_until(last).take_while(move |(_, doc)| doc.seconds() >= Some(first))
        })
    }

    /// Its documents, the newest first and the undated last. Of a large branch, only those are read that are taken.
    pub fn newest_first(&self) -> Result<Box<dyn Iterator<Item = Listed<'a>> + 'a>> {
        let snapshot = &self.view.snapshot;
        if !self.query.is_empty() || !self.among.is_all() || self.size() <= SORTED {
            let all = snapshot.with_meta(self.ids(None)?);
            return Ok(Box::new(all.sorted_by_key(|(id, doc)| (doc.seconds(), *id)).rev()));
        }
        let undated = self.period.is_open().then(|| snapshot.undated_docs()).into_iter().flatten();
        let mut admits = self.filter();
        Ok(Box::new(self.published().chain(undated).filter(move |listed| admits(*listed))))
    }
}

/// Asks how many documents of a branch a period leaves out for having no date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CountUndated(pub Extent);

impl CountUndated {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<usize> {
        indexer.view(|view| {
            let (snapshot, all) = (&view.snapshot, self.0.at_any_time(view)?);
            if self.0.period()?.is_open() || snapshot.undated() == 0 {
                return Ok(0);
            } else if all.is_branch() && all.top == GranuleId::ROOT {
                return Ok(snapshot.undated());
            }
            let few = snapshot.undated() < all.size() as usize && all.query.is_empty();
            let among = few.then(|| snapshot.undated_docs().map(|(id, _)| id).collect());
            Ok(snapshot.with_meta(all.ids(among)?).filter(|(_, doc)| doc.time.is_none()).count())
        })
    }
}
