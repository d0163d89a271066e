//! The page's two languages.

use crate::{
    document::{GranuleId, Time},
    reports::{Digest, Followed, Story, Summary, Trend, Window},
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

    pub(crate) fn say<T>(self, english: T, chinese: T) -> T {
        if self == Self::Chinese { chinese } else { english }
    }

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

    /// What a digest covers.
    pub(crate) fn covers(self, digest: &Digest) -> String {
        let (documents, since, until) =
            (self.documents(digest.documents), date(digest.since), date(digest.until));
        let last = digest.since.map(|last| format!("{:.16}", last.to_string()).replace('T', " "));
        match (digest.until, last) {
            (Some(_), _) => self.say(
                format!("{documents} from {since} to {until}"),
                format!("{documents}，发表于 {since} 至 {until}"),
            ),
            (_, Some(last)) => self.say(
                format!("{documents} since the last digest, of {last}"),
                format!("{documents}，上次简报（{last}）之后入库"),
            ),
            _ => self
                .say(format!("{documents} in this first digest"), format!("{documents}，首份简报")),
        }
    }

    pub(crate) fn subject(self, Followed { name, documents, .. }: &Followed) -> String {
        let documents = self.documents(*documents);
        self.say(format!("Tracked: {name} ({documents})"), format!("关注：{name}（{documents}）"))
    }

    /// A story's trend, its counts, and who was first. A change comes with what it was measured against.
    pub(crate) fn facts(self, digest: &Digest, story: &Story) -> String {
        let count = story.before;
        let before =
            matches!(story.trend, Trend::Rising | Trend::Fading).then(|| match digest.until {
                Some(_) => {
                    self.say(format!("{count} in the period before"), format!("上期 {count} 篇"))
                }
                None => self.say(
                    format!("{count} among as many earlier documents"),
                    format!("此前同量文档中 {count} 篇"),
                ),
            });
        let outlets = (story.outlets > 1).then(|| self.count(story.outlets, "outlet", "家媒体"));
        let first = story.first.outlet.as_ref().filter(|_| story.documents > 1).map(|outlet| {
            match story.trend {
                Trend::New => self.say(format!("first in {outlet}"), format!("{outlet}首发")),
                _ => self
                    .say(format!("earliest of these in {outlet}"), format!("本期最早见于{outlet}")),
            }
        });
        let id = story.granule.as_ref().map(|topic| topic.id.to_string());
        let own = [
            Some(self.trend(Some(story.trend)).into()),
            Some(self.reports(story.documents)),
            before,
            outlets,
            first,
            id,
        ];
        own.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    pub(crate) fn left_out(self, stories: usize) -> String {
        self.say(
            format!("Lesser stories left out: {}", number(stories)),
            format!("另有 {} 个次要话题未列出", number(stories)),
        )
    }

    pub(crate) fn reports(self, count: usize) -> String {
        self.count(count, "report", "篇报道")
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
