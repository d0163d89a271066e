//! `web` and `report`.

use std::{env, fs, path::PathBuf};

use anyhow::anyhow;
use clap::Args;

use super::{Context, Exit, Outcome, names::Named, period::Filter, render::note};
use crate::{Connection, GetStatus, Language, platform::process, web::Address};

/// Serve a page on which to see and correct the tree
///
/// It listens on this machine only, and the link that it prints holds a secret. It works beside
/// a daemon or without one, and runs until Ctrl-C.
#[derive(Args)]
#[command(after_help = "Example:\n  granule web --port 8080")]
pub struct Web {
    /// The port [default: the last one, or any that is free]
    #[arg(long)]
    port: Option<u16>,
    /// Make a new secret, so that earlier links stop working
    #[arg(long)]
    renew: bool,
}

impl Web {
    pub fn run(self, context: &Context) -> Outcome {
        let mut signals = process::stop_signals()?;
        // This fails if there is no store.
        context.ask(GetStatus::default())?;
        if self.renew {
            Address::new(Address::saved(context.store.dir()).map_or(0, |old| old.port))?
                .save(context.store.dir())?;
        }
        let _page = start(context, self.port)?;
        note("Serving. End with Ctrl-C.");
        signals.forever().next();
        Ok(Exit::Success)
    }
}

/// Serves the page until the result is dropped, and prints its link.
pub fn start(context: &Context, port: Option<u16>) -> anyhow::Result<crate::web::Web> {
    let options = crate::Options { must_exist: true, extractor: process::own_program() };
    let web = crate::web::Web::start(Connection::new(context.store.dir(), options), port)?;
    context.print(&serde_json::json!({ "link": web.link() }), |page, _| page.line(web.link()))?;
    Ok(web)
}

/// Write one self-contained HTML file, with the treemap, hot topics and timelines
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule report --out news.html\n  granule report g45 --since 2024-05-01 --language zh --out may.html"
)]
pub struct Report {
    /// The granule at the top of the branch [default: the whole tree]
    id: Option<Named>,
    /// The file to write
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    wording: Wording,
}

#[derive(Args)]
pub struct Wording {
    /// The language of its wording and its headlines: en, zh or zh-Hant [default: the locale's]
    #[arg(long)]
    language: Option<Language>,
}

impl Wording {
    /// That of the option or the locale, if either names one.
    pub fn given(&self) -> Option<Language> {
        let set =
            ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().filter_map(|name| env::var(name).ok());
        self.language.or_else(|| set.into_iter().find(|value| !value.is_empty())?.parse().ok())
    }

    pub fn language(&self) -> Language {
        self.given().unwrap_or_default()
    }
}

impl Report {
    pub fn run(self, context: &Context) -> Outcome {
        let language = self.wording.language();
        let of = self.filter.of(context, context.branch(self.id.as_ref())?)?;
        let html = crate::web::report(&context.store, of, language)?;
        context.store.release();
        fs::write(&self.out, html).map_err(|error| anyhow!("{}: {error}", self.out.display()))?;
        note(&format!("Wrote {}", self.out.display()));
        Ok(Exit::Success)
    }
}
