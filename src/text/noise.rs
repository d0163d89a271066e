//! The parts of a post that say nothing of its subject. They can be found, but are not filed by.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;
use rustc_hash::FxHashMap;

use super::WordHash;

/// What microblogs add to a post.
const STOCK: [&str; 8] = [
    "网页链接",
    "转发微博",
    "展开全文",
    "收起全文",
    "分享图片",
    "微博视频",
    "秒拍视频",
    "查看图片",
];
/// Languages whose function words are dropped from a text that is written in them.
const LANGUAGES: [&str; 7] = ["de", "fr", "es", "it", "pt", "nl", "ru"];
/// A text is in one of them if so many of its distinct words show it: at least this number, and one in this many.
const TELLING_WORDS: usize = 3;
const TELLING_SHARE: usize = 16;

/// Where a normalised text has links, addresses, handles, emoticon codes and stock phrases.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    // Together, the one-byte signs would leave the search too little to skip by.
    static SIGNS: LazyLock<[AhoCorasick; 2]> = LazyLock::new(|| {
        [&["://", "www.", "@", "["][..], &STOCK].map(|signs| {
            let mut builder = AhoCorasick::builder();
            builder.match_kind(MatchKind::LeftmostFirst).build(signs).expect("a few short strings")
        })
    });
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        let link = r"(?:[a-z]{2,5}://|www\.)[!-~]+|[a-z0-9._-]+@[a-z0-9.-]+\.[a-z]+";
        let handle = r"(?:rt |回复)?@(?:[一-龥a-z0-9_-]{2,20}(?:[: ]|$)|[a-z0-9_]+)";
        let emoticon = r"\[(?:[一-龥]{1,4}r?|[a-z]{2,8}|[a-z][一-龥]{1,2})\]";
        let stock = STOCK.join("|");
        Regex::new(&format!("{link}|{handle}|{emoticon}|o?(?:{stock})")).expect("it is a constant")
    });
    match SIGNS.iter().any(|signs| signs.is_match(text)) {
        true => NOISE.find_iter(text).map(|found| found.range()).collect(),
        false => Vec::new(),
    }
}

/// Tests for the function words of the language that a text's distinct words show, if that is
/// neither Chinese nor English. No list can serve all: "die" and "war" are German's.
pub(super) fn foreign_function_words(
    words: impl Iterator<Item = WordHash>,
) -> impl Fn(WordHash) -> bool {
    /// A bit for each language that has the word.
    static LISTS: LazyLock<FxHashMap<WordHash, u8>> = LazyLock::new(|| {
        let mut lists = FxHashMap::default();
        for (bit, language) in LANGUAGES.into_iter().enumerate() {
            for word in stop_words::get(language) {
                *lists.entry(WordHash::of(&super::normalise(word))).or_default() |= 1 << bit;
            }
        }
        lists
    });
    let languages = |word| LISTS.get(&word).copied().unwrap_or(0);
    let (mut votes, mut english, mut all) = ([0; LANGUAGES.len()], 0, 0);
    for word in words {
        all += 1;
        match (word.is_function_word(), languages(word)) {
            (true, 0) => english += 1,
            (false, bits @ 1..) => {
                (0..votes.len()).for_each(|at| votes[at] += usize::from(bits >> at & 1))
            }
            _ => {}
        }
    }
    let best = (0..votes.len()).max_by_key(|&at| votes[at]);
    let best =
        best.filter(|&at| votes[at] >= TELLING_WORDS.max(all / TELLING_SHARE).max(2 * english));
    move |word| best.is_some_and(|at| languages(word) >> at & 1 == 1)
}
