//! The tree of themes, topics and events, and the operations that keep it in shape.
//!
//! It is pure and deterministic: it takes vectors and returns [`Changes`] for the caller to store.
//! `docs/algorithm.md` explains the rules.

mod changes;
mod check;
mod communities;
mod correct;
mod correspond;
mod describe;
mod events;
mod granule;
mod insert;
mod level;
mod linkage;
mod modularity;
mod neighbours;
mod operation;
mod params;
mod partition;
mod prune;
mod rebuild;
mod restore;
mod settle;
mod similarity;
mod structure;
mod themes;
mod topics;

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

pub use changes::Changes;
pub use check::check;
pub use correct::Correction;
pub use granule::{Granule, Kind, Place, Span, State};
pub use operation::{Op, Operation, Reason};
pub use params::Params;
pub use restore::Member;

use crate::document::{DocId, GranuleId};
use structure::{Doc, Node, Table};

const ROOT: GranuleId = GranuleId::ROOT;

/// A collection's granules and the places of its documents.
pub struct Tree {
    params: Params,
    state: State,
    nodes: Table<GranuleId, Box<Node>>,
    docs: Table<DocId, Doc>,
    /// The reprints of each original that has any.
    reprints: FxHashMap<DocId, BTreeSet<DocId>>,
    /// The documents that a person placed.
    leaders: BTreeSet<DocId>,
    /// Where a person had placed documents that were just removed, in case that was half of an edit.
    vacated: FxHashMap<DocId, GranuleId>,
    /// Granules that have changed since they were examined.
    unsettled: BTreeSet<GranuleId>,
    /// Granules that have lost something, and may no longer be worth keeping.
    shrunk: BTreeSet<GranuleId>,
    postings: neighbours::Postings,
    probe: similarity::Probe,
    /// A second probe, for describing a granule while the first is in use.
    sketch: similarity::Probe,
    slots: similarity::Slots,
    pending: changes::Pending,
}

impl Tree {
    /// A tree of only the root.
    pub fn new(params: Params) -> Self {
        let mut tree = Self {
            params,
            state: State::default(),
            nodes: Table::default(),
            docs: Table::default(),
            reprints: FxHashMap::default(),
            leaders: BTreeSet::new(),
            vacated: FxHashMap::default(),
            unsettled: BTreeSet::new(),
            shrunk: BTreeSet::new(),
            postings: Default::default(),
            probe: Default::default(),
            sketch: Default::default(),
            slots: Default::default(),
            pending: Default::default(),
        };
        tree.nodes.insert(ROOT, Node::new(Granule::default()));
        tree.touch(ROOT);
        tree
    }
}
