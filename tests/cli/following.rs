//! Digests, timelines, similar documents and the change feed.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::{Value, json};

use crate::{harness::*, news};

/// Reports of one story on a day of March, each titled with its id.
fn reports(story: usize, day: usize, count: usize) -> Vec<Value> {
    let report = |nth| {
        let mut record = news::record(story, 0, day * 100 + nth);
        let names: Vec<_> = (0..10).map(|name| news::word(40_000 + story * 10 + name)).collect();
        record["text"] = format!("{} {}", names.join(" "), record["text"]).into();
        record["title"] = record["id"].clone();
        record["time"] = format!("2024-03-{day:02}T{nth:02}:00:00Z").into();
        record
    };
    (0..count).map(report).collect()
}

/// Each topic of a digest as its story's number and its trend.
fn trends(digest: &Value) -> Vec<String> {
    let trend = |topic: &Value| {
        format!(
            "{:.1} {}",
            topic["headlines"][0]["headline"].as_str().unwrap(),
            topic["trend"].as_str().unwrap()
        )
    };
    digest["topics"].as_array().unwrap().iter().map(trend).collect()
}

#[test]
fn a_digest_covers_what_arrived_since_the_last() {
    let sandbox = Sandbox::new();
    let unrelated = |subject| json!({ "time": "2024-01-01", "text": news::text(subject, 0, 0) });
    sandbox.write_records("0.jsonl", &(10..50).map(unrelated).collect::<Vec<_>>());
    sandbox.write_records(
        "1.jsonl",
        &[reports(1, 1, 2), reports(2, 1, 10), reports(3, 1, 7)].concat(),
    );
    sandbox.index();
    assert_eq!(trends(&sandbox.json(&["digest"])), ["2 new", "3 new", "1 new"]);
    assert_eq!(sandbox.json(&["digest"])["documents"], 0);

    sandbox.write_records(
        "2.jsonl",
        &[reports(1, 2, 16), reports(3, 2, 7), reports(4, 2, 5)].concat(),
    );
    sandbox.index();
    let expected = ["1 rising", "4 new", "3 steady", "2 fading"];
    for args in [&["digest", "--peek"][..], &["digest", "--since", "2024-03-01 16:00"], &["digest"]]
    {
        let digest = sandbox.json(args);
        assert_eq!(digest["documents"], 28, "{args:?}");
        assert_eq!(trends(&digest), expected, "{args:?}");
        assert_eq!(digest["topics"][0]["headlines"].as_array().unwrap().len(), 3);
    }
    sandbox.run(&["compact"]);
    assert!(sandbox.run(&["digest"]).starts_with("0 documents since the last digest"));
}

#[test]
fn a_digest_folds_reprints_and_lists_the_subjects_that_are_followed() {
    let sandbox = Sandbox::new();
    sandbox.settings("watch_words = ['彗星', 'Tram',  '番茄']");
    sandbox.run(&["index", fixtures()]);
    let digest = sandbox.json(&["digest", "--limit", "50"]);
    let subjects = digest["subjects"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(subjects.iter().map(|subject| &subject["name"])),
        ["彗星", "Tram", "番茄"]
    );
    assert!(sandbox.error(&["untrack", "Tram"]).contains("granule.toml"));
    let matches = subjects[1]["stories"][0]["matches"].as_array().unwrap();
    assert!(
        matches.len() == 3
            && matches.iter().all(|found| found["snippet"]
                .as_str()
                .unwrap()
                .to_lowercase()
                .contains("tram"))
    );

    sandbox.write(
        "notice.txt",
        "Tram depot floods\n\nThe tram depot flooded overnight, and every tram stands idle.",
    );
    sandbox.write(
        "copy.txt",
        "Tram depot floods\n\nThe tram depot flooded overnight, and every tram stands idle.",
    );
    sandbox.index();
    let text = sandbox.run(&["digest"]);
    assert!(text.contains("Tram (2 reports)\n\n- Tram depot floods\n"), "{text}");
}

#[test]
fn a_headline_stays_text_in_markdown() {
    let sandbox = Sandbox::new();
    sandbox.write_records(
        "a.jsonl",
        &[json!({ "title": "<x>[a](b)</x> *c*\u{1b}", "text": "A zebra escaped." })],
    );
    sandbox.index();
    let markdown = sandbox.run(&["digest", "--format", "markdown"]);
    assert!(markdown.starts_with("# News brief · "), "{markdown}");
    assert!(
        markdown.contains("- **\\<x\\>\\[a\\](b)\\</x\\> \\*c\\***")
            && !markdown.contains('\u{1b}'),
        "{markdown}"
    );
}

#[test]
fn a_timeline_is_in_order_of_publication_and_accounts_for_every_report() {
    let sandbox = Sandbox::new();
    sandbox.write_records(
        "a.jsonl",
        &[reports(1, 28, 4), reports(2, 5, 4), reports(1, 1, 4), reports(3, 9, 4)].concat(),
    );
    sandbox.index();
    let moments = |args: &[&str]| {
        sandbox.json(&[&["timeline", "d1"], args].concat())["moments"].as_array().unwrap().clone()
    };
    let all = moments(&[]);
    assert!(all[0]["first"]["headline"].as_str().unwrap().starts_with("1-0-10"));
    assert!(all.is_sorted_by_key(|moment| moment["first"]["time"].as_str().unwrap()));
    assert_eq!(all.iter().map(|moment| moment["documents"].as_u64().unwrap()).sum::<u64>(), 8);
    let later = moments(&["--since", "2024-03-02"]);
    assert!(later[0]["first"]["headline"].as_str().unwrap().starts_with("1-0-280"));
    assert_eq!(moments(&["--limit", "1"]).len(), 1);
}

#[test]
fn a_report_long_after_its_event_has_a_line_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write_records(
        "a.jsonl",
        &[reports(1, 1, 6), reports(1, 28, 1), reports(2, 5, 4)].concat(),
    );
    sandbox.index();
    let rows = sandbox.export();
    assert!(rows[0]["event"].is_string() && rows[0]["event"] == rows[6]["event"]);
    let moments = &sandbox.json(&["timeline", "g0"])["moments"];
    assert_eq!(json!([moments[0]["documents"], moments[2]["headline"]["id"]]), json!([6, "d7"]));
}

#[test]
fn similar_says_where_a_file_would_go_and_adds_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &news::wire(3, 3, 5));
    let _daemon = sandbox.watch();
    let (before, similar) = (sandbox.export(), sandbox.json(&["similar", "d1", "--limit", "4"]));
    let story = |neighbour: &Value| {
        before.iter().find(|row| row["id"] == neighbour["id"]).unwrap()["key"].as_str().unwrap()
            [..3]
            .to_owned()
    };
    assert_eq!(
        similar["documents"].as_array().unwrap().iter().map(story).collect::<Vec<_>>(),
        ["0-0"; 4]
    );

    std::fs::write(sandbox.root.join("draft.txt"), news::text(1, 2, 99)).unwrap();
    let preview = sandbox.json(&["similar", "draft.txt"]);
    assert_eq!(story(&preview["documents"][0]), "1-2");
    assert_eq!(sandbox.export(), before);
    assert_eq!(sandbox.json(&["similar", "d1", "--limit", "4"]), similar);

    sandbox.write("draft.txt", news::text(1, 2, 99));
    sandbox.wait();
    let (rows, path) = (sandbox.export(), preview["path"].as_array().unwrap());
    let filed = row(&rows, "draft.txt");
    assert_eq!(filed["path"], Value::from_iter(path.iter().map(|granule| granule["id"].clone())));
    assert_eq!(sandbox.json(&["similar", "draft.txt"])["duplicate_of"], filed["id"]);
    assert!(sandbox.error(&["similar", "in/wire.jsonl"]).contains("several documents"));
    assert!(sandbox.error(&["similar", "absent.txt"]).contains("absent.txt"));
}

#[test]
fn the_feed_resumes_from_a_sequence_number_and_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &news::wire(2, 2, 3));
    let daemon = sandbox.watch();
    let logged = sandbox.json_lines(&["log", "--all"]);
    let mut feed = sandbox
        .command(&["log", "--follow", "--json", "--after", "5"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut entries = BufReader::new(feed.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let replayed: Vec<_> = entries.by_ref().take(logged.len() - 5).collect();

    sandbox.write("late.txt", news::text(0, 0, 99));
    sandbox.wait();
    let added = entries.next().unwrap();
    daemon.stop(&sandbox);
    sandbox.run(&["rename", added["granule"].as_str().unwrap(), "With no daemon"]);
    let renamed = entries.find(|entry| entry["op"] == "rename");
    feed.kill().and_then(|()| feed.wait()).unwrap();

    assert_eq!(replayed, logged[5..]);
    assert_eq!((&added["op"], &added["seq"]), (&json!("add"), &json!(logged.len() + 1)));
    assert_eq!(renamed.unwrap()["label"], "With no daemon");
}

#[test]
fn completions_know_the_commands() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.run(&["completions", shell]);
        assert!(script.contains("timeline") && script.contains("since"), "{shell}");
    }
    assert!(!sandbox.db.exists());
}
