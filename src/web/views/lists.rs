//! The pages of hot topics, of what is new, and of tracked subjects.

use maud::html;

use super::{View, Visit};
use crate::{
    document::GranuleId,
    error::Result,
    reports::{GetAlerts, GetDigest, GetHot, GetSubjects},
    web::wording::date,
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
        let (ui, of, limit) =
            (&self.ui, self.params.extent(self.params.branch()?)?, self.params.limit("n", STORIES));
        let reader = self.params.get("reader").unwrap_or_default().into();
        let digest = self.store.ask(GetDigest {
            since: of.since,
            until: of.until,
            granule: of.id,
            reader,
            limit,
            ..GetDigest::default()
        })?;
        let title = ui.say("What’s new", "最新动态");
        let body = html! {
            div.head { div { h1 { (title) } p.facts { span { (ui.language.covers(&digest)) } } } (self.period_form()) }
            @if digest.documents == 0 { p.empty { (ui.say("Nothing is new.", "没有新内容。")) } }
            (ui.brief(&digest))
            (self.show_more("n", digest.more > 0, limit))
        };
        Ok(View { title: title.into(), body })
    }

    pub fn subjects(&self) -> Result<View> {
        let (ui, limit) = (&self.ui, self.params.limit("n", HOT));
        let (subjects, alerts) =
            (self.store.ask(GetSubjects {})?, self.store.ask(GetAlerts::default())?);
        let (title, name, query) =
            (ui.say("Tracked", "关注"), ui.say("Name", "名称"), ui.say("Query", "检索式"));
        let body = html! {
            h1 { (title) }
            (ui.card(ui.say("Subjects", "关注对象"), html! {
                ul.rows {
                    @for subject in &subjects {
                        li {
                            span { a href=[ui.listing(&[("q", subject.query.clone())])] { (subject.name) } " " code { (subject.query) } }
                            form data-request="untrack" { input type="hidden" name="name" value=(subject.name); button { (ui.say("Remove", "移除")) } }
                        }
                    }
                }
                form.filters data-request="track" {
                    label { (name) input name="name" required; }
                    label { (query) input name="query" required; }
                    button.primary { (ui.say("Track", "添加")) }
                    p.fault role="alert" {}
                }
            }))
            (ui.card(ui.say("Alerts", "提醒"), html! {
                ul.rows #alerts {
                    @for alert in alerts.iter().rev().take(limit) {
                        li { span { mark { (alert.subject) } " " (ui.document_link(alert.document, &alert.headline)) } time { (date(alert.time)) } }
                    }
                }
                (self.show_more("n", alerts.len() > limit, limit))
            }))
        };
        Ok(View { title: title.into(), body })
    }
}
