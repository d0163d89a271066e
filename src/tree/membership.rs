//! Documents arriving, leaving, and coming back after an edit or an absence.

use super::{Doc, Kind, Place, ROOT, Scratch, Span, Tree, precedence};
use crate::{
    document::{DocId, GranuleId},
    tuning::STILL_ALIKE,
    vector::Vector,
};

/// Where a document was, and what a person had decided about it.
#[derive(Clone, Debug, Default)]
pub struct Former {
    /// For a reprint, the pin is its original's.
    pub place: Place,
    /// From the granule that held it up to the top level.
    pub path: Vec<GranuleId>,
    /// Whether a person had put it, or a granule above it, there.
    pub fixed: bool,
    /// Empty where the text is known to be the same.
    pub vector: Vector,
}

impl Tree {
    /// Files a distinct text. One with an empty vector is held by the root.
    pub fn insert(&mut self, scratch: &mut Scratch, id: DocId, time: Option<i64>, vector: Vector) {
        self.reinsert(scratch, id, time, vector, &Former::default());
        self.count_arrival(scratch);
    }

    /// Puts a distinct text back where it was, unless it is free to move and has changed too much.
    /// Nothing settles meanwhile, so granules that an edit has emptied are still there.
    pub fn reinsert(
        &mut self,
        scratch: &mut Scratch,
        id: DocId,
        time: Option<i64>,
        vector: Vector,
        former: &Former,
    ) {
        let alike = former.vector.is_empty() || former.vector.dot(&vector) >= STILL_ALIKE;
        self.admit(id, time, Place { unfolded: former.place.unfolded, ..Place::default() });
        self.set_vector(id, vector);
        let live = |id: &GranuleId| self.nodes.get(*id).is_some();
        let home = former.path.iter().copied().find(live).unwrap_or(ROOT);
        let follows = former.place.follows.filter(|pinned| {
            self.state.pinned.contains(pinned) || self.vacated.contains_key(pinned)
        });
        if former.place.pinned {
            self.attach(id, home);
            self.set_pinned(id, true);
        } else if self.constraints().is_fixed(home)
            || alike && (self.kind(home) != Kind::Theme || follows.is_some())
        {
            self.docs[id].place.follows = follows;
            self.attach(id, home);
        } else {
            self.file(scratch, id);
        }
        self.post(id);
    }

    /// Gives an original a new vector, and files it afresh if it is free to move.
    pub fn revise(&mut self, scratch: &mut Scratch, id: DocId, vector: Vector) {
        let free = self.constraints().is_free(id);
        self.set_vector(id, vector);
        if free {
            self.move_document(id, ROOT);
            self.detach(id);
            self.file(scratch, id);
            self.group_reprints(id);
        }
        self.post(id);
    }

    /// Files a near-copy of a document that is in the tree. It goes wherever that goes, and counts
    /// only in sizes.
    pub fn insert_reprint(
        &mut self,
        id: DocId,
        time: Option<i64>,
        original: DocId,
        former: &Former,
    ) {
        let original = self.docs[original].place.duplicate_of.unwrap_or(original);
        let place = Place { duplicate_of: Some(original), ..Place::default() };
        self.admit(id, time, place);
        self.list_reprint(id, original);
        self.transfer(None, Some(self.docs[original].place.granule), 1, 0);
        if former.place.pinned && former.place.duplicate_of.is_none() {
            self.set_pinned(original, true);
        }
        self.group_reprints(original);
    }

    fn admit(&mut self, id: DocId, time: Option<i64>, place: Place) {
        self.remove(id);
        self.enter(id, time, place);
    }

    pub(super) fn enter(&mut self, id: DocId, time: Option<i64>, place: Place) {
        self.clock.shift(id, time.filter(|_| place.duplicate_of.is_none()), 1);
        self.state.last_document = self.state.last_document.max(id);
        self.docs.insert(id, Doc { time, place, ..Doc::default() });
    }

    pub(super) fn set_vector(&mut self, id: DocId, vector: Vector) {
        self.vectors.insert(id, vector.at(self.docs[id].time));
    }

    pub(super) fn list_reprint(&mut self, id: DocId, original: DocId) {
        let (time, granule) = (self.docs[id].time, self.docs[original].place.granule);
        self.reprints.entry(original).get_or_insert_default().insert(id);
        self.docs[original].reprints += 1;
        self.nodes[granule].hold(time.map(Span::at));
    }

    /// A document's place now, to bring it back to.
    pub fn former(&self, id: DocId) -> Option<Former> {
        let own = self.docs.get(id)?.place;
        let original = own.duplicate_of.unwrap_or(id);
        let (place, vector) = (&self.docs[original].place, &self.vectors[original]);
        Some(Former {
            place: Place { duplicate_of: own.duplicate_of, unfolded: own.unfolded, ..*place },
            path: self.lineage(place.granule).filter(|id| *id != ROOT).collect(),
            fixed: place.pinned || self.constraints().is_fixed(place.granule),
            vector: vector.clone(),
        })
    }

    /// Keeps the granule that a person moved an absent document to, or stops doing so.
    pub fn await_return(&mut self, former: &Former, awaited: bool) {
        let id = former.place.granule;
        if let Some(node) = self.nodes.get_mut(id).filter(|_| former.place.pinned && id != ROOT) {
            node.record.awaited =
                node.record.awaited.saturating_add_signed(if awaited { 1 } else { -1 });
            self.shrunk.insert(id);
            self.touch(id);
        }
    }

    /// Removes a document. If it had reprints, returns the one that takes over its vector and place.
    pub fn remove(&mut self, id: DocId) -> Option<DocId> {
        self.hand_down(id, None)
    }

    /// The same with a choice of heir, which is otherwise the reprint that was published first.
    pub(super) fn hand_down(&mut self, id: DocId, heir: Option<DocId>) -> Option<DocId> {
        let Doc { place, time, .. } = *self.docs.get(id)?;
        if let Some(original) = place.duplicate_of {
            self.take_reprint(original, id, time);
            self.docs.remove(id);
            self.transfer(Some(self.docs[original].place.granule), None, 1, 0);
            return None;
        }
        self.clock.shift(id, time, -1);
        self.detach(id);
        for above in Vec::from_iter(self.lineage(place.granule)) {
            let record = &mut self.nodes[above].record;
            let typical = record.all_exemplars().any(|doc| *doc == id);
            record.edition += u32::from(typical);
        }
        for holder in [place.granule, self.docs[id].topic] {
            // A theme is described again only if this was among its typical documents.
            if self.kind(holder) != Kind::Theme {
                self.outdate(holder);
            }
        }
        let (removed, vector) = (self.docs.remove(id)?, self.vectors.remove(id)?);
        if self.state.pinned.remove(&id) {
            self.vacated.insert(id, place.granule);
        }
        let mut rest = (removed.reprints > 0).then(|| self.reprints.remove(id))??;
        let first = || rest.iter().copied().min_by_key(|&copy| precedence(copy, self.time(copy)));
        let heir = heir.or_else(first)?;
        rest.remove(&heir);
        rest.iter().for_each(|&reprint| self.docs[reprint].place.duplicate_of = Some(heir));
        self.docs[heir] = Doc { time: self.time(heir), reprints: rest.len() as u32, ..removed };
        self.docs[heir].place.unfolded = false;
        if !rest.is_empty() {
            self.reprints.insert(heir, rest);
        }
        self.clock.shift(heir, self.time(heir), 1);
        self.set_vector(heir, vector);
        self.post(heir);
        self.attach(heir, place.granule);
        if place.pinned {
            self.state.pinned.insert(heir);
        }
        Some(heir)
    }

    fn take_reprint(&mut self, original: DocId, reprint: DocId, time: Option<i64>) {
        let (rest, granule) = (&mut self.reprints[original], self.docs[original].place.granule);
        rest.remove(&reprint);
        self.docs[original].reprints = rest.len() as u32;
        if rest.is_empty() {
            self.reprints.remove(original);
        }
        self.nodes[granule].release(time.map(Span::at));
    }
}
