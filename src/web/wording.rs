//! The page's two languages.

pub(super) use crate::language::number;
use crate::{
    document::{GranuleId, Time},
    language::Language,
    reports::{Summary, Trend, Window},
    tree::Kind,
};

impl Language {
    pub(super) fn label(self, granule: &Summary) -> &str {
        match &granule.labels {
            _ if granule.id == GranuleId::ROOT => self.everything(),
            Some(labels) => self.say(&labels.en, &labels.zh).as_str(),
            None => &granule.label,
        }
    }

    pub(super) fn everything(self) -> &'static str {
        self.say("All documents", "全部文档")
    }

    pub(crate) fn kind(self, kind: Kind) -> &'static str {
        match kind {
            Kind::Theme => self.say("Theme", "主题"),
            Kind::Topic => self.say("Topic", "话题"),
            Kind::Event => self.say("Event", "事件"),
            Kind::TopicEvent => self.say("Topic and event", "话题兼事件"),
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
            "new" => self.say("Made", "人工新建"),
            "unfold" => self.say("Unfolded", "取消转载"),
            "undo" => self.say("Undone", "撤销"),
            other => other,
        }
    }

    pub(super) fn reports(self, count: usize) -> String {
        self.count(count, "report", "篇报道")
    }

    pub(super) fn documents(self, count: usize) -> String {
        self.count(count, "document", "篇文档")
    }

    pub(super) fn window(self, window: Window) -> String {
        let clock =
            if window.by_arrival { self.say(", by arrival", "（按入库时间）") } else { "" };
        span(Some(window.since), Some(window.until)) + clock
    }
}

pub fn date(time: Option<Time>) -> String {
    time.map(|time| time.date().to_string()).unwrap_or_default()
}

pub fn span(first: Option<Time>, last: Option<Time>) -> String {
    let (first, last) = (date(first), date(last));
    if first == last { first } else { format!("{first} – {last}") }
}
