//! Units dealt into communities, and the local moves that improve the deal.
//!
//! The graph's edges are dot products, and are never listed: a unit's links to all communities are
//! read from their sums, a row for each term, in one pass over its own terms.

use super::modularity::{Graph, Unit};
use crate::tuning::{LEAST_THEME, LOYALTY};

/// Some of a graph's units, in at most `K` communities.
#[derive(Clone)]
pub(super) struct Assignment<const K: usize> {
    /// The units, by their place in the graph, and the community of each.
    pub members: Vec<usize>,
    pub labels: Vec<Option<usize>>,
    sums: Vec<[f32; K]>,
    pub volumes: [f32; K],
    pub shares: [f32; K],
    pub counts: [u32; K],
}

impl<const K: usize> Assignment<K> {
    pub fn new(graph: &Graph, members: Vec<usize>) -> Self {
        Self {
            labels: vec![None; members.len()],
            members,
            sums: vec![[0.0; K]; graph.terms],
            volumes: [0.0; K],
            shares: [0.0; K],
            counts: [0; K],
        }
    }

    pub fn communities(&self) -> usize {
        self.counts.iter().filter(|&&count| count > 0).count()
    }

    pub fn spare(&self) -> Option<usize> {
        self.counts.iter().rposition(|&count| count == 0)
    }

    pub fn assign(&mut self, graph: &Graph, at: usize, label: Option<usize>) {
        let unit = &graph.units[self.members[at]];
        for (column, sign) in [(std::mem::replace(&mut self.labels[at], label), -1.0), (label, 1.0)]
        {
            let Some(column) = column else { continue };
            unit.terms
                .iter()
                .for_each(|&(term, weight)| self.sums[term as usize][column] += sign * weight);
            self.volumes[column] += sign * unit.degree;
            self.shares[column] += sign * unit.share;
            self.counts[column] = self.counts[column].wrapping_add_signed(sign as i32);
        }
    }

    pub fn links(&self, unit: &Unit) -> [f32; K] {
        let mut links = [0.0; K];
        for &(term, weight) in &unit.terms {
            let row = &self.sums[term as usize];
            (0..K).for_each(|column| links[column] += weight * row[column]);
        }
        links
    }

    /// A member's links to the others of each community.
    fn links_of(&self, graph: &Graph, at: usize) -> [f32; K] {
        let mut links = self.links(&graph.units[self.members[at]]);
        if let Some(column) = self.labels[at] {
            links[column] -= graph.units[self.members[at]].own;
        }
        links
    }

    /// The links between each two communities.
    pub fn between(&self, graph: &Graph) -> [[f32; K]; K] {
        let mut between = [[0.0; K]; K];
        for (at, label) in self.labels.iter().enumerate() {
            let Some(a) = *label else { continue };
            let links = self.links_of(graph, at);
            (0..K).for_each(|b| between[a][b] += links[b]);
        }
        between
    }

    /// The links within communities, from their sums alone.
    pub fn within(&self, graph: &Graph) -> f32 {
        let mut squares = [0.0; K];
        self.sums
            .iter()
            .for_each(|row| (0..K).for_each(|column| squares[column] += row[column] * row[column]));
        let placed = self.members.iter().zip(&self.labels).filter(|(_, label)| label.is_some());
        squares.iter().sum::<f32>()
            - placed.map(|(&unit, _)| graph.units[unit].own - graph.units[unit].inner).sum::<f32>()
    }

    /// Moves each unit to its best community, until hardly any moves.
    pub fn sweep(&mut self, graph: &Graph, times: usize) {
        for _ in 0..times {
            let mut moved = 0;
            for at in 0..self.members.len() {
                let (unit, now) = (self.members[at], self.labels[at]);
                if !graph.units[unit].fixed {
                    let best =
                        self.choose(graph, &graph.units[unit], self.links_of(graph, at), now);
                    if best != now {
                        self.assign(graph, at, best);
                        moved += 1;
                    }
                }
            }
            if moved * 100 <= self.members.len() {
                break;
            }
        }
    }

    /// The community that gains most from a unit, which is counted in the one that it is in `now`.
    pub fn choose(
        &self,
        graph: &Graph,
        unit: &Unit,
        links: [f32; K],
        now: Option<usize>,
    ) -> Option<usize> {
        let degree = unit.degree;
        let gain = |column: usize| {
            let volume = self.volumes[column] - if now == Some(column) { degree } else { 0.0 };
            links[column] - graph.chance(degree, volume)
        };
        if K == 2 {
            return Some(usize::from(gain(1) > gain(0)));
        }
        let mut best = (None, f32::MIN);
        // Sums keep a trace of rounding from the units that have left them.
        for column in (0..K).filter(|&column| degree > 0.0 && links[column] > 1e-4 * degree) {
            let slight = if self.shares[column] < LEAST_THEME { degree } else { 0.0 };
            let loyal = if unit.home == Some(column) { LOYALTY * degree } else { 0.0 };
            if gain(column) - slight + loyal > best.1 {
                best = (Some(column), gain(column) - slight + loyal);
            }
        }
        if best.0.is_some() && best.1 < 0.0 && unit.inner > 0.0 && unit.share >= LEAST_THEME {
            return now.filter(|&column| self.counts[column] == 1).or(self.spare()).or(best.0);
        }
        best.0
    }
}
