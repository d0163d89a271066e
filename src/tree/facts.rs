//! What a correction replaced, as facts about single granules and documents. The log keeps them, and
//! undoing any correction is making its facts true again.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Granule, Kind, Op, Operation, Place, ROOT, Reason, Tree, structure::Group};
use crate::document::{DocId, GranuleId};

/// A theme with no more children and loose documents than this may be dissolved by losing some.
const FRAIL: usize = 3;

/// One thing that was so before a correction. In a list, parents come before their children.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    /// A granule existed, with this parent.
    Lived(GranuleId, GranuleId, Kind),
    /// It did not exist.
    Made(GranuleId),
    /// Its parent.
    Under(GranuleId, GranuleId),
    /// Its name, and the last document when it was named.
    Named(GranuleId, Option<String>, DocId),
    Pinned(GranuleId, bool),
    /// A document's place and topic.
    Placed(DocId, Place, GranuleId),
    /// The survivor of a merge and the other were apart. All that they held is among the facts.
    Joined(GranuleId, GranuleId),
}

impl Fact {
    /// Where it says that something was.
    pub(super) fn holder(&self) -> Option<GranuleId> {
        match *self {
            Self::Under(_, granule) | Self::Placed(_, Place { granule, .. }, _) => Some(granule),
            _ => None,
        }
    }

    /// The same for facts of which only one can be true at a time.
    pub(super) fn subject(&self) -> (u8, u32) {
        match *self {
            Self::Lived(id, ..) | Self::Made(id) => (0, id.0),
            Self::Under(id, _) => (1, id.0),
            Self::Named(id, ..) => (2, id.0),
            Self::Pinned(id, _) => (3, id.0),
            Self::Placed(doc, ..) => (4, doc.0),
            Self::Joined(_, gone) => (5, gone.0),
        }
    }
}

impl Tree {
    /// Makes a change to some groups, and logs it with the facts that it replaced. `around` are the
    /// granules that it may rearrange. `change` returns the granule that the entry is about.
    pub(super) fn recorded(
        &mut self,
        op: Op,
        (groups, around): (&[Group], &[Group]),
        change: impl FnOnce(&mut Self) -> GranuleId,
    ) -> &mut Operation {
        let (others, documents): (Vec<_>, Vec<_>) =
            groups.iter().partition_map(|group| match *group {
                Group::Granule(id) => itertools::Either::Left(id),
                Group::Lone(doc) => itertools::Either::Right(doc),
            });
        let (last, mut facts) = (self.state.last_id, self.facts_around(&[groups, around].concat()));
        // These are recorded even if they stay as they are: a person has decided that they should.
        let (mut chosen, mut placed) =
            (BTreeSet::from_iter(others.clone()), BTreeSet::from_iter(documents.clone()));
        let pinned = chosen.clone();
        if op == Op::Merge {
            (chosen, placed) = self.branches(others.clone());
        }
        let granule = change(self);
        self.prune();
        facts.retain(|fact| {
            !self.holds(fact)
                || match fact {
                    Fact::Lived(id, ..) => op == Op::Merge && chosen.contains(id),
                    Fact::Under(id, _) => chosen.contains(id),
                    Fact::Pinned(id, _) => pinned.contains(id),
                    Fact::Placed(doc, ..) => placed.contains(doc),
                    _ => false,
                }
        });
        // Should a moved document be removed, one of its reprints takes over its place.
        let copies = facts.iter().filter_map(|fact| match *fact {
            Fact::Placed(doc, place, topic) if self.docs[doc].place.pinned => {
                Some(self.reprints_of(doc).map(move |copy| Fact::Placed(copy, place, topic)))
            }
            _ => None,
        });
        facts.extend(copies.flatten().collect_vec());
        facts.extend((last + 1..=self.state.last_id).map(|id| Fact::Made(GranuleId(id))));
        if let (Op::Merge, &[gone, kept]) = (op, &others[..]) {
            facts.push(Fact::Joined(kept, gone));
        }
        let entry = self.log(op, granule, &others, Reason::Replaced(op, facts));
        entry.documents = documents;
        entry
    }

    /// Some granules and those below them, and their originals.
    fn branches(&self, mut open: Vec<GranuleId>) -> (BTreeSet<GranuleId>, BTreeSet<DocId>) {
        let (mut granules, mut documents) = (BTreeSet::new(), BTreeSet::new());
        while let Some(id) = open.pop() {
            if granules.insert(id) {
                documents.extend(&self.nodes[id].documents);
                open.extend(&self.nodes[id].children);
            }
        }
        (granules, documents)
    }

    /// All that a change to some groups may touch: they, their stories, and what may be dissolved above.
    fn facts_around(&self, groups: &[Group]) -> Vec<Fact> {
        let holder = |group: &Group| match *group {
            Group::Granule(id) => id,
            Group::Lone(doc) => self.docs[doc].place.granule,
        };
        let tops = groups.iter().filter_map(|group| match (self.topic_at(holder(group)), group) {
            (ROOT, Group::Lone(_)) => None,
            (ROOT, Group::Granule(theme)) => Some(*theme),
            (topic, _) => Some(topic),
        });
        let (mut granules, mut documents) = self.branches(tops.collect());
        for group in groups {
            if let Group::Lone(doc) = *group {
                documents.insert(doc);
                documents.extend(self.followers(doc, holder(group)));
            }
        }
        for above in groups.iter().flat_map(|group| self.lineage(holder(group))).unique() {
            let node = &self.nodes[above];
            granules.insert(above);
            if node.children.len() + node.documents.len() <= FRAIL + groups.len() {
                granules.extend(&node.children);
                documents.extend(&node.documents);
                // A theme that is left with one sub-theme takes over what that holds.
                for below in self.subthemes(above) {
                    granules.extend(&self.nodes[below].children);
                    documents.extend(&self.nodes[below].documents);
                }
            }
        }
        granules.remove(&ROOT);
        let granules = granules.into_iter().sorted_by_cached_key(|&id| self.lineage(id).count());
        let of_granule = |id| {
            let Granule { parent, kind, ref name, named_through, pinned, .. } =
                self.nodes[id].record;
            let name = Fact::Named(id, name.clone(), named_through);
            [Fact::Lived(id, parent, kind), Fact::Under(id, parent), name, Fact::Pinned(id, pinned)]
        };
        let of_document = |doc| Fact::Placed(doc, self.docs[doc].place, self.docs[doc].topic);
        granules.flat_map(of_granule).chain(documents.into_iter().map(of_document)).collect()
    }

    fn holds(&self, fact: &Fact) -> bool {
        let is =
            |id: &GranuleId, test: &dyn Fn(&Granule) -> bool| self.granule(*id).is_some_and(test);
        match fact {
            Fact::Lived(id, _, kind) => is(id, &|now| now.kind == *kind),
            Fact::Under(id, parent) => is(id, &|now| now.parent == *parent),
            Fact::Named(id, name, _) => is(id, &|now| now.name == *name),
            Fact::Pinned(id, pinned) => is(id, &|now| now.pinned == *pinned),
            Fact::Placed(doc, place, _) => self.docs[*doc].place == *place,
            Fact::Made(_) | Fact::Joined(..) => false,
        }
    }

    /// The facts of a logged correction.
    pub(super) fn facts(&self, &Operation { granule, ref reason, .. }: &Operation) -> Vec<Fact> {
        match reason {
            Reason::Replaced(_, facts) => facts.clone(),
            Reason::Renamed { from, .. } => {
                let through = self.granule(granule).map(|record| record.named_through);
                vec![Fact::Named(granule, from.clone(), through.unwrap_or_default())]
            }
            Reason::Pinned { from, .. } => vec![Fact::Pinned(granule, *from)],
            _ => Vec::new(),
        }
    }
}
