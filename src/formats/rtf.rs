//! Rich Text Format. The crate gives its tokens, and this follows the groups and the code pages.

use encoding_rs::{BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS, WINDOWS_1252};
use rtf_grimoire::tokenizer::{Token, parse_finished};
use rustc_hash::FxHashMap;

use super::{Unreadable, limits};

/// Destinations that hold no text of the body.
const UNSEEN: &str = "fonttbl colortbl stylesheet info pict object header headerl headerr headerf footer \
                      footerl footerr footerf fldinst listtable revtbl nonshppict deleted";

#[derive(Clone, Copy)]
struct Group {
    unseen: bool,
    hidden: bool,
    font: Option<i32>,
    /// The characters that follow a Unicode one, for readers that lack it.
    fallback: usize,
}

pub fn text(bytes: &[u8]) -> Result<String, Unreadable> {
    let tokens = parse_finished(bytes).map_err(|_| Unreadable::damaged("it is not valid RTF"))?;
    let mut group = Group { unseen: false, hidden: false, font: None, fallback: 1 };
    let (mut outer, mut fonts, mut usual) = (Vec::new(), FxHashMap::default(), WINDOWS_1252);
    let (mut units, mut pending, mut skip) = (Vec::<u16>::new(), Vec::new(), 0);
    for token in tokens {
        let byte = matches!(&token, Token::ControlWord { name, .. } if name == "'");
        // The bytes of one character may stand in several tokens.
        if !byte
            && !matches!(
                token,
                Token::Text(_) | Token::Newline(_) | Token::ControlSymbol('\\' | '{' | '}')
            )
        {
            let encoding = group.font.and_then(|font| fonts.get(&font)).unwrap_or(&usual);
            units.extend(encoding.decode_without_bom_handling(&pending).0.encode_utf16());
            pending.clear();
        }
        let seen = !group.unseen && !group.hidden;
        let mut take = |bytes: &[u8]| {
            let passed = skip.min(bytes.len());
            skip -= passed;
            pending.extend(bytes[passed..].iter().filter(|_| seen));
        };
        match token {
            Token::StartGroup => outer.push(group),
            Token::EndGroup => (group, skip) = (outer.pop().unwrap_or(group), 0),
            Token::Text(bytes) => take(&bytes),
            Token::ControlSymbol(sign @ ('\\' | '{' | '}')) => take(&[sign as u8]),
            Token::ControlSymbol('*') => group.unseen = true,
            Token::ControlSymbol(sign) => {
                units.extend(character(&sign.to_string()).filter(|_| seen))
            }
            Token::ControlWord { name, arg } => match (name.as_str(), arg.unwrap_or(1)) {
                ("'", byte) => take(&[byte as u8]),
                ("u", unit) => {
                    units.extend(seen.then_some(unit as u16));
                    skip = group.fallback;
                }
                ("uc", count) => group.fallback = count.max(0) as usize,
                ("v", on) => group.hidden = on != 0,
                ("plain", _) => (group.hidden, group.font) = (false, None),
                ("f", font) => group.font = Some(font),
                ("ansicpg", page) => usual = code_page(page).unwrap_or(usual),
                ("fcharset", set) => fonts.extend(group.font.zip(code_page(charset(set)))),
                (name, _) if UNSEEN.split_whitespace().any(|unseen| unseen == name) => {
                    group.unseen = true
                }
                (name, _) => units.extend(character(name).filter(|_| seen)),
            },
            Token::ControlBin(_) | Token::Newline(_) => {}
        }
        limits::check_nesting(outer.len())?;
    }
    Ok(String::from_utf16_lossy(&units).trim().to_owned())
}

fn character(name: &str) -> Option<u16> {
    let character = match name {
        "par" | "line" | "row" | "page" | "sect" | "\n" | "\r" => '\n',
        "tab" | "cell" => '\t',
        "~" | "emspace" | "enspace" => ' ',
        "_" => '-',
        "emdash" => '—',
        "endash" => '–',
        "lquote" => '‘',
        "rquote" => '’',
        "ldblquote" => '“',
        "rdblquote" => '”',
        "bullet" => '•',
        _ => return None,
    };
    Some(character as u16)
}

/// The code page of a font's character set.
fn charset(set: i32) -> i32 {
    let pages = [
        (128, 932),
        (129, 949),
        (134, 936),
        (136, 950),
        (161, 1253),
        (162, 1254),
        (204, 1251),
        (238, 1250),
    ];
    pages.into_iter().find(|pair| pair.0 == set).map_or(0, |pair| pair.1)
}

fn code_page(page: i32) -> Option<&'static Encoding> {
    match page {
        932 => Some(SHIFT_JIS),
        936 => Some(GBK),
        949 => Some(EUC_KR),
        950 => Some(BIG5),
        65001 => Some(encoding_rs::UTF_8),
        _ => Encoding::for_label(format!("windows-{page}").as_bytes()),
    }
}
