//! A reader's language.

use serde::{Deserialize, Serialize};

use crate::text;

/// The language of granule's own words, and of the headlines that a brief prefers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub enum Language {
    /// English.
    #[default]
    #[serde(rename = "en")]
    English,
    /// Chinese in Simplified characters.
    #[serde(rename = "zh")]
    Chinese,
    /// Chinese in Traditional characters. The page is worded in Simplified ones.
    #[serde(rename = "zh-Hant")]
    Traditional,
}

impl std::str::FromStr for Language {
    type Err = String;

    /// A tag such as `zh-TW`, or a locale such as `zh_CN.UTF-8`.
    fn from_str(tag: &str) -> Result<Self, String> {
        let tag = tag.trim().to_ascii_lowercase();
        match Vec::from_iter(tag.split(['-', '_', ';', '.']))[..] {
            ["en", ..] => Ok(Self::English),
            ["zh", "hant" | "tw" | "hk" | "mo", ..] => Ok(Self::Traditional),
            ["zh", ..] => Ok(Self::Chinese),
            _ => Err(format!("there is no wording in {tag:?}: choose en, zh or zh-Hant")),
        }
    }
}

impl TryFrom<String> for Language {
    type Error = String;

    fn try_from(tag: String) -> Result<Self, String> {
        tag.parse()
    }
}

impl Language {
    /// The first that is known in an `Accept-Language` header, which is in order of preference.
    pub(crate) fn preferred(list: &str) -> Self {
        list.split(',').find_map(|tag| tag.parse().ok()).unwrap_or_default()
    }

    /// That in which a headline is written.
    pub(crate) fn of(headline: &str) -> Self {
        match headline.contains(text::is_han) {
            true if text::is_traditional(headline) => Self::Traditional,
            true => Self::Chinese,
            false => Self::English,
        }
    }

    pub(crate) fn say<T>(self, english: T, chinese: T) -> T {
        if self == Self::English { english } else { chinese }
    }

    /// The same with a wording for each script.
    pub(crate) fn write<T>(self, english: T, simplified: T, traditional: T) -> T {
        self.say(english, if self == Self::Traditional { traditional } else { simplified })
    }

    pub(crate) fn tag(self) -> &'static str {
        self.write("en", "zh-Hans", "zh-Hant")
    }

    pub(crate) fn count(self, count: usize, english: &str, chinese: &str) -> String {
        let (count, plural) = (number(count), if count == 1 { "" } else { "s" });
        self.say(format!("{count} {english}{plural}"), format!("{count} {chinese}"))
    }
}

/// With its thousands set apart.
pub(crate) fn number(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", self::number(number / 1000), number % 1000),
    }
}
