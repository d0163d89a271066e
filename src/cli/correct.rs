//! `rename`, `move`, `new`, `split`, `merge`, `pin`, `unpin`, `unfold` and `undo`.

use clap::Args;

use super::{Context, Outcome, names::Named, render::count};
use crate::{Ask, DocId, corrections::Corrected};

/// Give a granule a name of your own
#[derive(Args)]
#[command(after_help = "Examples:\n  granule rename g45 台风青鸾\n  granule rename g45 \"\"")]
pub struct Rename {
    /// The granule
    granule: Named,
    /// The name. An empty one brings the automatic label back
    #[arg(required = true)]
    name: Vec<String>,
}

impl Rename {
    pub fn run(self, context: &Context) -> Outcome {
        let request =
            crate::Rename { granule: context.granule(&self.granule)?, name: self.name.join(" ") };
        correct(context, request, |_, granule, _| format!("Renamed {granule}"))
    }
}

/// Move a document or a granule, for good
///
/// A document takes its reprints along, and later documents like it follow. A granule is pinned
/// under its new parent.
#[derive(Args)]
#[command(after_help = "Examples:\n  granule move d812 d815 g45\n  granule move g45 g3")]
pub struct Move {
    /// The documents and granules, and last the granule that is to hold them; g0 is the root
    #[arg(required = true, num_args = 2.., value_name = "ID")]
    ids: Vec<Named>,
}

impl Move {
    pub fn run(self, context: &Context) -> Outcome {
        let (target, ids) = self.ids.split_last().expect("clap asks for two");
        let request = crate::MoveAll { ids: context.ids(ids)?, to: context.granule(target)? };
        correct(context, request, |_, granule, other| format!("Moved {other} to {granule}"))
    }
}

/// Make a story of some documents or events, or a theme of your own
///
/// A theme starts from examples, and gathers the stories like them, now and later.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule new 海堤抢修 d812 d815\n  granule new --theme 能源 --query '光伏 OR 风电'"
)]
pub struct New {
    /// Its name
    name: String,
    /// The documents, events or stories
    #[arg(required_unless_present = "query", value_name = "ID")]
    ids: Vec<Named>,
    /// Make a theme
    #[arg(long)]
    theme: bool,
    /// Take this query's best matches as examples
    #[arg(long, short, requires = "theme", allow_hyphen_values = true)]
    query: Option<String>,
    /// The theme that is to hold it [default: the root]
    #[arg(long = "in", requires = "theme", value_name = "THEME")]
    within: Option<Named>,
    /// Only say what the theme would gather
    #[arg(long, requires = "theme")]
    dry_run: bool,
}

impl New {
    pub fn run(self, context: &Context) -> Outcome {
        let (name, ids, say) = (self.name, context.ids(&self.ids)?, |_: &Corrected, granule, _| {
            format!("Made {granule}")
        });
        let (query, within) =
            (self.query.unwrap_or_default(), context.branch(self.within.as_ref())?);
        match self.theme {
            true if self.dry_run => {
                let preview = crate::PreviewTheme(crate::NewTheme { name, ids, query, within });
                context.print(&context.ask(preview)?, |page, gathered| {
                    page.line(format!("It would gather {}", count(gathered.documents, "document")));
                    for story in &gathered.stories {
                        page.short_line(format!("  {} {} ({})", story.id, story.label, story.size));
                    }
                    (gathered.more > 0).then(|| page.line(format!("  and {} more", gathered.more)));
                })
            }
            true => correct(context, crate::NewTheme { name, ids, query, within }, say),
            false => correct(context, crate::New { name, ids }, say),
        }
    }
}

/// Part a story in two where it is weakest, and pin both
#[derive(Args)]
#[command(after_help = "Example:\n  granule split g45")]
pub struct Split {
    /// The story
    granule: Named,
}

impl Split {
    pub fn run(self, context: &Context) -> Outcome {
        let request = crate::Split { granule: context.granule(&self.granule)? };
        correct(context, request, |_, granule, other| format!("Split {granule} from {other}"))
    }
}

/// Make two granules one, for good
///
/// The larger keeps its id, and is pinned. The other's id leads to it.
#[derive(Args)]
#[command(after_help = "Example:\n  granule merge g45 g52")]
pub struct Merge {
    /// One granule
    a: Named,
    /// The other
    b: Named,
}

impl Merge {
    pub fn run(self, context: &Context) -> Outcome {
        let request =
            crate::Merge { granule: context.granule(&self.a)?, with: context.granule(&self.b)? };
        correct(context, request, |_, granule, other| format!("Merged {other} into {granule}"))
    }
}

/// Keep a granule where it is, with all that it holds
///
/// It still takes new documents. `granule unpin` frees it.
#[derive(Args)]
#[command(after_help = "Example:\n  granule pin g45")]
pub struct Pin {
    /// The granule
    granule: Named,
}

impl Pin {
    pub fn run(self, context: &Context) -> Outcome {
        let request = crate::Pin { granule: context.granule(&self.granule)?, pinned: true };
        correct(context, request, |_, granule, _| format!("Pinned {granule}"))
    }
}

/// Let the automatic operations change a pinned granule again
#[derive(Args)]
#[command(after_help = "Example:\n  granule unpin g45")]
pub struct Unpin {
    /// The granule
    granule: Named,
}

impl Unpin {
    pub fn run(self, context: &Context) -> Outcome {
        let request = crate::Pin { granule: context.granule(&self.granule)?, pinned: false };
        correct(context, request, |_, granule, _| format!("Unpinned {granule}"))
    }
}

/// Say that a document is no reprint
///
/// It is filed by itself, and never folded again.
#[derive(Args)]
#[command(after_help = "Example:\n  granule unfold d812")]
pub struct Unfold {
    /// The document
    id: DocId,
}

impl Unfold {
    pub fn run(self, context: &Context) -> Outcome {
        correct(context, crate::Unfold { id: self.id }, |_, granule, other| {
            format!("Unfolded {other}, which is in {granule}")
        })
    }
}

/// Take back the latest correction
///
/// Run it again to take back the one before.
#[derive(Args)]
#[command(after_help = "Example:\n  granule undo")]
pub struct Undo {
    /// The correction's number in the log [default: the latest]
    seq: Option<u64>,
    /// Only say what would be undone
    #[arg(long)]
    dry_run: bool,
}

impl Undo {
    pub fn run(self, context: &Context) -> Outcome {
        correct(
            context,
            crate::UndoEntry { seq: self.seq, dry_run: self.dry_run },
            |done, granule, other| {
                let what = match done.op.as_str() {
                    "move" => format!("the move of {other} to {granule}"),
                    "merge" => format!("the merge of {other} into {granule}"),
                    "split" => format!("the split of {other}"),
                    "new" => format!("the making of {granule}"),
                    "unfold" => format!("the unfolding of {other}"),
                    "pin" => format!("the change to the pin of {granule}"),
                    op => format!("the {op} of {granule}"),
                };
                match (self.dry_run, done.changed) {
                    (true, _) => format!("Would undo {what}"),
                    (_, true) => format!("Undid {what}"),
                    _ => format!("Nothing changed: nothing is left of {what}"),
                }
            },
        )
    }
}

/// `say` is given the answer, its granule, and what was moved or merged away.
fn correct(
    context: &Context,
    request: impl Ask<Answer = Corrected>,
    say: impl FnOnce(&Corrected, String, String) -> String,
) -> Outcome {
    context.print(&context.ask(request)?, |page, done| {
        let granule =
            done.granule.as_ref().map_or("a granule that has since ended".into(), |granule| {
                format!("{} {}", granule.id, granule.label)
            });
        let first = done.other.map(|id| id.to_string()).unwrap_or_default();
        page.line(say(
            done,
            granule,
            if done.items > 1 { format!("{first} and {} more", done.items - 1) } else { first },
        ));
    })
}
