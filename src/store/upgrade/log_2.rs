//! The log of format 2, frozen as [its other types](super::format_2) are. Format 1 had the same
//! changes, without the last few operations and reasons.

use serde::{Deserialize, Serialize};

use super::format_2::{Kind, Place};

#[derive(Serialize, Deserialize)]
pub struct LogEntry {
    pub seq: u64,
    pub time: i64,
    pub change: Change,
    pub kind: Option<Kind>,
    /// Its text, and the document that it quotes.
    pub caption: Option<(String, Option<u32>)>,
}

#[derive(Serialize, Deserialize)]
pub enum Change {
    Added(u32, u32),
    Updated(u32, u32),
    Removed(u32),
    Tree(Operation),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Operation {
    pub op: Op,
    pub granule: u32,
    pub others: Vec<u32>,
    pub documents: Vec<u32>,
    pub reason: Reason,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Op {
    Create,
    Generalize,
    Prune,
    Refine,
    Split,
    Refile,
    Reweigh,
    Rebuild,
    Rename,
    Move,
    Merge,
    Pin,
    Undo,
    Unfold,
    New,
    Part,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Reason {
    Alike(f32, f32),
    Reprinted,
    Apart(u32),
    Events(u32),
    OneEvent,
    Modularity(u32, f32),
    BetterFit(u32),
    TooSmall(u32),
    OnlyChild,
    Narrow(u32),
    Resized(u32, u32),
    Rebuilt,
    Renamed(Option<String>, Option<String>),
    /// Where from, and whether it was pinned.
    MovedDocument(u32, bool),
    MovedGranule(u32, bool),
    /// The absorbed granule, which is the first of `others` before its children, and whether the
    /// survivor was pinned.
    Merged(Outline, bool),
    Pinned(bool, bool),
    /// It cancels the latest correction that stands.
    Undone(Op),
    Unfolded(u32),
    Parted,
    ByHand(Op, Before),
    UndoneAt(Op, u64),
}

/// The part of the tree around a correction, changed or not.
#[derive(Clone, Serialize, Deserialize)]
pub struct Before {
    pub granules: Vec<(u32, Outline)>,
    pub places: Vec<(u32, Place)>,
    pub made: Vec<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    pub parent: u32,
    pub kind: Kind,
    pub name: Option<String>,
    pub pinned: bool,
}
