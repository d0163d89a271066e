//! A report in one file, which needs no server, no script and no network.

use std::cmp::Reverse;

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{
    Language, STYLE,
    lease::Lease,
    views::{Links, Ui},
    wording,
};
use crate::{
    daemon::Connection,
    document::GranuleId,
    error::Result,
    reports::{CountUndated, Extent, GetHot, GetMap, GetTimeline, GetVolume, Tile},
    request::Ask,
    tree::Kind,
};

/// The themes that can be zoomed into, the stories that get a timeline, and the events in each.
const ZOOMS: usize = 30;
const STORIES: usize = 16;
const MOMENTS: usize = 12;

/// The treemap, hot topics and timelines of a branch and a period, as self-contained HTML.
pub fn report(store: &impl Asker, of: Extent, language: Language) -> Result<String> {
    let (map, at) = (store.ask(GetMap(of.clone()))?, |id| Extent { id, ..of.clone() });
    let top = &map.top;
    let hot = store.ask(GetHot {
        since: of.since,
        until: of.until,
        granule: top.granule.id,
        query: of.query.clone(),
        among: of.among.clone(),
        language: Some(language),
        ..GetHot::default()
    })?;
    let themes = top
        .children
        .iter()
        .filter(|tile| tile.granule.kind == Kind::Theme && !tile.children.is_empty());
    let zooms: Vec<_> =
        themes.take(ZOOMS).map(|theme| store.ask(GetMap(at(theme.granule.id)))).try_collect()?;

    let mut topics: Vec<_> = zooms.iter().chain([&map]).flat_map(|map| topics(&map.top)).collect();
    topics.sort_by_key(|tile| Reverse(tile.documents));
    let hottest = hot.topics.iter().filter_map(|topic| topic.granule).take(STORIES / 2);
    let mut stories = Vec::new();
    for id in hottest.chain(topics.iter().map(|tile| tile.granule.id)).unique() {
        let timeline = store.ask(GetTimeline { of: at(id), limit: MOMENTS })?;
        if timeline.granule.kind != Kind::Theme {
            stories.push((timeline, store.ask(GetVolume(at(id)))?));
        }
        if stories.len() == STORIES {
            break;
        }
    }

    let anchors = zooms
        .iter()
        .map(|map| map.top.granule.id)
        .chain(stories.iter().map(|(timeline, _)| timeline.granule.id));
    let ui = Ui { language, links: Links::File(anchors.collect()) };
    let (title, volume) = (language.label(&top.granule), store.ask(GetVolume(of.clone()))?);
    let main_events = store.ask(GetTimeline { of: of.clone(), limit: MOMENTS })?;
    let period = {
        let end = |given: bool, time, own| if given { Some(time) } else { own };
        wording::span(
            end(of.since.is_some(), map.window.since, top.granule.first),
            end(of.until.is_some(), map.window.until, top.granule.last),
        )
    };
    let body = html! {
        h1 { (title) }
        p.facts { span { (language.documents(top.documents)) } span { (period) } @if !of.query.is_empty() { code { (of.query) } } @if !of.among.is_all() { span { (ui.say("A selection", "部分文档")) } } (ui.undated(store.ask(CountUndated(of.clone()))?)) }
        div.zooms {
            @for zoom in &zooms {
                div.zoom id=(zoom.top.granule.id) {
                    nav.trail { a href="#" { (title) } span { (language.label(&zoom.top.granule)) } }
                    (ui.treemap(zoom))
                }
            }
            div.whole { (ui.treemap(&map)) }
        }
        (ui.card(ui.say("Volume", "报道量"), ui.chart(&volume)))
        (ui.card(ui.say("Hot topics", "热点话题"), ui.hot_topics(&hot)))
        @if top.granule.kind == Kind::Theme {
            (ui.card(ui.say("Main events", "主要事件"), ui.timeline(&main_events)))
        }
        div.stories {
            @for (timeline, volume) in &stories {
                div id=(timeline.granule.id) {
                    (ui.card(language.label(&timeline.granule), html! { (ui.chart(volume)) (ui.timeline(timeline)) }))
                }
            }
        }
    };
    Ok(file(&format!("{title} {period}"), language, body))
}

fn file(title: &str, language: Language, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang=(language.say("en", "zh-Hans")) {
            head {
                meta charset="utf-8";
                meta name="generator" content="granule";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { main.report { (body) } }
        }
    };
    page.into_string()
}

/// A command's connection, or the page's lease of one.
pub trait Asker {
    fn ask<R: Ask>(&self, request: R) -> Result<R::Answer>;
}

impl Asker for Connection {
    fn ask<R: Ask>(&self, request: R) -> Result<R::Answer> {
        self.ask(request)
    }
}

impl Asker for Lease {
    fn ask<R: Ask>(&self, request: R) -> Result<R::Answer> {
        self.ask(request)
    }
}

/// The highest tiles that are not themes.
fn topics(tile: &Tile) -> Vec<&Tile> {
    match tile.granule.kind == Kind::Theme || tile.granule.id == GranuleId::ROOT {
        true => tile.children.iter().flat_map(topics).collect(),
        false => vec![tile],
    }
}
