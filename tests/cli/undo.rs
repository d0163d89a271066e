//! Undoing a correction after later news, and after later corrections.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{harness::*, news};

fn filed(records: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    add(&sandbox, "wire.jsonl", records);
    sandbox
}

fn add(sandbox: &Sandbox, file: &str, records: &[Value]) {
    sandbox.write_records(file, records);
    sandbox.index();
}

/// A field of each record, by its key.
fn column(sandbox: &Sandbox, name: &str) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    sandbox.export().iter().map(|row| (text(&row["key"]), text(&row[name]))).collect()
}

/// Makes a correction, and returns its number in the log.
fn correct(sandbox: &Sandbox, args: &[&str]) -> String {
    sandbox.json(args)["seq"].to_string()
}

/// Each report is where the first of its story was.
#[track_caller]
fn assert_with_their_stories(now: &BTreeMap<String, String>, then: &BTreeMap<String, String>) {
    for (key, granule) in now {
        let first = format!("{}-0", key.rsplit_once('-').unwrap().0);
        assert_eq!(granule, &then[&first], "{key}");
    }
}

#[test]
fn undoing_a_merge_after_later_news_returns_every_document_to_its_story() {
    for level in ["topic", "theme"] {
        let sandbox = filed(&news::wire(3, 3, 6));
        let before = ["topic", "theme"].map(|name| column(&sandbox, name));
        let granules = column(&sandbox, level);
        let merged = sandbox.json(&["merge", &granules["0-0-0"], &granules["1-0-0"]]);
        add(&sandbox, "later.jsonl", &news::wire(3, 3, 14)[54..]);
        let mut inside = column(&sandbox, level);
        inside.retain(|_, granule| merged["granule"]["id"] == *granule);
        assert!(inside.keys().any(|key| !granules.contains_key(key)));
        sandbox.run(&["undo"]);
        for (name, before) in ["topic", "theme"].into_iter().zip(before) {
            let mut now = column(&sandbox, name);
            now.retain(|key, _| inside.contains_key(key));
            assert_with_their_stories(&now, &before);
        }
    }
}

#[test]
fn undoing_a_merge_parts_an_event_that_has_come_to_hold_both_stories() {
    // Two stories that later reports join.
    let sandbox = filed(&news::wire(3, 3, 6));
    let before = column(&sandbox, "topic");
    sandbox.run(&["merge", &before["0-0-0"], &before["0-1-0"]]);
    let both = |nth| format!("{} {}", news::text(0, 0, nth), news::text(0, 1, nth));
    let both = (50..90).map(|nth| serde_json::json!({ "id": nth, "text": both(nth) }));
    add(&sandbox, "later.jsonl", &Vec::from_iter(both));
    sandbox.run(&["undo"]);
    let after = column(&sandbox, "topic");
    before.iter().for_each(|(key, topic)| assert_eq!(&after[key], topic, "{key}"));
}

#[test]
fn undoing_a_theme_refiles_what_came_since() {
    let sandbox = filed(&news::wire(4, 6, 3));
    let (themes, ids) = (column(&sandbox, "theme"), column(&sandbox, "id"));
    let made = sandbox.json(&["new", "--theme", "Mine", &ids["0-0-0"]]);
    let later = (6..12).flat_map(|story| (0..4).map(move |nth| news::record(0, story, nth)));
    add(&sandbox, "later.jsonl", &Vec::from_iter(later));
    let mine = &made["granule"]["id"];
    assert!(sandbox.export()[72..].iter().any(|row| row["theme"] == *mine));

    sandbox.run(&["undo"]);
    for (key, theme) in column(&sandbox, "theme") {
        assert_eq!(theme, themes[&format!("{}-0-0", &key[..1])], "{key}");
    }
    assert!(!sandbox.run(&["tree", "--all"]).contains("Mine"));
}

#[test]
fn undoing_a_split_or_a_new_story_takes_later_reports_along() {
    let sandbox = filed(&news::wire(3, 3, 8));
    let (before, ids) = (column(&sandbox, "topic"), column(&sandbox, "id"));
    sandbox.run(&["split", &before["0-0-0"]]);
    sandbox.run(&["new", "Mine", &ids["1-0-0"], &ids["1-0-1"], &ids["1-0-2"]]);
    add(&sandbox, "later.jsonl", &news::wire(3, 3, 14)[72..]);
    sandbox.run(&["undo"]);
    sandbox.run(&["undo"]);
    assert_with_their_stories(&column(&sandbox, "topic"), &before);
}

#[test]
fn undoing_a_rename_never_wipes_a_later_name() {
    let sandbox = filed(&news::wire(2, 2, 5));
    let topics = column(&sandbox, "topic");
    let (a, b) = (&topics["0-0-0"], &topics["1-0-0"]);
    let label = |id| sandbox.json(&["show", id])["label"].clone();
    let unnamed = label(a);
    let first = correct(&sandbox, &["rename", a, "First"]);
    sandbox.run(&["rename", a, "Second"]);
    assert_eq!(sandbox.json(&["undo", &first])["changed"], false);
    assert_eq!(label(a), "Second");
    sandbox.run(&["undo"]);
    assert_eq!(label(a), unnamed, "a name that was undone came back");

    sandbox.run(&["rename", b, "Inherited"]);
    let merge = correct(&sandbox, &["merge", a, b]);
    sandbox.run(&["rename", a, "Later"]);
    sandbox.run(&["undo", &merge]);
    assert_eq!([label(a), label(b)], ["Later", "Inherited"]);
}

#[test]
fn corrections_undone_in_any_order_leave_the_rest_and_at_last_nothing() {
    let sandbox = filed(&news::wire(3, 3, 6));
    let (before, ids) = (column(&sandbox, "topic"), column(&sandbox, "id"));
    let [a, b, c] = ["0-0-0", "1-0-0", "2-0-0"].map(|key| before[key].as_str());
    let first_move = correct(&sandbox, &["move", &ids["0-1-0"], a]);
    let merge = correct(&sandbox, &["merge", a, b]);
    sandbox.run(&["move", &ids["1-0-0"], c]);
    sandbox.run(&["pin", a]);

    sandbox.run(&["undo", &first_move]);
    sandbox.run(&["undo", &merge]);
    let mut expected = before.clone();
    expected.insert("1-0-0".into(), c.into());
    assert_eq!(column(&sandbox, "topic"), expected);
    assert_eq!(sandbox.json(&["show", a])["pinned"], true);

    sandbox.run(&["undo"]);
    sandbox.run(&["undo"]);
    assert_eq!(column(&sandbox, "topic"), before);
    assert_eq!(sandbox.json(&["show", a])["pinned"], false);
}
