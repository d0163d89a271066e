//! A run does only what is new, and comes to what any other way would have.

use std::{fs, io::Write};

use serde_json::{Value, json};

use crate::{harness::*, news};

/// Each document's key, place and labels.
fn filing(sandbox: &Sandbox) -> Vec<Value> {
    let fields = ["id", "key", "row", "time", "path", "duplicate_of", "theme_label", "topic_label"];
    sandbox
        .export()
        .iter()
        .map(|row| fields.map(|name| row[name].clone()).to_vec().into())
        .collect()
}

#[test]
fn one_daemon_and_many_runs_give_the_same_tree() {
    let (runs, watched) = (Sandbox::new(), Sandbox::new());
    let _daemon = watched.watch();
    for (round, batch) in news::wire(5, 6, 120).chunks(300).enumerate() {
        for sandbox in [&runs, &watched] {
            // Every third replaces an earlier one, whose documents then go.
            let name =
                format!("{}.jsonl", if round % 3 == 2 && round > 8 { round - 8 } else { round });
            fs::rename(sandbox.write_records(".draft", batch), sandbox.path(name)).unwrap();
        }
        runs.index();
        watched.wait();
        assert_eq!(filing(&runs), filing(&watched), "round {round}");
    }
    assert_eq!(runs.run(&["tree", "--depth", "9"]), watched.run(&["tree", "--depth", "9"]));
}

/// Over a megabyte, from which a file is read on from where it ended.
fn long_file() -> Vec<Value> {
    let mut wire = news::wire(2, 3, 20);
    wire.iter_mut().for_each(|record| record["spare"] = json!([["x".repeat(10_000)]]));
    wire
}

fn append(sandbox: &Sandbox, text: &str) {
    let file = fs::File::options().append(true).open(sandbox.path("wire.jsonl"));
    file.unwrap().write_all(text.as_bytes()).unwrap();
}

#[test]
fn appended_rows_are_filed_as_if_the_file_were_read_whole() {
    let (wire, [tailed, whole]) = (long_file(), [Sandbox::new(), Sandbox::new()]);
    let row = |nth: usize| format!("{}\n", news::record(0, 0, 500 + nth));
    let reused = json!({ "id": wire[3]["id"], "text": news::text(1, 9, 0) });
    let (cut, dated) = (row(2), json!({ "text": news::text(1, 8, 0), "date": "01/02/2024" }));
    let settles = json!({ "text": news::text(1, 7, 0), "date": "13/02/2024" });
    let additions = [
        row(0),
        format!("not JSON\n\n{}", row(1)),
        format!("{}\n", wire[5]),
        cut[..40].into(),
        cut[40..].into(),
        format!("{reused}\n"),
        format!("{dated}\n"),
        format!("{settles}\n"),
    ];
    for sandbox in [&tailed, &whole] {
        sandbox.write_records("wire.jsonl", &wire);
        sandbox.index();
    }
    for (round, addition) in additions.iter().enumerate() {
        [&tailed, &whole].into_iter().for_each(|sandbox| append(sandbox, addition));
        // A change to its first line, which leaves the record as it is.
        let text = fs::read_to_string(whole.path("wire.jsonl")).unwrap();
        whole.write("wire.jsonl", format!(" {text}"));
        let [got, wanted] = [&tailed, &whole].map(|sandbox| {
            let mut tally = sandbox.index();
            // An id has been used again.
            assert!(tally["notes"].take() != 0 || ![2, 5].contains(&round), "round {round}");
            tally
        });
        assert_eq!((got, filing(&tailed)), (wanted, filing(&whole)), "round {round}");
    }
    assert!(tailed.run(&["status", "--all"]).contains(&format!("line {}:", wire.len() + 2)));
    tailed.run(&["check"]);
}

#[test]
fn an_edit_that_comes_with_appended_rows_is_seen() {
    let (mut wire, sandbox) = (long_file(), Sandbox::new());
    wire[60]["title"] = "Otter".into();
    sandbox.write_records("wire.jsonl", &wire);
    sandbox.index();
    wire[60]["title"] = "Heron".into();
    wire.push(news::record(0, 0, 500));
    sandbox.write_records("wire.jsonl", &wire);
    let tally = sandbox.index();
    assert_eq!((&tally["added"], &tally["updated"]), (&json!(1), &json!(1)));
    assert_eq!((sandbox.search("heron").len(), sandbox.search("otter").len()), (1, 0));
}
