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

use crate::{harness::*, news};

#[track_caller]
fn until_documents(sandbox: &Sandbox, documents: usize) {
    eventually(&format!("there are {documents} documents"), || {
        sandbox.json(&["status"])["documents"] == documents
    });
}

#[test]
fn a_file_written_in_pieces_ends_as_one_document() {
    let sandbox = Sandbox::new();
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
    let sandbox = Sandbox::new();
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
    let sandbox = Sandbox::new();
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
    let sandbox = Sandbox::new();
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
