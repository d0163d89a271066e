//! Cuts normalised text into words.

use std::{
    cell::RefCell,
    sync::{LazyLock, OnceLock},
};

use aho_corasick::{AhoCorasick, MatchKind};
use frostem::{Algorithm, Stemmer};
use jieba_rs::Jieba;
use rustc_hash::FxHashMap;

use super::{WordHash, dictionary::Entry, is_han};

/// In bytes. Anything longer is a hash, an address or encoded data.
const LONGEST_WORD: usize = 48;
/// The least frequency of a user's word. jieba's suggestion keeps it whole only when it stands alone.
const USER_FREQUENCY: u32 = 20_000;
/// By each thread. Stemming would otherwise be half of the cost of analysing English.
const CACHED_STEMS: usize = 28_000;

static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::new(Algorithm::English));
static STANDARD: LazyLock<Jieba> = LazyLock::new(Jieba::new);

/// The stem of a normalised English word. Any other word is its own stem.
pub fn stem(word: &str) -> String {
    thread_local!(static KNOWN: RefCell<FxHashMap<WordHash, Box<str>>> = RefCell::default());
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word.to_owned();
    }
    KNOWN.with_borrow_mut(|known| {
        if known.len() >= CACHED_STEMS {
            known.clear();
        }
        known.entry(WordHash::of(word)).or_insert_with(|| STEMMER.stem(word).into()).to_string()
    })
}

pub(super) struct Segmenter {
    /// The user's words that jieba can weigh against its own.
    chinese: Vec<Entry>,
    /// The user's other words, which are cut out wherever they stand.
    phrases: Option<AhoCorasick>,
    extended: OnceLock<Jieba>,
}

impl Segmenter {
    pub fn new(entries: Vec<Entry>) -> Self {
        let (chinese, phrases): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.word.chars().all(is_han));
        let phrases = (!phrases.is_empty()).then(|| {
            (AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest))
                .build(phrases.iter().map(|entry| &entry.word))
                .expect("a dictionary is far below the limit of two billion states")
        });
        Self { chinese, phrases, extended: OnceLock::new() }
    }

    pub fn jieba(&self) -> &Jieba {
        if self.chinese.is_empty() {
            return &STANDARD;
        }
        self.extended.get_or_init(|| {
            let mut jieba = Jieba::new();
            for Entry { word, frequency, tag } in &self.chinese {
                let whole = jieba
                    .suggest_freq(word)
                    .max(frequency.unwrap_or(0).max(USER_FREQUENCY) as usize);
                jieba.add_word(word, Some(whole), tag.as_deref());
            }
            jieba
        })
    }

    /// Lets a phrase match across a line break or a run of spaces.
    pub fn respace(&self, text: String) -> String {
        match self.phrases {
            Some(_) => text.split_whitespace().collect::<Vec<_>>().join(" "),
            None => text,
        }
    }

    /// Calls `emit` with each word in order, function words included.
    pub fn cut<'a>(&self, text: &'a str, emit: &mut impl FnMut(&'a str)) {
        let mut done = 0;
        for found in self.phrases.iter().flat_map(|phrases| phrases.find_iter(text)) {
            let joined = |at| text[..at].ends_with(is_letter) && text[at..].starts_with(is_letter);
            if !joined(found.start()) && !joined(found.end()) {
                self.cut_plain(&text[done..found.start()], emit);
                emit(&text[found.range()]);
                done = found.end();
            }
        }
        self.cut_plain(&text[done..], emit);
    }

    fn cut_plain<'a>(&self, text: &'a str, emit: &mut impl FnMut(&'a str)) {
        let mut done = 0;
        if text.chars().any(is_han) {
            for token in self.jieba().cut(text, true) {
                if token.word.starts_with(is_han) {
                    if done < token.byte_start {
                        cut_spaced(&text[done..token.byte_start], emit);
                    }
                    emit(token.word);
                    done = token.byte_end;
                }
            }
        }
        cut_spaced(&text[done..], emit);
    }
}

/// Whether it can be part of a word that is set off by spaces.
pub fn is_letter(c: char) -> bool {
    match c {
        '\0'..='\x7f' => c.is_ascii_alphanumeric(),
        '。' | '、' | '“' | '”' => false,
        _ => !is_han(c) && c.is_alphanumeric(),
    }
}

/// Cuts text whose words stand apart. `don't`, `3.5` and `u.s` stay whole; a possessive is dropped.
pub fn cut_spaced<'a>(mut text: &'a str, emit: &mut impl FnMut(&'a str)) {
    let run = |text: &str| text.find(|c| !is_letter(c)).unwrap_or(text.len());
    while let Some(start) = text.find(is_letter) {
        text = &text[start..];
        let mut end = run(text);
        let mut last = end;
        while let [mark @ (b'\'' | b'.'), after, ..] = text.as_bytes()[end..] {
            let (before, next) = (text.as_bytes()[end - 1], run(&text[end + 1..]));
            let letters = before.is_ascii_alphabetic() && after.is_ascii_alphabetic();
            let decimal = mark == b'.' && before.is_ascii_digit() && after.is_ascii_digit();
            if !(decimal || letters && (mark == b'\'' || last == 1 && next == 1)) {
                break;
            }
            (end, last) = (end + 1 + next, next);
        }
        if end <= LONGEST_WORD {
            emit(text[..end].strip_suffix("'s").unwrap_or(&text[..end]));
        }
        text = &text[end..];
    }
}
