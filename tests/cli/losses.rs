//! No report is lost by being taken for another, and only `forget` destroys what is kept.

use std::{collections::BTreeSet, fs, ops::Range};

use granule::{Archive, DocId, Document, Forget};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::{harness::*, news};

fn report(nth: usize) -> Value {
    json!({
        "id": format!("a{nth}"),
        "title": format!("{} report {nth}", news::word(10_000 + nth / 10 * 20)),
        "time": format!("2024-03-{:02}", nth % 10 + 1),
        "text": news::text(0, nth / 10, nth),
    })
}

fn reports(range: Range<usize>) -> Vec<Value> {
    range.map(report).collect()
}

fn with(mut record: Value, name: &str, value: impl Into<Value>) -> Value {
    record[name] = value.into();
    record
}

/// The ways in which records come and then stay.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Input,
    /// One export, written anew each time, in a folder that keeps its documents.
    Overwritten,
    Csv,
    /// A new export each time, in such a folder.
    Overlapping,
    Rss,
    Atom,
    JsonFeed,
}

const WAYS: [Way; 7] = {
    use Way::*;
    [Input, Overwritten, Csv, Overlapping, Rss, Atom, JsonFeed]
};

impl Way {
    /// Files some records, and returns the counts.
    fn file(self, sandbox: &Sandbox, records: &[Value]) -> Value {
        match self {
            Self::Input => return sandbox.add(records).0,
            Self::Overwritten => sandbox.write_records("export.jsonl", records),
            Self::Csv => {
                let names = ["id", "title", "time", "author", "url", "text"];
                let line = |record: &Value| {
                    names
                        .map(|name| format!("\"{}\"", record[name].as_str().unwrap_or("")))
                        .join(",")
                };
                let lines = records.iter().map(line).join("\n");
                sandbox.write("export.csv", format!("{}\n{lines}\n", names.join(",")))
            }
            Self::Overlapping => {
                let nth = fs::read_dir(sandbox.path("")).unwrap().count();
                sandbox.write_records(&format!("{nth}.jsonl"), records)
            }
            Self::Rss | Self::Atom | Self::JsonFeed => {
                sandbox.write(self.name(), self.feed(records));
                return sandbox.index();
            }
        };
        sandbox.json(&["index", "--keep", "in"])
    }

    fn name(self) -> &'static str {
        if self == Self::JsonFeed { "feed.json" } else { "feed.xml" }
    }

    fn feed(self, records: &[Value]) -> String {
        let items = |item: &str, tags: [(&str, &str); 6]| {
            let one = |record: &Value| {
                let tag =
                    |(name, tag): &(&str, &str)| Some(tag.replace('$', record[*name].as_str()?));
                format!("<{item}>{}</{item}>", tags.iter().filter_map(tag).join(""))
            };
            records.iter().map(one).join("\n")
        };
        let title = ("title", "<title>$</title>");
        match self {
            Self::Rss => {
                let tags = [
                    ("id", "<guid>$</guid>"),
                    title,
                    ("time", "<pubDate>$</pubDate>"),
                    ("author", "<author>$</author>"),
                    ("url", "<link>$</link>"),
                    ("text", "<description>$</description>"),
                ];
                let items = items("item", tags);
                format!("<rss version=\"2.0\"><channel><title>Wire</title>{items}</channel></rss>")
            }
            Self::Atom => {
                let tags = [
                    ("id", "<id>$</id>"),
                    title,
                    ("time", "<updated>$</updated>"),
                    ("author", "<author><name>$</name></author>"),
                    ("url", "<link href=\"$\"/>"),
                    ("text", "<summary>$</summary>"),
                ];
                let items = items("entry", tags);
                format!(
                    "<feed xmlns=\"http://www.w3.org/2005/Atom\"><title>Wire</title>{items}</feed>"
                )
            }
            _ => json!({ "items": records, "version": "https://jsonfeed.org/version/1.1" })
                .to_string(),
        }
    }
}

const FEEDS: [Way; 3] = [Way::Rss, Way::Atom, Way::JsonFeed];

fn documents(sandbox: &Sandbox) -> usize {
    sandbox.export().len()
}

fn counts(tally: &Value) -> [u64; 3] {
    ["added", "updated", "removed"].map(|name| tally[name].as_u64().unwrap())
}

fn reading(station: &str, day: usize) -> Value {
    json!({
        "id": station,
        "title": format!("River level at {station}"),
        "time": format!("2024-03-0{day}"),
        "text": format!("The river at {station} stood at {} metres this morning.", day * 7),
    })
}

#[test]
fn another_day_s_report_under_an_id_that_recurs_is_another_document() {
    for way in WAYS {
        let sandbox = Sandbox::new();
        for day in 1..4 {
            let wrap = with(with(report(day * 101), "id", "wrap"), "title", "Market wrap");
            let records = [reading("Harwick", day), reading("Dunmore", day), wrap];
            let tally = way.file(&sandbox, &records);
            assert_eq!(counts(&tally), [3, 0, 0], "{way:?}");
            assert_eq!(tally["notes"], u8::from(day > 1 && way != Way::Overlapping), "{way:?}");
        }
        assert_eq!(documents(&sandbox), 9, "{way:?}");
    }
}

#[test]
fn an_edit_under_its_id_is_the_same_document_however_it_comes() {
    let long = |toll: u8| format!("{} The toll is {toll}.", news::text(0, 0, 0));
    let edits = [
        ("text", long(3), long(4)),
        ("text", long(3), long(3) + " More follows."),
        ("title", "Ferry sinks".into(), "Rescue ends at the harbour".into()),
        ("time", "2024-03-01".into(), "2024-03-02".into()),
        (
            "text",
            "The ferry stops on Firday because of fog.".into(),
            "The ferry stops on Friday because of fog.".into(),
        ),
        (
            "text",
            "渔船已全部回港避风，码头今晨关闭。".into(),
            "渔船已全部回港避风，码头今早关闭。".into(),
        ),
    ];
    for way in [Way::Input, Way::Overwritten, Way::Rss] {
        let sandbox = Sandbox::new();
        let version = |new: bool| {
            let one = |(nth, (name, before, after)): (usize, &(&str, String, String))| {
                with(report(nth), name, if new { after } else { before }.as_str())
            };
            Vec::from_iter(edits.iter().enumerate().map(one))
        };
        way.file(&sandbox, &version(false));
        // They need not have been in the latest version of the file.
        way.file(&sandbox, &reports(50..51));
        assert_eq!(counts(&way.file(&sandbox, &version(true))), [0, 6, 0], "{way:?}");
    }
}

#[test]
fn tables_that_are_each_numbered_from_one_lose_no_row() {
    let numbered = |range| {
        let rows = (1..).zip(reports(range));
        Vec::from_iter(rows.map(|(number, record): (u8, _)| with(record, "id", number)))
    };
    let (first, second) = (numbered(0..10), numbered(100..110));
    let (joined, apart) = (Sandbox::new(), Sandbox::new());
    let both = [first.clone(), second.clone()].concat();
    let (tally, notes) = joined.add(&both);
    assert!(notes.contains("the id \"1\" was reused") && notes.contains("9 more"), "{notes}");
    assert_eq!((documents(&joined), &joined.add(&both).0["ids"]), (20, &tally["ids"]));
    let added = [&first, &second, &first].map(|table| counts(&apart.add(table).0));
    assert_eq!(added, [[10, 0, 0], [10, 0, 0], [0; 3]]);
}

#[test]
fn one_short_text_from_other_sources_is_other_documents() {
    let sandbox = Sandbox::new();
    for name in ["author", "outlet", "url", "id", "product"] {
        for (value, added) in [("ann", 1), ("bob", 1), ("ann", 0)] {
            let record = json!({ "text": format!("The {name} came late and the box was wet."), name: value });
            assert_eq!(counts(&sandbox.add(&[record]).0), [added, 0, 0], "{name}");
        }
    }
}

#[test]
fn an_ignore_rule_destroys_nothing_that_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write_records("gone.jsonl", &reports(0..30));
    sandbox.write_records("monday.jsonl", &reports(30..60));
    sandbox.write_records("tuesday.jsonl", &reports(45..75));
    sandbox.run(&["index", "--keep", "in"]);
    fs::remove_file(sandbox.path("gone.jsonl")).unwrap();
    for rules in ["", "monday.jsonl", "*.jsonl", ""] {
        sandbox.write(".granuleignore", rules);
        assert_eq!((counts(&sandbox.index()), documents(&sandbox)), ([0; 3], 75), "{rules}");
    }
}

#[test]
fn a_new_text_under_an_old_id_or_name_is_news_and_inherits_no_correction() {
    let sandbox = Sandbox::new();
    let batch = |first: usize| {
        let rows = (0..10).map(|nth| with(report(first + nth), "id", format!("R{nth}")));
        sandbox.write_records("export.jsonl", &Vec::from_iter(rows))
    };
    let file = batch(0);
    sandbox.write("today.txt", news::text(1, 0, 0));
    sandbox.index();
    sandbox.run(&["move", "d4", "g0"]);
    fs::remove_file(file).unwrap();
    sandbox.index();
    sandbox.run(&["digest"]);
    batch(50);
    sandbox.write("today.txt", news::text(2, 0, 0));
    assert_eq!(counts(&sandbox.index()), [11, 0, 1]);
    assert_eq!(sandbox.json(&["digest"])["documents"], 11);
    assert!(sandbox.run(&["status"]).contains("the id \"R0\" was reused"));
    assert!(sandbox.export().iter().all(|row| row["key"] != "R3" || row["path"] != json!([])));
}

#[test]
fn a_short_text_returns_only_with_its_date() {
    let sandbox = Sandbox::new();
    let ids = ["2024-03-01", "2024-03-02", "2024-03-01"].map(|day| {
        let file =
            sandbox.write_records("a.jsonl", &[json!({"text": "No incidents.", "time": day})]);
        sandbox.index();
        let id = sandbox.export()[0]["id"].clone();
        fs::remove_file(file).unwrap();
        sandbox.index();
        id
    });
    assert_eq!(ids, ["d1", "d2", "d1"]);
}

#[test]
fn rows_that_others_replace_go_at_once() {
    let sandbox = Sandbox::new();
    for hour in 0..3 {
        sandbox.write_records("export.jsonl", &reports(hour * 30..hour * 30 + 50));
        assert_eq!((&sandbox.index()["missing"], documents(&sandbox)), (&json!(0), 50));
    }
    fs::remove_file(sandbox.path("export.jsonl")).unwrap();
    sandbox.write_records("next.jsonl", &reports(90..140));
    assert_eq!((&sandbox.index()["missing"], documents(&sandbox)), (&json!(0), 50));
    // One new row does not stand for fifty.
    sandbox.write_records("next.jsonl", &reports(200..201));
    assert_eq!(sandbox.index()["missing"], 50);
}

#[test]
fn a_feed_keeps_what_has_rolled_off_it_for_as_long_as_its_file() {
    for way in FEEDS {
        let (sandbox, name) = (Sandbox::new(), way.name());
        let holds = |expected: usize, after: &str| {
            sandbox.index();
            assert_eq!(documents(&sandbox), expected, "{way:?} {after}");
        };
        (0..4).for_each(|hour| drop(way.file(&sandbox, &reports(hour * 3..hour * 3 + 5))));
        holds(14, "rolling");
        for failed in ["", "<html>Too many requests</html>", &way.feed(&[])] {
            sandbox.write(name, failed);
            holds(14, failed);
        }
        way.file(&sandbox, &reports(10..15));
        sandbox.settings("date_order = 'day-first'");
        holds(15, "a change of settings");
        for rules in [name, ""] {
            sandbox.write(".granuleignore", rules);
            holds(15, "an ignore rule");
        }
        let (moved, copy) = (format!("moved-{name}"), format!("copy-{name}"));
        fs::rename(sandbox.path(name), sandbox.path(&moved)).unwrap();
        sandbox.write(&moved, way.feed(&reports(14..17)));
        holds(17, "a move");
        fs::copy(sandbox.path(&moved), sandbox.path(&copy)).unwrap();
        holds(20, "a copy");
        fs::remove_file(sandbox.path(&moved)).unwrap();
        holds(17, "a slow move");
        fs::remove_file(sandbox.path(&copy)).unwrap();
        holds(0, "its deletion");
    }
}

#[test]
fn no_other_file_takes_an_item_from_its_feed() {
    let sandbox = Sandbox::new();
    Way::Rss.file(&sandbox, &reports(0..2));
    let other = sandbox.write("other.xml", Way::Rss.feed(&reports(0..1)));
    Way::Rss.file(&sandbox, &reports(2..4));
    fs::remove_file(other).unwrap();
    sandbox.index();
    assert_eq!(documents(&sandbox), 4);
}

#[test]
fn forgetting_an_export_leaves_the_rows_that_another_folder_shared_with_it() {
    let sandbox = Sandbox::new();
    sandbox.write_records("a.jsonl", &reports(0..10));
    sandbox.write_records("../more/b.jsonl", &reports(5..15));
    assert_eq!(sandbox.json(&["index", "--keep", "in", "more"])["added"], 15);
    sandbox.run(&["forget", "in"]);
    sandbox.run(&["index", "more"]);
    assert_eq!(documents(&sandbox), 10);
}

#[test]
fn a_feed_that_was_held_as_missing_comes_back_whole() {
    let sandbox = Sandbox::new();
    let _daemon = sandbox.watch();
    for range in [0..20, 20..40] {
        sandbox.write("feed.xml", Way::Rss.feed(&reports(range)));
        sandbox.wait();
    }
    fs::remove_file(sandbox.path("feed.xml")).unwrap();
    assert_eq!(sandbox.wait()["missing"][0]["documents"], 40);
    sandbox.write("feed.xml", Way::Rss.feed(&reports(40..45)));
    assert_eq!((&sandbox.wait()["missing"], documents(&sandbox)), (&json!([]), 45));
}

#[test]
fn a_single_document_is_forgotten_however_it_came() {
    for way in WAYS {
        let sandbox = Sandbox::new();
        let mut records = reports(0..6);
        records[4]["text"] = "A zebrafinch was seen.".into();
        way.file(&sandbox, &records);
        assert!(sandbox.error(&["forget", "d1", "d99"]).contains("d99"));
        assert_eq!(sandbox.json(&["forget", "d2", "d3"])["removed"], 2);
        assert!(sandbox.error(&["forget", "--query", "zebrafinch"]).contains("1 document"));
        assert!(sandbox.error(&["forget", "--query", " ", "--yes"]).contains("empty"));
        assert_eq!(documents(&sandbox), 4);
        assert_eq!(sandbox.json(&["forget", "--query", "zebrafinch", "--yes"])["removed"], 1);
        sandbox.run(&["compact"]);
        assert!(sandbox.search("zebrafinch").is_empty());
        // A file does not bring them back, and a program that adds them again does.
        records.insert(0, report(6));
        let added = if way == Way::Input { 4 } else { 1 };
        assert_eq!(counts(&way.file(&sandbox, &records)), [added, 0, 0], "{way:?}");
    }
}

#[test]
fn a_forgotten_record_does_not_come_back_as_an_edit_of_another() {
    let sandbox = Sandbox::new();
    let secret = with(report(0), "text", news::text(0, 0, 0) + " A zebrafinch.");
    Way::Rss.file(&sandbox, &[report(0), secret.clone()]);
    sandbox.run(&["forget", "d2"]);
    assert_eq!(counts(&Way::Rss.file(&sandbox, &[secret])), [0; 3]);
}

#[test]
fn forgetting_a_file_and_naming_it_again_brings_back_all_its_rows() {
    let sandbox = Sandbox::new();
    sandbox.write_records("a.jsonl", &reports(0..3));
    sandbox.index();
    sandbox.run(&["forget", "d2"]);
    sandbox.run(&["forget", "in/a.jsonl"]);
    assert_eq!(sandbox.json(&["index", "in/a.jsonl"])["added"], 3);
}

#[test]
fn the_library_follows_the_same_rule_and_forgets() {
    let sandbox = Sandbox::new();
    let archive = Archive::open(&sandbox.db).unwrap();
    let add = |text: String| {
        archive.add(Document { key: Some("k".into()), text, ..Document::default() }).unwrap()
    };
    let texts = [news::text(0, 0, 0), news::text(1, 0, 0), news::text(0, 0, 0) + " A zebrafinch."];
    assert_eq!(texts.map(add), [1, 2, 1].map(DocId));
    assert_eq!(archive.ask(Forget::matching("zebrafinch")).unwrap().removed, 1);
    assert_eq!(archive.ask(Forget::documents([DocId(2)])).unwrap().removed, 1);
}

#[test]
fn a_table_says_which_fields_it_leaves_out() {
    let sandbox = Sandbox::new();
    let tagged =
        |nth| json!({ "text": format!("note {nth} on ferries"), format!("tag_{nth}"): "v" });
    sandbox.add(&Vec::from_iter((0..600).map(tagged)));
    let notes = sandbox.output(&["export", "--format", "csv"]).stderr;
    assert!(String::from_utf8(notes).unwrap().contains("no column for 100 fields"));
}

#[test]
fn no_command_s_json_is_filed() {
    let sandbox = Sandbox::new();
    sandbox.write_records("a.jsonl", &reports(0..30));
    sandbox.index();
    let topic = sandbox.export()[0]["topic"].as_str().unwrap().to_owned();
    let commands: [&[&str]; 14] = [
        &["track", "all", "report"],
        &["alerts"],
        &["topics"],
        &["topics", "--count", "2", "--by", "day"],
        &["assign", "in/a.jsonl"],
        &["tree"],
        &["show", "d1"],
        &["show", &topic],
        &["timeline", &topic],
        &["similar", "d1"],
        &["search", "report", "--by", "topic"],
        &["hot"],
        &["status"],
        &["rename", &topic, "Mine"],
    ];
    for (nth, command) in commands.into_iter().enumerate() {
        let printed = sandbox.run(&[command, &["--json"]].concat());
        let first: Value =
            serde_json::Deserializer::from_str(&printed).into_iter().next().unwrap().unwrap();
        assert!(first != json!([]), "{command:?}");
        sandbox.write(format!("{nth}.json"), printed);
    }
    sandbox.index();
    let sources = sandbox.export().into_iter().map(|row| row["source"].to_string());
    assert_eq!(sources.filter(|source| source.ends_with(".json\"")).collect_vec(), [""; 0]);
}

/// A report that is unlike those of other numbers, though ids, texts and headlines all recur.
fn recurring(number: usize) -> Value {
    let (kind, nth) = (number % 6, number / 6);
    let (day, name) = (format!("2024-03-{:02}", nth + 1), news::word(nth));
    match kind {
        0 => json!({ "title": "Market wrap", "text": news::text(0, nth % 2, nth) }),
        1 => json!({ "text": "No incidents were reported.", "time": day }),
        2 => json!({ "text": "包裹到得很晚，箱子也湿了。", "author": name }),
        3 => {
            json!({ "text": "Read the story on our site.", "url": format!("https://example.org/{name}") })
        }
        4 => json!({ "text": format!("The river stood at {nth} metres this morning.") }),
        _ => json!({ "text": format!("{} It rose by {nth}.", news::text(1, 0, 0)), "time": day }),
    }
}

#[test]
fn random_exports_feeds_and_frames_never_leave_fewer_documents_than_reports() {
    for seed in 0..3 * WAYS.len() {
        let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(seed as u64));
        let (mut sent, ids) = (BTreeSet::new(), seed / WAYS.len());
        for round in 0..5 {
            let numbers = Vec::from_iter((0..random.usize(1..20)).map(|_| random.usize(..48)));
            let record = |(row, number): (usize, &usize)| match ids {
                0 => recurring(*number),
                1 => with(recurring(*number), "id", (row + 1).to_string()),
                _ => with(recurring(*number), "id", format!("k{}", random.u8(..4))),
            };
            let records = Vec::from_iter(numbers.iter().enumerate().map(record));
            let way = WAYS[seed % WAYS.len()];
            way.file(&sandbox, &records);
            sent.extend(numbers);
            let rows = sandbox.json_lines(&["export", "--text"]);
            for report in sent.iter().map(|number| recurring(*number)) {
                let is_it = |row: &Value| {
                    let has = |(name, value): (&String, &Value)| {
                        row[name]
                            .as_str()
                            .is_some_and(|own| own.starts_with(value.as_str().unwrap()))
                    };
                    report.as_object().unwrap().iter().all(has)
                };
                assert!(
                    rows.iter().any(is_it),
                    "{way:?}, seed {seed}, round {round}: lost {report}"
                );
            }
            if round == 4 {
                assert_eq!(counts(&way.file(&sandbox, &records)), [0; 3], "{way:?}, seed {seed}");
            }
        }
        assert!(documents(&sandbox) >= sent.len());
    }
}
