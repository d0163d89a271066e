//! The tree's tables: where it loads from, and where its changes go.

use std::collections::BTreeSet;

use super::{
    Batch, Snapshot,
    keys::{GRANULES, NEIGHBOURS, PROFILES, REPRINTS, VECTORS},
    records::{Ids, NodeRecord, ProfileRecord, VectorRecord},
};
use crate::{
    cache::{Sink, Source, loaded},
    document::DocId,
    error::Result,
    tree::{Doc, Node, Posted, Profile, Sinks, Sources},
    vector::Vector,
};

impl Sources for Snapshot {}

impl Sinks for Batch {
    fn clear_posted(&mut self) {
        self.entries[NEIGHBOURS.nth].clear();
    }
}

impl Source<Box<Node>> for Snapshot {
    fn load(&self, id: u32) -> Option<Box<Node>> {
        self.read_node(id).map(Box::new)
    }
}

impl Sink<Box<Node>> for Batch {
    fn store(&mut self, id: u32, node: Option<&Box<Node>>) {
        self.granules.push(id);
        self.entries[GRANULES.nth].set(id, node.map(|node| NodeRecord::from(&**node)).as_ref());
    }
}

impl Source<Doc> for Snapshot {
    fn load(&self, id: u32) -> Option<Doc> {
        let doc = self.read_doc(DocId(id))?;
        Some(Doc {
            time: doc.seconds(),
            place: doc.place,
            topic: doc.topic,
            reprints: doc.reprints,
        })
    }
}

/// A document's place is a part of its metadata, which the writer adds and removes.
impl Sink<Doc> for Batch {
    fn store(&mut self, id: u32, doc: Option<&Doc>) {
        if let Some((&Doc { place, topic, reprints, .. }, old)) = doc.zip(self.doc(DocId(id))) {
            self.put_doc(DocId(id), super::DocMeta { place, topic, reprints, ..old });
        }
    }
}

impl Snapshot {
    /// The vector by which an original was filed.
    pub fn vector(&self, id: DocId) -> Result<Option<Vector>> {
        Ok(VECTORS.get(&self.reader, id.0)?.map(Vector::from))
    }
}

impl Source<Vector> for Snapshot {
    fn load(&self, id: u32) -> Option<Vector> {
        loaded(self.vector(DocId(id)))
    }
}

impl Sink<Vector> for Batch {
    fn store(&mut self, id: u32, vector: Option<&Vector>) {
        self.vectors.set(id, vector.map(VectorRecord::from).as_ref());
    }
}

impl Source<BTreeSet<DocId>> for Snapshot {
    fn load(&self, id: u32) -> Option<BTreeSet<DocId>> {
        Some(loaded(self.find::<Ids>(REPRINTS, id))?.unpack())
    }
}

impl Sink<BTreeSet<DocId>> for Batch {
    fn store(&mut self, id: u32, reprints: Option<&BTreeSet<DocId>>) {
        self.entries[REPRINTS.nth].set(id, reprints.map(Ids::new).as_ref());
    }
}

impl Source<Profile> for Snapshot {
    fn load(&self, id: u32) -> Option<Profile> {
        loaded(self.find::<ProfileRecord>(PROFILES, id)).map(Profile::from)
    }
}

impl Sink<Profile> for Batch {
    fn store(&mut self, id: u32, profile: Option<&Profile>) {
        self.entries[PROFILES.nth].set(id, profile.map(ProfileRecord::from).as_ref());
    }
}

impl Source<Posted> for Snapshot {
    fn load(&self, term: u32) -> Option<Posted> {
        Some(loaded(self.find::<Ids>(NEIGHBOURS, term))?.unpack())
    }
}

impl Sink<Posted> for Batch {
    fn store(&mut self, term: u32, posted: Option<&Posted>) {
        self.entries[NEIGHBOURS.nth].set(term, posted.map(Ids::new).as_ref());
    }
}
