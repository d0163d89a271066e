//! The forms by which a person corrects the tree. `desk.js` sends each as the request that it names,
//! with its fields as the request's.

use itertools::Itertools;
use maud::{Markup, html};

use super::Visit;
use crate::{
    document::{GranuleId, Id},
    error::Result,
    reports::{GetTree, GranuleView, Node, Summary},
    tree::Kind,
};

/// The granules that are offered before anything is typed, at each level.
const OFFERED: usize = 30;

impl Visit<'_> {
    pub(super) fn granule_corrections(&self, view: &GranuleView) -> Result<Markup> {
        let (ui, granule) = (&self.ui, &view.granule);
        let parent = view.ancestors.last().map_or(GranuleId::ROOT, |parent| parent.id);
        let nearby: Vec<_> = self
            .nearby(&view.ancestors)?
            .into_iter()
            .filter(|other| ![granule.id, parent].contains(&other.id))
            .collect();
        let holders = nearby.iter().filter(|other| {
            other.kind == Kind::Theme || granule.kind.is_event() && other.kind.is_topic()
        });
        let peers = nearby
            .iter()
            .filter(|other| (other.kind == Kind::Theme) == (granule.kind == Kind::Theme));
        let peers = peers.filter(|other| view.ancestors.iter().all(|above| above.id != other.id));
        let own = html! { input type="hidden" name="granule" value=(granule.id); };
        let name = ui.say("Name", "名称");
        Ok(html! {
            div.actions {
                (self.panel("rename", ui.say("Rename", "重命名"), html! {
                    (own)
                    input name="name" value=(granule.label) aria-label=(name) autocomplete="off";
                    p.note { (ui.say("An empty name brings the automatic label back.", "留空则恢复自动生成的标签。")) }
                }))
                (self.move_panel(Id::Granule(granule.id), holders))
                (self.panel("merge", ui.say("Merge", "合并"), html! { (own) (self.picker("with", peers)) }))
                form data-request="pin" {
                    (own)
                    input type="checkbox" name="pinned" checked[!granule.pinned] hidden;
                    button { (if granule.pinned { ui.say("Unpin", "取消固定") } else { ui.say("Pin", "固定") }) }
                }
                (self.undo())
            }
        })
    }

    pub(super) fn move_panel<'a>(
        &self,
        id: Id,
        offered: impl Iterator<Item = &'a Summary>,
    ) -> Markup {
        self.panel(
            "move",
            self.ui.say("Move", "移动"),
            html! { input type="hidden" name="id" value=(id); (self.picker("to", offered)) },
        )
    }

    pub(super) fn undo(&self) -> Markup {
        let hint = self.ui.say(
            "This takes back the latest correction, wherever in the tree it was made.",
            "撤销最近一次人工更正，无论它发生在哪里。",
        );
        self.panel("undo", self.ui.say("Undo", "撤销"), html! { p.note { (hint) } })
    }

    /// The root, the granules on a path, and their largest children: the nearest first.
    pub(super) fn nearby(&self, path: &[Summary]) -> Result<Vec<Summary>> {
        let mut granules = Vec::new();
        for id in path.iter().rev().map(|granule| granule.id).chain([GranuleId::ROOT]) {
            let Node { granule, children, .. } =
                self.store.ask(GetTree { id, depth: Some(1), limit: Some(OFFERED) })?;
            granules.extend(children.into_iter().map(|child| child.granule).chain([granule]));
        }
        Ok(granules)
    }

    fn panel(&self, request: &str, name: &str, fields: Markup) -> Markup {
        html! {
            details name="correction" {
                summary { (name) }
                form.panel data-request=(request) { (fields) p.fault role="alert" {} button.primary { (name) } }
            }
        }
    }

    /// A list of granules, which typing replaces with those of a search.
    fn picker<'a>(&self, field: &str, offered: impl Iterator<Item = &'a Summary>) -> Markup {
        let (ui, hint) = (&self.ui, self.ui.say("Find by words or by id", "按关键词或编号查找"));
        html! {
            input.finder type="search" placeholder=(hint) aria-label=(hint);
            select name=(field) size="8" required aria-label=(ui.say("Target", "目标")) {
                @for granule in offered.unique_by(|granule| granule.id) {
                    option value=(granule.id) { (granule.id) " " (ui.language.label(granule)) }
                }
            }
        }
    }
}
