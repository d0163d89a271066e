//! A granule's page. The root's is the front page.

use itertools::Itertools;
use maud::{Markup, html};

use super::{
    View, Visit,
    params::{PERIOD, QUERY, SELECTION},
};
use crate::{
    document::{GranuleId, Id},
    error::Result,
    reports::{
        GetLatest, GetLog, GetMap, GetTimeline, GetVolume, GranuleView, Logged, Show, Shown,
        Summary, Tile, Volume,
    },
    search::{Count, CountBy, Facet, Search, Total},
    tree::Kind,
    web::wording::{date, number},
};

const LISTED: usize = 12;
/// The granules that one line of the history names.
const INVOLVED: usize = 6;

impl Visit<'_> {
    pub fn granule(&self, id: GranuleId) -> Result<View> {
        match self
            .store
            .ask(Show { id: Id::Granule(id), limit: self.params.limit("inside", LISTED) })?
        {
            Shown::Granule(view) if view.granule.size == 0 && id == GranuleId::ROOT => {
                Ok(self.welcome())
            }
            Shown::Granule(view) => self.live(&view),
            Shown::Retired { successors, .. } => Ok(self.retired(id, &successors)),
            Shown::Document(view) => self.document(view.row.id),
        }
    }

    fn live(&self, view: &GranuleView) -> Result<View> {
        let (ui, granule) = (&self.ui, &view.granule);
        let [moments, documents, changes, inside] =
            ["moments", "latest", "history", "inside"].map(|list| self.params.limit(list, LISTED));
        let (of, is_root) = (self.params.view()?, granule.id == GranuleId::ROOT);
        let (map, volume) =
            (self.store.ask(GetMap(of.clone()))?, self.store.ask(GetVolume(of.clone()))?);
        let timeline = self.store.ask(GetTimeline { of: of.clone(), limit: moments })?;
        let latest = self.store.ask(GetLatest { of: of.clone(), limit: documents })?;
        let search = Search { limit: usize::MAX, ..of.clone().into() };
        let total = self.store.ask(Count(search.clone()))?;
        let is_narrowed = self.params.has(&[PERIOD, QUERY, SELECTION].concat());
        let mut outlets = match granule.kind {
            Kind::Theme => Vec::new(),
            _ => self.store.ask(CountBy { search, by: "outlet".into() })?,
        };
        outlets.retain(|outlet| outlet.value.is_some());
        outlets.sort_by_key(|outlet| (outlet.first.is_none(), outlet.first));
        // Each has the size that it has on the map.
        let in_period = map
            .top
            .children
            .iter()
            .map(|tile| Summary { size: tile.documents as u32, ..tile.granule.clone() });
        let (children, more): (Vec<_>, _) = match is_narrowed {
            true => (in_period.take(inside).collect(), map.top.children.len() > inside),
            false => (view.children.clone(), view.more > 0),
        };
        let history = match is_root {
            true => Vec::new(),
            false => self.store.ask(GetLog {
                granule: Some(granule.id),
                limit: changes,
                ..GetLog::default()
            })?,
        };
        let corrections = if is_root {
            html! {}
        } else {
            self.granule_corrections(view)?
        };
        let chronicle = if granule.kind == Kind::Theme {
            ui.say("Main events", "主要事件")
        } else {
            ui.say("Timeline", "时间线")
        };
        let title = ui.language.label(granule);
        let body = html! {
            @if !is_root { (self.trail(&view.ancestors)) }
            div.head {
                div { h1 { (title) } (self.facts(&map.top, total, &volume)) }
                (self.period_form()) (self.undated()?)
            }
            @if !is_root {
                div.head {
                    p.chips { @for word in &view.keywords { a href={ "search" (self.params.state().with("q", word).query()) } { (word) } } }
                    (corrections)
                }
            }
            @if total.documents == 0 { (self.nothing_in_view()) }
            (ui.treemap(&map))
            div.columns hidden[total.documents == 0] {
                div {
                    (ui.card(ui.say("Volume", "报道量"), ui.chart(&volume)))
                    (ui.card(chronicle, html! { (ui.timeline(&timeline)) (self.show_more("moments", timeline.more > 0, moments)) }))
                    @if !history.is_empty() {
                        (ui.card(ui.say("History", "演变记录"), html! {
                            (self.history(granule.id, &history))
                            (self.show_more("history", history.len() == changes, changes))
                        }))
                    }
                }
                div {
                    (ui.card(ui.say("Latest documents", "最新文档"), html! {
                        (ui.choosable(&latest, true))
                        @if let Some(first) = latest.first() { (self.for_chosen(first.id)) }
                        (self.show_more("latest", latest.len() == documents, documents))
                    }))
                    @if !outlets.is_empty() { (ui.card(ui.say("Outlets, the earliest first", "报道媒体（按首发先后）"), self.outlets(&outlets))) }
                    @if !children.is_empty() {
                        (ui.card(ui.say("Inside", "下级"), html! { (self.granules(&children)) (self.show_more("inside", more, inside)) }))
                    }
                }
            }
        };
        Ok(View { title: title.into(), body })
    }

    fn facts(&self, Tile { granule, trend, .. }: &Tile, total: Total, volume: &Volume) -> Markup {
        let (ui, size, documents) = (&self.ui, granule.size as usize, &total.documents);
        let days = volume.bars.first().zip(volume.bars.last());
        let days =
            days.map(|(first, last)| [&first.since, &last.until].into_iter().dedup().join(" – "));
        html! {
            p.facts {
                @if granule.id != GranuleId::ROOT { (ui.badge(*trend)) span { (ui.language.kind(granule.kind)) " " (granule.id) } }
                span { a href=[ui.listing(&[])] { @if *documents < size { (number(*documents)) " / " } (ui.language.documents(size)) } }
                @if total.distinct < total.documents { span { (ui.language.count(total.documents - total.distinct, "reprint", "篇转载")) } }
                span { (days.unwrap_or_default()) }
                @if granule.pinned { span.pinned { (ui.say("Pinned", "已固定")) } }
            }
        }
    }

    fn outlets(&self, outlets: &[Facet]) -> Markup {
        html! {
            ul.rows {
                @for (outlet, name) in outlets.iter().filter_map(|outlet| Some((outlet, outlet.value.as_deref()?))) {
                    @let href = self.ui.listing(&[("q", self.query_with("outlet", name))]);
                    li { span { (name) " " a.tally href=[href] { (number(outlet.documents)) } } (self.ui.time(outlet.first)) }
                }
            }
        }
    }

    fn granules(&self, granules: &[Summary]) -> Markup {
        html! {
            ul.rows {
                @for granule in granules {
                    li { span { (self.ui.granule_link(granule)) } small { (self.ui.language.kind(granule.kind)) " · " (number(granule.size as usize)) } }
                }
            }
        }
    }

    fn history(&self, id: GranuleId, entries: &[Logged]) -> Markup {
        let ui = &self.ui;
        html! {
            ul.rows {
                @for entry in entries.iter().rev() {
                    @let granules = entry.granule.iter().chain(&entry.others).filter(|other| **other != id).map(|other| Id::Granule(*other));
                    @let involved: Vec<_> = granules.chain(entry.documents.iter().map(|id| Id::Document(*id))).collect();
                    li {
                        span title=(entry.reason) {
                            b { (ui.language.op(&entry.op)) }
                            @for other in involved.iter().take(INVOLVED) { " " a.tally href=[ui.href(*other)] { (other) } }
                            @if involved.len() > INVOLVED { " …" }
                            // The log gives its reasons in English only.
                            @if ui.say(true, false) { " " small { (entry.reason) } }
                        }
                        time title=(entry.time) { (date(Some(entry.time))) }
                    }
                }
            }
        }
    }

    pub(super) fn nothing_in_view(&self) -> Markup {
        let why = match self.params.has(&[QUERY, SELECTION].concat()) {
            true => self.ui.say("No document matches.", "没有匹配的文档。"),
            false => self.ui.say("No document here is of this period.", "这段时间没有文档。"),
        };
        html! { p.empty { (why) } }
    }

    fn retired(&self, id: GranuleId, successors: &[Summary]) -> View {
        let ui = &self.ui;
        let title = ui.say(format!("{id} is retired"), format!("{id} 已不存在"));
        let body = html! {
            (self.trail(&[]))
            h1 { (title) }
            @if successors.is_empty() {
                p.empty { (ui.say("Its documents were removed.", "其中的文档已被移除。")) }
            } @else {
                (ui.card(ui.say("Its place was taken by", "它已并入或拆分为"), self.granules(successors)))
            }
        };
        View { title, body }
    }

    fn welcome(&self) -> View {
        let title = self.ui.say("No documents yet", "还没有文档");
        let hint = self.ui.say(
            "Drop files into a watched folder, and they will appear here.",
            "把文件放进被监视的文件夹，它们就会出现在这里。",
        );
        View { title: title.into(), body: html! { h1 { (title) } p.empty { (hint) } } }
    }
}
