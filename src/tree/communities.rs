//! Turns what lies under a theme into a graph, and says which community each thing belongs to.

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

use super::{
    Kind, ROOT, Reason, Scratch, Tree,
    modularity::{COLUMNS, Graph, Unit},
    sample::Quota,
    similarity::{SAMPLE, spread},
    structure::Group,
};
use crate::{
    document::{DocId, GranuleId},
    tuning::SHORT,
};

/// The documents from which the top-level themes are found, and lower ones. The rest are then dealt among them.
const TOP_SAMPLE: u32 = 6000;
const LOWER_SAMPLE: u32 = 1500;
/// A story with over one in so many of all texts is no accident of rare words, however short they are.
const LARGE_SHARE: usize = 8;

/// A topic or a loose document, somewhere under the theme being examined.
#[derive(Clone)]
pub(super) struct Item {
    pub group: Group,
    /// The documents that stand for it.
    pub sample: SmallVec<[DocId; 4]>,
    /// The child of that theme which it is or lies in; none for the theme's own loose documents.
    pub branch: Option<GranuleId>,
    pub size: u32,
    /// The documents that it counts as in finding the communities; 0 if it is not in the sample.
    pub weight: f32,
    /// Whether a person's decision keeps it in its branch.
    pub fixed: bool,
    /// None if it is like no other.
    pub community: Option<usize>,
}

impl Item {
    /// A document of a story or an event that a clusterer has found.
    pub fn of_part(
        tree: &Tree,
        doc: DocId,
        holder: Option<GranuleId>,
        part: Option<usize>,
    ) -> Self {
        Self { size: tree.copies(doc), community: part, ..Self::lone(doc, holder, false) }
    }

    fn lone(doc: DocId, branch: Option<GranuleId>, fixed: bool) -> Self {
        Self {
            group: Group::Lone(doc),
            sample: smallvec![doc],
            branch,
            size: 1,
            weight: 1.0,
            fixed,
            community: None,
        }
    }
}

/// Weighs items so that they stand for about `documents`: a large topic shrinks, and small ones take turns.
fn draw_sample(items: &mut [Item], documents: u32) {
    let stride = items.iter().map(|item| item.size).sum::<u32>().div_ceil(documents);
    for (item, at) in items.iter_mut().zip(0u32..) {
        if item.size >= 4 * stride {
            item.weight /= stride as f32;
        } else if at % stride != 0 {
            item.weight = 0.0;
        }
    }
}

impl Tree {
    /// The topics and loose documents under a theme; in one of over `most` texts, the newest.
    pub(super) fn gather(&self, theme: GranuleId, most: u32) -> Vec<Item> {
        let (mut items, mut quota) = (Vec::new(), Quota::new(most, &self.nodes[theme]));
        self.gather_into(theme, None, &mut quota, &mut items);
        items
    }

    fn gather_into(
        &self,
        theme: GranuleId,
        branch: Option<GranuleId>,
        quota: &mut Quota,
        items: &mut Vec<Item>,
    ) {
        let (documents, children) = quota.newest(&self.nodes[theme]);
        for &doc in documents.iter().filter(|&&doc| !self.vectors[doc].is_empty()) {
            items.push(Item::lone(doc, branch, self.docs[doc].place.is_held()));
        }
        for child in children {
            let (node, start, branch) = (&self.nodes[child], items.len(), branch.or(Some(child)));
            if node.record.kind == Kind::Theme {
                let mut own = node.record.is_wanted().then(|| quota.renewed(node));
                self.gather_into(child, branch, own.as_mut().unwrap_or(quota), items);
            } else if node.record.distinct > 0 {
                let (sample, size) =
                    (spread(&node.documents, SAMPLE).collect(), node.record.distinct);
                items.push(Item {
                    group: Group::Granule(child),
                    sample,
                    branch,
                    size,
                    weight: size as f32,
                    fixed: false,
                    community: None,
                });
            }
            if node.record.pinned {
                items[start..].iter_mut().for_each(|item| item.fixed = true);
            } else if node.record.kind == Kind::Theme && node.record.name.is_some() {
                // A named theme lives on around the topic that has most of what was named.
                items[start..]
                    .iter_mut()
                    .max_by_key(|item| {
                        (item.fixed, self.claim_to_id(child, self.members(&item.group)))
                    })
                    .into_iter()
                    .for_each(|item| item.fixed = true);
            }
        }
    }

    /// Gives the root's items their communities, letting each weakly attached document choose for itself, since a topic
    /// would drag it into the wrong theme. Those that choose otherwise than their topic become items.
    pub(super) fn assign_top_communities(
        &self,
        scratch: &mut Scratch,
        items: &mut Vec<Item>,
        warm: bool,
    ) -> Reason {
        let documents = TOP_SAMPLE * if self.has_short_texts(items) { 2 } else { 1 };
        draw_sample(items, documents);
        let (mut voters, mut ends) = (Vec::new(), Vec::new());
        for item in items.iter() {
            self.release_weak_members(scratch, item, &mut voters);
            ends.push(voters.len());
        }
        let reason = self.assign_communities(scratch, ROOT, &mut voters, warm);
        for (at, &end) in ends.iter().enumerate() {
            let voters = &voters[at.checked_sub(1).map_or(0, |before| ends[before])..end];
            let mut votes = [0; COLUMNS];
            voters.iter().for_each(|voter| {
                voter.community.into_iter().for_each(|choice| votes[choice] += voter.size)
            });
            let core = voters
                .iter()
                .find(|voter| voter.group == items[at].group)
                .and_then(|core| core.community);
            let community = core.or((0..COLUMNS)
                .filter(|&choice| votes[choice] > 0)
                .max_by_key(|&choice| (votes[choice], Reverse(choice))));
            items[at].community = community;
            let dissenters = voters
                .iter()
                .filter(|voter| voter.community.is_some() && voter.community != community);
            items.extend(dissenters.map(|voter| Item { branch: None, ..voter.clone() }));
        }
        reason
    }

    /// Short texts have few links each, so more of them are needed, and cost less.
    fn has_short_texts(&self, items: &[Item]) -> bool {
        items.iter().map(|item| self.vectors[item.sample[0]].len()).sum::<usize>()
            < SHORT * items.len()
    }

    /// Adds an item as its weakly attached documents, one by one, and the core that remains. Only a
    /// topic that is wholly in the sample is taken apart: otherwise its own links would not be counted.
    fn release_weak_members(&self, scratch: &mut Scratch, item: &Item, voters: &mut Vec<Item>) {
        let topic = match item.group {
            Group::Granule(topic)
                if !item.fixed
                    && item.size > 1
                    && item.weight == item.size as f32
                    && !self.constraints().is_kept(topic) =>
            {
                topic
            }
            _ => return voters.push(item.clone()),
        };
        let members = &self.nodes[topic].documents;
        scratch.query.set(members.iter().map(|&doc| &self.vectors[doc]), &self.clock);
        let others = (members.len() - 1) as f32;
        let fit =
            |doc: DocId| (scratch.query.dot(&self.vectors[doc]) * (others + 1.0) - 1.0) / others;
        let large = members.len() * LARGE_SHARE > self.nodes[ROOT].record.distinct as usize;
        let shortness = |doc: DocId| if large { 0.0 } else { self.vectors[doc].shortness() };
        let is_weak = |&doc: &DocId| {
            fit(doc).max(0.0) < self.params.firm(shortness(doc))
                && self.constraints().is_free(doc)
                && self.copies(doc) == 1
        };
        let (weak, core): (Vec<DocId>, Vec<DocId>) = members.iter().copied().partition(is_weak);
        voters.extend(weak.into_iter().map(|doc| Item::lone(doc, item.branch, false)));
        if !core.is_empty() {
            voters.push(Item {
                sample: spread(&core, SAMPLE).collect(),
                size: core.len() as u32,
                weight: core.len() as f32,
                ..item.clone()
            });
        }
    }

    /// Gives each item its community, starting from the present sub-themes if `warm`.
    pub(super) fn assign_communities(
        &self,
        scratch: &mut Scratch,
        theme: GranuleId,
        items: &mut [Item],
        warm: bool,
    ) -> Reason {
        let mut homes = self.subthemes(theme);
        homes.retain(|&id| items.iter().any(|item| item.branch == Some(id)));
        homes.sort_by_key(|&id| Reverse(self.nodes[id].record.distinct));
        homes.truncate(COLUMNS);
        if theme != ROOT {
            draw_sample(items, LOWER_SAMPLE);
        }
        let sample: Vec<usize> = (0..items.len()).filter(|&at| items[at].weight > 0.0).collect();
        let documents: f32 = items.iter().map(|item| item.weight).sum();
        let centres = self.centres(items);
        let unit = |scratch: &mut Scratch, item: &Item| {
            let mut unit = self.unit(scratch, item);
            self.add_subjects(&mut unit, item, &centres);
            let home = homes.iter().position(|&id| Some(id) == item.branch);
            Unit {
                share: item.weight / documents,
                home: home.filter(|_| warm || item.fixed),
                fixed: item.fixed,
                ..unit
            }
        };
        let mut units: Vec<Unit> = sample.iter().map(|&at| unit(scratch, &items[at])).collect();
        let terms = Self::number_shared_terms(scratch, &units);
        units.iter_mut().for_each(|unit| Self::renumber(scratch, unit));
        let mut graph = Graph::new(units, terms);
        let partition = graph.communities(theme == ROOT);
        let groups = partition.communities() as u32;
        for (at, item) in items.iter_mut().enumerate().filter(|_| groups > 1) {
            item.community = match sample.binary_search(&at) {
                Ok(at) => partition.labels[at],
                Err(_) => {
                    let mut unit = Unit { inner: 0.0, ..unit(scratch, item) };
                    Self::renumber(scratch, &mut unit);
                    let links = partition.links(&unit);
                    unit.degree = links.iter().sum();
                    if item.fixed {
                        unit.home
                    } else {
                        partition.choose(&graph, &unit, links, None)
                    }
                }
            };
        }
        Reason::Modularity { groups, modularity: graph.modularity(&partition) }
    }

    pub(super) fn unit(&self, scratch: &mut Scratch, item: &Item) -> Unit {
        if let [doc] = item.sample[..] {
            return Unit { terms: self.vectors[doc].iter().collect(), ..Unit::default() };
        }
        self.set_query(scratch, &item.sample);
        let size = item.weight.max(1.0);
        Unit {
            terms: scratch.query.entries().map(|(term, weight)| (term, weight * size)).collect(),
            inner: scratch.query.cohesion() * size * (size - 1.0),
            ..Unit::default()
        }
    }

    /// A term that only one unit has links nothing. The others are numbered from 2 in the slots.
    pub(super) fn number_shared_terms(scratch: &mut Scratch, units: &[Unit]) -> usize {
        scratch.slots.clear();
        let mut shared = 0;
        for &(term, _) in units.iter().flat_map(|unit| &unit.terms) {
            let slot = scratch.slots.slot(term);
            if *slot == 1 {
                (*slot, shared) = (shared + 2, shared + 1);
            }
            *slot = (*slot).max(1);
        }
        shared as usize
    }

    pub(super) fn renumber(scratch: &Scratch, unit: &mut Unit) {
        let mut kept = 0;
        for at in 0..unit.terms.len() {
            let (term, weight) = unit.terms[at];
            let slot = scratch.slots.get(term);
            unit.terms[kept] = (slot.wrapping_sub(2), weight);
            kept += usize::from(slot >= 2);
        }
        unit.terms.truncate(kept);
    }
}
