//! `digest`, `track`, `untrack` and `alerts`.

use std::io::{self, Write};

use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::{
    Context, Exit, Outcome,
    names::Named,
    period::Filter,
    render::{self, Column, Page},
    web::Wording,
};
use crate::{
    Extent, GetAlerts, GetDigest, GetSubjects,
    document::link,
    reports::{Alert, Headline},
    web::{self, Language},
};

/// The stories of each subject that the text of a brief has room for, of the usual number.
const MENTIONS: usize = 3;

/// Write a brief of the stories that matter most, and of the subjects that you track
///
/// It covers what has arrived since the reader's last digest. With a period, a branch or a query
/// it leaves the next plain digest as it is.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule digest\n  granule digest --since 2024-05-18 --language zh --format html > brief.html"
)]
pub struct Digest {
    #[command(flatten)]
    filter: Filter,
    /// Only documents at or below this granule
    #[arg(long = "in", visible_alias = "granule", value_name = "GRANULE")]
    within: Option<Named>,
    /// Go by this reader's mark, and move only that
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    reader: String,
    /// Leave the documents unread, for the next digest to cover again
    #[arg(long)]
    peek: bool,
    /// The most stories [default: 7]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// The format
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
        // A named reader's mark is for whatever that reader asks. The plain one is for everything.
        let marks = since.or(until).is_none()
            && (!self.reader.is_empty() || self.within.is_none() && query.is_empty());
        let limit = self.limit.unwrap_or(GetDigest::default().limit);
        let digest = context.ask(GetDigest {
            since,
            until,
            granule: id,
            query,
            reader: self.reader.clone(),
            limit,
        })?;
        if let Some(time) = digest.restored {
            render::note(&format!(
                "The store was restored from a backup on {}. This digest starts from the backup's mark, \
                 and may repeat what you have read.",
                time.date()
            ));
        }
        let language = self.wording.language();
        if self.format == Format::Html && !context.json {
            io::stdout().write_all(
                web::brief(&digest, language)
                    .replace(|c| render::unsafe_char(c) && c != '\n', " ")
                    .as_bytes(),
            )?;
        } else {
            context.print(&digest, |page, digest| match self.format {
                Format::Json => page.json(digest).expect("a digest has only strings and numbers"),
                _ => self.draw(page, digest, language),
            })?;
        }
        // Only now, so that a digest that could not be printed is not lost.
        if marks && !self.peek && (digest.documents > 0 || digest.restored.is_some()) {
            context.ask(digest.mark)?;
        }
        Ok(Exit::Success)
    }

    fn draw(&self, page: &mut Page, digest: &crate::reports::Digest, language: Language) {
        page.line(self.heading(1, &language.covers(digest)));
        let room = self.limit.unwrap_or(MENTIONS);
        for subject in digest.subjects.iter().filter(|subject| subject.documents > 0) {
            page.heading(self.heading(2, &language.subject(subject)));
            for story in subject.stories.iter().take(room) {
                let more = (story.documents > 1).then(|| language.reports(story.documents));
                self.item(page, "-", &story.matches[0].document, more);
                page.short_line(format!("  {}", self.literal(&story.matches[0].snippet)));
            }
            let more = subject.more + subject.stories.len().saturating_sub(room);
            (more > 0).then(|| page.line(format!("- {}", language.left_out(more))));
        }
        if digest.subjects.iter().any(|subject| subject.documents > 0) && !digest.topics.is_empty()
        {
            page.heading(self.heading(2, language.say("Main stories", "要闻")));
        }
        for (rank, story) in (1..).zip(&digest.topics) {
            page.line("");
            self.item(page, &format!("{rank}."), &story.headlines[0], None);
            for line in story.gist.iter().chain([&language.facts(digest, story)]) {
                (self.format == Format::Markdown).then(|| page.line(""));
                page.line(format!("    {}", self.literal(line)));
            }
        }
        if !digest.others.is_empty() {
            page.heading(self.heading(2, language.say("In no story yet", "尚未形成话题")));
            digest.others.iter().for_each(|line| self.item(page, "-", line, None));
        }
        (digest.more > 0).then(|| page.heading(language.left_out(digest.more)));
    }

    /// A headline, with its own outlet, date and address.
    fn item(&self, page: &mut Page, bullet: &str, line: &Headline, more: Option<String>) {
        let facts = [
            line.outlet.clone(),
            line.time.map(|time| time.date().to_string()),
            more,
            Some(line.id.to_string()),
        ];
        let (headline, facts) = (
            self.literal(line.headline.trim()),
            self.literal(&facts.into_iter().flatten().join(", ")),
        );
        page.line(match (link(line.url.as_deref()), self.format) {
            (Some(url), Format::Markdown) => {
                format!("{bullet} [{headline}](<{}>) ({facts})", self.literal(url))
            }
            (url, _) => format!("{bullet} {headline} ({facts}) {}", url.unwrap_or_default()),
        });
    }

    fn heading(&self, level: usize, text: &str) -> String {
        match self.format {
            Format::Markdown => format!("{} {}", "#".repeat(level), self.literal(text)),
            _ => text.into(),
        }
    }

    /// Text that stays text. Markdown lets a backslash disarm any ASCII punctuation.
    fn literal(&self, text: &str) -> String {
        let active = |at: usize, c: char| {
            let inert = ",;'\"?%/:".contains(c) || "-.".contains(c) && at > 3;
            self.format == Format::Markdown && c.is_ascii_punctuation() && !inert
        };
        text.char_indices()
            .flat_map(|(at, c)| active(at, c).then_some('\\').into_iter().chain([c]))
            .collect()
    }
}

/// Follow a subject in digests and alerts, or list those that are followed
#[derive(Args)]
#[command(after_help = "Examples:\n  granule track 华为 '华为 -手机'\n  granule track")]
pub struct Track {
    /// What to call it
    name: Option<String>,
    /// Its documents, as in `search` [default: the name]
    query: Vec<String>,
}

impl Track {
    pub fn run(self, context: &Context) -> Outcome {
        let subjects = match self.name {
            None => context.ask(GetSubjects {})?,
            Some(name) if self.query.is_empty() => {
                context.ask(crate::Track { query: name.clone(), name })?
            }
            Some(name) => context.ask(crate::Track { name, query: self.query.join(" ") })?,
        };
        list(context, subjects)
    }
}

/// Stop following a subject
#[derive(Args)]
#[command(after_help = "Example:\n  granule untrack 华为")]
pub struct Untrack {
    /// Its name
    name: String,
}

impl Untrack {
    pub fn run(self, context: &Context) -> Outcome {
        list(context, context.ask(crate::Untrack { name: self.name })?)
    }
}

fn list(context: &Context, subjects: Vec<crate::Track>) -> Outcome {
    context.print(&subjects, |page, subjects| {
        subjects.is_empty().then(|| page.line("No subject is tracked."));
        let rows = subjects.iter().map(|subject| [subject.name.clone(), subject.query.clone()]);
        page.table(0, [Column::Left, Column::Left], rows);
    })
}

/// List the first match of each tracked subject in each story
#[derive(Args)]
#[command(after_help = "Example:\n  granule alerts --follow --json --after 12")]
pub struct Alerts {
    /// Only those after this sequence number
    #[arg(long, value_name = "SEQ")]
    after: Option<u64>,
    /// Go on printing them as they are raised: from now, unless --after says otherwise
    #[arg(long, short)]
    follow: bool,
}

impl Alerts {
    pub fn run(self, context: &Context) -> Outcome {
        let (mut after, mut backlog) =
            (self.after.unwrap_or(0), self.follow && self.after.is_none());
        loop {
            let seen = context.store.revision();
            let alerts = context.ask(GetAlerts { after })?;
            after = alerts.last().map_or(after, |alert| alert.seq);
            if !std::mem::take(&mut backlog) {
                context.print_each(&alerts, |page, alerts| {
                    alerts.iter().for_each(|alert| draw_alert(page, alert))
                })?;
            }
            if !self.follow {
                return Ok(Exit::Success);
            }
            context.wait_until(|store| store.revision() != seen);
        }
    }
}

fn draw_alert(
    page: &mut Page,
    Alert { seq, subject, document, headline, time, outlet, url, .. }: &Alert,
) {
    let source = outlet.iter().chain(url).join("  ");
    page.line(format!(
        "{seq:>5}  {subject}  {document}  {}  {headline}  {source}",
        render::date(*time)
    ));
}
