//! The pages of hot topics, of what is new, and of a search.

use itertools::Itertools;
use maud::{Markup, html};
use regex::{Regex, RegexBuilder};

use super::{View, Visit};
use crate::{
    document::{GranuleId, Id},
    error::{Error, Result},
    label,
    reports::{GetDigest, GetHot, GetTree, Story},
    search::{Hit, Search},
    web::wording::{date, number},
};

const HOT: usize = 15;
const STORIES: usize = 6;
const HITS: usize = 20;
/// The branches that the search form offers.
const BRANCHES: usize = 40;

impl Visit<'_> {
    pub fn hot(&self) -> Result<View> {
        let (of, top) = (self.params.extent(GranuleId::ROOT)?, self.params.limit(HOT));
        let hot = self.store.ask(GetHot {
            since: of.since,
            until: of.until,
            top,
            ..GetHot::default()
        })?;
        let title = self.ui.say("Hot topics", "热点话题");
        let body = html! {
            div.head { h1 { (title) } (self.period_form()) (self.undated(GranuleId::ROOT)?) }
            section.card { (self.ui.hot_topics(&hot)) (self.show_more(hot.topics.len() == top, top)) }
        };
        Ok(View { title: title.into(), body })
    }

    pub fn digest(&self) -> Result<View> {
        let (ui, since, limit) =
            (&self.ui, self.params.extent(GranuleId::ROOT)?.since, self.params.limit(STORIES));
        let digest = self.store.ask(GetDigest { since, limit })?;
        let (title, from) = (ui.say("What’s new", "最新动态"), date(digest.since));
        let covers = match (since, digest.since) {
            (Some(_), _) => {
                ui.say(format!("published since {from}"), format!("发表于 {from} 及以后"))
            }
            (None, Some(_)) => ui.say(
                format!("arrived since the digest of {from}"),
                format!("{from} 的简报之后入库"),
            ),
            (None, None) => ui
                .say(
                    "all unread, until “granule digest” is first run",
                    "尚未运行过 granule digest，全部未读",
                )
                .into(),
        };
        let body = html! {
            div.head {
                div { h1 { (title) } p.facts { span { (ui.language.documents(digest.documents)) } span { (covers) } } }
                form.filters {
                    label { (ui.say("Since", "起始日期")) input type="date" name="since" value=[self.params.get("since")]; }
                    button { (ui.say("Apply", "应用")) }
                }
            }
            @if digest.documents == 0 { p.empty { (ui.say("Nothing is new.", "没有新内容。")) } }
            div.grid {
                @for story in &digest.topics { (self.story(story)) }
                @if !digest.others.is_empty() { (ui.card(ui.say("In no topic yet", "尚未形成话题"), ui.headlines(&digest.others))) }
            }
            (self.show_more(digest.more > 0, limit))
        };
        Ok(View { title: title.into(), body })
    }

    fn story(&self, story: &Story) -> Markup {
        let ui = &self.ui;
        html! {
            section.card {
                h3 {
                    @match &story.granule {
                        Some(topic) => (ui.granule_link(topic)),
                        None => (ui.say("In no topic yet", "尚未形成话题")),
                    }
                }
                p.facts {
                    (ui.badge(Some(story.trend)))
                    span { @if story.before > 0 { (number(story.before)) " → " } (ui.language.documents(story.documents)) }
                    @for word in &story.watch_words { mark { (word) } }
                }
                (ui.headlines(&story.headlines))
            }
        }
    }

    pub fn search(&self) -> Result<View> {
        let (ui, query, limit) =
            (&self.ui, self.params.get("q").unwrap_or_default(), self.params.limit(HITS));
        let within =
            self.params.get("in").map(str::parse).transpose().map_err(Error::BadArgument)?;
        let (of, fold) = (
            self.params.extent(within.unwrap_or_default())?,
            self.params.get("reprints").is_none(),
        );
        let hits = self.store.ask(Search {
            query: query.into(),
            granule: of.id,
            since: of.since,
            until: of.until,
            limit,
            fold,
        })?;
        let tree = self.store.ask(GetTree {
            id: GranuleId::ROOT,
            depth: Some(1),
            limit: Some(BRANCHES),
        })?;
        let chosen = self.store.ask(GetTree { id: of.id, depth: Some(0), limit: Some(0) })?.granule;
        let branches = [&tree.granule, &chosen]
            .into_iter()
            .chain(tree.children.iter().map(|node| &node.granule));
        let words = RegexBuilder::new(&query.split_whitespace().map(regex::escape).join("|"))
            .case_insensitive(true)
            .build()
            .ok();
        let name = ui.say("Search", "搜索");
        let body = html! {
            form.search role="search" {
                input type="search" name="q" value=(query) placeholder=(name) aria-label=(name) autofocus[query.is_empty()];
                button.primary { (name) }
                div.filters {
                    label {
                        (ui.say("In", "范围"))
                        select name="in" {
                            @for granule in branches.unique_by(|granule| granule.id) {
                                option value=(granule.id) selected[granule.id == chosen.id] { (ui.language.label(granule)) }
                            }
                        }
                    }
                    (self.period_fields()) (self.undated(of.id)?)
                    label { input type="checkbox" name="reprints" checked[!fold]; (ui.say("List reprints", "列出转载")) }
                }
            }
            @if !hits.is_empty() {
                section.card { ol.hits { @for hit in &hits { (self.hit(hit, words.as_ref())) } } (self.show_more(hits.len() == limit, limit)) }
            } @else if !query.is_empty() {
                p.empty { (ui.say("No document matches.", "没有匹配的文档。")) }
            }
        };
        Ok(View { title: if query.is_empty() { name } else { query }.into(), body })
    }

    fn hit(
        &self,
        Hit { row, snippet, labels, reprints, .. }: &Hit,
        words: Option<&Regex>,
    ) -> Markup {
        let (ui, title) = (&self.ui, row.title.clone().unwrap_or_else(|| label::lead(snippet)));
        html! {
            li {
                h3 { a href=[ui.href(Id::Document(row.id))] { (marked(&title, words)) } (ui.reprints(*reprints)) }
                p { (marked(snippet, words)) }
                p.place {
                    @if row.time.is_some() { time { (date(row.time)) } }
                    @for (id, label) in row.path.iter().zip(labels) { a href=[ui.href(Id::Granule(*id))] { (label) } }
                }
            }
        }
    }
}

fn marked(text: &str, words: Option<&Regex>) -> Markup {
    let Some(words) = words else { return html! { (text) } };
    let mut found = words.find_iter(text);
    html! { @for between in words.split(text) { (between) @if let Some(word) = found.next() { mark { (word.as_str()) } } } }
}
