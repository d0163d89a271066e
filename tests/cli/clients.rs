//! Many clients at once, and clients that misbehave.

use std::{
    fs,
    io::{BufRead, BufReader, ErrorKind, Read, Write},
    os::unix::net::UnixStream,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{disk, harness::*, news};

fn connect(sandbox: &Sandbox) -> UnixStream {
    UnixStream::connect(sandbox.db.join("socket")).unwrap()
}

/// The line that follows the greeting.
fn reply(sandbox: &Sandbox, request: &[u8]) -> String {
    let mut stream = connect(sandbox);
    // The daemon stops reading a request that is too long.
    let _ = stream.write_all(request);
    BufReader::new(stream).lines().nth(1).unwrap().unwrap()
}

#[test]
fn clients_that_stall_hold_up_nothing() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.watch();
    // Its answer is more than a socket holds, and is never read.
    sandbox.write("long.txt", news::text(0, 0, 0) + &"=".repeat(1 << 20));
    sandbox.wait();
    let requests: [&[u8]; 3] = [b"", b"{\"status\":", b"{\"show\":{\"id\":\"d1\"}}\n"];
    let stalled: Vec<_> = (0..250)
        .map(|nth| {
            let mut stream = connect(&sandbox);
            stream.write_all(requests[if nth < 4 { 2 } else { nth % 2 }]).unwrap();
            stream
        })
        .collect();
    sandbox.write("note.txt", news::text(0, 0, 1));
    assert_eq!(sandbox.wait()["documents"], 2);
    // Had the daemon simply waited these out, it would have dropped every one of them by now.
    let still_waited_for = stalled.iter().skip(4).filter(|stream| {
        let mut stream: &UnixStream = stream;
        stream.set_nonblocking(true).unwrap();
        stream
            .read_to_end(&mut Vec::new())
            .is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    });
    assert!(still_waited_for.count() > 100);
    // And the thread that writes this answer is still stuck half way through it.
    let unread = || rustix::io::ioctl_fionread(&stalled[0]).unwrap();
    eventually("its answer is under way", || unread() > 1000);
    assert!(unread() < 1 << 20);
    daemon.stop(&sandbox);
}

#[test]
fn rubbish_and_floods_are_answered_and_change_nothing() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let note = sandbox.write("note.txt", news::text(0, 0, 0));
    let daemon = sandbox.watch();
    let noise: Vec<_> = (0..5000).map(|_| random.u8(..)).collect();
    for rubbish in [&noise[..], b"", b"{}", b"{\"tree\":7}", "[".repeat(100_000).as_bytes()] {
        assert!(reply(&sandbox, &[rubbish, b"\n"].concat()).contains("the request cannot be read"));
    }
    assert!(reply(&sandbox, &vec![b' '; 17 << 20]).contains("too long"));
    let export = json!({ "export": { "text": true, "to": note.as_os_str() } });
    assert!(reply(&sandbox, format!("{export}\n").as_bytes()).contains("not a scratch file"));
    assert_eq!(fs::read_to_string(note).unwrap(), news::text(0, 0, 0));

    thread::scope(|scope| {
        scope.spawn(|| {
            (0..1000).for_each(|_| drop(connect(&sandbox).write_all(b"{\"status\":{}}\n")))
        });
        sandbox.write("other.txt", news::text(0, 0, 1));
        assert_eq!(sandbox.wait()["documents"], 2);
    });
    assert!(!daemon.stop(&sandbox).contains("panicked"));
}

#[test]
fn a_store_too_deep_for_a_socket_address_is_served() {
    let mut sandbox = Sandbox::new();
    sandbox.db = sandbox.root.join("deep".repeat(40));
    let daemon = sandbox.watch();
    assert_eq!(sandbox.wait()["watching"].as_array().unwrap().len(), 1);
    daemon.stop(&sandbox);
}

/// A file changes in one commit, so its four records are seen together and of one version.
#[test]
fn no_query_sees_half_a_batch() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let _daemon = sandbox.watch();
    let versions = |rows: &[Value]| {
        let files = rows
            .iter()
            .map(|row| (row["source"].to_string(), row["title"].to_string()))
            .into_group_map();
        assert!(
            files.values().all(|titles| titles.len() == 4 && titles.iter().all_equal()),
            "{files:?}"
        );
        files.len()
    };
    let over = AtomicBool::new(false);
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for version in 0..30 {
                let story = random.usize(..6);
                let file = sandbox.path(format!("{story}.jsonl"));
                if random.u8(..4) > 0 || fs::remove_file(&file).is_err() {
                    let record = |id: usize| json!({ "id": id, "title": format!("v{version}"), "text": news::text(0, story, version * 4 + id) });
                    fs::rename(sandbox.write_records(".draft", &[0, 1, 2, 3].map(record)), file).unwrap();
                }
                if version % 10 == 5 {
                    sandbox.run(&["compact"]);
                }
                sandbox.wait();
            }
        });
        for _ in 0..4 {
            scope.spawn(|| {
                while !over.load(Relaxed) {
                    versions(&sandbox.export());
                    assert_eq!(sandbox.json(&["status"])["documents"].as_u64().unwrap() % 4, 0);
                    sandbox.run(&["tree"]);
                }
            });
        }
        let written = writer.join();
        over.store(true, Relaxed);
        written.unwrap();
    });
    assert_eq!(versions(&sandbox.export()), fs::read_dir(sandbox.path("")).unwrap().count());
}

#[test]
fn a_daemon_gives_back_the_space_that_edits_waste() {
    let sandbox = Sandbox::new();
    let _daemon = sandbox.watch();
    let first = disk::data_file(&sandbox.db);
    // Titles are stored as they are, so these take some 25 MB.
    let record = |nth| json!({ "title": "=".repeat(250_000), "text": news::text(0, 0, nth) });
    fs::rename(
        sandbox.write_records(".draft", &Vec::from_iter((0..100).map(record))),
        sandbox.path("a.jsonl"),
    )
    .unwrap();
    sandbox.write("note.txt", news::text(1, 1, 0));
    assert_eq!(sandbox.wait()["documents"], 101);
    assert!(first.exists());
    sandbox.run(&["forget", "in/a.jsonl"]);
    sandbox.write("other.txt", news::text(1, 1, 1));
    eventually("the store is compacted", || !first.exists());
    assert!(disk::data_file(&sandbox.db).metadata().unwrap().len() < 2 << 20);
    assert_eq!(sandbox.export().len(), 2);
}
