//! Opening a stored tree, and saving what has changed. All that bears on filing is stored, so a tree
//! goes on the same whether or not it was closed between two batches.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    Doc, Granule, Kind, Node, Params, Posted, Profile, ROOT, Tree,
    clock::{Clock, DayCount},
};
use crate::{
    cache::{Sink, Source, Table},
    document::{DAY, DocId, GranuleId},
    vector::Vector,
};

const MB: usize = 1 << 20;
/// The bytes of a granule's keywords and exemplars, and of a text's subject and the allocator's rounding.
const DESCRIPTION: usize = 500;
const SUBJECT: usize = 48;

/// The counters of a tree, and its few short lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// The last granule id that was given.
    pub last_id: u32,
    /// The highest document id that it has held.
    pub last_document: DocId,
    /// The number of distinct texts at the last re-weighing.
    pub weighed_at: u32,
    /// The insertions since the tree last settled.
    pub arrivals: u32,
    /// The documents that have been posted under their terms, and a bound on those terms.
    pub posted: u32,
    pub posted_terms: u32,
    /// How many granules there are of each kind, without the root.
    pub kinds: [u32; 4],
    /// The documents that a person placed.
    pub pinned: BTreeSet<DocId>,
    /// The granules that a person named.
    pub named: BTreeSet<GranuleId>,
    /// Granules that have changed since the tree last settled.
    pub unsettled: BTreeSet<GranuleId>,
    /// Those that are to be examined when the run ends.
    pub waiting_topics: BTreeSet<GranuleId>,
    pub waiting_themes: BTreeSet<GranuleId>,
    /// How many texts each day has.
    pub days: Vec<DayCount>,
}

impl State {
    pub(super) fn recount(&mut self, was: Option<Kind>, is: Option<Kind>) {
        was.inspect(|&kind| self.kinds[kind as usize] -= 1);
        is.inspect(|&kind| self.kinds[kind as usize] += 1);
    }

    /// About how many texts were published within a span.
    pub fn texts_within(&self, span: super::Span) -> u32 {
        let days = span.first.div_euclid(DAY)..=span.last.div_euclid(DAY);
        self.days
            .iter()
            .filter(|(day, ..)| days.contains(&i64::from(*day)))
            .map(|(_, texts, _)| texts)
            .sum()
    }

    /// The number of granules of some kinds, without the root.
    pub fn count(&self, wanted: impl Fn(Kind) -> bool) -> usize {
        let kinds = [Kind::Theme, Kind::Topic, Kind::Event, Kind::TopicEvent].into_iter();
        kinds.filter(|&kind| wanted(kind)).map(|kind| self.kinds[kind as usize] as usize).sum()
    }
}

/// Where a tree's tables are read from.
pub trait Sources:
    Source<Box<Node>>
    + Source<Doc>
    + Source<Vector>
    + Source<BTreeSet<DocId>>
    + Source<Profile>
    + Source<Posted>
    + 'static
{
}

/// Where their changes go.
pub trait Sinks:
    Sink<Box<Node>> + Sink<Doc> + Sink<Vector> + Sink<BTreeSet<DocId>> + Sink<Profile> + Sink<Posted>
{
    /// Deletes every term's postings.
    fn clear_posted(&mut self);
}

impl Tree {
    /// A tree of only the root, which is held in memory.
    pub fn new(params: Params) -> Self {
        Self::unattached(params, State::default()).rooted()
    }

    /// A stored tree. It reads nothing until it is used.
    pub fn open(params: Params, state: State, source: Arc<impl Sources>) -> Self {
        let mut tree = Self::unattached(params, state);
        tree.attach_to(source);
        tree.rooted()
    }

    fn unattached(params: Params, state: State) -> Self {
        let (granules, documents) = (state.last_id + 1, state.last_document.0 + 1);
        Self {
            params,
            nodes: Table::new(granules),
            docs: Table::new(documents),
            vectors: Table::new(documents),
            reprints: Table::new(documents),
            profiles: Table::new(granules),
            postings: Table::new(state.posted_terms),
            vacated: Default::default(),
            shrunk: Default::default(),
            clock: Clock::new(&state.days),
            pending: Default::default(),
            state,
        }
    }

    fn rooted(mut self) -> Self {
        if self.state.last_document == DocId(0) && self.nodes.get(ROOT).is_none() {
            self.nodes.insert(ROOT, Node::new(Granule::default()));
        }
        self
    }

    /// Takes a source that has all that was saved, and lets go of what has not been used lately.
    pub fn attach_to(&mut self, source: Arc<impl Sources>) {
        let ids = |node: &Node| node.children.len() + node.themes.len() + node.documents.len();
        self.nodes.attach(source.clone(), 32 * MB, |node| {
            size_of::<Node>() + DESCRIPTION + 4 * ids(node)
        });
        self.profiles.attach(source.clone(), 16 * MB, |profile| size_of_val(&profile.terms[..]));
        self.docs.attach(source.clone(), 20 * MB, |_| 0);
        self.vectors.attach(source.clone(), 56 * MB, |vector| 4 * vector.len() + SUBJECT);
        self.reprints.attach(source.clone(), 4 * MB, |reprints| 64 + 8 * reprints.len());
        self.postings.attach(source, 28 * MB, |posted| {
            4 * posted.capacity() * usize::from(posted.spilled())
        });
    }

    /// The granules that are unsaved, retired ones included.
    pub fn changed(&self) -> Vec<GranuleId> {
        self.nodes.changed()
    }

    /// Hands over what has changed, after [`Self::take_changes`], and returns the state to store.
    pub fn save(&mut self, sink: &mut impl Sinks) -> State {
        if std::mem::take(&mut self.pending.reposted) {
            sink.clear_posted();
        }
        self.nodes.save(sink);
        self.docs.save(sink);
        self.vectors.save(sink);
        self.reprints.save(sink);
        self.profiles.save(sink);
        self.postings.save(sink);
        (self.state.posted_terms, self.state.days) = (self.postings.stored(), self.clock.counts());
        self.state.clone()
    }
}
