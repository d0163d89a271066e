//! The main job, end to end.

use crate::{harness::*, news};

#[test]
fn a_restart_reprocesses_nothing() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.watch();
    sandbox.write_records("wire.jsonl", &news::wire(3, 3, 5));
    sandbox.write("a/b/note.txt", news::text(0, 0, 99));
    assert_eq!(sandbox.wait()["analysed"], 46);
    let before = sandbox.export();
    daemon.stop(&sandbox);

    let _daemon = sandbox.watch();
    assert_eq!(sandbox.wait()["analysed"], 0);
    assert_eq!(sandbox.export(), before);
    assert_eq!(row(&before, "note.txt")["topic"], before[1]["topic"]);
}

#[test]
fn the_sample_news_makes_a_tree() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json(&["index", fixtures()])["added"], 64);
    assert_eq!(sandbox.index()["added"], 0);
    assert!(sandbox.search("台风").iter().all(|hit| hit["theme"].is_string()));
    assert!(sandbox.error(&["show", "g9999"]).contains("no granule g9999"));
}
