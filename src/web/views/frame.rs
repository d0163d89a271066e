//! What is around every page, and the controls that several share.

use maud::{DOCTYPE, Markup, html};

use super::{LONGEST_LIST, View, Visit};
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
        // The period and the branch go with the reader from tab to tab.
        let branch =
            path.parse().ok().or(self.params.branch().ok()).filter(|id| *id != GranuleId::ROOT);
        let kept =
            self.params.period().with("in", branch.map(|id| id.to_string()).unwrap_or_default());
        let href = |tab: &str| match tab {
            "./" => ui.href(Id::Granule(branch.unwrap_or_default())),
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
                                input type="search" name="q" placeholder=(search) aria-label=(search) aria-keyshortcuts="/";
                                kbd aria-hidden="true" { "/" }
                                @for (name, value) in &self.params.period().0 { input type="hidden" name=(name) value=(value); }
                                @if let Some(id) = branch { label.here { input type="checkbox" name="in" value=(id); (ui.say("Only here", "仅限此处")) } }
                            }
                        }
                    }
                    p #offline role="status" hidden { (ui.say("granule is not answering, so this page may be out of date.", "granule 没有响应，本页内容可能已过时。")) }
                    p #paused role="status" hidden { (ui.say("There are changes. Updates are paused while you work.", "有新变化。您操作期间暂停自动更新。")) }
                    main #main tabindex="-1" data-revision=(revision) { (body) }
                    div #toast role="status" hidden data-done=(ui.say("Saved.", "已保存。")) data-undone=(ui.say("Undone.", "已撤销。")) data-unchanged=(ui.say("Nothing was left to undo.", "已没有可撤销的内容。")) {
                        span {}
                        form data-request="undo_entry" { input type="hidden" name="seq"; button { (ui.say("Undo", "撤销")) } }
                    }
                }
            }
        }
    }

    /// The form of the period, if that cannot be, with why beside it.
    pub fn period_mistake(&self) -> Option<View> {
        let why = match self.params.extent(GranuleId::ROOT).map(|of| of.period()) {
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

    pub(super) fn undated(&self, branch: GranuleId) -> Result<Markup> {
        Ok(self.ui.undated(self.store.ask(CountUndated(self.params.extent(branch)?))?))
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
                @for name in ["in", "q"] { @if let Some(value) = self.params.get(name) { input type="hidden" name=(name) value=(value); } }
                button { (self.ui.say("Apply", "应用")) }
                @if !self.params.period().0.is_empty() { a href="?" { (self.ui.say("Clear", "清除")) } }
            }
        }
    }

    /// A link to the same page with one list longer, if that was `cut` at `limit`.
    pub(super) fn show_more(&self, list: &str, cut: bool, limit: usize) -> Markup {
        html! {
            @if cut && limit < LONGEST_LIST {
                a.more data-list=(list) href=(self.params.clone().with(list, limit * 4).query()) { (self.ui.say("Show more", "显示更多")) }
            } @else if cut {
                p.note { (self.ui.say("There are more. Choose a shorter period to see them.", "还有更多，请缩短时间范围查看。")) }
            }
        }
    }
}
