//! The query language. Every query is parsed here.

use unicode_width::UnicodeWidthStr;

use crate::error::{Error, Result};

const MAX_BYTES: usize = 10_000;
const MAX_DEPTH: usize = 32;
const QUOTES: [(char, char); 6] =
    [('"', '"'), ('“', '”'), ('「', '」'), ('『', '』'), ('《', '》'), ('＂', '＂')];
const OPENING: [char; 2] = ['(', '（'];
const CLOSING: [char; 2] = [')', '）'];

/// Conditions of some kind, combined.
#[derive(Clone, Debug, PartialEq)]
pub enum Boolean<T> {
    Leaf(T),
    /// With none, it admits everything.
    And(Vec<Self>),
    Or(Vec<Self>),
    Not(Box<Self>),
}

/// Something typed, and the field in which to look for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Typed {
    pub field: Option<String>,
    pub text: String,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Words,
    Phrase,
    /// A field's whole value.
    Value,
}

/// `fields` are the known ones. With `any`, words side by side are alternatives.
pub fn parse(query: &str, any: bool, fields: &[String]) -> Result<Boolean<Typed>> {
    if query.len() > MAX_BYTES {
        return Err(Error::BadArgument(format!("the query is over {MAX_BYTES} bytes")));
    }
    let mut parser = Parser { query, rest: query.trim_start(), any, fields, depth: 0 };
    if parser.rest.is_empty() {
        return Ok(Boolean::And(Vec::new()));
    }
    let parsed = parser.alternatives(None)?;
    if parser.rest.is_empty() {
        Ok(parsed)
    } else {
        Err(parser.mistake("this bracket closes nothing"))
    }
}

/// A query for the documents whose field has exactly this value.
pub fn for_value(field: &str, value: &str) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    let plain = field.chars().all(is_name);
    format!("{}:={}", if plain { field.into() } else { quoted(field) }, quoted(value))
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn ends_word(c: char) -> bool {
    let quote = QUOTES.iter().any(|&(open, _)| c == open);
    c.is_whitespace() || OPENING.contains(&c) || CLOSING.contains(&c) || quote
}

/// Recursive descent. `rest` never starts with white space between two steps.
struct Parser<'a> {
    query: &'a str,
    rest: &'a str,
    any: bool,
    fields: &'a [String],
    depth: usize,
}

impl<'a> Parser<'a> {
    fn alternatives(&mut self, field: Option<&str>) -> Result<Boolean<Typed>> {
        let mut all = vec![self.sequence(field)?];
        while self.keyword("OR") {
            all.push(self.sequence(field)?);
        }
        Ok(if all.len() == 1 { all.remove(0) } else { Boolean::Or(all) })
    }

    fn sequence(&mut self, field: Option<&str>) -> Result<Boolean<Typed>> {
        let (mut parts, mut explicit) = (vec![self.unary(field)?], false);
        while !self.rest.is_empty() && !self.rest.starts_with(CLOSING) && self.word() != "OR" {
            explicit |= self.keyword("AND");
            parts.push(self.unary(field)?);
        }
        if self.any && !explicit {
            let wanted =
                Vec::from_iter(parts.extract_if(.., |part| !matches!(part, Boolean::Not(_))));
            parts.extend((!wanted.is_empty()).then_some(Boolean::Or(wanted)));
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Boolean::And(parts) })
    }

    fn unary(&mut self, field: Option<&str>) -> Result<Boolean<Typed>> {
        if self.depth == MAX_DEPTH {
            return Err(self.mistake(&format!("it is nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let negated = self.rest.strip_prefix(['-', '－']);
        let negated =
            negated.filter(|rest| rest.starts_with(|c: char| !c.is_whitespace() && c != '-'));
        let parsed = if negated.inspect(|rest| self.rest = rest).is_some() || self.keyword("NOT") {
            Boolean::Not(Box::new(self.unary(field)?))
        } else if let Some(name) = self.field()? {
            self.atom(Some(&name))?
        } else {
            self.atom(field)?
        };
        self.depth -= 1;
        Ok(parsed)
    }

    fn atom(&mut self, field: Option<&str>) -> Result<Boolean<Typed>> {
        let start = self.rest;
        if let Some(inside) = start.strip_prefix(OPENING) {
            self.rest = inside.trim_start();
            let parsed = self.alternatives(field)?;
            let Some(rest) = self.rest.strip_prefix(CLOSING) else {
                self.rest = start;
                return Err(self.mistake("this bracket is not closed"));
            };
            self.rest = rest.trim_start();
            return Ok(parsed);
        }
        let whole = field.and(start.strip_prefix('=')).inspect(|rest| self.rest = rest).is_some();
        let (text, form) = match self.quoted()? {
            Some(text) => (text, Form::Phrase),
            None if matches!(self.word(), "" | "AND" | "OR") => {
                return Err(self.mistake("a word or a phrase is missing here"));
            }
            None => {
                let word = self.word();
                self.rest = &self.rest[word.len()..];
                (word.to_owned(), Form::Words)
            }
        };
        self.rest = self.rest.trim_start();
        let form = if whole { Form::Value } else { form };
        Ok(Boolean::Leaf(Typed { field: field.map(String::from), text, form }))
    }

    /// Takes a quotation. Its closing mark, doubled, stands for itself.
    fn quoted(&mut self) -> Result<Option<String>> {
        let Some(&(open, close)) = QUOTES.iter().find(|pair| self.rest.starts_with(pair.0)) else {
            return Ok(None);
        };
        let (mut rest, mut text) = (&self.rest[open.len_utf8()..], String::new());
        loop {
            let found = rest.split_once(close);
            let (part, after) =
                found.ok_or_else(|| self.mistake("this quotation is not closed"))?;
            text += part;
            match after.strip_prefix(close) {
                Some(more) => (rest, text) = (more, text + close.encode_utf8(&mut [0; 4])),
                None => {
                    self.rest = after;
                    return Ok(Some(text));
                }
            }
        }
    }

    /// Takes a field's name and its colon. A time, an address and a pasted headline have colons too.
    fn field(&mut self) -> Result<Option<String>> {
        let start = self.rest;
        let name = self.quoted()?.unwrap_or_else(|| {
            self.rest = start.trim_start_matches(is_name);
            start[..start.len() - self.rest.len()].to_owned()
        });
        let after = std::mem::replace(&mut self.rest, start);
        let Some(value) = after.strip_prefix([':', '：']) else { return Ok(None) };
        let known = self.fields.iter().find(|known| **known == name);
        let known = known.or(self.fields.iter().find(|known| known.eq_ignore_ascii_case(&name)));
        let meant = after.starts_with(':')
            && name.ends_with(char::is_alphabetic)
            && value.starts_with(|c: char| !c.is_whitespace() && c != '/');
        match known {
            Some(_) => self.rest = value.trim_start(),
            None if meant => return Err(self.mistake(&unknown_field(&name, self.fields))),
            None => {}
        }
        Ok(known.cloned())
    }

    fn word(&self) -> &'a str {
        self.rest.split(ends_word).next().unwrap_or_default()
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        let found = self.word() == keyword;
        if found {
            self.rest = self.rest[keyword.len()..].trim_start();
        }
        found
    }

    /// Shows the query around where the parser stands, with a caret below.
    fn mistake(&self, what: &str) -> Error {
        let before = &self.query[..self.query.len() - self.rest.len()];
        let before = &before[before.ceil_char_boundary(before.len().saturating_sub(60))..];
        let shown = [before, &self.rest[..self.rest.floor_char_boundary(40)]].concat();
        let (shown, gap) = (shown.replace(char::is_control, " "), " ".repeat(before.width()));
        Error::BadArgument(format!("the query cannot be read: {what}\n  {shown}\n  {gap}^"))
    }
}

pub fn unknown_field(name: &str, known: &[String]) -> String {
    format!("there is no field {name:?}; the fields are {}", known.join(", "))
}
