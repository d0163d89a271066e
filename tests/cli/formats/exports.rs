//! The exports of databases, feeds and mail, from `fixtures/inputs`.

use std::{fs, io::Write, process::Stdio};

use serde_json::{Value, json};

use crate::harness::*;

fn input(name: &str) -> String {
    format!("{}/fixtures/inputs/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn read(path: &str) -> (Sandbox, Vec<Value>) {
    let sandbox = Sandbox::new();
    sandbox.settings("timezone = 'Asia/Shanghai'");
    sandbox.run(&["index", path]);
    let rows = sandbox.json_lines(&["export", "--text"]);
    (sandbox, rows)
}

fn has(whole: &Value, part: &str) -> bool {
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    bare(whole.as_str().unwrap_or_default()).contains(&bare(part))
}

#[test]
fn every_input_is_read_as_expected() {
    let mut wrong = Vec::new();
    for line in fs::read_to_string(input("expected.jsonl")).unwrap().lines() {
        let want: Value = serde_json::from_str(line).unwrap();
        let (sandbox, rows) = read(&input(want["file"].as_str().unwrap()));
        let holds = |name: &str, test: &dyn Fn(&str) -> bool| want[name].as_str().is_none_or(test);
        let is_the_one = |row: &Value| {
            holds("has", &|part| has(&row["text"], part))
                && holds("title_has", &|part| has(&row["title"], part))
                && holds("date", &|date| {
                    row["time"].as_str().is_some_and(|time| time.starts_with(date))
                })
                && holds("lacks", &|part| !has(&row["text"], part))
        };
        let right = want["documents"] == rows.len()
            && (rows.is_empty() || rows.iter().any(is_the_one))
            && holds("found_by", &|word| !sandbox.search(word).is_empty())
            && (want["note"] != true || sandbox.json(&["status"])["notes"] != json!([]));
        wrong.extend((!right).then(|| want["file"].clone()));
    }
    assert_eq!(wrong, Vec::<Value>::new());
}

#[test]
fn a_text_export_reads_the_same_however_it_was_saved_again() {
    for name in [
        "nexis-classic.txt",
        "proquest.txt",
        "cnki.txt",
        "wos.txt",
        "wos-tab.txt",
        "library.ris",
        "library.bib",
        "noteexpress.net",
        "feed-atom.xml",
    ] {
        let facts = |rows: Vec<Value>| {
            Vec::from_iter(
                rows.iter()
                    .map(|row| ["title", "time", "text", "outlet"].map(|name| row[name].clone())),
            )
        };
        let (sandbox, clean) = read(&input(name));
        let text = fs::read_to_string(input(name))
            .unwrap()
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\n', "\r\n");
        let wide =
            [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        for bytes in [wide, encoding_rs::GB18030.encode(&text).0.into_owned()] {
            let again = sandbox.write(name.to_uppercase(), bytes);
            assert_eq!(facts(read(again.to_str().unwrap()).1), facts(clean.clone()), "{name}");
        }
    }
}

#[test]
fn articles_keep_their_source_and_a_year_alone_is_no_date() {
    let source = |name: &str| {
        ["outlet", "author", "row"].map(|field| read(&input(name)).1[1][field].clone())
    };
    assert_eq!(source("nexis-uni.docx"), [json!("The Wexcombe Courier"), json!("Staff"), json!(2)]);
    assert_eq!(source("cnki.txt"), [json!("青屿日报"), json!("本报编辑部"), json!(2)]);
    assert_eq!(read(&input("wechat-article.html")).1[0]["outlet"], "青屿观察");
    let paper = &read(&input("pubmed-titles.csv")).1[0];
    assert_eq!(
        (&paper["time"], &paper["fields"]["Publication Year"]),
        (&Value::Null, &json!("2024"))
    );
}

#[test]
fn many_articles_in_an_unknown_layout_get_a_note() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "clips.txt",
        (1..=4).map(|nth| format!("Article {nth} of 4\nThe ferry is late.\n")).collect::<String>(),
    );
    sandbox.index();
    assert!(sandbox.run(&["status"]).contains("seems to hold 4 articles"));
}

#[test]
fn the_text_column_is_found_by_what_it_holds_and_no_row_is_taken_for_a_header() {
    let sandbox = Sandbox::new();
    let said = "The harbour board met on Monday to discuss the ferry fares";
    sandbox.write(
        "named.csv",
        format!("ref,verbatim\n1,{said} again\n2,Too dear\n3,{said} once more\n"),
    );
    sandbox.write("headless.csv", format!("2024-03-05,{said}\n2024-03-06,{said} at last\n"));
    sandbox.index();
    let rows = sandbox.export();
    assert_eq!((rows.len(), rows.iter().filter(|row| row["time"].is_string()).count()), (5, 2));
}

#[test]
fn records_from_standard_input_are_added_once() {
    let sandbox = Sandbox::new();
    let pipe = |text: &str| {
        let mut command = sandbox.command(&["index", "-", "--json"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        serde_json::from_slice::<Value>(&child.wait_with_output().unwrap().stdout).unwrap()
    };
    let first = pipe("{\"text\": \"台风登陆\"}\n{\"text\": \"\"}\n{\"text\": \"台风登陆\"}\n");
    assert_eq!((&first["added"], &first["ids"]), (&json!(2), &json!(["d1", null, "d2"])));
    let second = pipe("text\n台风登陆\n轮渡涨价\n");
    assert_eq!((&second["unchanged"], &second["ids"]), (&json!(1), &json!(["d1", "d3"])));
}

#[test]
fn noise_neither_groups_nor_labels() {
    for name in ["labels-links.jsonl", "labels-emoticons.jsonl"] {
        let (sandbox, rows) = read(&input(&format!("groups/{name}")));
        for (a, b) in rows.iter().flat_map(|a| rows.iter().map(move |b| (a, b))) {
            let story = |row: &Value| row["key"].as_str().unwrap()[..1].to_owned();
            assert_eq!(a["topic"] == b["topic"], story(a) == story(b), "{a} {b}");
        }
        let tree = sandbox.run(&["tree", "--all"]);
        assert!(!["http", "doge", "偷笑"].iter().any(|noise| tree.contains(noise)), "{tree}");
    }
    let (_, rows) = read(&input("groups/labels-german.jsonl"));
    assert!(rows[..3].iter().all(|ferry| {
        rows[3..6].iter().all(|pears| ferry["topic"].is_null() || ferry["topic"] != pears["topic"])
    }));
}

#[test]
fn an_export_that_was_saved_again_reads_the_same() {
    type Save = fn(&str) -> String;
    let hard_spaces: Save = |text| text.replace(' ', "\u{a0}");
    let cases: [(_, Save); 8] = [
        ("cnki-refworks.txt", hard_spaces),
        ("proquest.txt", hard_spaces),
        ("library.ris", hard_spaces),
        ("library.ris", |text| text.replace(" - ", " – ")),
        ("wos-tab.txt", |text| format!("Our search\n\n{text}")),
        ("wos-tab.txt", |text| text.replace("PT\tAU\tTI", "pt\tau\t ti")),
        ("wos-tab.txt", |text| text.replace(';', ",").replace('\t', ";")),
        ("wos.txt", |text| text.replace("AB ", "AB\u{a0}")),
    ];
    let gist = |path: &str| {
        let facts = |row: &Value| format!("{} {} {}", row["title"], row["time"], row["text"]);
        Vec::from_iter(read(path).1.iter().map(|row| facts(row).replace('\u{a0}', " ")))
    };
    for (nth, (name, save)) in cases.into_iter().enumerate() {
        let folder = Sandbox::new();
        let saved = folder.write(
            name,
            save(fs::read_to_string(input(name)).unwrap().trim_start_matches('\u{feff}')),
        );
        assert_eq!(gist(saved.to_str().unwrap()), gist(&input(name)), "case {nth}");
    }
}
