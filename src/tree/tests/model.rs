//! Random histories, after every step of which the stored tree is sound and people's decisions stand.

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

/// What people have decided, which no automatic operation may change.
fn decisions(rig: &Rig) -> impl PartialEq + std::fmt::Debug + use<> {
    let placed: Vec<_> = rig
        .places
        .iter()
        .filter(|(_, place)| place.pinned)
        .map(|(&doc, place)| (doc, place.granule))
        .collect();
    let marked = rig.granules.iter().filter(|(_, record)| record.pinned || record.name.is_some());
    let marked: Vec<_> = marked
        .map(|(&id, record)| (id, record.name.clone(), record.pinned.then_some(record.parent)))
        .collect();
    (placed, marked)
}

fn live(seed: u64) -> Rig {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut rig, mut corrections) = (Rig::new(), Vec::new());
    let mut vectors = random.fork();
    let mut vector = || report(vectors.u32(..3), vectors.u32(..16), vectors.u32(..60_000));
    for _ in 0..70 {
        rig.commit();
        let Some(&doc) = random.choice(rig.documents.keys()) else {
            rig.add(Vector::default());
            continue;
        };
        let [a, b] = [(); 2].map(|()| *random.choice(rig.granules.keys()).unwrap());
        let before = decisions(&rig);
        let step = random.u8(..16);
        match step {
            0..4 => (0..random.u8(1..30)).for_each(|_| {
                _ = rig.add_on(random.bool().then(|| random.i64(0..3) * 100), vector())
            }),
            4 => _ = rig.reprint(doc),
            5 | 6 => rig.settle(),
            7 => rig.restart(),
            8 => {
                let drifting: Vec<_> = rig
                    .documents
                    .keys()
                    .filter(|_| random.u8(..4) == 0)
                    .map(|&doc| (doc, vector()))
                    .collect();
                rig.reweigh(drifting);
            }
            9 => rig.tree.rebuild(&mut rig.scratch),
            10 => rig
                .places
                .clone()
                .into_keys()
                .filter(|_| random.u8(..5) == 0)
                .for_each(|doc| _ = rig.remove(doc)),
            11 => rig.edit(doc, vector()),
            12 if !corrections.is_empty() => {
                let at = random.usize(..corrections.len());
                let operation = corrections.remove(at);
                let since = Since { standing: corrections[at..].to_vec(), undone: Vec::new() };
                rig.tree.undo(&mut rig.scratch, 0, &operation, &since).unwrap();
            }
            _ => {
                let choices = [
                    Correction::Rename(a, "name".to_owned()),
                    Correction::Move(vec![crate::Id::Document(doc)], a),
                    Correction::Move(vec![crate::Id::Granule(a)], b),
                    Correction::Merge(a, b),
                    Correction::Split(a),
                    Correction::NewStory(
                        "new".into(),
                        vec![crate::Id::Document(doc), crate::Id::Granule(a)],
                    ),
                    Correction::NewTheme("own".into(), vec![crate::Id::Document(doc)], a),
                    Correction::Pin(a, random.bool()),
                ];
                if rig
                    .tree
                    .correct(&mut Default::default(), random.choice(choices).unwrap())
                    .is_ok()
                {
                    corrections.extend(rig.tree.pending.log.last().cloned());
                }
            }
        }
        rig.commit();
        if step < 10 {
            assert_eq!(decisions(&rig), before, "step {step}");
        }
    }
    rig
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 16, max_shrink_iters: 0, failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_history_leaves_a_sound_tree(seed: u64) {
        let mut rig = live(seed);
        for doc in rig.places.clone().into_keys() {
            rig.remove(doc);
        }
        rig.commit();
        let parents = Vec::from_iter(rig.granules.values().map(|granule| granule.parent));
        for (id, granule) in &rig.granules {
            prop_assert!(granule.is_wanted() || parents.contains(id), "{id} outlived its documents");
        }
    }
}

#[test]
fn the_same_history_gives_the_same_tree() {
    let (first, second) = (live(7), live(7));
    assert_eq!(
        (first.granules, first.places, first.log),
        (second.granules, second.places, second.log)
    );
}
