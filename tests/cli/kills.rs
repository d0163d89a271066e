//! SIGKILL at any moment.

use std::{process::Stdio, thread, time::Instant};

use crate::{disk, harness::*, news};

#[test]
fn kills_lose_nothing_and_double_nothing() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let wire = news::wire(3, 3, 40);
    let mut files =
        wire.chunks(20).enumerate().map(|(nth, records)| (format!("{nth}.jsonl"), records));
    let mut deliver = || files.next().map(|(name, records)| sandbox.write_records(&name, records));
    deliver();
    // The kills are spread over the time that a run takes on this machine.
    let start = Instant::now();
    sandbox.index();
    let (mut run, mut rows) = (start.elapsed(), sandbox.export());
    let commands: [&[&str]; 6] = [
        &["index", "in"],
        &["watch", "in"],
        &["compact"],
        &["index", "in"],
        &["rebuild"],
        &["status"],
    ];
    let (mut cut_short, mut filed) = (0, 0);
    for command in commands.iter().cycle().take_while(|_| deliver().is_some()) {
        // The second kill may fall in the recovery from the first.
        for _ in 0..2 {
            let mut child = sandbox
                .command(command)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            thread::sleep(run.mul_f32(1.5 * random.f32()));
            child.kill().unwrap();
            let code = child.wait().unwrap().code();
            assert!(code.is_none_or(|code| code == 0), "{command:?}");
            cut_short += usize::from(code.is_none() && command[0] != "watch");
        }
        let after = sandbox.export();
        disk::assert_kept(&rows, &after);
        filed += usize::from(after.len() > rows.len());
        // The machine may have become busier since that was measured.
        if filed == 0 {
            run = run.mul_f32(1.5);
        }
        rows = after;
    }
    assert!(
        cut_short > 0 && filed > 0,
        "{cut_short} runs were cut short, and {filed} filed anything"
    );
    sandbox.index();
    assert_eq!(disk::ids(&sandbox.export()).len(), wire.len());
}

#[test]
fn what_a_killed_daemon_reported_is_kept_and_its_socket_is_no_obstacle() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.watch();
    sandbox.write_records("wire.jsonl", &news::wire(2, 2, 5));
    assert_eq!(sandbox.wait()["documents"], 20);
    let before = sandbox.export();
    drop(daemon);
    assert!(sandbox.db.join("socket").exists());
    // What sled leaves when it is killed while opening.
    std::fs::write(
        disk::data_file(&sandbox.db).with_file_name("snap.00000000FFFFFFFF.generating"),
        "",
    )
    .unwrap();

    let _daemon = sandbox.watch();
    assert_eq!(sandbox.wait()["analysed"], 0);
    assert_eq!(sandbox.export(), before);
}

#[test]
fn a_large_file_resumes_where_it_stopped() {
    let sandbox = Sandbox::new();
    let wire = news::wire(4, 8, 250);
    sandbox.index();
    sandbox.write_records("wire.jsonl", &wire);
    let head = || std::fs::read(sandbox.db.join("HEAD")).unwrap();
    let before = head();
    let mut child = sandbox.command(&["index", "in"]).stdout(Stdio::null()).spawn().unwrap();
    eventually("a batch is committed", || head() != before);
    child.kill().unwrap();
    child.wait().unwrap();
    let kept = sandbox.export();
    assert!((1..wire.len()).contains(&kept.len()), "{} were filed before the kill", kept.len());

    let _daemon = sandbox.watch();
    assert_eq!(sandbox.wait()["analysed"], wire.len() - kept.len());
    let rows = sandbox.export();
    disk::assert_kept(&kept, &rows);
    assert_eq!(rows.len(), wire.len());
}
