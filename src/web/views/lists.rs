//! The pages of hot topics and of what is new.

use maud::{Markup, html};

use super::{View, Visit};
use crate::{
    document::GranuleId,
    error::Result,
    reports::{GetDigest, GetHot, Story},
    web::wording::{date, number},
};

const HOT: usize = 15;
const STORIES: usize = 6;

impl Visit<'_> {
    pub fn hot(&self) -> Result<View> {
        let (of, top) = (self.params.extent(self.params.branch()?)?, self.params.limit("n", HOT));
        let hot = self.store.ask(GetHot {
            granule: of.id,
            since: of.since,
            until: of.until,
            top,
            ..GetHot::default()
        })?;
        let title = self.ui.say("Hot topics", "热点话题");
        let body = html! {
            div.head { h1 { (title) } (self.period_form()) (self.undated(GranuleId::ROOT)?) }
            section.card { (self.ui.hot_topics(&hot)) (self.show_more("n", hot.topics.len() == top, top)) }
        };
        Ok(View { title: title.into(), body })
    }

    pub fn digest(&self) -> Result<View> {
        let (ui, since, limit) =
            (&self.ui, self.params.extent(GranuleId::ROOT)?.since, self.params.limit("n", STORIES));
        let digest = self.store.ask(GetDigest { since, limit })?;
        let (title, from) = (ui.say("What’s new", "最新动态"), date(digest.since));
        let covers = match (since, digest.since) {
            (Some(_), _) => {
                ui.say(format!("published since {from}"), format!("发表于 {from} 及以后"))
            }
            (None, Some(_)) => ui.say(
                format!("arrived since the digest of {from}"),
                format!("{from} 的简报之后入库"),
            ),
            (None, None) => ui
                .say(
                    "all unread, until “granule digest” is first run",
                    "尚未运行过 granule digest，全部未读",
                )
                .into(),
        };
        let body = html! {
            div.head {
                div { h1 { (title) } p.facts { span { (ui.language.documents(digest.documents)) } span { (covers) } } }
                form.filters {
                    label { (ui.say("Since", "起始日期")) input type="date" name="since" value=[self.params.get("since")]; }
                    button { (ui.say("Apply", "应用")) }
                }
            }
            @if digest.documents == 0 { p.empty { (ui.say("Nothing is new.", "没有新内容。")) } }
            div.grid {
                @for story in &digest.topics { (self.story(story)) }
                @if !digest.others.is_empty() { (ui.card(ui.say("In no topic yet", "尚未形成话题"), ui.headlines(&digest.others))) }
            }
            (self.show_more("n", digest.more > 0, limit))
        };
        Ok(View { title: title.into(), body })
    }

    fn story(&self, story: &Story) -> Markup {
        let ui = &self.ui;
        html! {
            section.card {
                h3 {
                    @match &story.granule {
                        Some(topic) => (ui.granule_link(topic)),
                        None => (ui.say("In no topic yet", "尚未形成话题")),
                    }
                }
                p.facts {
                    (ui.badge(Some(story.trend)))
                    span { @if story.before > 0 { (number(story.before)) " → " } (ui.language.documents(story.documents)) }
                    @for word in &story.watch_words { mark { (word) } }
                }
                (ui.headlines(&story.headlines))
            }
        }
    }
}
