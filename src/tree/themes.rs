//! Groups the topics and loose documents under a theme into its sub-themes.

use super::{
    Kind, Op, ROOT, Reason, Tree,
    correspond::correspond,
    modularity::{COLUMNS, Graph, Unit},
    similarity::spread,
    structure::Group,
};
use crate::document::GranuleId;

/// A theme with more topics than this, or four times as many units, gets sub-themes. It keeps
/// them down to half of that.
const WIDE: usize = 32;
/// With a topic and an event below, a path has at most seven granules.
const DEEPEST: usize = 5;
/// The units from which sub-themes are found. The rest are then dealt among them.
const SAMPLE: usize = 6000;
/// The documents that stand for a larger topic.
const MEMBERS: usize = 32;

/// A topic or a loose document, somewhere under the theme being examined.
#[derive(Clone, Copy)]
struct Item {
    group: Group,
    /// The child of that theme which it is or lies in; none for the theme's own loose documents.
    branch: Option<GranuleId>,
    size: u32,
    fixed: bool,
}

impl Tree {
    pub(super) fn subthemes(&self, theme: GranuleId) -> Vec<GranuleId> {
        let children = self.nodes[theme].children.iter().copied();
        children.filter(|&child| self.kind(child) == Kind::Theme).collect()
    }

    /// Whether it has too many children to browse, and more than when that could last not be helped.
    pub(super) fn is_crowded(&self, theme: GranuleId) -> bool {
        let node = &self.nodes[theme];
        let most = if theme == ROOT { COLUMNS } else { WIDE };
        node.children.len() > most
            && node.children.len()
                > node.examined_width
                    + node.examined_width / 4 * usize::from(node.examined_width > most)
    }

    /// The theme at or below this one that the probe is most like.
    pub(super) fn route(&mut self, mut theme: GranuleId) -> GranuleId {
        loop {
            let mut best = (theme, 0.0);
            for at in 0..self.nodes[theme].children.len() {
                let child = self.nodes[theme].children[at];
                if self.kind(child) == Kind::Theme {
                    self.ensure_profile(child);
                    let cosine =
                        self.nodes[child].profile.as_ref().map_or(0.0, |p| p.cosine(&self.probe));
                    if cosine > best.1 {
                        best = (child, cosine);
                    }
                }
            }
            if best.0 == theme {
                return theme;
            }
            theme = best.0;
        }
    }

    /// Regroups what is under a theme, starting from its present sub-themes if `warm`.
    pub(super) fn examine_theme(&mut self, theme: GranuleId, warm: bool) {
        let mut items = Vec::new();
        self.gather(theme, None, &mut items);
        let topics = items.iter().filter(|item| matches!(item.group, Group::Granule(_))).count();
        let subthemes = self.subthemes(theme);
        let wide = if subthemes.is_empty() { WIDE } else { WIDE / 2 };
        if theme == ROOT
            || (topics > wide || items.len() > 4 * wide) && self.lineage(theme).count() <= DEEPEST
        {
            self.regroup(theme, &items, warm);
        } else {
            for child in subthemes {
                if !self.is_kept(child) {
                    self.retire(child, theme);
                    self.log(Op::Prune, child, &[theme], Reason::Narrow { topics: topics as u32 });
                }
            }
        }
        self.mark_examined(theme);
    }

    fn gather(&self, theme: GranuleId, branch: Option<GranuleId>, items: &mut Vec<Item>) {
        let node = &self.nodes[theme];
        for &doc in node.documents.iter().filter(|&&doc| !self.docs[doc].vector.is_empty()) {
            items.push(Item {
                group: Group::Lone(doc),
                branch,
                size: 1,
                fixed: self.docs[doc].place.is_held(),
            });
        }
        for &child in &node.children {
            let (record, start, branch) =
                (&self.nodes[child].record, items.len(), branch.or(Some(child)));
            if record.kind == Kind::Theme {
                self.gather(child, branch, items);
            } else if record.distinct > 0 {
                items.push(Item {
                    group: Group::Granule(child),
                    branch,
                    size: record.distinct,
                    fixed: false,
                });
            }
            if record.pinned {
                items[start..].iter_mut().for_each(|item| item.fixed = true);
            } else if record.kind == Kind::Theme && record.name.is_some() {
                // A named theme lives on around its largest topic.
                items[start..]
                    .iter_mut()
                    .max_by_key(|item| item.size)
                    .into_iter()
                    .for_each(|item| item.fixed = true);
            }
        }
    }

    fn regroup(&mut self, theme: GranuleId, items: &[Item], warm: bool) {
        let (labels, reason) = self.communities(theme, items, warm);
        let in_theme = |item: &Item| item.branch.filter(|&branch| self.kind(branch) == Kind::Theme);
        // What a person fixed outweighs everything else in deciding which group a theme becomes.
        let weight = |item: &Item| item.size + (u32::from(item.fixed) << 16);
        let moves =
            || items.iter().zip(&labels).filter_map(|(item, label)| Some((item, (*label)?)));
        let found = correspond(
            COLUMNS,
            moves().filter_map(|(item, at)| Some((in_theme(item)?, at, weight(item)))),
        );
        let mut counts = [0; COLUMNS];
        moves().for_each(|(item, at)| counts[at] += 1 + usize::from(item.fixed));

        let (mut targets, mut born) = ([theme; COLUMNS], Vec::new());
        for at in (0..COLUMNS).filter(|&at| counts[at] > 1) {
            targets[at] = found.ids[at].unwrap_or_else(|| self.create(theme, Kind::Theme));
            match (found.ids[at], found.sources[at]) {
                (None, None) => born.push(targets[at]),
                (None, Some(source)) => {
                    _ = self.log(Op::Split, source, &[targets[at]], reason.clone())
                }
                _ => {}
            }
        }
        if !born.is_empty() {
            self.log(Op::Refine, theme, &born, reason.clone());
        }
        let mut moved = 0;
        for (item, label) in items.iter().zip(labels).filter(|(item, _)| !item.fixed) {
            let mut target = label.map_or(theme, |at| targets[at]);
            if item.branch == Some(target) {
                continue;
            }
            if target != theme && !self.subthemes(target).is_empty() {
                self.aim_at_sample(&self.members(&item.group).to_vec(), MEMBERS);
                target = self.route(target);
            }
            moved += item.size * u32::from(label.is_some_and(|at| found.ids[at].is_some()));
            self.move_group(item.group, target);
        }
        for (ended, at) in found.ended {
            if self.nodes[ended].record.size == 0 {
                self.retire_branch(ended, targets[at]);
                self.log(Op::Generalize, targets[at], &[ended], reason.clone());
            }
        }
        if moved > 0 {
            self.log(Op::Refile, theme, &[], Reason::BetterFit { moved });
        }
    }

    pub(super) fn retire_branch(&mut self, id: GranuleId, heir: GranuleId) {
        self.nodes[id]
            .children
            .clone()
            .into_iter()
            .for_each(|child| self.retire_branch(child, heir));
        self.retire(id, heir);
    }

    /// The community of each item; none for one that is like no other.
    fn communities(
        &mut self,
        theme: GranuleId,
        items: &[Item],
        warm: bool,
    ) -> (Vec<Option<usize>>, Reason) {
        let mut homes = self.subthemes(theme);
        homes.sort_by_key(|&id| std::cmp::Reverse(self.nodes[id].record.distinct));
        homes.truncate(COLUMNS);
        let sample: Vec<usize> = spread(&(0..items.len()).collect::<Vec<_>>(), SAMPLE).collect();
        let documents = sample.iter().map(|&at| items[at].size).sum::<u32>() as f32;
        let unit = |tree: &mut Self, item: &Item| {
            let home =
                homes.iter().position(|&id| Some(id) == item.branch).filter(|_| warm || item.fixed);
            Unit {
                home,
                fixed: item.fixed,
                share: item.size as f32 / documents,
                ..tree.unit(item.group)
            }
        };
        let mut units: Vec<Unit> = sample.iter().map(|&at| unit(self, &items[at])).collect();

        // A term that only one unit has links nothing. The others are numbered from 2 in the slots.
        self.slots.clear();
        let mut terms = 0;
        for &(term, _) in units.iter().flat_map(|unit| &unit.terms) {
            let slot = self.slots.slot(term);
            if *slot == 1 {
                (*slot, terms) = (terms + 2, terms + 1);
            }
            *slot = (*slot).max(1);
        }
        let renumber = |tree: &Self, unit: &mut Unit| {
            unit.terms.retain_mut(|(term, _)| {
                tree.slots.get(*term).checked_sub(2).map(|at| *term = at).is_some()
            });
        };
        units.iter_mut().for_each(|unit| renumber(self, unit));

        let mut graph = Graph::new(units, terms as usize, if theme == ROOT { 1.0 } else { 1.0 });
        let mut partition = graph.current();
        let before = graph.modularity(&partition);
        graph.improve(&mut partition);
        if partition.communities() < 2 && theme != ROOT {
            graph.resolution *= 2.0;
            graph.improve(&mut partition);
        }
        let reason = Reason::Modularity { before, after: graph.modularity(&partition) };
        if partition.communities() < 2 {
            return (vec![None; items.len()], reason);
        }
        let label = |(at, item): (usize, &Item)| match sample.binary_search(&at) {
            Ok(at) => partition.labels[at],
            Err(_) => {
                let mut unit = unit(self, item);
                renumber(self, &mut unit);
                if item.fixed { unit.home } else { graph.place(&partition, &unit) }
            }
        };
        (items.iter().enumerate().map(label).collect(), reason)
    }

    fn unit(&mut self, group: Group) -> Unit {
        let id = match group {
            Group::Lone(doc) => {
                return Unit { terms: self.docs[doc].vector.iter().collect(), ..Unit::default() };
            }
            Group::Granule(id) => id,
        };
        let members = self.nodes[id].documents.clone();
        self.aim_at_sample(&members, MEMBERS);
        let (size, sampled) = (members.len() as f32, members.len().min(MEMBERS) as f32);
        let scale = size.powf(1.0);
        let square: f32 = self.probe.entries().map(|(_, weight)| weight * weight).sum();
        Unit {
            terms: self.probe.entries().map(|(term, weight)| (term, weight * scale)).collect(),
            inner: 1.0 * scale * scale * (square - 1.0 / sampled).max(0.0),
            ..Unit::default()
        }
    }
}
