//! The daemon, on folders as they really behave. These wait on the watcher, not on `status --wait`,
//! which scans for itself.

use std::{
    ffi::OsStr,
    fs,
    io::Write,
    os::unix::{ffi::OsStrExt, fs::symlink},
    process::Command,
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::{harness::*, news};

/// Its daemon scans only when it starts, or when events call for it, so only events can pass a test.
fn without_scans() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.settings("scan_seconds = 86400");
    sandbox
}

#[track_caller]
fn until_documents(sandbox: &Sandbox, documents: usize) {
    eventually(&format!("there are {documents} documents"), || {
        sandbox.json(&["status"])["documents"] == documents
    });
}

#[test]
fn a_file_written_in_pieces_ends_as_one_document() {
    let sandbox = without_scans();
    let _daemon = sandbox.watch();
    let text = "渔船陆续回港避风，码头已经关闭。气象台发布台风预警，学校明天停课。";
    let mut file = fs::File::create(sandbox.path("slow.txt")).unwrap();
    for piece in [&text.as_bytes()[..31], &text.as_bytes()[31..60], &text.as_bytes()[60..]] {
        let before = sandbox.json(&["status"])["sequence"].clone();
        file.write_all(piece).unwrap();
        eventually("the piece is filed", || sandbox.json(&["status"])["sequence"] != before);
    }
    sandbox.write("big.txt.part", "unfinished");
    sandbox.wait();
    fs::rename(sandbox.write("big.txt.part", "complete download"), sandbox.path("big.txt"))
        .unwrap();
    until_documents(&sandbox, 2);
    let rows = sandbox.export();
    assert_eq!(
        (&rows[0]["id"], &rows[0]["text"], &rows[1]["text"]),
        (&"d1".into(), &text.into(), &"complete download".into())
    );
    assert!(sandbox.search("unfinished").is_empty());
    assert_eq!(sandbox.wait()["skipped"].as_array().unwrap().len(), 0);
}

#[test]
fn a_change_that_raises_no_event_is_found_by_a_scan() {
    let sandbox = Sandbox::new();
    // Writing through a link outside the folder tells its watcher nothing, as on a network share.
    fs::hard_link(sandbox.write("a.txt", "otter"), sandbox.root.join("outside")).unwrap();
    let _daemon = sandbox.watch();
    fs::write(sandbox.root.join("outside"), "heron").unwrap();
    eventually("the scan finds it", || sandbox.search("heron").len() == 1);
}

#[test]
fn new_folders_moved_folders_and_a_recreated_root_are_filed_once() {
    let sandbox = without_scans();
    let _daemon = sandbox.watch();
    (0..10).for_each(|nth| {
        drop(sandbox.write(format!("a{nth}/b/c/d/deep.txt"), news::text(0, 0, nth)))
    });
    until_documents(&sandbox, 10);
    (0..5).for_each(|nth| {
        drop(sandbox.write(format!("../full/sub/{nth}.txt"), news::text(1, 0, nth)))
    });
    fs::rename(sandbox.root.join("full"), sandbox.path("full")).unwrap();
    until_documents(&sandbox, 15);

    fs::remove_dir_all(sandbox.path("")).unwrap();
    sandbox.write("again.txt", "otter");
    until_documents(&sandbox, 1);
    sandbox.write("later/more.txt", "heron");
    until_documents(&sandbox, 2);
    assert_eq!(sandbox.wait()["analysed"], 17);
}

#[test]
fn a_folder_that_goes_missing_loses_nothing_and_is_picked_up_again() {
    let sandbox = Sandbox::new();
    (0..3).for_each(|nth| drop(sandbox.write(format!("{nth}.txt"), news::text(0, 0, nth))));
    let daemon = sandbox.watch();
    let (folder, away, before) =
        (sandbox.root.join("in"), sandbox.root.join("away"), sandbox.export());
    fs::rename(&folder, &away).unwrap();
    assert!(sandbox.wait()["skipped"][0]["reason"].as_str().unwrap().contains("missing"));
    daemon.stop(&sandbox);

    let _daemon = sandbox.watch();
    assert_eq!(sandbox.export(), before);
    fs::write(away.join("new.txt"), "otter").unwrap();
    fs::rename(&away, &folder).unwrap();
    until_documents(&sandbox, 4);
    let status = sandbox.wait();
    assert_eq!((&status["analysed"], status["skipped"].as_array().unwrap().len()), (&1.into(), 0));
}

#[test]
fn files_deleted_one_after_another_count_as_vanishing_together() {
    let sandbox = without_scans();
    let paths: Vec<_> = (0..40)
        .map(|nth| sandbox.write(format!("{nth}.txt"), news::text(0, nth % 4, nth)))
        .collect();
    let _daemon = sandbox.watch();
    for path in paths {
        fs::remove_file(path).unwrap();
        thread::sleep(Duration::from_millis(15));
    }
    eventually("they are held", || sandbox.json(&["status"])["missing"][0]["documents"] == 40);
    assert_eq!(sandbox.export().len(), 40);
}

#[test]
fn a_rewritten_file_s_new_rows_are_never_counted_beside_those_that_they_replace() {
    let sandbox = without_scans();
    let rows = |story| Vec::from_iter((0..5).map(|serial| news::record(story, story, serial)));
    sandbox.write_records("export.jsonl", &rows(1));
    let _daemon = sandbox.watch();
    fs::rename(sandbox.write_records("export.jsonl.part", &rows(2)), sandbox.path("export.jsonl"))
        .unwrap();
    eventually("the new rows are filed", || {
        let rows = sandbox.export();
        assert_eq!(rows.len(), 5);
        rows[0]["key"] == "2-2-0"
    });
    // One row goes on to a file of another name.
    let mut later = rows(3);
    later[0] = news::record(2, 2, 0);
    let next = sandbox.write_records("next.jsonl.part", &later);
    fs::remove_file(sandbox.path("export.jsonl")).unwrap();
    fs::rename(next, sandbox.path("next.jsonl")).unwrap();
    eventually("the next file is filed", || {
        let rows = sandbox.export();
        assert!([0, 5].contains(&rows.len()), "{}", rows.len());
        rows.last().is_some_and(|row| row["key"] == "3-3-4")
    });
}

#[test]
fn a_store_inside_the_watched_folder_is_left_alone() {
    let mut sandbox = Sandbox::new();
    sandbox.db = sandbox.path("store");
    sandbox.write("a.txt", "otter");
    let _daemon = sandbox.watch();
    sandbox.write("b.txt", "heron");
    until_documents(&sandbox, 2);
    let (status, head) = (sandbox.wait(), fs::read(sandbox.db.join("HEAD")).unwrap());
    thread::sleep(Duration::from_millis(500));
    assert_eq!((&status["analysed"], status["skipped"].as_array().unwrap().len()), (&2.into(), 0));
    assert_eq!(
        (sandbox.wait(), fs::read(sandbox.db.join("HEAD")).unwrap()),
        (status, head),
        "an idle daemon commits nothing"
    );
}

#[test]
fn a_burst_that_overflows_the_events_is_all_filed_while_queries_answer() {
    let sandbox = without_scans();
    let _daemon = sandbox.watch();
    thread::scope(|scope| {
        scope.spawn(|| {
            (0..20_000).for_each(|nth| {
                drop(sandbox.write(format!("{}/{nth}.txt", nth % 200), news::word(nth)))
            })
        });
        eventually("all are filed", || sandbox.json(&["tree"])["size"] == 20_000);
    });
    assert_eq!(sandbox.export().len(), 20_000);
}

#[test]
fn leftovers_links_and_pipes_are_passed_over() {
    let sandbox = Sandbox::new();
    let _daemon = sandbox.watch();
    for name in [
        ".a.txt.swp",
        "~$a.docx",
        ".DS_Store",
        "a.txt~",
        "Thumbs.db",
        ".git/notes.txt",
        "page_files/ad.txt",
        "../outside/private.txt",
    ] {
        sandbox.write(name, "leftover");
    }
    sandbox.write("page.html", "<title>Otters</title><p>The otters are back on the river.");
    symlink(sandbox.path(""), sandbox.path("loop")).unwrap();
    symlink(sandbox.root.join("outside"), sandbox.path("out")).unwrap();
    symlink(sandbox.root.join("outside/private.txt"), sandbox.path("link.txt")).unwrap();
    assert!(Command::new("mkfifo").arg(sandbox.path("pipe.txt")).status().unwrap().success());
    sandbox.write(OsStr::from_bytes(b"\xd0\xc2\xce\xc5.txt"), "台风登陆");
    let status = sandbox.wait();
    assert_eq!(
        (&status["documents"], status["skipped"].as_array().unwrap().len()),
        (&2.into(), 0),
        "{status}"
    );
    assert_eq!([sandbox.search("台风").len(), sandbox.search("leftover").len()], [1, 0]);
    assert!(sandbox.error(&["index", "in/pipe.txt"]).contains("not a file or a folder"));
}

#[test]
fn a_new_ignore_file_is_obeyed_at_once() {
    let sandbox = without_scans();
    sandbox.write("may/a.txt", "otter");
    sandbox.write("may/private/b.txt", "heron");
    let _daemon = sandbox.watch();
    sandbox.write("may/.granuleignore", "private/");
    until_documents(&sandbox, 1);
}

#[test]
fn a_link_that_is_not_followed_is_noted_and_a_named_one_is_followed_anew() {
    let sandbox = without_scans();
    for (name, text) in
        [("a.txt", "otter"), ("../june/b.txt", "heron"), ("../shared/c.txt", "stoat")]
    {
        sandbox.write(name, text);
    }
    symlink("../shared", sandbox.path("shared")).unwrap();
    let current = sandbox.root.join("current");
    symlink("in", &current).unwrap();
    let _daemon = sandbox.start(&["watch", "current"]);
    assert!(sandbox.wait()["notes"][0]["reason"].as_str().unwrap().contains("symbolic link"));
    fs::remove_file(&current).unwrap();
    symlink("june", &current).unwrap();
    eventually("the other folder is filed", || sandbox.search("heron").len() == 1);
    assert!(sandbox.search("stoat").is_empty());
}

#[test]
fn a_hang_up_ends_the_daemon_cleanly() {
    let sandbox = Sandbox::new();
    let mut command = Command::new("env");
    // The test runner may have been started under nohup.
    command.args(["--default-signal=HUP", env!("CARGO_BIN_EXE_granule"), "watch", "in"]);
    let mut daemon =
        sandbox.start_command(command.current_dir(&sandbox.root).env("GRANULE_DB", &sandbox.db));
    kill_process(Pid::from_child(&daemon.child), Signal::HUP).unwrap();
    assert!(daemon.child.wait().unwrap().success(), "{}", daemon.log());
    assert!(!sandbox.db.join("socket").exists());
}

#[test]
fn a_watch_that_fails_shows_in_the_status_and_scans_go_on() {
    let sandbox = Sandbox::new();
    sandbox.settings("scan_seconds = 1");
    // A user namespace has limits of its own, so this leaves the machine's as they are.
    let limited = |then: &str| {
        let mut command = Command::new("unshare");
        let script = format!("echo 0 > /proc/sys/user/max_inotify_watches && {then}");
        command.args([
            "--user",
            "--map-root-user",
            "sh",
            "-c",
            &script,
            env!("CARGO_BIN_EXE_granule"),
        ]);
        command.current_dir(&sandbox.root).env("GRANULE_DB", &sandbox.db);
        command
    };
    if !limited("true").status().is_ok_and(|status| status.success()) {
        return eprintln!("skipped: this system has no user namespaces");
    }
    let _daemon = sandbox.start_command(&mut limited("exec \"$0\" watch in"));
    assert!(
        sandbox.json(&["status"])["unwatched"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("limit of watches")
    );
    sandbox.write("a.txt", "otter");
    until_documents(&sandbox, 1);
}
