//! The pieces from which pages and reports are made.

use itertools::Itertools;
use maud::{Markup, html};

use super::{Links, Ui, params::BRANCH};
use crate::{
    document::{DAY, DocId, Id, Time, link},
    reports::{Headline, Hot, HotTopic, Summary, Timeline, Trend, Volume},
    web::wording::{date, number},
};

/// Bars are as narrow as if there were this many, and as low as if the highest had this many
/// documents, so that a few reports do not become slabs.
const FEWEST_BARS: f32 = 14.0;
const LOWEST_PEAK: usize = 3;
const LINKED_IDS: usize = 5000;

impl Ui {
    /// What a period leaves out.
    pub fn undated(&self, documents: usize) -> Markup {
        let english = format!("{} with no date left out", self.language.documents(documents));
        let chinese = format!("另有 {documents} 篇没有日期，未计入");
        html! { @if documents > 0 { span.note { (self.say(english, chinese)) } } }
    }

    /// With its hour and its offset, if it has them.
    pub(super) fn time(&self, time: Option<Time>) -> Markup {
        let hour = time.filter(|time| time.clock_seconds() % DAY != 0).map(|time| time.to_string());
        let hour = hour.as_ref().and_then(|all| all.split_once('T')?.1.split_at_checked(8));
        html! { time { (date(time)) @if let Some((clock, offset)) = hour { " " span.hour { (clock[..5]) " " (offset) } } } }
    }

    pub fn card(&self, heading: &str, body: Markup) -> Markup {
        html! { section.card { h2 { (heading) } (body) } }
    }

    pub(super) fn granule_link(&self, granule: &Summary) -> Markup {
        html! { a href=[self.href(Id::Granule(granule.id))] { (self.language.label(granule)) } }
    }

    pub(super) fn document_link(&self, id: DocId, text: &str) -> Markup {
        html! { a href=[self.href(Id::Document(id))] { (text) } }
    }

    pub(super) fn badge(&self, trend: Option<Trend>) -> Markup {
        html! { span class={ "badge " (trend_class(trend)) } { (self.language.trend(trend)) } }
    }

    pub(super) fn reprints(&self, of: DocId, count: usize) -> Markup {
        let href = self.href(Id::Document(of)).map(|page| page + "#reprints");
        html! { @if count > 0 { " " small { a href=[href] { "+" (self.language.count(count, "reprint", "篇转载")) } } } }
    }

    /// An outlet, which leads to the document's own address.
    pub(super) fn outlet(&self, outlet: Option<&str>, url: Option<&str>) -> Markup {
        let name = outlet.or(link(url).map(|_| self.say("link", "原文")));
        html! { @if let Some(name) = name { " " a.outlet href=[link(url)] rel="noreferrer" { (name) } } }
    }

    pub(super) fn headlines(&self, headlines: &[Headline]) -> Markup {
        self.choosable(headlines, false)
    }

    /// A box by which a document joins the page's form for several.
    pub(super) fn checkbox(&self, id: DocId, headline: &str) -> Markup {
        html! { input type="checkbox" form="chosen" name="ids" value=(id) aria-label=(headline); " " }
    }

    pub(super) fn choosable(&self, headlines: &[Headline], boxes: bool) -> Markup {
        html! {
            ul.rows {
                @for line in headlines {
                    li { span { @if boxes { (self.checkbox(line.id, &line.headline)) } (self.document_link(line.id, &line.headline)) (self.outlet(line.outlet.as_deref(), line.url.as_deref())) (self.reprints(line.id, line.reprints)) } (self.time(line.time)) }
                }
            }
        }
    }

    /// Bars of documents over time. On the page, each leads to its days.
    pub fn chart(&self, Volume { days, bars }: &Volume) -> Markup {
        let (Some(first), Some(last), Some(peak)) =
            (bars.first(), bars.last(), bars.iter().max_by_key(|bar| bar.documents))
        else {
            return html! { p.empty { (self.say("No document here has a date.", "这里的文档都没有日期。")) } };
        };
        let unit = match days {
            1 => self.say("a day", "每天").into(),
            _ => self.say(format!("in {days} days"), format!("每 {days} 天")),
        };
        let most = number(peak.documents);
        let caption = self.say(format!("At most {most} {unit}"), format!("{unit}最多 {most} 篇"));
        let width = 0.8 * (bars.len() as f32 / FEWEST_BARS).min(1.0);
        html! {
            figure.chart {
                svg viewBox={ "0 0 " (bars.len()) " 100" } preserveAspectRatio="none" role="img" aria-label=(caption) {
                    @for (nth, bar) in bars.iter().enumerate().filter(|(_, bar)| bar.documents > 0) {
                        @let height = (100 * bar.documents / peak.documents.max(LOWEST_PEAK)).max(2);
                        @let period = match &self.links {
                            Links::Site(state) => Some(state.without(BRANCH).with("since", &bar.since).with("until", &bar.until).query()),
                            Links::File(_) => None,
                        };
                        // The form of the period does the same for a keyboard.
                        a href=[period] tabindex="-1" {
                            title { (bar.since) @if bar.until != bar.since { " – " (bar.until) } ": " (self.language.documents(bar.documents)) }
                            rect x=(nth as f32 + 0.5 - width / 2.0) y=(100 - height) width=(width) height=(height) {}
                        }
                    }
                }
                figcaption { span { (first.since) } span { (caption) } span { (last.until) } }
            }
        }
    }

    pub fn timeline(&self, timeline: &Timeline) -> Markup {
        html! {
            ol.timeline {
                @for moment in &timeline.moments {
                    li.event[moment.event.is_some()] {
                        (self.time(moment.headline.time))
                        div {
                            (self.document_link(moment.headline.id, &moment.headline.headline))
                            (self.outlet(moment.headline.outlet.as_deref(), moment.headline.url.as_deref()))
                            @if let Some(event) = &moment.event {
                                " " a.tally href=[self.href(Id::Granule(event.id))] { (self.language.reports(moment.documents)) }
                                @if moment.first.headline != moment.headline.headline {
                                    p.note {
                                        (self.say("First report, ", "首篇报道，")) (self.time(moment.first.time)) (self.say(": ", "："))
                                        (self.document_link(moment.first.id, &moment.first.headline))
                                    }
                                }
                            } @else {
                                (self.reprints(moment.headline.id, moment.documents - 1))
                            }
                        }
                    }
                }
            }
            @if timeline.more > 0 {
                @let more = number(timeline.more);
                p.note { (self.say(format!("Not shown: {more} lesser moments."), format!("另有 {more} 项次要动态未列出。"))) }
            }
        }
    }

    /// Where a hot topic's count leads. Where the ids would not fit an address, that is its granule.
    fn counted(&self, topic: &HotTopic) -> Option<String> {
        match topic.ids.len() {
            ..=LINKED_IDS => self.listing(&[("ids", topic.ids.iter().join(" "))]),
            _ => self.href(Id::Granule(topic.granule?)),
        }
    }

    pub fn hot_topics(&self, hot: &Hot) -> Markup {
        let most = hot.topics.iter().map(|topic| topic.documents).max();
        html! {
            p.note { (self.language.documents(hot.documents)) " · " (self.language.window(hot.window)) }
            @if hot.topics.is_empty() {
                p.empty { (self.say("No topic is hot in this period.", "这段时间没有热点话题。")) }
            }
            ol.hot {
                @for topic in &hot.topics {
                    li {
                        div {
                            h3 { (self.document_link(topic.document, &topic.headline)) }
                            p.words { (topic.words.join(" · ")) }
                            @let own = topic.labels.as_ref().map(|labels| self.say(&labels.en, &labels.zh));
                            @if let Some((id, label)) = topic.granule.zip(own.or(topic.label.as_ref())) {
                                p.place { a href=[self.href(Id::Granule(id))] { (label) } }
                            }
                        }
                        div.heat {
                            (self.badge(Some(topic.trend)))
                            a href=[self.counted(topic)] { (self.language.documents(topic.documents)) }
                            progress max=[most] value=(topic.documents) aria-hidden="true" {}
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn trend_class(trend: Option<Trend>) -> String {
    trend.map_or("quiet".into(), |trend| trend.to_string())
}
