//! What the loss of one record costs.

use std::collections::BTreeMap;

use crate::{
    document::{DocId, GranuleId},
    store::{keys::*, sled::kv::Writes, testing::Sample, *},
    tree::{self, Granule},
};

struct Saved {
    places: BTreeMap<DocId, GranuleId>,
    granules: BTreeMap<GranuleId, Granule>,
    lost: Vec<String>,
}

fn salvaged(store: &Store) -> Saved {
    let (mut granules, mut docs) = (Vec::new(), Vec::new());
    let lost = store.salvage(&mut |record| {
        match record {
            DumpRecord::Granule(id, granule) => granules.push((id, granule)),
            DumpRecord::Document(id, doc, _) => docs.push((id, doc.seconds(), doc.place)),
            _ => {}
        }
        Ok(())
    });
    assert_eq!(tree::check(&granules, &docs), [""; 0]);
    let places = docs.into_iter().map(|(id, _, place)| (id, place.granule)).collect();
    Saved { places, granules: granules.into_iter().collect(), lost: lost.unwrap() }
}

/// What is saved of a store before and after some writes, which move no document.
fn losing(damage: impl FnOnce(&Snapshot, &mut Writes)) -> [Saved; 2] {
    let sample = Sample::new(1600);
    sample.indexer.compact(&Default::default()).unwrap();
    // So that there is a later run, which removes a granule.
    (1..=4).for_each(|id| sample.indexer.remove(DocId(id)).unwrap());
    let (store, mut writes) = (&sample.indexer.as_stored().store, Writes::default());
    let before = salvaged(store);
    damage(&store.read().unwrap(), &mut writes);
    store.kv.write(&writes).unwrap();
    let after = salvaged(store);
    assert!(before.lost.is_empty() && before.places == after.places);
    [before, after]
}

fn first_run(snapshot: &Snapshot, table: &Sorted) -> RunRecord {
    snapshot.runs.records()[table.nth][0]
}

#[test]
fn a_lost_header_costs_only_the_counters() {
    let [before, after] = losing(|_, writes| writes.delete(META, 0u64));
    assert_eq!(
        (after.granules, after.lost),
        (before.granules, vec!["the store's counters".into()])
    );
}

#[test]
fn a_lost_chunk_of_the_index_costs_nothing() {
    let [before, after] = losing(|snapshot, writes| {
        writes.delete(RUNS, RunPart::Chunk(0).of(first_run(snapshot, POSTINGS).id))
    });
    assert_eq!((after.granules, after.lost), (before.granules, before.lost));
}

#[test]
fn a_lost_chunk_of_granules_costs_only_their_descriptions() {
    let [before, after] = losing(|snapshot, writes| {
        let run = first_run(snapshot, GRANULES);
        assert!(run.chunks > 3);
        writes.delete(RUNS, RunPart::Chunk(1).of(run.id));
        writes.delete(RUNS, RunPart::Directory.of(run.id));
    });
    let is_lost = |id| after.granules.get(&id) != Some(&before.granules[&id]);
    for (id, old) in &before.granules {
        // Nothing is left to tell of a theme that is lost with its parent and all its children.
        let Some(new) = after.granules.get(id) else {
            assert_eq!(old.kind, tree::Kind::Theme, "{id}");
            continue;
        };
        // Only its parent lists a story or a theme, so one that is lost with it goes to the root.
        assert!(new.parent == old.parent || is_lost(old.parent), "{id}");
        assert_eq!(new.kind, old.kind, "{id}");
    }
    let changed = before.granules.keys().filter(|id| is_lost(**id));
    assert!((1..before.granules.len() / 3).contains(&changed.count()));
    assert_eq!(after.lost.len(), 1);
}

#[test]
fn the_documents_of_a_lost_page_keep_their_places() {
    let [_, after] = losing(|_, writes| writes.delete(DOCS, 1u64));
    assert_eq!(after.lost.len(), 1);
}
