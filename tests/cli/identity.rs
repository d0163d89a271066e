//! A document stays itself, with what a person made of it, however its file is handled.

use std::{collections::BTreeMap, fs, process::Command};

use serde_json::{Value, json};

use crate::{disk, harness::*, news};

/// Four stories of ten reports.
fn reports(range: std::ops::Range<usize>) -> Vec<Value> {
    let report = |nth: usize| {
        let (title, time) = (
            format!("{} report {nth}", news::word(10_000 + nth / 10 * 20)),
            format!("2024-03-{:02}", nth % 10 + 1),
        );
        json!({ "id": format!("a{nth}"), "title": title, "time": time, "text": news::text(0, nth / 10, nth) })
    };
    range.map(report).collect()
}

#[derive(Clone, Copy)]
enum Keys {
    Own,
    RowNumbers,
    None,
}

fn csv(records: &[Value], keys: Keys) -> String {
    let line = |(row, record): (usize, &Value)| {
        let [id, title, time, text] =
            ["id", "title", "time", "text"].map(|name| record[name].as_str().unwrap());
        let id = match keys {
            Keys::Own => id.to_owned(),
            Keys::RowNumbers => (row + 1).to_string(),
            Keys::None => String::new(),
        };
        format!("{id},{title},{time},{text}\n")
    };
    "id,title,time,text\n".to_owned() + &String::from_iter(records.iter().enumerate().map(line))
}

fn write_files(sandbox: &Sandbox, folder: &str, records: &[Value], ending: &str) {
    for record in records {
        let [id, title, time, text] =
            ["id", "title", "time", "text"].map(|name| record[name].as_str().unwrap());
        sandbox.write(format!("{folder}{id}.txt"), format!("{title}\n{time}\n\n{text}\n{ending}"));
    }
}

/// Each title's id and topic, and the named or pinned granules.
type State = (BTreeMap<String, (Value, Value)>, Vec<Value>);

fn state(sandbox: &Sandbox) -> State {
    let rows = sandbox.export();
    let place = |row: &Value| (row["title"].to_string(), (row["id"].clone(), row["topic"].clone()));
    let topics = rows
        .iter()
        .filter_map(|row| row["topic"].as_str())
        .collect::<std::collections::BTreeSet<_>>();
    let shown = topics.into_iter().map(|id| sandbox.json(&["show", id]));
    let made = shown.filter(|granule| granule["pinned"] == true);
    (
        rows.iter().map(place).collect(),
        made.map(|granule| json!([granule["id"], granule["size"], granule["label"] == "Mine"]))
            .collect(),
    )
}

/// Indexes `reports(0..40)`, and makes one correction of each kind.
fn corrected(sandbox: &Sandbox) -> State {
    sandbox.index();
    let rows = sandbox.export();
    let of = |nth: usize, field: &str| {
        let row =
            rows.iter().find(|row| row["title"].as_str().unwrap().ends_with(&format!(" {nth}")));
        row.unwrap()[field].as_str().unwrap()
    };
    sandbox.run(&["rename", of(10, "topic"), "Mine"]);
    sandbox.run(&["pin", of(10, "topic")]);
    sandbox.run(&["merge", of(20, "topic"), of(30, "topic")]);
    sandbox.run(&["move", of(2, "id"), of(10, "topic")]);
    sandbox.run(&["move", of(5, "id"), "g0"]);
    let state = state(sandbox);
    assert_eq!((state.0.len(), state.1.len()), (40, 2));
    state
}

fn counts(tally: &Value) -> [u64; 3] {
    ["added", "updated", "removed"].map(|name| tally[name].as_u64().unwrap())
}

#[test]
fn editing_every_row_changes_no_id_and_no_correction() {
    for keys in [Keys::Own, Keys::RowNumbers, Keys::None] {
        let (sandbox, text) = (Sandbox::new(), csv(&reports(0..40), keys));
        sandbox.write("a.csv", &text);
        let before = corrected(&sandbox);
        sandbox.write("a.csv", text.replace(".\n", ". (Harbour Gazette)\n"));
        assert_eq!(counts(&sandbox.index()), [0, 40, 0]);
        assert_eq!(state(&sandbox), before);
    }
}

#[test]
fn editing_every_file_changes_no_id_and_no_correction() {
    let sandbox = Sandbox::new();
    write_files(&sandbox, "", &reports(0..40), "");
    let before = corrected(&sandbox);
    write_files(&sandbox, "", &reports(0..40), "\n");
    assert_eq!(counts(&sandbox.index()), [0, 40, 0]);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn setting_the_date_order_changes_no_correction() {
    let sandbox = Sandbox::new();
    let mut records = reports(0..40);
    records.iter_mut().for_each(|record| record["time"] = "01/04/2024".into());
    sandbox.write_records("a.jsonl", &records);
    let before = corrected(&sandbox);
    sandbox.settings("date_order = 'day-first'");
    assert_eq!(counts(&sandbox.index()), [0, 40, 0]);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn corrections_follow_the_text_when_rows_are_renumbered_or_saved_in_another_format() {
    let (sandbox, mut records) = (Sandbox::new(), reports(0..40));
    sandbox.write("a.csv", csv(&records, Keys::RowNumbers));
    let before = corrected(&sandbox);
    records.reverse();
    sandbox.write("a.csv", csv(&records, Keys::RowNumbers));
    assert_eq!((counts(&sandbox.index()), state(&sandbox)), ([0; 3], before.clone()));
    fs::remove_file(sandbox.path("a.csv")).unwrap();
    sandbox.write_records("a.jsonl", &records);
    assert_eq!((counts(&sandbox.index()), state(&sandbox)), ([0; 3], before));

    fs::remove_file(sandbox.path("a.jsonl")).unwrap();
    sandbox.write("a.csv", csv(&records, Keys::RowNumbers));
    sandbox.index();
    sandbox.write("a.csv", csv(&[reports(50..51), records].concat(), Keys::RowNumbers));
    assert_eq!(counts(&sandbox.index()), [1, 0, 0]);
}

#[test]
fn another_export_with_the_same_row_numbers_is_other_documents() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", csv(&reports(0..40), Keys::RowNumbers));
    sandbox.index();
    sandbox.write("a.csv", csv(&reports(40..80), Keys::RowNumbers));
    assert_eq!(counts(&sandbox.index()), [40, 0, 40]);
}

#[test]
fn a_mass_loss_of_rows_is_held_until_they_return_or_are_forgotten() {
    let (sandbox, records) = (Sandbox::new(), reports(0..40));
    sandbox.write_records("a.jsonl", &records);
    let before = corrected(&sandbox);
    let _daemon = sandbox.watch();
    for (rows, missing) in [(3, json!(37)), (40, Value::Null), (3, json!(37))] {
        sandbox.write_records("a.jsonl", &records[..rows]);
        assert_eq!(sandbox.wait()["missing"][0]["documents"], missing);
        assert_eq!(state(&sandbox), before);
    }
    assert_eq!(sandbox.json(&["forget", "--missing"])["removed"], 37);
}

#[test]
fn what_comes_back_is_the_same_document_even_to_a_story_that_was_empty() {
    let (sandbox, records) = (Sandbox::new(), reports(0..40));
    write_files(&sandbox, "", &records, "");
    let before = corrected(&sandbox);
    // Too slowly to be held.
    for some in records[10..].chunks(15).chain([&records[2..3], &records[5..6]]) {
        some.iter().for_each(|gone| {
            fs::remove_file(sandbox.path(format!("{}.txt", gone["id"].as_str().unwrap()))).unwrap()
        });
        assert_eq!(sandbox.index()["removed"], some.len());
    }
    sandbox.run(&["compact"]);
    assert_eq!(sandbox.export().len(), 8);
    assert!(sandbox.run(&["tree", "--all"]).contains("Mine (pinned)"));
    write_files(&sandbox, "", &records, "");
    write_files(&sandbox, "", &records[2..3], "Updated.");
    assert_eq!(counts(&sandbox.index()), [32, 0, 0]);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn an_empty_story_ends_when_its_name_is_taken_away() {
    let sandbox = Sandbox::new();
    write_files(&sandbox, "", &reports(0..10), "");
    sandbox.index();
    let topic = sandbox.export()[0]["topic"].as_str().unwrap().to_owned();
    sandbox.run(&["rename", &topic, "Mine"]);
    sandbox.run(&["forget", "in"]);
    assert_eq!(sandbox.json(&["show", &topic])["label"], "Mine");
    sandbox.run(&["rename", &topic, ""]);
    assert_eq!(sandbox.json(&["show", &topic])["type"], "retired");
}

#[test]
fn a_file_that_is_copied_and_then_deleted_has_moved() {
    let (sandbox, records) = (Sandbox::new(), reports(0..40));
    write_files(&sandbox, "", &records, "");
    let before = corrected(&sandbox);
    write_files(&sandbox, "done/", &records[5..6], "");
    assert_eq!(sandbox.index()["added"], 1);
    fs::remove_file(sandbox.path("a5.txt")).unwrap();
    sandbox.index();
    assert_eq!(state(&sandbox), before);
}

#[test]
fn a_project_that_is_copied_or_restored_elsewhere_has_the_same_documents_and_rules() {
    let old = Sandbox::new();
    write_files(&old, "", &reports(0..40), "");
    old.write("memo.txt", "zebrafinch");
    old.run(&["index", "--keep", "in"]);
    old.run(&["forget", "in/memo.txt"]);
    let before = corrected(&old);
    old.run(&["backup", "saved"]);
    for restore in [false, true] {
        let new = Sandbox::new();
        let names = if restore { ["in", "saved"] } else { ["in", "db"] };
        assert!(
            Command::new("cp")
                .current_dir(&old.root)
                .arg("-r")
                .args(names)
                .arg(&new.root)
                .status()
                .unwrap()
                .success()
        );
        restore.then(|| new.run(&["restore", "saved"]));
        fs::remove_file(new.path("a7.txt")).unwrap();
        assert_eq!((counts(&new.index()), state(&new)), ([0; 3], before.clone()));
        assert!(
            new.export()
                .iter()
                .all(|row| row["source"].as_str().unwrap().starts_with(new.root.to_str().unwrap()))
        );
    }
    // The folder alone, renamed.
    fs::rename(old.root.join("in"), old.root.join("inbox")).unwrap();
    fs::remove_file(old.root.join("inbox/a7.txt")).unwrap();
    assert_eq!((counts(&old.json(&["index", "inbox"])), state(&old)), ([0; 3], before));
}

#[test]
fn keeping_loses_and_doubles_nothing_when_exports_are_overwritten_or_overlap() {
    for keys in [Keys::Own, Keys::RowNumbers, Keys::None] {
        let sandbox = Sandbox::new();
        let steps = [
            ("a.csv", 0..30, 30),
            ("a.csv", 10..40, 40),
            ("a.csv", 0..0, 40),
            ("a.csv", 35..60, 60),
            ("b.csv", 50..70, 70),
        ];
        for (name, rows, documents) in steps {
            sandbox.write(name, csv(&reports(rows), keys));
            sandbox.run(&["index", "--keep", "in"]);
            assert_eq!(sandbox.export().len(), documents);
        }
        assert_eq!(sandbox.json(&["forget", "in/a.csv"])["removed"], 60);
        sandbox.index();
        assert_eq!(sandbox.export().len(), 20);
    }
}

#[test]
fn keeping_tells_the_next_bulletin_from_an_edit() {
    let sandbox = Sandbox::new();
    let bulletin = |level: &str, ending: &str| {
        let text = format!(
            "Water level bulletin\n\nThe river authority reports that the level at Tanners Bend is {level} metres. \
             Crews remain on call at the dyke, and residents of the lower valley should follow the {ending} advice."
        );
        sandbox.write("today.txt", text);
        counts(&sandbox.json(&["index", "--keep", "in"]))
    };
    assert_eq!(
        [bulletin("3.1", "usual"), bulletin("3.1", "official"), bulletin("5.8", "official")],
        [[1, 0, 0], [0, 1, 0], [1, 0, 0]]
    );
}

#[test]
fn what_was_forgotten_stays_out_under_any_name_and_leaves_none() {
    let sandbox = Sandbox::new();
    sandbox.write("may/a.txt", "otter");
    sandbox.write("may/ocelot.txt", "zebrafinch");
    sandbox.index();
    sandbox.run(&["forget", "in/may/ocelot.txt"]);
    fs::rename(sandbox.path("may"), sandbox.path("2024-05")).unwrap();
    sandbox.write("copy.txt", "zebrafinch");
    for named in ["in", "in/2024-05"] {
        assert_eq!(sandbox.json(&["index", named])["added"], 0);
    }
    sandbox.run(&["compact"]);
    assert!(
        disk::files(&sandbox.db)
            .values()
            .all(|bytes| memchr::memmem::find(bytes, b"ocelot").is_none())
    );
    sandbox.run(&["index", "in/2024-05/ocelot.txt"]);
    assert_eq!(sandbox.search("zebrafinch")[0]["id"], "d3");
}

#[test]
fn an_ignore_file_holds_whichever_folder_is_named_and_is_not_held() {
    for rules in [".granuleignore", "may/.granuleignore"] {
        let sandbox = Sandbox::new();
        write_files(&sandbox, "may/", &reports(0..3), "");
        write_files(&sandbox, "may/private/", &reports(10..40), "");
        sandbox.index();
        sandbox.write(rules, "private/");
        for named in ["in/may", "in"] {
            sandbox.run(&["index", named]);
            assert_eq!(sandbox.export().len(), 3);
        }
    }
}

#[test]
fn an_ignore_file_that_cannot_be_read_stops_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("may/a.txt", "otter");
    sandbox.index();
    sandbox.write("may/b.txt", "heron");
    std::os::unix::fs::symlink("gone", sandbox.path("may/.granuleignore")).unwrap();
    assert_eq!(counts(&sandbox.index()), [0; 3]);
    assert!(sandbox.wait()["skipped"][0]["reason"].as_str().unwrap().contains(".granuleignore"));
}

#[test]
fn recycle_bins_and_its_own_output_are_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.write_records("a.jsonl", &reports(0..20));
    sandbox.index();
    for bin in ["#recycle", "#Recycle", "@RECYCLE", "@eadir", "$Recycle.Bin"] {
        sandbox.write(format!("{bin}/a.txt"), "otter");
    }
    let outputs: [(&str, &[&str]); 7] = [
        ("rows.csv", &["export", "--format", "csv"]),
        ("rows.jsonl", &["export", "--text"]),
        ("hits.json", &["search", "report", "--json"]),
        ("log.jsonl", &["log", "--all", "--json"]),
        ("digest.json", &["digest", "--peek", "--json"]),
        ("digest.md", &["digest", "--format", "markdown"]),
        ("digest.txt", &["digest", "--since", "2024-03-01"]),
    ];
    outputs.iter().for_each(|(name, command)| drop(sandbox.write(name, sandbox.run(command))));
    sandbox.run(&["report", "--out", "in/report.html"]);
    let tally = sandbox.index();
    assert_eq!((counts(&tally), &tally["skipped"]), ([0; 3], &0.into()));
}
