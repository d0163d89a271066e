//! Files of one document: their text, title and date.

use super::*;

/// A row's title and day, with "" for none.
fn heading<'a>(rows: &'a [Value], name: &str) -> (&'a str, &'a str) {
    let row = row(rows, name);
    (row["title"].as_str().unwrap_or(""), row["time"].as_str().map_or("", |time| &time[..10]))
}

#[test]
fn a_dateline_is_taken_and_a_mentioned_date_is_not() {
    const DAY: &str = "2024-03-05";
    let files = [
        ("a.txt", "港口复航\r\n2024年3月5日 09:07 来源：海城日报\r\nBODY", "港口复航", DAY),
        ("b.txt", "【 日  期 】20240305\n【 标  题 】港口复航\nBODY", "港口复航", DAY),
        ("c.txt", "Port reopens\nBy Ann Lee | March 5, 2024\n\nBODY", "Port reopens", DAY),
        ("d.txt", "港口复航\n海城社海城2024年3月5日电 BODY", "港口复航", DAY),
        ("e.txt", "Port reopens\nLEITH, March 5, 2024 (Wire) - BODY", "Port reopens", DAY),
        ("f.txt", "复航通知\nBODY\n港务局\n二〇二四年三月五日\n", "复航通知", DAY),
        ("g_20240305.txt", "BODY\n2019年1月2日，港口曾经停航。", "", DAY),
        ("h.txt", "港口复航\n2019年1月2日，港口曾经停航。", "港口复航", ""),
        ("i.txt", "2024年3月5日起港口复航\nBODY", "2024年3月5日起港口复航", ""),
        ("j.txt", "Port reopens\nIt closed on March 5, 2024 after a storm.", "Port reopens", ""),
        ("k.txt", "Port reopens\nLast modified: 2024-03-05\nBODY", "Port reopens", ""),
        (
            "2020-01-01-l.md",
            "---\ntitle: 'Q&A: it''s open'\ndate: 2024-03-05\n---\nBODY",
            "Q&A: it's open",
            DAY,
        ),
        ("m.md", "+++\ntitle = \"复航\"\ndate = 2024-03-05T09:07:00Z\n+++\nBODY", "复航", DAY),
        ("2024-03-05-n.md", "![logo](x.png)\n\n# Port **reopens**\n\nBODY", "Port reopens", DAY),
    ];
    let sandbox = Sandbox::new();
    for (name, content, ..) in files {
        sandbox.write(name, content.replace("BODY", PORT));
    }
    let (rows, _) = filed(&sandbox);
    for (name, _, title, day) in files {
        assert_eq!(heading(&rows, name), (title, day), "{name}");
    }
    assert_eq!(row(&rows, "m.md")["text"], PORT);
}

#[test]
fn a_page_gives_its_article_and_nothing_around_it() {
    let page = |head: &str, top: &str, body: &str| {
        format!(
            r#"<html><head>{head}</head><body>
            <div class="top">2031年1月1日 星期三</div>
            <nav><a href="/">Home</a> <a href="/a">Ferries</a> <a href="/b">Tides</a></nav>
            <div>{top}<div class="text"><p>{body}</p><p>{body}</p><p>{body}</p><p>{body}</p></div></div>
            <ul><li><a href="/c">老码头改建为海洋博物馆的工程完工</a> 2020-02-02</li></ul>
            <footer>All rights reserved by the publisher of this site.</footer></body></html>"#
        )
    };
    let sandbox = Sandbox::new();
    let chinese = page(
        "<meta charset=gb2312><title>台风过后港口复航_本地新闻_海城网</title>",
        "<h1>台风过后港口复航</h1><div><span>海城日报</span><span>2024年03月05日09:07</span></div>",
        PORT,
    );
    sandbox.write("chinese.htm", GBK.encode(&chinese).0);
    let head = r#"<title>Long-awaited bridge opens - Leith Post</title>
        <meta property="article:modified_time" content="2025-01-01T00:00:00Z">
        <meta property="article:published_time" content="2024-03-05T09:07:00-05:00">"#;
    sandbox.write("english.html", page(head, "", BRIDGE));
    let top = r#"<div class="title">关于港口恢复通航的通告</div><p>发布日期：2024-03-05</p>"#;
    sandbox.write("office.html", page("<title>海城市港务局</title>", top, PORT));
    let (rows, _) = filed(&sandbox);
    for (name, title, body) in [
        ("chinese.htm", "台风过后港口复航", PORT),
        ("english.html", "Long-awaited bridge opens", BRIDGE),
        ("office.html", "关于港口恢复通航的通告", PORT),
    ] {
        assert_eq!(heading(&rows, name), (title, "2024-03-05"));
        let text = row(&rows, name)["text"].as_str().unwrap();
        assert_eq!(text.matches(body).count(), 4, "{text}");
        assert!(!["Ferries", "博物馆", "rights"].iter().any(|word| text.contains(word)), "{text}");
    }
}

#[test]
fn a_word_file_gives_its_text_as_it_now_stands() {
    let centred = |text| {
        format!(r#"<w:p><w:pPr><w:jc w:val="center"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"#)
    };
    let body = [
        &centred("海城市港务局"),
        &centred("关于恢复通航的通知"),
        "<w:p><w:r><w:t>港口</w:t></w:r><w:del><w:r><w:delText>明日</w:delText></w:r></w:del>",
        "<w:ins><w:r><w:t>今日</w:t></w:r></w:ins><w:r><w:t>复航&#12290;</w:t></w:r></w:p>",
        "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>A &amp; B</w:t></w:r></w:p></w:tc></w:tr></w:tbl>",
        "<w:p><w:r><w:t>2024年3月5日</w:t></w:r></w:p>",
    ];
    let sandbox = Sandbox::new();
    sandbox.write("notice.docx", docx(&body.concat()));
    let (rows, _) = filed(&sandbox);
    assert_eq!(heading(&rows, ".docx"), ("海城市港务局关于恢复通航的通知", "2024-03-05"));
    assert_eq!(
        rows[0]["text"],
        "海城市港务局\n关于恢复通航的通知\n港口今日复航。\nA & B\n2024年3月5日"
    );
}

/// A PDF with these pages, a Western font `/W` and a Chinese one `/C`, neither embedded.
fn pdf(pages: &[String], trailer: &str) -> String {
    let fonts = "/W << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> \
        /C << /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H \
        /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light \
        /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >> >>] >>";
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 3 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} >>", pages.len()),
    ];
    for content in pages {
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {} 0 R \
             /Resources << /Font << {fonts} >> >> >>",
            objects.len() + 2
        ));
        objects.push(format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!(
        "{file}xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\n\
         startxref\n{start}\n%%EOF\n"
    )
}

#[test]
fn a_pdf_gives_its_text_layer_or_says_why_not() {
    let line = |y: u32, size: u32, text: &str| {
        let hex: String = text.encode_utf16().map(|unit| format!("{unit:04x}")).collect();
        let (font, shown) =
            if text.is_ascii() { ("W", format!("({text})")) } else { ("C", format!("<{hex}>")) };
        format!("BT /{font} {size} Tf 40 {y} Td {shown} Tj ET\n")
    };
    let page =
        |body: String, number| [line(780, 10, "Port Review"), body, line(20, 10, number)].concat();
    let cover =
        [line(700, 24, "台风过后"), line(670, 24, "港口复航"), line(640, 10, "5 March 2024")];
    let pages = [
        page(cover.concat(), "1"),
        page(line(700, 10, PORT), "2"),
        page(line(700, 10, "The har-") + &line(688, 10, "bour is open."), "3"),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("report.pdf", pdf(&pages, ""));
    let picture = "600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI".to_owned();
    sandbox.write("scan.pdf", pdf(&[picture], ""));
    let key = "ab".repeat(32);
    let lock = format!(
        "/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >>"
    );
    sandbox.write("locked.pdf", pdf(&pages, &lock));
    let (rows, status) = filed(&sandbox);
    assert_eq!(heading(&rows, ".pdf"), ("台风过后港口复航", "2024-03-05"));
    let text =
        format!("Port Review\n台风过后\n港口复航\n5 March 2024\n{PORT}\nThe harbour is open.");
    assert_eq!(rows[0]["text"], text);
    assert_says(&status["skipped"], "scan.pdf", "scan");
    assert_says(&status["skipped"], "locked.pdf", "password");
}
