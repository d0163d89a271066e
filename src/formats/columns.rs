//! Which of a record's fields hold its text, title, time, id and source.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthStr;

use super::{is_blank, one_line, pattern};
use crate::document::Details;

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
    /// Who published it.
    pub outlet: Vec<String>,
    /// Who wrote it.
    pub author: Vec<String>,
    /// Its address.
    pub url: Vec<String>,
}

const TEXT: usize = 0;
const TITLE: usize = 1;
const TIME: usize = 2;
const ID: usize = 3;
/// A field that may be long, and is never the text.
const ASIDE: usize = 7;
const ROLES: usize = 8;
/// A second text, such as a summary, is kept as a field up to this many bytes.
const LONGEST_SPARE_TEXT: usize = 2000;
/// A value of an unknown field is taken for prose from this width.
pub const PROSE: usize = 40;

/// The usual names for each role in three ranks, best first, as [`plain`] leaves them.
const USUAL: [[&str; 3]; ROLES] = [
    [
        "text",
        "content contents body article fulltext story selftext contenttext contenthtml 正文 内容 \
         內容 內文 全文 文本",
        "summary abstract abstractnote description desc message 摘要 简介 簡介 描述",
    ],
    [
        "title 标题 標題",
        "headline heading articletitle documenttitle 题目 題目 题名 篇名",
        "subject",
    ],
    [
        "published publishedat publishedon publisheddate publishedtime publishdate publishtime \
         publishat publicationdate publicationtime datepublished pubdate pubtime postdate posttime \
         posted postedat releasedate releasetime 发布时间 发布日期 发表时间 发表日期 发稿时间 \
         发文时间 发文日期 出版日期 出版时间 报道时间 發布時間 發佈時間 發布日期 發佈日期 發表時間",
        "time date datetime timestamp 时间 日期 時間 日期时间",
        "created createdat createtime createdtime createdutc newsdate newstime articledate \
         新闻时间 新闻日期 创建时间",
    ],
    ["id", "docid documentid articleid newsid postid pmid uuid guid", "编号 編號 文章id 新闻id"],
    [
        "outlet publicationtitle sourcetitle journal journalbook newspaper 媒体 媒體 媒体名称 刊名 \
         文献来源 报纸 报纸名称 公众号",
        "source sourcename publication sitename 来源 來源 文章来源 新闻来源 信源 出处",
        "publisher site 网站 站点",
    ],
    [
        "author authors byline 作者",
        "creator writer reporter 记者 記者",
        "username screenname 发布者 用户名",
    ],
    [
        "url 网址 網址 原文链接",
        "link permalink articleurl weburl 链接 鏈接 連結 文章链接",
        "sourceurl",
    ],
    [
        "citation citedreferences references affiliations addresses keywords authorkeywords tags \
         fileattachments 关键词 机构 单位 基金",
        "",
        "",
    ],
];

/// A column's rank in each role that it can have. The lowest is the best.
#[derive(Clone, Copy, Debug, Default)]
pub struct Roles([Option<isize>; ROLES]);

impl Roles {
    /// Of a column that holds the text, whatever it is called.
    pub fn text() -> Self {
        Self::only(TEXT)
    }

    pub fn time() -> Self {
        Self::only(TIME)
    }

    fn only(role: usize) -> Self {
        Self(std::array::from_fn(|at| (at == role).then_some(-1)))
    }

    pub fn is_text(self) -> bool {
        self.0[TEXT].is_some()
    }

    /// Whether it is named as the whole text, as against a description or a message.
    pub fn is_body(self) -> bool {
        self.0[TEXT].is_some_and(|rank| rank < 2)
    }

    /// Whether a person named it as the text.
    pub fn is_chosen(self) -> bool {
        self.0[TEXT].is_some_and(|rank| rank < 0)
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

/// The width of a value that is words, as against a code or an address; else 0.
pub fn prose_width(value: &str) -> usize {
    let start = &value[..value.floor_char_boundary(4000)];
    let words =
        start.contains(|c: char| c == ' ' || c > '\u{2e7f}') && start.contains(char::is_alphabetic);
    if words && !start.starts_with("http") { start.width() } else { 0 }
}

/// A record's fields by role, with its time not yet read.
#[derive(Debug, Default)]
pub struct Record {
    pub text: Option<String>,
    pub title: Option<String>,
    pub time: Option<String>,
    pub id: Option<String>,
    pub details: Details,
    /// Whether a field is named as the text, be it blank.
    pub names_text: bool,
}

/// The names that are recognised.
pub struct Names(FxHashMap<String, Roles>);

impl Names {
    pub fn new(Columns { text, title, time, id, outlet, author, url }: &Columns) -> Self {
        let mut names = FxHashMap::<String, Roles>::default();
        for (role, ranks) in USUAL.into_iter().enumerate() {
            for (rank, usual) in (0..).zip(ranks) {
                for name in usual.split_whitespace() {
                    names.entry(name.to_owned()).or_default().0[role] = Some(rank);
                }
            }
        }
        for (role, own) in [text, title, time, id, outlet, author, url].into_iter().enumerate() {
            for (rank, name) in (1..).zip(own.iter().rev()) {
                let roles = names.entry(plain(name)).or_default();
                roles.0 = roles.0.map(|rank| rank.filter(|rank| *rank < 0));
                roles.0[role] = Some(-rank);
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
        // CNKI gives each name in both languages: Summary-摘要.
        let halves =
            name.split_once('-').filter(|(first, second)| first.is_ascii() && !second.is_ascii());
        let half = || halves.and_then(|(first, second)| known(second).or_else(|| known(first)));
        known(name).or_else(|| known(bare)).or_else(half).unwrap_or_else(|| {
            // A word may come before it: news_title, articleBody, 新闻正文.
            let text = pattern!(
                r"^(?:[A-Za-z]+(?:[ _.-](?i:text|content|body)|Text|Content|Body)",
                r"|[一-龥]{1,4}(?:正文|内容|內容|全文|文本))$"
            );
            let title = pattern!(
                r"^(?:[A-Za-z]+(?:[ _.-](?i:title|headline)|Title|Headline)|[一-龥]{2,4}(?:标题|標題))$"
            );
            let mut roles = Roles::default();
            roles.0[TEXT] = text.is_match(bare).then_some(2);
            roles.0[TITLE] = title.is_match(bare).then_some(2);
            roles
        })
    }

    /// The record of some named values.
    pub fn record<N: Into<String> + AsRef<str>>(
        &self,
        fields: impl IntoIterator<Item = (N, String)>,
    ) -> Record {
        Record::new(
            fields.into_iter().map(|(name, value)| (self.roles(name.as_ref()), name.into(), value)),
        )
    }
}

impl Record {
    /// Takes for each role the best-named field that has a value, and of equals the longest. The
    /// others are kept under their names.
    pub fn new(fields: impl Iterator<Item = (Roles, String, String)>) -> Self {
        let mut fields: Vec<_> = fields.collect();
        let names_text = fields.iter().any(|field| field.0.is_text());
        fields.retain(|(roles, _, value)| {
            !(is_blank(value) || roles.0[TIME].is_some() && means_none(value))
        });
        complete_dates(&mut fields);
        let best: [_; ASIDE] = std::array::from_fn(|role| {
            let ranked = fields.iter().enumerate().filter_map(|(at, (roles, _, value))| {
                Some((roles.0[role]?, Reverse(value.len()), at))
            });
            ranked.min().map(|(.., at)| at)
        });
        let [text, title, time, id, outlet, author, url] = std::array::from_fn(|role| {
            let value = &mut fields[best[role]?].2;
            Some(if best[role + 1..].contains(&best[role]) {
                value.clone()
            } else {
                std::mem::take(value)
            })
        });
        let spare = fields.into_iter().filter(|(roles, name, value)| {
            !value.is_empty()
                && !is_blank(name)
                && (!roles.is_text() || value.len() <= LONGEST_SPARE_TEXT)
        });
        let [title, outlet, author, url] =
            [title, outlet, author, url].map(|value| value.as_deref().map(one_line));
        let fields = spare.map(|(_, name, value)| (name, value)).collect();
        let id = id.map(|id| whole(id.trim()).to_owned());
        Self { text, title, time, id, details: Details { outlet, author, url, fields }, names_text }
    }

    /// Where no field is named as the text, takes the unknown one that is plainly the most prose.
    pub fn adopt_text(&mut self, names: &Names) {
        let least = self.title.as_deref().map_or(0, prose_width).max(PROSE);
        let unknown = self.details.fields.iter().filter(|(name, _)| !names.roles(name).is_any());
        let widest = unknown.map(|(name, value)| (prose_width(value), name)).max();
        if let Some((_, name)) = widest.filter(|widest| !self.names_text && widest.0 >= least) {
            (self.text, self.names_text) = (self.details.fields.remove(&name.clone()), true);
        }
    }
}

/// Joins a date to a year or a time of day from another field. One with no day stays a plain field.
fn complete_dates(fields: &mut Vec<(Roles, String, String)>) {
    let is_time = |field: &(Roles, String, String)| field.0.0[TIME].is_some();
    let is_year =
        |name: &str| pattern!("(?i)^(?:publication )?year(?:-年)?$|^年份?$").is_match(name);
    let year = fields
        .iter()
        .find(|field| field.2.len() <= 6 && is_year(&field.1))
        .map(|field| whole(&field.2).to_owned());
    let dated = fields.iter().any(|field| is_time(field) && !is_clock(&field.2));
    let clock = fields.extract_if(.., |field| dated && is_time(field) && is_clock(&field.2)).last();
    for (roles, _, value) in fields.iter_mut().filter(|field| is_time(field)) {
        let no_day = pattern!(
            r"(?i)^\s*(?:[12][0-9]{3}年?(?:[-/. ]*[01]?[0-9]月?|[ /]+[a-z/-]+)?[/ ]*",
            r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|spr|sum|fal|aut|win)[a-z./-]*(?: [12][0-9]{3})?)\s*$"
        );
        // A spreadsheet's count of days has five digits.
        if value.len() < 24
            && no_day.is_match(value)
            && (value.len() != 5 || value.parse::<u32>().is_err())
        {
            roles.0[TIME] = None;
        } else if let Some(year) =
            year.as_ref().filter(|_| pattern!("^[A-Za-z]{3,9} [0-9]{1,2}$").is_match(value))
        {
            *value = format!("{value} {year}");
        } else if let Some(clock) = clock.as_ref().filter(|_| !value.contains(':')) {
            *value = format!("{value} {}", clock.2);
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
