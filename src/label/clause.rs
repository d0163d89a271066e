//! The clauses of some documents that mention a granule's terms, cut into words.

use std::ops::Range;

use crate::{
    document::Document,
    text::{self, Analyzer},
};

/// Words that mark a clause as a credit rather than news: wherever they stand, or at its end.
const CREDITS: [&str; 15] = [
    "日报道",
    "记者",
    "通讯员",
    "编辑",
    "来源",
    "供图",
    "资料图",
    "原标题",
    "转载",
    "版权",
    "correspondent",
    "reporting by",
    "editing by",
    "copyright",
    "getty images",
];
const CREDIT_ENDS: [&str; 7] = ["日电", "日讯", "网讯", "报讯", "日消息", " 摄", " 电"];

pub struct Clause {
    /// Which document it is from.
    pub sample: usize,
    pub in_title: bool,
    /// As it was written.
    pub written: String,
    pub words: Vec<Word>,
}

pub struct Word {
    /// Normalised.
    pub text: String,
    /// Where it is in the written clause.
    pub at: Range<usize>,
    /// The rank of the granule's term that it is, if any.
    pub rank: Option<usize>,
    /// It is no function word or stop word.
    pub content: bool,
}

impl Clause {
    pub fn is_capitalised(&self, word: usize) -> bool {
        self.written[self.words[word].at.clone()].starts_with(char::is_uppercase)
    }
}

/// Reads each document's title and the first `window` bytes of its text, leaving out the credits.
pub fn read(
    analyzer: &Analyzer,
    terms: &[String],
    samples: &[Document],
    window: usize,
) -> Vec<Clause> {
    // Stemming changes only a word's end, so this much of a term is in every word that has it.
    let starts: Vec<&str> = terms
        .iter()
        .map(|term| if term.len() > 3 && term.is_ascii() { &term[..term.len() - 1] } else { term })
        .collect();
    let mut clauses = Vec::new();
    for (sample, document) in samples.iter().enumerate() {
        let title = document.title.as_deref().unwrap_or_default();
        let body = super::gist::after_dateline(super::body(&document.text, title));
        let parts = [(true, title), (false, body)]
            .map(|(in_title, part)| (in_title, &part[..part.floor_char_boundary(window)]));
        for (in_title, written) in parts
            .into_iter()
            .flat_map(|(in_title, part)| split(part).map(move |clause| (in_title, clause)))
        {
            let folded = text::normalise(written);
            if starts.iter().any(|start| folded.contains(start))
                && (in_title || !is_credit(&folded))
            {
                // Where folding changed the number of characters, the folded spelling has to do.
                let written = if folded.chars().count() == written.chars().count() {
                    written
                } else {
                    &folded
                };
                let words = cut(analyzer, terms, &starts, &folded, written);
                clauses.push(Clause { sample, in_title, written: written.to_owned(), words });
            }
        }
    }
    clauses
}

/// No phrase runs across these marks. A full stop counts only before a space, unlike that of 3.5.
fn split(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| {
        matches!(
            c,
            '\n' | ','
                | ';'
                | ':'
                | '!'
                | '?'
                | '('
                | ')'
                | '"'
                | '|'
                | '['
                | ']'
                | '–'
                | '—'
                | '…'
                | '“'
                | '”'
                | '、'
                | '。'
                | '《'
                | '》'
                | '【'
                | '】'
                | '（'
                | '）'
                | '，'
                | '：'
                | '；'
                | '！'
                | '？'
                | '｜'
                | '丨'
                | '「'
                | '」'
        )
    });
    pieces.flat_map(|piece| piece.split(". ")).map(str::trim).filter(|clause| !clause.is_empty())
}

fn is_credit(folded: &str) -> bool {
    CREDITS.iter().any(|mark| folded.contains(mark))
        || CREDIT_ENDS.iter().any(|mark| folded.ends_with(mark))
}

fn cut(
    analyzer: &Analyzer,
    terms: &[String],
    starts: &[&str],
    folded: &str,
    written: &str,
) -> Vec<Word> {
    // The two have their characters one for one, and the words come in order.
    let offsets =
        |text: &str| text.char_indices().map(|(at, _)| at).chain([text.len()]).collect::<Vec<_>>();
    let (from, to) = (offsets(folded), offsets(written));
    let place = |at: usize| to[from.partition_point(|offset| *offset < at)];
    let word = |word: &str| {
        let start = word.as_ptr() as usize - folded.as_ptr() as usize;
        let term = starts
            .iter()
            .any(|start| word.starts_with(start))
            .then(|| analyzer.term(word))
            .flatten();
        let rank = term.and_then(|term| terms.iter().position(|other| *other == term));
        Word {
            text: word.to_owned(),
            at: place(start)..place(start + word.len()),
            rank,
            content: rank.is_some() || !text::is_function_word(word),
        }
    };
    analyzer.words(folded).into_iter().map(word).collect()
}
