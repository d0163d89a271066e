use std::collections::BTreeSet;

use super::*;

#[test]
fn stories_become_topics_and_unrelated_notes_do_not() {
    let mut rig = Rig::new();
    let stories: Vec<_> = (0..5).map(|subject| rig.story(subject, 0, 5)).collect();
    let notes: Vec<_> = (1..4).map(|note| rig.add(flat(note * 1000..note * 1000 + 9))).collect();
    let wordless = rig.add(Vector::default());
    rig.settle();
    let topics: BTreeSet<_> = stories.iter().map(|story| rig.shared(story, Rig::topic)).collect();
    assert_eq!(topics.len(), 5);
    assert!(notes.iter().all(|&note| rig.topic(note).is_none()));
    assert_eq!(rig.places[&wordless].granule, ROOT);
}

#[test]
fn topics_that_grow_alike_are_generalized_under_the_larger_id() {
    let mut rig = Rig::new();
    let (small, large) = (rig.story(0, 0, 3), rig.story(1, 0, 6));
    rig.settle();
    let (gone, kept) = (rig.shared(&small, Rig::topic), rig.shared(&large, Rig::topic));
    rig.reweigh(small.iter().map(|&doc| (doc, report(1, 0, doc.0))));
    assert_eq!(rig.shared(&[small, large].concat(), Rig::topic), kept);
    assert_eq!(rig.retired[&gone], [kept]);
    assert!(rig.logged(Op::Generalize, kept));
}

#[test]
fn a_topic_that_comes_apart_is_split_and_the_larger_part_keeps_the_id() {
    let mut rig = Rig::new();
    let story = rig.story(0, 0, 9);
    rig.settle();
    let topic = rig.shared(&story, Rig::topic);
    rig.reweigh(story[..3].iter().map(|&doc| (doc, report(1, 0, doc.0))));
    assert_eq!(rig.shared(&story[3..], Rig::topic), topic);
    assert_ne!(rig.shared(&story[..3], Rig::topic), topic);
    assert!(rig.logged(Op::Split, topic));
}

#[test]
fn an_edge_document_is_refiled_where_it_fits_better() {
    let mut rig = Rig::new();
    let first: Vec<_> = (0..4).map(|_| rig.add(flat(0..10))).collect();
    let edge = rig.add(flat((0..2).chain(20..28)));
    rig.settle();
    assert_eq!(rig.topic(edge), rig.topic(first[0]));
    let second: Vec<_> = (0..4).map(|_| rig.add(flat(20..30))).collect();
    rig.reweigh([]);
    assert_eq!(rig.topic(edge), Some(rig.shared(&second, Rig::topic)));
    assert_ne!(rig.topic(edge), rig.topic(first[0]));
}

#[test]
fn time_refines_a_topic_into_events() {
    for time in [true, false] {
        let mut rig = Rig::with(Params { time, ..Params::default() });
        let [spring, autumn] = [0, 200].map(|day| {
            (0..4)
                .map(|at| rig.add_on(Some(day + at / 2), report(0, 0, rig.last)))
                .collect::<Vec<_>>()
        });
        rig.settle();
        let topic = rig.shared(&[&spring[..], &autumn].concat(), Rig::topic);
        assert_eq!(rig.shared(&spring, Rig::event) != rig.shared(&autumn, Rig::event), time);
        assert_eq!(rig.logged(Op::Refine, topic), time);
    }
}

#[test]
fn a_story_too_large_to_compare_pair_by_pair_stays_one_story() {
    let mut rig = Rig::new();
    let story = rig.story(0, 0, 700);
    rig.settle();
    let topic = rig.shared(&story, Rig::topic);
    assert_eq!(rig.granules[&topic].size, 700);
}

#[test]
fn a_topic_of_one_document_is_pruned() {
    let mut rig = Rig::new();
    let story = rig.story(0, 0, 2);
    rig.settle();
    let topic = rig.shared(&story, Rig::topic);
    rig.remove(story[0]);
    rig.commit();
    assert_eq!((rig.topic(story[1]), &rig.retired[&topic][..]), (None, &[ROOT][..]));
    assert!(rig.logged(Op::Prune, topic));
}

#[test]
fn subjects_become_themes_and_a_wide_one_gets_subthemes() {
    let mut rig = Rig::new();
    let subjects: Vec<Vec<_>> = (0..4)
        .map(|subject| (0..45).flat_map(|story| rig.story(subject, story, 3)).collect())
        .collect();
    rig.settle();
    let themes: BTreeSet<_> =
        subjects.iter().map(|subject| rig.shared(subject, Rig::theme)).collect();
    assert_eq!(themes.len(), 4);
    assert!(
        themes.iter().all(|&theme| rig
            .granules
            .values()
            .filter(|child| child.parent == theme)
            .count()
            <= 40)
    );
}

#[test]
fn reprints_form_an_event_and_one_succeeds_a_removed_original() {
    let mut rig = Rig::new();
    let original = rig.add(report(0, 0, 0));
    let reprints: Vec<_> = (0..3).map(|_| rig.reprint(original)).collect();
    rig.settle();
    let event = rig.shared(&reprints, Rig::event);
    assert_eq!((rig.granules[&event].size, rig.granules[&event].distinct), (4, 1));
    assert_eq!(rig.remove(original), Some(reprints[0]));
    rig.restart();
    assert_eq!(
        (rig.event(reprints[0]), rig.places[&reprints[2]].duplicate_of),
        (Some(event), Some(reprints[0]))
    );
}

#[test]
fn granularity_moves_the_threshold() {
    let joined = |granularity| {
        let mut rig = Rig::with(Params { granularity, ..Params::default() });
        let pair = [rig.add(flat(0..10)), rig.add(flat(8..18))];
        rig.settle();
        rig.topic(pair[0]).is_some()
    };
    assert_eq!([1.0, 2.0].map(joined), [true, false]);
}

#[test]
fn a_rebuild_repairs_the_filing_and_keeps_ids() {
    let mut rig = Rig::new();
    let stories: Vec<_> = (0..6).map(|story| rig.story(story % 2, story, 4)).collect();
    rig.settle();
    let topics =
        |rig: &Rig| stories.iter().map(|story| rig.shared(story, Rig::topic)).collect::<Vec<_>>();
    let before = topics(&rig);
    rig.tree.move_document(stories[0][0], before[1]);
    rig.tree.rebuild(&mut rig.scratch);
    rig.commit();
    assert_eq!(topics(&rig), before);
}

#[test]
fn check_names_faults() {
    let mut rig = Rig::new();
    let story = rig.story(0, 0, 3);
    rig.settle();
    let topic = rig.shared(&story, Rig::topic);
    let places: Vec<_> = rig.places.iter().map(|(&id, &place)| (id, None, place)).collect();
    let damages: [fn(&mut Granule); 5] = [
        |record| record.size += 1,
        |record| record.kind = Kind::Event,
        |record| record.parent = GranuleId(99),
        |record| record.exemplars.push(DocId(99)),
        |record| (record.kind, record.parent) = (Kind::Theme, GranuleId(1)),
    ];
    for damage in damages {
        let mut granules = rig.granules.clone();
        damage(granules.get_mut(&topic).unwrap());
        let granules = Vec::from_iter(granules);
        assert!(check(&granules, &places)[0].contains(&topic.to_string()));
    }
}

#[test]
fn a_tree_goes_on_the_same_whether_or_not_it_is_opened_afresh() {
    let grown = [false, true].map(|restarts| {
        let (mut rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(1));
        for batch in 0..30 {
            for _ in 0..random.u32(..120) {
                let vector = report(random.u32(..8), batch + random.u32(..60), rig.last);
                let doc = rig.add_on(Some((batch / 3).into()), vector);
                match random.u8(..20) {
                    0 => _ = rig.reprint(doc),
                    1 => _ = rig.remove(DocId(random.u32(1..=rig.last))),
                    _ => {}
                }
            }
            if batch % 4 == 0 {
                rig.commit()
            } else {
                rig.settle()
            }
            if restarts {
                rig.restart();
            }
        }
        (rig.granules, rig.places, rig.log)
    });
    assert!(grown[0].0.len() > 200 && grown[0] == grown[1]);
}
