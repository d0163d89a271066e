//! The committed shape of the store, held in memory: every granule and every document's card.

use std::collections::BTreeSet;

use itertools::{Either, Itertools};
use rustc_hash::{FxHashMap, FxHashSet};

use super::records::{Card, Meta, Page};
use crate::{
    document::{DocId, GranuleId},
    tree::{Granule, Kind},
};

#[derive(Default)]
pub struct Catalog {
    pub meta: Meta,
    /// By document id.
    cards: Vec<Option<Card>>,
    /// The cards' commits again, or 0: every posting is checked against them, so they lie close together.
    commits: Vec<u64>,
    granules: FxHashMap<GranuleId, Granule>,
    /// Pairs of parent and child.
    edges: BTreeSet<(GranuleId, GranuleId)>,
    /// Pairs of granule and a document that it holds itself.
    held: BTreeSet<(GranuleId, DocId)>,
    /// Pairs of original and reprint.
    reprints: BTreeSet<(DocId, DocId)>,
    /// How many granules there are of each kind, without the root.
    kinds: FxHashMap<Kind, usize>,
    words: u64,
}

impl Catalog {
    pub(super) fn new(
        meta: Meta,
        cards: Vec<Option<Card>>,
        granules: FxHashMap<GranuleId, Option<Granule>>,
    ) -> Self {
        let commits = cards.iter().map(|card| card.map_or(0, |card| card.commit)).collect();
        let mut catalog = Self { meta, cards, commits, ..Self::default() };
        // Building a set at once is several times as fast as inserting.
        catalog.held = catalog.cards().map(|(id, card)| (card.place.granule, id)).collect();
        catalog.reprints =
            catalog.cards().filter_map(|(id, card)| Some((card.place.duplicate_of?, id))).collect();
        catalog.words = catalog.cards().map(|(_, card)| u64::from(card.length)).sum();
        granules.into_iter().for_each(|(id, granule)| catalog.set_granule(id, granule));
        catalog
    }

    pub(super) fn apply(&mut self, page: Page) {
        page.cards.into_iter().for_each(|(id, card)| self.set_card(id, card));
        page.granules.into_iter().for_each(|(id, granule)| self.set_granule(id, granule));
    }

    fn set_card(&mut self, id: DocId, card: Option<Card>) {
        if self.cards.len() <= id.index() {
            self.cards.resize(id.index() + 1, None);
            self.commits.resize(id.index() + 1, 0);
        }
        self.commits[id.index()] = card.map_or(0, |card| card.commit);
        if let Some(old) = std::mem::replace(&mut self.cards[id.index()], card) {
            self.held.remove(&(old.place.granule, id));
            if let Some(original) = old.place.duplicate_of {
                self.reprints.remove(&(original, id));
            }
            self.words -= u64::from(old.length);
        }
        if let Some(new) = card {
            self.held.insert((new.place.granule, id));
            self.reprints.extend(new.place.duplicate_of.map(|original| (original, id)));
            self.words += u64::from(new.length);
        }
    }

    fn set_granule(&mut self, id: GranuleId, granule: Option<Granule>) {
        if let Some(old) = self.granules.remove(&id)
            && self.edges.remove(&(old.parent, id))
        {
            *self.kinds.entry(old.kind).or_default() -= 1;
        }
        if let Some(new) = granule {
            if id != GranuleId::ROOT {
                self.edges.insert((new.parent, id));
                *self.kinds.entry(new.kind).or_default() += 1;
            }
            self.granules.insert(id, new);
        }
    }

    pub fn card(&self, id: DocId) -> Option<&Card> {
        self.cards.get(id.index())?.as_ref()
    }

    /// The commit that wrote a document's text; 0, which is no commit, if it has none.
    pub(super) fn commit_of(&self, id: DocId) -> u64 {
        self.commits.get(id.index()).copied().unwrap_or(0)
    }

    /// The length of a table by document id that has room for every document.
    pub fn id_limit(&self) -> usize {
        self.cards.len()
    }

    /// Every document, in order of id.
    pub fn cards(&self) -> impl DoubleEndedIterator<Item = (DocId, &Card)> {
        self.cards
            .iter()
            .enumerate()
            .filter_map(|(id, card)| Some((DocId(id as u32), card.as_ref()?)))
    }

    pub fn documents(&self) -> usize {
        self.held.len()
    }

    /// In order of id.
    pub fn reprints(&self, original: DocId) -> impl Iterator<Item = DocId> {
        paired(&self.reprints, original)
    }

    pub fn mean_length(&self) -> f32 {
        self.words.max(1) as f32 / self.documents().max(1) as f32
    }

    /// A live granule. An empty store may have no record of its root.
    pub fn granule(&self, id: GranuleId) -> Option<&Granule> {
        self.granules.get(&id)
    }

    /// The number of granules of some kinds, without the root.
    pub fn granules(&self, wanted: impl Fn(Kind) -> bool) -> usize {
        self.kinds.iter().filter(|(kind, _)| wanted(**kind)).map(|(_, count)| count).sum()
    }

    /// A copy of every granule, the root included, in order of id.
    pub fn whole_tree(&self) -> Vec<(GranuleId, Granule)> {
        let mut all: Vec<_> =
            self.granules.iter().map(|(id, granule)| (*id, granule.clone())).collect();
        all.sort_unstable_by_key(|(id, _)| *id);
        all
    }

    pub fn children(&self, parent: GranuleId) -> impl Iterator<Item = (GranuleId, &Granule)> {
        paired(&self.edges, parent).map(|id| (id, &self.granules[&id]))
    }

    /// The granules from the top level down to this one; empty for the root.
    pub fn path(&self, id: GranuleId) -> Vec<GranuleId> {
        let upwards =
            std::iter::successors(Some(id), |id| self.granule(*id).map(|granule| granule.parent));
        // The bound keeps a cycle, which `check` would report, from hanging a query.
        let mut path: Vec<_> =
            upwards.take_while(|id| *id != GranuleId::ROOT).take(self.granules.len()).collect();
        path.reverse();
        path
    }

    /// The topic at or above a granule.
    pub fn topic(&self, id: GranuleId) -> Option<GranuleId> {
        self.path(id)
            .into_iter()
            .find(|id| self.granule(*id).is_some_and(|granule| granule.kind.is_topic()))
    }

    /// A granule and all below it. The bound is that of [`Self::path`].
    fn descent(&self, top: GranuleId) -> impl Iterator<Item = GranuleId> {
        let mut open = vec![top];
        let next = move || {
            let id = open.pop()?;
            open.extend(paired(&self.edges, id));
            Some(id)
        };
        std::iter::from_fn(next).take(self.granules.len() + 1)
    }

    /// A quick test of whether a granule is `top` or below it.
    pub fn branch(&self, top: GranuleId) -> impl Fn(GranuleId) -> bool + use<> {
        let inside: Option<FxHashSet<_>> =
            (top != GranuleId::ROOT).then(|| self.descent(top).collect());
        move |id| inside.as_ref().is_none_or(|inside| inside.contains(&id))
    }

    /// The documents at or below a granule, in order of id.
    pub fn members(&self, top: GranuleId) -> impl DoubleEndedIterator<Item = (DocId, &Card)> {
        if top == GranuleId::ROOT {
            return Either::Left(self.cards());
        }
        let ids = self.descent(top).flat_map(|id| paired(&self.held, id)).sorted_unstable();
        Either::Right(ids.filter_map(|id| Some((id, self.card(id)?))))
    }
}

/// The second halves of the pairs that start with an id, in order.
fn paired<A: Ord + Copy, B: Ord + Copy + Default>(
    pairs: &BTreeSet<(A, B)>,
    first: A,
) -> impl Iterator<Item = B> {
    let from = pairs.range((first, B::default())..);
    from.take_while(move |pair| pair.0 == first).map(|pair| pair.1)
}
