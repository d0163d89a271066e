//! A granule with what it holds, and a document as the tree knows it.

use super::{Granule, Kind, Place, Span};
use crate::document::{DocId, GranuleId};

/// A document's place, and what goes with that.
#[derive(Clone, Copy, Default)]
pub struct Doc {
    /// In Unix seconds.
    pub time: Option<i64>,
    /// A reprint's granule and topic follow its original's at the end of each batch.
    pub place: Place,
    /// The topic at or above its granule; the root if it lies loose in a theme.
    pub topic: GranuleId,
    /// How many it has.
    pub reprints: u32,
}

/// Each list is in order of id.
#[derive(Clone, Default)]
pub struct Node {
    pub record: Granule,
    pub children: Vec<GranuleId>,
    /// Those of the children that are themes.
    pub themes: Vec<GranuleId>,
    /// Originals. A topic lists those of its events too; a theme only its loose ones.
    pub documents: Vec<DocId>,
    /// That of the documents that it holds itself, with their reprints.
    pub held: Option<Span>,
    /// How many children it had after its last examination.
    pub examined_width: usize,

    // The rest lasts only to the end of a batch.
    /// The kind under which the tree's state counts it.
    pub(super) counted_as: Option<Kind>,
    pub(super) touched: bool,
    pub(super) has_lost: bool,
    pub(super) held_may_be_less: bool,
}

impl Node {
    pub(super) fn new(record: Granule) -> Box<Self> {
        Box::new(Self { record, ..Self::default() })
    }

    /// A stored node, whose lists the caller fills in.
    pub fn stored(record: Granule) -> Self {
        Self { counted_as: Some(record.kind), record, ..Self::default() }
    }

    pub(super) fn hold(&mut self, span: Option<Span>) {
        self.held = Span::covering(self.held.into_iter().chain(span));
    }

    /// Only a document at either end can narrow the span.
    pub(super) fn release(&mut self, span: Option<Span>) {
        let at_an_end =
            |(held, gone): (Span, Span)| gone.first <= held.first || gone.last >= held.last;
        self.held_may_be_less |= self.held.zip(span).is_some_and(at_an_end);
    }
}
