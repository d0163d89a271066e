//! The page of what is new: the brief as it would be sent, and the means to edit and send it.

use maud::{Markup, html};

use super::{View, Visit};
use crate::{
    brief::{Brief, Item},
    document::Id,
    error::Result,
    reports::{Digest, Extent, GetDigest, MarkRead},
    search,
};

/// The parameters that hold a person's edits.
const EDITS: &[&str] = &["without", "headline"];

impl Visit<'_> {
    pub fn brief(&self) -> Result<(Digest, Brief)> {
        let (params, language) = (&self.params, self.ui.language);
        let Extent { id, since, until, query, among, .. } = params.view()?;
        let limit = params.limit("n", GetDigest::default().limit);
        let digest = self.store.ask(GetDigest {
            since,
            until,
            granule: id,
            query,
            among,
            reader: params.reader(),
            limit,
            title: params.get("title").unwrap_or_default().into(),
            without: params.list("without")?.unwrap_or_default(),
            headlines: params.list("headline")?.unwrap_or_default(),
            language: Some(language),
        })?;
        let brief = Brief::new(&digest, language, params.get("n").map(|_| limit));
        Ok((digest, brief))
    }

    pub fn digest(&self) -> Result<View> {
        let (ui, params, (digest, brief)) = (&self.ui, &self.params, self.brief()?);
        let MarkRead { through, time, reader, scope } = &digest.mark;
        let body = html! {
            div.head {
                p.facts { span { (brief.covers) } }
                (self.period_form())
            }
            @if digest.documents == 0 {
                p.empty { (ui.say("Nothing is new.", "没有新内容。")) }
            } @else {
                div.head {
                    form.filters {
                        @for (name, value) in &params.without(&["title"]).0 { input type="hidden" name=(name) value=(value); }
                        label { (ui.say("Title", "标题")) input name="title" value=[params.get("title")]; }
                        button { (ui.say("Set", "设置")) }
                        @if params.has(EDITS) { a href={ "digest" (params.without(EDITS).query()) } { (ui.say("Take back the edits", "取消编辑")) } }
                    }
                    div.actions {
                        button #copy type="button" { (ui.say("Copy", "复制")) }
                        a.button href={ "brief.html" (params.query()) } download { (ui.say("Save as HTML", "存为 HTML")) }
                        a.button href={ "brief.md" (params.query()) } download { (ui.say("Save as Markdown", "存为 Markdown")) }
                        @if digest.until.is_none() {
                            form data-request="mark_read" {
                                @for (name, value) in [("through", &through.to_string()), ("time", &time.to_string()), ("reader", reader), ("scope", scope)] {
                                    input type="hidden" name=(name) value=(value);
                                }
                                button.primary { (ui.say("Mark as read", "标为已读")) }
                            }
                        }
                    }
                }
                article.card.brief lang=(ui.language.tag()) { (brief.html(|item| self.edits(item))) }
                (self.show_more("n", digest.more > 0, params.limit("n", GetDigest::default().limit)))
            }
        };
        Ok(View { title: brief.title, body })
    }

    fn edits(&self, item: &Item) -> Markup {
        let (ui, params, document) = (&self.ui, &self.params, Id::Document(item.document));
        let entry = item.story.map_or(document, Id::Granule);
        html! {
            div.actions {
                a href=[ui.href(document)] { (ui.say("Read", "阅读")) }
                @if item.story.is_some() { a href=[ui.href(entry)] { (ui.say("The story", "话题")) } }
                a.edit href=(params.with_also("without", ' ', entry).query()) { (ui.say("Leave out", "去掉")) }
                @if !item.others.is_empty() {
                    details name="correction" {
                        summary { (ui.say("Another headline", "换标题")) }
                        div.panel { @for other in &item.others { a.edit href=(params.with_also("headline", ' ', other.id).query()) { (other.headline) } } }
                    }
                }
                (self.panel("mute", ui.say("Mute", "屏蔽"), self.saved_query(&search::for_value("title", &item.headline))))
            }
        }
    }
}
