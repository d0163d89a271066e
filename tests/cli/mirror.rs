//! The store mirrors the folders: edits, renames, deletions, and the guards against losing documents.

use std::fs;

use serde_json::{Value, json};

use crate::{harness::*, news};

/// Added, updated, removed and unchanged.
fn counts(tally: &Value) -> [u64; 4] {
    ["added", "updated", "removed", "unchanged"].map(|name| tally[name].as_u64().unwrap())
}

fn write_reports(sandbox: &Sandbox, serials: std::ops::Range<usize>) {
    serials.for_each(|serial| {
        drop(sandbox.write(format!("{serial:02}.txt"), news::text(serial % 3, 0, serial)))
    });
}

fn delete_reports(sandbox: &Sandbox, serials: std::ops::Range<usize>) {
    serials.for_each(|serial| fs::remove_file(sandbox.path(format!("{serial:02}.txt"))).unwrap());
}

#[test]
fn only_the_records_that_changed_are_filed_again() {
    let sandbox = Sandbox::new();
    let mut records = news::wire(2, 2, 5);
    records.extend([
        json!({"text": "no key here"}),
        json!({"id": "twice", "text": "first"}),
        json!({"id": "twice", "text": "second"}),
    ]);
    sandbox.write_records("r.jsonl", &records);
    sandbox.index();
    let (before, _daemon) = (sandbox.export(), sandbox.watch());

    let edited = format!("{} An edit.", records[3]["text"].as_str().unwrap());
    records[3]["text"] = edited.as_str().into();
    records.remove(5);
    records.reverse();
    records.push(news::record(0, 0, 50));
    sandbox.write_records("r.jsonl", &records);
    assert_eq!(sandbox.wait()["analysed"], 2);
    let after = sandbox.export();
    let identities = |rows: &[Value]| {
        rows.iter().map(|row| (row["id"].clone(), row["key"].clone())).collect::<Vec<_>>()
    };
    assert_eq!(identities(&after[..22]), identities(&[&before[..5], &before[6..]].concat()));
    assert_eq!((&after[3]["text"], after.len()), (&json!(edited), 23));
}

#[test]
fn index_counts_what_it_did() {
    let sandbox = Sandbox::new();
    write_reports(&sandbox, 0..5);
    assert_eq!(counts(&sandbox.index()), [5, 0, 0, 0]);
    assert_eq!(counts(&sandbox.index()), [0, 0, 0, 5]);
    sandbox.write("00.txt", format!("Edited: {}", news::text(0, 0, 0)));
    delete_reports(&sandbox, 1..2);
    write_reports(&sandbox, 5..7);
    assert_eq!(counts(&sandbox.index()), [2, 1, 1, 3]);
    assert_eq!(row(&sandbox.export(), "00.txt")["id"], "d1");
    assert!(sandbox.error(&["show", "d2"]).contains("removed"));
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("a.txt", "On the river bank is an otter");
    sandbox.index();
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    fs::write(&path, "On the river bank is an egret").unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(counts(&sandbox.index()), [0, 1, 0, 0]);
}

#[test]
fn copying_renaming_and_touching_segment_nothing() {
    let sandbox = Sandbox::new();
    write_reports(&sandbox, 0..3);
    sandbox.index();
    let daemon = sandbox.watch();
    fs::copy(sandbox.path("00.txt"), sandbox.path("copy.txt")).unwrap();
    fs::create_dir(sandbox.path("sub")).unwrap();
    fs::rename(sandbox.path("01.txt"), sandbox.path("sub/moved.txt")).unwrap();
    fs::File::options()
        .write(true)
        .open(sandbox.path("02.txt"))
        .unwrap()
        .set_modified(std::time::SystemTime::now())
        .unwrap();
    assert_eq!(sandbox.wait()["analysed"], 0);
    let rows = sandbox.export();
    assert_eq!(
        ["00.txt", "sub/moved.txt", "02.txt", "copy.txt"]
            .map(|name| row(&rows, name)["id"].clone()),
        ["d1", "d2", "d3", "d4"]
    );
    assert_eq!(row(&rows, "copy.txt")["duplicate_of"], "d1");
    daemon.stop(&sandbox);

    for _ in 0..2 {
        let daemon = sandbox.watch();
        let status = sandbox.wait();
        assert_eq!(
            (&status["analysed"], &status["skipped"], sandbox.export()),
            (&json!(0), &json!([]), rows.clone())
        );
        assert!(!daemon.stop(&sandbox).contains("granule:"));
    }
}

#[test]
fn ids_follow_swaps_moves_between_disks_and_a_renamed_folder() {
    let sandbox = Sandbox::new();
    write_reports(&sandbox, 0..5);
    sandbox.index();
    let rename = |from: &str, to: &str| fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
    [("00.txt", "swap"), ("01.txt", "00.txt"), ("swap", "01.txt"), ("03.txt", "04.txt")]
        .into_iter()
        .for_each(|(from, to)| rename(from, to));
    fs::copy(sandbox.path("02.txt"), sandbox.path("copied.txt")).unwrap();
    delete_reports(&sandbox, 2..3);
    assert_eq!(counts(&sandbox.index()), [0, 0, 1, 4]);

    fs::rename(sandbox.root.join("in"), sandbox.root.join("archive")).unwrap();
    assert_eq!(counts(&sandbox.json(&["index", "archive"])), [0, 0, 0, 4]);
    let rows = sandbox.export();
    assert_eq!(
        ["01", "00", "copied", "04"]
            .map(|name| row(&rows, &format!("archive/{name}.txt"))["id"].clone()),
        ["d1", "d2", "d3", "d4"]
    );
}

#[test]
fn every_file_is_filed_or_skipped_with_a_reason() {
    let sandbox = Sandbox::new();
    write_reports(&sandbox, 0..97);
    sandbox.write("empty.txt", "");
    sandbox.write("picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    sandbox.write("broken.pdf", "%PDF-1.4 and no more");
    let tally = sandbox.index();
    assert_eq!((&tally["added"], &tally["skipped"]), (&json!(97), &json!(3)));
    let skipped = sandbox.json(&["status"])["skipped"].as_array().unwrap().clone();
    for name in ["empty.txt", "picture.png", "broken.pdf"] {
        let reason = row(&skipped, name)["reason"].as_str().unwrap();
        assert!(
            reason.len() > 5 && sandbox.run(&["status"]).contains(&format!("{name}: {reason}"))
        );
    }

    sandbox.write("empty.txt", "now it has text");
    fs::remove_file(sandbox.path("picture.png")).unwrap();
    let tally = sandbox.index();
    assert_eq!((&tally["added"], &tally["skipped"]), (&json!(1), &json!(1)));
}

#[test]
fn a_file_that_becomes_unreadable_keeps_its_documents() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "r.jsonl",
        format!("{}\nnot json\n{}\n", news::record(0, 0, 0), news::record(0, 0, 1)),
    );
    assert_eq!(sandbox.index()["added"], 2);
    assert!(sandbox.json(&["status"])["skipped"][0]["reason"].as_str().unwrap().contains("line 2"));
    let before = sandbox.export();
    sandbox.write("r.jsonl", "all of it\nis rubbish now\n");
    assert_eq!(sandbox.index()["removed"], 0);
    assert_eq!(sandbox.export(), before);
    assert_eq!(sandbox.json(&["status"])["skipped"][0]["source"], before[0]["source"]);
}

#[test]
fn a_mass_removal_waits_for_the_files_or_a_confirmation() {
    let sandbox = Sandbox::new();
    write_reports(&sandbox, 0..40);
    sandbox.index();
    let before = sandbox.export();
    delete_reports(&sandbox, 0..30);
    for _ in 0..2 {
        assert_eq!(sandbox.index()["removed"], 0);
        assert_eq!(sandbox.json(&["status"])["missing"][0]["documents"], 30);
        assert!(sandbox.run(&["status"]).contains("forget --missing"));
    }
    write_reports(&sandbox, 0..30);
    assert_eq!(counts(&sandbox.index()), [0, 0, 0, 40]);
    assert_eq!((sandbox.export(), &sandbox.json(&["status"])["missing"]), (before, &json!([])));

    delete_reports(&sandbox, 0..30);
    sandbox.index();
    write_reports(&sandbox, 0..5);
    assert_eq!(sandbox.json(&["forget", "--missing"])["removed"], 25);
    assert_eq!((sandbox.export().len(), &sandbox.json(&["status"])["missing"]), (15, &json!([])));
}

#[test]
fn twenty_documents_or_half_go_without_confirmation() {
    for (all, deleted) in [(20, 20), (44, 22)] {
        let sandbox = Sandbox::new();
        write_reports(&sandbox, 0..all);
        sandbox.index();
        delete_reports(&sandbox, 0..deleted);
        assert_eq!(sandbox.index()["removed"], deleted);
    }
}

#[test]
fn an_emptied_file_of_many_records_is_a_mass_removal() {
    let sandbox = Sandbox::new();
    sandbox.write_records("r.jsonl", &news::wire(2, 3, 5));
    sandbox.index();
    sandbox.write("r.jsonl", "");
    assert_eq!(sandbox.index()["missing"], 30);
    assert_eq!(sandbox.json(&["forget", "--missing"])["removed"], 30);
}

#[test]
fn keep_is_remembered_and_frees_a_deleted_file_s_name() {
    let sandbox = Sandbox::new();
    write_reports(&sandbox, 0..3);
    sandbox.run(&["index", "--keep", "in"]);
    delete_reports(&sandbox, 0..1);
    assert_eq!(counts(&sandbox.index()), [0, 0, 0, 2]);
    sandbox.write("00.txt", news::text(5, 0, 0));
    // Replaced between two looks, by another text and by an editor's new version.
    for (name, text) in
        [("01.txt", news::text(6, 0, 0)), ("02.txt", news::text(2, 0, 2) + " and more")]
    {
        fs::rename(sandbox.write("new.tmp", text), sandbox.path(name)).unwrap();
    }
    assert_eq!(counts(&sandbox.index()), [2, 1, 0, 0]);
    let rows = sandbox.export();
    assert_eq!((rows.len(), &rows[1]["text"]), (5, &json!(news::text(1, 0, 1))));
    assert_eq!(sandbox.json(&["forget", "in/01.txt"])["removed"], 2);
}

#[test]
fn a_forgotten_path_stays_out_until_index_names_it() {
    let sandbox = Sandbox::new();
    write_reports(&sandbox, 0..2);
    sandbox.write("drafts/a.txt", "draft");
    let daemon = sandbox.watch();
    assert_eq!(sandbox.json(&["forget", "in/drafts", "in/00.txt"])["removed"], 2);
    sandbox.write("drafts/b.txt", "another draft");
    assert_eq!(sandbox.wait()["documents"], 1);
    assert!(sandbox.path("drafts/a.txt").exists());
    assert!(sandbox.error(&["forget", "in/never.txt"]).contains("never.txt"));
    daemon.stop(&sandbox);

    assert_eq!(sandbox.index()["added"], 0);
    assert_eq!(sandbox.json(&["index", "in/drafts"])["added"], 2);
    assert_eq!(counts(&sandbox.index()), [0, 0, 0, 3]);
}

#[test]
fn ignore_patterns_are_in_gitignore_syntax() {
    let sandbox = Sandbox::new();
    for name in [
        "a.txt",
        "old/b.txt",
        "sub/old.txt",
        "sub/c.log.txt",
        "sub/keep.log.txt",
        "notes/d.txt",
        "sub/notes/e.txt",
    ] {
        sandbox.write(name, name);
    }
    sandbox.settings("ignore = ['old/', '*.log.txt', '!keep.*']");
    sandbox.write(".granuleignore", "# mine\r\n/notes\r\n");
    let texts = || sandbox.export().iter().map(|row| row["text"].clone()).collect::<Vec<_>>();
    sandbox.index();
    assert_eq!(texts(), ["a.txt", "sub/keep.log.txt", "sub/notes/e.txt", "sub/old.txt"]);
    // A path that is named comes in, and stays in, whatever the patterns say.
    sandbox.run(&["index", "in/old"]);
    assert_eq!(counts(&sandbox.index()), [0, 0, 0, 4]);
    assert_eq!(texts().len(), 5);
}

#[test]
fn a_file_that_crashed_its_reader_is_tried_again_only_when_it_changes() {
    let sandbox = Sandbox::new();
    let page =
        sandbox.write("page.html", "<title>Otters</title><p>The otters are back on the river.");
    sandbox.write("good.txt", "heron");
    let dying = granule::Options { extractor: Some("false".into()), must_exist: false };
    let archive = granule::Archive::open_with(&sandbox.db, dying).unwrap();
    let tally = archive.ask(granule::Index::new([sandbox.path("")]).unwrap()).unwrap();
    assert_eq!((tally.added, tally.skipped), (1, 1));
    drop(archive);

    // The program's own reader would manage it.
    assert_eq!(counts(&sandbox.index()), [0, 0, 0, 1]);
    assert!(sandbox.run(&["status"]).contains("crashed"));
    fs::write(&page, fs::read(&page).unwrap()).unwrap();
    assert_eq!(counts(&sandbox.index()), [1, 0, 0, 1]);
}
