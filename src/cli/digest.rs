//! `digest`.

use std::io::{self, Write};

use clap::{Args, ValueEnum};

use super::{
    Context, Exit, Outcome, names::Named, period::Filter, render, subjects::Reader, web::Wording,
};
use crate::{
    DocId, Extent, GetDigest,
    brief::{self, Brief},
};

/// Write a brief of the stories that matter most, and of the subjects that you track
///
/// It covers what has arrived since the reader's last digest. With a period, a branch or a query
/// it leaves the next plain digest as it is. To edit one, look with --peek first.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule digest --peek\n  granule digest --without g45 --headline d812 --language zh --format html > brief.html"
)]
pub struct Digest {
    #[command(flatten)]
    filter: Filter,
    /// Only documents at or below this granule
    #[arg(long = "in", visible_alias = "granule", value_name = "GRANULE")]
    within: Option<Named>,
    #[command(flatten)]
    of: Reader,
    /// Leave the documents unread, for the next digest to cover again
    #[arg(long)]
    peek: bool,
    /// The most stories [default: 7]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Its title, to which the date is added
    #[arg(long, default_value = "", hide_default_value = true)]
    title: String,
    /// Leave out these stories or documents
    #[arg(long, num_args = 1.., value_name = "ID")]
    without: Vec<Named>,
    /// Make each of these documents the headline of its story
    #[arg(long, num_args = 1.., value_name = "ID")]
    headline: Vec<DocId>,
    /// Markdown and HTML are for sending, and have no ids
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    wording: Wording,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Html,
    Json,
}

impl Digest {
    pub fn run(self, context: &Context) -> Outcome {
        let Extent { id, since, until, query, .. } =
            self.filter.of(context, context.branch(self.within.as_ref())?)?;
        // A named reader has a mark for each thing that they ask.
        let marks = since.or(until).is_none()
            && (!self.of.reader.is_empty() || self.within.is_none() && query.is_empty());
        let digest = context.ask(GetDigest {
            since,
            until,
            granule: id,
            query,
            reader: self.of.reader,
            limit: self.limit.unwrap_or(GetDigest::default().limit),
            title: self.title,
            without: context.ids(&self.without)?,
            headlines: self.headline,
            language: self.wording.given(),
            ..GetDigest::default()
        })?;
        if let Some(time) = digest.restored {
            render::note(&format!(
                "The store was restored from a backup on {}. This digest starts from the backup's mark, \
                 and may repeat what you have read.",
                time.date()
            ));
        }
        let format = match self.format {
            Format::Text => Some(brief::Format::Text),
            Format::Markdown => Some(brief::Format::Markdown),
            Format::Html => Some(brief::Format::Html),
            Format::Json => None,
        };
        match format.filter(|_| !context.json) {
            Some(format) => {
                let brief = Brief::new(&digest, self.wording.language(), self.limit);
                io::stdout().write_all(brief.render(format).as_bytes())?;
            }
            None => {
                let json = |page: &mut render::Page, digest: &_| {
                    page.json(digest).expect("it is plain data")
                };
                context.print(&digest, json)?;
            }
        }
        // Only now, so that a digest that could not be printed is not lost.
        if marks && !self.peek && (digest.documents > 0 || digest.restored.is_some()) {
            context.ask(digest.mark)?;
        }
        Ok(Exit::Success)
    }
}
