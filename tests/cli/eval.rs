//! `eval`.

use std::fs;

use serde_json::Value;

use crate::{harness::*, news};

/// Two stories of six files. One file of the first is in the second's folder.
fn folders() -> (Sandbox, Vec<(String, &'static str)>) {
    let sandbox = Sandbox::new();
    let mut files = Vec::new();
    for nth in 0..12 {
        let folder = if nth < 5 { "体育" } else { "财经" };
        files.push((format!("{folder}/{}/{nth}.txt", nth % 2), folder));
        let words = (0..12).flat_map(|at| [100 * (nth / 6) + at, 1000 + 12 * nth + at]);
        sandbox.write(&files[nth].0, words.map(news::word).collect::<Vec<_>>().join(" "));
    }
    sandbox.index();
    (sandbox, files)
}

fn topics(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox
        .json_lines(&[&["eval"], args].concat())
        .into_iter()
        .find(|line| line["level"] == "topic")
        .unwrap()
}

#[test]
fn folders_give_the_scores_of_a_worked_case() {
    let (sandbox, _) = folders();
    let found = topics(&sandbox, &["--folders", "--depth", "1"]);
    for (measure, expected) in [
        ("/b_cubed/precision", (25.0 / 6.0 + 1.0 / 6.0 + 6.0) / 12.0),
        ("/b_cubed/recall", (5.0 + 1.0 / 7.0 + 36.0 / 7.0) / 12.0),
        ("/detection/miss", 1.0 / 14.0),
        ("/detection/false_alarm", 1.0 / 14.0),
        ("/detection/cost", 5.9 / 14.0),
    ] {
        assert!(
            (found.pointer(measure).unwrap().as_f64().unwrap() - expected).abs() < 1e-9,
            "{measure}: {found}"
        );
    }
    assert_eq!(topics(&sandbox, &["--folders"])["labels"], 4);
    let unlabelled = topics(&sandbox, &[]);
    assert_eq!(
        (&unlabelled["separation"], &unlabelled["nmi"]),
        (&found["separation"], &Value::Null)
    );
    assert!(
        sandbox
            .run(&["eval", "--folders"])
            .starts_with("12 of 12 documents labelled, with 4 labels")
    );
}

#[test]
fn a_file_of_labels_reads_alike_however_it_was_saved() {
    let (sandbox, files) = folders();
    let lines = |line: &dyn Fn(&str, &str) -> String| {
        files.iter().map(|(file, label)| line(file, label)).collect::<String>()
    };
    let excel = format!("文件,类别\r\n{}", lines(&|file, label| format!("\"{file}\",{label}\r\n")));
    let saved = [
        lines(&|file, label| format!("./{file}\t{label}\n")).into_bytes(),
        format!("\u{feff}Label;note;File\n{}", lines(&|file, label| format!("{label};;{file}\n")))
            .into_bytes(),
        encoding_rs::GBK.encode(&excel).0.into_owned(),
        lines(&|file, label| {
            format!("{{\"file\": {:?}, \"label\": \"{label}\"}}\n", sandbox.path(file))
        })
        .into_bytes(),
    ];
    let expected = topics(&sandbox, &["--folders", "--depth", "1"]);
    for bytes in saved {
        fs::write(sandbox.root.join("labels"), bytes).unwrap();
        assert_eq!(topics(&sandbox, &["labels"]), expected);
    }
}

#[test]
fn doubtful_labels_get_a_message() {
    let sandbox = Sandbox::new();
    for file in ["a.jsonl", "b.jsonl"] {
        sandbox.write_records(file, &[news::record(0, 0, 0)]);
    }
    sandbox.index();
    assert!(sandbox.error(&["eval", "--folders"]).contains("two folders"));
    let eval = |text: &str| {
        fs::write(sandbox.root.join("labels"), text).unwrap();
        String::from_utf8(sandbox.output(&["eval", "labels"]).stderr).unwrap()
    };
    assert_eq!(eval("a.jsonl#0-0-0,x\nd2,y"), "");
    for (text, message) in [
        ("0-0-0,x", "could be in"),
        ("d1,x\nd1,y", "line 2: d1 is labelled both"),
        ("d1,x\nlost.txt,y", "No document matches 1 name, such as lost.txt"),
        ("d1,x,y", "two columns"),
        ("{\"id\": \"d1\"}\n{", "line 2 is not JSON"),
        ("", "none of the documents"),
    ] {
        assert!(eval(text).contains(message), "{text}");
    }
}

#[test]
fn the_sample_labels_name_every_sample() {
    let sandbox = Sandbox::new();
    sandbox.run(&["index", fixtures()]);
    let labels = format!("{}-labels.csv", fixtures());
    assert_eq!(topics(&sandbox, &[&labels, "--column", "theme"])["documents"], 66);
    assert!(sandbox.error(&["eval", &labels]).contains("--column"));
}
