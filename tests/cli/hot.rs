//! `hot`.

use serde_json::{Value, json};

use crate::{harness::*, news};

/// Reports of one story, on one day. Each story has a subject of its own.
fn reports(story: usize, date: &str, serials: std::ops::Range<usize>) -> Vec<Value> {
    let words =
        (0..8).map(|nth| news::word(50_000 + 10 * story + nth)).collect::<Vec<_>>().join(" ");
    let report = |serial| {
        let others = (0..6).map(|nth| news::word(100_000 + 1000 * story + 10 * serial + nth));
        let text = words
            .split(' ')
            .map(String::from)
            .zip(others.cycle())
            .map(|(a, b)| format!("{a} {b} {a}"));
        json!({ "title": format!("{story}"), "time": date, "text": text.collect::<Vec<_>>().join(" ") })
    };
    serials.map(report).collect()
}

/// Each topic's story, documents and trend.
fn hot(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let topics = sandbox.json(&[&["hot"], args].concat());
    let line = |topic: &Value| {
        format!("{} {} {}", topic["headline"], topic["documents"], topic["trend"]).replace('"', "")
    };
    topics.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_window_is_the_last_three_days_and_trends_look_back() {
    let sandbox = Sandbox::new();
    let wire = [
        reports(1, "2024-05-10", 0..17),
        reports(2, "2024-05-08", 0..16),
        reports(2, "2024-05-07", 16..17),
        reports(3, "2024-05-09", 0..5),
        reports(3, "2024-05-05", 5..10),
        reports(4, "2024-05-09", 0..3),
        reports(4, "2024-05-06", 3..18),
        // An old archive, and a stray date in the future.
        reports(5, "2019-01-01", 0..25),
        reports(6, "2099-01-01", 0..1),
    ];
    sandbox.write_records("wire.jsonl", &wire.concat());
    sandbox.index();
    assert_eq!(hot(&sandbox, &[]), ["1 17 new", "2 16 rising", "3 5 steady", "4 3 fading"]);
    assert_eq!(hot(&sandbox, &["--all", "--top", "2"]), ["5 25 fading", "4 18 fading"]);
    assert_eq!(hot(&sandbox, &["--since", "2024-05-10"]), ["1 17 new"]);
    assert_eq!(hot(&sandbox, &["--until", "2019-01-02"]), ["5 25 new"]);
    assert!(
        sandbox
            .run(&["hot"])
            .starts_with("41 documents in the three days to 2024-05-10 by publication")
    );
    assert!(
        sandbox
            .error(&["hot", "--since", "2024-05-10", "--until", "2024-05-01"])
            .contains("after it ends")
    );

    let first = sandbox.json(&["hot"])[0].clone();
    assert_eq!(hot(&sandbox, &["--in", first["granule"].as_str().unwrap()]), ["1 17 new"]);
    let rows = sandbox.export();
    assert_eq!(
        rows.iter().find(|row| row["id"] == first["document"]).unwrap()["topic"],
        first["granule"]
    );
}

#[test]
fn undated_documents_go_by_arrival_and_words_are_not_stems() {
    let sandbox = Sandbox::new();
    let _daemon = sandbox.watch();
    assert!(sandbox.run(&["hot"]).contains("No topic is hot"));
    sandbox.write("a.txt", "Ferries were cancelled as hurricanes battered the islands.");
    sandbox.write("b.txt", "The islands, battered by hurricanes, cancelled all ferries.");
    sandbox.write("c.txt", "Hurricanes have battered ferries on the islands; all is cancelled.");
    sandbox.wait();
    assert!(sandbox.run(&["hot"]).contains("by arrival"));
    let words = sandbox.json(&["hot"])[0]["words"].to_string().to_lowercase();
    assert!(words.contains("cancelled") && words.contains("hurricanes"), "{words}");
}
