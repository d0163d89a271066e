//! Which of a record's fields hold its text, title, time and id.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{is_blank, one_line, pattern};

/// Names of columns, or of JSON fields, that are tried before the usual ones, first to last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Columns {
    /// The body.
    pub text: Vec<String>,
    /// The headline.
    pub title: Vec<String>,
    /// The publication time.
    pub time: Vec<String>,
    /// The record's own id.
    pub id: Vec<String>,
}

const TEXT: usize = 0;
const TITLE: usize = 1;
const TIME: usize = 2;
const ID: usize = 3;

/// The usual names for each role in three ranks, best first, as [`plain`] leaves them.
const USUAL: [[&str; 3]; 4] = [
    [
        "text",
        "content contents body article fulltext story 正文 内容 內容 內文 全文 文本",
        "summary abstract description desc message 摘要 简介 簡介 描述",
    ],
    ["title 标题 標題", "headline heading 题目 題目 题名 篇名", "subject"],
    [
        "published publishedat publishedon publisheddate publishedtime publishdate publishtime \
         publishat publicationdate publicationtime datepublished pubdate pubtime postdate posttime \
         posted postedat releasedate releasetime 发布时间 发布日期 发表时间 发表日期 发稿时间 \
         发文时间 发文日期 出版日期 报道时间 發布時間 發佈時間 發布日期 發佈日期 發表時間",
        "time date datetime timestamp 时间 日期 時間 日期时间",
        "created createdat createtime createdtime createdutc newsdate newstime articledate \
         新闻时间 新闻日期 创建时间",
    ],
    ["id", "docid documentid articleid newsid postid uuid guid", "编号 編號 文章id 新闻id"],
];

/// A column's rank in each role that it can have. The lowest is the best.
#[derive(Clone, Copy, Debug, Default)]
pub struct Roles([Option<isize>; 4]);

impl Roles {
    pub fn is_text(self) -> bool {
        self.0[TEXT].is_some()
    }

    /// Whether it is named as the whole text, as against a description or a message.
    pub fn is_body(self) -> bool {
        self.0[TEXT].is_some_and(|rank| rank < 2)
    }

    pub fn is_title(self) -> bool {
        self.0[TITLE].is_some()
    }

    pub fn is_any(self) -> bool {
        self.0.iter().any(Option::is_some)
    }
}

/// How much a row looks like a header. It is 0 if it names neither a text nor a title.
pub fn header_score(row: &[Roles]) -> usize {
    let has = |role: usize| usize::from(row.iter().any(|roles| roles.0[role].is_some()));
    match 3 * has(TEXT) + has(TITLE) {
        0 => 0,
        score => score + has(TIME) + has(ID),
    }
}

/// A record's fields by role, with its time not yet read.
#[derive(Debug, Default)]
pub struct Record {
    pub text: Option<String>,
    pub title: Option<String>,
    pub time: Option<String>,
    pub id: Option<String>,
    /// No field is named as the text, and there is no title or an unknown field may be the text.
    pub unclear: bool,
}

/// The names that are recognised.
pub struct Names(FxHashMap<String, Roles>);

impl Names {
    pub fn new(Columns { text, title, time, id }: &Columns) -> Self {
        let mut names = FxHashMap::<String, Roles>::default();
        for (role, own) in [text, title, time, id].into_iter().enumerate() {
            for (rank, usual) in (0..).zip(USUAL[role]) {
                for name in usual.split(' ') {
                    names.entry(name.to_owned()).or_default().0[role] = Some(rank);
                }
            }
            for (rank, name) in (1..).zip(own.iter().rev()) {
                names.entry(plain(name)).or_default().0[role] = Some(-rank);
            }
        }
        Self(names)
    }

    pub fn roles(&self, name: &str) -> Roles {
        let known = |name: &str| self.0.get(name).or_else(|| self.0.get(&plain(name))).copied();
        if name.len() > 120 {
            return Roles::default();
        }
        // A remark may follow the name: 发布时间（北京）.
        let bare = name.split(['(', '（']).next().unwrap_or(name).trim();
        known(name).or_else(|| known(bare)).unwrap_or_else(|| {
            // A word may come before it: news_title, articleBody, 新闻正文.
            let text = pattern!(
                r"^(?:[A-Za-z]+(?:[ _.-](?i:text|content|body)|Text|Content|Body)",
                r"|[一-龥]{1,4}(?:正文|内容|內容|全文|文本))$"
            );
            let title = pattern!(
                r"^(?:[A-Za-z]+(?:[ _.-](?i:title|headline)|Title|Headline)|[一-龥]{2,4}(?:标题|標題))$"
            );
            let rank = |matches: bool| matches.then_some(2);
            Roles([rank(text.is_match(bare)), rank(title.is_match(bare)), None, None])
        })
    }
}

impl Record {
    /// Takes for each role the best-named field that has a value, and of equals the longest.
    pub fn new(fields: impl Iterator<Item = (Roles, String)>) -> Self {
        let mut best: [Option<(isize, String)>; 4] = Default::default();
        let (mut names_text, mut longest_unknown, mut clock) = (false, 0, None);
        for (roles, mut value) in fields {
            names_text |= roles.is_text();
            if is_blank(&value) {
                continue;
            } else if !roles.is_any() && !value.starts_with("http") {
                longest_unknown = longest_unknown.max(value.len());
            } else if roles.0[TIME].is_some() && is_clock(&value) {
                clock = Some(value);
                continue;
            }
            let mut uses = roles.0.iter().flatten().count();
            for (slot, rank) in best.iter_mut().zip(roles.0) {
                let Some(rank) = rank else { continue };
                uses -= 1;
                let order = (rank, Reverse(value.len()));
                if slot.as_ref().is_none_or(|held| order < (held.0, Reverse(held.1.len()))) {
                    let value = if uses == 0 { std::mem::take(&mut value) } else { value.clone() };
                    *slot = Some((rank, value));
                }
            }
        }
        let [text, title, time, id] = best.map(|slot| slot.map(|(_, value)| value));
        let may_be_text = |title: &String| longest_unknown > title.len().max(30);
        Self {
            unclear: !names_text && title.as_ref().is_none_or(may_be_text),
            text,
            title: title.map(|title| one_line(title.as_str())),
            time: match (time.filter(|time| !means_none(time)), clock) {
                (Some(date), Some(clock)) if !date.contains(':') => Some(format!("{date} {clock}")),
                (time, clock) => time.or(clock),
            },
            id: id.map(|id| whole(id.trim()).to_owned()),
        }
    }
}

/// A name in lower case, without spaces and punctuation.
fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a value is a time of day, as in a table with a column for the date and one for the time.
fn is_clock(value: &str) -> bool {
    value.len() < 16 && pattern!(r"^\s*[0-9]{1,2}:[0-9]{2}").is_match(value)
}

fn means_none(value: &str) -> bool {
    ["null", "none", "nan", "nat", "n/a", "na", "-", "0", "无", "未知"]
        .iter()
        .any(|none| value.trim().eq_ignore_ascii_case(none))
}

/// Spreadsheets and data frames turn the id 12 into 12.0.
fn whole(id: &str) -> &str {
    id.strip_suffix(".0").filter(|id| id.bytes().all(|byte| byte.is_ascii_digit())).unwrap_or(id)
}
