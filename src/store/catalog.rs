//! The committed shape of the store, held in memory: every granule and every document's card.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{
    keys::{CARDS, CARDS_A_PAGE, GRANULES, META},
    kv::Kv,
    records::{Card, Meta},
};
use crate::{
    document::{DocId, GranuleId},
    error::Result,
    tree::Granule,
};

#[derive(Default)]
pub struct Catalog {
    pub meta: Meta,
    /// By document id.
    cards: Vec<Option<Card>>,
    granules: FxHashMap<GranuleId, Granule>,
    /// Pairs of parent and child.
    edges: BTreeSet<(GranuleId, GranuleId)>,
    documents: usize,
    words: u64,
}

impl Catalog {
    pub(super) fn load(kv: &Kv) -> Result<Self> {
        let mut catalog = Self { meta: kv.get(META, 0u64)?.unwrap_or_default(), ..Self::default() };
        kv.for_each(CARDS, |page, cards| {
            for (id, card) in (page as u32 * CARDS_A_PAGE as u32..).zip(cards) {
                catalog.set_card(DocId(id), card);
            }
            Ok(())
        })?;
        kv.for_each(GRANULES, |id, granule| {
            catalog.set_granule(GranuleId(id as u32), Some(granule));
            Ok(())
        })?;
        Ok(catalog)
    }

    pub(super) fn set_card(&mut self, id: DocId, card: Option<Card>) {
        if self.cards.len() <= id.index() {
            self.cards.resize(id.index() + 1, None);
        }
        if let Some(old) = std::mem::replace(&mut self.cards[id.index()], card) {
            self.documents -= 1;
            self.words -= u64::from(old.length);
        }
        if let Some(new) = card {
            self.documents += 1;
            self.words += u64::from(new.length);
        }
    }

    pub(super) fn set_granule(&mut self, id: GranuleId, granule: Option<Granule>) {
        if let Some(old) = self.granules.remove(&id) {
            self.edges.remove(&(old.parent, id));
        }
        if let Some(new) = granule {
            if id != GranuleId::ROOT {
                self.edges.insert((new.parent, id));
            }
            self.granules.insert(id, new);
        }
    }

    pub fn card(&self, id: DocId) -> Option<&Card> {
        self.cards.get(id.index())?.as_ref()
    }

    /// Every document, in order of id.
    pub fn cards(&self) -> impl DoubleEndedIterator<Item = (DocId, &Card)> {
        self.cards
            .iter()
            .enumerate()
            .filter_map(|(id, card)| Some((DocId(id as u32), card.as_ref()?)))
    }

    pub fn documents(&self) -> usize {
        self.documents
    }

    pub fn mean_length(&self) -> f32 {
        self.words.max(1) as f32 / self.documents.max(1) as f32
    }

    /// A live granule. An empty store may have no record of its root.
    pub fn granule(&self, id: GranuleId) -> Option<&Granule> {
        self.granules.get(&id)
    }

    /// Every live granule but the root, grouped by parent.
    pub fn granules(&self) -> impl Iterator<Item = (GranuleId, &Granule)> {
        self.edges.iter().map(|(_, id)| (*id, &self.granules[id]))
    }

    /// A copy of every granule, the root included, in order of id.
    pub fn whole_tree(&self) -> Vec<(GranuleId, Granule)> {
        let mut all: Vec<_> =
            self.granules.iter().map(|(id, granule)| (*id, granule.clone())).collect();
        all.sort_unstable_by_key(|(id, _)| *id);
        all
    }

    pub fn children(&self, parent: GranuleId) -> impl Iterator<Item = (GranuleId, &Granule)> {
        self.edges
            .range((parent, GranuleId(0))..=(parent, GranuleId(u32::MAX)))
            .map(|(_, id)| (*id, &self.granules[id]))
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

    /// A quick test of whether a granule is `top` or below it.
    pub fn branch(&self, top: GranuleId) -> impl Fn(GranuleId) -> bool + use<> {
        let (mut inside, mut open) =
            (Vec::new(), Vec::from_iter((top != GranuleId::ROOT).then_some(top)));
        while let Some(id) = open.pop() {
            inside.resize(inside.len().max(id.index() + 1), false);
            if !std::mem::replace(&mut inside[id.index()], true) {
                open.extend(self.children(id).map(|(child, _)| child));
            }
        }
        move |id| top == GranuleId::ROOT || inside.get(id.index()) == Some(&true)
    }

    /// The documents at or below a granule, in order of id.
    pub fn members(&self, top: GranuleId) -> impl DoubleEndedIterator<Item = (DocId, &Card)> {
        let inside = self.branch(top);
        self.cards().filter(move |(_, card)| inside(card.place.granule))
    }
}
