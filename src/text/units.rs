//! A text as the units in which two versions are compared: Chinese characters, words and figures.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::{WordHash, is_function_word, is_han, normalise, stem};

/// Only this much of a text is compared, so that the work is bounded.
const MOST_BYTES: usize = 64 << 10;
const NEGATIONS: [&str; 13] =
    ["不", "未", "没", "无", "非", "否", "not", "no", "never", "nor", "without", "cannot", "t"];
const NUMERALS: &str = "〇零一二两三四五六七八九十百千万亿";
/// Words that state a number or a day.
const COUNTS: &str = "two three four five six seven eight nine ten eleven twelve twenty thirty forty \
    fifty sixty seventy eighty ninety hundred thousand million billion monday tuesday wednesday \
    thursday friday saturday sunday";

static COUNT_WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| COUNTS.split(' ').collect());

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    Function,
    Capitalised,
    Negation,
    /// In digits.
    Figure,
    /// A figure before 年, 月 or 日, which is given.
    Date(char),
    /// In words or characters, which have other uses too.
    Numeral,
}

#[derive(Clone, Copy)]
pub struct Unit {
    pub hash: u64,
    pub kind: Kind,
    pub han: bool,
    pub opens_clause: bool,
}

/// Datelines, bylines, captions' credits, and the short lines that start or end a text. As one
/// expression they have too many states for a DFA, and take thirty times as long.
static CREDITS: LazyLock<[Regex; 9]> = LazyLock::new(|| {
    let patterns = [
        r"(?m:^)[^\n。，,]{0,30}?(?:日 ?[电電讯訊]|[网網报報][讯訊]|日消息|[报報]道[：:，,])",
        r"[（(【\[][^）)】\]\n]{0,40}?(?:[记記]者|[编編][辑輯]|通[讯訊][员員]|[来來]源|作者|[摄攝]|完)[^）)】\]\n]{0,40}[）)】\]]",
        r"(?:[责責]任[编編][辑輯]|[编編][辑輯]|[来來]源|作者|原[标標][题題]|[发發][布佈][时時][间間])[：:][^\n。]{0,40}",
        r"[^\s。，]{0,12}\s?[^\s。，]{2,8}\s(?:[摄攝]|供[图圖])",
        r"(?m:^)(?:By|Source:|Reporting by|Editing by) [^\n.]{0,60}",
        r"(?m:^)[^\n.]{0,40}\([A-Za-z ]{2,24}\) ?[-–—]",
        r"(?m:^)[0-9 :/.年月日T+-]{8,25}(?m:$)",
        r"^\s*(?:[ -~&&[^,.]]{0,24}|[^\n。，,.]{0,8})[:：\n]",
        r"(?:\n[ -~&&[^,.]]{0,24}\.?|\n[^\n。，,.]{0,8}|[(（][^()（）\n]{0,24}[)）])\s*$",
    ];
    patterns.map(|pattern| Regex::new(pattern).expect("it is a constant"))
});

pub fn cut_without_credits(text: &str) -> Vec<Unit> {
    let text = &text[..text.floor_char_boundary(MOST_BYTES)];
    let credits = CREDITS.iter().flat_map(|credit| credit.find_iter(text));
    let (mut rest, mut from) = (String::with_capacity(text.len()), 0);
    for credit in credits.sorted_by_key(|found| found.start()) {
        rest.extend([&text[from..credit.start().max(from)], "\n"]);
        from = from.max(credit.end());
    }
    let units = cut(&(rest + &text[from..]));
    if units.is_empty() { cut(text) } else { units }
}

pub fn cut(text: &str) -> Vec<Unit> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[0-9]+(?:[.,][0-9]+)*|[^\W_0-9\x{3400}-\x{9fff}]+|[\x{3400}-\x{9fff}]")
            .expect("it is a constant")
    });
    let text = &text[..text.floor_char_boundary(MOST_BYTES)];
    let capitals = text
        .split(|c: char| !c.is_ascii_alphabetic())
        .filter(|word| word.starts_with(char::is_uppercase));
    let capitals: FxHashSet<_> = capitals.map(str::to_ascii_lowercase).collect();
    let (folded, mut end) = (normalise(text), 0);
    let unit = |found: regex::Match| {
        let (word, gap) =
            (found.as_str(), &folded[std::mem::replace(&mut end, found.end())..found.start()]);
        let han = word.starts_with(is_han);
        let kind = match word {
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => folded[found.end()..]
                .chars()
                .next()
                .filter(|next| "年月日".contains(*next))
                .map_or(Kind::Figure, Kind::Date),
            _ if NEGATIONS.contains(&word) => Kind::Negation,
            _ if han && NUMERALS.contains(word) => Kind::Numeral,
            _ if han => Kind::Plain,
            _ if COUNT_WORDS.contains(word) => Kind::Numeral,
            _ if is_function_word(word) => Kind::Function,
            _ if capitals.contains(word) => Kind::Capitalised,
            _ => Kind::Plain,
        };
        let hash = match kind {
            _ if han => WordHash::of(word),
            Kind::Figure => WordHash::of(&word.replace(',', "")),
            _ => WordHash::of(&stem(word)),
        };
        let opens_clause =
            found.start() == gap.len() || gap.contains(|c| ",.;:!?()\n。【】—".contains(c));
        Unit { hash: hash.bits(), kind, han, opens_clause }
    };
    TOKEN.find_iter(&folded).map(unit).collect()
}
