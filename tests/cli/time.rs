//! Dates do not depend on the shell, and a period means the dates that are shown.

use serde_json::{Value, json};

use crate::{harness::*, news};

fn in_zone(sandbox: &Sandbox, zone: &str, args: &[&str]) -> Value {
    serde_json::from_slice(
        &sandbox.command(args).arg("--json").env("TZ", zone).output().unwrap().stdout,
    )
    .unwrap()
}

#[test]
fn the_store_keeps_the_zone_that_it_was_made_in_unless_a_setting_names_one() {
    let sandbox = Sandbox::new();
    let mut records = vec![json!({ "time": "2024-03-05", "text": "otter" })];
    sandbox.write_records("a.jsonl", &records);
    in_zone(&sandbox, "Asia/Shanghai", &["index", "in"]);
    records.push(json!({ "time": "2024-03-06 09:00", "text": "heron" }));
    sandbox.write_records("a.jsonl", &records);
    assert_eq!(in_zone(&sandbox, "America/New_York", &["index", "in"])["updated"], 0);
    assert_eq!(sandbox.export()[1]["time"], "2024-03-06T09:00:00+08:00");
    assert_eq!(sandbox.wait()["timezone"], "Asia/Shanghai");
    sandbox.settings("timezone = '-05:00'");
    sandbox.index();
    assert_eq!(sandbox.export()[1]["time"], "2024-03-06T09:00:00-05:00");
    sandbox.settings("timezone = 'Atlantis'");
    assert!(sandbox.error(&["index", "in"]).contains("Atlantis"));
}

#[test]
fn a_day_is_the_date_shown_in_every_command_and_the_undated_are_counted() {
    let sandbox = Sandbox::new();
    let times = [
        "2024-03-04T23:00:00-08:00",
        "2024-03-05T01:00:00+08:00",
        "2024-03-05T23:00:00-08:00",
        "2024-03-06T01:00:00+08:00",
    ];
    let report =
        |nth| json!({ "time": times.get(nth), "text": format!("ferry {}", news::text(0, 0, nth)) });
    sandbox.write_records("a.jsonl", &Vec::from_iter((0..9).map(report)));
    sandbox.index();
    let day = ["--since", "2024-03-05", "--until", "2024年3月5日"];
    for zone in ["Asia/Shanghai", "America/New_York"] {
        let hits = in_zone(&sandbox, zone, &[&["search", "ferry"], &day[..]].concat());
        let mut ids =
            Vec::from_iter(hits.as_array().unwrap().iter().map(|hit| hit["id"].as_str().unwrap()));
        ids.sort_unstable();
        assert_eq!(ids, ["d2", "d3"]);
    }
    let timeline = sandbox.json(&[&["timeline", "g0"], &day[..]].concat());
    assert_eq!(
        timeline["moments"]
            .as_array()
            .unwrap()
            .iter()
            .map(|moment| moment["documents"].as_u64().unwrap())
            .sum::<u64>(),
        2
    );
    assert!(sandbox.run(&[&["hot"], &day[..]].concat()).starts_with("2 documents from"));
    assert_eq!(sandbox.json(&["digest", "--since", "2024-03-05"])["documents"], 3);
    let said = sandbox.output(&["search", "zeppelin", "--since", "2024-03-05"]).stderr;
    assert_eq!(String::from_utf8(said).unwrap(), "No document matches.\n");
    let heading = sandbox.run(&["digest", "--since", "2025-01-01"]);
    assert!(
        heading.starts_with("0 documents from 2025-01-01 to 20") && !heading.contains("to 2025"),
        "{heading}"
    );
    for command in [&["hot"][..], &["search"], &["timeline", "g0"], &["digest"]] {
        let said = sandbox.output(&[command, &day[..2]].concat()).stderr;
        assert!(
            String::from_utf8(said).unwrap().contains("leaves out 5 documents with no date"),
            "{command:?}"
        );
    }
}

#[test]
fn one_mistyped_year_does_not_move_the_window() {
    let sandbox = Sandbox::new();
    let report = |nth: usize| json!({ "time": format!("2024-03-{:02}", nth % 10 + 1), "text": news::text(0, nth / 10, nth) });
    sandbox.write_records("a.jsonl", &Vec::from_iter((0..40).map(report)));
    sandbox.index();
    let heading = || sandbox.run(&["hot"]).lines().next().unwrap().to_owned();
    let before = heading();
    for time in ["2025-03-05", "2204-03-05", "1900-01-01"] {
        sandbox.write_records(
            "b.jsonl",
            &[json!({ "time": time, "text": "The ferry timetable changes." })],
        );
        sandbox.index();
        assert_eq!(heading(), before, "{time}");
    }
}
