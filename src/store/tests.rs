//! A real store against a plain model of it, through enough commits to merge its runs.

use std::{collections::BTreeMap, path::Path};

use itertools::Itertools;
use proptest::{prelude::*, test_runner::RngSeed};

use super::{keys::POSTINGS, *};
use crate::document::{DocId, Document, Time};

const DOCUMENTS: u32 = 3000;
/// Word 0 is in every document, so its list outgrows a chunk.
const TERMS: u32 = 1500;
const FILES: u32 = 5;

#[derive(Clone, Default)]
struct Model(BTreeMap<DocId, (DocMeta, String)>);

fn open(dir: &Path) -> Store {
    Store::open(dir, dir, 1).unwrap()
}

fn word(number: u32) -> String {
    number.to_string()
}

fn text(random: &mut fastrand::Rng) -> String {
    (0..6).map(|_| random.u32(..TERMS)).chain([0]).map(word).join(" ")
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
                _ => self.write(id, doc, text(random), batch),
            }
        }
    }

    fn write(&mut self, id: DocId, doc: DocMeta, text: String, batch: &mut Batch) {
        let document = Document { text, ..Document::default() };
        let (identity, fingerprint) = (Identity::of(&document), Default::default());
        let terms = Terms { identity, fingerprint, counts: Vec::new(), cuts: Vec::new() };
        batch.put_text(id, PackedText::new(&document), &terms, None).unwrap();
        batch.put_doc(id, doc);
        self.0.insert(id, (doc, document.text));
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
        for (id, (_, text)) in self.0.iter().step_by(50) {
            assert_eq!(snapshot.text(*id).unwrap().text().unwrap(), *text);
        }
    }

    fn assert_index(&self, snapshot: &Snapshot) {
        let postings = self.0.iter().flat_map(|(id, (_, text))| {
            text.split(' ').counts().into_iter().map(|(word, count)| (word, (*id, count)))
        });
        let lists = postings.into_group_map();
        let some = Vec::from_iter((0..DOCUMENTS).step_by(7).map(DocId));
        for (word, within) in (0..=TERMS).map(word).cartesian_product([None, Some(&some[..])]) {
            let mut found = Vec::new();
            if let Some(term) = snapshot.word(&word).unwrap() {
                snapshot
                    .for_each_posting(&(term..=term), within, |id, all| {
                        found.push((id, all.count()))
                    })
                    .unwrap();
            }
            let mut wanted = lists.get(&*word).cloned().unwrap_or_default();
            wanted.retain(|(id, _)| within.is_none_or(|ids| ids.contains(id)));
            assert_eq!(found, wanted, "word {word}");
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
            store.commit(sealed, |_| Ok(Vec::new()), || ()).unwrap();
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
