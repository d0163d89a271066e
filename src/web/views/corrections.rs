//! The forms by which a person corrects the tree. `desk.js` sends each as the request that it names,
//! with its fields as the request's.

use maud::{Markup, html};

use super::Visit;
use crate::{
    corrections::UndoEntry,
    document::{DocId, Id},
    error::Result,
    reports::GranuleView,
};

impl Visit<'_> {
    pub(super) fn granule_corrections(&self, view: &GranuleView) -> Result<Markup> {
        let (ui, granule) = (&self.ui, &view.granule);
        let own = html! { input type="hidden" name="granule" value=(granule.id); };
        let name = ui.say("Name", "名称");
        Ok(html! {
            div.actions {
                (self.panel("rename", ui.say("Rename", "重命名"), html! {
                    (own)
                    input name="name" value=(granule.label) aria-label=(name) autocomplete="off";
                    p.note { (ui.say("An empty name brings the automatic label back.", "留空则恢复自动生成的标签。")) }
                }))
                (self.move_panel(Id::Granule(granule.id)))
                (self.panel("merge", ui.say("Merge", "合并"), html! { (own) (self.picker("with", Id::Granule(granule.id))) }))
                @if granule.kind.is_topic() {
                    form data-request="split" { (own) button { (ui.say("Split", "拆分")) } }
                }
                form data-request="pin" {
                    (own)
                    input type="checkbox" name="pinned" checked[!granule.pinned] hidden;
                    button { (if granule.pinned { ui.say("Unpin", "取消固定") } else { ui.say("Pin", "固定") }) }
                }
            }
        })
    }

    pub(super) fn move_panel(&self, id: Id) -> Markup {
        self.panel(
            "move",
            self.ui.say("Move", "移动"),
            html! { input type="hidden" name="id" value=(id); (self.picker("to", id)) },
        )
    }

    /// What can be done with the documents that are ticked. Targets are offered from near one of the list.
    pub(super) fn for_chosen(&self, near: DocId) -> Markup {
        let ui = &self.ui;
        let name = html! { input name="name" required aria-label=(ui.say("Name", "名称")) autocomplete="off"; };
        html! {
            form #chosen {}
            div.actions.chosen {
                label { input #tick-all type="checkbox"; " " (ui.say("Tick all", "全选")) }
                small #ticked role="status" data-unit=(ui.say("ticked", "篇已选")) {}
                (self.panel("move_all", ui.say("Move the ticked", "移动所选"), self.picker("to", Id::Document(near))))
                (self.panel("new", ui.say("Make a story", "建为话题"), name.clone()))
                (self.panel("new_theme", ui.say("Make a theme", "建为主题"), html! {
                    (name)
                    p.note { (ui.say("Documents that it would gather: ", "将收入的文档数：")) b.gathered {} }
                    ul.rows.gathering {}
                }))
            }
        }
    }

    /// It names the correction that it takes back, whatever another tab does meanwhile.
    pub(super) fn undo(&self) -> Markup {
        let ui = &self.ui;
        let Ok(last) = self.store.ask(UndoEntry { seq: None, dry_run: true }) else {
            return html! {};
        };
        self.panel(
            "undo_entry",
            ui.say("Undo", "撤销"),
            html! {
                input type="hidden" name="seq" value=(last.seq);
                p.note {
                    (ui.say("This takes back: ", "将撤销：")) (ui.language.op(&last.op))
                    @if let Some(other) = last.other { " " (other) " →" }
                    @if let Some(granule) = &last.granule { " " (ui.language.label(granule)) }
                }
            },
        )
    }

    pub(super) fn panel(&self, request: &str, name: &str, fields: Markup) -> Markup {
        html! {
            details name="correction" {
                summary { (name) }
                form.panel data-request=(request) { (fields) p.fault role="alert" {} button.primary { (name) } }
            }
        }
    }

    /// A list of the granules that are allowed, which `desk.js` fills as a person types.
    fn picker(&self, field: &str, id: Id) -> Markup {
        let (ui, hint) =
            (&self.ui, self.ui.say("Find by name, words or id", "按名称、关键词或编号查找"));
        let kinds = ui.say("theme topic event", "主题 话题 事件");
        html! {
            input.finder type="search" placeholder=(hint) aria-label=(hint) data-id=(id) data-kinds=(kinds);
            select name=(field) size="8" required aria-label=(ui.say("Target", "目标")) {}
        }
    }
}
