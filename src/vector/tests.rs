use proptest::{collection, prelude::*, test_runner::RngSeed};

use super::*;
use crate::{document::DocId, text::Analyzer};

fn counted(vocabulary: &mut Vocabulary, title: Option<&str>, text: &str) -> Counts {
    let counts = vocabulary.intern(&Analyzer::default().analyze(title, text));
    vocabulary.count(&counts, None);
    counts
}

#[test]
fn a_vocabulary_counts_texts() {
    let mut vocabulary = Vocabulary::default();
    counted(&mut vocabulary, None, "harbour storm storm");
    let second = counted(&mut vocabulary, None, "storm warning");
    let storm = vocabulary.id("storm").unwrap();
    assert_eq!((vocabulary.df(storm), vocabulary.document_count()), (2, 2));
    vocabulary.discount(&second, None);
    assert_eq!((vocabulary.df(storm), vocabulary.document_count()), (1, 1));
    assert_eq!((vocabulary.word(2), vocabulary.id("calm")), ("warn", None));
}

#[test]
fn titles_places_and_people_take_their_weights() {
    let mut vocabulary = Vocabulary::default();
    let counts =
        counted(&mut vocabulary, Some("暴雨"), &("的，".repeat(100) + "渔船，海淀区，鲁迅"));
    let relative = |word: &str, weights: Weights| {
        let vector = vocabulary.weigh(&counts, None, &weights);
        let of = |word| vector.iter().find(|&(term, _)| vocabulary.word(term) == word).unwrap().1;
        of(word) / of("渔船")
    };
    let plain = Weights { title: 1.0, place: 1.0, person: 1.0 };
    assert_eq!(["暴雨", "海淀区", "鲁迅"].map(|word| relative(word, plain)), [1.0; 3]);
    assert!(relative("暴雨", Weights { title: 3.0, ..plain }) > 2.0);
    assert!(relative("海淀区", Weights { place: 2.0, ..plain }) > 1.7);
    assert!(relative("鲁迅", Weights { person: 2.0, ..plain }) > 1.4);
}

#[test]
fn a_text_under_another_byline_is_found() {
    let print = |text: String| Analyzer::default().analyze(None, &text).fingerprint;
    let report = |byline: &str, boats: u32| {
        print(format!(
            "{byline}受今年最强台风影响，沿海三个县昨夜普降暴雨，多条道路积水中断。当地已有{boats}艘渔船回港避风，\
             低洼地带的居民全部转移到学校和体育馆。气象部门预计，风雨将在明天傍晚逐渐减弱，轮渡随后恢复运行。"
        ))
    };
    let (mut reprints, original) = (Reprints::default(), report("海风社8月2日电（记者林舟）", 310));
    reprints.insert(DocId(1), &original);
    assert_eq!(reprints.resembling(&report("据东港晚报3日报道，", 310), 0.6), [DocId(1)]);

    assert_eq!(
        reprints.resembling(&print("台风带来暴雨，沿海渔船回港，居民转移。".into()), 0.6),
        []
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn counts_survive_storage(counts in collection::btree_map(any::<u32>(), (0..300u32, 0..3u32), 0..20)) {
        let counts: Counts = counts.into_iter().map(|(term, (body, title))| Count { term, body, title, lead: body / 2, capitalised: title % 2 == 1 }).collect();
        prop_assert_eq!(Counts::from_bytes(&counts.to_bytes()), Some(counts));
    }

    #[test]
    fn damaged_counts_are_refused_or_sorted(bytes in collection::vec(any::<u8>(), 0..30)) {
        let counts = Counts::from_bytes(&bytes).unwrap_or_default();
        prop_assert!(counts.iter().map(|count| count.term).is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn dot_is_the_cosine(weights in collection::vec((0.1..9f32, 0.1..9f32), 1..40)) {
        let a: Vector = (0..).zip(weights.iter().map(|pair| pair.0)).collect();
        let b: Vector = (0..).zip(weights.iter().map(|pair| pair.1)).collect();
        let sum = |f: fn(&(f32, f32)) -> f32| weights.iter().map(f).sum::<f32>();
        let cosine = sum(|w| w.0 * w.1) / (sum(|w| w.0 * w.0) * sum(|w| w.1 * w.1)).sqrt();
        prop_assert!((a.dot(&b) - cosine).abs() < 0.02);
    }
}
