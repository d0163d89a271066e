//! Records that are sound in themselves, and wrong.

use crate::{
    cache::Sink,
    document::{DocId, GranuleId},
    store::{keys::*, testing::Sample, *},
    tree::Node,
    vector::{Usage, Vector},
};

const FIRST: DocId = DocId(1);

fn edit_node(batch: &mut Batch, edit: fn(&mut Node)) {
    let id = batch.doc(FIRST).unwrap().place.granule;
    let mut node = Box::new(batch.base.node(id).unwrap().clone());
    edit(&mut node);
    batch.store(id.0, Some(&node));
}

fn edit_doc(batch: &mut Batch, edit: fn(&mut DocMeta)) {
    let mut doc = batch.doc(FIRST).unwrap();
    edit(&mut doc);
    batch.put_doc(FIRST, doc);
}

#[test]
fn whatever_does_not_follow_from_the_documents_is_a_fault() {
    type Spoil = fn(&mut Batch);
    let cases: [(&str, Spoil); 14] = [
        ("does not list", |batch| edit_node(batch, |node| _ = node.documents.pop())),
        ("does not list", |batch| edit_node(batch, |node| node.children.push(GranuleId(9999)))),
        ("wrong time span", |batch| edit_node(batch, |node| node.held = None)),
        ("names a story", |batch| edit_doc(batch, |doc| doc.topic = GranuleId(9999))),
        ("reprints table", |batch| edit_doc(batch, |doc| doc.reprints += 1)),
        ("about its documents", |batch| batch.meta.counts.words += 1),
        ("about its granules", |batch| batch.meta.tree.kinds[0] += 1),
        ("lookups table", |batch| batch.link(Link::Key(1), 1, true)),
        ("files' documents table", |batch| batch.link(Link::Contents(1), 1, true)),
        ("times table", |batch| _ = batch.keys[TIMES.nth].insert(1, true)),
        ("index table", |batch| batch.entries[POSTINGS.nth].clear()),
        ("vectors table", |batch| batch.store(FIRST.0, None::<&Vector>)),
        ("frequencies table", |batch| batch.store(0, Some(&Usage::default()))),
        ("vocabulary table", |batch| batch.writes.delete(WORDS, 0u64)),
    ];
    let sample = Sample::new(60);
    let sound = sample.indexer.as_stored().store.read().unwrap();
    assert_eq!(sound.audit().unwrap(), [""; 0]);
    for (fault, spoil) in cases {
        let mut batch = Batch::new(sound.clone());
        spoil(&mut batch);
        let sealed = batch.seal().unwrap();
        batch.follow(&sealed, &sound);
        let faults = batch.base.audit().unwrap();
        assert!(faults.iter().any(|found| found.contains(fault)), "{fault}: {faults:?}");
    }
}
