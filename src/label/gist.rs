//! A report in a sentence or two of its own.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use unicode_width::UnicodeWidthStr;

use crate::text::sentences;

/// In columns: a sentence that says something, one that is too long for a brief, and a gist that
/// has room for a second sentence.
const SHORTEST: usize = 32;
const LONGEST: usize = 420;
const ROOMY: usize = 200;
/// The lead is among this many first sentences.
const OPENING: usize = 3;

/// How a sentence starts that refers to an earlier one.
const FOLLOWING: &str =
    "But ,And ,He ,She ,They ,His ,Her ,Their ,However,他,她,此外,另外,对此,對此,不过,不過";

/// A text from after its dateline and byline, if it starts with any.
pub(super) fn after_dateline(text: &str) -> &str {
    static DATELINE: LazyLock<Regex> = LazyLock::new(|| {
        let chinese = r"[^，。]{0,24}?(?:[日0-9报网站社端] ?(?:专?电|讯|消息)(?:\s*[(（][^()（）]{0,40}[)）]|[\s：:，])|[网社][^，。]{0,8}月[0-9]+日电)";
        let english = r"[A-Z][A-Za-z .,'-]{2,40}[0-9]{0,2} \([A-Za-z ]+\) ?[-—–]+";
        let byline = r"[(（][^()（）]{0,24}[)）]";
        Regex::new(&format!(r"^\s*(?:{chinese}|{english})?\s*(?:{byline}\s*)?"))
            .expect("it is a constant")
    });
    &text[DATELINE.find(text).map_or(0, |found| found.end())..]
}

/// The first whole sentence of a body, without its dateline, and the next if both are short.
pub fn gist(body: &str) -> Option<String> {
    let whole = |sentence: &String| {
        let end = sentence.trim_end_matches(['”', '’', '"', '\'', '」', ')', '）']);
        let caption = ["图为", "资料图", "编者按"].iter().any(|mark| sentence.contains(mark));
        end.ends_with(['。', '！', '.', '!'])
            && (SHORTEST..LONGEST).contains(&sentence.width())
            && !caption
            && !end.ends_with("..")
    };
    let cleaned = sentences(body)
        .take(OPENING)
        .map(|at| after_dateline(&body[at]).split_whitespace().join(" "));
    // What goes on from the line before cannot stand first.
    let continues = |sentence: &String| {
        sentence.starts_with(['：', ':', '，', ',', '、', '是', '而', '但', '也', '却', '“', '「'])
            || FOLLOWING.split(',').any(|word| sentence.starts_with(word))
    };
    let mut cleaned = cleaned.skip_while(|sentence| !whole(sentence) || continues(sentence));
    let first = cleaned.next()?;
    let open_quote = first.matches('“').count() > first.matches('”').count();
    let second = cleaned
        .next()
        .filter(|next| whole(next) && (open_quote || first.width() + next.width() <= ROOMY));
    let gap = if first.ends_with(|c: char| c.is_ascii()) { " " } else { "" };
    Some([first].into_iter().chain(second).join(gap))
}
