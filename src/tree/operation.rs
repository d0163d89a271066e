//! The log: what was done to the tree, and why.

use std::fmt;

use itertools::Itertools;

use super::{Fact, Tree};
use crate::document::{DocId, GranuleId};

/// One change to the shape of the tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    /// What was done.
    pub op: Op,
    /// To which granule. For a merge it is the one that remains, and for a move the target.
    pub granule: GranuleId,
    /// The granules that it absorbed, gave rise to, or gave to.
    pub others: Vec<GranuleId>,
    /// The documents that were moved one by one.
    pub documents: Vec<DocId>,
    /// Why; for a correction, what it replaced.
    pub reason: Reason,
}

/// The kinds of operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Like documents began a topic or an event.
    Create,
    /// Granules that had grown alike became one.
    Generalize,
    /// A granule that no longer stood on its own was dissolved.
    Prune,
    /// A granule was given children.
    Refine,
    /// A granule that had come apart became several.
    Split,
    /// Documents or topics moved to where they fit better.
    Refile,
    /// The vectors were weighed again.
    Reweigh,
    /// Everything was clustered again.
    Rebuild,
    /// A person named a granule.
    Rename,
    /// A person moved a document or a granule.
    Move,
    /// A person merged two granules.
    Merge,
    /// A person pinned or unpinned a granule.
    Pin,
    /// A person took back a correction.
    Undo,
    /// A person said that a document is no reprint.
    Unfold,
    /// A person made a story or a theme.
    New,
    /// A person split a story.
    Part,
}

impl Op {
    /// Whether a person did it, so that it can be undone.
    pub fn is_correction(self) -> bool {
        matches!(
            self,
            Self::Rename
                | Self::Move
                | Self::Merge
                | Self::Pin
                | Self::Unfold
                | Self::New
                | Self::Part
        )
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            &format!("{:?}", if *self == Self::Part { Self::Split } else { *self }).to_lowercase(),
        )
    }
}

/// Why an operation was done. It prints as a sentence, which explains its figures.
#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Alike {
        similarity: f32,
        threshold: f32,
    },
    Reprinted,
    Apart {
        parts: u32,
    },
    Events {
        events: u32,
    },
    OneEvent,
    Modularity {
        groups: u32,
        modularity: f32,
    },
    BetterFit {
        moved: u32,
    },
    TooSmall {
        size: u32,
    },
    OnlyChild,
    Narrow {
        topics: u32,
    },
    Resized {
        from: u32,
        to: u32,
    },
    Rebuilt,
    Renamed {
        from: Option<String>,
        to: Option<String>,
    },
    Pinned {
        from: bool,
        to: bool,
    },
    Unfolded {
        original: DocId,
    },
    Parted,
    /// With the sequence number of the entry that it undid.
    UndoneAt(Op, u64),
    /// A correction, with what was so before it.
    Replaced(Op, Vec<Fact>),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Alike { similarity, threshold } => {
                write!(f, "a mean similarity of {similarity:.3} passes {threshold:.3}")
            }
            Self::Parted => write!(f, "its documents now form a story of their own"),
            Self::Reprinted => write!(f, "a document was reprinted"),
            Self::Apart { parts } => {
                write!(f, "it fell into {parts} parts, too little alike to join")
            }
            Self::Events { events: 1 } => write!(f, "some of its documents form an event"),
            Self::Events { events } => write!(f, "its documents form {events} events"),
            Self::OneEvent => write!(f, "their documents now form one event"),
            Self::Modularity { groups, modularity } => {
                write!(
                    f,
                    "the best grouping found at this level has {groups} parts and a modularity of {modularity:.3}"
                )
            }
            Self::BetterFit { moved: 1 } => write!(f, "1 document fits better elsewhere"),
            Self::BetterFit { moved } => write!(f, "{moved} documents fit better elsewhere"),
            Self::TooSmall { size: 0 } => write!(f, "it has no documents left"),
            Self::TooSmall { .. } => write!(f, "it has only one document left"),
            Self::OnlyChild => {
                write!(f, "it holds the same documents as its parent or its only child")
            }
            Self::Narrow { topics } => write!(f, "{topics} topics need no sub-themes"),
            Self::Resized { from, to } => {
                write!(f, "the collection went from {from} to {to} texts")
            }
            Self::Rebuilt => write!(f, "a rebuild was asked for"),
            Self::Renamed { to: Some(name), .. } => write!(f, "a person named it {name:?}"),
            Self::Renamed { to: None, .. } => write!(f, "a person took its name away"),
            Self::Pinned { to: true, .. } => write!(f, "a person pinned it"),
            Self::Pinned { to: false, .. } => write!(f, "a person unpinned it"),
            Self::Replaced(Op::Merge, _) => write!(f, "a person merged them"),
            Self::Replaced(Op::New, _) => write!(f, "a person made it"),
            Self::Replaced(Op::Part, _) => write!(f, "a person split it off"),
            Self::Replaced(_, facts) => {
                match facts.iter().filter_map(Fact::holder).all_equal_value() {
                    Ok(from) => write!(f, "a person moved it here from {from}"),
                    Err(_) => write!(f, "a person moved it here"),
                }
            }
            Self::UndoneAt(op, seq) => write!(f, "a person undid the {op} of entry {seq}"),
            Self::Unfolded { original } => {
                write!(f, "a person said that it is no reprint of {original}")
            }
        }
    }
}

impl Tree {
    /// Logs an operation, and returns it so that documents can be added.
    pub(super) fn log(
        &mut self,
        op: Op,
        granule: GranuleId,
        others: &[GranuleId],
        reason: Reason,
    ) -> &mut Operation {
        let others = others.to_vec();
        self.pending.log.push_mut(Operation { op, granule, others, documents: Vec::new(), reason })
    }
}
