//! Community detection by modularity: Louvain-style local moves and merges, with bisection to escape
//! local optima.

use super::assignment::Assignment;
use crate::tuning::{BROADER, MAX_RESOLUTION, MIN_RESOLUTION, PRESSED};

/// The most communities, and so the most sub-themes of a theme.
pub(super) const COLUMNS: usize = 24;
const SWEEPS: usize = 8;
const ROUNDS: usize = 8;
/// The least rise in modularity for which themes are split and merged.
const MARGIN: f32 = 0.001;

/// A topic or a loose document.
#[derive(Clone, Default)]
pub(super) struct Unit {
    /// The sum of its documents, over the terms that other units have too, numbered from 0.
    pub terms: Vec<(u32, f32)>,
    /// The links among its own documents.
    pub inner: f32,
    /// Its share of all the documents.
    pub share: f32,
    /// The community that it is in now, which it leaves only for a clear gain.
    pub home: Option<usize>,
    /// Whether it must stay there.
    pub fixed: bool,
    /// Its dot product with itself, and with all the others. The graph works these out.
    pub own: f32,
    pub degree: f32,
}

pub(super) struct Graph {
    pub units: Vec<Unit>,
    pub terms: usize,
    total: f32,
    resolution: f32,
}

impl Graph {
    pub fn new(mut units: Vec<Unit>, terms: usize) -> Self {
        // Documents in the commonest words are linked to everything, and would decide every theme.
        let per_document =
            measure(&mut units, terms) / units.iter().map(|unit| unit.share).sum::<f32>();
        for unit in units.iter_mut().filter(|unit| unit.degree > 0.0) {
            let scale = (unit.degree / unit.share / per_document + 0.5).sqrt().recip();
            unit.terms.iter_mut().for_each(|entry| entry.1 *= scale);
            unit.inner *= scale * scale;
        }
        let total = measure(&mut units, terms).max(f32::MIN_POSITIVE);
        Self { units, terms, total, resolution: 1.0 }
    }

    /// The links that chance would put between two things of these degrees.
    pub fn chance(&self, a: f32, b: f32) -> f32 {
        self.resolution * a * b / self.total
    }

    /// The best communities found, starting from the units' homes. The `top` level is searched for
    /// longer; a lower one is pressed to give more than one, since it is there to narrow a theme.
    pub fn communities(&mut self, top: bool) -> Assignment<COLUMNS> {
        let mut partition = Assignment::new(self, (0..self.units.len()).collect());
        let homeless = self.units.iter().all(|unit| unit.home.is_none()).then_some(0);
        for (at, unit) in self.units.iter().enumerate() {
            partition.assign(
                self,
                at,
                unit.home.or(homeless.filter(|_| !unit.fixed && unit.degree > 0.0)),
            );
        }
        self.resolution = self.natural_resolution(&partition, partition.within(self));
        partition.sweep(self, SWEEPS);
        let mut random = fastrand::Rng::with_seed(self.units.len() as u64);
        let mut attempts = if top { 3 } else { 1 };
        for _ in 0..ROUNDS {
            let least = if !top && partition.communities() < 2 { PRESSED } else { MIN_RESOLUTION };
            // Halving everything and merging again escapes what no single move or split would.
            let mut trial = partition.clone();
            let mut columns: Vec<usize> =
                (0..COLUMNS).filter(|&column| trial.counts[column] > 1).collect();
            random.shuffle(&mut columns);
            columns.into_iter().for_each(|column| self.bisect(&mut trial, column, &mut random));
            trial.sweep(self, 2);
            self.merge(&mut trial, least);
            trial.sweep(self, SWEEPS);
            if self.modularity(&trial) > self.modularity(&partition) + MARGIN {
                partition = trial;
            } else if attempts > 1 {
                attempts -= 1;
            } else {
                break;
            }
        }
        partition
    }

    /// The share of the links that chance would put within communities.
    fn within_by_chance(&self, partition: &Assignment<COLUMNS>) -> f32 {
        partition.volumes.iter().map(|volume| (volume / self.total).powi(2)).sum()
    }

    pub fn modularity(&self, partition: &Assignment<COLUMNS>) -> f32 {
        partition.within(self) / self.total - self.resolution * self.within_by_chance(partition)
    }

    /// Many sharp subjects need a higher resolution than a few broad ones. Under a planted-partition
    /// model, the right one is the logarithmic mean of the densities within and between communities.
    fn natural_resolution(&self, partition: &Assignment<COLUMNS>, within: f32) -> f32 {
        let (found, chance) = (within / self.total, self.within_by_chance(partition));
        let (inside, outside) = (found / chance, (1.0 - found) / (1.0 - chance));
        let mean = (inside - outside) / (inside.ln() - outside.ln());
        if mean.is_finite() && partition.communities() > 1 {
            (BROADER * mean).clamp(MIN_RESOLUTION, MAX_RESOLUTION)
        } else {
            MIN_RESOLUTION
        }
    }

    /// Halves a community. The larger half keeps the column.
    fn bisect(
        &self,
        partition: &mut Assignment<COLUMNS>,
        column: usize,
        random: &mut fastrand::Rng,
    ) {
        let Some(spare) = partition.spare() else { return };
        let members = (0..self.units.len()).filter(|&at| partition.labels[at] == Some(column));
        let mut halves = Assignment::<2>::new(self, members.collect());
        for at in 0..halves.members.len() {
            halves.assign(
                self,
                at,
                Some(usize::from(!self.units[halves.members[at]].fixed && random.bool())),
            );
        }
        halves.sweep(self, SWEEPS);
        let fixed = halves.members.iter().any(|&unit| self.units[unit].fixed);
        let leaving = Some(usize::from(fixed || halves.shares[1] <= halves.shares[0]));
        for (&unit, _) in
            halves.members.iter().zip(&halves.labels).filter(|(_, half)| **half == leaving)
        {
            partition.assign(self, unit, Some(spare));
        }
    }

    /// Merges communities, the most attached first, while that raises modularity. The resolution
    /// follows them down, so that it does not depend on how coarse the themes were before.
    fn merge(&mut self, partition: &mut Assignment<COLUMNS>, least: f32) {
        let mut within = partition.within(self);
        let mut between = partition.between(self);
        let mut fixed = [false; COLUMNS];
        self.units
            .iter()
            .filter(|unit| unit.fixed)
            .filter_map(|unit| unit.home)
            .for_each(|home| fixed[home] = true);
        loop {
            self.resolution = self.natural_resolution(partition, within).max(least);
            let Assignment { counts, shares, volumes, .. } = *partition;
            let live = || (0..COLUMNS).filter(|&column| counts[column] > 0);
            let pairs = live().flat_map(|from| live().map(move |to| (from, to)));
            let best = pairs
                .filter(|&(from, to)| {
                    from != to && !fixed[from] && (fixed[to] || shares[from] <= shares[to])
                })
                .map(|(from, to)| {
                    (from, to, between[from][to] - self.chance(volumes[from], volumes[to]))
                })
                .max_by(|a, b| a.2.total_cmp(&b.2));
            let Some((from, to, _)) = best.filter(|best| best.2 > 0.0) else { return };
            for at in 0..self.units.len() {
                if partition.labels[at] == Some(from) {
                    partition.assign(self, at, Some(to));
                }
            }
            within += 2.0 * between[from][to];
            let absorbed = between[from];
            between[to].iter_mut().zip(absorbed).for_each(|(links, more)| *links += more);
            between.iter_mut().for_each(|row| row[to] += row[from]);
        }
    }
}

/// Works out the units' degrees, and returns their sum.
fn measure(units: &mut [Unit], terms: usize) -> f32 {
    let mut all = vec![0.0; terms];
    units
        .iter()
        .flat_map(|unit| &unit.terms)
        .for_each(|&(term, weight)| all[term as usize] += weight);
    for unit in &mut *units {
        (unit.own, unit.degree) =
            unit.terms.iter().fold((0.0, unit.inner), |(own, degree), &(term, weight)| {
                (own + weight * weight, degree + weight * (all[term as usize] - weight))
            });
    }
    units.iter().map(|unit| unit.degree).sum()
}
