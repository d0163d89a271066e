//! Removed documents leave no trace, and the store is for its owner alone.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::{disk, harness::*, news};

#[test]
fn after_compact_no_word_of_a_removed_document_is_on_disk() {
    let sandbox = Sandbox::new();
    let secrets = ["xyzzqk", "plughqk", "frobqk", "grueqk"];
    // Two, since a model learns no word that only one document has.
    let records = [98, 99].map(|serial| {
        let text = format!("{} {}", news::text(0, 0, serial), "plughqk ".repeat(30));
        json!({ "id": format!("frobqk-{serial}"), "title": "xyzzqk", "text": text })
    });
    let file = sandbox.write_records("grueqk.jsonl", &records);
    sandbox.write_records("wire.jsonl", &news::wire(2, 2, 8));
    let daemon = sandbox.watch();
    sandbox.run(&["train", "lda2vec", "--topics", "2", "--sweeps", "2", "--epochs", "1"]);
    let on_disk = |word: &str| {
        disk::files(&sandbox.db)
            .values()
            .any(|bytes| memchr::memmem::find(bytes, word.as_bytes()).is_some())
    };
    assert!(secrets.iter().all(|word| on_disk(word)));

    fs::remove_file(file).unwrap();
    assert_eq!(sandbox.wait()["documents"], 32);
    assert!(sandbox.search("plughqk").is_empty());
    let rows = sandbox.export();
    for granule in rows[0]["path"].as_array().unwrap() {
        let shown = sandbox.run(&["show", "--json", granule.as_str().unwrap()]);
        assert!(secrets.iter().all(|word| !shown.contains(word)), "{shown}");
    }
    // What an export leaves if it is killed.
    fs::write(sandbox.db.join(".granule-scratch-left"), "plughqk").unwrap();
    sandbox.run(&["compact"]);
    assert_eq!(secrets.iter().find(|word| on_disk(word)), None);
    assert_eq!(sandbox.export(), rows);

    assert_eq!(sandbox.json_lines(&["detect", "--encoder", "lda2vec"]).len(), 32);
    sandbox.write("note.txt", news::text(0, 0, 97));
    assert_eq!(sandbox.wait()["documents"], 33);
    daemon.stop(&sandbox);
    assert_eq!(sandbox.export().len(), 33);
}

#[test]
fn the_store_its_socket_and_its_backups_are_for_the_owner_alone() {
    let sandbox = Sandbox::new();
    fs::create_dir(&sandbox.db).unwrap();
    sandbox.write("note.txt", news::text(0, 0, 0));
    sandbox.index();
    let _daemon = sandbox.watch();
    sandbox.run(&["backup", "saved"]);
    sandbox.run(&["--db", "new", "restore", "saved"]);
    for path in ["db", "new", "saved"].iter().flat_map(|name| disk::walk(&sandbox.root.join(name)))
    {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}
