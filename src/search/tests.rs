use proptest::{prelude::*, test_runner::RngSeed};

use super::{pattern::Pattern, query, snippet, words::words};
use crate::text::Analyzer;

fn marked(query: &str, text: &str) -> Vec<String> {
    let patterns = words(&Analyzer::default(), query).concat();
    snippet::marks(text, &patterns).into_iter().map(|at| text[at].to_owned()).collect()
}

#[test]
fn only_what_matched_is_marked() {
    assert_eq!(marked("war in Iraq", "Cardinal warns of wars in Iraq"), ["wars", "in", "Iraq"]);
    assert_eq!(marked("US", "Tell us why the U.S. left"), ["U.S"]);
    assert_eq!(marked("台风 cafe", "颱風過後，Café 重開"), ["颱風", "Café"]);
}

#[test]
fn a_mistake_is_pointed_at() {
    let message = |query| query::parse(query, false, &["title".into()]).unwrap_err().to_string();
    assert!(message("台风 (a OR b").ends_with("not closed\n  台风 (a OR b\n       ^"));
    assert!(message("a OR").contains("missing"));
    assert!(message("titel:a").contains("the fields are title"));
    assert!(message(&"(".repeat(5000)).contains("32 deep"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_value_can_be_asked_for(field in "[a-z \"：地区]{1,6}", value in "\\PC{1,12}") {
        let leaf = query::Typed { field: Some(field.clone()), text: value.clone(), form: query::Form::Value };
        let parsed = query::parse(&query::for_value(&field, &value), false, &[field]);
        prop_assert_eq!(parsed.unwrap(), query::Boolean::Leaf(leaf));
    }

    #[test]
    fn marks_are_whole_characters_of_the_text(text in "[a-cÉﬁ 颱風台\u{301}.]{0,12}", wanted in "[a-ce台f i]{1,3}") {
        let marks = snippet::marks(&text, &[Pattern::phrase(&wanted)]);
        prop_assert!(marks.into_iter().all(|at| text.get(at).is_some_and(|part| !part.is_empty())));
    }
}
