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

#[test]
fn the_original_is_the_copy_published_first_and_corrections_stay() {
    let sandbox = Sandbox::new();
    let copy = |day: u32| {
        let record = json!({ "id": day, "time": format!("2024-03-0{day}"), "text": LANDSLIDE });
        let file = sandbox.write_records(&format!("{day}.jsonl"), &[record]);
        sandbox.index();
        file
    };
    copy(6);
    sandbox.write_records("wire.jsonl", &news::wire(2, 1, 4));
    sandbox.index();
    let (topic, home) =
        (sandbox.export()[1]["topic"].clone(), || sandbox.export()[0]["topic"].clone());
    sandbox.run(&["move", "d1", topic.as_str().unwrap()]);
    let copies = || {
        let rows = sandbox.export().into_iter().filter(|row| row["text"] == LANDSLIDE);
        Value::from_iter(rows.map(|row| json!([row["id"], row["duplicate_of"]])))
    };
    let first = copy(3);
    copy(5);
    assert_eq!(copies(), json!([["d1", "d10"], ["d10", null], ["d11", "d10"]]));
    sandbox.run(&["rebuild"]);
    assert_eq!(home(), topic);

    std::fs::remove_file(first).unwrap();
    sandbox.index();
    assert_eq!(copies(), json!([["d1", "d11"], ["d11", null]]));
    assert_eq!(home(), topic);
    sandbox.run(&["undo"]);
    assert_ne!(home(), topic);
}

#[test]
fn within_one_file_too_the_original_is_the_copy_published_first() {
    let sandbox = Sandbox::new();
    let copy = |day| json!({ "id": day, "time": format!("2024-03-0{day}"), "text": LANDSLIDE });
    sandbox.write_records("a.jsonl", &[7, 5, 2, 4].map(copy));
    sandbox.index();
    assert_eq!(originals(&sandbox), ["d3".into(), "d3".into(), Value::Null, "d3".into()]);
}

#[test]
fn articles_that_share_only_a_stock_summary_are_no_reprints() {
    let photos = "Our picture editors choose the best photos of the day from photographers all around \
        the world, with notes on how each one of them came to be taken.";
    let ranks = "A new ranking of colleges looks at the pay of their graduates over ten years, and finds \
        that public schools often do as well as private ones in leading to jobs.";
    let articles = [
        ("Monday's best photos", photos, None),
        ("Friday's best photos", photos, None),
        ("Colleges ranked by graduates' pay in law", ranks, Some("2024-03-01T09:00:00Z")),
        ("Colleges ranked by graduates' pay in medicine", ranks, Some("2024-03-08T09:00:00Z")),
        ("Colleges ranked by graduates' pay in law careers", ranks, Some("2024-03-01T11:00:00Z")),
    ];
    let sandbox = Sandbox::new();
    let record = |(title, text, time)| json!({ "title": title, "text": text, "time": time });
    sandbox.write_records("feed.jsonl", &articles.map(record));
    sandbox.index();
    assert_eq!(Value::from(originals(&sandbox)), json!([null, null, null, null, "d3"]));
}

#[test]
fn thousands_of_near_copies_of_a_post_are_one_story() {
    let post = "The harbour ferry service at Tanner Bay is suspended today after the storm damaged the \
        northern pier, the port authority said in a statement";
    let mut random = fastrand::Rng::with_seed(1);
    // The newest first, each with a link of its own, and none of them bare.
    let copies = (0..20_000).map(|nth| {
        let words =
            Vec::from_iter((0..1 + nth % 8).map(|_| news::word(random.usize(50_000..55_000))));
        let text = format!("{post} {} https://example.com/{nth}", words.join(" "));
        json!({ "id": nth, "time": 1_709_600_000 - nth, "text": text })
    });
    let sandbox = Sandbox::new();
    sandbox.write_records("other.jsonl", &news::wire(5, 10, 10));
    sandbox.write_records("posts.jsonl", &Vec::from_iter(copies));
    sandbox.index();
    let rows = sandbox.export();
    assert_eq!(rows.len(), 20_500);
    assert!(rows[500]["topic"].is_string());
    assert!(rows[500..].iter().all(|row| row["topic"] == rows[500]["topic"]));
}

#[test]
fn many_notices_with_other_figures_stay_apart() {
    let notice = |nth| json!({ "text": LANDSLIDE.replace('3', &format!("{nth}")) });
    let sandbox = Sandbox::new();
    sandbox.write_records("a.jsonl", &Vec::from_iter((10..50).map(notice)));
    sandbox.index();
    assert_eq!(originals(&sandbox), vec![Value::Null; 40]);
}

#[test]
fn an_original_that_returns_is_no_reprint_of_what_was_unfolded_from_it() {
    for ending in ["", "\n责任编辑：何澄"] {
        let sandbox = Sandbox::new();
        let original = sandbox.write("a.txt", LANDSLIDE);
        sandbox.write("b.txt", format!("{LANDSLIDE}{ending}"));
        sandbox.write_records("wire.jsonl", &news::wire(2, 1, 4));
        sandbox.index();
        sandbox.run(&["unfold", "d2"]);
        sandbox.run(&["move", "d2", sandbox.export()[2]["topic"].as_str().unwrap()]);
        let place =
            || ["id", "topic", "duplicate_of"].map(|name| sandbox.export()[0][name].clone());
        let before = place();
        std::fs::remove_file(original).unwrap();
        sandbox.index();
        sandbox.write("a.txt", LANDSLIDE);
        sandbox.index();
        assert_eq!(place(), before);
        sandbox.write("a.txt", format!("{LANDSLIDE}（完）"));
        sandbox.index();
        assert_eq!(place(), before);
    }
}

#[test]
fn many_bare_headlines_that_end_alike_stay_apart() {
    let title =
        |nth| format!("{} news and related reports, from Tanner Bay Evening Post", news::word(nth));
    let sandbox = Sandbox::new();
    let pages = (0..40).map(|nth| json!({ "title": title(nth), "text": title(nth) }));
    sandbox.write_records("a.jsonl", &Vec::from_iter(pages));
    sandbox.index();
    assert_eq!(originals(&sandbox), vec![Value::Null; 40]);
}
