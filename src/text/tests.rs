use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::store::codec;

fn terms(text: &str) -> Vec<String> {
    Analyzer::default()
        .analyze(None, text)
        .terms()
        .map(|term| term.word.to_owned())
        .collect::<Vec<_>>()
}

fn with(dictionary: &[&str], stop: &[&str]) -> Result<Analyzer, BadLine> {
    let lines = |lines: &[&str]| lines.iter().map(|&line| line.to_owned()).collect();
    Analyzer::new(&Words { dictionary: lines(dictionary), stop: lines(stop) })
}

#[test]
fn spellings_of_a_word_match() {
    assert_eq!(terms("颱風登陸"), ["台风", "登陆"]);
    assert_eq!(terms("ＧＰＵ cafe\u{301} soft\u{ad}ware"), terms("gpu Café software"));
    assert_eq!(normalise("乾隆"), "乾隆");
    assert_eq!(normalise("天气晴朗，空氣乾燥。\n乾隆年间"), "天气晴朗,空气干燥。\n乾隆年间");
}

#[test]
fn mixed_text_keeps_what_people_search_for() {
    assert_eq!(
        terms("The U.S. doesn’t like Boeing's rockets: MH370的残骸, 3.5 和 猫"),
        ["u.s", "boe", "rocket", "mh370", "残骸", "3.5", "猫"]
    );
}

#[test]
fn title_and_body_are_counted_apart_by_stem() {
    let analysis = Analyzer::default().analyze(Some("Floods"), "The flood flooded a town");
    let counts: Vec<_> = analysis.terms().map(|t| (t.word, t.body, t.title)).collect();
    assert_eq!(counts, [("flood", 2, 1), ("town", 1, 0)]);
    assert_eq!(analysis.length(), 4);
}

#[test]
fn a_word_survives_a_hard_wrap() {
    let text = "今天上午沿海各地的渔船已经全部回到港口等待这场强烈的台\r\n风过去";
    assert!(terms(text).contains(&"台风".to_owned()));
}

#[test]
fn garbled_text_has_no_terms_but_a_stray_byte_is_harmless() {
    assert!(terms("鍙伴\u{e5d3}鐧婚檰\u{fffd}娌挎捣鍦板尯\u{fffd}鍙戝竷棰勮\u{e11f}").is_empty());
    assert_eq!(terms("台风\u{fffd}登陆"), ["台风", "登陆"]);
}

#[test]
fn places_and_people_are_classed() {
    let analysis = Analyzer::default().analyze(None, "法国，广东省，海淀区，鲁迅，猫，42，暴雨");
    let classes: Vec<_> = analysis.terms().map(|term| term.class()).collect();
    let places = [Rank::Country, Rank::Province, Rank::District].map(Class::Place);
    assert_eq!(classes[..3], places);
    let rest = [Class::Person { famous: true }, Class::Character, Class::Number, Class::Other];
    assert_eq!(classes[3..], rest);
}

#[test]
fn the_users_words_stay_whole_and_stop_words_go() {
    let analyzer =
        with(&["莞城", "", "Machine Learning", "C++", "云原生 5 n", "WHO"], &["Reports"]);
    assert_eq!(
        analyzer
            .unwrap()
            .analyze(None, "在莞城的云原生 report: machine\n learning, c++, abc++, WHO")
            .terms()
            .map(|term| term.word.to_owned())
            .collect::<Vec<_>>(),
        ["莞城", "云原生", "machine learning", "c++", "abc", "who"]
    );
}

#[test]
fn a_bad_line_is_named() {
    let bad = with(&["莞城", "", "云原生 many n"], &[]).err().unwrap();
    assert_eq!((bad.line, bad.text.as_str()), (3, "云原生 many n"));
    assert!(with(&["--"], &[]).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_fingerprint_is_stored_exactly(words in prop::collection::vec(any::<u64>(), 0..300)) {
        let print = Fingerprint::new(&words);
        prop_assert_eq!(codec::decode(&codec::encode(&print)), Ok(print));
    }

    #[test]
    fn counts_agree_with_the_sequence(text in "([a-cS0-2.' \n台风颱的é]|[\\PC&&[^@＠\\[［]]){0,60}") {
        let analyzer = Analyzer::default();
        let sequence = analyzer.sequence(&text);
        let analysis = analyzer.analyze(None, &text);
        prop_assert_eq!(analysis.length() as usize, sequence.len());
        for term in analysis.terms() {
            prop_assert_eq!(sequence.iter().filter(|word| *word == term.word).count(), term.body as usize);
        }
    }
}

#[test]
fn only_headlines_of_one_happening_tell_the_same() {
    let same = |a, b| Wording::tell_the_same([a, b]);
    assert!(same("屿宁市体育馆屋顶坍塌", "屿宁市体育馆坍塌 3人被困"));
    assert!(!same("港务局5月16日投放30艘拖轮", "港务局5月17日投放25艘拖轮"));
    assert!(!same("市长突访屿宁 看望渔民", "市长年内第三次出席芯片展会"));
}
