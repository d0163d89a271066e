//! Groups the topics and loose documents under a theme into its sub-themes.

use super::{
    Kind, Op, ROOT, Reason, Scratch, Tree, communities::Item, modularity::COLUMNS,
    partition::Partition, structure::Group,
};
use crate::document::{DocId, GranuleId};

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

    /// The same for some documents. A granule with no themes below it is its own answer.
    pub(super) fn theme_for(
        &self,
        scratch: &mut Scratch,
        documents: &[DocId],
        above: GranuleId,
    ) -> GranuleId {
        if self.nodes[above].themes.is_empty() {
            return above;
        }
        self.set_query(scratch, documents);
        self.route(scratch, above)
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
                if !self.constraints().is_kept(child) {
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
        let claimed = self.claim(scratch, theme, &mut items);
        let reason = if theme == ROOT {
            self.assign_top_communities(scratch, &mut items, warm)
        } else {
            self.assign_communities(scratch, theme, &mut items, warm)
        };
        // One story is no theme.
        let mut counts = [0; COLUMNS];
        for item in &items {
            item.community.inspect(|&at| counts[at] += 1 + usize::from(item.fixed));
        }
        items.iter_mut().for_each(|item| _ = item.community.take_if(|at| counts[*at] < 2));
        let own = |(nth, item)| Item { community: Some(COLUMNS + nth), ..item };
        items.extend(claimed.into_iter().map(own));
        let in_a_story =
            |item: &&Item| matches!(item.group, Group::Lone(doc) if self.docs[doc].topic != ROOT);
        let released = Vec::from_iter(items.iter().filter(in_a_story).map(|item| item.sample[0]));
        let moved = self.apply(
            scratch,
            Partition { within: theme, kind: Kind::Theme, items, reason: Some(reason) },
        );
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
