//! A real store against a plain model of it, through enough commits to merge its runs.

use std::{collections::BTreeMap, path::Path};

use itertools::Itertools;
use proptest::{prelude::*, test_runner::RngSeed};

use super::{keys::POSTINGS, *};
use crate::{
    document::{DocId, Document, Time},
    vector::{Count, Counts, TermId},
};

const DOCUMENTS: u32 = 3000;
/// Term 0 is in every document, so its list outgrows a chunk. The others are spread wide apart.
const TERMS: u32 = 1500;
const FILES: u32 = 5;

#[derive(Clone, Default)]
struct Model(BTreeMap<DocId, (DocMeta, Counts)>);

fn open(dir: &Path) -> Store {
    Store::open(dir, dir, 1).unwrap()
}

fn counts(random: &mut fastrand::Rng) -> Counts {
    let terms: Vec<TermId> = (0..6).map(|_| random.u32(..TERMS).pow(2)).chain([0]).collect();
    let count = |term| Count { term, lead: 0, body: 1 << random.u32(..10), title: random.u32(..2) };
    terms.into_iter().unique().map(count).collect()
}

impl Model {
    /// Adds, edits, moves and removes documents.
    fn change(&mut self, batch: &mut Batch, random: &mut fastrand::Rng) {
        batch.meta.last_document = DOCUMENTS;
        for id in random.choose_multiple(1..=DOCUMENTS, 500).into_iter().map(DocId) {
            let time = Time { seconds: random.i64(-99_999..99_999), offset: random.i32(-9..9) };
            let (file, time) = (Some(random.u32(..FILES)), random.bool().then_some(time));
            let doc = DocMeta { file, time, length: random.u32(..99), ..DocMeta::default() };
            match (self.0.get_mut(&id), random.u8(..4)) {
                (Some(_), 0) => {
                    self.0.remove(&id);
                    batch.delete_document(id).unwrap();
                }
                (Some((old, _)), 1 | 2) => {
                    *old = doc;
                    batch.put_doc(id, doc);
                }
                _ => self.write(id, doc, counts(random), batch),
            }
        }
    }

    fn write(&mut self, id: DocId, doc: DocMeta, counts: Counts, batch: &mut Batch) {
        let document = Document { text: counts.length().to_string(), ..Document::default() };
        let (identity, fingerprint) = (Identity::of(&document), Default::default());
        let terms = Terms { identity, fingerprint, counts: counts.to_bytes() };
        batch.put_text(id, &PackedText::new(&document), &terms, counts.clone()).unwrap();
        batch.put_doc(id, doc);
        self.0.insert(id, (doc, counts));
    }

    fn assert_documents(&self, snapshot: &Snapshot) {
        let docs = || self.0.iter().map(|(id, (doc, _))| (*id, doc));
        assert!(snapshot.docs().eq(docs()) && snapshot.docs_backwards().eq(docs().rev()));
        assert_eq!(snapshot.document_count(), self.0.len());
        let (dated, undated): (Vec<_>, Vec<_>) = docs().partition(|(_, doc)| doc.time.is_some());
        assert!(snapshot.undated_docs().eq(undated.into_iter().rev()));
        let early = dated.into_iter().filter(|(_, doc)| doc.seconds() <= Some(5000));
        let newest_first = early.sorted_by_key(|(id, doc)| (doc.seconds(), *id)).rev();
        assert!(snapshot.published_until(5000).eq(newest_first));
        for file in 0..FILES {
            let held = docs().filter(|(_, doc)| doc.file == Some(file)).map(|(id, _)| id.0);
            assert!(snapshot.linked(Link::Contents(file)).eq(held));
        }
        for (id, (_, counts)) in self.0.iter().step_by(50) {
            assert_eq!(snapshot.text(*id).unwrap().text().unwrap(), counts.length().to_string());
        }
    }

    fn assert_index(&self, snapshot: &Snapshot) {
        let postings = self.0.iter().flat_map(|(id, (_, counts))| {
            counts.iter().map(|count| (count.term, (*id, frequency(&count))))
        });
        let lists = postings.into_group_map();
        // Terms that no document has lie between the others, and after the last.
        for term in (0..=TERMS).flat_map(|nth| [nth.pow(2), nth.pow(2) + 2]) {
            let mut found = Vec::new();
            snapshot.for_each_posting_of(vec![term], |_, posting| found.push(posting)).unwrap();
            assert_eq!(found, lists.get(&term).cloned().unwrap_or_default(), "term {term}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_snapshot_says_the_same_through_later_commits_and_merges(seed: u64, commits in 31..40u64) {
        let (dir, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        let (mut store, mut model) = (open(dir.path()), Model::default());
        let mut early = None;
        for commit in 1..=commits {
            let mut batch = Batch::new(store.read().unwrap());
            model.change(&mut batch, &mut random);
            let sealed = batch.seal().unwrap();
            batch.follow(&sealed, &store.read().unwrap());
            model.assert_documents(&batch.base);
            store.commit(sealed, || ()).unwrap();
            store.tidy().unwrap();
            model.assert_documents(&store.read().unwrap());
            if commit == 10 {
                drop((batch, store));
                store = open(dir.path());
                early = Some((model.clone(), store.read().unwrap().reload().unwrap()));
            }
        }
        for (model, snapshot) in [(model, store.read().unwrap().reload().unwrap()), early.unwrap()] {
            snapshot.verify().unwrap();
            model.assert_documents(&snapshot);
            model.assert_index(&snapshot);
        }
        let runs = store.read().unwrap().runs.records()[POSTINGS.nth].len();
        prop_assert!((runs as u64) < commits - 15, "the index has {runs} runs");
    }
}
