//! The page of a search, which is also where every count leads.

use std::ops::Range;

use itertools::Itertools;
use maud::{Markup, html};

use super::{Params, View, Visit};
use crate::{
    document::{GranuleId, Id},
    error::{ErrorKind, Result},
    label,
    reports::GetTree,
    search::{self, CountBy, Facet, GetFields, Hit, Search, SearchWithTotal, Sort, Total},
    web::wording::number,
};

const HITS: usize = 20;
/// The branches that the form offers, and the values of a facet.
const BRANCHES: usize = 40;
const VALUES: usize = 12;

impl Params {
    fn search(&self) -> Result<Search> {
        Ok(Search {
            sort: self
                .get("sort")
                .and_then(|sort| clap::ValueEnum::from_str(sort, true).ok())
                .unwrap_or_default(),
            offset: self.get("offset").and_then(|offset| offset.parse().ok()).unwrap_or(0),
            limit: HITS,
            fold: self.get("reprints").is_none(),
            meaning: self.get("meaning").is_some(),
            ..self.view()?.into()
        })
    }
}

impl Visit<'_> {
    pub fn search(&self) -> Result<View> {
        let (ui, search) = (&self.ui, self.params.search()?);
        let (results, mistake) = match self.results(&search) {
            Err(error) if error.kind() == ErrorKind::BadArgument => {
                (html! {}, Some(error.to_string()))
            }
            results => (results?, None),
        };
        let tree = self.store.ask(GetTree {
            id: GranuleId::ROOT,
            depth: Some(1),
            limit: Some(BRANCHES),
        })?;
        let chosen =
            self.store.ask(GetTree { id: search.granule, depth: Some(0), limit: Some(0) })?.granule;
        let branches = [&tree.granule, &chosen]
            .into_iter()
            .chain(tree.children.iter().map(|node| &node.granule));
        let sorts = [
            (Sort::Relevance, "relevance", ui.say("Best match", "相关度")),
            (Sort::Newest, "newest", ui.say("Newest", "最新")),
            (Sort::Oldest, "oldest", ui.say("Oldest", "最早")),
        ];
        let name = ui.say("Search", "搜索");
        let body = html! {
            form.search role="search" {
                input type="search" name="q" value=(search.query) placeholder=(name) aria-label=(name) autofocus[self.params.0.is_empty()];
                button.primary { (name) }
                @if let Some(mistake) = mistake { pre.fault role="alert" { (ui.say("", "检索式有误：")) (mistake) } }
                div.filters {
                    label {
                        (ui.say("In", "范围"))
                        select name="in" {
                            @for granule in branches.unique_by(|granule| granule.id) {
                                option value=(granule.id) selected[granule.id == chosen.id] { (ui.language.label(granule)) }
                            }
                        }
                    }
                    (self.period_fields()) (self.undated().unwrap_or_default()) (self.hidden(&["q", "in", "since", "until"]))
                    label {
                        (ui.say("Order", "排序"))
                        select name="sort" { @for (sort, value, name) in sorts { option value=(value) selected[sort == search.sort] { (name) } } }
                    }
                    label { input type="checkbox" name="meaning" checked[search.meaning]; (ui.say("Synonyms and translations", "含同义词和译词")) }
                    label { input type="checkbox" name="reprints" checked[!search.fold]; (ui.say("List reprints", "列出转载")) }
                }
            }
            (results)
        };
        Ok(View { title: if search.query.is_empty() { name } else { &search.query }.into(), body })
    }

    fn results(&self, search: &Search) -> Result<Markup> {
        let (ui, (hits, Total { documents, distinct })) =
            (&self.ui, self.store.ask(SearchWithTotal(search.clone()))?);
        if documents == 0 {
            return Ok(self.nothing_in_view());
        }
        let all = if search.fold { distinct } else { documents };
        let (start, end) = (search.offset, search.offset.saturating_add(hits.len()));
        let page = |offset: usize| self.params.with("offset", offset).query();
        Ok(html! {
            p.facts #total {
                span { (ui.language.documents(documents)) }
                @if distinct < documents { span { (ui.language.count(documents - distinct, "reprint", "篇转载")) } }
            }
            div.columns {
                section.card {
                    ol.hits { @for hit in &hits { (self.hit(hit)?) } }
                    @if let Some(first) = hits.first() { (self.for_chosen(first.row.id)) }
                    nav.pages {
                        @if start > 0 { a href=(page(start.saturating_sub(HITS))) rel="prev" { (ui.say("Previous", "上一页")) } }
                        @if start < end { span { (number(start + 1)) "–" (number(end)) " / " (number(all)) } }
                        @if end < all { a href=(page(end)) rel="next" { (ui.say("Next", "下一页")) } }
                    }
                }
                div { (self.facets(search)?) }
            }
        })
    }

    fn facets(&self, search: &Search) -> Result<Markup> {
        let (ui, by) = (&self.ui, self.params.get("by").unwrap_or("month"));
        let limit = self.params.limit(
            "values",
            if ["day", "week", "month"].contains(&by) { 5 * VALUES } else { VALUES },
        );
        let facets = self.store.ask(CountBy {
            search: Search { limit: limit + 1, ..search.clone() },
            by: by.into(),
        })?;
        let fields = self
            .store
            .ask(GetFields {})?
            .into_iter()
            .filter(|name| name != "title" && name != "url");
        let choices = ["month", "week", "day", "theme", "topic"]
            .map(String::from)
            .into_iter()
            .chain(fields)
            .unique();
        Ok(ui.card(ui.say("Count by", "分组统计"), html! {
            p.chips {
                @for name in choices {
                    a href=(self.params.with("by", &name).query()) aria-current=[(name == by).then_some("true")] { (ui.language.field(&name)) }
                }
            }
            ul.rows #facets {
                @for facet in facets.iter().take(limit) {
                    @let granule = facet.label.as_ref().and(facet.value.as_ref()).and_then(|id| id.parse().ok());
                    @let label = granule.map(|id| self.label(id)).transpose()?;
                    @let name = label.as_deref().or(facet.value.as_deref()).unwrap_or(ui.say("(none)", "（无）"));
                    li { span { a href=[self.narrowed(search, by, facet)] { (name) } } small { (number(facet.documents)) } }
                }
            }
            (self.show_more("values", facets.len() > limit, limit))
        }))
    }

    /// This search, kept to the documents that a facet counts.
    fn narrowed(&self, search: &Search, by: &str, facet: &Facet) -> Option<String> {
        let params = self.params.with("offset", "");
        let Some(value) = facet.value.as_deref() else {
            return Some(params.with_also("lacking", ',', by).query());
        };
        let days = |first: jiff::civil::Date, last: jiff::civil::Date| {
            let since = search
                .since
                .filter(|since| since.date() >= first)
                .map_or(first.to_string(), |since| since.to_string());
            let until = search
                .until
                .filter(|until| until.date() <= last)
                .map_or(last.to_string(), |until| until.to_string());
            params.with("since", since).with("until", until)
        };
        let first = format!("{value:.10}{}", if by == "month" { "-01" } else { "" })
            .parse::<jiff::civil::Date>()
            .ok();
        let narrowed = match by {
            "theme" | "topic" if search.granule != GranuleId::ROOT && by == "theme" => params,
            "theme" | "topic" => params.with("in", value),
            "day" => days(first?, first?),
            "week" => days(first?, first?.saturating_add(jiff::Span::new().days(6))),
            "month" => days(first?, first?.last_of_month()),
            _ => params.with("q", self.query_with(by, value)),
        };
        Some(narrowed.query())
    }

    /// The query of the view, kept to one value of a field.
    pub(super) fn query_with(&self, field: &str, value: &str) -> String {
        let own = search::for_value(field, value);
        self.params.get("q").map_or(own.clone(), |query| format!("({query}) {own}"))
    }

    fn hit(
        &self,
        Hit { row, snippet, reprints, title_marks, snippet_marks, .. }: &Hit,
    ) -> Result<Markup> {
        let (ui, title) = (&self.ui, row.title.clone().unwrap_or_else(|| label::lead(snippet)));
        Ok(html! {
            li {
                h3 { (ui.checkbox(row.id, &title)) a href=[ui.href(Id::Document(row.id))] { (marked(&title, title_marks)) } (ui.reprints(row.id, *reprints)) }
                p { (marked(snippet, snippet_marks)) }
                p.place {
                    @if row.time.is_some() { (ui.time(row.time)) }
                    (ui.outlet(row.details.outlet.as_deref(), row.details.url.as_deref()))
                    @for id in &row.path { a href=[ui.href(Id::Granule(*id))] { (self.label(*id)?) } }
                }
            }
        })
    }
}

fn marked(text: &str, marks: &[Range<usize>]) -> Markup {
    let starts = [0].into_iter().chain(marks.iter().map(|mark| mark.end));
    html! {
        @for (nth, start) in starts.enumerate() {
            @match marks.get(nth) {
                Some(at) => { (text[start..at.start]) mark { (text[at.clone()]) } }
                None => (text[start..]),
            }
        }
    }
}
