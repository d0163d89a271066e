//! The corrections that move things, and what is remembered so that each can be undone exactly.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Granule, Kind, Op, Place, ROOT, Reason, Scratch, Tree, structure::Group};
use crate::document::{DocId, GranuleId, Id};

/// A theme with no more children and loose documents than this may be dissolved by losing some.
const FRAIL: usize = 3;
/// Each try at parting a story asks this much more of it.
const STRICTER: f32 = 1.25;
const TRIES: usize = 20;
/// A part has at least one in this many of a story's texts.
const LEAST_PART: usize = 8;
/// A theme of one's own gathers for this many rounds, each from what the last gathered.
const ROUNDS: usize = 3;

/// How a part of the tree stood before a correction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Before {
    /// Parents come before their children.
    granules: Vec<(GranuleId, Outline)>,
    places: Vec<(DocId, Place)>,
    /// The granules that the correction made.
    made: Vec<GranuleId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Outline {
    parent: GranuleId,
    kind: Kind,
    name: Option<String>,
    pinned: bool,
}

impl Tree {
    pub(super) fn move_all(&mut self, ids: &[Id], to: GranuleId) -> Result<(), String> {
        self.live(to)?;
        let groups = self.groups(ids)?;
        for group in &groups {
            if let Group::Granule(id) = group {
                self.may_move(*id, to)?;
            }
        }
        self.recorded(Op::Move, &groups, &[to], |tree| {
            groups.iter().for_each(|&group| tree.place_by_hand(group, to));
            to
        });
        Ok(())
    }

    /// Makes a story of documents, and of the documents of events and stories.
    pub(super) fn new_story(&mut self, name: String, ids: &[Id]) -> Result<(), String> {
        let groups = self.groups(ids)?;
        if groups
            .iter()
            .any(|group| matches!(group, Group::Granule(id) if self.kind(*id) == Kind::Theme))
        {
            return Err("a story cannot be made of a theme".into());
        }
        let documents =
            groups.iter().flat_map(|group| self.members(group)).copied().unique().collect_vec();
        let first = documents.first().ok_or("there is no document to make a story of")?;
        let holder = self.docs[*first].place.granule;
        let theme = self.lineage(holder).find(|&id| self.kind(id) == Kind::Theme).unwrap_or(ROOT);
        self.recorded(Op::New, &groups, &[], |tree| {
            let story = tree.create(theme, Kind::TopicEvent);
            tree.set_name(story, Some(name));
            documents.iter().for_each(|&doc| tree.place_by_hand(Group::Lone(doc), story));
            story
        });
        Ok(())
    }

    /// Makes a theme around examples. They are fixed in it, so regrouping its parent brings it what
    /// is like them, now and later.
    pub(super) fn new_theme(
        &mut self,
        scratch: &mut Scratch,
        name: String,
        ids: &[Id],
        within: GranuleId,
    ) -> Result<(), String> {
        if self.live(within)?.kind != Kind::Theme {
            return Err(format!("{within} is not a theme, and cannot hold one"));
        }
        let examples = self.groups(ids)?;
        if examples
            .iter()
            .any(|group| matches!(group, Group::Granule(id) if self.is_within(within, *id)))
        {
            return Err(format!("{within} is inside one of the examples: that would make a cycle"));
        }
        self.recorded(Op::New, &[&examples[..], &[Group::Granule(within)]].concat(), &[], |tree| {
            let theme = tree.create(within, Kind::Theme);
            tree.set_name(theme, Some(name));
            for &example in &examples {
                // A document brings its story, rather than being torn from it.
                let story = match example {
                    Group::Lone(doc) => tree.docs[doc].topic,
                    Group::Granule(id) => tree.topic_at(id),
                };
                if story == ROOT || !tree.is_within(story, theme) {
                    let whole = story != ROOT && !tree.is_fixed(story);
                    tree.place_by_hand(if whole { Group::Granule(story) } else { example }, theme);
                }
            }
            for _ in 0..ROUNDS {
                tree.prune();
                if tree.nodes.get(within).is_some() {
                    tree.examine_theme(scratch, within, true);
                }
            }
            tree.examine_theme(scratch, theme, true);
            theme
        });
        Ok(())
    }

    /// Parts a story in two where it is weakest, and pins both.
    pub(super) fn part(&mut self, scratch: &mut Scratch, topic: GranuleId) -> Result<(), String> {
        if !self.live(topic)?.kind.is_topic() {
            return Err(format!("{topic} is not a story, and only a story can be split"));
        }
        let documents = self.nodes[topic].documents.clone();
        let level = |tries| self.params.topics().scaled(STRICTER.powi(tries as i32));
        let mut partings = (0..TRIES).map(|tries| self.cluster(scratch, &documents, level(tries)));
        let parts = partings.find(|parts| {
            parts.get(1).is_some_and(|second| second.len() * LEAST_PART >= documents.len())
        });
        let parts = parts.ok_or_else(|| {
            format!("{topic} has no weak place: use `granule new` to choose its parts")
        })?;
        let mut halves = [parts[0].clone(), parts[1].clone()];
        for part in &parts[2..] {
            self.set_query(scratch, part);
            let [first, second] =
                [0, 1].map(|at| self.similarity(scratch, parts[at].iter().copied(), level(0)));
            halves[usize::from(second > first)].extend(part);
        }
        halves.sort_by_key(|half| self.claim_to_id(topic, half));
        self.recorded(Op::Part, &[Group::Granule(topic)], &[], |tree| {
            let new = tree.create(tree.parent(topic), Kind::TopicEvent);
            halves[0].iter().for_each(|&doc| tree.move_document(doc, new));
            for id in [topic, new] {
                tree.nodes[id].record.pinned = true;
                tree.outdate(id);
            }
            tree.prune();
            [topic, new].into_iter().for_each(|id| tree.refine(scratch, id));
            new
        });
        Ok(())
    }

    fn groups(&self, ids: &[Id]) -> Result<Vec<Group>, String> {
        let group = |id: &Id| match *id {
            Id::Document(doc) => self.original(doc).map(Group::Lone),
            Id::Granule(id) => self.below_root(id).map(|_| Group::Granule(id)),
        };
        if ids.is_empty() {
            Err("no document or granule was chosen".into())
        } else {
            ids.iter().map(group).collect()
        }
    }

    fn place_by_hand(&mut self, group: Group, to: GranuleId) {
        match group {
            Group::Lone(doc) => {
                self.release_followers(doc, self.docs[doc].place.granule);
                self.move_document(doc, to);
                self.set_pinned(doc, true);
            }
            Group::Granule(id) => {
                self.nodes[id].record.pinned = true;
                self.touch(id);
                self.move_granule(id, to);
            }
        }
    }

    /// Makes a change to some groups, and logs it with how they and their stories stood. `change`
    /// returns the granule that the entry is about.
    fn recorded(
        &mut self,
        op: Op,
        groups: &[Group],
        also: &[GranuleId],
        change: impl FnOnce(&mut Self) -> GranuleId,
    ) {
        let holder = |group: &Group| match *group {
            Group::Granule(id) => (id, true),
            Group::Lone(doc) => (self.docs[doc].place.granule, false),
        };
        let (mut outlined, mut documents, mut open) =
            (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for (id, whole) in groups.iter().map(holder).chain(also.iter().map(|&id| (id, false))) {
            open.extend(
                Some(self.topic_at(id)).filter(|&topic| topic != ROOT).or(whole.then_some(id)),
            );
            for above in self.lineage(id) {
                let node = &self.nodes[above];
                outlined.insert(above);
                if node.children.len() + node.documents.len() <= FRAIL + groups.len() {
                    outlined.extend(&node.children);
                    documents.extend(&node.documents);
                }
            }
        }
        while let Some(id) = open.pop() {
            outlined.insert(id);
            documents.extend(&self.nodes[id].documents);
            open.extend(&self.nodes[id].children);
        }
        let (named, moved): (Vec<_>, Vec<_>) = groups.iter().partition_map(|group| match *group {
            Group::Granule(id) => itertools::Either::Left(id),
            Group::Lone(doc) => itertools::Either::Right(doc),
        });
        documents.extend(&moved);
        let outline = |id: GranuleId| {
            let Granule { parent, kind, ref name, pinned, .. } = self.nodes[id].record;
            (id, Outline { parent, kind, name: name.clone(), pinned })
        };
        let outlined = outlined
            .into_iter()
            .filter(|&id| id != ROOT)
            .sorted_by_key(|&id| self.lineage(id).count());
        let granules = outlined.map(outline).collect();
        let places = documents.into_iter().map(|doc: DocId| (doc, self.docs[doc].place)).collect();
        let last = self.state.last_id;
        let granule = change(self);
        let made = (last + 1..=self.state.last_id).map(GranuleId).collect();
        let others = named.into_iter().filter(|&id| id != ROOT).collect_vec();
        self.log(op, granule, &others, Reason::ByHand(op, Before { granules, places, made }))
            .documents = moved;
    }

    /// Puts back what is left of it. What has come to a granule that the correction made, or has
    /// followed a document that it moved, is filed afresh. Returns whether anything changed.
    pub(super) fn put_back(&mut self, scratch: &mut Scratch, before: &Before) -> bool {
        let mut changed = false;
        for (id, Outline { parent, kind, name, pinned }) in before.granules.iter().cloned() {
            if self.nodes.get(id).is_none() {
                self.pending.retired.retain(|(retired, _)| *retired != id);
                self.install(id, Granule { parent, kind, name, ..Granule::default() });
            } else if self.parent(id) != parent && self.may_move(id, parent).is_ok() {
                self.move_granule(id, parent);
                changed = true;
            }
            if self.kind(id) == Kind::Event {
                self.set_kind(self.parent(id), Kind::Topic);
            }
            changed |= std::mem::replace(&mut self.nodes[id].record.pinned, pinned) != pinned;
            self.touch(id);
        }
        let mut homeless = Vec::new();
        for &(doc, place) in &before.places {
            let Some(now) =
                self.docs.get(doc).map(|doc| doc.place).filter(|now| now.duplicate_of.is_none())
            else {
                continue;
            };
            if now.pinned && !place.pinned {
                homeless.extend(self.release_followers(doc, now.granule));
            }
            changed |= now != place;
            self.move_document(
                doc,
                if self.nodes.get(place.granule).is_some() { place.granule } else { ROOT },
            );
            self.set_pinned(doc, place.pinned);
            self.docs[doc].place.follows =
                place.follows.filter(|pinned| self.docs.get(*pinned).is_some());
        }
        for &id in before.made.iter().rev() {
            let Some(node) = self.nodes.get(id) else { continue };
            homeless.extend(node.documents.iter().filter(|&&doc| !self.docs[doc].place.pinned));
            let (parent, is_theme) = (node.record.parent, node.record.kind == Kind::Theme);
            if is_theme {
                self.retire(id, parent)
            } else {
                self.retire_branch(id, parent)
            }
            changed = true;
        }
        for doc in homeless.into_iter().sorted().dedup() {
            self.set_pinned(doc, false);
            self.move_document(doc, ROOT);
            self.detach(doc);
            self.file(scratch, doc);
            self.group_reprints(doc);
        }
        for (id, outline) in &before.granules {
            let childless = self.nodes.get(*id).is_some_and(|node| node.children.is_empty());
            if childless && outline.kind == Kind::TopicEvent && self.kind(*id) == Kind::Topic {
                self.set_kind(*id, Kind::TopicEvent);
            }
        }
        changed
    }
}
