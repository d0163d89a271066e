//! Groups the topics and loose documents under a theme into its sub-themes.

use super::{
    Kind, Op, ROOT, Reason, Scratch, Tree, communities::Item, correspond::correspond,
    modularity::COLUMNS, structure::Group,
};
use crate::document::GranuleId;

/// A theme with more topics than this, or four times as many units, gets sub-themes. It keeps
/// them down to half of that.
const WIDE: usize = 32;
/// With a topic and an event below, a path has at most seven granules.
const DEEPEST: usize = 5;
/// The newest texts that are regrouped at the top level, and in a lower theme. Older ones stay where
/// they are, so that the work does not grow with the collection.
const REGROUPED: [u32; 2] = [50_000, 10_000];

impl Tree {
    pub(super) fn subthemes(&self, theme: GranuleId) -> Vec<GranuleId> {
        self.nodes[theme].themes.clone()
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

    /// The theme at or below this one that the query is most like.
    pub(super) fn route(&self, scratch: &mut Scratch, mut theme: GranuleId) -> GranuleId {
        loop {
            let mut best = (theme, 0.0);
            for &child in &self.nodes[theme].themes {
                let cosine = self
                    .fresh_profile(&mut scratch.profiles, &mut scratch.other, child)
                    .cosine(&scratch.query);
                if cosine > best.1 {
                    best = (child, cosine);
                }
            }
            if best.0 == theme {
                return theme;
            }
            theme = best.0;
        }
    }

    /// Regroups what is under a theme, starting from its present sub-themes if `warm`.
    pub(super) fn examine_theme(&mut self, scratch: &mut Scratch, theme: GranuleId, warm: bool) {
        let most = if warm { REGROUPED[usize::from(theme != ROOT)] } else { u32::MAX };
        let (items, texts) = (self.gather(theme, most), self.nodes[theme].record.distinct);
        self.pending.effort += texts.min(most);
        let topics = items.iter().filter(|item| matches!(item.group, Group::Granule(_))).count();
        let subthemes = self.subthemes(theme);
        let wide = if subthemes.is_empty() { WIDE } else { WIDE / 2 };
        let gathers = |&id: &GranuleId| self.nodes[id].record.name.is_some();
        if theme == ROOT
            || subthemes.iter().any(gathers)
            || (topics > wide || items.len() > 4 * wide || texts > most && !subthemes.is_empty())
                && self.lineage(theme).count() <= DEEPEST
        {
            self.regroup(scratch, theme, items, warm);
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

    fn regroup(
        &mut self,
        scratch: &mut Scratch,
        theme: GranuleId,
        mut items: Vec<Item>,
        warm: bool,
    ) {
        let reason = if theme == ROOT {
            self.assign_top_communities(scratch, &mut items, warm)
        } else {
            self.assign_communities(scratch, theme, &mut items, warm)
        };
        let in_theme = |item: &Item| item.branch.filter(|&branch| self.kind(branch) == Kind::Theme);
        // What a person fixed outweighs everything else in deciding which group a theme becomes.
        let weight = |item: &Item| item.size + (u32::from(item.fixed) << 16);
        let moves = || items.iter().filter_map(|item| Some((item, item.community?)));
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
        let (mut moved, mut released) = (0, Vec::new());
        for item in items.iter().filter(|item| !item.fixed) {
            let label = item.community;
            let mut target = label.map_or(theme, |at| targets[at]);
            if item.branch == Some(target) {
                continue;
            }
            if target != theme && !self.nodes[target].themes.is_empty() {
                self.set_query(scratch, &item.sample);
                target = self.route(scratch, target);
            }
            moved += item.size * u32::from(label.is_some_and(|at| found.ids[at].is_some()));
            if matches!(item.group, Group::Lone(doc) if self.docs[doc].topic != ROOT) {
                released.push(item.sample[0]);
            }
            self.move_group(item.group, target);
        }
        for (ended, at) in found.ended {
            if self.nodes[ended].record.size == 0 && !self.is_kept(ended) {
                self.retire_branch(ended, targets[at]);
                self.log(Op::Generalize, targets[at], &[ended], reason.clone());
            }
        }
        for doc in released {
            if self.docs[doc].topic == ROOT && self.params.refile {
                self.refile(scratch, doc, 0.0);
            }
        }
        if moved > 0 {
            self.log(Op::Refile, theme, &[], Reason::BetterFit { moved });
        }
    }
}
