//! Brings a stored tree back into memory.

use super::{
    Granule, Kind, Params, Place, ROOT, State, Tree, check,
    structure::{Doc, Node},
};
use crate::{
    document::{DocId, GranuleId},
    vector::Vector,
};

/// A stored document, as the tree needs it.
#[derive(Clone, Debug)]
pub struct Member {
    /// Its id.
    pub id: DocId,
    /// Its publication time, in seconds since the Unix epoch.
    pub time: Option<i64>,
    /// Its vector; empty for a reprint.
    pub vector: Vector,
    /// Where it is.
    pub place: Place,
}

impl Tree {
    /// The tree of these records, with its members in order of id. Restoring changes nothing.
    /// The error is the first fault that [`check`](check()) finds in them.
    pub fn restore(
        params: Params,
        state: State,
        granules: Vec<(GranuleId, Granule)>,
        members: impl Iterator<Item = Member>,
    ) -> Result<Self, String> {
        let members: Vec<Member> = members.collect();
        let places: Vec<_> =
            members.iter().map(|member| (member.id, member.time, member.place)).collect();
        if let Some(fault) = check(&granules, &places).into_iter().next() {
            return Err(fault);
        }
        if let Some((id, _)) = granules.iter().find(|(id, _)| id.0 > state.last_id) {
            return Err(format!("{id} is beyond the last id that was given"));
        }
        let mut tree = Self { state, ..Self::new(params) };
        if granules.is_empty() {
            return Ok(tree);
        }
        granules.into_iter().for_each(|(id, record)| _ = tree.nodes.insert(id, Node::new(record)));
        let ids = tree.nodes.ids();
        for &id in &ids {
            let Granule { parent, kind, unexamined, .. } = tree.nodes[id].record;
            if id != ROOT {
                tree.nodes[parent].children.push(id);
            }
            if unexamined > 0 && kind != Kind::Event {
                tree.unsettled.insert(id);
            }
        }
        for Member { id, time, vector, place } in members {
            tree.postings.add(id, &vector);
            tree.clock.shift(time, 1);
            tree.docs.insert(id, Doc { vector, time, place, topic: ROOT });
            match place.duplicate_of {
                Some(original) => _ = tree.reprints.entry(original).or_default().insert(id),
                None => tree.list(id, place.granule),
            }
            if place.pinned {
                tree.pinned_docs.insert(id);
            }
        }
        tree.date(&ids);
        for id in ids {
            let node = &mut tree.nodes[id];
            node.examined_width = node.children.len();
            node.was_topic = node.record.kind.is_topic();
        }
        tree.pending = Default::default();
        Ok(tree)
    }
}
