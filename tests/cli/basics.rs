//! The main job, end to end, and the command-line contract.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use serde_json::json;

use crate::{harness::*, news};

#[test]
fn a_restart_reprocesses_nothing() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.watch();
    sandbox.write_records("wire.jsonl", &news::wire(3, 3, 5));
    sandbox.wait();
    sandbox.write("a/b/note.txt", news::text(0, 0, 99));
    assert_eq!(sandbox.wait()["analysed"], 46);
    let before = sandbox.export();
    daemon.stop(&sandbox);

    let _daemon = sandbox.watch();
    assert_eq!(sandbox.wait()["analysed"], 0);
    assert_eq!(sandbox.export(), before);
    assert!(before[0]["topic"].is_string());
    assert_eq!(row(&before, "note.txt")["topic"], before[0]["topic"]);
}

#[test]
fn the_sample_news_falls_into_its_stories() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json(&["index", fixtures()])["added"], 66);
    let rows = sandbox.export();
    let topics = |word: &str| {
        let named = rows.iter().filter(|row| row["source"].as_str().unwrap().contains(word));
        named.map(|row| row["topic"].as_str().unwrap()).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!((topics("typhoon").len(), topics("lander").len()), (1, 1));
    assert_ne!(topics("typhoon"), topics("lander"));
    assert_eq!(rows.iter().filter(|row| row["duplicate_of"].is_string()).count(), 3);
}

#[test]
fn every_command_works_on_a_handful_of_documents() {
    let sandbox = Sandbox::new();
    let mut written = 0;
    for size in [0, 1, 2, 5] {
        for serial in std::mem::replace(&mut written, size)..size {
            sandbox.write(
                format!("{serial}.txt"),
                format!("Harbour report\n\n{}", news::text(0, serial % 2, serial)),
            );
        }
        sandbox.index();
        for command in [
            "status",
            "status --wait",
            "tree",
            "tree --all",
            "show g0",
            "log",
            "log --all",
            "export",
            "check",
            "compact",
            "rebuild",
            "stop",
        ] {
            let args: Vec<_> = command.split(' ').collect();
            sandbox.run(&args);
            sandbox.json_lines(&args);
        }
        assert_eq!(sandbox.json(&["tree"])["size"], size);
        assert_eq!(sandbox.search("harbours").len(), size);
        assert_eq!(sandbox.output(&["show", "d1"]).status.success(), size > 0);
    }
}

#[test]
fn the_export_is_the_same_whatever_the_threads() {
    let mut sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &news::wire(4, 10, 30));
    (0..70).for_each(|serial| {
        drop(
            sandbox
                .write(format!("{serial}.txt"), news::text(serial % 5, serial % 7, 100 + serial)),
        )
    });
    let exports = [1, 5].map(|threads| {
        sandbox.db = sandbox.root.join(format!("db{threads}"));
        sandbox.settings(&format!("threads = {threads}"));
        sandbox.index();
        sandbox.run(&["export"])
    });
    assert_eq!(exports[0].lines().count(), 1270);
    assert_eq!(exports[0], exports[1]);
}

#[test]
fn a_row_has_the_fields_of_the_contract() {
    let sandbox = Sandbox::new();
    let path = sandbox.write_records("a.jsonl", &[json!({"id": "k1", "title": "颱風", "time": "2024-03-05T09:07:00+08:00", "text": "ＧＰＵ 颱風"})]);
    sandbox.index();
    let expected = json!({
        "id": "d1", "source": path, "key": "k1", "title": "颱風", "time": "2024-03-05T09:07:00+08:00", "path": [],
        "theme": null, "topic": null, "event": null, "duplicate_of": null, "text": "ＧＰＵ 颱風",
        "theme_label": null, "topic_label": null, "event_label": null, "row": 1,
        "outlet": null, "author": null, "url": null, "fields": {},
    });
    assert_eq!(sandbox.export(), [expected]);
    assert!(sandbox.json_lines(&["export"])[0].get("text").is_none());
}

#[test]
fn text_with_no_usable_word_is_held_by_the_root() {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &news::wire(2, 2, 5));
    sandbox.write("marks.txt", "!!! ... the of 的");
    assert_eq!(sandbox.index()["skipped"], 0);
    assert_eq!(row(&sandbox.export(), "marks.txt")["path"], json!([]));
}

#[test]
fn a_query_on_no_store_says_how_to_make_one() {
    let sandbox = Sandbox::new();
    for args in [
        &["tree"][..],
        &["status"],
        &["search", "x"],
        &["export"],
        &["check"],
        &["stop"],
        &["forget", "in"],
        &["log"],
    ] {
        assert!(sandbox.error(args).contains("granule index"), "{args:?}");
    }
    assert!(sandbox.error(&["index", "nowhere"]).contains("nowhere"));
    assert!(sandbox.error(&["watch", "nowhere"]).contains("nowhere"));
    assert!(!sandbox.db.exists());
}

#[test]
fn the_store_is_private_and_takes_over_no_other_folder() {
    let sandbox = Sandbox::new();
    let _daemon = sandbox.watch();
    let mode = |name| fs::metadata(sandbox.db.join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("."), mode("socket")), (0o700, 0o600));
    assert_eq!(fs::read_to_string(sandbox.db.join(".gitignore")).unwrap(), "*\n");

    sandbox.write("mine.txt", "my own file");
    assert!(sandbox.error(&["--db", "in", "index", fixtures()]).contains("holds other files"));
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn commands_started_at_once_all_work() {
    let sandbox = Sandbox::new();
    for subject in 0..4 {
        sandbox.write_records(
            &format!("{subject}.jsonl"),
            &Vec::from_iter((0..50).map(|serial| news::record(subject, serial % 5, serial))),
        );
    }
    let together = |commands: &[&[&str]]| {
        let children: Vec<_> = commands
            .iter()
            .map(|args| sandbox.command(args).stdout(Stdio::null()).spawn().unwrap())
            .collect();
        children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    };
    together(&[&["index", "in/0.jsonl"], &["index", "in/1.jsonl"], &["index", "in/1.jsonl"]]);
    together(&[
        &["index", "in"],
        &["tree"],
        &["export"],
        &["status", "--wait"],
        &["check"],
        &["index", "in/3.jsonl"],
        &["log"],
    ]);
    assert_eq!(sandbox.export().len(), 200);
}

#[test]
fn a_store_with_a_very_long_path_works() {
    let mut sandbox = Sandbox::new();
    sandbox.db = sandbox.root.join("很长".repeat(40)).join("long".repeat(50));
    sandbox.write("a.txt", news::text(0, 0, 0));
    let daemon = sandbox.watch();
    assert_eq!(sandbox.wait()["analysed"], 1);
    daemon.stop(&sandbox);
}

#[test]
fn the_daemon_ends_cleanly_on_a_signal_and_admits_no_second() {
    use rustix::process::{Pid, Signal, kill_process};
    let sandbox = Sandbox::new();
    for signal in [Signal::INT, Signal::TERM] {
        let mut daemon = sandbox.watch();
        assert!(sandbox.error(&["watch", "in"]).contains("granule stop"));
        kill_process(Pid::from_child(&daemon.child), signal).unwrap();
        assert!(daemon.child.wait().unwrap().success());
        assert!(!sandbox.db.join("socket").exists());
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &news::wire(2, 2, 5));
    sandbox.index();
    for args in [&["export"][..], &["export", "--format", "csv"], &["log", "--all"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(args).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn each_command_s_help_has_an_example() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["--help"]);
    let lines = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> = lines
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.len() >= 11);
    for command in commands {
        let help = sandbox.run(&[command, "--help"]);
        assert!(
            help.split_once("Example")
                .is_some_and(|(_, example)| example.contains(&format!("granule {command}"))),
            "{help}"
        );
    }
}
