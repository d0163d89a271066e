//! The log's entries.

use serde::{Deserialize, Serialize};

use super::{KindLayout, layout::layouts};
use crate::{
    document::{DocId, GranuleId},
    store::{Snapshot, keys::CORRECTIONS},
    tree::{Fact, Kind, Op, Operation, Place, Reason},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct LogEntry {
    /// Counts up from 1.
    pub seq: u64,
    /// Unix seconds.
    pub time: i64,
    pub change: Change,
    /// What its granule was at the time, and what it was called.
    #[serde(with = "optional_kind")]
    pub kind: Option<Kind>,
    pub caption: Option<Caption>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Caption {
    pub text: String,
    /// The document whose words these are. They go when it does.
    pub quotes: Option<DocId>,
}

impl LogEntry {
    /// Without the words of a document that has been removed.
    pub fn redacted(self, snapshot: &Snapshot) -> Self {
        let stands = |caption: &Caption| caption.quotes.is_none_or(|id| snapshot.doc(id).is_some());
        Self { caption: self.caption.filter(stands), ..self }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Change {
    Added(DocId, GranuleId),
    Updated(DocId, GranuleId),
    Removed(DocId),
    Tree(Operation),
}

impl Change {
    /// The granule that it was done to, or that took the document.
    pub fn granule(&self) -> Option<GranuleId> {
        match self {
            Self::Added(_, granule) | Self::Updated(_, granule) => Some(*granule),
            Self::Removed(_) => None,
            Self::Tree(operation) => Some(operation.granule),
        }
    }

    /// What the history lists it under.
    pub(in crate::store) fn subjects(&self) -> impl Iterator<Item = u32> {
        let done = if let Self::Tree(done) = self { Some(done) } else { None };
        let granules = done.into_iter().flat_map(|done| done.others.iter().chain([&done.granule]));
        granules.map(|id| id.0).chain(self.is_by_a_person().then_some(CORRECTIONS))
    }

    /// Whether a person did it. Such entries are kept for good.
    pub fn is_by_a_person(&self) -> bool {
        matches!(self, Self::Tree(done) if done.op.is_correction() || done.op == Op::Undo)
    }
}

layouts! {
    struct Operation {
        op: Op,
        granule: GranuleId,
        others: Vec<GranuleId>,
        documents: Vec<DocId>,
        reason: Reason,
    }

    enum Op {
        Create, Generalize, Prune, Refine, Split, Refile, Reweigh, Rebuild,
        Rename, Move, Merge, Pin, Undo, Unfold, New, Part,
    }

    enum Reason {
        Alike { similarity: f32, threshold: f32 },
        Reprinted,
        Apart { parts: u32 },
        Events { events: u32 },
        OneEvent,
        Modularity { groups: u32, modularity: f32 },
        BetterFit { moved: u32 },
        TooSmall { size: u32 },
        OnlyChild,
        Narrow { topics: u32 },
        Resized { from: u32, to: u32 },
        Rebuilt,
        Renamed { from: Option<String>, to: Option<String> },
        Pinned { from: bool, to: bool },
        Unfolded { original: DocId },
        Parted,
        UndoneAt(Op, u64),
        Replaced(Op, Vec<Fact>),
    }

    enum Fact {
        Lived(GranuleId, GranuleId, #[serde(with = "KindLayout")] Kind),
        Made(GranuleId),
        Under(GranuleId, GranuleId),
        Named(GranuleId, Option<String>, DocId),
        Pinned(GranuleId, bool),
        Placed(DocId, Place, GranuleId),
        Joined(GranuleId, GranuleId),
    }
}

mod optional_kind {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Kind, KindLayout};

    #[derive(Serialize, Deserialize)]
    struct Stored(#[serde(with = "KindLayout")] Kind);

    pub fn serialize<S: Serializer>(kind: &Option<Kind>, to: S) -> Result<S::Ok, S::Error> {
        kind.map(Stored).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Kind>, D::Error> {
        Ok(Option::deserialize(from)?.map(|Stored(kind)| kind))
    }
}
