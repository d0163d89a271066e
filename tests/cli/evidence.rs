//! What counts as evidence of a story or a theme, and what does not.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{harness::*, news};

fn topics<'a>(rows: &'a [Value], key: &str) -> BTreeSet<Option<&'a str>> {
    let own = rows.iter().filter(|row| row["key"].as_str().is_some_and(|it| it.starts_with(key)));
    own.map(|row| row["topic"].as_str()).collect()
}

/// Words that no other text has.
fn own_words(serial: usize, count: usize) -> String {
    Vec::from_iter((0..count).map(|nth| news::word(300_000 + 50 * serial + nth))).join(" ")
}

#[test]
fn what_one_outlet_repeats_makes_no_story_and_no_label() {
    let sandbox = Sandbox::new();
    let names = "陳林黃張李王吳劉蔡楊許鄭".chars().zip("龍鳳麟龜鶴鷹豹熊鯨獅虎狼".chars());
    let mut records = news::wire(3, 3, 8);
    for (nth, (family, given)) in names.enumerate() {
        let (title, text) = (own_words(nth, 3), own_words(100 + nth, 8));
        let footer = "Subscribe to our splendid morning newsletter about puffins";
        records.extend([
            json!({ "id": format!("footer{nth}"), "outlet": "Gazette", "title": title, "text": format!("{text}.\n{footer}") }),
            json!({ "id": format!("byline{nth}"), "outlet": "Post", "title": format!("{} | Ottoline Quarrington", own_words(200 + nth, 6)) }),
            json!({ "id": format!("tag-again{nth}"), "outlet": "早報", "title": format!("{family}{given} 關鍵字") }),
            json!({ "id": format!("tag{nth}"), "outlet": "晚報", "title": format!("{family}{given}相關報導") }),
        ]);
    }
    sandbox.write_records("wire.jsonl", &records);
    sandbox.index();
    let (rows, tree) = (sandbox.export(), sandbox.run(&["tree", "--all"]));
    for key in ["footer", "byline", "tag"] {
        assert_eq!(topics(&rows, key), [None].into(), "{key}\n{tree}");
    }
    assert!(["puffins", "Quarrington", "報導"].iter().all(|word| !tree.contains(word)), "{tree}");
    assert_eq!(sandbox.search("puffins").len(), 12);
}

#[test]
fn a_story_that_goes_on_for_weeks_stays_one_and_its_strands_are_events() {
    let sandbox = Sandbox::new();
    for day in 1..=14 {
        let time = |nth: usize| format!("2024-03-{day:02}T{:02}:00:00Z", nth % 24);
        let others = (0..300)
            .map(|nth| json!({ "time": time(nth), "text": own_words(1000 * day + nth, 12) }));
        // Half of a report's words are the war's, and half those of the week's turn of events.
        let war = (0..20).map(|nth| {
            let [war, turn] = [0, 1 + day / 4].map(|story| own_words(story, 8));
            let text = format!("{war} {turn} {} {war}", own_words(1000 * day + 500 + nth, 6));
            json!({ "id": format!("war{day}-{nth}"), "time": time(nth), "text": text })
        });
        sandbox.write_records(&format!("{day}.jsonl"), &Vec::from_iter(others.chain(war)));
        sandbox.index();
    }
    let rows = sandbox.export();
    assert!(matches!(Vec::from_iter(topics(&rows, "war"))[..], [Some(_)]));
    let event = |key: &str| &rows.iter().find(|row| row["key"] == key).unwrap()["event"];
    assert!(event("war1-0").is_string() && event("war1-0") != event("war14-0"));
}

#[test]
fn names_tell_english_look_alikes_apart() {
    let sandbox = Sandbox::new();
    let mut records = news::wire(4, 5, 8);
    let courts = [("india", "India and Delhi"), ("mexico", "Mexico and Oaxaca")];
    for (court, (key, place)) in courts.into_iter().enumerate() {
        records.extend((0..5).map(|nth| {
            let own = own_words(10 * court + nth, 12);
            let text = format!("The judges of the highest court in {place} heard an appeal against the ruling, {own}.");
            json!({ "id": format!("{key}{nth}"), "text": text })
        }));
    }
    sandbox.write_records("wire.jsonl", &records);
    sandbox.index();
    let rows = sandbox.export();
    let [india, mexico] = courts.map(|(key, _)| Vec::from_iter(topics(&rows, key)));
    assert!(
        matches!((&india[..], &mexico[..]), ([Some(a)], [Some(b)]) if a != b),
        "{india:?} {mexico:?}"
    );
}

#[test]
fn one_theme_of_examples_gathers_what_is_like_them_and_not_the_theme_that_they_lay_in() {
    let sandbox = Sandbox::new();
    // The subject 9 is a small part of a theme, whose words it shares with the subject 0.
    let report = |subject: usize, story: usize, serial: usize| {
        let mut record = news::record(subject, story, serial);
        let broad = news::text(if subject == 9 { 0 } else { subject }, 50 + story, serial);
        let broad = broad.split(' ').filter(|word| (2000..2600).any(|it| news::word(it) == *word));
        record["text"] = format!("{} {}", record["text"], Vec::from_iter(broad).join(" ")).into();
        record
    };
    let stories =
        |serials: std::ops::Range<usize>, first: usize| {
            let sizes = [(0, 30), (1, 30), (2, 30), (9, 8)].into_iter();
            let stories = sizes
                .flat_map(|(subject, count)| (first..first + count).map(move |it| (subject, it)));
            Vec::from_iter(stories.flat_map(|(subject, story)| {
                serials.clone().map(move |it| report(subject, story, it))
            }))
        };
    sandbox.write_records("1.jsonl", &stories(0..3, 0));
    sandbox.index();
    let is_ours = |row: &&Value| row["key"].as_str().unwrap().starts_with("9-");
    let rows = sandbox.export();
    let examples =
        rows.iter().filter(is_ours).step_by(3).take(4).map(|row| row["id"].as_str().unwrap());
    let made = sandbox.json(&[&["new", "--theme", "Ours"], &Vec::from_iter(examples)[..]].concat());
    sandbox.write_records("2.jsonl", &stories(0..2, 30));
    sandbox.index();
    let rows = sandbox.export();
    let held = Vec::from_iter(rows.iter().filter(|row| row["theme"] == made["granule"]["id"]));
    let (right, all) =
        (held.iter().copied().filter(is_ours).count(), rows.iter().filter(is_ours).count());
    assert!(
        100 * right >= 85 * held.len() && 100 * right >= 70 * all,
        "{right} of {} and {all}",
        held.len()
    );
}
