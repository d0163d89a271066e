//! Files of many records: their columns, dates and faults.

use super::*;

/// A field of each row from a file.
fn column(rows: &[Value], name: &str, field: &str) -> Value {
    let rows = rows.iter().filter(|row| row["source"].as_str().unwrap().ends_with(name));
    rows.map(|row| row[field].clone()).collect()
}

/// A workbook with a sheet of notes and then these rows, in which a number is a date cell.
fn xlsx(rows: &[[&str; 4]]) -> Vec<u8> {
    let sheet = |rows: &[[&str; 4]]| {
        let rows = (2..).zip(rows).map(|(number, row)| {
            let cells = ('B'..).zip(row).map(|(column, text)| match text.parse::<f64>() {
                Ok(days @ 40_000.0..) => {
                    format!(r#"<c r="{column}{number}" s="1"><v>{days}</v></c>"#)
                }
                _ => format!(r#"<c r="{column}{number}" t="inlineStr"><is><t>{text}</t></is></c>"#),
            });
            format!(r#"<row r="{number}">{}</row>"#, cells.collect::<String>())
        });
        format!("<worksheet><sheetData>{}</sheetData></worksheet>", rows.collect::<String>())
    };
    let link = |id, kind, target| {
        let kind =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationship Id="{id}" Type="{kind}" Target="{target}"/>"#)
    };
    let links = |links: &[String]| format!("<Relationships>{}</Relationships>", links.concat());
    let sheets =
        [link("a", "worksheet", "worksheets/a.xml"), link("b", "worksheet", "worksheets/b.xml")];
    zip(&[
        ("_rels/.rels", &links(&[link("w", "officeDocument", "xl/workbook.xml")])),
        ("xl/_rels/workbook.xml.rels", &links(&sheets)),
        (
            "xl/workbook.xml",
            r#"<workbook><sheets><sheet name="Notes" r:id="a"/><sheet name="News" r:id="b"/></sheets></workbook>"#,
        ),
        (
            "xl/styles.xml",
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>"#,
        ),
        ("xl/worksheets/a.xml", &sheet(&[["Exported on Tuesday", "", "", ""]])),
        ("xl/worksheets/b.xml", &sheet(rows)),
    ])
}

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    let table = |separator: &str, header: &str| {
        let rows = [header, "7|复航|2024/3/5 9:00|PORT", "8.0|Bridge|2024/3/6 0:00|\"BRIDGE\""];
        rows.join("\r\n").replace('|', separator).replace("PORT", PORT).replace("BRIDGE", BRIDGE)
    };
    let (english, chinese) = ("ID|Title|Date|Body", "编号|新闻标题|发布时间（北京）|正文");
    let first = json!({"id": 7, "title": "复航", "time": 1_709_629_200, "text": PORT});
    let second =
        json!({"id": "8", "Headline": "Bridge", "pubDate": "March 6, 2024", "content": BRIDGE});
    let cells = [
        ["每日简报", "", "", ""],
        ["id", "标题", "日期", "内容"],
        ["7", "复航", "45356.375", PORT],
        ["8", "Bridge", "45357", BRIDGE],
    ];
    let files: [(&str, Vec<u8>); 12] = [
        ("comma.csv", table(",", english).into()),
        ("gbk.csv", GBK.encode(&table(";", chinese)).0.into()),
        ("utf16.csv", utf16(&table("\t", chinese), u16::to_le_bytes)),
        ("spaced.csv", table(", ", english).into()),
        (
            "titled.CSV",
            format!("\u{feff}每日简报\nDate:,today\n\n{}\n,,,\n", table(",", english)).into(),
        ),
        ("packed.tsv.gz", gzip(table("\t", english))),
        ("book.xlsx", xlsx(&cells)),
        ("lines.ndjson", format!("\u{feff}{first}\r\n\r\n{second}").into()),
        ("lines.json", format!("{first}\n{second}\n").into()),
        ("array.json.gz", gzip(json!([first, second]).to_string())),
        ("array.jsonl", format!("{:#}", json!([first, second])).into()),
        (
            "wrapped.json",
            json!({"message": "ok", "data": {"list": [first, second]}}).to_string().into(),
        ),
    ];
    let sandbox = Sandbox::new();
    for (name, content) in &files {
        sandbox.write(name, content);
    }
    let (rows, status) = filed(&sandbox);
    assert_eq!((&status["skipped"], &status["notes"]), (&json!([]), &json!([])));
    let times = ["2024-03-05T09:00:00+00:00", "2024-03-06T00:00:00+00:00"];
    for (name, _) in files {
        let found = ["key", "title", "time", "text"].map(|field| column(&rows, name, field));
        assert_eq!(
            json!(found),
            json!([["7", "8"], ["复航", "Bridge"], times, [PORT, BRIDGE]]),
            "{name}"
        );
    }
}

#[test]
fn dates_are_read_in_the_spellings_that_people_use() {
    let spellings = [
        ("2024-03-05T09:07:00-05:00", "09:07:00-05:00"),
        ("2024-03-05 09:07:01.250 +0100", "09:07:01+01:00"),
        ("2024/3/5 9:07", "09:07:00+08:00"),
        ("2024.03.05", "00:00:00+08:00"),
        ("20240305", "00:00:00+08:00"),
        ("20240305090700", "09:07:00+08:00"),
        ("２０２４年３月５日 星期二 下午3:07", "15:07:00+08:00"),
        ("2024年3月5日9时07分", "09:07:00+08:00"),
        ("二〇二四年三月五日", "00:00:00+08:00"),
        ("March 5, 2024 at 9:07 p.m. EST", "21:07:00-05:00"),
        ("5th Mar 2024, 12:07 AM", "00:07:00+08:00"),
        ("5-Mar-24", "00:00:00+08:00"),
        ("Tue, 05 Mar 2024 09:07:00 GMT", "09:07:00+00:00"),
        ("Tue Mar 05 09:07:00 +0900 2024", "09:07:00+09:00"),
        ("1709600820", "09:07:00+08:00"),
        ("1709600820000", "09:07:00+08:00"),
        ("45356.5", "12:00:00+08:00"),
    ];
    let sandbox = Sandbox::new();
    let records = spellings.map(|(time, _)| json!({"id": time, "time": time, "text": PORT}));
    sandbox.write_records("dates.jsonl", &records);
    assert!(
        sandbox.command(&["index", "in"]).env("TZ", "CST-8").output().unwrap().status.success()
    );
    let rows = sandbox.export();
    for (spelling, time) in spellings {
        let row = rows.iter().find(|row| row["key"] == spelling).unwrap();
        assert_eq!(row["time"], format!("2024-03-05T{time}"), "{spelling}");
    }
}

#[test]
fn an_ambiguous_date_is_settled_by_other_rows_or_a_setting_and_never_guessed() {
    let sandbox = Sandbox::new();
    sandbox.write("british.csv", "date,text\n01/02/2024,ferry\n31/01/2024,tide\n");
    sandbox.write("american.csv", "date,time,text\n1/2/2024,9:07,ferry\n1/31/2024,,tide\n");
    sandbox.write("unclear.csv", "date,text\n01/02/2024,ferry\n");
    sandbox.write("wrong.csv", "date,text\n2024-02-30,ferry\nsoon,tide\n");
    let (rows, status) = filed(&sandbox);
    assert_eq!(column(&rows, "british.csv", "time")[0], "2024-02-01T00:00:00+00:00");
    assert_eq!(column(&rows, "american.csv", "time")[0], "2024-01-02T09:07:00+00:00");
    assert_eq!(column(&rows, "unclear.csv", "time"), json!([null]));
    assert_eq!(column(&rows, "wrong.csv", "time"), json!([null, null]));
    assert_says(&status["notes"], "unclear.csv", "line 2: the date \"01/02/2024\" is ambiguous");
    assert_says(&status["notes"], "wrong.csv", "(1 more like it)");

    sandbox.settings("date_order = \"day-first\"");
    let (rows, status) = filed(&sandbox);
    assert_eq!(column(&rows, "unclear.csv", "time")[0], "2024-02-01T00:00:00+00:00");
    assert_eq!(said(&status["notes"], "unclear.csv"), "");
}

#[test]
fn an_unclear_text_column_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("desk.csv", format!("标题,稿件,译文\n复航,{PORT},{PORT}\n"));
    sandbox.write_records("desk.jsonl", &[json!({"版面": 1, "稿件": "复航"})]);
    sandbox.write("headlines.csv", "标题,来源\n复航,海城日报\n");
    let (rows, status) = filed(&sandbox);
    assert_eq!(column(&rows, "", "title"), json!(["复航"]));
    assert_says(&status["skipped"], "desk.csv", r#""标题", "稿件""#);
    assert_says(&status["skipped"], "desk.jsonl", r#""版面", "稿件""#);

    sandbox.settings("[columns]\ntext = [\"稿件\"]");
    let (rows, _) = filed(&sandbox);
    assert_eq!(
        [&row(&rows, "desk.csv")["text"], &row(&rows, "desk.jsonl")["text"]],
        [PORT, "复航"]
    );
}

#[test]
fn a_bad_record_costs_only_itself() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "wire.jsonl",
        "{\"id\": 1}\n{\"text\": \"ferry\"}\n{\"text\": \"cut\n7\n{\"text\": \"tide\"}",
    );
    sandbox
        .write("wide.csv", "id,text\r\n1,\"two\r\nlines\"\r\n\r\n2,one, two\r\n3,\r\n4,tide\r\n");
    sandbox.write("quotes.tsv", "id\ttext\n1\t\"Never closed\n2\tferry\n3\t\"Tide\" is out\n");
    let (rows, status) = filed(&sandbox);
    assert_eq!(column(&rows, "wire.jsonl", "text"), json!(["ferry", "tide"]));
    assert_eq!(column(&rows, "wide.csv", "text"), json!(["two\nlines", "tide"]));
    assert_eq!(
        column(&rows, "quotes.tsv", "text"),
        json!(["\"Never closed", "ferry", "\"Tide\" is out"])
    );
    for (name, words) in [
        ("wire.jsonl", "line 1"),
        ("wire.jsonl", "line 3: it is not valid JSON"),
        ("wire.jsonl", "line 4: it is not a JSON object"),
        ("wide.csv", "line 5: it has 3 fields"),
        ("wide.csv", "line 6: it has no text"),
    ] {
        assert_says(&status["skipped"], name, words);
    }
}
