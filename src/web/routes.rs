//! From a URL to a reply.

use hyper::{Method, http::request::Parts};

use super::{
    Language, STYLE, api, guard,
    lease::Lease,
    views::{self, Params, Visit},
};
use crate::{
    brief::Format,
    document::{GranuleId, Id},
    error::Result,
};

pub struct Reply {
    pub status: u16,
    pub media: &'static str,
    pub body: String,
}

impl Reply {
    pub fn text(status: u16, text: &str) -> Self {
        Self { status, media: "text/plain; charset=utf-8", body: format!("{text}\n") }
    }

    /// A file to save. The page's policy would not let it have its style.
    fn download(body: Result<String>) -> Self {
        match body {
            Ok(body) => Self { status: 200, media: "application/octet-stream", body },
            Err(error) => Self::text(api::status(&error), &error.to_string()),
        }
    }

    fn asset(media: &'static str, body: &str) -> Self {
        Self { status: 200, media, body: body.into() }
    }
}

/// `route` is the URL after the token. Routes are one step deep, so every link can be relative.
pub fn reply(route: &str, request: &Parts, body: &[u8], store: &Lease) -> Reply {
    let (path, query) = route.split_once('?').unwrap_or((route, ""));
    let language =
        Language::preferred(guard::header(request, "Accept-Language").unwrap_or_default());
    let params = Params::parse(query);
    match (request.method.clone(), path) {
        (Method::POST, "api") => api::reply(body, store),
        (_, "api") => Reply::text(405, "The API takes POST."),
        (Method::GET | Method::HEAD, _) => match path {
            "style.css" => Reply::asset("text/css; charset=utf-8", STYLE),
            "desk.js" => {
                Reply::asset("text/javascript; charset=utf-8", include_str!("assets/desk.js"))
            }
            "icon.svg" => Reply::asset("image/svg+xml", views::ICON),
            "report.html" => {
                Reply::download(params.view().and_then(|of| super::report(store, of, language)))
            }
            "brief.html" | "brief.md" => {
                let format = if path == "brief.md" { Format::Markdown } else { Format::Html };
                Reply::download(
                    Visit::new(store, language, path, params).brief().map(|it| it.1.render(format)),
                )
            }
            "revision" => api::answer(Ok(store.store.revision())),
            _ => page(path, params, language, store),
        },
        _ => Reply::text(405, "Pages take GET."),
    }
}

fn page(path: &str, params: Params, language: Language, store: &Lease) -> Reply {
    // Read first, so that a commit during the rendering makes the page out of date.
    let revision = api::answer(Ok(store.store.revision())).body;
    let visit = Visit::new(store, language, path, params);
    let view = match (path, path.parse()) {
        _ if let Some(mistake) = visit.period_mistake() => Some(Ok(mistake)),
        ("", _) => Some(visit.granule(GranuleId::ROOT)),
        ("hot", _) => Some(visit.hot()),
        ("digest", _) => Some(visit.digest()),
        ("subjects", _) => Some(visit.subjects()),
        ("search", _) => Some(visit.search()),
        (_, Ok(Id::Granule(id))) => Some(visit.granule(id)),
        (_, Ok(Id::Document(id))) => Some(visit.document(id)),
        (_, Err(_)) => None,
    };
    let (status, view) = match view {
        Some(Ok(view)) => (if visit.period_mistake().is_some() { 400 } else { 200 }, view),
        Some(Err(error)) => (api::status(&error), visit.apology(&error.to_string())),
        None => (404, visit.apology(visit.ui.say("There is no such page.", "没有这个页面。"))),
    };
    Reply {
        status,
        media: "text/html; charset=utf-8",
        body: visit.frame(path, &revision, view).into_string(),
    }
}
