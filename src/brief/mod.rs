//! A digest in words, fit to send. The command and the page lay out the same [`Brief`].

mod formats;

pub use formats::Format;
use itertools::Itertools;

use crate::{
    document::{DocId, GranuleId, Time, link},
    language::{Language, number},
    reports::{Digest, Followed, Headline, Mentions, Story, Trend},
};

/// All its text is plain, and on one line.
pub struct Brief {
    pub language: Language,
    pub title: String,
    /// How much it was made from.
    pub basis: String,
    /// The same with what the reader's mark or the period was. It is not for those whom it is sent to.
    pub covers: String,
    pub sections: Vec<Section>,
}

pub struct Section {
    pub heading: Option<String>,
    pub numbered: bool,
    pub items: Vec<Item>,
}

pub struct Item {
    pub headline: String,
    pub url: Option<String>,
    pub gist: Option<String>,
    /// Its outlet and date, and how widely it was reported.
    pub facts: String,
    pub document: DocId,
    pub story: Option<GranuleId>,
    /// Headlines that could stand in its place.
    pub others: Vec<Headline>,
}

fn one_line(text: &str) -> String {
    let is_gap = |c: char| c.is_whitespace() || crate::text::is_unsafe(c);
    text.split(is_gap).filter(|word| !word.is_empty()).join(" ")
}

impl Brief {
    /// Of each subject it shows up to so many `stories`, and by default a few.
    pub fn new(digest: &Digest, language: Language, stories: Option<usize>) -> Self {
        let (wording, stories) = (Wording { digest, language }, stories.unwrap_or(3));
        let matched = digest.subjects.iter().filter(|subject| subject.documents > 0);
        let mut sections = Vec::from_iter(matched.map(|it| wording.subject(it, stories)));
        let main = language.write("Main stories", "要闻", "要聞");
        let current = digest.topics.iter().filter(|story| story.documents > 0);
        sections.push(Section {
            heading: (!sections.is_empty()).then(|| main.into()),
            numbered: true,
            items: current.map(|story| wording.story(story)).collect(),
        });
        sections.push(Section {
            heading: Some(language.write("Other reports", "其他报道", "其他報導").into()),
            numbered: false,
            items: digest.others.iter().map(|line| wording.item(line, [])).collect(),
        });
        sections.retain(|section| !section.items.is_empty());
        let basis = wording.reports(digest.documents);
        let basis = language.write(
            format!("Chosen from {basis}"),
            format!("选自 {basis}"),
            format!("選自 {basis}"),
        );
        Self { language, title: wording.title(), basis, covers: wording.covers(), sections }
    }
}

struct Wording<'a> {
    digest: &'a Digest,
    language: Language,
}

impl Wording<'_> {
    fn title(&self) -> String {
        let Digest { title, first, last, mark, .. } = self.digest;
        let name = match title.trim() {
            "" => self.language.write("News brief", "新闻简报", "新聞簡報").into(),
            given => one_line(given),
        };
        let days = [first, last].map(|time| time.unwrap_or(mark.time).date());
        format!("{name} · {}", days.iter().dedup().join(" – "))
    }

    fn reports(&self, count: usize) -> String {
        self.language.count(count, "report", self.language.write("", "篇报道", "篇報導"))
    }

    fn covers(&self) -> String {
        let (language, digest) = (self.language, self.digest);
        let all =
            language.count(digest.documents, "document", language.write("", "篇文档", "篇文件"));
        match (digest.since, digest.until.map(Time::date)) {
            (Some(since), Some(until)) => {
                let since = since.date();
                language.write(
                    format!("{all} from {since} to {until}"),
                    format!("{all}，发表于 {since} 至 {until}"),
                    format!("{all}，發表於 {since} 至 {until}"),
                )
            }
            (Some(last), None) => {
                let last = format!("{:.16}", last.to_string()).replace('T', " ");
                language.write(
                    format!("{all} since the last digest, of {last}"),
                    format!("{all}，上次简报（{last}）之后入库"),
                    format!("{all}，上次簡報（{last}）之後入庫"),
                )
            }
            (None, _) => all + language.write(" in this first digest", "，首份简报", "，首份簡報"),
        }
    }

    fn item(&self, line: &Headline, more: impl IntoIterator<Item = Option<String>>) -> Item {
        let own = [line.outlet.clone(), line.time.map(|time| time.date().to_string())];
        Item {
            headline: one_line(&line.headline),
            url: link(line.url.as_deref()).map(String::from),
            gist: None,
            facts: one_line(&own.into_iter().chain(more).flatten().join(" · ")),
            document: line.id,
            story: None,
            others: Vec::new(),
        }
    }

    fn subject(
        &self,
        Followed { name, documents, stories, .. }: &Followed,
        most: usize,
    ) -> Section {
        let mention = |Mentions { granule, documents, matches, gist }: &Mentions| Item {
            gist: gist.as_deref().map(one_line),
            story: granule.as_ref().map(|story| story.id),
            others: matches[1..].iter().map(|other| other.document.clone()).collect(),
            ..self.item(&matches[0].document, [(*documents > 1).then(|| self.reports(*documents))])
        };
        let (name, reports) = (one_line(name), self.reports(*documents));
        let heading =
            self.language.say(format!("{name} ({reports})"), format!("{name}（{reports}）"));
        let items = stories.iter().take(most).map(mention).collect();
        Section { heading: Some(heading), numbered: false, items }
    }

    fn story(&self, story: &Story) -> Item {
        let (language, before) = (self.language, number(story.before));
        let trend = match story.trend {
            // In a first brief everything would be new.
            Trend::New if self.digest.compared > 0 => {
                Some(language.write("new", "新出现", "新出現").into())
            }
            Trend::Rising if story.before > 0 && story.before < story.documents => {
                Some(language.say(format!("up from {before}"), format!("此前 {before} 篇")))
            }
            _ => None,
        };
        let outlets = language.write("", "家媒体", "家媒體");
        let first = story.first_in.as_ref().map(|outlet| {
            language.write(
                format!("first in {outlet}"),
                format!("{outlet}首发"),
                format!("{outlet}首發"),
            )
        });
        let facts = [
            (story.outlets > 1).then(|| language.count(story.outlets, "outlet", outlets)),
            (story.documents > 1).then(|| self.reports(story.documents)),
            trend,
            first,
        ];
        Item {
            gist: story.gist.as_deref().map(one_line),
            story: story.granule.as_ref().map(|topic| topic.id),
            others: story.headlines[1..].to_vec(),
            ..self.item(&story.headlines[0], facts)
        }
    }
}
