//! What is left of a damaged tree. Granules list what they hold and documents name their places, so
//! each side can stand in for the other.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    document::{DocId, GranuleId},
    error::Result,
    store::{
        codec,
        keys::{GRANULES, RUNS, RunPart},
        records::{DocMeta, NodeRecord, RunRecord},
        runs,
        sled::reader::Reader,
    },
    tree::{Granule, Kind, Node},
};

pub struct Outline {
    nodes: BTreeMap<GranuleId, Node>,
    pub whole: bool,
}

impl Outline {
    /// Reads each chunk by itself. `listed` has the runs that the header names. Without it, all are
    /// read: a later run has a higher id, and one that was merged says nothing that the new one does not.
    pub fn read(kv: &Reader, listed: Option<&[RunRecord]>) -> Result<Self> {
        let (mut nodes, mut sound) = (BTreeMap::new(), 0);
        let all_runs = kv.scavenge_bytes(RUNS, |number, chunk| {
            let wanted = |id: u64| match listed {
                Some(listed) => listed.iter().any(|run| run.id == id),
                None => runs::table_of(id) == GRANULES.nth,
            };
            if !RunPart::run_of_chunk(number).is_some_and(wanted) {
                return Ok(true);
            }
            let read = runs::for_each_in_chunk(kv, chunk, |id, bytes| {
                let id = GranuleId(id as u32);
                match bytes {
                    Some(bytes) => {
                        nodes.insert(id, codec::decode::<NodeRecord>(bytes).ok()?.into())
                    }
                    None => nodes.remove(&id),
                };
                Some(())
            });
            sound += u32::from(read.is_some());
            Ok(read.is_some())
        })?;
        let has_all =
            |listed: &[RunRecord]| sound == listed.iter().map(|run| run.chunks).sum::<u32>();
        Ok(Self { nodes, whole: listed.map_or(all_runs, has_all) })
    }

    /// The granules that hold some originals.
    pub fn holders(&self, wanted: impl Fn(DocId) -> bool) -> BTreeMap<DocId, GranuleId> {
        // A topic lists its events' documents too, so those come later, and count.
        let (events, others): (Vec<_>, Vec<_>) =
            self.nodes.iter().partition(|(_, node)| node.record.kind == Kind::Event);
        let held = others.into_iter().chain(events);
        let held = held.flat_map(|(id, node)| node.documents.iter().map(|doc| (*doc, *id)));
        held.filter(|(doc, _)| wanted(*doc)).collect()
    }

    /// With a bare granule for each lost one that a document or another granule names.
    pub fn into_granules(self, docs: &BTreeMap<DocId, DocMeta>) -> BTreeMap<GranuleId, Granule> {
        let (mut lost, mut parents) = (BTreeMap::new(), BTreeSet::new());
        let mut infer = |id: GranuleId, parent, kind| {
            if id != GranuleId::ROOT && !self.nodes.contains_key(&id) {
                let bare = Granule { parent, kind, undescribed: u32::MAX, ..Granule::default() };
                lost.entry(id).or_insert(bare);
            }
        };
        for (&id, node) in &self.nodes {
            let kind = if node.record.kind == Kind::Theme { Kind::TopicEvent } else { Kind::Event };
            node.themes.iter().for_each(|&theme| infer(theme, id, Kind::Theme));
            node.children.iter().for_each(|&child| infer(child, id, kind));
        }
        for Granule { parent, kind, .. } in self.nodes.values().map(|node| &node.record) {
            let above = if *kind == Kind::Event { Kind::Topic } else { Kind::Theme };
            infer(*parent, GranuleId::ROOT, above);
            parents.insert(*parent);
        }
        for doc in docs.values() {
            match doc.topic() {
                None => infer(doc.place.granule, GranuleId::ROOT, Kind::Theme),
                Some(topic) => {
                    infer(topic, GranuleId::ROOT, Kind::TopicEvent);
                    infer(doc.place.granule, topic, Kind::Event);
                    parents.extend((topic != doc.place.granule).then_some(topic));
                }
            }
        }
        for (id, granule) in &mut lost {
            if granule.kind == Kind::TopicEvent && parents.contains(id) {
                granule.kind = Kind::Topic;
            }
        }
        self.nodes.into_iter().map(|(id, node)| (id, node.record)).chain(lost).collect()
    }
}
