//! The committed shape of the store, held in memory: every granule and every document's metadata.

use std::collections::BTreeSet;

use itertools::{Either, Itertools};
use rustc_hash::{FxHashMap, FxHashSet};

use super::records::{DocMeta, Meta, Page};
use crate::{
    document::{DocId, GranuleId},
    id_map::IdMap,
    tree::{Granule, Kind},
};

#[derive(Default)]
pub struct Catalog {
    pub meta: Meta,
    docs: IdMap<DocId, DocMeta>,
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
    undated: usize,
}

impl Catalog {
    pub(super) fn new(
        meta: Meta,
        docs: IdMap<DocId, DocMeta>,
        granules: FxHashMap<GranuleId, Option<Granule>>,
    ) -> Self {
        let mut catalog = Self { meta, docs, ..Self::default() };
        // Building a set at once is several times as fast as inserting.
        catalog.held = catalog.docs().map(|(id, doc)| (doc.place.granule, id)).collect();
        catalog.reprints =
            catalog.docs().filter_map(|(id, doc)| Some((doc.place.duplicate_of?, id))).collect();
        catalog.words = catalog.docs().map(|(_, doc)| u64::from(doc.length)).sum();
        catalog.undated = catalog.docs().filter(|(_, doc)| doc.time.is_none()).count();
        granules.into_iter().for_each(|(id, granule)| catalog.set_granule(id, granule));
        catalog
    }

    pub(super) fn apply(&mut self, page: Page) {
        page.docs.into_iter().for_each(|(id, doc)| self.set_doc(id, doc));
        page.granules.into_iter().for_each(|(id, granule)| self.set_granule(id, granule));
    }

    fn set_doc(&mut self, id: DocId, doc: Option<DocMeta>) {
        if let Some(old) = self.docs.set(id, doc) {
            self.held.remove(&(old.place.granule, id));
            if let Some(original) = old.place.duplicate_of {
                self.reprints.remove(&(original, id));
            }
            self.words -= u64::from(old.length);
            self.undated -= usize::from(old.time.is_none());
        }
        if let Some(new) = doc {
            self.held.insert((new.place.granule, id));
            self.reprints.extend(new.place.duplicate_of.map(|original| (original, id)));
            self.words += u64::from(new.length);
            self.undated += usize::from(new.time.is_none());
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

    pub fn doc(&self, id: DocId) -> Option<&DocMeta> {
        self.docs.get(id)
    }

    /// The commit that wrote a document's text; 0, which is no commit, if it has none.
    pub(super) fn commit_of(&self, id: DocId) -> u64 {
        self.doc(id).map_or(0, |doc| doc.commit)
    }

    /// Every document, in order of id.
    pub fn docs(&self) -> impl DoubleEndedIterator<Item = (DocId, &DocMeta)> {
        self.docs.iter()
    }

    pub fn document_count(&self) -> usize {
        self.docs.len()
    }

    /// The number of documents with no publication time.
    pub fn undated(&self) -> usize {
        self.undated
    }

    /// In order of id.
    pub fn reprints(&self, original: DocId) -> impl Iterator<Item = DocId> {
        paired(&self.reprints, original)
    }

    pub fn mean_length(&self) -> f32 {
        self.words.max(1) as f32 / self.document_count().max(1) as f32
    }

    /// A live granule. An empty store may have no record of its root.
    pub fn granule(&self, id: GranuleId) -> Option<&Granule> {
        self.granules.get(&id)
    }

    /// The granules that a person named, in no order.
    pub fn named(&self) -> impl Iterator<Item = (GranuleId, &str)> {
        self.granules.iter().filter_map(|(id, granule)| Some((*id, granule.name.as_deref()?)))
    }

    /// The number of granules of some kinds, without the root.
    pub fn granule_count(&self, wanted: impl Fn(Kind) -> bool) -> usize {
        self.kinds.iter().filter(|(kind, _)| wanted(**kind)).map(|(_, count)| count).sum()
    }

    /// Every granule, the root included, in order of id.
    pub fn granule_ids(&self) -> impl Iterator<Item = GranuleId> {
        self.granules.keys().copied().sorted_unstable()
    }

    pub fn whole_tree(&self) -> Vec<(GranuleId, Granule)> {
        self.granule_ids().map(|id| (id, self.granules[&id].clone())).collect()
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
    pub fn members(&self, top: GranuleId) -> impl DoubleEndedIterator<Item = (DocId, &DocMeta)> {
        if top == GranuleId::ROOT {
            return Either::Left(self.docs());
        }
        let ids = self.descent(top).flat_map(|id| paired(&self.held, id)).sorted_unstable();
        Either::Right(ids.filter_map(|id| Some((id, self.doc(id)?))))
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
