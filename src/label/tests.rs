use super::*;

fn label(terms: &[&str], texts: &[&str]) -> String {
    let terms: Vec<_> = terms.iter().map(|term| term.to_string()).collect();
    let samples: Vec<_> = texts
        .iter()
        .map(|text| Document { text: text.to_string(), ..Document::default() })
        .collect();
    describe(&Analyzer::default(), &terms, &samples).label
}

#[test]
fn pieces_grow_into_whole_names() {
    let texts = [
        "东方甄选今日发布公告，股价下跌。",
        "网友热议东方甄选，股价随后回升。",
        "东方甄选回应称，股价波动正常。",
    ];
    assert_eq!(label(&["甄选", "东方", "股价"], &texts), "东方甄选 · 股价");
}

#[test]
fn stems_are_spelt_as_people_write_them() {
    let texts = [
        "Rates rose, and the Bank of Tarn blamed companies.",
        "Many companies fear that the Bank of Tarn will act.",
        "Today the Bank of Tarn met companies.",
    ];
    assert_eq!(label(&["tarn", "compani", "bank"], &texts), "Bank of Tarn · companies");
}

#[test]
fn credits_figures_and_lone_characters_are_left_out() {
    let texts = [
        "海岬网3月5日电 (记者 某某) 暴雨来袭，水位涨至35米。",
        "海岬网3月6日电 暴雨减弱，水位回落，涨，35。",
    ];
    let texts = texts.map(|text| text.replace("电 ", "电，"));
    assert_eq!(
        label(&["海岬", "35", "涨", "暴雨", "水位"], &[&texts[0], &texts[1]]),
        "暴雨 · 水位"
    );
}

#[test]
fn units_and_stock_sentences_leave_no_fragments() {
    let texts = ["12月份举行100米自由泳。", "3月份有50米自由泳。", "5月份的200米自由泳。"];
    assert_eq!(label(&["月份", "自由泳"], &texts), "自由泳");
    let stock = "港口集装箱吞吐总量连续多年位居全省前列。";
    assert_eq!(label(&["集装箱"], &[stock, stock, stock]), "港口集装箱");
}

#[test]
fn near_repeats_are_left_out() {
    let texts =
        ["The economy grew as exports rose.", "Good economic news lifted exports and the economy."];
    assert_eq!(label(&["economi", "econom", "export"], &texts), "economy · exports");
}

#[test]
fn traditional_and_full_width_spellings_are_kept() {
    assert_eq!(label(&["台风", "gpu"], &["颱風，ＧＰＵ"]), "颱風 · ＧＰＵ");
    let sample = Document { text: "Two Companies, 一家".into(), ..Document::default() };
    assert_eq!(written_form("compani", &[sample]).as_deref(), Some("Companies"));
}

#[test]
fn a_gist_starts_after_the_byline_and_any_broken_sentence() {
    let sentence = "屿宁港的三号码头今天上午重新开放，首批渔船已经出海。";
    for credit in
        ["", "今天\n是屿宁港关闭以后的第三个工作日。", "（本报记者）", "屿宁网5月21日电 (本报记者)"]
    {
        assert_eq!(gist(&format!("{credit}{sentence}")).as_deref(), Some(sentence));
    }
}

#[test]
fn a_label_is_not_cut_within_a_word_that_jieba_guessed() {
    let titles = [
        "台積電法說會今登場",
        "外資看好台積電法說會",
        "台積電法說會後股價大漲",
        "台積電法說會 釋出展望",
    ];
    let samples = titles.map(|title| Document { title: Some(title.into()), ..Document::default() });
    let label = describe(&Analyzer::default(), &["电法".into(), "台积".into()], &samples).label;
    assert!(label.contains("台積電法說") && !label.ends_with('法'), "{label}");
}
