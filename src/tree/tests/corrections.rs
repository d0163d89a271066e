use super::*;

/// Four subjects of many stories. Three stories of each of two are returned.
fn desk() -> (Rig, Vec<Vec<DocId>>, Vec<GranuleId>) {
    let mut rig = Rig::new();
    let stories: Vec<_> = (0..6).map(|story| rig.story(story / 3, story, 5)).collect();
    (6..100).for_each(|story| _ = rig.story(story % 4, story, 3));
    rig.settle();
    let topics = stories.iter().map(|story| rig.shared(story, Rig::topic)).collect();
    (rig, stories, topics)
}

/// Everything automatic that might reverse a decision.
fn shake(rig: &mut Rig) {
    rig.restart();
    rig.reweigh([]);
    rig.tree.rebuild(&mut rig.scratch);
    rig.commit();
}

#[test]
fn a_moved_document_stays_and_like_ones_follow_until_it_is_undone() {
    let (mut rig, stories, topics) = desk();
    let moved = stories[0][0];
    let operation = rig.correct(Correction::Move(vec![crate::Id::Document(moved)], topics[4]));
    let follower = rig.add(rig.documents[&moved].1.clone());
    shake(&mut rig);
    assert_eq!(rig.shared(&[moved, follower], Rig::topic), topics[4]);
    rig.undo(&operation);
    assert_eq!(rig.shared(&[moved, follower], Rig::topic), topics[0]);
}

#[test]
fn a_placement_survives_an_edit() {
    let (mut rig, stories, topics) = desk();
    rig.correct(Correction::Move(vec![crate::Id::Document(stories[0][0])], topics[4]));
    rig.edit(stories[0][0], report(0, 0, 99));
    rig.settle();
    assert_eq!(rig.topic(stories[0][0]), Some(topics[4]));
}

#[test]
fn a_merge_holds_and_its_undoing_restores_both() {
    let (mut rig, stories, topics) = desk();
    let operation = rig.correct(Correction::Merge(topics[0], topics[4]));
    shake(&mut rig);
    assert_eq!(rig.shared(&[&stories[0][..], &stories[4]].concat(), Rig::topic), topics[0]);
    rig.undo(&operation);
    assert_eq!([0, 4].map(|at| rig.shared(&stories[at], Rig::topic)), [topics[0], topics[4]]);
    assert_eq!([0, 4].map(|at| rig.granules[&topics[at]].kind), [Kind::TopicEvent; 2]);
}

#[test]
fn a_moved_and_named_topic_stays_so() {
    let (mut rig, stories, topics) = desk();
    let theme = rig.shared(&stories[4], Rig::theme);
    rig.correct(Correction::Move(vec![crate::Id::Granule(topics[0])], theme));
    let renaming = rig.correct(Correction::Rename(topics[0], " Harbour ".to_owned()));
    shake(&mut rig);
    let record = &rig.granules[&topics[0]];
    assert_eq!((record.parent, record.name.as_deref()), (theme, Some("Harbour")));
    rig.undo(&renaming);
    assert_eq!(rig.granules[&topics[0]].name, None);
}

#[test]
fn nonsense_is_refused_with_the_reason() {
    let (mut rig, stories, topics) = desk();
    let theme = rig.shared(&stories[0], Rig::theme);
    for (correction, reason) in [
        (Correction::Move(vec![crate::Id::Granule(theme)], topics[0]), "cycle"),
        (Correction::Move(vec![crate::Id::Granule(theme)], topics[4]), "only go under a theme"),
        (Correction::Merge(theme, topics[4]), "only one of"),
        (Correction::Merge(topics[0], topics[0]), "cannot be merged"),
        (Correction::Pin(ROOT, true), "the root"),
        (Correction::Move(vec![crate::Id::Document(DocId(999))], theme), "no document d999"),
    ] {
        assert!(
            rig.tree.correct(&mut Default::default(), correction).unwrap_err().contains(reason),
            "{reason}"
        );
    }
    assert!(rig.tree.nodes.changed().is_empty());
}
