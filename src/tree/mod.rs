//! The tree of themes, topics and events, and the operations that keep it in shape.
//!
//! It is pure and deterministic: it takes vectors and returns its changes for the caller to store.
//! `docs/algorithm.md` explains the rules.

mod centroid;
mod changes;
mod check;
mod clock;
mod communities;
mod correct;
mod correspond;
mod describe;
mod events;
mod facts;
mod granule;
mod insert;
mod level;
mod linkage;
mod membership;
mod mend;
mod modularity;
mod neighbours;
mod operation;
mod originals;
mod params;
mod partition;
mod prune;
mod rebuild;
mod regroup;
mod restore;
mod scratch;
mod settle;
mod similarity;
mod structure;
mod subjects;
mod themes;
mod topics;
mod undo;

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

pub use check::check;
pub use correct::Correction;
pub use granule::{Granule, Kind, Place, Second, Span, State};
pub use membership::Former;
pub use mend::mend;
pub use operation::{Op, Operation, Reason};
pub use originals::precedence;
pub use params::Params;
pub use restore::Member;
pub use scratch::Scratch;
pub use undo::Since;

use crate::{
    document::{DocId, GranuleId},
    id_map::IdMap,
};
use structure::{Doc, Node};

/// Raise this when the same documents are clustered differently. `status` then suggests `rebuild`.
pub const VERSION: u32 = 2;

const ROOT: GranuleId = GranuleId::ROOT;

/// A collection's granules and the places of its documents.
pub struct Tree {
    params: Params,
    state: State,
    nodes: IdMap<GranuleId, Box<Node>>,
    docs: IdMap<DocId, Doc>,
    /// The reprints of each original that has any.
    reprints: FxHashMap<DocId, BTreeSet<DocId>>,
    /// The documents that a person placed.
    pinned_docs: BTreeSet<DocId>,
    /// Pinned documents that have just been removed, with their granules. Their followers are
    /// released unless they are back by the next commit.
    vacated: BTreeMap<DocId, GranuleId>,
    /// Granules that have changed since they were examined.
    unsettled: BTreeSet<GranuleId>,
    /// Granules that have lost something, and may no longer be worth keeping.
    shrunk: BTreeSet<GranuleId>,
    postings: neighbours::Postings,
    clock: clock::Clock,

    pending: changes::Pending,
}

impl Tree {
    /// A tree of only the root.
    pub fn new(params: Params) -> Self {
        let mut tree = Self {
            params,
            state: State::default(),
            nodes: IdMap::default(),
            docs: IdMap::default(),
            reprints: FxHashMap::default(),
            pinned_docs: BTreeSet::new(),
            vacated: BTreeMap::new(),
            unsettled: BTreeSet::new(),
            shrunk: BTreeSet::new(),
            postings: Default::default(),
            clock: Default::default(),

            pending: Default::default(),
        };
        tree.nodes.insert(ROOT, Node::new(Granule::default()));
        tree.touch(ROOT);
        tree
    }
}
