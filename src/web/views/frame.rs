//! What is around every page, and the controls that several share.

use itertools::Itertools;
use maud::{DOCTYPE, Markup, html};

use super::{
    View, Visit,
    params::{BRANCH, LONGEST_LIST, PERIOD, QUERY, READER, SELECTION},
};
use crate::{
    document::{GranuleId, Id},
    error::Result,
    reports::{CountUndated, Summary},
};

pub const ICON: &str = include_str!("../assets/icon.svg");

impl Visit<'_> {
    pub fn frame(&self, path: &str, revision: &str, View { title, body }: View) -> Markup {
        let ui = &self.ui;
        let tabs = [
            ("./", ui.say("Map", "全景")),
            ("hot", ui.say("Hot", "热点")),
            ("digest", ui.say("What’s new", "最新动态")),
            ("subjects", ui.say("Tracked", "关注")),
        ];
        let (kept, branch) = (self.params.state(), self.params.branch().unwrap_or_default());
        let href = |tab: &str| match tab {
            "./" => ui.href(Id::Granule(branch)),
            _ => Some(format!("{tab}{}", kept.query())),
        };
        let current = if path.is_empty() || path.parse::<Id>().is_ok() { "./" } else { path };
        let search = ui.say("Search", "搜索");
        html! {
            (DOCTYPE)
            html lang=(ui.say("en", "zh-Hans")) {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " – granule" }
                    link rel="icon" href="icon.svg";
                    link rel="stylesheet" href="style.css";
                    script type="module" src="desk.js" {}
                }
                body {
                    a.skip href="#main" { (ui.say("Skip to the content", "跳到正文")) }
                    header.bar {
                        a.brand href="./" { img src="icon.svg" alt="" width="22" height="22"; "granule" }
                        nav {
                            @for (tab, name) in tabs { a href=[href(tab)] aria-current=[(tab == current).then_some("page")] { (name) } }
                            a href={ "report.html" (kept.query()) } download { (ui.say("Report", "导出报告")) }
                        }
                        @if path != "search" {
                            form role="search" action="search" {
                                input type="search" name="q" value=[kept.get("q")] placeholder=(search) aria-label=(search) aria-keyshortcuts="/";
                                kbd aria-hidden="true" { "/" }
                                (self.hidden(&["q", "in"]))
                                @if branch != GranuleId::ROOT { label.here { input type="checkbox" name="in" value=(branch) checked[current != "./"]; (ui.say("Only here", "仅限此处")) } }
                            }
                        }
                    }
                    p #offline role="status" hidden { (ui.say("granule is not answering, so this page may be out of date.", "granule 没有响应，本页内容可能已过时。")) }
                    p #paused role="status" hidden { (ui.say("There are changes. Updates are paused while you work.", "有新变化。您操作期间暂停自动更新。")) }
                    main #main tabindex="-1" data-revision=(revision) {
                        div.state { (self.state(path)) div.actions { (self.undo()) } }
                        (body)
                    }
                    div #toast role="status" hidden data-done=(ui.say("Saved.", "已保存。")) data-copied=(ui.say("Copied.", "已复制。")) data-undone=(ui.say("Undone.", "已撤销。")) data-unchanged=(ui.say("Nothing was left to undo.", "已没有可撤销的内容。")) {
                        span {}
                        a {}
                        form data-request="undo_entry" { input type="hidden" name="seq"; button { (ui.say("Undo", "撤销")) } }
                    }
                }
            }
        }
    }

    /// What the view is kept to, with a link that clears each part.
    fn state(&self, path: &str) -> Markup {
        let (ui, params) = (&self.ui, self.params.without(&["offset"]));
        let get = |name| params.get(name).unwrap_or_default();
        let branch = params.branch().and_then(|id| self.label(id)).unwrap_or(get("in").into());
        let parts = [
            (PERIOD, ui.say("Period", "时间"), format!("{} – {}", get("since"), get("until"))),
            (BRANCH, ui.say("In", "范围"), branch),
            (QUERY, ui.say("Query", "检索式"), get("q").into()),
            (SELECTION, ui.say("Selection", "所选"), self.selection()),
            (READER, ui.say("Reader", "读者"), get("reader").into()),
        ];
        let is_granule = path.parse::<GranuleId>().is_ok();
        let cleared = |names: &[&str]| match (is_granule, names == BRANCH) {
            (true, true) => format!("./{}", params.state().without(names).query()),
            (true, false) => format!("{path}{}", params.without(names).without(BRANCH).query()),
            (false, _) => format!("./{path}{}", params.without(names).query()),
        };
        html! {
            ul #state .chips aria-label=(ui.say("The view is kept to", "当前筛选")) {
                @for (names, name, value) in parts.iter().filter(|part| params.has(part.0)) {
                    li { small { (name) } " " (value) " " a href=(cleared(names)) aria-label={ (ui.say("Clear: ", "清除：")) (name) } { "✕" } }
                }
            }
        }
    }

    fn selection(&self) -> String {
        let (ui, params) = (&self.ui, &self.params);
        let parts = [
            params.get("ids").map(|ids| ui.language.documents(ids.split(' ').count())),
            params.get("outside").map(|_| ui.say("the others", "其他").into()),
            params.get("lacking").map(|names| {
                let names = names.split(',').map(|name| ui.language.field(name)).join(", ");
                ui.say(format!("no {names}"), format!("没有{names}"))
            }),
        ];
        parts.into_iter().flatten().join(" · ")
    }

    /// The fields by which a form keeps the state, but for those that it has itself.
    pub(super) fn hidden(&self, own: &[&str]) -> Markup {
        html! { @for (name, value) in &self.params.state().without(own).0 { input type="hidden" name=(name) value=(value); } }
    }

    /// The form of the period, if that cannot be, with why beside it.
    pub fn period_mistake(&self) -> Option<View> {
        let why = match self.params.period().map(|of| of.period()) {
            Ok(Ok(_)) => return None,
            Ok(Err(_)) => self.ui.say("The period starts after it ends.", "起始日期晚于结束日期。"),
            Err(_) => self.ui.say(
                "That is not a clear date. Write it like 2024-03-05.",
                "日期无法识别，请写成 2024-03-05 的形式。",
            ),
        };
        Some(View {
            title: why.into(),
            body: html! { div.head { (self.period_form()) p.fault role="alert" { (why) } } },
        })
    }

    pub fn apology(&self, message: &str) -> View {
        let title = self.ui.say("This cannot be shown", "无法显示");
        let body = html! { h1 { (title) } p.empty { (message) } p { a href="./" { (self.ui.language.everything()) } } };
        View { title: title.into(), body }
    }

    /// The way down from the root. The last step is where the `u` key leads.
    pub(super) fn trail(&self, ancestors: &[Summary]) -> Markup {
        let ui = &self.ui;
        html! {
            nav.trail aria-label=(ui.say("Breadcrumb", "当前位置")) {
                a href=[ui.href(Id::Granule(GranuleId::ROOT))] { (ui.language.everything()) }
                @for granule in ancestors { (ui.granule_link(granule)) }
            }
        }
    }

    pub(super) fn undated(&self) -> Result<Markup> {
        Ok(self.ui.undated(self.store.ask(CountUndated(self.params.view()?))?))
    }

    /// The fields of a form that chooses the period.
    pub(super) fn period_fields(&self) -> Markup {
        html! {
            label { (self.ui.say("From", "从")) input type="date" name="since" value=[self.params.get("since")]; }
            label { (self.ui.say("to", "至")) input type="date" name="until" value=[self.params.get("until")]; }
        }
    }

    pub(super) fn period_form(&self) -> Markup {
        html! {
            form.filters {
                (self.period_fields())
                (self.hidden(PERIOD))
                button { (self.ui.say("Apply", "应用")) }
            }
        }
    }

    /// A link to the same page with one list longer, if that was `cut` at `limit`.
    pub(super) fn show_more(&self, list: &str, cut: bool, limit: usize) -> Markup {
        html! {
            @if cut && limit < LONGEST_LIST {
                a.more data-list=(list) href=(self.params.with(list, limit * 4).query()) { (self.ui.say("Show more", "显示更多")) }
            } @else if cut {
                p.note { (self.ui.say("There are more. Choose a shorter period to see them.", "还有更多，请缩短时间范围查看。")) }
            }
        }
    }
}
