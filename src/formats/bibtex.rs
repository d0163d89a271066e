//! BibTeX, as databases export it. The crates that parse it strictly refuse Scopus's field names
//! and repeated fields.

use unicode_normalization::UnicodeNormalization;

use super::{
    columns::Names,
    one_line, pattern,
    records::{Found, Place, Stop, Visit},
};

pub fn scan(text: &str, names: &Names, visit: Visit) -> Result<(), Stop> {
    let starts: Vec<_> =
        pattern!(r"(?m)^[ \t]*@([A-Za-z]+)[ \t]*[{(]").captures_iter(text).collect();
    let (mut macros, mut number) = (rustc_hash::FxHashMap::default(), 0);
    for (at, start) in starts.iter().enumerate() {
        let end = starts.get(at + 1).map_or(text.len(), |next| next.get_match().start());
        let (kind, body) = (start[1].to_lowercase(), &text[start.get_match().end()..end]);
        let expand = |word: &str| macros.get(&word.to_lowercase()).cloned();
        match kind.as_str() {
            "comment" | "preamble" => {}
            "string" => macros.extend(fields(body, expand).unwrap_or_default()),
            _ => {
                let (key, body) = body.split_once(',').unwrap_or_default();
                let found = fields(body, expand).map(|mut fields| {
                    let value =
                        |name| fields.iter().find(|field| field.0 == name).map(|field| &field.1);
                    let day = value("year").zip(value("month")).zip(value("day"));
                    let date = day.map(|((year, month), day)| {
                        ("created".into(), format!("{year}-{month}-{day}"))
                    });
                    fields.extend(
                        date.into_iter().chain([("id".into(), key.into()), ("type".into(), kind)]),
                    );
                    names.record(fields)
                });
                number += 1;
                visit(
                    Place::Record(number),
                    found.map_or(Found::Bad("a brace in it is not closed".into()), Found::Record),
                )?;
            }
        }
    }
    Ok(())
}

fn fields(
    mut rest: &str,
    expand: impl Fn(&str) -> Option<String>,
) -> Option<Vec<(String, String)>> {
    let mut fields = Vec::new();
    while let Some((name, after)) = rest.split_once('=') {
        let (name, mut value) =
            (name.rsplit([',', '\n']).next()?.trim().to_lowercase(), String::new());
        rest = after.trim_start();
        loop {
            let length = piece(rest)?;
            match rest.starts_with(['{', '"']) {
                true => value += &rest[1..length - 1],
                false => {
                    value += &expand(rest[..length].trim()).unwrap_or(rest[..length].trim().into())
                }
            }
            rest = rest[length..].trim_start();
            let Some(more) = rest.strip_prefix('#') else { break };
            rest = more.trim_start();
        }
        let value = match name.as_str() {
            "url" | "doi" => value,
            "author" => unmarked(&value).replace(" and ", "; "),
            _ => unmarked(&value),
        };
        fields.push((if name == "journaltitle" { "journal".into() } else { name }, value));
    }
    Some(fields)
}

/// The length of the braced, quoted or bare value with which a text starts.
fn piece(text: &str) -> Option<usize> {
    let Some(&first @ (b'{' | b'"')) = text.as_bytes().first() else {
        return Some(text.find([',', '}', ')', '#']).unwrap_or(text.len()));
    };
    let (mut depth, mut escaped) = (0, false);
    let closes = |(at, byte): (usize, u8)| {
        if std::mem::replace(&mut escaped, byte == b'\\') {
            escaped = false;
            return false;
        }
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        at > 0 && depth == 0 && byte == if first == b'{' { b'}' } else { b'"' }
    };
    text.bytes().enumerate().position(closes).map(|at| at + 1)
}

/// Without TeX's commands and braces, and with its accents as letters.
fn unmarked(value: &str) -> String {
    let marks = pattern!(r#"\\([`'^~"])\{?([A-Za-z])\}?|\\([&%$#_{}])|\\[A-Za-z]+ ?|[{}$]"#);
    let plain = marks.replace_all(value, |found: &regex::Captures| match found.get(1) {
        Some(accent) => {
            let at = "`'^~\"".find(accent.as_str()).unwrap_or(0);
            format!("{}{}", &found[2], ['\u{300}', '\u{301}', '\u{302}', '\u{303}', '\u{308}'][at])
        }
        None => found.get(3).map_or("", |sign| sign.as_str()).into(),
    });
    one_line(&plain).nfc().collect()
}
