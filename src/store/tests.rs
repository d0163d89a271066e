//! A real store against a plain model of it, through enough commits to merge the index and shorten
//! the journal.

use std::{collections::BTreeMap, path::Path};

use itertools::Itertools;
use proptest::{prelude::*, test_runner::RngSeed};

use super::{keys::JOURNAL, *};
use crate::{
    document::{DocId, Document, GranuleId},
    tree::{Granule, Kind, Place},
    vector::{Count, Counts, TermId},
};

const DOCUMENTS: u32 = 3000;
/// Granules 1 to 3 are themes, and each of the rest is a topic in one of them.
const GRANULES: u32 = 12;
/// Term 0 is in every document, so its list outgrows a chunk. The others are spread wide apart.
const TERMS: u32 = 1500;

#[derive(Default)]
struct Model {
    documents: BTreeMap<DocId, (DocMeta, Counts)>,
    parents: BTreeMap<GranuleId, GranuleId>,
}

fn open(dir: &Path) -> Store {
    Store::open(dir, dir, 1).unwrap()
}

fn counts(random: &mut fastrand::Rng) -> Counts {
    let terms: Vec<TermId> = (0..6).map(|_| random.u32(..TERMS).pow(2)).chain([0]).collect();
    let count = |term| Count { term, lead: 0, body: 1 << random.u32(..10), title: random.u32(..2) };
    terms.into_iter().unique().map(count).collect()
}

impl Model {
    /// Adds, edits, moves and removes documents, and moves a topic.
    fn change(&mut self, batch: &mut Batch, random: &mut fastrand::Rng) {
        let moved = random.u32(4..GRANULES);
        for id in (1..GRANULES).map(GranuleId) {
            if id.0 == moved || !self.parents.contains_key(&id) {
                let (kind, parent) = match id.0 {
                    1..=3 => (Kind::Theme, GranuleId::ROOT),
                    _ => (Kind::Topic, GranuleId(random.u32(1..=3))),
                };
                self.parents.insert(id, parent);
                batch.put_granule(id, Granule { parent, kind, ..Granule::default() });
            }
        }
        (batch.meta.last_document, batch.meta.tree.last_id) = (DOCUMENTS, GRANULES);
        for id in random.choose_multiple(1..=DOCUMENTS, 500).into_iter().map(DocId) {
            let place = Place {
                granule: GranuleId(random.u32(..GRANULES)),
                duplicate_of: random.bool().then(|| DocId(random.u32(1..=4))),
                ..Place::default()
            };
            match (self.documents.get_mut(&id), random.u8(..4)) {
                (Some(_), 0) => {
                    self.documents.remove(&id);
                    batch.delete_document(id);
                }
                (Some((doc, _)), 1 | 2) => {
                    doc.place = place;
                    batch.put_doc(id, *doc);
                }
                _ => self.write(id, place, counts(random), batch),
            }
        }
    }

    fn write(&mut self, id: DocId, place: Place, counts: Counts, batch: &mut Batch) {
        let (document, commit) =
            (Document { text: "text".into(), ..Document::default() }, batch.meta.commit);
        let doc = DocMeta { place, length: 1, commit, ..DocMeta::default() };
        let terms = Terms {
            identity: Identity::of(&document),
            fingerprint: Default::default(),
            counts: counts.to_bytes(),
        };
        batch.put_doc(id, doc);
        batch.put_text(id, &PackedText::new(&document), &terms);
        batch.index(id, counts.clone());
        self.documents.insert(id, (doc, counts));
    }

    fn having(&self, wanted: impl Fn(Place) -> bool) -> Vec<DocId> {
        let found = self.documents.iter().filter(|(_, (doc, _))| wanted(doc.place));
        found.map(|(id, _)| *id).collect()
    }

    fn assert_catalog(&self, catalog: &Catalog) {
        assert!(catalog.docs().eq(self.documents.iter().map(|(id, (doc, _))| (*id, doc))));
        assert_eq!(catalog.document_count(), self.documents.len());
        assert_eq!(catalog.granule_count(Kind::is_topic), GRANULES as usize - 4);
        for top in (1..GRANULES).map(GranuleId) {
            let below = |place: Place| {
                place.granule == top || self.parents.get(&place.granule) == Some(&top)
            };
            assert_eq!(catalog.members(top).map(|(id, _)| id).collect_vec(), self.having(below));
        }
        for original in (1..=4).map(DocId) {
            let copies = self.having(|place| place.duplicate_of == Some(original));
            assert_eq!(catalog.reprints(original).collect_vec(), copies);
        }
    }

    fn assert_index(&self, snapshot: &Snapshot) {
        let postings = self.documents.iter().flat_map(|(id, (_, counts))| {
            counts.iter().map(|count| (count.term, (*id, frequency(&count))))
        });
        let lists = postings.into_group_map();
        // Terms that no document has lie between the others, and after the last.
        for term in (0..=TERMS).flat_map(|nth| [nth.pow(2), nth.pow(2) + 2]) {
            let mut found = Vec::new();
            snapshot.for_each_posting_of(vec![term], |_, posting| found.push(posting)).unwrap();
            found.sort_unstable();
            assert_eq!(found, lists.get(&term).cloned().unwrap_or_default(), "term {term}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn housekeeping_changes_nothing_that_the_store_says(seed: u64, commits in 30..40u64) {
        let (dir, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        let (mut store, mut model) = (open(dir.path()), Model::default());
        for commit in 1..=commits {
            let mut batch = store.begin().unwrap();
            model.change(&mut batch, &mut random);
            store.commit(batch, || ()).unwrap();
            store.tidy().unwrap();
            model.assert_catalog(&store.read().unwrap());
            if commit % 10 == 0 {
                drop(store);
                store = open(dir.path());
            }
        }
        let snapshot = store.read().unwrap();
        snapshot.verify().unwrap();
        model.assert_catalog(&snapshot.reload().unwrap());
        model.assert_index(&snapshot);
        let pages = store.kv.range(JOURNAL, 0..=u64::MAX).count();
        prop_assert!((pages as u64) < commits - 10, "the journal has {pages} pages");
        prop_assert!((snapshot.meta.segments.len() as u64) < commits - 10);
    }
}
