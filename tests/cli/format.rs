//! Stores and backups that released builds wrote still read the same. Never remake their fixtures.

use std::{fs, io::Cursor, process::Stdio, thread, time::Instant};

use serde_json::Value;

use crate::{disk, harness::*};

const FORMAT_1: &[u8] = include_bytes!("../../fixtures/stores/format-1.zip");
/// The same news under other settings, with each kind of correction and a forgotten file.
const FORMAT_1_CORRECTED: &[u8] = include_bytes!("../../fixtures/stores/format-1-corrected.zip");

const FORMAT_2: &[u8] = include_bytes!("../../fixtures/stores/format-2.zip");
/// Each kind of correction, and the export from before them.
const FORMAT_2_CORRECTED: &[u8] = include_bytes!("../../fixtures/stores/format-2-corrected.zip");

/// It holds `store`, `backup`, and what the released build printed for them.
fn unpacked(fixture: &[u8]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    zip::ZipArchive::new(Cursor::new(fixture)).unwrap().extract(&sandbox.root).unwrap();
    sandbox.db = sandbox.root.join("store");
    sandbox
}

/// JSON may gain fields, and labels are worked out afresh. All else is as it was.
#[track_caller]
fn assert_includes(now: &Value, then: &Value) {
    match (now, then) {
        (Value::Array(now), Value::Array(then)) => {
            assert_eq!(now.len(), then.len());
            now.iter().zip(then).for_each(|(now, then)| assert_includes(now, then));
        }
        (Value::Object(now), Value::Object(then)) => {
            then.iter()
                .filter(|(name, _)| !name.ends_with("label"))
                .for_each(|(name, then)| assert_includes(&now[name], then));
        }
        _ => assert_eq!(now, then),
    }
}

#[track_caller]
fn assert_as_released(sandbox: &Sandbox) {
    let printed = |name| {
        let text = fs::read_to_string(sandbox.root.join(name)).unwrap();
        // The upgrade works out which entry an undo of format 1 took back.
        let text = text.replace("undid a pin", "undid the pin of entry 100");
        text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect::<Value>()
    };
    assert_includes(&sandbox.export().into(), &printed("export.jsonl"));
    assert_includes(&sandbox.json_lines(&["log", "--all"]).into(), &printed("log.jsonl"));
    if sandbox.root.join("tree.json").exists() {
        assert_includes(&sandbox.json(&["tree", "--all"]), &printed("tree.json")[0]);
    }
    assert!(!sandbox.search("台风").is_empty());
}

#[test]
fn each_format_opens_and_restores_whole() {
    for fixture in [FORMAT_1, FORMAT_1_CORRECTED, FORMAT_2] {
        let mut sandbox = unpacked(fixture);
        assert_as_released(&sandbox);
        assert!(
            fs::read_to_string(sandbox.db.join("HEAD")).unwrap().starts_with("granule format 3")
        );
        sandbox.db = sandbox.root.join("restored");
        sandbox.run(&["restore", "backup"]);
        assert_as_released(&sandbox);
    }
}

#[test]
fn corrections_and_the_last_digest_outlast_the_upgrade() {
    let sandbox = unpacked(FORMAT_1_CORRECTED);
    assert!(sandbox.run(&["tree", "--all"]).contains(" 台风  "));
    assert_eq!(sandbox.json(&["digest", "--peek"])["documents"], 0);
    let undone = [(); 5].map(|()| sandbox.json(&["undo"])["op"].clone());
    assert_eq!(undone, ["move", "move", "merge", "pin", "rename"]);
    sandbox.export();
}

#[test]
fn a_subject_of_format_2_has_the_alert_that_nobody_had_asked_for() {
    let alerts = unpacked(FORMAT_2).json_lines(&["alerts"]);
    assert!(matches!(&alerts[..], [only] if only["seq"] == 1 && only["subject"] == "typhoon"));
}

#[test]
fn the_corrections_of_format_2_can_be_undone() {
    let sandbox = unpacked(FORMAT_2_CORRECTED);
    let place = |row: &Value| ["id", "path", "duplicate_of"].map(|name| row[name].clone());
    let before = fs::read_to_string(sandbox.root.join("export.jsonl")).unwrap();
    let before = before.lines().map(|line| place(&serde_json::from_str(line).unwrap()));
    let undone = [(); 9].map(|()| sandbox.json(&["undo"])["op"].clone());
    assert_eq!(undone, ["unfold", "new", "split", "new", "merge", "move", "move", "pin", "rename"]);
    assert_eq!(Vec::from_iter(sandbox.export().iter().map(place)), Vec::from_iter(before));
    assert!(!sandbox.run(&["tree", "--all"]).contains("Named"));
}

#[test]
fn format_1_that_was_not_closed_or_has_lost_its_head_is_not_damage() {
    for lost in ["seal", "HEAD"] {
        let sandbox = unpacked(FORMAT_1);
        fs::remove_file(disk::walk(&sandbox.db).find(|path| path.ends_with(lost)).unwrap())
            .unwrap();
        assert_as_released(&sandbox);
    }
}

#[test]
fn an_upgrade_is_safe_to_interrupt() {
    let (timed, start) = (unpacked(FORMAT_1_CORRECTED), Instant::now());
    timed.run(&["status"]);
    let (run, sandbox, mut before_the_end) = (start.elapsed(), unpacked(FORMAT_1_CORRECTED), 0);
    for tenths in 0..10 {
        let mut child = sandbox.command(&["status"]).stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(run * tenths / 10);
        child.kill().unwrap();
        child.wait().unwrap();
        let old =
            fs::read_to_string(sandbox.db.join("HEAD")).unwrap().starts_with("granule format 1");
        before_the_end += usize::from(
            old && disk::files(&sandbox.db).keys().filter(|name| name.ends_with("db")).count() > 1,
        );
    }
    assert!(before_the_end > 0, "no kill fell within the upgrade");
    assert_as_released(&sandbox);
}

#[test]
fn only_a_change_that_a_person_made_clusters_an_old_store_again() {
    let rebuilds = |settings: &str| {
        let sandbox = unpacked(FORMAT_1_CORRECTED);
        sandbox.settings(settings);
        sandbox
            .json_lines(&["log", "--all"])
            .iter()
            .filter(|entry| entry["op"] == "rebuild")
            .count()
    };
    assert_eq!(rebuilds("granularity = 1.1\nweights = { place = 2.0, title = 3 }\nthreads = 1"), 0);
    assert_eq!(rebuilds("granularity = 1.1"), 1);
}
