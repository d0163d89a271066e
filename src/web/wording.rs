//! The page's two languages.

use crate::{
    document::{GranuleId, Time},
    reports::{Summary, Trend, Window},
    tree::Kind,
};

/// The language of a page's own words.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Language {
    /// English.
    #[default]
    English,
    /// Simplified Chinese.
    Chinese,
}

impl Language {
    /// The first of the two in an `Accept-Language` header, which browsers write in order of
    /// preference, or in a locale such as `zh_CN.UTF-8`.
    pub fn preferred(list: &str) -> Self {
        let known = |tag: &str| match tag
            .trim()
            .split(['-', '_', ';', '.'])
            .next()?
            .to_ascii_lowercase()
            .as_str()
        {
            "en" => Some(Self::English),
            "zh" => Some(Self::Chinese),
            _ => None,
        };
        list.split(',').find_map(known).unwrap_or_default()
    }

    pub(super) fn say<T>(self, english: T, chinese: T) -> T {
        if self == Self::Chinese { chinese } else { english }
    }

    pub(super) fn label(self, granule: &Summary) -> &str {
        if granule.id == GranuleId::ROOT { self.everything() } else { &granule.label }
    }

    pub(super) fn everything(self) -> &'static str {
        self.say("All documents", "全部文档")
    }

    pub(super) fn kind(self, kind: Kind) -> &'static str {
        match kind {
            Kind::Theme => self.say("Theme", "主题"),
            Kind::Topic => self.say("Topic", "话题"),
            Kind::Event | Kind::TopicEvent => self.say("Event", "事件"),
        }
    }

    pub(super) fn trend(self, trend: Option<Trend>) -> &'static str {
        match trend {
            Some(Trend::New) => self.say("New", "新出现"),
            Some(Trend::Rising) => self.say("Rising", "升温"),
            Some(Trend::Steady) => self.say("Steady", "平稳"),
            Some(Trend::Fading) => self.say("Fading", "降温"),
            None => self.say("Quiet", "沉寂"),
        }
    }

    /// Something to count by. A field of the documents' own keeps its name.
    pub(super) fn field(self, name: &str) -> &str {
        let known = [
            ("month", "月"),
            ("week", "周"),
            ("day", "日"),
            ("theme", "主题"),
            ("topic", "话题"),
            ("outlet", "媒体"),
            ("author", "作者"),
        ];
        self.say(name, known.into_iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1))
    }

    /// An operation of the log.
    pub(super) fn op(self, op: &str) -> &str {
        match op {
            "create" => self.say("Began", "形成"),
            "generalize" => self.say("Merged", "合并"),
            "prune" => self.say("Pruned", "剪除"),
            "refine" => self.say("Refined", "细分"),
            "split" => self.say("Split", "拆分"),
            "refile" => self.say("Refiled", "重新归类"),
            "rename" => self.say("Renamed", "人工命名"),
            "move" => self.say("Moved", "人工移动"),
            "merge" => self.say("Merged", "人工合并"),
            "pin" => self.say("Pin changed", "固定或取消固定"),
            "undo" => self.say("Undone", "撤销"),
            other => other,
        }
    }

    pub(super) fn documents(self, count: usize) -> String {
        self.count(count, "document", "篇文档")
    }

    pub(super) fn count(self, count: usize, english: &str, chinese: &str) -> String {
        let plural = if count == 1 { "" } else { "s" };
        self.say(
            format!("{} {english}{plural}", number(count)),
            format!("{} {chinese}", number(count)),
        )
    }

    pub(super) fn window(self, window: Window) -> String {
        let clock =
            if window.by_arrival { self.say(", by arrival", "（按入库时间）") } else { "" };
        span(Some(window.since), Some(window.until)) + clock
    }
}

/// With its thousands set apart.
pub fn number(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", self::number(number / 1000), number % 1000),
    }
}

pub fn date(time: Option<Time>) -> String {
    time.map(|time| time.date().to_string()).unwrap_or_default()
}

pub fn span(first: Option<Time>, last: Option<Time>) -> String {
    let (first, last) = (date(first), date(last));
    if first == last { first } else { format!("{first} – {last}") }
}
