//! The few moves from which every operation is made.

use super::{Doc, Granule, Kind, Node, ROOT, Span, Tree};
use crate::document::{DocId, GranuleId};

/// A granule, or a document that stands alone at the level in question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Group {
    Granule(GranuleId),
    Lone(DocId),
}

fn enlist<T: Ord>(sorted: &mut Vec<T>, item: T) {
    if let Err(at) = sorted.binary_search(&item) {
        sorted.insert(at, item);
    }
}

fn delist<T: Ord>(sorted: &mut Vec<T>, item: T) {
    if let Ok(at) = sorted.binary_search(&item) {
        sorted.remove(at);
    }
}

impl Tree {
    /// A live granule.
    pub fn granule(&self, id: GranuleId) -> Option<&Granule> {
        self.nodes.get(id).map(|node| &node.record)
    }

    pub(super) fn kind(&self, id: GranuleId) -> Kind {
        self.nodes[id].record.kind
    }

    pub(super) fn parent(&self, id: GranuleId) -> GranuleId {
        self.nodes[id].record.parent
    }

    /// A granule and those above it, ending with the root.
    pub(super) fn lineage(&self, id: GranuleId) -> impl Iterator<Item = GranuleId> {
        std::iter::successors(Some(id), |&id| (id != ROOT).then(|| self.parent(id)))
    }

    pub(super) fn is_within(&self, id: GranuleId, ancestor: GranuleId) -> bool {
        self.lineage(id).any(|above| above == ancestor)
    }

    /// The topic at or above a granule; the root for a theme.
    pub(super) fn topic_at(&self, id: GranuleId) -> GranuleId {
        match self.kind(id) {
            Kind::Theme => ROOT,
            Kind::Event => self.parent(id),
            Kind::Topic | Kind::TopicEvent => id,
        }
    }

    pub(super) fn members<'a>(&'a self, group: &'a Group) -> &'a [DocId] {
        match group {
            Group::Granule(id) => &self.nodes[*id].documents,
            Group::Lone(doc) => std::slice::from_ref(doc),
        }
    }

    /// The originals that a granule holds directly.
    pub(super) fn held_by(&self, id: GranuleId) -> impl Iterator<Item = DocId> {
        let documents = self.nodes[id].documents.iter().copied();
        documents.filter(move |&doc| self.docs[doc].place.granule == id)
    }

    /// In order of id.
    pub fn reprints_of(&self, doc: DocId) -> impl Iterator<Item = DocId> {
        let any = self.docs.get(doc).filter(|doc| doc.reprints > 0);
        any.into_iter().flat_map(move |_| &self.reprints[doc]).copied()
    }

    /// An original and its reprints, counted.
    pub(super) fn copies(&self, doc: DocId) -> u32 {
        1 + self.docs[doc].reprints
    }

    /// When an original and its reprints were published.
    pub(super) fn span_of(&self, doc: DocId) -> Option<Span> {
        let times = self.reprints_of(doc).chain([doc]).filter_map(|copy| self.docs[copy].time);
        Span::covering(times.map(Span::at))
    }

    /// Every granule, in order of id. Only work on the whole tree asks.
    pub(super) fn all_granules(&self) -> Vec<GranuleId> {
        let (mut all, mut done) = (vec![ROOT], 0);
        while let Some(&id) = all.get(done) {
            all.extend(&self.nodes[id].children);
            done += 1;
        }
        all.sort_unstable();
        all
    }

    /// Every document that is no reprint, in order of id.
    pub fn originals(&self) -> Vec<DocId> {
        let holders = self.all_granules().into_iter().filter(|&id| self.kind(id) != Kind::Event);
        let mut all = Vec::from_iter(holders.flat_map(|id| &self.nodes[id].documents).copied());
        all.sort_unstable();
        all
    }

    /// Where a document is.
    pub fn place(&self, doc: DocId) -> Option<super::Place> {
        let own = self.docs.get(doc)?.place;
        let granule = self.docs[own.duplicate_of.unwrap_or(doc)].place.granule;
        Some(super::Place { granule, ..own })
    }

    pub(super) fn adopt(&mut self, parent: GranuleId, child: GranuleId, kind: Kind) {
        let node = &mut self.nodes[parent];
        enlist(&mut node.children, child);
        if kind == Kind::Theme {
            enlist(&mut node.themes, child);
        }
    }

    fn disown(&mut self, parent: GranuleId, child: GranuleId) {
        let node = &mut self.nodes[parent];
        delist(&mut node.children, child);
        delist(&mut node.themes, child);
    }

    /// Makes an empty granule, which is pruned unless it is filled.
    pub(super) fn create(&mut self, parent: GranuleId, kind: Kind) -> GranuleId {
        self.state.last_id += 1;
        let id = GranuleId(self.state.last_id);
        self.install(id, Granule { parent, kind, ..Granule::default() });
        id
    }

    pub(super) fn install(&mut self, id: GranuleId, record: Granule) {
        self.adopt(record.parent, id, record.kind);
        self.state.unsettled.insert(record.parent);
        self.nodes.insert(id, Node::new(record));
        self.shrunk.insert(id);
        self.touch(id);
    }

    /// Ends a granule, handing whatever it still holds to its heir.
    pub(super) fn retire(&mut self, id: GranuleId, heir: GranuleId) {
        for child in self.nodes[id].children.clone() {
            self.move_granule(child, heir);
        }
        for doc in self.nodes[id].documents.clone() {
            self.move_document(doc, heir);
        }
        let parent = self.parent(id);
        self.disown(parent, id);
        self.pending.ended.insert(id, self.kind(id));
        let counted = self.nodes.remove(id).and_then(|node| node.counted_as);
        self.state.recount(counted, None);
        self.state.named.remove(&id);
        self.profiles.remove(id);
        self.shrunk.insert(parent);
        self.pending.retired.push((id, vec![heir]));
    }

    /// Ends a granule and all below it, but for those that a person wants, which go to the heir.
    pub(super) fn retire_branch(&mut self, id: GranuleId, heir: GranuleId) {
        for child in self.nodes[id].children.clone() {
            if !self.constraints().is_kept(child) {
                self.retire_branch(child, heir);
            }
        }
        self.retire(id, heir);
    }

    /// Puts a new original in a granule.
    pub(super) fn attach(&mut self, doc: DocId, to: GranuleId) {
        self.list(doc, to);
        self.transfer(None, Some(to), self.copies(doc), 1);
    }

    pub(super) fn detach(&mut self, doc: DocId) {
        let from = self.unlist(doc);
        self.transfer(Some(from), None, self.copies(doc), 1);
    }

    pub(super) fn move_document(&mut self, doc: DocId, to: GranuleId) {
        if self.docs[doc].place.granule != to {
            let from = self.unlist(doc);
            self.list(doc, to);
            self.transfer(Some(from), Some(to), self.copies(doc), 1);
        }
    }

    /// Moves a granule with all that it holds. A topic of one event that is put in a topic becomes
    /// an event, and the other way round.
    pub(super) fn move_granule(&mut self, id: GranuleId, to: GranuleId) {
        let Granule { parent: from, size, distinct, kind, .. } = self.nodes[id].record;
        if from == to {
            return;
        }
        let documents = if kind.is_event() { self.nodes[id].documents.clone() } else { Vec::new() };
        documents.iter().for_each(|&doc| _ = self.unlist(doc));
        self.disown(from, id);
        self.adopt(to, id, kind);
        self.nodes[id].record.parent = to;
        if kind.is_event() && self.kind(to) == Kind::Theme {
            self.nodes[id].record.kind = Kind::TopicEvent;
        } else if kind.is_event() {
            self.nodes[id].record.kind = Kind::Event;
            self.set_kind(to, Kind::Topic);
        }
        documents.iter().for_each(|&doc| self.list(doc, id));
        self.touch(id);
        self.state.unsettled.insert(to);
        self.transfer(Some(from), Some(to), size, distinct);
    }

    pub(super) fn move_group(&mut self, group: Group, to: GranuleId) {
        match group {
            Group::Granule(id) => self.move_granule(id, to),
            Group::Lone(doc) => self.move_document(doc, to),
        }
    }

    pub(super) fn set_kind(&mut self, id: GranuleId, kind: Kind) {
        self.nodes[id].record.kind = kind;
        self.touch(id);
    }

    pub(super) fn list(&mut self, doc: DocId, granule: GranuleId) {
        let topic = self.topic_at(granule);
        let entry = &mut self.docs[doc];
        (entry.place.granule, entry.topic) = (granule, topic);
        let span = self.span_of(doc);
        self.nodes[granule].hold(span);
        enlist(&mut self.nodes[granule].documents, doc);
        if topic != ROOT {
            enlist(&mut self.nodes[topic].documents, doc);
        }
    }

    fn unlist(&mut self, doc: DocId) -> GranuleId {
        let Doc { place, topic, .. } = self.docs[doc];
        let span = self.span_of(doc);
        self.nodes[place.granule].release(span);
        // A move to a granule below changes none of its counts, but may narrow what it holds itself.
        self.touch(place.granule);
        delist(&mut self.nodes[place.granule].documents, doc);
        if topic != ROOT {
            delist(&mut self.nodes[topic].documents, doc);
        }
        place.granule
    }

    /// Counts documents out of one branch and into another, as far up as the branches differ.
    pub(super) fn transfer(
        &mut self,
        from: Option<GranuleId>,
        to: Option<GranuleId>,
        size: u32,
        distinct: u32,
    ) {
        let fork = from
            .zip(to)
            .and_then(|(from, to)| self.lineage(from).find(|&id| self.is_within(to, id)));
        for (mut next, sign) in [(from, -1), (to, 1)] {
            while let Some(id) = next.filter(|_| next != fork) {
                let record = &mut self.nodes[id].record;
                record.size = record.size.wrapping_add_signed(sign * size as i32);
                record.distinct = record.distinct.wrapping_add_signed(sign * distinct as i32);
                record.unexamined = record.unexamined.saturating_add(distinct);
                record.undescribed = record.undescribed.saturating_add(distinct);
                next = (id != ROOT).then_some(record.parent);
                self.touch(id);
                self.state.unsettled.insert(id);
                if sign < 0 {
                    self.shrunk.insert(id);
                    self.nodes[id].has_lost = true;
                }
            }
        }
    }

    pub(super) fn touch(&mut self, id: GranuleId) {
        if !std::mem::replace(&mut self.nodes[id].touched, true) {
            self.pending.touched.push(id);
        }
    }
}
