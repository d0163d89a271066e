//! Properties of the parsers that are our own.

use itertools::Itertools;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::{records::Found, *};

/// The titles and texts that a scan finds.
fn scanned(scan: records::Scan) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let _ = scan(&Names::new(&Columns::default()), &mut |_, item| {
        if let Found::Record(record) = item {
            found.push((record.title.unwrap_or_default(), record.text.unwrap_or_default()));
        }
        Ok(())
    });
    found
}

fn articles() -> impl Strategy<Value = Vec<(String, String)>> {
    let words = || vec("[a-z台风é]{2,8}", 1..12).prop_map(|words| words.join(" "));
    vec((words(), words()), 1..6)
}

/// Pieces of every layout, to be put together in any order.
const PIECES: [&str; 40] = [
    "\n",
    "\n\n",
    " ",
    "\t",
    "{",
    "}",
    "\\",
    "\"",
    "=",
    ",",
    "#",
    "台",
    "é",
    "@article{k,",
    "@string{",
    "title",
    "TY  - ",
    "TI  - x\n",
    "PT J\n",
    "TI x\n",
    "Title-题名: ",
    "End of Document\n",
    "Body\n",
    "Length: 3 words\n",
    "March 5, 2024\n",
    "1 of 2 DOCUMENTS\n",
    "LENGTH: 3\n",
    "3 words\n",
    "WC\n",
    "Document ABCDEF0020240305ek3500000\n",
    "English\n",
    "Publication info: x\n",
    "Full text:",
    "Database: x\n",
    "{\\rtf1",
    "\\u-1",
    "\\uc9",
    "\\'b0",
    "\\fcharset134",
    "\\*",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn tagged_records_are_read_back_however_they_are_wrapped(articles in articles(), layout in select(&[
        "TY  - JOUR\nTI  - {1}\nAB  - {2}\nER  -\n", "PMID- 1\nTI  - {1}\nAB  - {2}\n\n", "PT J\nTI {1}\nAB {2}\nER\n",
        "RT Book\nT1 {1}\nAB {2}\n", "%0 Book\n%T {1}\n%X {2}\n", "{Reference Type}: Book\n{Title}: {1}\n{Abstract}: {2}\n",
        "Title-题名: {1}\nSummary-摘要: {2}\n",
    ][..])) {
        let text = articles.iter().map(|(title, text)| layout.replace("{1}", title).replace("{2}", &text.replacen(' ', "\n   ", 2))).join("");
        let dialect = tagged::Dialect::of(&text).unwrap();
        prop_assert_eq!(scanned(&|names, visit| dialect.scan(&text, names, visit)), articles);
    }

    #[test]
    fn bibtex_is_read_back(articles in articles()) {
        let text = articles.iter().map(|(title, text)| format!("@Misc{{k,\n Title = {{{{{title}}}}},\n abstract=\"{text}\" }}\n")).join("");
        prop_assert_eq!(scanned(&|names, visit| bibtex::scan(&text, names, visit)), articles);
    }

    #[test]
    fn press_exports_are_read_back(articles in articles(), layout in select(&[
        "{1}\nCourier\nMay 2, 2024\nLength: 9 words\nBody\n{2}\nLoad-Date: May 3, 2024\nEnd of Document\n",
        "1 of 9 DOCUMENTS\nCourier\nMay 2, 2024\n{1}\nLENGTH: 9 words\n{2}\nLOAD-DATE: May 3, 2024\n",
        "{1}\n9 words\n2 May 2024\nCourier\nEnglish\n(c) 2024\n{2}\nDocument COURIE0020240502ek5200001\n",
        "____________________\n{1}\nFull text: {2}\nTitle: {1}\nProQuest document ID: 1\nDocument URL: x\n",
    ][..])) {
        let text = articles.iter().map(|(title, text)| layout.replace("{1}", title).replace("{2}", text)).join("");
        let records = press::articles(&text).into_iter().flatten().map(|fields| Names::new(&Columns::default()).record(fields));
        prop_assert_eq!(records.map(|record| (record.title.unwrap(), record.text.unwrap())).collect_vec(), articles);
    }

    #[test]
    fn rtf_is_read_in_unicode_and_in_a_chinese_code_page(text in "[a-z台风登陆{}\\\\]{1,20}") {
        let unicode = text.encode_utf16().map(|unit| format!("\\u{}?", unit as i16)).join("");
        let paged = encoding_rs::GBK.encode(&text).0.iter().map(|byte| format!("\\'{byte:02x}")).join("");
        for body in [unicode, paged] {
            let file = format!("{{\\rtf1{{\\fonttbl{{\\f1\\fcharset134 SimSun;}}}}\\f1 {body}\\par}}");
            prop_assert_eq!(&rtf::text(file.as_bytes()).unwrap(), &text);
        }
    }

    #[test]
    fn jumbled_layouts_yield_no_more_than_they_hold(pieces in vec(select(&PIECES[..]), 0..60)) {
        let text = pieces.concat();
        let mut found = scanned(&|names, visit| bibtex::scan(&text, names, visit));
        found.extend(tagged::Dialect::of(&text).into_iter().flat_map(|dialect| scanned(&|names, visit| dialect.scan(&text, names, visit))));
        found.extend(press::articles(&text).into_iter().flatten().flatten().map(|(_, value)| (String::new(), value)));
        found.extend(rtf::text(text.as_bytes()).map(|text| (String::new(), text)));
        prop_assert!(found.iter().all(|(title, body)| title.len() + body.len() <= 3 * text.len()));
    }
}
