//! A store and a backup that an earlier build wrote still read the same.
//!
//! If a change to a stored record fails this test, raise `FORMAT` and run `tools/format_fixture.py`.

use std::{fs, io::Cursor};

use crate::harness::*;

#[test]
fn the_fixture_of_the_current_format_opens_and_restores() {
    let sandbox = Sandbox::new();
    let archive = Cursor::new(include_bytes!("../../fixtures/stores/format-1.zip"));
    zip::ZipArchive::new(archive).unwrap().extract(&sandbox.root).unwrap();
    let expected = |name| fs::read_to_string(sandbox.root.join(name)).unwrap();
    sandbox.run(&["--db", "restored", "restore", "backup"]);
    for store in ["store", "restored"] {
        sandbox.run(&["--db", store, "check"]);
        assert_eq!(sandbox.run(&["--db", store, "export", "--text"]), expected("export.jsonl"));
        assert_eq!(sandbox.run(&["--db", store, "log", "--all", "--json"]), expected("log.jsonl"));
        sandbox.run(&["--db", store, "search", "台风"]);
    }
}
