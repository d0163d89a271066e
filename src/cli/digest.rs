//! `digest`.

use clap::{Args, ValueEnum};

use super::{
    Context, Exit, Outcome,
    period::Period,
    render::{self, Page, count},
};
use crate::{Bound, GetDigest, GranuleId, reports::Headline, reports::Story, reports::Trend};

/// List the topics that are new, rising and fading, with their headlines
///
/// It covers what has arrived since the last digest. Reprints are folded, and topics with one of
/// the `watch_words` of granule.toml come first.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule digest\n  granule digest --since 2024-05-18 --format markdown > digest.md"
)]
pub struct Digest {
    /// Cover what was published from this date on. The next plain digest is not affected
    #[arg(long, value_name = "DATE")]
    since: Option<Bound>,
    /// Leave the documents unread, for the next digest to cover again
    #[arg(long, conflicts_with = "since")]
    peek: bool,
    /// The most topics of each trend
    #[arg(long, short = 'n', value_name = "N", default_value_t = GetDigest::default().limit)]
    limit: usize,
    /// The format
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
}

impl Digest {
    pub fn run(self, context: &Context) -> Outcome {
        Period { since: self.since, until: None }.note_undated(context, GranuleId::ROOT)?;
        let digest = context.ask(GetDigest { since: self.since, limit: self.limit })?;
        context.print(&digest, |page, digest| match self.format {
            Format::Json => page.json(digest).expect("a digest has only strings and numbers"),
            _ => self.draw(page, digest),
        })?;
        // Only now, so that a digest that could not be printed is not lost.
        if self.since.is_none() && !self.peek && digest.documents > 0 {
            context.ask(digest.mark)?;
        }
        Ok(Exit::Success)
    }

    fn draw(&self, page: &mut Page, digest: &crate::reports::Digest) {
        let documents = count(digest.documents, "document");
        page.line(self.heading(
            1,
            match (self.since, digest.since) {
                (Some(since), _) => format!("{documents} since {}", since.date()),
                (None, Some(last)) => format!(
                    "{documents} since the last digest, of {:.16}",
                    last.to_string().replace('T', " ")
                ),
                (None, None) => format!("{documents} in this first digest"),
            },
        ));
        for stories in digest.topics.chunk_by(|a, b| section(a) == section(b)) {
            page.heading(self.heading(2, section(&stories[0]).into()));
            for story in stories {
                page.heading(self.heading(3, self.title(story)));
                self.list(page, &story.headlines);
            }
        }
        if digest.more > 0 {
            page.heading(format!(
                "{} left out. See more with --limit.",
                count(digest.more, "smaller topic")
            ));
        }
        if !digest.others.is_empty() {
            page.heading(self.heading(2, "In no topic yet".into()));
            self.list(page, &digest.others);
        }
    }

    fn title(&self, story: &Story) -> String {
        let name = story
            .granule
            .as_ref()
            .map_or("In no topic yet".into(), |topic| format!("{} {}", topic.id, topic.label));
        let before = if story.trend == Trend::New {
            String::new()
        } else {
            format!(", {} before", story.before)
        };
        let watched = match story.watch_words.is_empty() {
            true => String::new(),
            false => format!(
                "; {}; mentions {}",
                story.trend,
                self.literal(&story.watch_words.join(", "))
            ),
        };
        format!("{} ({}{before}{watched})", self.literal(&name), count(story.documents, "document"))
    }

    fn list(&self, page: &mut Page, headlines: &[Headline]) {
        if self.format == Format::Text {
            return page.headlines(headlines);
        }
        page.line("");
        for line in headlines {
            let facts =
                [line.id.to_string(), render::date(line.time), render::reprints(line.reprints)];
            let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
            page.line(format!("- {} ({})", self.literal(line.headline.trim()), facts.join(", ")));
        }
    }

    fn heading(&self, level: usize, text: String) -> String {
        match (self.format, level) {
            (Format::Markdown, _) => format!("{} {text}", "#".repeat(level)),
            (_, 2) => text.to_uppercase(),
            _ => text,
        }
    }

    /// Text that stays text. Markdown lets a backslash disarm any ASCII punctuation.
    fn literal(&self, text: &str) -> String {
        let active = |c: char| {
            self.format == Format::Markdown && c.is_ascii_punctuation() && !",;'\"?%/".contains(c)
        };
        text.chars().flat_map(|c| active(c).then_some('\\').into_iter().chain([c])).collect()
    }
}

fn section(story: &Story) -> &'static str {
    match story.trend {
        _ if !story.watch_words.is_empty() => "Watched",
        Trend::New => "New",
        Trend::Rising => "Rising",
        Trend::Steady => "Steady",
        Trend::Fading => "Fading",
    }
}
