//! A document's page: its text, why it is where it is, and those like it.

use maud::{Markup, html};

use super::{View, Visit};
use crate::{
    document::{DocId, Id},
    error::{Error, Result},
    label,
    reports::{DocumentView, Fit, GetSimilar, Neighbour, Show, Shown, Why},
};

const SIMILAR: usize = 8;
const REPRINTS: usize = 40;
/// A browser stalls on much more than this.
const SHOWN_CHARS: usize = 200_000;

impl Visit<'_> {
    pub fn document(&self, id: DocId) -> Result<View> {
        let limit = self.params.limit("reprints", REPRINTS);
        let Shown::Document(view) = self.store.ask(Show { id: Id::Document(id), limit })? else {
            return Err(Error::NotFound(format!("there is no document {id}")));
        };
        let (ui, DocumentView { row, ancestors, reprints, reprinted, why }) = (&self.ui, &*view);
        let similar = self.store.ask(GetSimilar { id, limit: SIMILAR })?.documents;
        let text = row.text.as_deref().unwrap_or_default();
        let title = row.title.clone().unwrap_or_else(|| label::lead(text));
        let shown =
            &text[..text.char_indices().nth(SHOWN_CHARS).map_or(text.len(), |(end, _)| end)];
        let mut paragraphs =
            shown.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
        paragraphs
            .next_if(|first| Some(first.trim_start_matches(['#', ' '])) == row.title.as_deref());

        let body = html! {
            (self.trail(ancestors))
            div.head {
                div {
                    h1 { (title) }
                    p.facts {
                        span { (ui.say("Document ", "文档 ")) (id) }
                        (ui.time(row.time))
                        (ui.outlet(row.details.outlet.as_deref(), row.details.url.as_deref()))
                        @if let Some(author) = &row.details.author { span { (author) } }
                        @if let Some(original) = row.duplicate_of { span { (ui.say("Reprint of ", "转载自 ")) (ui.document_link(original, &original.to_string())) } }
                    }
                }
                div.actions {
                    (self.move_panel(Id::Document(id)))
                    @if row.duplicate_of.is_some() {
                        form data-request="unfold" {
                            input type="hidden" name="id" value=(id);
                            button { (ui.say("Not a reprint", "不是转载")) }
                        }
                    }
                }
            }
            div.columns {
                article.card {
                    @for paragraph in paragraphs { p { (paragraph) } }
                    @if shown.len() < text.len() { p.note { (ui.say("The text goes on. For all of it: ", "正文未完。查看全文：")) code { "granule show " (id) } } }
                    @for (name, value) in &row.details.fields { p.note { b { (name) } " " (value) } }
                    footer.note { (row.source.as_deref().unwrap_or_default()) @if let Some(key) = &row.key { " · " (key) } }
                }
                div {
                    (ui.card(ui.say("Why it is here", "归类依据"), self.why(why)))
                    (ui.card(ui.say("Similar documents", "相似文档"), self.similar(&similar)))
                    @if !reprints.is_empty() {
                        (ui.card(&ui.language.count(reprints.len(), "reprint", "篇转载"), html! {
                            div #reprints { (ui.headlines(reprinted)) (self.show_more("reprints", reprints.len() > limit, limit)) }
                        }))
                    }
                }
            }
        };
        Ok(View { title, body })
    }

    fn why(&self, why: &Why) -> Markup {
        let ui = &self.ui;
        let fit = |role: &str, fit: &Fit| {
            html! {
                div.fit {
                    p.note { (role) " · " (ui.say("similarity ", "相似度 ")) (format!("{:.2}", fit.similarity)) }
                    p { (ui.granule_link(&fit.granule)) }
                    p.chips { @for term in &fit.shared_terms { span { (term) } } }
                }
            }
        };
        html! {
            @if why.pinned { p.pinned { (ui.say("A person put it here.", "由人工移入。")) } }
            @if let Some(id) = why.follows { p.pinned { (ui.say("It followed a document that a person moved: ", "跟随人工移动的文档而来：")) (ui.document_link(id, &id.to_string())) } }
            @match &why.home {
                Some(home) => (fit(ui.say("Filed in", "所在位置"), home)),
                None if why.pinned => {},
                None => p.empty { (ui.say("No theme or story fits it yet.", "还没有合适的主题或话题。")) },
            }
            @if let Some(rival) = &why.runner_up { (fit(ui.say("Runner-up", "次优位置"), rival)) }
        }
    }

    fn similar(&self, neighbours: &[Neighbour]) -> Markup {
        let ui = &self.ui;
        html! {
            @if neighbours.is_empty() { p.empty { (ui.say("No document is like it.", "没有相似的文档。")) } }
            ul.rows {
                @for Neighbour { document, similarity, .. } in neighbours {
                    li { span { (ui.document_link(document.id, &document.headline)) (ui.reprints(document.id, document.reprints)) } small { (format!("{similarity:.2}")) } }
                }
            }
        }
    }
}
