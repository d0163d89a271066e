//! A reprint says the same thing as its original.

use serde_json::{Value, json};

use crate::{harness::*, news};

const LANDSLIDE: &str = "桐湾镇昨夜发生山体滑坡，造成3人遇难。当地消防、公安和医疗队伍连夜赶到现场展开搜救，\
    受伤人员已送往县人民医院救治，附近村民已转移到镇中心小学的安置点。县里已成立调查组，事故原因正在进一步调查之中。\
    气象部门提醒，未来三天山区仍有强降雨，沿河居民应注意防范。";

fn originals(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.export().iter().map(|row| row["duplicate_of"].clone()).collect()
}

#[test]
fn reports_that_differ_in_a_figure_a_name_or_a_not_stay_apart() {
    // Model-written pairs.
    let sandbox = Sandbox::new();
    sandbox.write("pairs.jsonl", include_str!("../../fixtures/not-reprints.jsonl"));
    sandbox.index();
    assert_eq!(originals(&sandbox), vec![Value::Null; 20]);

    // Without their headlines too, but for those that have nothing else to tell them by.
    let untitled = Sandbox::new();
    let rows = sandbox.export().into_iter().skip(4).map(|row| json!({ "text": row["text"] }));
    untitled.write_records("pairs.jsonl", &Vec::from_iter(rows));
    untitled.index();
    assert_eq!(originals(&untitled), vec![Value::Null; 16]);
}

#[test]
fn another_byline_a_trimmed_headline_or_a_cut_still_folds() {
    let sandbox = Sandbox::new();
    let versions = [
        (
            "桐湾镇山体滑坡致3人遇难 搜救连夜展开",
            format!("海风社桐湾8月2日电（记者林舟）{LANDSLIDE}（完）"),
        ),
        ("桐湾镇山体滑坡致3人遇难", format!("东港晚报3日电 {LANDSLIDE}\n责任编辑：何澄")),
        ("搜救连夜展开 村民已转移安置", LANDSLIDE.into()),
        ("桐湾镇山体滑坡致3人遇难", LANDSLIDE[..LANDSLIDE.find("沿河").unwrap()].into()),
    ];
    sandbox.write_records(
        "a.jsonl",
        &versions.map(|(title, text)| json!({ "title": title, "text": text })),
    );
    sandbox.index();
    assert_eq!(originals(&sandbox), [Value::Null, "d1".into(), "d1".into(), "d1".into()]);
}

#[test]
fn a_document_that_is_only_a_paywall_notice_files_by_its_headline() {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &news::wire(2, 1, 6));
    let notice =
        "This article is for subscribers only. Please sign in or subscribe to continue reading.";
    // One at a time, so that the first is not known for what it is until the second comes.
    for subject in 0..2 {
        let title =
            Vec::from_iter((0..8).map(|nth| news::word(10_000 + subject * 2000 + nth))).join(" ");
        sandbox.write_records(
            &format!("{subject}.jsonl"),
            &[json!({ "id": subject, "title": title, "text": notice })],
        );
        sandbox.index();
    }
    let rows = sandbox.export();
    let topic = |key: String| &rows.iter().find(|row| row["key"] == key).unwrap()["topic"];
    for subject in 0..2 {
        assert!(topic(subject.to_string()).is_string());
        assert_eq!(topic(subject.to_string()), topic(format!("{subject}-0-0")));
    }
}

#[test]
fn an_edit_that_changes_the_toll_parts_a_text_from_its_reprints() {
    let sandbox = Sandbox::new();
    ["a.txt", "b.txt", "c.txt"].iter().for_each(|name| drop(sandbox.write(name, LANDSLIDE)));
    sandbox.index();
    sandbox.write("a.txt", format!("{LANDSLIDE}\n"));
    sandbox.index();
    assert_eq!(originals(&sandbox), [Value::Null, "d1".into(), "d1".into()]);
    sandbox.write("a.txt", LANDSLIDE.replace('3', "27"));
    sandbox.index();
    assert_eq!(originals(&sandbox), [Value::Null, Value::Null, "d2".into()]);
}

#[test]
fn a_person_can_unfold_a_reprint_for_good_and_undo_that() {
    let sandbox = Sandbox::new();
    ["a.txt", "b.txt"].iter().for_each(|name| drop(sandbox.write(name, LANDSLIDE)));
    sandbox.index();
    assert!(sandbox.error(&["unfold", "d1"]).contains("not a reprint"));
    sandbox.run(&["unfold", "d2"]);
    sandbox.write("b.txt", format!("{LANDSLIDE}\n"));
    sandbox.index();
    sandbox.run(&["rebuild"]);
    assert_eq!(originals(&sandbox), [Value::Null, Value::Null]);
    assert_eq!(sandbox.json(&["undo"])["op"], "unfold");
    assert_eq!(originals(&sandbox), [Value::Null, "d1".into()]);
}
