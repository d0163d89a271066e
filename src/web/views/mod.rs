//! The templates. maud escapes all that is put into one, so a document's text stays text.

mod brief;
mod corrections;
mod document;
mod frame;
mod granule;
mod lists;
mod params;
mod parts;
mod search;
mod treemap;

pub use frame::ICON;
use maud::Markup;
pub use params::Params;
use rustc_hash::FxHashSet;

use super::{Language, lease::Lease};
use crate::{
    document::{GranuleId, Id},
    error::Result,
    reports::GetTree,
};

/// What the page and the report both need in order to draw.
pub struct Ui {
    pub language: Language,
    pub links: Links,
}

/// Where ids lead.
pub enum Links {
    /// To their own pages, with this state of the view.
    Site(Params),
    /// To the report's sections, for those that have one.
    File(FxHashSet<GranuleId>),
}

impl Ui {
    pub fn say<T>(&self, english: T, chinese: T) -> T {
        self.language.say(english, chinese)
    }

    /// Where a count leads: the documents in view, reprints included, that these parameters admit.
    fn listing(&self, params: &[(&str, String)]) -> Option<String> {
        let Links::Site(state) = &self.links else { return None };
        let all = params.iter().fold(state.clone(), |all, (name, value)| all.with(name, value));
        Some(format!("search{}", all.with("reprints", "on").query()))
    }

    fn href(&self, id: Id) -> Option<String> {
        let elsewhere = |state: &Params| state.without(params::BRANCH).query();
        match (&self.links, id) {
            (Links::Site(state), Id::Document(id)) => Some(format!("{id}{}", state.query())),
            (Links::Site(state), Id::Granule(GranuleId::ROOT)) => {
                Some(format!("./{}", elsewhere(state)))
            }
            (Links::Site(state), Id::Granule(id)) => Some(format!("{id}{}", elsewhere(state))),
            (Links::File(sections), Id::Granule(id)) => {
                sections.contains(&id).then(|| format!("#{id}"))
            }
            (Links::File(_), Id::Document(_)) => None,
        }
    }
}

/// One request for a page.
pub struct Visit<'a> {
    store: &'a Lease,
    pub ui: Ui,
    params: Params,
}

impl<'a> Visit<'a> {
    /// On the page of a granule, that is the branch.
    pub fn new(store: &'a Lease, language: Language, path: &str, params: Params) -> Self {
        let params = match path.parse() {
            Ok(Id::Granule(id)) if id != GranuleId::ROOT => params.with("in", id),
            _ if path.is_empty() || path == "g0" => params.without(params::BRANCH),
            _ => params,
        };
        let params =
            if params.get("in") == Some("g0") { params.without(params::BRANCH) } else { params };
        Self { store, ui: Ui { language, links: Links::Site(params.state()) }, params }
    }

    /// In the reader's language.
    fn label(&self, id: GranuleId) -> Result<String> {
        let node = self.store.ask(GetTree { id, depth: Some(0), limit: Some(0) })?;
        Ok(self.ui.language.label(&node.granule).into())
    }
}

/// A page without its frame.
pub struct View {
    title: String,
    body: Markup,
}
