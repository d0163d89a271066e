//! Files as people save them, read through the real program.

use std::{
    fs::File,
    io::{Cursor, Write},
    ops::ControlFlow,
    os::unix::fs::PermissionsExt,
};

use encoding_rs::{BIG5, GB18030, GBK, WINDOWS_1252};
use granule::internals::formats::{self, Item, Options};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::harness::*;

mod documents;
mod exports;
mod limits;
mod records;

const PORT: &str = "台风过后，港口于今日恢复通航，首批货轮已经靠岸，码头工人连夜卸货。";
const BRIDGE: &str =
    "The new bridge opened to traffic this morning, and the crossing now takes ten minutes.";

/// Indexes the files, and returns the rows and the status.
fn filed(sandbox: &Sandbox) -> (Vec<Value>, Value) {
    sandbox.index();
    (sandbox.export(), sandbox.json(&["status"]))
}

/// All that a list in the status says about a file.
fn said(list: &Value, name: &str) -> String {
    let entries = list.as_array().unwrap().iter();
    let entries = entries.filter(|entry| entry["source"].as_str().unwrap().contains(name));
    entries.map(|entry| entry["reason"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_says(list: &Value, name: &str, words: &str) {
    assert!(said(list, name).contains(words), "{name} should say {words:?}: {list:#}");
}

fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(content.as_ref()).unwrap();
    packer.finish().unwrap()
}

fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn docx(body: &str) -> Vec<u8> {
    zip(&[("word/document.xml", &format!("<w:document><w:body>{body}</w:body></w:document>"))])
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn a_text_is_the_same_in_every_encoding() {
    let traditional = "颱風過後，港口於今日恢復通航，首批貨輪已經靠岸。";
    let western = "“Coffee is dear,” said the owner of the café, a naïve man.";
    let late = format!("{}{PORT}", "Nothing but plain words so far. ".repeat(12_000));
    let (rare, cut) = (format!("{PORT}𠮷"), format!("{PORT}\u{fffd}"));
    let files: [(&str, Vec<u8>); 12] = [
        (PORT, PORT.into()),
        (PORT, format!("\u{feff}{PORT}").into()),
        (PORT, utf16(PORT, u16::to_le_bytes)),
        (BRIDGE, utf16(BRIDGE, u16::to_be_bytes)),
        ("港口恢复通航", GBK.encode("港口恢复通航").0.into()),
        (&rare, GB18030.encode(&rare).0.into()),
        (traditional, BIG5.encode(traditional).0.into()),
        (western, WINDOWS_1252.encode(western).0.into()),
        (&late, GBK.encode(&late).0.into()),
        (&cut, [PORT.as_bytes(), b"\xe6\xb8"].concat()),
        (&cut, [&*GBK.encode(PORT).0, b"\xb8"].concat()),
        ("Café prices rise\0", "Café prices rise\0".into()),
    ];
    let sandbox = Sandbox::new();
    for (number, (_, bytes)) in files.iter().enumerate() {
        sandbox.write(format!("n{number}.TXT"), bytes);
    }
    let (rows, _) = filed(&sandbox);
    for (number, (text, _)) in files.iter().enumerate() {
        assert!(row(&rows, &format!("n{number}.TXT"))["text"] == *text, "file {number}");
    }
}

#[test]
fn a_damaged_line_does_not_change_the_encoding_of_the_rest() {
    let sandbox = Sandbox::new();
    let good = format!("{}\n", json!({"text": PORT})).repeat(2);
    sandbox.write("wire.jsonl", [good.as_bytes(), b"\xff\xfe\n", &[0; 300]].concat());
    let (rows, status) = filed(&sandbox);
    assert_eq!(rows[1]["text"], PORT);
    assert_says(&status["skipped"], "wire.jsonl", "line 3");
}

#[test]
fn each_file_that_is_skipped_has_its_reason() {
    let locked = "EncryptedPackage".bytes().flat_map(|byte| [byte, 0]);
    let files: [(&str, Vec<u8>, &str); 10] = [
        ("blank.txt", " \r\n\u{3000}".into(), "empty"),
        ("nothing.pdf", Vec::new(), "empty"),
        ("photo.JPG", b"\xff\xd8\xff".into(), "picture"),
        ("noise.txt", (0..=255).cycle().take(4000).collect(), "binary"),
        ("old.odt", "x".into(), "save it as .docx"),
        ("fake.pdf", BRIDGE.into(), "not a valid PDF"),
        ("half.docx", docx("<w:p/>")[..60].into(), "damaged"),
        ("secret.xlsx", b"\xd0\xcf\x11\xe0".iter().copied().chain(locked).collect(), "password"),
        ("half.jsonl.gz", gzip(json!({"text": PORT}).to_string())[..40].into(), "damaged"),
        ("header.csv", "title,text\n".into(), "empty"),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("good.txt", PORT);
    for (name, content, _) in &files {
        sandbox.write(name, content);
    }
    let (rows, status) = filed(&sandbox);
    assert_eq!(rows.len(), 1);
    for (name, _, reason) in files {
        assert_says(&status["skipped"], name, reason);
    }
}

/// What the library reads from a file.
fn items(path: &std::path::Path, options: &Options) -> Result<Vec<Item>, formats::Unreadable> {
    let mut items = Vec::new();
    formats::read(path, options, &mut |item| {
        items.push(item);
        ControlFlow::Continue(())
    })?;
    Ok(items)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_comes_back_from_a_table(
        texts in prop::collection::vec("[a港][a-c 港口,;\t|\"\n]{0,20}[z。]", 1..8),
        separator in prop::sample::select(b",;\t|".to_vec()),
    ) {
        let mut table = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        table.write_record(["id", "text"]).unwrap();
        for (id, text) in texts.iter().enumerate() {
            table.write_record([&id.to_string(), text]).unwrap();
        }
        let sandbox = Sandbox::new();
        let path = sandbox.write("table.csv", table.into_inner().unwrap());
        let read = items(&path, &Options::default()).unwrap().into_iter().map(|item| match item {
            Item::Document(document) => document.text,
            other => format!("{other:?}"),
        });
        prop_assert_eq!(read.collect::<Vec<_>>(), texts);
    }

    #[test]
    fn a_jumble_gives_items_or_a_reason_and_never_a_crash(
        jumble in "(2024|[0-9]{1,3}|[-/.:, \n\"#{}\\[\\]（）]|年|月|日|十|二〇|March|text|date|---\n|<h1>|<p>){0,40}",
        extension in prop::sample::select(vec!["txt", "md", "csv", "json", "jsonl", "html"]),
    ) {
        let sandbox = Sandbox::new();
        match items(&sandbox.write(format!("jumble.{extension}"), &jumble), &Options::default()) {
            Ok(items) => prop_assert!(!items.is_empty()),
            Err(error) => prop_assert!(!error.to_string().contains("crashed")),
        }
    }
}
