//! What kind of word a term is, which bears on its weight.

use super::{is_han, segment::Segmenter};

/// A term's kind. Places and people are recognised in Chinese only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Class {
    /// Any other word.
    #[default]
    Other,
    /// The name of a place.
    Place(Rank),
    /// The name of a person.
    Person {
        /// Whether the dictionary has it as a common name.
        famous: bool,
    },
    /// One Chinese character or one letter: worth finding, but too ambiguous to file by.
    Character,
    /// A figure, or a Chinese numeral with its measure word.
    Number,
}

/// How wide a place is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    /// A country or a continent.
    Country,
    /// A province or a state.
    Province,
    /// A city.
    City,
    /// A district, county, town or village.
    District,
    /// A mountain, lake, temple or other sight.
    Site,
}

/// Dictionary frequencies from which a name is widely known.
const FAMOUS_PERSON: usize = 100;
const FAMOUS_PLACE: usize = 2000;

pub(super) fn classify(word: &str, segmenter: &Segmenter) -> Class {
    let mut chars = word.chars();
    let (Some(first), Some(last)) = (chars.next(), chars.next_back()) else {
        return if word.starts_with(char::is_numeric) { Class::Number } else { Class::Character };
    };
    if !word.chars().any(char::is_alphabetic) {
        return Class::Number;
    }
    if !is_han(first) {
        return Class::Other;
    }
    let jieba = segmenter.jieba();
    let tag = |word| jieba.tag(word, false).first().map_or("", |tagged| tagged.tag);
    if !jieba.has_word(word) {
        return match rank(last) {
            Some(rank) if word.chars().count() > 2 => Class::Place(rank),
            _ if tag(&word[..first.len_utf8()]) == "nr" => Class::Person { famous: false },
            _ => Class::Other,
        };
    }
    match tag(word) {
        "ns" => Class::Place(rank(last).unwrap_or_else(|| {
            if jieba.suggest_freq(word) < FAMOUS_PLACE { Rank::City } else { Rank::Province }
        })),
        "nr" | "nrt" | "nrfg" => {
            Class::Person { famous: jieba.suggest_freq(word) >= FAMOUS_PERSON }
        }
        "m" | "mq" => Class::Number,
        _ => Class::Other,
    }
}

fn rank(suffix: char) -> Option<Rank> {
    match suffix {
        '国' | '洲' => Some(Rank::Country),
        '省' | '邦' => Some(Rank::Province),
        '市' | '州' => Some(Rank::City),
        '区' | '县' | '镇' | '乡' | '村' | '旗' => Some(Rank::District),
        '山' | '湖' | '寺' | '园' | '峡' | '岛' | '宫' | '沟' => Some(Rank::Site),
        _ => None,
    }
}
