//! What a brief says, and that it is fit to send.

use serde_json::{Value, json};

use crate::{harness::*, news};

/// A store with a month of unrelated notes behind it, all read.
pub fn desk() -> Sandbox {
    let sandbox = Sandbox::new();
    let note = |nth: usize| {
        let (time, outlet) = (format!("2024-02-{:02}T08:00:00Z", 1 + nth % 28), nth % 9);
        json!({ "time": time, "outlet": format!("Outlet {outlet}"), "text": news::text(20 + nth, 0, 0) })
    };
    sandbox.write_records("notes.jsonl", &Vec::from_iter((0..60).map(note)));
    sandbox.index();
    sandbox.run(&["digest"]);
    sandbox
}

/// Reports of a story on a day of March, one an hour from `hour` on, by each of some outlets in turn.
pub fn reports(
    story: usize,
    (day, hour): (usize, usize),
    outlets: &[usize],
    title: &str,
) -> Vec<Value> {
    let names = Vec::from_iter((0..8).map(|name| news::word(40_000 + story * 10 + name))).join(" ");
    let report = |(outlet, hour): (&usize, usize)| {
        json!({
            "title": format!("{title} {}", news::word(50_000 + story * 1000 + day * 30 + hour)),
            "text": format!("{title}, it was said of {names}. Then {}", news::text(story, 0, day * 100 + hour)),
            "time": format!("2024-03-{day:02}T{hour:02}:10:00Z"),
            "outlet": format!("Outlet {outlet}"),
            "url": format!("https://example.org/{story}/{day}/{hour}"),
        })
    };
    outlets.iter().zip(hour..).map(report).collect()
}

pub fn file(sandbox: &Sandbox, name: &str, parts: &[Vec<Value>]) {
    sandbox.write_records(&format!("{name}.jsonl"), &parts.concat());
    sandbox.index();
}

fn headlines(digest: &Value) -> Vec<&str> {
    let stories = digest["topics"].as_array().unwrap().iter();
    stories.map(|story| story["headlines"][0]["headline"].as_str().unwrap()).collect()
}

const DAM: &str = "Engineers drain the cracked reservoir";
const LOTTERY: &str = "Winning numbers of the weekly lottery";

fn two_stories() -> Sandbox {
    let sandbox = desk();
    file(
        &sandbox,
        "day",
        &[reports(1, (1, 3), &[1, 2, 3, 4, 5, 6], DAM), reports(2, (1, 3), &[7; 9], LOTTERY)],
    );
    sandbox
}

#[test]
fn outlets_count_for_more_than_volume_and_hot_ranks_alike() {
    let sandbox = two_stories();
    let digest = sandbox.json(&["digest", "--peek"]);
    let lines = headlines(&digest);
    assert!(lines[0].starts_with(DAM) && lines[1].starts_with(LOTTERY), "{lines:?}");
    assert!(digest["topics"][0]["gist"].as_str().unwrap().starts_with(DAM));
    let hot = sandbox.json(&["hot", "--since", "2024-03-01"]);
    assert_eq!([&hot[0]["headline"], &hot[1]["headline"]], lines[..2]);
    assert_eq!([&hot[0]["documents"], &hot[1]["documents"]], [6, 9]);
}

#[test]
fn a_series_under_one_rubric_counts_for_little() {
    let sandbox = desk();
    let series = reports(2, (1, 3), &[1, 2, 3, 4, 5], "【走进乡村】古镇迎来新的游客");
    file(&sandbox, "day", &[series, reports(1, (1, 3), &[6, 7, 8], DAM)]);
    assert!(headlines(&sandbox.json(&["digest"]))[0].starts_with(DAM));
}

#[test]
fn the_headline_is_the_latest_state_that_several_outlets_share() {
    let sandbox = desk();
    let day = [
        reports(1, (1, 3), &[1, 2, 3, 4, 5], "Minister accused of taking bribes"),
        reports(1, (1, 12), &[2, 3, 4, 6], "Accuser withdraws claim against minister"),
        reports(1, (1, 22), &[8], "My grandmother never trusted ministers"),
    ];
    file(&sandbox, "day", &day);
    let digest = sandbox.json(&["digest"]);
    assert!(
        matches!(headlines(&digest)[..], [only] if only.starts_with("Accuser withdraws")),
        "{digest}"
    );
    assert!(digest["topics"][0]["gist"].as_str().unwrap().starts_with("Accuser withdraws"));
}

#[test]
fn a_story_in_two_topics_has_one_slot_and_is_not_new_the_second_day() {
    let sandbox = two_stories();
    let first = sandbox.json(&["digest"]);
    assert_eq!(
        [&first["topics"][0]["trend"], &first["topics"][0]["first_in"]],
        ["new", "Outlet 1"]
    );
    file(&sandbox, "later", &[reports(1, (4, 0), &[5, 4, 3, 2, 1, 6], DAM)]);
    let rows = sandbox.export();
    let late = Vec::from_iter(rows.iter().rev().take(6).map(|row| row["id"].as_str().unwrap()));
    sandbox.run(&[&["new", "Apart"], &late[..3]].concat());
    let both = sandbox.json(&["digest", "--peek"]);
    let current = both["topics"].as_array().unwrap().iter().filter(|it| it["documents"] != 0);
    assert_eq!(Vec::from_iter(current.map(|story| &story["documents"])), [6]);
    sandbox.run(&[&["new", "All apart"], &late[..]].concat());
    let story = &sandbox.json(&["digest"])["topics"][0];
    assert!(story["trend"] != "new" && story["first_in"].is_null(), "{story}");
}

#[test]
fn what_is_sent_has_a_title_and_a_date_and_none_of_our_ids() {
    let sandbox = two_stories();
    let id = regex::Regex::new(r"\b[dg][0-9]+\b|digest|document|topic").unwrap();
    for format in ["markdown", "html"] {
        let brief = sandbox.run(&["digest", "--peek", "--title", "Water desk", "--format", format]);
        assert!(
            brief.contains("Water desk · 2024-03-01") && brief.contains("https://example.org/1/1/")
        );
        assert!(
            !id.is_match(&brief) && !brief.contains("<style") && !brief.contains("class="),
            "{brief}"
        );
        sandbox.write(format!("brief.{}", if format == "html" { "html" } else { "md" }), brief);
    }
    let traditional = sandbox.run(&["digest", "--peek", "--language", "zh-TW"]);
    assert!(traditional.contains("新聞簡報") && traditional.contains("篇報導"), "{traditional}");
    sandbox.write("brief.txt", traditional);
    assert_eq!(sandbox.index()["added"], 0);
}

#[test]
fn headlines_are_in_the_readers_script() {
    let sandbox = desk();
    let [simplified, traditional] =
        ["水库出现裂缝 工程师连夜放水抢险", "水庫出現裂縫 工程師連夜放水搶險"];
    file(
        &sandbox,
        "day",
        &[reports(1, (1, 3), &[1, 2, 3], traditional), reports(1, (1, 6), &[4, 5, 6], simplified)],
    );
    for (language, own) in [("zh", simplified), ("zh-Hant", traditional)] {
        assert!(
            headlines(&sandbox.json(&["digest", "--peek", "--language", language]))[0]
                .starts_with(own)
        );
    }
}

#[test]
fn a_person_leaves_out_an_entry_chooses_a_headline_and_mutes_a_pattern() {
    let sandbox = two_stories();
    let peek = |args: &[&str]| sandbox.json(&[&["digest", "--peek"], args].concat());
    let dam = peek(&[])["topics"][0].clone();
    let [story, other] =
        [&dam["granule"], &dam["headlines"][2]].map(|it| it["id"].as_str().unwrap());
    assert!(
        matches!(headlines(&peek(&["--without", story]))[..], [only] if only.starts_with(LOTTERY))
    );
    assert_eq!(peek(&["--headline", other])["topics"][0]["headlines"][0]["id"], other);

    sandbox.run(&["track", "luck", "lottery"]);
    let mute = json!([{ "name": "draws", "query": "title:lottery" }]);
    assert_eq!(sandbox.json(&["mute", "draws", "title:lottery"]), mute);
    let told = sandbox.json_lines(&["alerts"]).len();
    file(&sandbox, "more", &[reports(3, (2, 3), &[1, 2, 3], "Another lottery is drawn")]);
    for command in [&["digest", "--peek"][..], &["hot"]] {
        assert!(!sandbox.run(command).contains("lottery"), "{command:?}");
    }
    assert_eq!(
        (sandbox.json_lines(&["alerts"]).len(), sandbox.search("lottery").len()),
        (told, 12)
    );
    assert!(sandbox.run(&["digest", "--peek", "--reader", "ann"]).contains("lottery"));
    assert_eq!(sandbox.json(&["unmute", "draws"]), json!([]));
    assert!(sandbox.run(&["hot"]).contains("lottery"));
}

#[test]
fn a_reader_has_their_own_subjects_and_a_narrow_digest_leaves_the_rest_unread() {
    let sandbox = two_stories();
    sandbox.run(&["track", "Dams", "reservoir", "--reader", "ann"]);
    for command in [&["digest", "--peek"][..], &["track"], &["alerts"]] {
        let printed = |reader| sandbox.run(&[command, &["--reader", reader]].concat());
        assert_eq!(["ann", "bob", ""].map(|it| printed(it).contains("Dams")), [true, false, false]);
    }
    let read = |args: &[&str]| {
        sandbox.json(&[&["digest", "--reader", "ann"], args].concat())["documents"].clone()
    };
    assert_eq!(
        [read(&["--query", "reservoir"]), read(&["--query", "reservoir"]), read(&[])],
        [6, 0, 75]
    );
}

#[test]
fn a_subject_shows_its_main_development_and_not_a_passing_mention() {
    let sandbox = desk();
    let mut aside = reports(2, (1, 3), &[1, 2, 3, 4, 5, 6, 7, 8], LOTTERY);
    aside
        .iter_mut()
        .for_each(|it| it["text"] = format!("{} A reservoir is near.", it["text"]).into());
    file(&sandbox, "day", &[aside, reports(1, (1, 3), &[1, 2, 3], DAM)]);
    sandbox.run(&["track", "reservoir"]);
    let stories = &sandbox.json(&["digest"])["subjects"][0]["stories"];
    assert!(
        stories[0]["matches"][0]["headline"].as_str().unwrap().starts_with(DAM)
            && stories[1].is_null()
    );
}

#[test]
fn a_timeline_of_a_query_keeps_turning_points_on_their_first_days_before_asides() {
    let sandbox = desk();
    let asides = (10..16)
        .flat_map(|day| reports(day, (day, 5), &[1], &format!("{} reservoir", news::word(day))));
    let turns = [reports(1, (1, 21), &[1, 2], DAM), reports(1, (2, 1), &[3, 4, 5], DAM)].concat();
    file(
        &sandbox,
        "all",
        &[
            turns,
            asides.collect(),
            reports(2, (25, 3), &[1, 2], "Keeper of the reservoir arrested"),
        ],
    );
    let timeline = sandbox.json(&["timeline", "--query", "reservoir", "--limit", "2"]);
    let day = |at: usize| &timeline["moments"][at]["headline"]["time"].as_str().unwrap()[..10];
    assert_eq!([day(0), day(1)], ["2024-03-01", "2024-03-25"]);
}
