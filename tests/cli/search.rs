//! The query language, counts, and documents' sources.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::*;

fn group(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["index", &format!("{}/fixtures/inputs/groups/{name}", env!("CARGO_MANIFEST_DIR"))]);
    sandbox
}

fn keys(sandbox: &Sandbox, query: &str) -> Vec<String> {
    sandbox.search(query).iter().map(|hit| hit["key"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn abbreviations_phrases_and_accents_are_found() {
    let sandbox = group("search-words.jsonl");
    let cases = [
        ("US", "us"),
        ("U.S.", "us"),
        ("WHO", "who"),
        ("\"harbour board\"", "phrase"),
        ("harbour AND ferry", "phrase"),
        ("harbour -ferry", "apart"),
        ("Penalosa", "accent"),
        ("cafe", "accent"),
        ("Zurich", "accent"),
        ("“tell us who”", "pronoun"),
    ];
    for (query, key) in cases {
        assert_eq!(keys(&sandbox, query), [key], "{query}");
    }
    assert_eq!(keys(&sandbox, "harbour board"), ["phrase", "apart"]);
    assert_eq!(sandbox.json(&["search", "--any", "--count", "the clinic tides"])["documents"], 2);
    assert!(sandbox.error(&["search", "harbour (ferry"]).contains("not closed"));
}

#[test]
fn a_word_is_found_inside_longer_ones_and_ranks_below_whole_ones() {
    assert_eq!(
        group("search-inside-words.jsonl").json(&["search", "银行", "--count"])["documents"],
        25
    );
    let sandbox = Sandbox::new();
    let texts = [
        "清华大学，清华大学，清华大学",
        "他去年考上了一所大学，如今住在很远的海边小城",
        "An internal audit",
        "International aid",
    ];
    sandbox.write_records(
        "a.jsonl",
        &[0, 1, 2, 3].map(|nth| json!({ "id": format!("k{nth}"), "text": texts[nth] })),
    );
    sandbox.index();
    assert_eq!(keys(&sandbox, "大学"), ["k1", "k0"]);
    assert_eq!(keys(&sandbox, "international"), ["k3"]);
}

#[test]
fn words_are_found_as_people_type_them() {
    let texts = [
        "医生建议先做B超，再拍X光片。",
        "B组选手超过了对手，X队的光环不再。",
        "The team rewrote its engine in C++ last year.",
        "The billing service is written in C#.",
        "Vitamin C is found in oranges.",
        "公司共有员工23,876人。",
        "全年办展23场，接待团队876个。",
        "The government tested GPT-4.",
        "新款Mate60Pro和iPhone15今天开售，奥迪A6L降价。",
        "An iPhone, an Audi and a governor's GPT4, in the long term.",
        "玛丽•奥登试驾了奥迪A6 👍",
        "A long-\nterm plan, and 3.5 more.",
        "A股市场今天上涨，维生素C走俏。",
    ];
    let sandbox = Sandbox::new();
    let record = |(nth, text)| json!({ "id": format!("k{nth}"), "text": text, "outlet": format!("Wire{nth}") });
    sandbox.write_records("a.jsonl", &Vec::from_iter(texts.iter().enumerate().map(record)));
    sandbox.index();
    // Where there are two, the exact match comes first.
    let cases: [(&str, &[usize]); 26] = [
        ("B超", &[0]),
        ("X光", &[0]),
        ("A股市场", &[12]),
        ("维生素C", &[12]),
        ("C++", &[2]),
        ("C#", &[3]),
        ("23,876", &[5]),
        ("23876", &[5]),
        ("GPT4", &[9, 7]),
        ("GPT-4", &[7, 9]),
        ("Mate 60", &[8]),
        ("iPhone", &[9, 8]),
        ("\"iPhone\"", &[9]),
        ("奥迪A6", &[10, 8]),
        ("\"玛丽·奥登\"", &[10]),
        ("long-term plan", &[11]),
        ("governm*", &[7]),
        ("gov* -tested", &[9]),
        ("奥迪 👍", &[10]),
        ("奥迪 👎", &[]),
        ("3.5", &[11]),
        ("oranges, vitamin!", &[4]),
        ("oranges !", &[]),
        ("oranges .", &[4]),
        ("outlet:wir* 医生", &[0]),
        ("outlet:=Wire1", &[1]),
    ];
    for (query, wanted) in cases {
        let wanted = Vec::from_iter(wanted.iter().map(|nth| format!("k{nth}")));
        assert_eq!(keys(&sandbox, query), wanted, "{query}");
    }
}

#[test]
fn a_prefix_of_too_many_words_is_refused() {
    let sandbox = Sandbox::new();
    let word =
        |nth: u32| String::from_iter([676, 26, 1].map(|by| (b'a' + (nth / by % 26) as u8) as char));
    sandbox.write("a.txt", String::from_iter((0..1001).map(|nth| format!("gov{} ", word(nth)))));
    sandbox.index();
    assert!(sandbox.error(&["search", "gov*"]).contains("over 1000 words"));
    assert_eq!(sandbox.search("gova*").len(), 1);
}

/// A random query, and whether each text matches it by a plain scan.
fn query(random: &mut fastrand::Rng, texts: &[String], depth: usize) -> (String, Vec<bool>) {
    if random.u8(..8) == 0 {
        // A word of letters may touch a figure, and a figure letters, but neither its own kind.
        let forms = [
            ("ban*", "ban", false),
            ("g", "g", true),
            ("5", "5", true),
            ("c++", "c++", false),
            ("👍", "👍", false),
        ];
        let (typed, wanted, ends) = random.choice(forms).unwrap();
        let same_kind = |a: char, b: char| {
            a.is_ascii_alphanumeric()
                && b.is_ascii_alphanumeric()
                && a.is_ascii_digit() == b.is_ascii_digit()
        };
        let has = |text: &String| {
            text.match_indices(wanted).any(|(at, _)| {
                let own = wanted.chars().next().unwrap();
                !(text[..at].ends_with(|c| same_kind(c, own))
                    || ends && text[at + wanted.len()..].starts_with(|c| same_kind(c, own)))
            })
        };
        return (typed.into(), texts.iter().map(has).collect());
    }
    if depth == 0 || random.u8(..3) == 0 {
        let text: Vec<char> = random.choice(texts).unwrap().chars().collect();
        let start = random.usize(..text.len());
        let piece: String = text[start..].iter().take(random.usize(1..7)).collect();
        let piece = piece.trim();
        let stands = |text: &String| {
            let in_word = |at| {
                [text[..at].chars().next_back(), text[at..].chars().next()]
                    .iter()
                    .all(|c| c.is_some_and(|c| c.is_ascii_alphanumeric()))
            };
            let starts = (0..text.len())
                .filter(|&at| text.get(at..).is_some_and(|rest| rest.starts_with(piece)));
            starts.into_iter().any(|at| !in_word(at) && !in_word(at + piece.len()))
        };
        return if piece.is_empty() {
            query(random, texts, 0)
        } else {
            (format!("\"{piece}\""), texts.iter().map(stands).collect())
        };
    }
    let [(a, ours), (b, theirs)] = [(); 2].map(|()| query(random, texts, depth - 1));
    let (operator, holds): (_, fn(bool, bool) -> bool) = match random.u8(..4) {
        0 => (" ", |a, b| a && b),
        1 => (" NOT ", |a, b| a && !b),
        2 => (" -", |a, b| a && !b),
        _ => (" OR ", |a, b| a || b),
    };
    (
        format!("({a}{operator}{b})"),
        ours.into_iter().zip(theirs).map(|(a, b)| holds(a, b)).collect(),
    )
}

#[test]
fn random_queries_agree_with_a_plain_scan() {
    let pieces = [
        "中",
        "美",
        "美元",
        "元首",
        "数字",
        "人民",
        "币",
        "的",
        "清华",
        "大学",
        "生",
        "了",
        "新能源",
        "汽车",
        "。",
        ", ",
        " bank ",
        " of ",
        " banks ",
        "5",
        "g",
        " c++ ",
        " c ",
        "👍",
    ];
    let mut random = fastrand::Rng::with_seed(15);
    let mut text = || {
        (0..12)
            .map(|_| random.choice(pieces).unwrap())
            .collect::<String>()
            .replace("  ", " ")
            .trim()
            .to_owned()
    };
    let texts: Vec<String> = (0..600).map(|_| text()).collect();
    let folder = tempfile::tempdir().unwrap();
    let archive = granule::Archive::open(folder.path()).unwrap();
    let ids = archive
        .add_all(
            texts.iter().map(|text| granule::Document { text: text.clone(), ..Default::default() }),
        )
        .unwrap();
    for _ in 0..300 {
        let (typed, matches) = query(&mut random, &texts, 2);
        let hits =
            archive.ask(granule::Search { limit: 1000, ..granule::Search::new(&typed) }).unwrap();
        let scanned: BTreeSet<_> =
            ids.iter().zip(matches).filter(|pair| pair.1).map(|pair| *pair.0).collect();
        assert_eq!(hits.iter().map(|hit| hit.row.id).collect::<BTreeSet<_>>(), scanned, "{typed}");
    }
}

const TABLE: &str = "id,标题,正文,时间,来源,地区,链接
a,台风登陆,台风今晨在沿海登陆。,2024-03-05,海报,屿宁,https://example.org/a
b,渔船回港,台风来临前渔船回港。,2024-03-04,晚报,屿宁,javascript:alert(1)
c,梨园疫病,果农烧毁梨树。,2024-04-09,晚报,=枫溪,
";

#[test]
fn sources_are_kept_searched_counted_and_edited() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", TABLE);
    sandbox.write("b.txt", "电力恢复\n据中新网屿宁3月6日电 台风过后，电力恢复。");
    sandbox.index();
    assert_eq!(keys(&sandbox, "outlet:晚报 地区：屿宁"), ["b"]);
    assert_eq!(keys(&sandbox, "title:台风"), ["a"]);
    assert!(sandbox.error(&["search", "省份:甘肃"]).contains("url, 地区"));
    let by = |field| {
        let facets = sandbox.json(&["search", "--by", field]);
        Value::from_iter(
            facets
                .as_array()
                .unwrap()
                .iter()
                .map(|facet| json!([facet["value"], facet["documents"]])),
        )
    };
    assert_eq!(by("outlet"), json!([["晚报", 2], ["中新网", 1], ["海报", 1]]));
    assert_eq!(by("month"), json!([["2024-03", 2], ["2024-04", 1], [null, 1]]));
    assert_eq!(sandbox.json(&["search", "--sort", "oldest", "--offset", "1"])[0]["key"], "a");
    assert_eq!(sandbox.json_lines(&["export", "--query", "台风 -电力"]).len(), 2);
    let csv = sandbox.run(&["export", "--format", "csv"]);
    assert!(
        csv.contains(",row,outlet,author,url,\"地区\"\r\n") && csv.contains("\"'=枫溪\""),
        "{csv}"
    );

    sandbox.write("a.csv", TABLE.replace("海报", "日报"));
    assert_eq!(sandbox.index()["updated"], 1);
    let row = &sandbox.search("outlet:日报")[0];
    assert_eq!(
        (&row["id"], &row["row"], &row["fields"]),
        (&json!("d1"), &json!(1), &json!({ "地区": "屿宁" }))
    );
    sandbox.run(&["check"]);
}
