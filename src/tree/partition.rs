//! Lays what a clusterer has found over the tree, so that granules keep their ids.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{Kind, Op, ROOT, Reason, Scratch, Tree, communities::Item};
use crate::document::GranuleId;

/// What is under one granule, dealt into events, stories or themes.
pub(super) struct Partition {
    pub within: GranuleId,
    /// What a new part is.
    pub kind: Kind,
    /// Each with its part as its community. One with none is to lie loose. Those of a story are together.
    pub items: Vec<Item>,
    /// With none, nothing is logged.
    pub reason: Option<Reason>,
}

impl Tree {
    /// Gives each part a granule, moves the items there, and ends the granules that are left over.
    /// Returns the size of what has moved to granules that there were before.
    pub(super) fn apply(&mut self, scratch: &mut Scratch, partition: Partition) -> u32 {
        let Partition { within, kind, items, reason } = partition;
        let parts = items.iter().filter_map(|item| item.community).max().map_or(0, |last| last + 1);
        let overlaps = items.iter().filter_map(|item| {
            let holder = item
                .branch
                .filter(|&old| (self.kind(old) == Kind::Theme) == (kind == Kind::Theme))?;
            // What a person fixed outweighs everything else in deciding which part a granule becomes.
            Some((holder, item.community?, item.size + (u32::from(item.fixed) << 16)))
        });
        let Correspondence { ids, sources, ended } = correspond(parts, overlaps);
        let mut members = vec![Vec::new(); parts];
        for item in &items {
            item.community.inspect(|&at| members[at].push(item.sample[0]));
        }
        let log = |tree: &mut Self, op, id, others: &[GranuleId], own: Reason| {
            reason.iter().for_each(|given| {
                _ = tree.log(
                    op,
                    id,
                    others,
                    if kind == Kind::Event { own.clone() } else { given.clone() },
                )
            });
        };

        let (mut homes, mut born) = (vec![within; parts], Vec::new());
        for at in (0..parts).filter(|&at| !members[at].is_empty()) {
            homes[at] = ids[at].unwrap_or_else(|| {
                let parent = if kind.is_topic() {
                    self.theme_for(scratch, &members[at], within)
                } else {
                    within
                };
                self.create(parent, kind)
            });
            match (ids[at], sources[at]) {
                (None, None) => born.push(homes[at]),
                (None, Some(old)) => {
                    log(self, Op::Split, old, &[homes[at]], Reason::Apart { parts: 2 })
                }
                _ => {}
            }
        }
        if !born.is_empty() {
            log(self, Op::Refine, within, &born, Reason::Events { events: parts as u32 });
        }

        let mut moved = 0;
        if kind.is_topic() {
            members.iter().zip(&homes).for_each(|(story, &home)| self.hand_over(story, home));
        }
        for item in items.iter().filter(|item| !item.fixed) {
            let home = match item.community.map(|at| homes[at]) {
                Some(home) if kind.is_topic() || item.branch == Some(home) => continue,
                Some(home) => self.theme_for(scratch, &item.sample, home),
                None if kind.is_topic() && !self.constraints().is_free(item.sample[0]) => continue,
                None if kind.is_topic() => self.theme_for(scratch, &item.sample, ROOT),
                None => within,
            };
            moved += item.size * u32::from(item.community.is_some_and(|at| ids[at].is_some()));
            self.move_group(item.group, home);
        }
        for (old, at) in ended {
            // An event may still hold followers, which stay in their story.
            if (kind == Kind::Event || self.nodes[old].record.size == 0)
                && !self.constraints().is_kept(old)
            {
                self.retire_branch(old, homes[at]);
                log(self, Op::Generalize, homes[at], &[old], Reason::OneEvent);
            }
        }
        moved
    }
}

/// How new groups, numbered from 0, answer to the granules that held their documents.
struct Correspondence {
    /// For each group, the granule whose id it takes. The largest overlaps choose first.
    ids: Vec<Option<GranuleId>>,
    /// For each group, the granule that gave it most.
    sources: Vec<Option<GranuleId>>,
    /// The granules whose id no group takes, each with the group that got most of it.
    ended: BTreeMap<GranuleId, usize>,
}

/// From each item's old granule, new group and number of documents.
fn correspond(
    groups: usize,
    items: impl Iterator<Item = (GranuleId, usize, u32)>,
) -> Correspondence {
    let mut overlaps: BTreeMap<(GranuleId, usize), u32> = BTreeMap::new();
    for (old, group, size) in items {
        *overlaps.entry((old, group)).or_default() += size;
    }
    let mut overlaps: Vec<_> = overlaps.into_iter().collect();
    overlaps.sort_by_key(|&(_, size)| Reverse(size));
    let mut found = Correspondence {
        ids: vec![None; groups],
        sources: vec![None; groups],
        ended: BTreeMap::new(),
    };
    let mut decided = rustc_hash::FxHashSet::default();
    for ((old, group), _) in overlaps {
        found.sources[group].get_or_insert(old);
        // Only a granule's largest part may take its id: a splinter would carry it to another subject.
        if decided.insert(old) && *found.ids[group].get_or_insert(old) != old {
            found.ended.insert(old, group);
        }
    }
    found
}
