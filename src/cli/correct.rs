//! `rename`, `move`, `merge`, `pin`, `unpin`, `unfold` and `undo`.

use clap::Args;

use super::{Context, Outcome, names::Named};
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
#[command(after_help = "Examples:\n  granule move d812 g45\n  granule move g45 g3")]
pub struct Move {
    /// The document or granule
    id: Named,
    /// The granule that is to hold it; g0 is the root
    target: Named,
}

impl Move {
    pub fn run(self, context: &Context) -> Outcome {
        let request = crate::Move { id: context.id(&self.id)?, to: context.granule(&self.target)? };
        correct(context, request, |_, granule, other| format!("Moved {other} to {granule}"))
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
pub struct Undo {}

impl Undo {
    pub fn run(self, context: &Context) -> Outcome {
        correct(context, crate::Undo {}, |op, granule, other| match op {
            "move" => format!("Undid the move of {other} to {granule}"),
            "merge" => format!("Undid the merge of {other} into {granule}"),
            "unfold" => format!("Undid the unfolding of {other}"),
            "pin" => format!("Undid the change to the pin of {granule}"),
            _ => format!("Undid the {op} of {granule}"),
        })
    }
}

/// `say` is given the operation, its granule, and what was moved or merged away.
fn correct(
    context: &Context,
    request: impl Ask<Answer = Corrected>,
    say: impl FnOnce(&str, String, String) -> String,
) -> Outcome {
    context.print(&context.ask(request)?, |page, done| {
        let granule =
            done.granule.as_ref().map_or("a granule that has since ended".into(), |granule| {
                format!("{} {}", granule.id, granule.label)
            });
        page.line(say(&done.op, granule, done.other.map(|id| id.to_string()).unwrap_or_default()));
    })
}
