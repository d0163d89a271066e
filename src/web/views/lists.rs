//! The pages of hot topics, and of what is tracked and muted.

use maud::{Markup, html};

use super::{
    View, Visit,
    params::{BRANCH, PERIOD, QUERY, SELECTION},
};
use crate::{
    document::Id,
    error::Result,
    reports::{Alert, AlertKind, Extent, GetAlerts, GetHot, GetMutes, GetSubjects, Track},
    search::Search,
};

const LISTED: usize = 15;

impl Visit<'_> {
    pub fn hot(&self) -> Result<View> {
        let Extent { id, since, until, query, among, .. } = self.params.view()?;
        let (top, reader, language) =
            (self.params.limit("n", LISTED), self.params.reader(), Some(self.ui.language));
        let hot = GetHot {
            granule: id,
            since,
            until,
            query,
            among,
            top,
            reader,
            language,
            ..GetHot::default()
        };
        let (hot, title) = (self.store.ask(hot)?, self.ui.say("Hot topics", "热点话题"));
        let body = html! {
            div.head { h1 { (title) } (self.period_form()) (self.undated()?) }
            section.card { (self.ui.hot_topics(&hot)) (self.show_more("n", hot.topics.len() == top, top)) }
        };
        Ok(View { title: title.into(), body })
    }

    pub fn subjects(&self) -> Result<View> {
        let (ui, limit) = (&self.ui, self.params.limit("n", LISTED));
        let (own, alerts) = (GetSubjects { reader: self.params.reader() }, self.alerts()?);
        let (subjects, mutes) = (self.store.ask(own.clone())?, self.store.ask(GetMutes(own))?);
        let title = ui.say("Tracked", "关注");
        let body = html! {
            div.head { h1 { (title) } (self.period_form()) }
            (ui.card(ui.say("Subjects", "关注对象"), self.saved(&subjects, "track", ui.say("Track", "添加"))))
            (ui.card(ui.say("Alerts", "提醒"), html! {
                ul.rows #alerts { @for alert in alerts.iter().rev().take(limit) { (self.alert(alert)) } }
                (self.show_more("n", alerts.len() > limit, limit))
            }))
            (ui.card(ui.say("Muted", "已屏蔽"), self.saved(&mutes, "mute", ui.say("Mute", "屏蔽"))))
        };
        Ok(View { title: title.into(), body })
    }

    /// Those whose documents are in view.
    fn alerts(&self) -> Result<Vec<Alert>> {
        let mut alerts = self.store.ask(GetAlerts { after: 0, reader: self.params.reader() })?;
        if self.params.has(&[PERIOD, BRANCH, QUERY, SELECTION].concat()) {
            let view = Search::from(self.params.view()?);
            let own = alerts.iter().map(|alert| alert.document);
            let ids =
                own.filter(|id| view.ids.as_ref().is_none_or(|ids| ids.contains(id))).collect();
            let hits = self.store.ask(Search {
                ids: Some(ids),
                limit: self.params.limit("n", LISTED) + 1,
                ..view
            })?;
            alerts.retain(|alert| hits.iter().any(|hit| hit.row.id == alert.document));
        }
        Ok(alerts)
    }

    fn alert(&self, alert: &Alert) -> Markup {
        let (ui, story) = (&self.ui, alert.granule.and_then(|id| Some((id, self.label(id).ok()?))));
        html! {
            li {
                div {
                    mark { (alert.subject) } " " (ui.document_link(alert.document, &alert.headline))
                    @if let Some((id, label)) = story {
                        p.place {
                            @if alert.kind == AlertKind::Development { (ui.say("A development in ", "新进展：")) }
                            a href=[ui.href(Id::Granule(id))] { (label) }
                        }
                    }
                }
                (ui.time(alert.time))
            }
        }
    }

    /// A reader's saved queries, with the form of the `request` that saves another.
    fn saved(&self, all: &[Track], request: &str, verb: &str) -> Markup {
        let ui = &self.ui;
        html! {
            ul.rows {
                @for saved in all {
                    li {
                        span { a href=[ui.listing(&[("q", saved.query.clone())])] { (saved.name) } " " code { (saved.query) } }
                        form data-request={ "un" (request) } {
                            input type="hidden" name="name" value=(saved.name);
                            input type="hidden" name="reader" value=(saved.reader);
                            button { (ui.say("Remove", "移除")) }
                        }
                    }
                }
            }
            form.filters data-request=(request) { (self.saved_query("")) button.primary { (verb) } p.fault role="alert" {} }
        }
    }

    /// The fields of a subject or a mute.
    pub(super) fn saved_query(&self, query: &str) -> Markup {
        let ui = &self.ui;
        html! {
            label { (ui.say("Name", "名称")) " " input name="name" required data-taken=(ui.say("That name is in use. Replace its query?", "该名称已存在，要替换它的检索式吗？")); }
            label { (ui.say("Query", "检索式")) " " input name="query" value=(query) required; }
            input type="hidden" name="reader" value=(self.params.reader());
        }
    }
}
