//! Stories on a daily newswire: look-alikes, timelines, trends and the change feed.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{harness::*, news};

const QUAKES: [(usize, [&str; 2]); 3] =
    [(2, ["智利", "圣地亚哥"]), (3, ["土耳其", "安卡拉"]), (9, ["新西兰", "惠灵顿"])];
const DETAILS: [&str; 8] = [
    "震源深度十公里",
    "房屋出现裂缝",
    "居民跑到街头",
    "暂无海啸预警",
    "部分地区停电",
    "学校宣布停课",
    "震感十分强烈",
    "道路一度中断",
];

/// A day of background, with any earthquake of that day or the one before, all in the same words.
fn day(day: usize) -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(day as u64);
    let time = |hour: usize| format!("2024-03-{day:02}T{:02}:00:00Z", hour % 24);
    let background = (0..120).map(
        |nth| json!({ "time": time(nth), "text": news::text(nth % 12, 1000 * day + nth, nth) }),
    );
    let mut records: Vec<_> = background.collect();
    for (_, [country, city]) in QUAKES.iter().filter(|quake| (quake.0..quake.0 + 2).contains(&day))
    {
        for nth in 0..4 {
            let mut details = DETAILS;
            random.shuffle(&mut details);
            let own: Vec<_> = (0..6).map(|_| news::word(random.usize(200_000..900_000))).collect();
            records.push(json!({
                "id": format!("{country}-{day}-{nth}"),
                "time": time(6 + nth),
                "title": format!("{country}发生地震 {}", details[0]),
                "text": format!("{country}{city}附近发生地震，{}。{}", details[..3].join("，"), own.join(" ")),
            }));
        }
    }
    records
}

fn topics_of(rows: &[Value], country: &str) -> BTreeSet<String> {
    let own =
        rows.iter().filter(|row| row["key"].as_str().is_some_and(|key| key.starts_with(country)));
    own.map(|row| row["topic"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn look_alike_stories_are_apart_new_once_and_announced() {
    let sandbox = Sandbox::new();
    let (mut called_new, mut feed) = (Vec::new(), Vec::new());
    for nth in 1..=11 {
        sandbox.write_records(&format!("{nth}.jsonl"), &day(nth));
        sandbox.index();
        let digest = sandbox.json(&["digest", "-n", "1000"]);
        let new =
            digest["topics"].as_array().unwrap().iter().filter(|story| story["trend"] == "new");
        called_new.extend(new.map(|story| (nth, story["granule"]["id"].clone())));
        let again = sandbox.json_lines(&["log", "--all"]);
        assert_eq!(again[..feed.len()], feed);
        feed = again;
    }
    let rows = sandbox.export();
    let mut seen = BTreeSet::new();
    for (broke, [country, _]) in QUAKES {
        let topics = topics_of(&rows, country);
        let topic = topics.first().unwrap();
        assert!(topics.len() == 1 && seen.insert(topic.clone()), "{country}: {topics:?}");
        let days: Vec<_> =
            called_new.iter().filter(|new| new.1 == **topic).map(|new| new.0).collect();
        assert_eq!(days, [broke], "{country}");
    }
    for topic in rows.iter().map(|row| &row["topic"]).filter(|topic| !topic.is_null()) {
        let announces = |line: &&Value| line["op"] == "create" && line["granule"] == *topic;
        let line =
            feed.iter().rfind(announces).unwrap_or_else(|| panic!("{topic} is not announced"));
        assert!(line["kind"].as_str().unwrap().starts_with("topic") && line["label"].is_string());
    }
}

#[test]
fn a_timeline_line_is_one_document_of_the_period_and_hot_lists_what_it_counts() {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &(1..=4).flat_map(day).collect::<Vec<_>>());
    sandbox.index();
    let rows = sandbox.export();
    let row = |id: &Value| rows.iter().find(|row| row["id"] == *id).unwrap();
    let topic = topics_of(&rows, "智利").pop_first().unwrap();
    let timeline = sandbox.json(&["timeline", &topic, "--since", "2024-03-03"]);
    assert_ne!(timeline["moments"], json!([]));
    for moment in timeline["moments"].as_array().unwrap() {
        for line in [&moment["headline"], &moment["first"]] {
            let shown = row(&line["id"]);
            assert_eq!((&line["time"], &line["headline"]), (&shown["time"], &shown["title"]));
            assert!(line["time"].as_str().unwrap().starts_with("2024-03-03"));
        }
    }
    let hot = sandbox.json(&["hot", "--top", "100"]);
    let quake = hot.as_array().unwrap().iter().find(|hot| hot["granule"] == topic).unwrap();
    let ids = quake["ids"].as_array().unwrap();
    assert_eq!((ids.len(), &quake["documents"]), (8, &json!(8)));
    assert!(ids.iter().all(|id| row(id)["topic"] == topic));
}

#[test]
fn a_timeline_opens_with_the_first_report_though_later_ones_give_another_figure() {
    let sandbox = Sandbox::new();
    let report = |hour: usize, title: &str, details: &[&str]| json!({ "time": format!("2024-03-04T0{hour}:00:00Z"), "title": title, "text": format!("秘鲁利马发生地震。{}。", details.join("，")) });
    let mut wire = Vec::from_iter((1..=4).flat_map(day));
    wire.push(report(1, "秘鲁利马附近发生6.0级左右地震", &["自动测定", "最终结果以正式速报为准"]));
    wire.extend((2..6).map(|hour| {
        report(hour, &format!("秘鲁利马发生3.{hour}级地震"), &DETAILS[hour - 2..hour + 2])
    }));
    sandbox.write_records("wire.jsonl", &wire);
    sandbox.index();
    let timeline = sandbox.json(&["timeline", "g0", "--query", "秘鲁"]);
    assert_eq!(timeline["moments"][0]["documents"], 5);
    assert_eq!(timeline["moments"][0]["headline"]["headline"], "秘鲁利马附近发生6.0级左右地震");
}
