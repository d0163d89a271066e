//! Folds width, case and Traditional characters, so that the spellings of a word match.

use std::{
    borrow::Cow,
    sync::{
        LazyLock,
        atomic::{AtomicU8, Ordering::Relaxed},
    },
};

use ferrous_opencc::{OpenCC, config::BuiltinConfig};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Hong Kong's tables cover the standard characters too.
static SIMPLIFIER: LazyLock<OpenCC> = LazyLock::new(|| converter(BuiltinConfig::Hk2s));
/// Only for 著, which Taiwan writes for 着 too. The rest of its tables would spoil simplified text.
static TAIWAN: LazyLock<OpenCC> = LazyLock::new(|| converter(BuiltinConfig::Tw2s));

fn converter(config: BuiltinConfig) -> OpenCC {
    OpenCC::from_config(config).expect("the conversion table is built in")
}

const UNKNOWN: u8 = 0;
const KEEP: u8 = 1;
const FOLD: u8 = 2;
const SIMPLIFY: u8 = 4;
const COMPOSE: u8 = 8;

/// What each character needs, learnt on first sight. Most need nothing, and asking the
/// libraries each time would cost several times as much as segmentation.
static NEEDS: [AtomicU8; 0x10000] = [const { AtomicU8::new(UNKNOWN) }; 0x10000];

/// Whether this is a Chinese character.
pub fn is_han(c: char) -> bool {
    matches!(c, '\u{4e00}'..='\u{9fff}' | '\u{3400}'..='\u{4dbf}' | '\u{20000}'..='\u{323af}')
}

/// Whether it has a character that Simplified Chinese writes otherwise.
pub fn is_traditional(text: &str) -> bool {
    text.chars().any(|c| needs(c) & SIMPLIFY != 0)
}

/// Controls, line separators, and the marks that reverse the direction of what follows.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text in lower case, with compatibility forms (NFKC) and accents folded, and Chinese simplified.
pub fn normalise(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let (mut copied, mut all) = (0, UNKNOWN);
    for (at, c) in text.char_indices() {
        let needs = needs(c);
        all |= needs;
        if needs & FOLD != 0 {
            out.push_str(&text[copied..at]);
            fold(c, &mut out);
            copied = at + c.len_utf8();
        }
    }
    out.push_str(&text[copied..]);
    if all & COMPOSE != 0 {
        out = out.nfc().collect();
    }
    if all & SIMPLIFY != 0 { simplify(&out) } else { out }
}

/// Converts only the clauses that need it: one rare character in a name is common in simplified text.
fn simplify(text: &str) -> String {
    let convert = |clause| match str::chars(clause).any(|c| needs(c) & SIMPLIFY != 0) {
        true if clause.contains('著') => {
            let (general, taiwanese) = (SIMPLIFIER.convert(clause), TAIWAN.convert(clause));
            let mut taiwanese = taiwanese.chars();
            general
                .chars()
                .map(|c| taiwanese.next().filter(|own| c == '著' && *own == '着').unwrap_or(c))
                .collect()
        }
        true => Cow::Owned(SIMPLIFIER.convert(clause)),
        false => Cow::Borrowed(clause),
    };
    text.split_inclusive([',', '。', '\n']).map(convert).collect()
}

fn needs(c: char) -> u8 {
    let Some(slot) = NEEDS.get(c as usize) else { return learn(c) };
    let mut needs = slot.load(Relaxed);
    if needs == UNKNOWN {
        needs = learn(c);
        slot.store(needs, Relaxed);
    }
    needs
}

#[cold]
fn learn(c: char) -> u8 {
    let mut folded = String::new();
    fold(c, &mut folded);
    let mut needs = if folded.chars().eq([c]) { KEEP } else { FOLD };
    if folded.chars().any(is_combining_mark) {
        needs |= COMPOSE;
    }
    if folded.chars().any(is_han) && SIMPLIFIER.convert(&folded) != folded {
        needs |= SIMPLIFY;
    }
    needs
}

fn fold(c: char, out: &mut String) {
    match c {
        '\0'..='\x7f' => out.push(c.to_ascii_lowercase()),
        // Full-width ASCII, which holds the commas of every Chinese sentence.
        '！'..='～' => out.push(char::from((c as u32 - 0xfee0) as u8).to_ascii_lowercase()),
        '’' => out.push('\''),
        // A soft hyphen, zero-width characters and a byte order mark would cut a word in two.
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {}
        // NFKC would spell these out and so glue them to the word before.
        '™' | '℠' => out.push(' '),
        // Accents, and the Latin letters that bear them.
        '\u{300}'..='\u{36f}' => {}
        'À'..='ɏ' | 'Ḁ'..='ỿ' => {
            out.extend(c.nfkd().flat_map(char::to_lowercase).filter(|c| !is_combining_mark(*c)))
        }
        _ => out.extend(c.nfkc().flat_map(char::to_lowercase)),
    }
}

/// Joins Chinese lines that were wrapped at a fixed width, often in the middle of a word.
pub fn unwrap_lines(text: String) -> String {
    /// In bytes, twenty characters: a shorter line is a heading or an item of a list.
    const FULL_LINE: usize = 60;
    if !text.contains('\n') {
        return text;
    }
    let mut out = String::with_capacity(text.len());
    let mut previous = "";
    for line in text.lines() {
        if previous.len() < FULL_LINE || !previous.ends_with(is_han) || !line.starts_with(is_han) {
            out.push('\n');
        }
        out.push_str(line);
        previous = line;
    }
    out
}

/// Whether this is Chinese that was decoded with the wrong encoding before it reached us.
///
/// That leaves replacement characters and GBK's user-defined characters all through the text,
/// and destroys 的, the commonest character of real Chinese.
pub(super) fn is_garbled(text: &str) -> bool {
    let count = |wanted: fn(char) -> bool| text.chars().filter(|&c| wanted(c)).count();
    if !text.contains('\u{fffd}') && !text.as_bytes().contains(&0xee) {
        return false;
    }
    let debris = count(|c| matches!(c, '\u{fffd}' | '\u{e000}'..='\u{e864}'));
    // Icons from a font stand beside spaces, and wreckage does not.
    let pairs = text.chars().zip(text.chars().skip(1));
    let icons =
        pairs.filter(|(a, b)| a.is_whitespace() && ('\u{e000}'..='\u{e864}').contains(b)).count();
    let (han, debris) = (count(is_han), debris - icons);
    debris >= 3 && (debris..debris * 50).contains(&han) && count(|c| c == '的') * 20 < debris
}
