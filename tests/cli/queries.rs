//! `tree`, `show`, `search`, `log` and `export`.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::{harness::*, news};

fn sample_news() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["index", fixtures()]);
    sandbox
}

fn keys(hits: &Value) -> Vec<&str> {
    hits.as_array().unwrap().iter().map(|hit| hit["key"].as_str().unwrap()).collect()
}

#[test]
fn the_tree_fits_a_screen_largest_first() {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &[news::wire(5, 14, 3), news::wire(2, 3, 9)].concat());
    sandbox.index();
    assert!(sandbox.run(&["tree"]).lines().count() <= 40);
    let whole = sandbox.json(&["tree", "--all"]);
    let (mut open, mut granules) = (vec![&whole], 0);
    while let Some(node) = open.pop() {
        let sizes: Vec<_> = node["children"]
            .as_array()
            .unwrap()
            .iter()
            .map(|child| child["size"].as_u64().unwrap())
            .collect();
        assert!(sizes.is_sorted_by(|a, b| a >= b));
        assert_eq!(node["size"], sizes.iter().sum::<u64>() + node["loose"].as_u64().unwrap());
        granules += sizes.len();
        open.extend(node["children"].as_array().unwrap());
    }
    assert!(granules > 60);
    assert_eq!(sandbox.json(&["status"])["granules"], granules);
}

#[test]
fn chinese_and_english_lines_align() {
    let text = sample_news().run(&["tree", "--all"]);
    let date_columns: Vec<_> =
        text.lines().map(|line| line[..line.rfind("  2024-").unwrap()].width()).collect();
    assert!(text.contains("台风") && date_columns.len() > 15);
    assert!(date_columns.iter().all(|column| *column == date_columns[0]), "{text}");
}

#[test]
fn show_describes_a_granule_and_explains_a_document() {
    let sandbox = sample_news();
    let hit = &sandbox.search("lunar lander")[0];
    let topic = sandbox.json(&["show", hit["topic"].as_str().unwrap()]);
    assert_eq!(topic["ancestors"][0]["id"], hit["theme"]);
    assert!(topic["keywords"].to_string().contains("lander"));
    let latest = topic["latest"].as_array().unwrap();
    assert!(latest.iter().any(|line| line["id"] == topic["centre"]["id"]));
    assert!(latest.is_sorted_by(
        |a, b| a["time"].as_str().unwrap()[..10] >= b["time"].as_str().unwrap()[..10]
    ));

    let why = &sandbox.json(&["show", hit["id"].as_str().unwrap()])["why"];
    assert_eq!(why["home"]["granule"]["id"], *hit["path"].as_array().unwrap().last().unwrap());
    assert!(why["home"]["similarity"].as_f64() > why["runner_up"]["similarity"].as_f64());
    assert!(why["runner_up"]["granule"]["id"].is_string());
    let text = sandbox.run(&["show", hit["id"].as_str().unwrap()]);
    let shared = why["home"]["shared_terms"][0].as_str().unwrap();
    assert!(
        text.contains(&format!("shared terms: {shared}")) && text.contains("runner-up"),
        "{text}"
    );
    assert!(sandbox.error(&["show", "d999"]).contains("no document d999"));
    assert!(sandbox.error(&["show", "45"]).contains("g45"));
}

#[test]
fn search_scores_are_bm25() {
    let sandbox = Sandbox::new();
    let texts =
        [("a", "otter otter river"), ("b", "otter bank mill weir lock"), ("c", "heron river")];
    sandbox.write_records("r.jsonl", &texts.map(|(id, text)| json!({"id": id, "text": text})));
    sandbox.index();
    let hits = sandbox.json(&["search", "otters"]);
    assert_eq!(keys(&hits), ["a", "b"]);
    // idf = ln(1 + 1.5 / 2.5) = 0.47; the mean length is 10 / 3, and k1 = 1.2, b = 0.75.
    for (hit, expected) in
        hits.as_array().unwrap().iter().zip([0.47 * 4.4 / 3.11, 0.47 * 2.2 / 2.65])
    {
        assert!((hit["score"].as_f64().unwrap() - expected).abs() < 1e-3, "{hit}");
    }
}

#[test]
fn search_reaches_every_word_and_shows_it() {
    let sandbox = Sandbox::new();
    let long = Vec::from_iter((0..40).map(|serial| news::text(serial, 0, 0))).join("\n");
    sandbox.write("long.txt", format!("{long}\nAt last the quokkas arrived. {long}"));
    sandbox.write("quake.txt", "当地发生了大地震，房屋倒塌。");
    sandbox.index();
    assert!(
        sandbox.search("Quokka")[0]["snippet"].as_str().unwrap().contains("the quokkas arrived")
    );
    assert!(sandbox.search("地震")[0]["snippet"].as_str().unwrap().contains("大地震"));
    assert!(sandbox.search("wombat").is_empty());
}

#[test]
fn search_filters_by_granule_and_date() {
    let sandbox = Sandbox::new();
    let report = |story: usize, day: usize| json!({"id": format!("{story}/{day}"), "time": format!("2024-03-0{day}T18:00:00Z"), "text": news::text(story, 0, day) + " harbour"});
    let undated = json!({"id": "undated", "text": "harbour"});
    sandbox.write_records(
        "r.jsonl",
        &Vec::from_iter((1..6).flat_map(|day| [report(0, day), report(1, day)]).chain([undated])),
    );
    sandbox.index();
    let topic = sandbox.export()[0]["topic"].as_str().unwrap().to_owned();
    let hits = sandbox.json(&[
        "search",
        "harbour",
        "--in",
        &topic,
        "--since",
        "2024年3月2日",
        "--until",
        "2024/3/4",
    ]);
    assert_eq!(keys(&hits), ["0/2", "0/3", "0/4"]);
    assert_eq!(
        keys(&sandbox.json(&["search", "harbour", "--until", "2024-03-01"])),
        ["0/1", "1/1"]
    );
    assert!(sandbox.error(&["search", "harbour", "--since", "soonish"]).contains("soonish"));
}

#[test]
fn search_survives_edits_across_merged_segments() {
    let sandbox = Sandbox::new();
    let _daemon = sandbox.watch();
    for round in 0..20 {
        sandbox.write(format!("{round}.txt"), format!("common {}", news::word(round)));
        sandbox.write("edited.txt", format!("common {}", news::word(100 + round)));
        sandbox.wait();
    }
    assert_eq!(sandbox.json(&["search", "common", "-n", "50"]).as_array().unwrap().len(), 21);
    assert_eq!([3, 103, 119].map(|number| sandbox.search(&news::word(number)).len()), [1, 0, 1]);
    sandbox.run(&["check"]);
}

#[test]
fn hostile_titles_stay_text_in_a_terminal_and_a_spreadsheet() {
    let sandbox = Sandbox::new();
    let titles =
        ["=1+1", "@SUM(A1)", "\u{1b}]0;owned\u{7}\u{9b}2J <script>\u{202e}", "台风, \"quoted\""];
    let records = titles.iter().enumerate().map(|(serial, title)| json!({"title": title, "text": format!("{title} harbour\n{}", news::text(0, 0, serial))}));
    sandbox.write_records("r.jsonl", &records.collect::<Vec<_>>());
    sandbox.write("bad\u{1b}[2J.png", [0x89, 0]);
    sandbox.index();
    for command in [
        "tree",
        "show g0",
        "show d3",
        "search harbour",
        "status",
        "log --all",
        "export --text",
        "export --format csv --text",
    ] {
        let printed = sandbox.run(&command.split(' ').collect::<Vec<_>>());
        assert!(
            !printed.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']),
            "{command}: {printed:?}"
        );
    }
    assert_eq!(sandbox.export()[2]["title"], titles[2]);

    let csv = sandbox.run(&["export", "--format", "csv", "--text"]);
    let mut reader = csv::Reader::from_reader(csv.strip_prefix('\u{feff}').unwrap().as_bytes());
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    assert_eq!([&rows[0][3], &rows[1][3], &rows[3][3]], ["'=1+1", "'@SUM(A1)", titles[3]]);
    assert!(rows[0][10].starts_with("'=1+1 harbour\n"));
}
