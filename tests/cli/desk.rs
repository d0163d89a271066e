//! Subjects and alerts, making and parting stories, exact undo, and the tables of topics.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{harness::*, news};

fn sample() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["index", fixtures()]);
    sandbox
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn places(sandbox: &Sandbox) -> Vec<Value> {
    sandbox
        .export()
        .iter()
        .map(|row| json!([row["id"], row["path"], row["topic"], row["event"]]))
        .collect()
}

#[test]
fn an_alert_fires_once_for_a_subject_in_a_story() {
    let sandbox = sample();
    assert_eq!(
        sandbox.json(&["track", "风暴", "青鸾 OR 沅溪河"]),
        json!([{ "name": "风暴", "query": "青鸾 OR 沅溪河" }])
    );
    let first = sandbox.json_lines(&["alerts"]);
    assert_eq!(first.len(), 2);
    sandbox.write(
        "late.txt",
        "台风“青鸾”减弱\n\n台风“青鸾”风力减弱，屿宁解除预警，回港避风的渔船陆续出海。",
    );
    sandbox.index();
    sandbox.run(&["merge", text(&first[0]["granule"]), text(&first[1]["granule"])]);
    sandbox.run(&["split", text(&sandbox.search("青鸾")[0]["topic"])]);
    sandbox.run(&["compact"]);
    assert_eq!(sandbox.json_lines(&["alerts", "--after", "2"]), Vec::<Value>::new());
    sandbox.write("myth.txt", "博物馆展出汉代铜镜\n\n铜镜背面铸有青鸾纹样，展期三个月。");
    sandbox.index();
    let later = sandbox.json_lines(&["alerts", "--after", "2"]);
    assert_eq!(
        json!([later.len(), later[0]["seq"], later[0]["headline"]]),
        json!([1, 3, "博物馆展出汉代铜镜"])
    );
    for text in [
        "剧院推出新戏\n\n新戏下月首演，门票已经开售。",
        "剧院推出新戏\n\n新戏《青鸾》下月首演，门票已经开售。",
        "剧院推出新戏\n\n新戏《青鸾》下月首演，门票已经售完。",
    ] {
        sandbox.write("play.txt", text);
        sandbox.index();
        let alerts = sandbox.json_lines(&["alerts", "--after", "3"]);
        assert_eq!(alerts.len(), usize::from(text.contains("青鸾")), "{text}");
    }
    assert_eq!(sandbox.json(&["untrack", "风暴"]), json!([]));
}

#[test]
fn a_story_in_both_languages_is_one_with_a_label_in_each() {
    let sandbox = sample();
    let rows = sandbox.export();
    let [chinese, english] =
        ["2024-05-19-typhoon-landfall.txt", "2024-05-19-typhoon-landfall-english.txt"]
            .map(|name| &row(&rows, name)["topic"]);
    assert_eq!(chinese, english);
    let labels = &sandbox.json(&["show", text(chinese)])["labels"];
    assert!(
        text(&labels["zh"]).contains("青鸾") && text(&labels["en"]).contains("Yuning"),
        "{labels}"
    );
    assert_eq!(sandbox.json_lines(&["export", "--from", "d60"]).len(), rows.len() - 59);
}

#[test]
fn other_stories_of_the_same_day_do_not_join_across_the_languages() {
    let sandbox = Sandbox::new();
    let rows = sample().json_lines(&["export", "--text"]);
    let same_day = |row: &Value| {
        format!("{}\n", json!({ "title": row["title"], "text": row["text"], "time": "2024-05-19" }))
    };
    sandbox.write("day.jsonl", rows.iter().map(same_day).collect::<String>());
    sandbox.index();
    let rows = sandbox.export();
    let topics = |chinese: bool| -> BTreeSet<&str> {
        let is_chinese = |row: &Value| text(&row["title"]).chars().any(|c| c >= '一');
        let rows = rows.iter().filter(|row| is_chinese(row) == chinese);
        rows.filter_map(|row| row["topic"].as_str()).collect()
    };
    let landfall = rows.iter().find(|row| text(&row["title"]).contains("landfall")).unwrap();
    assert_eq!(&topics(true) & &topics(false), [text(&landfall["topic"])].into());
}

#[test]
fn each_reader_has_a_mark_and_a_gist_is_a_documents_own_sentence() {
    let sandbox = sample();
    let digest = sandbox.json(&["digest", "--reader", "script"]);
    assert_eq!(sandbox.json(&["digest", "--reader", "script"])["documents"], 0);
    assert_eq!(sandbox.json(&["digest", "--peek"])["documents"], digest["documents"]);
    for story in digest["topics"].as_array().unwrap() {
        let shown = sandbox.json(&["show", text(&story["headlines"][0]["id"])]);
        let bare = |value: &Value| text(value).split_whitespace().collect::<String>();
        assert!(bare(&shown["text"]).contains(&bare(&story["gist"])), "{story}");
    }
    assert!(sandbox.run(&["digest", "--peek", "--language", "zh"]).contains("篇报道"));
    sandbox.write("brief.html", sandbox.run(&["digest", "--peek", "--format", "html"]));
    sandbox.write("brief.txt", sandbox.run(&["digest", "--peek", "--language", "zh"]));
    sandbox.write("rows.parquet", sandbox.output(&["export", "--format", "parquet"]).stdout);
    assert_eq!(sandbox.index()["added"], 0);
}

#[test]
fn an_undo_made_at_once_restores_every_place_and_id() {
    let sandbox = sample();
    let (before, storm, lander) =
        (places(&sandbox), sandbox.search("青鸾"), sandbox.search("Petrel"));
    let [a, b, c] = [&storm[0], &storm[1], &lander[0]].map(|row| text(&row["id"]));
    let (topic, event) = (text(&storm[0]["topic"]), text(&storm[0]["event"]));
    let corrections: [&[&str]; 6] = [
        &["move", a, b, c, "g0"],
        &["move", event, text(&lander[0]["topic"])],
        &["new", "杂项", a, c],
        &["new", "登陆", event],
        &["split", topic],
        &["new", "--theme", "灾害", a, "--query", "洪水"],
    ];
    for correction in corrections {
        sandbox.run(correction);
        assert_ne!(places(&sandbox), before, "{correction:?}");
        sandbox.run(&["check"]);
        assert!(sandbox.run(&["undo", "--dry-run"]).starts_with("Would undo"));
        assert!(sandbox.run(&["undo"]).starts_with("Undid"));
        assert_eq!(places(&sandbox), before, "{correction:?}");
        sandbox.run(&["check"]);
    }
}

#[test]
fn undoing_one_entry_leaves_a_later_correction_standing() {
    let sandbox = sample();
    let [storm, lander] =
        ["青鸾", "Petrel"].map(|word| text(&sandbox.search(word)[0]["topic"]).to_owned());
    let seq = sandbox.json(&["rename", &storm, "台风"])["seq"].to_string();
    sandbox.run(&["rename", &lander, "Moon shot"]);
    sandbox.run(&["undo", &seq]);
    assert!(sandbox.error(&["show", "台风"]).contains("no granule has that name"));
    assert_eq!(sandbox.json(&["show", "moon shot"])["id"], lander);
    assert!(sandbox.error(&["undo", &seq]).contains("no correction"));
}

#[test]
fn a_name_stays_with_the_documents_that_were_named() {
    let sandbox = Sandbox::new();
    sandbox.write_records("a.jsonl", &news::wire(3, 2, 3));
    sandbox.index();
    let named = sandbox.export()[0].clone();
    sandbox.run(&["rename", text(&named["topic"]), "first"]);
    sandbox
        .write_records("b.jsonl", &Vec::from_iter((0..9).map(|serial| news::record(7, 0, serial))));
    sandbox.index();
    let later = sandbox.export().pop().unwrap();
    sandbox.run(&["merge", "first", text(&later["topic"])]);
    sandbox.run(&["split", "first"]);
    assert_eq!(sandbox.export()[0]["topic_label"], "first");
}

#[test]
fn a_large_story_with_no_weak_place_is_split_all_the_same() {
    let sandbox = Sandbox::new();
    let story = (0..300).map(|serial| news::record(9, 0, serial));
    sandbox
        .write_records("a.jsonl", &Vec::from_iter(news::wire(8, 20, 5).into_iter().chain(story)));
    sandbox.index();
    let topic = sandbox.export().pop().unwrap()["topic"].clone();
    assert!(sandbox.json(&["split", text(&topic)])["granule"]["size"].as_u64().unwrap() > 10);
}

#[test]
fn a_theme_of_ones_own_gathers_now_and_later() {
    let sandbox = Sandbox::new();
    sandbox.write_records("a.jsonl", &news::wire(4, 6, 3));
    sandbox.index();
    let before = places(&sandbox);
    let preview = sandbox.json(&["new", "--theme", "mine", "d1", "--dry-run"]);
    assert_eq!(places(&sandbox), before);
    let made = sandbox.json(&["new", "--theme", "mine", "d1"]);
    let theme = made["granule"]["id"].clone();
    assert_eq!(preview["documents"], made["granule"]["size"]);
    sandbox
        .write_records("b.jsonl", &Vec::from_iter((0..3).map(|serial| news::record(0, 9, serial))));
    sandbox.index();
    for row in sandbox.export() {
        assert_eq!(row["theme"] == theme, text(&row["key"]).starts_with("0-"), "{row}");
    }
}

#[test]
fn a_cut_has_exactly_as_many_groups_and_covers_everything() {
    let sandbox = sample();
    let (before, all) = (places(&sandbox), sandbox.export().len());
    for count in [1, 3, 11, 40, all] {
        let topics = sandbox.json(&["topics", "--count", &count.to_string()]);
        let rows = sandbox.json_lines(&["export", "--count", &count.to_string()]);
        assert_eq!(BTreeSet::from_iter(rows.iter().map(|row| text(&row["group"]))).len(), count);
        for topic in topics.as_array().unwrap() {
            assert_eq!(
                topic["size"],
                rows.iter().filter(|row| row["group"] == topic["id"]).count()
            );
        }
    }
    assert!(sandbox.error(&["topics", "--count", "999"]).contains("1 to"));
    let months = sandbox.json(&["topics", "--count", "2", "--by", "month"]);
    assert_eq!(
        months
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["documents"].as_u64().unwrap())
            .sum::<u64>(),
        all as u64
    );

    let parquet = sandbox
        .write("rows.parquet", sandbox.output(&["export", "--text", "--format", "parquet"]).stdout);
    let assigned = sandbox.json_lines(&["assign", parquet.to_str().unwrap()]);
    let topics = |rows: &[Value]| Vec::from_iter(rows.iter().map(|row| row["topic"].clone()));
    assert_eq!(topics(&assigned), topics(&sandbox.export()));
    assert_eq!(places(&sandbox), before);
}
