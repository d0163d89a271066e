//! Reading documents that the store is not to mirror: from standard input, or to look at only.

use std::{
    io::{self, BufRead},
    ops::ControlFlow,
    path::Path,
};

use anyhow::{anyhow, bail};

use super::{Context, render::note};
use crate::{
    Document, GetStatus,
    formats::{self, Item},
    platform::process::own_program,
    settings::Settings,
};

/// The name that stands for standard input.
pub const STDIN: &str = "-";

/// Reads a file as `index` would, and says what it skips. Returns how many records that is.
pub fn read(
    context: &Context,
    path: &Path,
    take: &mut dyn FnMut(Document) -> ControlFlow<()>,
) -> anyhow::Result<usize> {
    // Some readers make two passes.
    let spooled = (path == STDIN).then(spool).transpose()?;
    let name = if spooled.is_some() { "standard input".into() } else { path.display().to_string() };
    let path = spooled.as_ref().map_or(path, |file| file.path());
    if !path.metadata().map_err(|error| anyhow!("{name}: {error}"))?.is_file() {
        bail!("{name} is not a file");
    }
    let zone = context.store.ask(GetStatus::default())?.timezone.try_into().unwrap_or_default();
    let (options, mut skipped) =
        (Settings::load(context.store.dir())?.reading(own_program(), zone), 0);
    let mut sink = |item| {
        match item {
            Item::Document(document) => return take(document),
            Item::Note(text) => note(&format!("{name}: {text}")),
            Item::Skipped { place, reason } => {
                skipped += 1;
                note(&format!("{name}: {place} was skipped: {reason}"));
            }
        }
        ControlFlow::Continue(())
    };
    formats::read(path, &options, &mut sink).map_err(|reason| anyhow!("{name}: {reason}"))?;
    Ok(skipped)
}

/// Standard input as a file, named for JSON or for a table by how it starts.
fn spool() -> io::Result<tempfile::NamedTempFile> {
    let mut input = io::stdin().lock();
    let start = input.fill_buf()?.iter().find(|byte| byte.is_ascii_graphic());
    let suffix = if matches!(start, Some(b'{' | b'[')) { ".jsonl" } else { ".csv" };
    let mut file = tempfile::Builder::new().suffix(suffix).tempfile()?;
    io::copy(&mut input, &mut file)?;
    Ok(file)
}
