//! Files past the limits, and extractors that fail.

use super::*;

#[test]
fn a_file_past_a_limit_is_refused_and_one_within_it_is_read() {
    let sandbox = Sandbox::new();
    for (name, size) in [("huge.txt", 33 << 20), ("huge.pdf", 513 << 20)] {
        File::create(sandbox.path(name)).unwrap().set_len(size).unwrap();
    }
    // Packed members can be joined, so a megabyte is packed once.
    let megabytes = |count| gzip("a".repeat(1 << 20)).repeat(count);
    let record = gzip(format!("\n{}\n", json!({"text": PORT})));
    sandbox.write("bomb.csv.gz", megabytes(300));
    sandbox.write("long.jsonl.gz", [megabytes(33), record].concat());
    sandbox.write(
        "long.json.gz",
        [
            gzip("[{\"text\": \""),
            megabytes(33),
            gzip(format!("\"}}, {}]", json!({ "text": PORT }))),
        ]
        .concat(),
    );
    sandbox.write(
        "long.csv.gz",
        [gzip("text\n\""), megabytes(33), gzip(format!("\"\n{PORT}\n"))].concat(),
    );
    sandbox.write("deep.html", "<div>".repeat(100_000));
    sandbox.write("deep.docx", docx(&"<w:tbl>".repeat(600)));
    sandbox.write("deep.json", "[".repeat(100_000));
    sandbox.write("nested.html", "<div>".repeat(200) + BRIDGE);
    let (rows, status) = filed(&sandbox);
    assert_eq!(
        [&row(&rows, "long.jsonl.gz")["text"], &row(&rows, "nested.html")["text"]],
        [PORT, BRIDGE]
    );
    assert_eq!(
        [&row(&rows, "long.json.gz")["text"], &row(&rows, "long.csv.gz")["text"]],
        [PORT; 2]
    );
    for (name, words) in [
        ("huge.txt", "32 MiB"),
        ("huge.pdf", "512 MiB"),
        ("bomb.csv.gz", "256 MiB for this file when unpacked"),
        ("long.jsonl.gz", "line 1: it is too large"),
        ("long.json.gz", "record 1: it is too large"),
        ("long.csv.gz", "line 2: it is too large"),
        ("deep.html", "512 levels"),
        ("deep.docx", "512 levels"),
        ("deep.json", "recursion limit"),
    ] {
        assert_says(&status["skipped"], name, words);
    }
}

#[test]
fn a_crash_is_the_files_fault_and_a_stop_from_outside_is_not() {
    let sandbox = Sandbox::new();
    let page = sandbox.write("page.html", BRIDGE);
    let dying_of = |signal| {
        let program = sandbox.write(signal, format!("#!/bin/sh\nkill -{signal} $$\n"));
        std::fs::set_permissions(&program, PermissionsExt::from_mode(0o700)).unwrap();
        let options =
            Options { extractor: Some(formats::Extractor::new(program)), ..Options::default() };
        // Another test's child may for a moment hold the script open for writing.
        let mut error = String::new();
        let mut lasting = false;
        eventually("the script starts", || {
            let failure = items(&page, &options).unwrap_err();
            (error, lasting) =
                (failure.to_string(), !matches!(failure, formats::Unreadable::Io(_)));
            !error.contains("cannot start")
        });
        (error.contains("crashed"), lasting)
    };
    assert_eq!(dying_of("ABRT"), (true, true));
    assert_eq!(dying_of("KILL"), (false, false));
    assert_eq!(dying_of("TERM"), (false, false));
}

#[test]
fn an_extractor_ends_with_its_parent() {
    let sandbox = Sandbox::new();
    // Reading a pipe that nobody writes to blocks for ever.
    let pipe = sandbox.path("hangs.pdf");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut child =
        sandbox.command(&["extract"]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let job = serde_json::json!([pipe.to_str().unwrap().as_bytes(), {}, null, "UTC"]);
    std::io::Write::write_all(child.stdin.as_mut().unwrap(), format!("{job}\n").as_bytes())
        .unwrap();
    // This returns once the child has opened it, and the child then waits for bytes.
    let _writer = std::fs::File::options().write(true).open(&pipe).unwrap();
    drop(child.stdin.take());
    eventually("it has ended", || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(2));
}

#[test]
fn a_stop_does_not_wait_for_a_hung_extractor() {
    let sandbox = Sandbox::new();
    sandbox.write("page.html", BRIDGE);
    let started = sandbox.root.join("started");
    let program = sandbox
        .write("../hang", format!("#!/bin/sh\ntouch {}\nexec sleep 600\n", started.display()));
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o700)).unwrap();
    let options = granule::Options { extractor: Some(program), must_exist: false };
    let archive = granule::Archive::open_with(&sandbox.db, options).unwrap();
    let index = || archive.ask(granule::Index::new([sandbox.path("")]).unwrap());
    std::thread::scope(|scope| {
        // Another test's child may for a moment hold the script open for writing.
        let indexing =
            scope.spawn(|| std::iter::repeat_with(index).find(|_| started.exists()).unwrap());
        eventually("it hangs", || started.exists());
        archive.ask(granule::Stop {}).unwrap();
        assert!(matches!(indexing.join().unwrap(), Err(granule::Error::Stopped)));
    });
}
