//! The user's own words: those to keep whole, and those to drop.

use serde::{Deserialize, Serialize};

use super::{is_han, normalise};

/// The user's dictionary and stop list, an entry a line. Blank lines are ignored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Words {
    /// Words to keep whole: `莞城`, jieba's `莞城 300 ns`, or a phrase such as `machine learning`.
    pub dictionary: Vec<String>,
    /// Words to leave out of filing and search.
    pub stop: Vec<String>,
}

/// A line of the user's dictionary that cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("line {line} of the dictionary, {text:?}, {reason}")]
pub struct BadLine {
    /// Its number, from 1.
    pub line: usize,
    /// The line as written.
    pub text: String,
    /// What is wrong with it.
    pub reason: &'static str,
}

pub(super) struct Entry {
    pub word: String,
    pub frequency: Option<u32>,
    pub tag: Option<String>,
}

/// The parts of speech that jieba knows.
const TAGS: &str = "a ad ag an b c d df dg e eng f g h i j k l m mg mq n ng nr nrfg nrt ns nt nw nz \
    o p q r rg rr rz s t tg u ud ug uj ul uv uz v vd vg vi vn vq x y z zg";

impl Words {
    pub(super) fn entries(&self) -> Result<Vec<Entry>, BadLine> {
        let lines = self.dictionary.iter().zip(1..).filter(|(text, _)| !text.trim().is_empty());
        lines
            .map(|(text, line)| {
                parse(&normalise(text)).map_err(|reason| BadLine {
                    line,
                    text: text.clone(),
                    reason,
                })
            })
            .collect()
    }
}

fn parse(line: &str) -> Result<Entry, &'static str> {
    let fields: Vec<&str> = line.split_whitespace().collect();
    let is_tag = |field: &str| TAGS.split(' ').any(|tag| tag == field);
    let number = |field: &str| field.parse::<u32>().ok();
    let chinese = fields.first().is_some_and(|word| word.chars().any(is_han));
    let (word, frequency, tag) = match fields[..] {
        [word, count, tag] if number(count).is_some() && is_tag(tag) => {
            (word.to_owned(), number(count), Some(tag))
        }
        // After an English word, a lone number or letter is part of a name: `windows 11`.
        [word, count] if chinese && number(count).is_some() => {
            (word.to_owned(), number(count), None)
        }
        [word, tag] if chinese && is_tag(tag) => (word.to_owned(), None, Some(tag)),
        [_, _, ..] if chinese => {
            return Err("should be one word, then optionally a whole number and a tag such as ns");
        }
        _ => (fields.join(" "), None, None),
    };
    if !word.chars().any(char::is_alphanumeric) {
        return Err("has no letter, digit or Chinese character");
    }
    Ok(Entry { word, frequency, tag: tag.map(str::to_owned) })
}
