//! A person's decisions hold, can be undone, and are refused where they make no sense.

use serde_json::Value;

use crate::{harness::*, news};

/// Three subjects of three stories each.
fn filed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &news::wire(3, 3, 6));
    sandbox.index();
    sandbox
}

/// A field of the record with this key.
fn field(rows: &[Value], key: &str, name: &str) -> String {
    let row = rows.iter().find(|row| row["key"] == key).unwrap();
    row[name].as_str().unwrap_or_else(|| panic!("no {name} in {row}")).into()
}

fn is_under(rows: &[Value], key: &str, granule: &str) -> bool {
    rows.iter()
        .any(|row| row["key"] == key && row["path"].as_array().unwrap().contains(&granule.into()))
}

#[test]
fn a_move_and_a_name_hold_and_similar_documents_follow() {
    let sandbox = filed();
    let stray = |serial| news::record(5, 0, serial);
    sandbox.write_records("stray.jsonl", &[stray(0)]);
    let daemon = sandbox.watch();
    let rows = sandbox.export();
    let topic = field(&rows, "0-0-0", "topic");
    sandbox.run(&["move", &field(&rows, "5-0-0", "id"), &topic]);
    assert_eq!(sandbox.json(&["rename", &topic, "港口", "扩建"])["granule"]["label"], "港口 扩建");
    sandbox.write_records("like.jsonl", &[stray(1), stray(2)]);
    sandbox.wait();
    daemon.stop(&sandbox);

    sandbox.write_records("later.jsonl", &[stray(3)]);
    sandbox.index();
    let rows = sandbox.export();
    for serial in 0..4 {
        assert!(
            is_under(&rows, &format!("5-0-{serial}"), &topic),
            "report {serial} did not follow"
        );
    }
    assert_eq!(sandbox.json(&["show", &topic])["label"], "港口 扩建");
    assert_eq!(sandbox.json(&["show", &field(&rows, "5-0-0", "id")])["why"]["pinned"], true);
}

#[test]
fn corrections_survive_growth_rebuilding_and_a_backup() {
    let sandbox = filed();
    let rows = sandbox.export();
    let topic = |key| field(&rows, key, "topic");
    let (named, moved, pinned, theme) =
        (topic("0-0-0"), topic("0-1-0"), topic("0-2-0"), field(&rows, "2-0-0", "theme"));
    sandbox.run(&["rename", &named, "Kept name"]);
    sandbox.run(&["move", &field(&rows, "2-2-0", "id"), &named]);
    sandbox.run(&["move", &moved, &theme]);
    sandbox.run(&["pin", &pinned]);
    let merged = sandbox.json(&["merge", &topic("1-0-0"), &topic("2-1-0")])["granule"]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let hold = |when: &str| {
        let rows = sandbox.export();
        assert_eq!(sandbox.json(&["show", &named])["label"], "Kept name", "{when}");
        assert_eq!(sandbox.json(&["show", &pinned])["pinned"], true, "{when}");
        let places = [
            ("2-2-0", &named),
            ("0-1-0", &moved),
            ("0-1-0", &theme),
            ("0-2-0", &pinned),
            ("1-0-0", &merged),
            ("2-1-0", &merged),
        ];
        for (key, granule) in places {
            assert!(is_under(&rows, key, granule), "{key} left {granule} {when}");
        }
    };
    hold("at once");

    let more: Vec<_> = news::wire(5, 4, 14)
        .into_iter()
        .filter(|record| rows.iter().all(|row| row["key"] != record["id"]))
        .collect();
    sandbox.write_records("more.jsonl", &more);
    sandbox.index();
    hold("as the store grew");
    for command in ["rebuild", "compact"] {
        sandbox.run(&[command]);
        hold(command);
    }
    sandbox.run(&["backup", "copy"]);
    std::fs::remove_dir_all(&sandbox.db).unwrap();
    sandbox.run(&["restore", "copy"]);
    hold("after restoring");

    assert_eq!(sandbox.json(&["undo"])["op"], "merge");
    let rows = sandbox.export();
    assert_ne!(field(&rows, "1-0-0", "topic"), field(&rows, "2-1-0", "topic"));
}

#[test]
fn undo_takes_corrections_back_one_by_one() {
    let sandbox = filed();
    let rows = sandbox.export();
    let (a, b, c) = (
        field(&rows, "0-0-0", "topic"),
        field(&rows, "1-0-0", "topic"),
        field(&rows, "2-0-0", "topic"),
    );
    let (document, theme) = (field(&rows, "0-1-0", "id"), field(&rows, "1-1-0", "theme"));
    let state = || {
        (
            Vec::from_iter(
                sandbox.export().iter().map(|row| format!("{} {}", row["path"], row["event"])),
            ),
            [&a, &b, &c].map(|id| sandbox.json(&["show", id])).map(|shown| {
                (shown["type"].clone(), shown["pinned"].clone(), shown["label"] == "Named")
            }),
        )
    };
    let corrections: [&[&str]; 6] = [
        &["rename", &a, "Named"],
        &["pin", &c],
        &["unpin", &c],
        &["move", &document, &c],
        &["move", &c, &theme],
        &["merge", &a, &b],
    ];
    let mut before = Vec::new();
    for correction in corrections {
        before.push(state());
        sandbox.run(correction);
        assert_ne!(before.last(), Some(&state()), "{correction:?}");
    }
    for (correction, before) in corrections.iter().zip(before).rev() {
        sandbox.run(&["undo"]);
        assert_eq!(state(), before, "{correction:?}");
    }
    assert!(sandbox.error(&["undo"]).contains("no correction to undo"));
    let logged = sandbox.json_lines(&["log", "--all"]);
    assert_eq!(logged.iter().filter(|entry| entry["op"] == "undo").count(), corrections.len());
}

#[test]
fn a_senseless_correction_is_refused_with_its_reason_and_changes_nothing() {
    let sandbox = filed();
    let rows = sandbox.export();
    let (theme, topic) = (field(&rows, "0-0-0", "theme"), field(&rows, "0-0-0", "topic"));
    let merged =
        sandbox.json(&["merge", &field(&rows, "1-0-0", "topic"), &field(&rows, "1-1-0", "topic")]);
    let (retired, long) = (merged["other"].as_str().unwrap(), "长".repeat(201));
    let before = sandbox.json(&["status"])["sequence"].clone();
    let refusals: [(&[&str], &str); 9] = [
        (&["move", &theme, &topic], "cycle"),
        (&["move", &theme, &theme], "cycle"),
        (&["merge", &theme, &topic], "inside"),
        (&["merge", &topic, &topic], "cannot be merged"),
        (&["rename", "g0", "Top"], "root"),
        (&["rename", &topic, &long], "200 characters"),
        (&["rename", retired, "Gone"], "retired"),
        (&["move", "d9999", &topic], "no document d9999"),
        (&["pin", "g9999"], "no granule g9999"),
    ];
    for (command, reason) in refusals {
        let message = sandbox.error(command);
        assert!(message.contains(reason), "{command:?}: {message}");
    }
    assert_eq!(sandbox.json(&["status"])["sequence"], before);
}
