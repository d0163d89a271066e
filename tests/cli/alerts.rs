//! When alerts are raised, and how long they last.

use serde_json::{Value, json};

use crate::{
    briefs::{desk, file, reports},
    harness::*,
    news,
};

fn alerts(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json_lines(&["alerts"])
}

const TALKS: &str = "Envoys of Zenda discuss army reform timetable";
const WAR: &str = "Gunfire shelling explosions rock Zenda capital airport";

#[test]
fn a_minor_item_does_not_use_up_a_storys_alerts_however_the_files_are_cut() {
    let war = reports(1, (6, 2), &[1, 2, 3, 4, 5, 6, 7, 8], WAR);
    for size in [1, war.len()] {
        let sandbox = desk();
        sandbox.run(&["track", "Zenda"]);
        file(&sandbox, "talks", &[reports(1, (1, 2), &[1, 1], TALKS)]);
        for (nth, part) in war.chunks(size).enumerate() {
            file(&sandbox, &format!("war{nth}"), &[part.to_vec()]);
        }
        let all = alerts(&sandbox);
        let kinds = Vec::from_iter(all.iter().map(|alert| &alert["kind"]));
        assert_eq!(kinds, ["story", "development"], "{all:?}");
        assert!(all[1]["headline"].as_str().unwrap().starts_with(WAR));
        assert!(all[1]["label"].is_string() && all[1]["granule"] == all[0]["granule"]);
    }
}

#[test]
fn a_busy_subject_gives_a_handful_a_day() {
    let sandbox = desk();
    sandbox.run(&["track", "Zenda"]);
    let story = |nth: usize| {
        let title = format!("Zenda {} {}", news::word(60_000 + nth), news::word(61_000 + nth));
        reports(nth, (1, 2), &[1, 2, 3, 4, 5][..1 + nth % 5], &title)
    };
    file(&sandbox, "day", &Vec::from_iter((0..18).map(story)));
    assert!((2..=6).contains(&alerts(&sandbox).len()));
}

#[test]
fn an_alert_is_raised_unasked_and_outlives_its_document_until_that_is_forgotten() {
    let sandbox = desk();
    sandbox.run(&["track", "Zenda"]);
    for day in 1..=3 {
        let title = format!("Zenda {}", news::word(60_000 + day));
        file(&sandbox, "rolling", &[reports(day, (day, 2), &[day], &title)]);
    }
    let all = alerts(&sandbox);
    assert_eq!((all.len(), sandbox.search("Zenda").len()), (3, 1));
    assert_eq!(all[0]["url"], "https://example.org/1/1/2");
    let [gone, present] = [0, 2].map(|at| all[at]["document"].as_str().unwrap());
    sandbox.run(&["forget", gone, present]);
    sandbox.run(&["compact"]);
    assert_eq!(alerts(&sandbox), all[1..2]);
}

#[test]
fn a_story_whose_earlier_items_roll_off_is_told_once() {
    let sandbox = desk();
    sandbox.run(&["track", "Zenda"]);
    let all = reports(1, (1, 2), &[1, 2, 3, 4, 5, 6, 7, 8, 1, 2], WAR);
    all.windows(4).step_by(2).for_each(|window| file(&sandbox, "rolling", &[window.to_vec()]));
    assert_eq!(alerts(&sandbox).len(), 1);
}

#[test]
fn a_query_that_cannot_be_read_is_reported() {
    let sandbox = desk();
    sandbox.settings("watch_words = ['(zebrafinch OR quokka']");
    assert!(sandbox.run(&["status"]).contains("zebrafinch"));
    sandbox.settings("");
    file(&sandbox, "own", &[vec![json!({ "text": "An otter was seen.", "region": "north" })]]);
    sandbox.run(&["track", "bird", "zebrafinch -region:south"]);
    file(&sandbox, "own", &[vec![json!({ "text": "The weir is being mended." })]]);
    sandbox.run(&["compact"]);
    assert!(sandbox.run(&["status"]).contains("\"bird\""));
}

#[test]
fn a_reader_is_told_of_alerts_that_have_been_dropped() {
    let sandbox = Sandbox::new();
    let words = Vec::from_iter((0..200).map(|nth| format!("the -x{nth}")));
    sandbox.settings(&format!("watch_words = {words:?}"));
    let note = |nth: usize| {
        let time = format!("{}-{:02}-01", 2000 + nth / 12, 1 + nth % 12);
        json!({ "time": time, "text": format!("the {}", news::word(nth)) })
    };
    file(&sandbox, "notes", &[(0..103).map(note).collect()]);
    assert!(sandbox.error(&["alerts", "--after", "5"]).contains("have been dropped"));
    let kept = alerts(&sandbox);
    assert!(kept.len() >= 20_000 && kept[kept.len() - 1]["seq"] == 20_600);
}
