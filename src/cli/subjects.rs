//! `track`, `untrack`, `mute`, `unmute` and `alerts`.

use clap::Args;
use itertools::Itertools;

use super::{
    Context, Exit, Outcome,
    render::{self, Column, Page},
};
use crate::{
    GetAlerts, GetMutes, GetSubjects,
    reports::{Alert, AlertKind},
};

#[derive(Args)]
pub struct Reader {
    /// Go by this reader's own subjects, mutes and mark
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    pub reader: String,
}

#[derive(Args)]
struct Saved {
    /// What to call it
    name: Option<String>,
    /// Its documents, as in `search` [default: the name]
    query: Vec<String>,
    #[command(flatten)]
    of: Reader,
}

impl Saved {
    /// With no name, it asks for the list.
    fn request(self) -> Result<crate::Track, GetSubjects> {
        let (reader, query) = (self.of.reader, self.query.join(" "));
        let Some(name) = self.name else { return Err(GetSubjects { reader }) };
        Ok(crate::Track {
            query: if query.is_empty() { name.clone() } else { query },
            name,
            reader,
        })
    }
}

/// Follow a subject in digests and alerts, or list those that are followed
#[derive(Args)]
#[command(after_help = "Examples:\n  granule track 华为 '华为 -手机'\n  granule track")]
pub struct Track {
    #[command(flatten)]
    saved: Saved,
}

impl Track {
    pub fn run(self, context: &Context) -> Outcome {
        let subjects =
            self.saved.request().map_or_else(|all| context.ask(all), |it| context.ask(it));
        list(context, subjects?, NO_SUBJECT)
    }
}

/// Stop following a subject
#[derive(Args)]
#[command(after_help = "Example:\n  granule untrack 华为")]
pub struct Untrack {
    /// Its name
    name: String,
    #[command(flatten)]
    of: Reader,
}

impl Untrack {
    pub fn run(self, context: &Context) -> Outcome {
        let request = crate::Untrack { name: self.name, reader: self.of.reader };
        list(context, context.ask(request)?, NO_SUBJECT)
    }
}

/// Keep what matches out of digests, `hot` and alerts, or list what is muted
///
/// It is still filed and found.
#[derive(Args)]
#[command(after_help = "Examples:\n  granule mute 彩票 'title:(开奖 OR 双色球)'\n  granule mute")]
pub struct Mute {
    #[command(flatten)]
    saved: Saved,
}

impl Mute {
    pub fn run(self, context: &Context) -> Outcome {
        let mutes = match self.saved.request() {
            Ok(saved) => context.ask(crate::Mute(saved)),
            Err(all) => context.ask(GetMutes(all)),
        };
        list(context, mutes?, NO_MUTE)
    }
}

/// Stop muting something
#[derive(Args)]
#[command(after_help = "Example:\n  granule unmute 彩票")]
pub struct Unmute {
    /// Its name
    name: String,
    #[command(flatten)]
    of: Reader,
}

impl Unmute {
    pub fn run(self, context: &Context) -> Outcome {
        let request = crate::Unmute(crate::Untrack { name: self.name, reader: self.of.reader });
        list(context, context.ask(request)?, NO_MUTE)
    }
}

const NO_SUBJECT: &str = "No subject is tracked.";
const NO_MUTE: &str = "Nothing is muted.";

fn list(context: &Context, saved: Vec<crate::Track>, none: &str) -> Outcome {
    context.print(&saved, |page, saved| {
        saved.is_empty().then(|| page.line(none));
        let rows = saved.iter().map(|it| [it.name.clone(), it.query.clone()]);
        page.table(0, [Column::Left, Column::Left], rows);
    })
}

/// List the stories that have come to match a tracked subject, and their developments
#[derive(Args)]
#[command(after_help = "Example:\n  granule alerts --follow --json --after 12")]
pub struct Alerts {
    /// Only those after this sequence number
    #[arg(long, value_name = "SEQ")]
    after: Option<u64>,
    /// Go on printing them as they are raised: from now, unless --after says otherwise
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    of: Reader,
}

impl Alerts {
    pub fn run(self, context: &Context) -> Outcome {
        let (mut after, mut backlog) =
            (self.after.unwrap_or(0), self.follow && self.after.is_none());
        loop {
            let seen = context.store.revision();
            let alerts = context.ask(GetAlerts { after, reader: self.of.reader.clone() })?;
            after = alerts.last().map_or(after, |alert| alert.seq);
            if !std::mem::take(&mut backlog) {
                context
                    .print_each(&alerts, |page, all| all.iter().for_each(|it| draw(page, it)))?;
            }
            if !self.follow {
                return Ok(Exit::Success);
            }
            context.wait_until(|store| store.revision() != seen);
        }
    }
}

fn draw(page: &mut Page, alert: &Alert) {
    let Alert { seq, subject, document, headline, time, outlet, url, .. } = alert;
    let (date, source) = (render::date(*time), outlet.iter().chain(url).join("  "));
    page.line(format!("{seq:>5}  {subject}  {document}  {date}  {headline}  {source}"));
    if let Some((story, label)) = alert.granule.zip(alert.label.as_ref()) {
        let kind = if alert.kind == AlertKind::Development { "a development in" } else { "in" };
        page.short_line(format!("       {kind} {story} {label}"));
    }
}
