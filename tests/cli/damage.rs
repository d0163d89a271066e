//! Damage is harmless or reported, and opening a damaged store does not make it worse.

use std::fs;

use serde_json::json;

use crate::{disk, harness::*, news};

const REMEDY: &str = "granule restore";

/// A closed store, whose last commit has a title that can be found in its data file.
fn store() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &news::wire(2, 3, 5));
    sandbox.index();
    sandbox.write_records(
        "late.jsonl",
        &[json!({ "title": "Landmark", "text": news::text(0, 0, 99) })],
    );
    sandbox.index();
    sandbox
}

#[test]
fn cuts_and_flips_are_harmless_or_reported() {
    let (sandbox, mut random) = (store(), fastrand::Rng::with_seed(1));
    let closed = disk::files(&sandbox.db);
    let answer = sandbox.run(&["export", "--text"]);
    let mut unsealed = closed.clone();
    unsealed.retain(|name, _| !name.ends_with("seal"));
    let reopened = disk::files(&sandbox.db);
    drop(sandbox.watch());
    let mut reported = 0;
    for original in [closed, unsealed, reopened, disk::files(&sandbox.db)] {
        let names = original.iter().filter(|(_, bytes)| !bytes.is_empty()).map(|(name, _)| name);
        let data = names.clone().find(|name| name.ends_with("db")).unwrap();
        for name in names.chain([data; 7]) {
            let mut files = original.clone();
            let bytes = files.get_mut(name).unwrap();
            // Most of a small data file is padding.
            let at = random.usize(..=bytes.iter().rposition(|byte| *byte != 0).unwrap());
            match random.bool() {
                true => bytes.truncate(at),
                false => bytes[at] ^= 1 << random.u8(..8),
            }
            disk::replace(&sandbox.db, &files);
            let output = sandbox.output(&["export", "--text"]);
            let message = String::from_utf8(output.stderr).unwrap();
            if output.status.success() {
                assert!(
                    output.stdout == answer.as_bytes() && message.is_empty(),
                    "{name:?} at {at}: {message}"
                );
                sandbox.run(&["check"]);
            } else {
                assert_eq!(output.status.code(), Some(2), "{name:?} at {at}: {message}");
                assert!(
                    message.contains(REMEDY) && message.lines().count() == 1,
                    "{name:?} at {at}: {message}"
                );
                assert!(disk::files(&sandbox.db) == files, "{name:?} at {at} was made worse");
                reported += 1;
            }
        }
    }
    assert!(reported >= 10, "{reported}");
}

#[test]
fn every_command_reports_a_lost_commit_and_touches_nothing() {
    let sandbox = store();
    disk::flip_at(&sandbox.db, b"Landmark");
    let files = disk::files(&sandbox.db);
    let commands: [&[&str]; 6] = [
        &["tree"],
        &["search", "landmark"],
        &["index", "in"],
        &["watch", "in"],
        &["compact"],
        &["backup", "saved"],
    ];
    for command in commands {
        let message = sandbox.error(command);
        assert!(message.contains("damaged") && message.contains(REMEDY), "{command:?}: {message}");
    }
    assert_eq!(sandbox.output(&["check"]).status.code(), Some(1));
    assert!(disk::files(&sandbox.db) == files);
    assert!(sandbox.error(&["backup", "saved"]).contains("saved.partial"));
}

#[test]
fn an_older_copy_of_the_data_is_noticed() {
    let sandbox = store();
    let data = disk::data_file(&sandbox.db).with_file_name("");
    let older = disk::files(&data);
    sandbox.write("note.txt", news::text(1, 1, 99));
    sandbox.index();
    disk::replace(&data, &older);
    assert!(sandbox.error(&["tree"]).contains("its data ends at commit"));
    fs::remove_dir_all(data).unwrap();
    assert!(sandbox.error(&["index", "in"]).contains("its data file is missing"));
}

#[test]
fn damage_under_a_running_daemon_is_not_sealed_in() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.watch();
    sandbox
        .write_records("a.jsonl", &[json!({ "title": "Landmark", "text": news::text(0, 0, 0) })]);
    sandbox.wait();
    disk::flip_at(&sandbox.db, b"Landmark");
    daemon.stop(&sandbox);
    let files = disk::files(&sandbox.db);
    assert!(sandbox.error(&["status"]).contains("damaged"));
    assert!(disk::files(&sandbox.db) == files);
}

#[test]
fn a_lost_head_or_snapshot_is_mended() {
    let sandbox = store();
    let rows = sandbox.export();
    fs::remove_file(sandbox.db.join("HEAD")).unwrap();
    assert_eq!(sandbox.export(), rows);
    let snapshot =
        disk::walk(&sandbox.db).find(|path| path.file_stem().is_some_and(|stem| stem == "snap"));
    fs::write(snapshot.unwrap(), "rubbish").unwrap();
    assert_eq!(sandbox.export(), rows);
}

#[test]
fn a_store_that_was_closed_or_killed_is_opened_where_it_lies() {
    let sandbox = store();
    let data = disk::data_file(&sandbox.db);
    sandbox.export();
    sandbox.watch().stop(&sandbox);
    let daemon = sandbox.watch();
    sandbox.write("note.txt", news::text(1, 1, 99));
    assert_eq!(sandbox.wait()["documents"], 32);
    drop(daemon);
    assert_eq!(sandbox.export().len(), 32);
    assert!(data.starts_with(sandbox.db.join("data-1")) && data.exists());
    assert!(fs::metadata(data).unwrap().len() < 500_000, "sled's padding was left");
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let sandbox = store();
    sandbox.run(&["backup", "saved"]);
    fs::write(sandbox.db.join("HEAD"), "granule format 999 laid out otherwise\n").unwrap();
    fs::remove_file(sandbox.db.join("lock")).unwrap();
    let files = disk::files(&sandbox.db);
    let commands: [&[&str]; 4] =
        [&["check"], &["index", "in"], &["compact"], &["restore", "--force", "saved"]];
    for command in commands {
        assert!(sandbox.error(command).contains("format 999"), "{command:?}");
    }
    assert!(disk::files(&sandbox.db) == files);
}

#[test]
fn a_daemon_whose_store_is_moved_away_stops_and_spares_the_next() {
    let sandbox = store();
    let mut daemon = sandbox.watch();
    fs::rename(&sandbox.db, sandbox.root.join("moved")).unwrap();
    sandbox.index();
    let rows = sandbox.export();
    sandbox.write("note.txt", news::text(1, 1, 99));
    eventually("the daemon ends", || daemon.child.try_wait().unwrap().is_some());
    assert!(daemon.log().contains("moved or deleted"), "{}", daemon.log());
    assert_eq!(sandbox.export(), rows);
}

#[test]
fn one_bad_page_costs_one_page_and_a_write_to_it_fails() {
    let mut wire = news::wire(4, 5, 60);
    wire[100]["title"] = "Landmark".into();
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &wire);
    sandbox.index();
    sandbox.run(&["move", "d101", "g0"]);
    sandbox.run(&["backup", "saved"]);
    let (rows, whole) = (sandbox.export(), fs::read(sandbox.root.join("saved")).unwrap());
    disk::flip_at(&sandbox.db, b"Landmark");
    let export = sandbox.output(&["export"]);
    let said = String::from_utf8(export.stderr).unwrap();
    assert!(said.contains("damaged") && !export.status.success(), "{said}");
    let saved = export.stdout.iter().filter(|byte| **byte == b'\n').count();
    // A page is one block.
    assert!((wire.len() - 100..wire.len()).contains(&saved), "{saved}");
    assert!(said.contains("d101") && said.contains("wire.jsonl"), "{said}");
    let mut edited = wire.clone();
    edited[100]["text"] = "otter".into();
    sandbox.write_records("wire.jsonl", &edited);
    assert!(sandbox.error(&["index", "in"]).contains("damaged"));
    assert!(sandbox.error(&["backup", "saved"]).contains("d101"));
    assert!(fs::read(sandbox.root.join("saved")).unwrap() == whole);

    sandbox.write_records("wire.jsonl", &wire);
    sandbox.run(&["restore", "--force", "saved.partial"]);
    assert_eq!(sandbox.export().len(), saved);
    sandbox.index();
    let mended = sandbox.export();
    disk::assert_kept(&rows, &mended);
    assert_eq!((mended.len(), &mended[100]["path"]), (rows.len(), &json!([])));
}
