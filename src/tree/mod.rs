//! The tree of themes, topics and events, and the operations that keep it in shape.
//!
//! It is deterministic, and knows nothing of the store: it loads what it touches from a [`Source`],
//! and hands its changes to a [`Sink`].
//! `docs/algorithm.md` explains the rules.

mod assignment;
mod centroid;
mod changes;
mod check;
mod clock;
mod communities;
mod constraints;
mod correct;
mod describe;
mod events;
mod examples;
mod facts;
mod granule;
mod insert;
mod level;
mod linkage;
mod membership;
mod mend;
mod modularity;
mod neighbours;
mod node;
mod operation;
mod originals;
mod params;
mod partition;
mod prune;
mod rebuild;
mod regroup;
mod restore;
mod sample;
mod scratch;
mod settle;
mod similarity;
mod storage;
mod structure;
mod subjects;
mod themes;
mod topics;
mod undo;

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use changes::Changes;
pub use check::check;
pub use correct::Correction;
pub use describe::Profile;
pub use facts::Fact;
pub use granule::{Granule, Kind, Place, Second};
pub use membership::Former;
pub use mend::mend;
pub use neighbours::Posted;
pub use node::{Doc, Node};
pub use operation::{Op, Operation, Reason};
pub use originals::precedence;
pub use params::Params;
pub use sample::sample;
pub use scratch::Scratch;
pub use storage::{Sinks, Sources, State};
pub use undo::Since;

pub use crate::document::Span;
use crate::{
    cache::Table,
    document::{DocId, GranuleId},
    vector::{TermId, Vector},
};

/// Raise this when the same documents are clustered differently. `status` then suggests `rebuild`.
pub const VERSION: u32 = 3;

const ROOT: GranuleId = GranuleId::ROOT;

/// A collection's granules and the places of its documents.
pub struct Tree {
    params: Params,
    state: State,
    nodes: Table<GranuleId, Box<Node>>,
    docs: Table<DocId, Doc>,
    /// Of the originals.
    vectors: Table<DocId, Vector>,
    /// The reprints of each original that has any.
    reprints: Table<DocId, BTreeSet<DocId>>,
    /// The mean vectors of themes, made on demand.
    profiles: Table<GranuleId, Profile>,
    /// Each term's latest documents. Entries may be stale: they are only hints.
    postings: Table<TermId, Posted>,
    /// Pinned documents that have just been removed, with their granules. Their followers are
    /// released unless they are back by the next commit.
    vacated: BTreeMap<DocId, GranuleId>,
    /// Granules that have lost something, and may no longer be worth keeping.
    shrunk: BTreeSet<GranuleId>,
    clock: clock::Clock,
    pending: changes::Pending,
}
