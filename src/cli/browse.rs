//! `tree` and `show`.

use clap::Args;

use super::{
    Context, Outcome,
    names::Named,
    render::{self, Column, Page, count},
    search::draw_facets,
};
use crate::{
    Details, GetTree, GranuleId, reports::DocumentView, reports::Fit, reports::GranuleView,
    reports::Node, reports::Shown,
};

/// Documents that `show` lists, unless told otherwise.
const LATEST: usize = 10;

/// Show the tree, or a branch of it, largest first
#[derive(Args)]
#[command(after_help = "Examples:\n  granule tree\n  granule tree g45 --depth 2")]
pub struct Tree {
    /// The granule at the top of the branch
    id: Option<Named>,
    /// Show every granule down to this many levels, rather than one screenful
    #[arg(long, value_name = "LEVELS")]
    depth: Option<usize>,
    /// Show every granule
    #[arg(long)]
    all: bool,
}

impl Tree {
    pub fn run(self, context: &Context) -> Outcome {
        let limit = one_screen(0).limit.filter(|_| !self.all && self.depth.is_none());
        context.print(
            &context.ask(GetTree {
                id: context.branch(self.id.as_ref())?,
                depth: self.depth,
                limit,
            })?,
            draw,
        )
    }
}

/// As much of the tree as fits beside its first and last lines, the prompt, and `other_lines`.
pub fn one_screen(other_lines: usize) -> GetTree {
    GetTree {
        limit: Some(render::screen().1.saturating_sub(4 + other_lines).max(5)),
        ..GetTree::default()
    }
}

pub fn draw(page: &mut Page, top: &Node) {
    let mut rows = Vec::new();
    add_rows(&mut rows, top, "", "");
    let cut = rows.iter().any(|row| !row[3].is_empty());
    page.table(
        0,
        [Column::Left, Column::Elastic, Column::Right, Column::Right, Column::Left],
        rows,
    );
    if cut {
        page.short_line(
            "+N counts the children left out. See `granule tree ID`, --depth or --all.",
        );
    } else if top.children.is_empty() && top.granule.id == GranuleId::ROOT && top.granule.size > 0 {
        page.short_line("No two documents are alike yet. `granule show g0` lists them.");
    }
}

fn add_rows(rows: &mut Vec<[String; 5]>, node: &Node, branch: &str, below: &str) {
    let granule = &node.granule;
    let more = if node.more > 0 { format!("+{}", node.more) } else { String::new() };
    rows.push([
        granule.id.to_string(),
        format!("{branch}{}", render::label(granule)),
        granule.size.to_string(),
        more,
        render::span(granule),
    ]);
    for (nth, child) in node.children.iter().enumerate() {
        let (branch, trunk) =
            if nth + 1 == node.children.len() { ("└ ", "  ") } else { ("├ ", "│ ") };
        add_rows(rows, child, &format!("{below}{branch}"), &format!("{below}{trunk}"));
    }
}

/// Show one granule or document in full
///
/// For a document, this says why it is where it is. A retired granule's id leads to its successors.
#[derive(Args)]
#[command(after_help = "Examples:\n  granule show g45\n  granule show d812")]
pub struct Show {
    /// A granule's id or name, such as g45, or a document's id, such as d812
    id: Named,
    /// List up to this many children and documents
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
}

impl Show {
    pub fn run(self, context: &Context) -> Outcome {
        let mut request = crate::Show::new(context.id(&self.id)?);
        request.limit = self.limit.unwrap_or(request.limit);
        context.print(&context.ask(request)?, |page, shown| match shown {
            Shown::Granule(view) => draw_granule(page, view, self.limit.unwrap_or(LATEST)),
            Shown::Document(view) => draw_document(page, view),
            Shown::Retired { id, successors } if successors.is_empty() => {
                page.line(format!("{id} is retired: its documents were removed."))
            }
            Shown::Retired { id, successors } => {
                page.line(format!("{id} is retired. Its place was taken by:"));
                page.granules(successors);
            }
        })
    }
}

fn draw_granule(page: &mut Page, view: &GranuleView, latest: usize) {
    let granule = &view.granule;
    page.line(format!("{}  {}", granule.id, render::label(granule)));
    page.field("kind", render::kind(granule.kind));
    let distinct = if granule.distinct < granule.size {
        format!(" ({})", count(granule.distinct, "distinct text"))
    } else {
        String::new()
    };
    page.field("size", count(granule.size, "document") + &distinct);
    page.field("dates", render::span(granule));
    page.field("in", render::trail(&view.ancestors));
    page.field("keywords", view.keywords.join(", "));
    if let Some(centre) = &view.centre {
        page.field("centre", format!("{}  {}", centre.id, centre.headline));
    }
    if !view.outlets.is_empty() {
        page.heading("Outlets, the earliest first");
        draw_facets(page, &view.outlets);
    }
    if !view.children.is_empty() {
        page.heading("Children");
        page.granules(&view.children);
    }
    if view.more > 0 {
        page.line(format!("  and {} more", view.more));
    }
    if !view.latest.is_empty() {
        page.heading("Latest documents");
        page.headlines(&view.latest[..latest.min(view.latest.len())]);
    }
}

fn draw_document(
    page: &mut Page,
    DocumentView { row, ancestors, reprints, reprinted, why, .. }: &DocumentView,
) {
    page.line(format!("{}  {}", row.id, row.title.as_deref().unwrap_or("(no title)")));
    page.field("time", row.time.map(|time| time.to_string()).unwrap_or_default());
    let Details { outlet, author, url, fields } = &row.details;
    for (name, value) in [("outlet", outlet), ("author", author), ("url", url)] {
        page.field(name, value.as_deref().unwrap_or_default());
    }
    fields.iter().for_each(|(name, value)| page.field(name, value));
    page.field("source", row.source.as_deref().unwrap_or_default());
    page.field("row", row.row.map(|row| row.to_string()).unwrap_or_default());
    page.field("key", row.key.as_deref().unwrap_or_default());
    page.field(
        "in",
        if ancestors.is_empty() {
            "the root: no granule fits it".into()
        } else {
            render::trail(ancestors)
        },
    );
    page.field("reprint of", row.duplicate_of.map(|id| id.to_string()).unwrap_or_default());

    page.field("why", if why.pinned { "a person put it here" } else { "" });
    page.field(
        "why",
        why.follows
            .map(|id| format!("it followed {id}, which a person moved here"))
            .unwrap_or_default(),
    );
    page.field("why", why.home.as_ref().map(fit).unwrap_or_default());
    page.field(
        "runner-up",
        why.runner_up.as_ref().map_or("none: no other granule shares its main terms".into(), fit),
    );
    if !reprints.is_empty() {
        page.heading(count(reprints.len(), "reprint"));
        page.headlines(reprinted);
    }
    if reprints.len() > reprinted.len() {
        page.line(format!(
            "  and {} more. See them with --limit.",
            reprints.len() - reprinted.len()
        ));
    }
    page.line("");
    row.text.iter().flat_map(|text| text.lines()).for_each(|line| page.line(line));
}

pub fn fit(Fit { granule, similarity, shared_terms, .. }: &Fit) -> String {
    let terms = if shared_terms.is_empty() {
        "no shared terms".into()
    } else {
        format!("shared terms: {}", shared_terms.join(", "))
    };
    format!("similarity {similarity:.2} to {} {}; {terms}", granule.id, granule.label)
}
