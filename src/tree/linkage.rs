//! Average-linkage clustering of one topic's documents.

use super::{
    Scratch, Tree,
    level::{Cohesion, Level, Makeup, Setting},
};
use crate::{document::DocId, tuning::RARITY_SMOOTHING, vector::Vector};

/// The most documents that are compared pair by pair. A larger topic is taken in stretches of time.
const STRETCH: usize = 300;
/// The clusters of earlier stretches that those of the next may continue.
pub(super) const OPEN: usize = 12;

/// The cosines of all pairs of some documents.
pub(super) struct Pairs {
    settings: Vec<Setting>,
    /// The lower triangle, row by row.
    cosines: Vec<f32>,
}

impl Pairs {
    /// The square matrix of similarities at a level, with 0 on the diagonal.
    fn damped(&self, level: Level) -> Vec<f32> {
        let n = self.settings.len();
        let mut matrix = vec![0.0; n * n];
        for i in 1..n {
            let cosines = &self.cosines[i * (i - 1) / 2..][..i];
            for ((cell, cosine), other) in
                matrix[i * n..].iter_mut().zip(cosines).zip(&self.settings)
            {
                *cell = cosine * level.damping(&self.settings[i], other);
            }
            (0..i).for_each(|j| matrix[j * n + i] = matrix[i * n + j]);
        }
        matrix
    }
}

impl Tree {
    /// Groups documents so that no two groups are alike enough to join.
    /// The largest group comes first, and each is in order of id.
    pub(super) fn cluster(
        &self,
        scratch: &mut Scratch,
        documents: &[DocId],
        level: Level,
    ) -> Vec<Vec<DocId>> {
        let mut documents = documents.to_vec();
        documents.sort_by_key(|&doc| self.docs[doc].time);
        let stretch = documents.len().div_ceil(documents.len().div_ceil(STRETCH).max(1));
        let mut clusters: Vec<Vec<DocId>> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        for stretch in documents.chunks(stretch.max(1)) {
            let pairs = self.pairs(scratch, stretch, level);
            let matrix = pairs.damped(level);
            let mut reached = Vec::new();
            for part in agglomerate(matrix, &pairs.settings, level) {
                let part: Vec<DocId> = part.into_iter().map(|i| stretch[i]).collect();
                let at = self
                    .continued(scratch, &part, &open, &clusters, level)
                    .unwrap_or(clusters.len());
                clusters.resize_with(clusters.len().max(at + 1), Vec::new);
                clusters[at].extend(part);
                reached.push(at);
            }
            reached.sort_unstable_by_key(|&at| (std::cmp::Reverse(clusters[at].len()), at));
            reached.dedup();
            reached.truncate(OPEN);
            open.retain(|at| !reached.contains(at));
            open.splice(..0, reached);
            open.truncate(2 * OPEN);
        }
        clusters.iter_mut().for_each(|cluster| cluster.sort_unstable());
        clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.len()));
        clusters
    }

    /// Which of the `open` clusters some documents belong to.
    pub(super) fn continued(
        &self,
        scratch: &mut Scratch,
        part: &[DocId],
        open: &[usize],
        clusters: &[Vec<DocId>],
        level: Level,
    ) -> Option<usize> {
        open.first()?;
        self.set_query(scratch, part);
        let own = scratch.query.cohesion_at(level);
        let groups: Vec<&[DocId]> = open.iter().map(|&at| &clusters[at][..]).collect();
        let passing = self.passing(scratch, &groups, level, level.floor);
        let joins = |&(at, similarity): &(usize, f32)| {
            similarity >= level.required(own, self.cohesion_of(scratch, groups[at], level))
        };
        passing.into_iter().find(joins).map(|(at, _)| open[at])
    }

    /// The vectors of some documents, with each term also weighed by its rarity among them.
    fn local_vectors(&self, scratch: &mut Scratch, documents: &[DocId]) -> Vec<Vector> {
        let vectors = documents.iter().map(|&doc| &self.vectors[doc]);
        scratch.slots.clear();
        vectors
            .clone()
            .flat_map(Vector::units)
            .for_each(|(term, _)| *scratch.slots.slot(term) += 1);
        let all = documents.len() as f32 + RARITY_SMOOTHING;
        // A term that links nothing counts no more than one that links two.
        let rarity = |holders: usize| (all / holders.max(2) as f32).ln();
        let rarities: Vec<f32> = (0..=documents.len()).map(rarity).collect();
        let weigh = |(term, weight)| (term, weight * rarities[scratch.slots.get(term) as usize]);
        vectors.map(|vector| vector.iter().map(weigh).collect()).collect()
    }

    /// Goes by shared terms, which are far fewer than all the terms of all the pairs.
    fn pairs(&self, scratch: &mut Scratch, documents: &[DocId], level: Level) -> Pairs {
        let n = documents.len();
        let local = if level.local { self.local_vectors(scratch, documents) } else { Vec::new() };
        let mut products = vec![0u32; n * (n - 1) / 2];
        // Each term's holders as a chain: (document, weight, the entry before). Entry 0 ends it.
        let mut chain: Vec<(u16, u16, u32)> = Vec::with_capacity(64 * n + 1);
        chain.push((0, 0, 0));
        scratch.slots.clear();
        for (i, &doc) in documents.iter().enumerate() {
            let row = &mut products[i * i.saturating_sub(1) / 2..];
            for (term, units) in local.get(i).unwrap_or(&self.vectors[doc]).units() {
                let mut at = std::mem::replace(scratch.slots.slot(term), chain.len() as u32);
                chain.push((i as u16, units as u16, at));
                while at != 0 {
                    let (j, theirs, before) = chain[at as usize];
                    row[j as usize] += units * u32::from(theirs);
                    at = before;
                }
            }
        }
        let cosine = |product: u32| product as f32 / (Vector::UNIT * Vector::UNIT) as f32;
        Pairs {
            settings: documents.iter().map(|&doc| self.vectors[doc].setting(&self.clock)).collect(),
            cosines: products.into_iter().map(cosine).collect(),
        }
    }
}

/// The nearest-neighbour chain algorithm, which takes quadratic time in all.
fn agglomerate(mut matrix: Vec<f32>, settings: &[Setting], level: Level) -> Vec<Vec<usize>> {
    let n = settings.len();
    let mut makeups =
        Vec::from_iter(settings.iter().map(|it| Makeup::new(1, std::iter::once(*it))));
    // The sum of the similarities within each cluster.
    let mut inner = vec![0.0f32; n];
    let mut clusters: Vec<Vec<usize>> = (0..n).map(|i| vec![i]).collect();
    let mut active: Vec<usize> = (0..n).collect();
    let mut chain: Vec<usize> = Vec::new();
    while let Some(&a) = chain.last().or(active.first()) {
        chain.pop();
        let row = &matrix[a * n..][..n];
        // Starting from the link before settles ties in its favour, so the chain cannot cycle.
        let mut b = chain.last().copied().unwrap_or(a);
        let faded = |other: usize| row[other] * level.fading(makeups[a], makeups[other]);
        let mut best = faded(b);
        for &other in &active {
            if row[other] > best && faded(other) > best {
                (b, best) = (other, faded(other));
            }
        }
        if b == a || best < level.floor {
            active.retain(|&other| other != a);
        } else if chain.last() == Some(&b) {
            chain.pop();
            let cohesion_at = |at: usize| {
                let of = makeups[at];
                Cohesion { cohesion: inner[at] / (of.size * (of.size - 1) / 2).max(1) as f32, of }
            };
            if best < level.required(cohesion_at(a), cohesion_at(b)) {
                (matrix[a * n + b], matrix[b * n + a]) = (0.0, 0.0);
                continue;
            }
            inner[a] += inner[b] + row[b] * (clusters[a].len() * clusters[b].len()) as f32;
            // A larger group lasts longer, so it may now be the nearest of an earlier link.
            chain.clear();
            active.retain(|&other| other != b);
            let share = clusters[b].len() as f32 / (clusters[a].len() + clusters[b].len()) as f32;
            makeups[a] = makeups[a].with(makeups[b]);
            for &other in active.iter().filter(|&&other| other != a) {
                let (own, theirs) = (matrix[a * n + other], matrix[b * n + other]);
                let mean = (own + share * (theirs - own)).min(own.max(theirs));
                (matrix[a * n + other], matrix[other * n + a]) = (mean, mean);
            }
            let absorbed = std::mem::take(&mut clusters[b]);
            clusters[a].extend(absorbed);
        } else {
            chain.extend([a, b]);
        }
    }
    clusters.retain(|cluster| !cluster.is_empty());
    clusters
}
