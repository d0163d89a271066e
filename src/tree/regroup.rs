//! The corrections that move things.

use itertools::Itertools;

use super::{Kind, Op, ROOT, Scratch, Tree, structure::Group};
use crate::{
    document::{GranuleId, Id},
    tuning::FIRM,
};

/// Each try at parting a story asks this much more of it.
const STRICTER: f32 = 1.25;
const TRIES: usize = 20;
/// It stops at a part with one in this many of a story's texts.
const LEAST_PART: usize = 8;
/// A story with more texts would outweigh all the other examples of a theme.
const LARGE: usize = 100;

impl Tree {
    pub(super) fn move_all(&mut self, ids: &[Id], to: GranuleId) -> Result<(), String> {
        self.live(to)?;
        let groups = self.groups(ids)?;
        for group in &groups {
            if let Group::Granule(id) = group {
                self.may_move(*id, to)?;
            }
        }
        // A story changes its kind when it is given an event. A theme only gains.
        let story = Vec::from_iter((self.kind(to) != Kind::Theme).then_some(Group::Granule(to)));
        self.recorded(Op::Move, (&groups, &story), |tree| {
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
        self.recorded(Op::New, (&groups, &[]), |tree| {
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
        let aside = Vec::from_iter(
            examples.iter().copied().filter(|&it| self.is_aside(scratch, it, &examples)),
        );
        self.recorded(Op::New, (&examples, &[Group::Granule(within)]), |tree| {
            let theme = tree.create(within, Kind::Theme);
            tree.set_name(theme, Some(name));
            tree.nodes[theme].record.made = true;
            for &example in &examples {
                // A document brings its story, rather than being torn from it.
                let story = match example {
                    Group::Lone(doc) => tree.docs[doc].topic,
                    Group::Granule(id) => tree.topic_at(id),
                };
                if story == ROOT || !tree.is_within(story, theme) {
                    let whole = story != ROOT
                        && !tree.constraints().is_fixed(story)
                        && !aside.contains(&example);
                    tree.place_by_hand(if whole { Group::Granule(story) } else { example }, theme);
                }
            }
            tree.prune();
            if tree.nodes.get(within).is_some() {
                tree.examine_theme(scratch, within, true);
            }
            tree.examine_theme(scratch, theme, true);
            theme
        });
        Ok(())
    }

    /// Whether an example is too little of a large story to speak for it: the only one of several
    /// that is there, and not much like the rest.
    fn is_aside(&self, scratch: &mut Scratch, example: Group, all: &[Group]) -> bool {
        let story =
            |group: &Group| if let Group::Lone(doc) = *group { self.docs[doc].topic } else { ROOT };
        let (Group::Lone(doc), own) = (example, story(&example)) else { return false };
        let members = &self.nodes[own].documents;
        let is_alone = all.len() > 2 && all.iter().filter(|it| story(it) == own).count() == 1;
        own != ROOT && is_alone && members.len() > LARGE && {
            self.set_query(scratch, &[doc]);
            self.similarity(scratch, members.iter().copied(), self.params.topics()) < FIRM
        }
    }

    /// The stories that a new theme would hold, and how many documents besides.
    pub fn try_theme(
        mut self,
        scratch: &mut Scratch,
        ids: &[Id],
        within: GranuleId,
    ) -> Result<(Vec<GranuleId>, usize), String> {
        let (mut open, mut stories, mut loose) =
            (vec![GranuleId(self.state.last_id + 1)], Vec::new(), 0);
        self.new_theme(scratch, "?".into(), ids, within)?;
        while let Some(theme) = open.pop() {
            let node = &self.nodes[theme];
            open.extend(&node.themes);
            stories.extend(node.children.iter().filter(|&&id| self.kind(id) != Kind::Theme));
            loose += node.documents.iter().map(|&doc| self.copies(doc) as usize).sum::<usize>();
        }
        Ok((stories, loose))
    }

    /// Parts a story in two where it is weakest, and pins both.
    pub(super) fn part(&mut self, scratch: &mut Scratch, topic: GranuleId) -> Result<(), String> {
        if !self.live(topic)?.kind.is_topic() {
            return Err(format!("{topic} is not a story, and only a story can be split"));
        }
        let documents = self.nodes[topic].documents.clone();
        let level = |tries| self.params.topics().scaled(STRICTER.powi(tries as i32));
        let (mut parts, second) = (Vec::new(), |parts: &[Vec<_>]| parts.get(1).map_or(0, Vec::len));
        // A story that only sheds strands is parted round the largest of them.
        for tries in 0..TRIES {
            let parting = self.cluster(scratch, &documents, level(tries));
            if second(&parting) > second(&parts) {
                parts = parting;
            }
            if second(&parts) * LEAST_PART >= documents.len() {
                break;
            }
        }
        if parts.is_empty() {
            return Err(format!("{topic} has only one text, and cannot be split"));
        }
        let mut halves = [parts[0].clone(), parts[1].clone()];
        for part in &parts[2..] {
            self.set_query(scratch, part);
            let [first, second] =
                [0, 1].map(|at| self.similarity(scratch, parts[at].iter().copied(), level(0)));
            halves[usize::from(second > first)].extend(part);
        }
        halves.sort_by_key(|half| self.claim_to_id(topic, half));
        self.recorded(Op::Part, (&[Group::Granule(topic)], &[]), |tree| {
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
}
