//! `backup` and `restore`.

use std::{fs, process::Stdio, thread, time::Instant};

use serde_json::Value;

use crate::{disk, harness::*, news};

/// A store with a history, and with a document that no file has any more.
fn store() -> Sandbox {
    let sandbox = Sandbox::new();
    let removed = sandbox.write("removed.txt", news::text(0, 0, 98));
    let kept = sandbox.write("kept.txt", news::text(0, 0, 99));
    sandbox.write_records("wire.jsonl", &news::wire(2, 3, 5));
    sandbox.index();
    fs::remove_file(removed).unwrap();
    sandbox.index();
    fs::remove_file(kept).unwrap();
    sandbox.run(&["index", "--keep", "in"]);
    sandbox
}

fn answers(sandbox: &Sandbox) -> [String; 4] {
    sandbox.run(&["check"]);
    let word = news::word(10_000);
    let queries: [&[&str]; 4] = [
        &["export", "--text"],
        &["tree", "--json"],
        &["log", "--all", "--json"],
        &["search", &word],
    ];
    queries.map(|query| sandbox.run(query))
}

#[test]
fn a_backup_of_a_running_daemon_restores_to_the_same_store() {
    let sandbox = store();
    let daemon = sandbox.watch();
    let before = answers(&sandbox);
    assert_eq!(sandbox.json(&["backup", "saved"])["documents"], 31);
    assert!(sandbox.error(&["restore", "--force", "saved"]).contains("granule stop"));
    daemon.stop(&sandbox);

    fs::remove_dir_all(&sandbox.db).unwrap();
    sandbox.run(&["restore", "saved"]);
    assert_eq!(answers(&sandbox), before);
    sandbox.write("new.txt", news::text(1, 1, 99));
    assert_eq!(sandbox.index()["added"], 1);
    assert_eq!(row(&sandbox.export(), "new.txt")["id"], "d1000034");
}

#[test]
fn only_force_replaces_a_store_and_it_may_be_damaged() {
    let sandbox = store();
    let before = answers(&sandbox);
    sandbox.run(&["backup", "saved"]);
    let files = disk::files(&sandbox.db);
    assert!(sandbox.error(&["restore", "saved"]).contains("--force"));
    assert!(disk::files(&sandbox.db) == files);

    fs::write(disk::data_file(&sandbox.db), "rubbish").unwrap();
    fs::write(sandbox.db.join("HEAD"), "").unwrap();
    sandbox.settings("not = [toml");
    assert!(sandbox.error(&["restore", "saved"]).contains("--force"));
    sandbox.run(&["restore", "--force", "saved"]);
    assert_eq!(answers(&sandbox), before);
    assert_eq!(fs::read_to_string(sandbox.db.join("granule.toml.old")).unwrap(), "not = [toml");
}

#[test]
fn a_bad_backup_changes_nothing() {
    let (sandbox, mut random) = (store(), fastrand::Rng::with_seed(1));
    sandbox.run(&["backup", "saved"]);
    let (good, files) = (fs::read(sandbox.root.join("saved")).unwrap(), disk::files(&sandbox.db));
    let mut bad = vec![Vec::new(), good[..good.len() - 16].to_vec(), [&good[..], b"\n"].concat()];
    for _ in 0..8 {
        let (mut flipped, at) = (good.clone(), random.usize(..good.len()));
        flipped[at] ^= 1 << random.u8(..8);
        bad.extend([flipped, good[..at].to_vec()]);
    }
    for bytes in bad {
        fs::write(sandbox.root.join("bad"), bytes).unwrap();
        assert!(sandbox.error(&["restore", "--force", "bad"]).contains("damaged"));
    }
    assert!(sandbox.error(&["--db", "new", "restore", "bad"]).contains("damaged"));
    fs::write(sandbox.root.join("newer"), "granule backup format 999\n").unwrap();
    assert!(sandbox.error(&["restore", "--force", "newer"]).contains("upgrade granule"));
    assert!(disk::files(&sandbox.db) == files && !sandbox.root.join("new").exists());
}

#[test]
fn other_files_are_never_overwritten() {
    let sandbox = store();
    let note = sandbox.write("data-7/note.txt", "mine");
    assert!(sandbox.error(&["backup", "in/data-7/note.txt"]).contains("not a backup"));
    assert!(sandbox.error(&["backup", "in"]).contains("not a backup"));
    assert!(sandbox.error(&["backup", "db/saved"]).contains("inside the store"));
    assert!(sandbox.error(&["backup", "nowhere/saved"]).contains("nowhere"));
    sandbox.run(&["backup", "saved"]);
    sandbox.run(&["backup", "saved"]);
    assert!(
        sandbox.error(&["--db", "in", "restore", "--force", "saved"]).contains("holds other files")
    );
    assert_eq!(fs::read_to_string(note).unwrap(), "mine");
}

#[test]
fn settings_and_word_lists_come_back() {
    let sandbox = Sandbox::new();
    let outside = sandbox.root.join("lock");
    sandbox.settings(&format!(
        "# Mine\ndictionary = 'words.txt'\nstop_words = '{}' # too\n",
        outside.display()
    ));
    fs::write(sandbox.db.join("words.txt"), "machine learning\n").unwrap();
    fs::write(&outside, news::word(10_001)).unwrap();
    sandbox.write_records("wire.jsonl", &news::wire(2, 3, 5));
    sandbox.index();
    let (before, settings) =
        (answers(&sandbox), || fs::read_to_string(sandbox.db.join("granule.toml")).unwrap());
    let written = settings();
    sandbox.run(&["backup", "saved"]);

    fs::remove_dir_all(&sandbox.db).unwrap();
    sandbox.run(&["restore", "saved"]);
    assert_eq!((answers(&sandbox), settings()), (before.clone(), written));

    fs::remove_file(&outside).unwrap();
    sandbox.run(&["restore", "--force", "saved"]);
    assert_eq!(answers(&sandbox), before);
    assert_eq!(
        settings(),
        "# Mine\ndictionary = 'words.txt'\nstop_words = \"stop_words-lock\" # too\n"
    );
    assert!(!outside.exists());
}

#[test]
fn an_interrupted_restore_leaves_the_old_store_or_the_new() {
    let (sandbox, mut random) = (store(), fastrand::Rng::with_seed(1));
    sandbox.run(&["backup", "saved"]);
    let state =
        || (sandbox.export(), fs::read(sandbox.db.join("granule.toml")).unwrap_or_default());
    let new = state();
    sandbox.settings("granularity = 2.0");
    sandbox.write("new.txt", news::text(1, 1, 99));
    sandbox.index();
    let (old, files, start) = (state(), disk::files(&sandbox.db), Instant::now());
    sandbox.run(&["restore", "--force", "saved"]);
    let run = start.elapsed();
    for _ in 0..8 {
        disk::replace(&sandbox.db, &files);
        let mut child = sandbox
            .command(&["restore", "--force", "saved"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        thread::sleep(run.mul_f32(random.f32()));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!([&old, &new].contains(&&state()));
    }
}

/// Files a new story on a tracked subject. Returns its document, granule, log entry and alert numbers.
fn go_on(sandbox: &Sandbox, story: usize) -> [u64; 4] {
    let file =
        sandbox.write_records("later.jsonl", &[0, 1, 2].map(|nth| news::record(3, story, nth)));
    let mut add = sandbox.command(&["index", "-"]);
    assert!(add.stdin(fs::File::open(&file).unwrap()).output().unwrap().status.success());
    fs::remove_file(file).unwrap();
    let row = sandbox.export().pop().unwrap();
    sandbox.run(&["track", &format!("s{story}"), row["text"].as_str().unwrap()]);
    let number = |id: &Value| id.as_str().unwrap()[1..].parse().unwrap();
    let last = |args| sandbox.json_lines(args).last().unwrap()["seq"].as_u64().unwrap();
    [number(&row["id"]), number(&row["topic"]), last(&["log", "--all"]), last(&["alerts"])]
}

#[test]
fn after_a_restore_no_number_is_given_again_and_readers_are_told() {
    for fate in ["sound", "damaged", "deleted", "begun afresh"] {
        let sandbox = store();
        let saved = go_on(&sandbox, 0);
        sandbox.run(&["digest"]);
        sandbox.run(&["backup", "saved"]);
        let lost = go_on(&sandbox, 1);
        match fate {
            "sound" => {}
            "damaged" => fs::write(disk::data_file(&sandbox.db), "rubbish").unwrap(),
            _ => fs::remove_dir_all(&sandbox.db).unwrap(),
        }
        if fate == "begun afresh" {
            sandbox.index();
        }
        sandbox.run(&["restore", "--force", "saved"]);
        let new = go_on(&sandbox, 2);
        assert!(new.iter().zip(lost).all(|(new, lost)| *new > lost), "{fate}: {lost:?} {new:?}");
        assert_eq!(new[0] < 100, fate == "sound");

        sandbox.run(&["compact"]);
        for (command, at) in [("log", 2), ("alerts", 3)] {
            let message = sandbox.error(&[command, "--after", &lost[at].to_string()]);
            assert!(message.contains("restored from a backup"), "{fate}: {message}");
            for after in [message.split_whitespace().last().unwrap(), &saved[at].to_string()] {
                let read = sandbox.json_lines(&[command, "--after", after]);
                assert_eq!(read.last().unwrap()["seq"], new[at], "{fate}");
            }
        }
        assert_eq!(sandbox.json_lines(&["log", "--all"])[0]["seq"], 1);
        let digest = sandbox.json(&["digest"]);
        assert!(digest["restored"].is_string() && digest["documents"] == 3, "{fate}");
        assert!(sandbox.json(&["digest"])["restored"].is_null());

        sandbox.run(&["restore", "--force", "saved"]);
        assert!(go_on(&sandbox, 3).iter().zip(new).all(|(again, new)| *again > new), "{fate}");
    }
}
