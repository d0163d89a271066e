//! The tree's granules, vectors and lists as they are stored.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::layout::layouts;
use crate::{
    document::{DocId, GranuleId},
    tree::{Former, Granule, Kind, Node, Place, Profile, Second, Span},
    vector::{Names, Vector, varint},
};

/// JSON has a form of its own for this.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Kind")]
pub(super) enum KindLayout {
    Theme,
    Topic,
    Event,
    TopicEvent,
}

layouts! {
    struct Granule {
        parent: GranuleId,
        #[serde(with = "KindLayout")] kind: Kind,
        size: u32,
        distinct: u32,
        span: Option<Span>,
        keywords: Vec<String>,
        exemplars: Vec<DocId>,
        second: Option<Box<Second>>,
        name: Option<String>,
        named_through: DocId,
        pinned: bool,
        made: bool,
        awaited: u32,
        unexamined: u32,
        undescribed: u32,
        edition: u32,
    }

    struct Span { first: i64, last: i64 }

    struct Second { chinese: bool, keywords: Vec<String>, exemplars: Vec<DocId> }

    struct Place {
        granule: GranuleId,
        duplicate_of: Option<DocId>,
        pinned: bool,
        follows: Option<DocId>,
        unfolded: bool,
    }

    struct Former { place: Place, path: Vec<GranuleId>, fixed: bool, #[serde(skip)] vector: Vector }
}

/// Ids as the gaps between them, flagged where one goes back.
#[derive(Default, Serialize, Deserialize)]
pub struct Ids(#[serde(with = "serde_bytes")] Vec<u8>);

impl Ids {
    pub fn new<'a, Id: Copy + Into<u32> + 'a>(ids: impl IntoIterator<Item = &'a Id>) -> Self {
        let ids = ids.into_iter();
        let (mut bytes, mut last) = (Vec::with_capacity(2 * ids.size_hint().0 + 4), 0);
        for id in ids.map(|&id| id.into()) {
            varint::write(&mut bytes, id.abs_diff(last), id < last);
            last = id;
        }
        Self(bytes)
    }

    pub fn unpack<Id: From<u32>, All: FromIterator<Id>>(&self) -> All {
        let (mut rest, mut id) = (&self.0[..], 0u32);
        let next = || {
            let (gap, back) = varint::read(&mut rest)?;
            id = if back { id.wrapping_sub(gap) } else { id.wrapping_add(gap) };
            Some(Id::from(id))
        };
        std::iter::from_fn(next).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct NodeRecord {
    pub granule: Granule,
    children: Ids,
    themes: Ids,
    documents: Ids,
    held: Option<(i64, i64)>,
    examined_width: u32,
}

impl From<&Node> for NodeRecord {
    fn from(node: &Node) -> Self {
        Self {
            granule: node.record.clone(),
            children: Ids::new(&node.children),
            themes: Ids::new(&node.themes),
            documents: Ids::new(&node.documents),
            held: node.held.map(|span| (span.first, span.last)),
            examined_width: node.examined_width as u32,
        }
    }
}

impl From<NodeRecord> for Node {
    fn from(record: NodeRecord) -> Self {
        let mut node = Self::stored(record.granule);
        (node.children, node.themes) = (record.children.unpack(), record.themes.unpack());
        node.documents = record.documents.unpack();
        node.held = record.held.map(|(first, last)| Span { first, last });
        node.examined_width = record.examined_width as usize;
        node
    }
}

#[derive(Serialize, Deserialize)]
pub struct ProfileRecord {
    terms: Ids,
    weights: Vec<f32>,
    length: f32,
    distinct: u32,
}

impl From<&Profile> for ProfileRecord {
    fn from(&Profile { ref terms, length, distinct }: &Profile) -> Self {
        let weights = terms.iter().map(|entry| entry.1).collect();
        Self { terms: Ids::new(terms.iter().map(|entry| &entry.0)), weights, length, distinct }
    }
}

impl From<ProfileRecord> for Profile {
    fn from(ProfileRecord { terms, weights, length, distinct }: ProfileRecord) -> Self {
        let terms: Vec<u32> = terms.unpack();
        Self { terms: terms.into_iter().zip(weights).collect(), length, distinct }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct VectorRecord {
    /// For each term, the gap from the last as a varint, and a byte of weight.
    entries: ByteBuf,
    names: Vec<u16>,
    day: Option<f32>,
    chinese: bool,
    /// Empty for none.
    subject: ByteBuf,
}

impl From<&Vector> for VectorRecord {
    fn from(vector: &Vector) -> Self {
        let (mut entries, mut last) = (Vec::with_capacity(4 * vector.len()), 0);
        for (term, units) in vector.units() {
            varint::write(&mut entries, term - std::mem::replace(&mut last, term), false);
            entries.push(units as u8);
        }
        let subject = vector.subject.iter().flat_map(|subject| subject.map(i8::cast_unsigned));
        Self {
            entries: entries.into(),
            names: vector.names.0.into_iter().take_while(|name| *name != 0).collect(),
            day: vector.day,
            chinese: vector.chinese,
            subject: Vec::from_iter(subject).into(),
        }
    }
}

impl From<VectorRecord> for Vector {
    fn from(record: VectorRecord) -> Self {
        let (mut rest, mut term) = (&record.entries[..], 0u32);
        let mut vector = Self::from_units(std::iter::from_fn(|| {
            term = term.wrapping_add(varint::read(&mut rest)?.0);
            Some((term, u32::from(*rest.split_off_first()?)))
        }));
        vector.names = Names(std::array::from_fn(|at| record.names.get(at).copied().unwrap_or(0)));
        (vector.day, vector.chinese) = (record.day, record.chinese);
        vector.subject =
            record.subject.first_chunk().map(|bytes| Box::new(bytes.map(u8::cast_signed)));
        vector
    }
}
