//! A program that embeds granule, alone or beside a daemon.

use std::fs;

use granule::*;

use crate::{harness::*, news};

fn note(key: &str, text: &str) -> Document {
    Document { key: Some(key.into()), text: text.into(), ..Document::default() }
}

#[test]
fn documents_are_added_and_removed_beside_a_daemon() {
    let sandbox = Sandbox::new();
    let _daemon = sandbox.watch();
    let store = Connection::new(&sandbox.db, Options::default());
    let ids = store.add_all([note("a", "otter"), note("b", "heron")]).unwrap();
    assert_eq!(store.add(note("a", "otter and stoat")).unwrap(), ids[0]);
    store.remove(ids[1]).unwrap();
    let rows = sandbox.export();
    assert_eq!((rows.len(), &rows[0]["text"]), (1, &"otter and stoat".into()));
}

#[test]
fn errors_keep_their_type_through_a_daemon() {
    let sandbox = Sandbox::new();
    let _daemon = sandbox.watch();
    let store = Connection::new(&sandbox.db, Options::default());
    assert!(matches!(store.remove(DocId(9)), Err(Error::NotFound(_))));
    assert!(matches!(store.add(note("a", " ")), Err(Error::BadArgument(_))));
    assert_eq!(Archive::open(&sandbox.db).err().unwrap().kind(), ErrorKind::Busy);
    sandbox.settings("granularity = 0");
    assert!(matches!(store.add(note("a", "otter")), Err(Error::Settings { .. })));
}

#[test]
fn a_stop_leaves_an_open_archive_usable() {
    let sandbox = Sandbox::new();
    let archive = Archive::open(&sandbox.db).unwrap();
    archive.ask(Stop {}).unwrap();
    sandbox.write("a.txt", "otter");
    assert_eq!(archive.ask(Index::new([sandbox.path("")]).unwrap()).unwrap().added, 1);
    archive.add(note("b", "heron")).unwrap();
}

#[test]
fn a_long_read_holds_up_no_commit_and_sees_none() {
    let sandbox = Sandbox::new();
    let archive = &Archive::open(&sandbox.db).unwrap();
    archive.add(note("a", "otter")).unwrap();
    let second = archive.add(note("b", "stoat")).unwrap();
    let mut seen = Vec::new();
    let visit = |row: granule::reports::Row| {
        if seen.is_empty() {
            archive.add(note("c", "heron"))?;
            archive.remove(second)?;
            assert_eq!(archive.ask(Search::new("heron OR stoat"))?.len(), 1);
        }
        seen.push(row.text.unwrap());
        Ok(())
    };
    archive.export(true, visit).unwrap();
    assert!(seen.len() == 2 && seen[1].contains("stoat"), "{seen:?}");
}

#[test]
fn asking_where_a_document_would_go_changes_nothing_that_follows() {
    let export = |ask: bool| {
        let sandbox = Sandbox::new();
        let archive = Archive::open(&sandbox.db).unwrap();
        for serial in 0..40 {
            let document = note(&serial.to_string(), &news::text(serial % 2, serial % 4, serial));
            let preview =
                ask.then(|| archive.ask(Preview { document: document.clone(), limit: 1 }).unwrap());
            archive.add(document).unwrap();
            assert!(preview.is_none_or(|preview| serial < 12 || !preview.path.is_empty()));
        }
        drop(archive);
        sandbox.export()
    };
    assert_eq!(export(true), export(false));
}

#[test]
fn the_log_keeps_recent_entries_and_all_corrections_and_tells_a_reader_who_fell_behind() {
    let sandbox = Sandbox::new();
    let rows = |round: usize| {
        Vec::from_iter((0..3500).map(|nth| serde_json::json!({ "id": format!("r{nth}"), "text": news::word(round * 3500 + nth) })))
    };
    sandbox.write_records("story.jsonl", &news::wire(1, 1, 6));
    sandbox.index();
    sandbox.run(&["rename", "g1", "Mine"]);
    for round in 0..6 {
        sandbox.write_records("rows.jsonl", &rows(round));
        sandbox.index();
    }
    sandbox.run(&["compact"]);
    let status = sandbox.json(&["status"]);
    let floor = status["sequence"].as_u64().unwrap() - 20_000;
    assert_eq!(status["log_floor"], floor);
    let all = sandbox.json_lines(&["log", "--all"]);
    assert_eq!(
        (all.len(), &all[0]["op"], &all[1]["seq"]),
        (20_001, &"rename".into(), &(floor + 1).into())
    );
    assert!(sandbox.error(&["log", "--after", "2"]).contains(&format!("--after {floor}")));
    assert_eq!(sandbox.json_lines(&["log", "--after", &floor.to_string()]).len(), 20_000);
    assert_eq!(sandbox.json(&["undo"])["op"], "rename");
}

#[test]
fn a_backup_does_not_depend_on_inodes_or_devices() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("a.txt", "otter");
    let backups = ["first", "second"].map(|name| {
        // The same bytes under another inode.
        fs::rename(sandbox.write(".new", "otter"), &file).unwrap();
        sandbox.index();
        sandbox.run(&["backup", name]);
        fs::read(sandbox.root.join(name)).unwrap()
    });
    let inode = std::os::unix::fs::MetadataExt::ino(&fs::metadata(&file).unwrap());
    let varint = bincode::serde::encode_to_vec(inode, bincode::config::standard()).unwrap();
    assert!(varint.len() < 3 || memchr::memmem::find(&backups[1], &varint).is_none());
    // Only the header differs, by its count of commits.
    let [first, second] = backups.map(|bytes| bytes.len());
    assert_eq!(first, second);
}
