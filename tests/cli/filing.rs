//! What the tree makes of documents, and the settings that shape it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{harness::*, news};

/// The different values of a field among the rows whose key starts so.
fn values(rows: &[Value], prefix: &str, field: &str) -> BTreeSet<Option<String>> {
    let chosen =
        rows.iter().filter(|row| row["key"].as_str().is_some_and(|key| key.starts_with(prefix)));
    chosen.map(|row| row[field].as_str().map(String::from)).collect()
}

/// Asserts that the rows whose key starts so, and no others, share one granule.
#[track_caller]
fn assert_apart(rows: &[Value], prefix: &str, field: &str) {
    let found = Vec::from_iter(values(rows, prefix, field));
    let [Some(id)] = &found[..] else { panic!("{prefix} has the {field}s {found:?}") };
    assert!(
        rows.iter()
            .filter(|row| row[field] == *id)
            .all(|row| row["key"].as_str().unwrap().starts_with(prefix))
    );
}

fn ids(rows: &[Value]) -> BTreeSet<String> {
    rows.iter()
        .flat_map(|row| row["path"].as_array().unwrap())
        .map(|id| id.as_str().unwrap().into())
        .collect()
}

#[test]
fn old_ids_resolve_after_merges_and_splits_and_none_is_reused() {
    let sandbox = Sandbox::new();
    let both = |a: usize, b: usize, serial| json!({"text": format!("{} {}", news::text(a / 10, a % 10, serial), news::text(b / 10, b % 10, serial))});
    // One story that will prove to be two, among stories of which pairs will prove to be one.
    sandbox.write_records(
        "1.jsonl",
        &[news::wire(4, 8, 6), (0..8).map(|serial| both(50, 60, serial)).collect()].concat(),
    );
    sandbox.index();
    let before = ids(&sandbox.export());
    let bridges = (100..120)
        .flat_map(|serial| (0..4).map(move |subject| both(subject * 10, subject * 10 + 1, serial)));
    let halves =
        (100..160).flat_map(|serial| [news::record(5, 0, serial), news::record(6, 0, serial)]);
    sandbox.write_records("2.jsonl", &bridges.chain(halves).collect::<Vec<_>>());
    sandbox.index();

    let (after, log) = (ids(&sandbox.export()), sandbox.json_lines(&["log", "--all"]));
    for op in ["generalize", "split", "refine", "prune"] {
        assert!(
            log.iter()
                .any(|entry| entry["op"] == op && entry["reason"].as_str().unwrap().len() > 10),
            "no {op}"
        );
    }
    let number = |id: &String| id[1..].parse::<u32>().unwrap();
    let highest = before.iter().map(number).max().unwrap();
    assert!(after.difference(&before).all(|id| number(id) > highest));
    assert!(before.difference(&after).count() > 0);
    for retired in before.difference(&after) {
        let successors = sandbox.json(&["show", retired])["successors"].as_array().unwrap().clone();
        assert!(
            !successors.is_empty()
                && successors
                    .iter()
                    .all(|heir| heir["id"] == "g0" || after.contains(heir["id"].as_str().unwrap()))
        );
    }
}

#[test]
fn unrelated_notes_are_forced_into_no_topic() {
    let sandbox = Sandbox::new();
    let notes = [
        "Knead the dough and let it rise overnight.",
        "Violin strings need replacing before the recital.",
        "周末去图书馆还书，顺便买菜。",
    ];
    let notes = notes
        .iter()
        .enumerate()
        .map(|(nth, text)| json!({"id": format!("note{nth}"), "text": text}));
    sandbox.write_records(
        "r.jsonl",
        &news::wire(5, 1, 8).into_iter().chain(notes).collect::<Vec<_>>(),
    );
    sandbox.index();
    let rows = sandbox.export();
    (0..5).for_each(|subject| assert_apart(&rows, &format!("{subject}-"), "topic"));
    assert_eq!(values(&rows, "note", "topic"), [None].into());
}

#[test]
fn copies_of_one_sentence_are_one_event() {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &news::wire(3, 2, 4));
    (0..20).for_each(|nth| drop(sandbox.write(format!("copy{nth}.txt"), "港口今日恢复通航。")));
    sandbox.index();
    let copies: Vec<_> = sandbox.export().into_iter().filter(|row| row["key"].is_null()).collect();
    assert_eq!(copies.len(), 20);
    assert!(
        copies.iter().all(|row| row["event"].is_string() && row["event"] == copies[0]["event"])
    );
    assert_eq!(copies.iter().filter(|row| row["duplicate_of"] == copies[0]["id"]).count(), 19);
    assert!(sandbox.run(&["search", "港口"]).contains("and 19 reprints"));

    std::fs::remove_file(copies[0]["source"].as_str().unwrap()).unwrap();
    sandbox.index();
    assert_eq!(sandbox.export().iter().filter(|row| row["duplicate_of"].is_string()).count(), 18);
}

#[test]
fn reprints_with_other_bylines_count_but_are_not_distinct() {
    let sandbox = Sandbox::new();
    let text = |serial: usize| [0, 10, 20].map(|more| news::text(9, 0, serial + more)).join(" ");
    let report =
        |id: String, text: String| json!({"id": id, "time": "2024-03-05T10:00:00Z", "text": text});
    let reprints = (0..12).map(|nth| {
        report(
            format!("fire{nth}"),
            format!("By staff, {} Daily. {} (Desk {nth})", news::word(3000 + nth), text(0)),
        )
    });
    let others = (1..4).map(|serial| report(format!("fire-own{serial}"), text(serial)));
    sandbox.write_records(
        "r.jsonl",
        &news::wire(3, 3, 4).into_iter().chain(reprints).chain(others).collect::<Vec<_>>(),
    );
    sandbox.index();
    let rows = sandbox.export();
    assert_apart(&rows, "fire", "event");
    let event = rows.last().unwrap()["event"].as_str().unwrap();
    let shown = sandbox.json(&["show", event]);
    assert_eq!((&shown["size"], &shown["distinct"]), (&json!(15), &json!(4)));
    assert!(sandbox.run(&["show", event]).contains("and 11 reprints"));
    // Search folds the copies that match, and no others.
    let found = sandbox.run(&["search", "--any", &[3004, 3005, 3006].map(news::word).join(" ")]);
    assert_eq!(found.matches("and 2 reprints").count(), 1, "{found}");
}

#[test]
fn spellings_match_in_filing_and_in_search() {
    let sandbox = Sandbox::new();
    let texts = [
        ("storm1", "颱風登陸，沿海漁船回港，氣象台發佈颱風預警。"),
        ("storm2", "气象台称台风登陆后减弱，台风预警解除，渔船出海。"),
        ("chip1", "新款ＧＰＵ晶片量產，ＧＰＵ顯卡算力翻倍。"),
        ("chip2", "gpu 显卡缺货，算力紧张，gpu 量产推迟。"),
    ];
    sandbox.write_records(
        "r.jsonl",
        &[news::wire(2, 2, 3), texts.map(|(id, text)| json!({"id": id, "text": text})).into()]
            .concat(),
    );
    sandbox.index();
    let rows = sandbox.export();
    assert_apart(&rows, "storm", "topic");
    assert_apart(&rows, "chip", "topic");
    for query in ["颱風登陸", "台风登陆", "ＧＰＵ", "gpu"] {
        assert_eq!(sandbox.search(query).len(), 2, "{query}");
    }
    let keywords =
        sandbox.json(&["show", rows.last().unwrap()["topic"].as_str().unwrap()])["keywords"]
            .as_array()
            .unwrap()
            .clone();
    assert!(
        !keywords.is_empty()
            && keywords
                .iter()
                .all(|word| (2..=12).contains(&word.as_str().unwrap().chars().count())),
        "{keywords:?}"
    );
}

#[test]
fn a_small_story_gets_its_own_topic_before_or_after_a_flood() {
    let sport: Vec<_> = (0..1000).map(|serial| news::record(0, serial % 25, serial)).collect();
    let quake: Vec<_> = (0..15).map(|serial| news::record(7, 0, serial)).collect();
    for order in [[&sport, &quake], [&quake, &sport]] {
        let sandbox = Sandbox::new();
        for (nth, records) in order.into_iter().enumerate() {
            sandbox.write_records(&format!("{nth}.jsonl"), records);
            sandbox.index();
        }
        assert_apart(&sandbox.export(), "7-", "topic");
    }
}

#[test]
fn like_happenings_months_apart_are_two_events() {
    let sandbox = Sandbox::new();
    let report = |month: usize, serial: usize| json!({"id": format!("quake{month}-{serial}"), "time": format!("2024-0{month}-0{}T08:00:00Z", 1 + serial % 2), "text": news::text(7, 0, month * 10 + serial)});
    let quakes =
        [1, 8].into_iter().flat_map(|month| (0..6).map(move |serial| report(month, serial)));
    sandbox.write_records(
        "r.jsonl",
        &news::wire(4, 4, 4).into_iter().chain(quakes).collect::<Vec<_>>(),
    );
    sandbox.index();
    let rows = sandbox.export();
    assert_apart(&rows, "quake1", "event");
    assert_apart(&rows, "quake8", "event");
}

#[test]
fn a_user_dictionary_re_weighs_the_store_from_its_saved_text() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "他住在莞城区的老街，研究 machine learning。");
    sandbox.write("b.txt", "A machine for learning 老街");
    sandbox.index();
    let before = sandbox.export();
    let alike = || sandbox.json(&["similar", "d1"])["documents"].as_array().unwrap().len();
    assert_eq!(alike(), 1);
    std::fs::remove_dir_all(sandbox.path("")).unwrap();

    sandbox.settings("dictionary = 'words.txt'\nstop_words = ['老街']");
    let words = |text: &str| {
        std::fs::write(sandbox.db.join("words.txt"), encoding_rs::GBK.encode(text).0).unwrap()
    };
    words("莞城\r\n\r\nmachine learning\r\n");
    assert_eq!(
        ["machine learning", "莞城", "老街"].map(|query| sandbox.search(query).len()),
        [2, 1, 2]
    );
    assert_eq!(alike(), 0);
    assert_eq!(
        sandbox.export().iter().map(|row| &row["text"]).collect::<Vec<_>>(),
        [&before[0]["text"], &before[1]["text"]]
    );

    words("莞城\n\n!!!\n");
    let message = sandbox.error(&["search", "莞城"]);
    assert!(message.contains("words.txt") && message.contains("line 3"), "{message}");
}

#[test]
fn granularity_makes_topics_coarser_or_finer_under_a_running_daemon() {
    let sandbox = Sandbox::new();
    sandbox.run(&["index", fixtures()]);
    let _daemon = sandbox.watch();
    let in_topics = ["0.1", "1", "6"].map(|granularity| {
        sandbox.settings(&format!("granularity = {granularity}"));
        sandbox.wait();
        let rows = sandbox.export();
        // A document in no topic is a group of its own.
        rows.iter()
            .map(|row| row["topic"].as_str().or(row["id"].as_str()))
            .collect::<BTreeSet<_>>()
            .len()
    });
    assert!(in_topics[0] < in_topics[1] && in_topics[1] < in_topics[2], "{in_topics:?}");
}

#[test]
fn bad_settings_are_named_and_pause_a_daemon() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.watch();
    for (toml, cause) in [
        ("granularty = 2", "granularty"),
        ("granularity = 0", "from 0.1 to 10"),
        ("[experiment]\ngranularity = 0", "unknown field"),
        ("[weights]\ntitle = nan", "weights.title"),
        ("ignore = ['a[z-a]']", "a[z-a]"),
    ] {
        sandbox.settings(toml);
        let message = sandbox.error(&["status", "--wait"]);
        assert!(message.contains("granule.toml") && message.contains(cause), "{message}");
    }
    sandbox.write("a.txt", "harbour");
    eventually("the daemon says so", || daemon.log().contains("filing is paused"));
    sandbox.settings("\u{feff}[weights]\r\ntitle = 2\r\n");
    assert_eq!(sandbox.wait()["documents"], 1);
}
