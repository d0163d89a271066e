//! Drives a tree as the writer does, and checks the stored copy at every look.

mod corrections;
mod model;
mod operations;
mod stored;

use std::{collections::BTreeMap, sync::Arc};

use super::*;
use crate::{
    document::DAY,
    vector::{Vector, Vocabulary},
};

/// A report: terms of its story, of its subject, and its own. Reports of one story have a cosine of
/// about 0.45, and of one subject about 0.02.
fn report(subject: u32, story: u32, serial: u32) -> Vector {
    let mut random = fastrand::Rng::with_seed(u64::from(subject << 24 | story << 16 | serial));
    let mut terms = BTreeMap::new();
    for (count, first, size, weight) in [
        (8, 10_000 + (subject * 100 + story) * 10, 10, 1.0),
        (6, subject * 30, 30, 0.4),
        (4, 100_000, 50_000, 1.0),
    ] {
        terms.extend((0..count).map(|_| (first + random.u32(..size), weight)));
    }
    terms.into_iter().collect()
}

/// Equal weights on these terms.
fn flat(terms: impl IntoIterator<Item = u32>) -> Vector {
    terms.into_iter().map(|term| (term, 1.0)).collect()
}

struct Rig {
    tree: Tree,
    scratch: Scratch,
    documents: BTreeMap<DocId, (Option<i64>, Vector)>,
    granules: BTreeMap<GranuleId, Granule>,
    places: BTreeMap<DocId, Place>,
    retired: BTreeMap<GranuleId, Vec<GranuleId>>,
    log: Vec<Operation>,
    state: State,
    stored: stored::Stored,
    last: u32,
}

impl Rig {
    fn new() -> Self {
        Self::with(Params::default())
    }

    fn with(params: Params) -> Self {
        Self {
            tree: Tree::new(params),
            scratch: Scratch::default(),
            documents: BTreeMap::new(),
            granules: BTreeMap::new(),
            places: BTreeMap::new(),
            retired: BTreeMap::new(),
            log: Vec::new(),
            state: State::default(),
            stored: Default::default(),
            last: 0,
        }
    }

    fn add_on(&mut self, day: Option<i64>, vector: Vector) -> DocId {
        self.last += 1;
        let (id, time) = (DocId(self.last), day.map(|day| day * DAY));
        self.documents.insert(id, (time, vector.clone()));
        self.tree.insert(&mut self.scratch, id, time, vector);
        id
    }

    fn add(&mut self, vector: Vector) -> DocId {
        self.add_on(None, vector)
    }

    fn story(&mut self, subject: u32, story: u32, reports: u32) -> Vec<DocId> {
        (0..reports).map(|_| self.add(report(subject, story, self.last))).collect()
    }

    fn reprint(&mut self, original: DocId) -> DocId {
        self.last += 1;
        self.documents.insert(DocId(self.last), self.documents[&original].clone());
        self.tree.insert_reprint(
            DocId(self.last),
            self.documents[&original].0,
            original,
            &Former::default(),
        );
        DocId(self.last)
    }

    fn remove(&mut self, doc: DocId) -> Option<DocId> {
        self.documents.remove(&doc);
        self.places.remove(&doc);
        self.tree.remove(doc)
    }

    fn edit(&mut self, doc: DocId, vector: Vector) {
        let former = self.tree.former(doc).unwrap();
        self.remove(doc);
        self.documents.insert(doc, (None, vector.clone()));
        self.tree.reinsert(&mut self.scratch, doc, None, vector, &former);
    }

    fn settle(&mut self) {
        assert!(self.tree.settle(&mut self.scratch));
        self.commit();
    }

    /// Gives the documents new vectors, as a drift in frequencies would, and settles.
    fn reweigh(&mut self, vectors: impl IntoIterator<Item = (DocId, Vector)>) {
        vectors
            .into_iter()
            .for_each(|(doc, vector)| self.documents.get_mut(&doc).unwrap().1 = vector);
        self.tree.reweigh(
            &mut self.scratch,
            self.documents.iter().map(|(&doc, entry)| (doc, entry.1.clone())),
        );
        self.settle();
    }

    fn correct(&mut self, correction: Correction) -> Operation {
        self.tree.correct(&mut Default::default(), correction).unwrap();
        self.commit();
        self.log.iter().rfind(|operation| operation.op.is_correction()).unwrap().clone()
    }

    fn undo(&mut self, operation: &Operation) {
        self.tree.undo(&mut self.scratch, 0, operation, &Since::default()).unwrap();
        self.commit();
    }

    fn commit(&mut self) {
        let Changes { retired, log, .. } =
            self.tree.take_changes(&mut self.scratch, &Vocabulary::default());
        self.state = self.tree.save(&mut self.stored);
        let nodes = self.stored.nodes.iter();
        self.granules = nodes.map(|(id, node)| (GranuleId(*id), node.record.clone())).collect();
        self.places = self.stored.docs.iter().map(|(id, doc)| (DocId(*id), doc.place)).collect();
        self.retired.extend(retired);
        for id in self.granules.keys() {
            let undone = log.iter().any(|operation| operation.op == Op::Undo);
            assert!(self.retired.remove(id).is_none() || undone, "{id} was reused");
        }
        self.log.extend(log);

        assert_eq!(self.state.count(|_| true), self.granules.len() - 1);
        assert!(self.places.keys().eq(self.documents.keys()));
        let places: Vec<_> =
            self.places.iter().map(|(&id, &place)| (id, self.documents[&id].0, place)).collect();
        assert_eq!(check(&Vec::from_iter(self.granules.clone()), &places), [""; 0]);
        for id in (0..=self.state.last_id).map(GranuleId) {
            let mut heirs =
                std::iter::successors(Some(id), |id| Some(self.retired.get(id)?[0])).take(1000);
            assert!(heirs.any(|heir| self.granules.contains_key(&heir)), "{id} leads nowhere");
        }
    }

    fn restart(&mut self) {
        self.commit();
        self.tree = Tree::open(self.tree.params, self.state.clone(), Arc::new(self.stored.clone()));
        self.scratch = Scratch::default();
    }

    /// A document's granules, from the one that holds it up to the top level.
    fn path(&self, doc: DocId) -> impl Iterator<Item = GranuleId> {
        std::iter::successors(Some(self.places[&doc].granule), |id| Some(self.granules[id].parent))
            .take_while(|&id| id != ROOT)
    }

    fn topic(&self, doc: DocId) -> Option<GranuleId> {
        self.path(doc).find(|id| self.granules[id].kind.is_topic())
    }

    fn event(&self, doc: DocId) -> Option<GranuleId> {
        self.path(doc).find(|id| self.granules[id].kind.is_event())
    }

    fn theme(&self, doc: DocId) -> Option<GranuleId> {
        self.path(doc).last()
    }

    /// The one granule at a level that all these documents are in.
    fn shared(
        &self,
        documents: &[DocId],
        level: fn(&Self, DocId) -> Option<GranuleId>,
    ) -> GranuleId {
        assert!(documents.iter().all(|&doc| level(self, doc) == level(self, documents[0])));
        level(self, documents[0]).unwrap()
    }

    fn logged(&self, op: Op, granule: GranuleId) -> bool {
        self.log.iter().any(|operation| (operation.op, operation.granule) == (op, granule))
    }
}
