//! Writes that fail. A limit on the size of files stands in for a full disk, since it needs no root.

use std::{os::unix::process::CommandExt, process::Output};

use rustix::process::{Pid, Resource, Rlimit, setrlimit};

use crate::{disk, harness::*, news};

const MESSAGE: &str = "cannot write to the store";

fn limit(bytes: u64) -> Rlimit {
    Rlimit { current: Some(bytes), maximum: None }
}

fn within(sandbox: &Sandbox, bytes: u64, args: &[&str]) -> Output {
    let mut command = sandbox.command(args);
    // SAFETY: `setrlimit` is one system call, which is safe between a fork and an exec.
    unsafe { command.pre_exec(move || Ok(setrlimit(Resource::Fsize, limit(bytes))?)) };
    command.output().unwrap()
}

#[track_caller]
fn assert_fails(output: &Output, saying: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(message.contains(saying) && !message.contains("panicked"), "{message}");
}

/// Records whose titles, which are stored as they are, take several of sled's segments.
fn bulky() -> Vec<serde_json::Value> {
    let mut records = news::wire(2, 3, 10);
    records.iter_mut().for_each(|record| {
        record["title"] = format!("{}{}", record["id"], "=".repeat(30_000)).into()
    });
    records
}

#[test]
fn filing_stops_with_a_message_and_carries_on_when_there_is_room() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    sandbox.write_records("early.jsonl", &[news::record(9, 9, 0), news::record(9, 9, 1)]);
    for bytes in [0, 100, 2000] {
        assert_fails(&within(&sandbox, bytes, &["index", "in"]), MESSAGE);
    }
    sandbox.index();
    let (before, files) = (sandbox.export(), disk::files(&sandbox.db));
    sandbox.write_records("wire.jsonl", &bulky());
    for nth in 0..6 {
        disk::replace(&sandbox.db, &files);
        let bytes = nth * 600_000 + random.u64(..600_000);
        assert_fails(
            &within(&sandbox, bytes, &[["index", "watch"][nth as usize % 2], "in"]),
            MESSAGE,
        );
        let query = within(&sandbox, bytes, &["status"]);
        if !query.status.success() {
            assert_fails(&query, MESSAGE);
        }
        disk::assert_kept(&before, &sandbox.export());
        sandbox.index();
        assert_eq!(disk::ids(&sandbox.export()).len(), 62);
    }
}

#[test]
fn a_restore_without_room_leaves_no_store() {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &bulky());
    sandbox.index();
    sandbox.run(&["backup", "saved"]);
    assert_fails(&within(&sandbox, 600_000, &["--db", "new", "restore", "saved"]), MESSAGE);
    assert!(sandbox.error(&["--db", "new", "tree"]).contains("there is no store"));
    assert_eq!(sandbox.json(&["--db", "new", "restore", "saved"])["documents"], 60);
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_outlives_a_failed_backup_or_compact_but_not_a_failed_commit() {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &bulky());
    let mut daemon = sandbox.watch();
    sandbox.run(&["backup", "saved"]);
    let (rows, saved) = (sandbox.export(), std::fs::read(sandbox.root.join("saved")).unwrap());
    rustix::process::prlimit(Some(Pid::from_child(&daemon.child)), Resource::Fsize, limit(600_000))
        .unwrap();

    assert_fails(&sandbox.output(&["backup", "saved"]), "saved: File too large");
    assert!(std::fs::read(sandbox.root.join("saved")).unwrap() == saved);
    assert_fails(&sandbox.output(&["compact"]), MESSAGE);
    assert!(!sandbox.db.join("data-2").exists());
    assert_eq!(sandbox.wait()["documents"], 60);

    sandbox.write("note.txt", news::text(0, 0, 99));
    eventually("the daemon ends", || daemon.child.try_wait().unwrap().is_some());
    assert_eq!(daemon.child.wait().unwrap().code(), Some(2));
    assert!(daemon.log().contains(MESSAGE), "{}", daemon.log());
    disk::assert_kept(&rows, &sandbox.export());
    sandbox.index();
    assert_eq!(sandbox.export().len(), 61);
}
