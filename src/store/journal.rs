//! The catalog on disk: a page for each commit, with the cards and granules that it changed.
//!
//! Regrouping the top themes changes most of the catalog. As a record each, that would be a
//! transaction of a second or more, which every query would wait for.

use rustc_hash::FxHashMap;

use super::{
    Catalog, Store,
    keys::{JOURNAL, META},
    kv::{Kv, Writes},
    records::{Journal, Page},
};
use crate::{
    document::{DocId, GranuleId},
    error::Result,
};

/// A granule takes about as many bytes as this many cards.
const GRANULE_WEIGHT: usize = 5;
/// A journal this light is quick to read, however much of it is out of date.
const SLACK: usize = 4096;
/// The weight of a page that is written afresh.
const PAGE: usize = 32_768;

impl Journal {
    pub(super) fn append(&mut self, page: &Page, writes: &mut Writes) {
        let weight = page.cards.len() + GRANULE_WEIGHT * page.granules.len();
        if weight > 0 {
            self.last_page += 1;
            writes.put(JOURNAL, self.last_page, page);
            self.weight += weight as u64;
        }
    }
}

impl Catalog {
    pub(super) fn load(kv: &Kv) -> Result<Self> {
        let (mut cards, mut granules) = (Vec::new(), FxHashMap::default());
        kv.for_each(JOURNAL, |_, page| {
            for (id, card) in page.cards {
                cards.resize(cards.len().max(id.index() + 1), None);
                cards[id.index()] = card;
            }
            granules.extend(page.granules);
            Ok(())
        })?;
        Ok(Self::new(kv.get(META, 0u64)?.unwrap_or_default(), cards, granules))
    }

    fn weight(&self) -> usize {
        self.documents() + GRANULE_WEIGHT * self.granules(|_| true)
    }
}

impl Store {
    /// Once most of the journal is out of date, appends the whole catalog and deletes what came
    /// before, oldest first. After any step the journal still says the same.
    pub(super) fn shorten_journal(&self) -> Result<()> {
        let (old, live, last_document, last_granule) = self.read().map(|snapshot| {
            let meta = &snapshot.meta;
            (meta.journal, snapshot.weight(), meta.last_document, meta.tree.last_id)
        })?;
        if old.weight <= (2 * live + SLACK) as u64 {
            return Ok(());
        }
        let mut journal = old;
        let mut append = |page: Page| {
            let mut writes = Writes::default();
            journal.append(&page, &mut writes);
            self.amend(writes, |meta| meta.journal = journal)
        };
        for ids in runs(last_document, PAGE) {
            let cards = self.read().map(|snapshot| {
                ids.map(DocId).filter_map(|id| Some((id, Some(*snapshot.card(id)?)))).collect()
            })?;
            append(Page { cards, ..Page::default() })?;
        }
        for ids in runs(last_granule, PAGE / GRANULE_WEIGHT) {
            let granules = self.read().map(|snapshot| {
                let live = |id| Some((id, Some(snapshot.granule(id)?.clone())));
                ids.map(GranuleId).filter_map(live).collect()
            })?;
            append(Page { granules, ..Page::default() })?;
        }
        self.discard(JOURNAL, 0..=old.last_page)?;
        self.amend(Writes::default(), |meta| meta.journal.weight -= old.weight)
    }
}

/// The numbers from 0 to `last`, so many at a time.
fn runs(last: u32, length: usize) -> impl Iterator<Item = impl Iterator<Item = u32>> {
    (0..=last).step_by(length).map(move |first| (first..=last).take(length))
}
