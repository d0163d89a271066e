//! Groups units into communities that are more alike than chance would make them.
//!
//! The graph's edges are dot products, and are never listed: a unit's links to all communities are
//! read from their sums, a row for each term, in one pass over its own terms.

use std::array;

/// The most communities, and so the most sub-themes of a theme.
pub(super) const COLUMNS: usize = 24;
const SWEEPS: usize = 8;

/// A topic or a loose document.
#[derive(Clone, Default)]
pub(super) struct Unit {
    /// The sum of its documents, over the terms that other units have too, numbered from 0.
    pub terms: Vec<(u32, f32)>,
    /// The similarity among its own documents.
    pub inner: f32,
    /// Its share of all the documents.
    pub share: f32,
    /// The community that it is in now, which it leaves only for a clear gain.
    pub home: Option<usize>,
    /// Whether it must stay there.
    pub fixed: bool,
}

pub(super) struct Graph {
    units: Vec<Unit>,
    /// Each unit's dot product with itself, and its links to everything.
    own: Vec<f32>,
    degrees: Vec<f32>,
    terms: usize,
    total: f32,
    pub resolution: f32,
}

/// Some of a graph's units, dealt into at most `K` communities.
#[derive(Clone)]
pub(super) struct Partition<const K: usize> {
    pub labels: Vec<Option<usize>>,
    members: Vec<usize>,
    sums: Vec<[f32; K]>,
    volumes: [f32; K],
    shares: [f32; K],
    counts: [u32; K],
}

impl Graph {
    pub fn new(units: Vec<Unit>, terms: usize, resolution: f32) -> Self {
        let mut all = vec![0.0; terms];
        units
            .iter()
            .flat_map(|unit| &unit.terms)
            .for_each(|&(term, weight)| all[term as usize] += weight);
        let own: Vec<f32> = units
            .iter()
            .map(|unit| unit.terms.iter().map(|entry| entry.1 * entry.1).sum())
            .collect();
        let degree = |unit: &Unit| {
            unit.inner
                + unit
                    .terms
                    .iter()
                    .map(|&(term, weight)| weight * (all[term as usize] - weight))
                    .sum::<f32>()
        };
        let degrees: Vec<f32> = units.iter().map(degree).collect();
        let total = degrees.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        Self { units, own, degrees, terms, total, resolution }
    }

    /// The communities as they are now.
    pub fn current(&self) -> Partition<COLUMNS> {
        let mut partition = Partition::new(self, (0..self.units.len()).collect());
        (0..self.units.len()).for_each(|at| partition.assign(self, at, self.units[at].home));
        partition
    }

    /// Moves units, merges communities and bisects them while modularity rises.
    pub fn improve(&self, partition: &mut Partition<COLUMNS>) {
        let mut random = fastrand::Rng::with_seed(self.units.len() as u64);
        if partition.counts == [0; COLUMNS] {
            let linked = |&at: &usize| self.degrees[at] > 0.0 && !self.units[at].fixed;
            (0..self.units.len()).filter(linked).for_each(|at| partition.assign(self, at, Some(0)));
        }
        partition.sweep(self, SWEEPS);
        let mut whole = [false; COLUMNS];
        for _ in 0..6 {
            let mut changed = false;
            for column in
                (0..COLUMNS).filter(|&column| partition.counts[column] > 1).collect::<Vec<_>>()
            {
                if !whole[column] {
                    whole[column] = !self.bisect(partition, column, &mut random);
                    changed |= !whole[column];
                }
            }
            if changed {
                partition.sweep(self, SWEEPS);
            }
            while let Some(column) = self.merge(partition) {
                (whole[column], changed) = (false, true);
            }
            if !changed {
                break;
            }
        }
        partition.sweep(self, SWEEPS);
    }

    /// The least rise in modularity, times the total, for which themes are split or merged.
    fn margin(&self) -> f32 {
        0.002 * self.total
    }

    fn bisect(
        &self,
        partition: &mut Partition<COLUMNS>,
        column: usize,
        random: &mut fastrand::Rng,
    ) -> bool {
        let Some(spare) = partition.spare() else { return false };
        let members: Vec<usize> =
            (0..self.units.len()).filter(|&at| partition.labels[at] == Some(column)).collect();
        let mut halves = Partition::<2>::new(self, members.clone());
        for (at, &unit) in members.iter().enumerate() {
            halves.assign(self, at, Some(usize::from(!self.units[unit].fixed && random.bool())));
        }
        halves.sweep(self, SWEEPS);
        if -2.0 * halves.affinities(self)[0][1] <= self.margin() {
            return false;
        }
        let fixed = members.iter().any(|&unit| self.units[unit].fixed);
        let leaving = usize::from(fixed || halves.shares[1] <= halves.shares[0]);
        for (&unit, _) in
            members.iter().zip(&halves.labels).filter(|(_, half)| **half == Some(leaving))
        {
            partition.assign(self, unit, Some(spare));
        }
        true
    }

    /// Merges the two communities that gain most by it, and returns the one that remains.
    fn merge(&self, partition: &mut Partition<COLUMNS>) -> Option<usize> {
        let affinities = partition.affinities(self);
        let mut fixed = [false; COLUMNS];
        for unit in self.units.iter().filter(|unit| unit.fixed) {
            unit.home.into_iter().for_each(|home| fixed[home] = true);
        }
        let pairs = (0..COLUMNS).flat_map(|a| (0..COLUMNS).map(move |b| (a, b)));
        let (from, to) = pairs
            .filter(|&(a, b)| {
                a != b && !fixed[a] && partition.counts[a] > 0 && partition.counts[b] > 0
            })
            .filter(|&(a, b)| {
                (fixed[b] || partition.shares[a] <= partition.shares[b]) && affinities[a][b] > 0.0
            })
            .max_by(|x, y| affinities[x.0][x.1].total_cmp(&affinities[y.0][y.1]))?;
        for at in 0..self.units.len() {
            if partition.labels[at] == Some(from) {
                partition.assign(self, at, Some(to));
            }
        }
        Some(to)
    }

    pub fn modularity(&self, partition: &Partition<COLUMNS>) -> f32 {
        let affinities = partition.affinities(self);
        let inner: f32 = self.units.iter().map(|unit| unit.inner).sum();
        ((0..COLUMNS).map(|column| affinities[column][column]).sum::<f32>() + inner) / self.total
    }

    /// The best community for a unit that is not part of the graph.
    pub fn place(&self, partition: &Partition<COLUMNS>, unit: &Unit) -> Option<usize> {
        let links = partition.links(unit);
        partition.choose(self, unit, links, links.iter().sum(), None)
    }
}

impl<const K: usize> Partition<K> {
    fn new(graph: &Graph, members: Vec<usize>) -> Self {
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

    fn spare(&self) -> Option<usize> {
        self.counts.iter().rposition(|&count| count == 0)
    }

    fn assign(&mut self, graph: &Graph, at: usize, label: Option<usize>) {
        let unit = &graph.units[self.members[at]];
        for (column, sign) in [(std::mem::replace(&mut self.labels[at], label), -1.0), (label, 1.0)]
        {
            let Some(column) = column else { continue };
            unit.terms
                .iter()
                .for_each(|&(term, weight)| self.sums[term as usize][column] += sign * weight);
            self.volumes[column] += sign * graph.degrees[self.members[at]];
            self.shares[column] += sign * unit.share;
            self.counts[column] = self.counts[column].wrapping_add_signed(sign as i32);
        }
    }

    fn links(&self, unit: &Unit) -> [f32; K] {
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
            links[column] -= graph.own[self.members[at]];
        }
        links
    }

    /// The links between each two communities, beyond those expected by chance.
    fn affinities(&self, graph: &Graph) -> [[f32; K]; K] {
        let chance =
            |a: usize, b: usize| graph.resolution * self.volumes[a] * self.volumes[b] / graph.total;
        let mut affinities: [[f32; K]; K] = array::from_fn(|a| array::from_fn(|b| -chance(a, b)));
        for (at, label) in self.labels.iter().enumerate() {
            let Some(a) = *label else { continue };
            let links = self.links_of(graph, at);
            (0..K).for_each(|b| affinities[a][b] += links[b]);
        }
        affinities
    }

    fn sweep(&mut self, graph: &Graph, times: usize) {
        for _ in 0..times {
            let mut moved = 0;
            for at in 0..self.members.len() {
                let (unit, now) = (self.members[at], self.labels[at]);
                if !graph.units[unit].fixed {
                    let best = self.choose(
                        graph,
                        &graph.units[unit],
                        self.links_of(graph, at),
                        graph.degrees[unit],
                        now,
                    );
                    if best != now {
                        self.assign(graph, at, best);
                        moved += 1;
                    }
                }
            }
            if moved * 200 <= self.members.len() {
                break;
            }
        }
    }

    /// The community that gains most from a unit, which is counted in the one that it is in `now`.
    fn choose(
        &self,
        graph: &Graph,
        unit: &Unit,
        links: [f32; K],
        degree: f32,
        now: Option<usize>,
    ) -> Option<usize> {
        let top = K == COLUMNS;
        let mut best = (if top { None } else { now }, f32::MIN);
        for column in (0..K).filter(|&column| !top || links[column] > 1e-4 * degree.max(1e-3)) {
            let volume = self.volumes[column] - if now == Some(column) { degree } else { 0.0 };
            let mut gain = links[column] - graph.resolution * degree * volume / graph.total;
            if top && self.shares[column] < 0.01 {
                gain -= degree;
            }
            if top && unit.home == Some(column) {
                gain += 0.02 * degree;
            }
            if gain > best.1 {
                best = (Some(column), gain);
            }
        }
        if top && best.1 < 0.0 && unit.inner > 0.0 && unit.share >= 0.01 {
            return now.filter(|&column| self.counts[column] == 1).or(self.spare()).or(best.0);
        }
        best.0
    }
}
