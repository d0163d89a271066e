//! Single-pass on centre documents, which re-files the documents at a cluster's edge.

use std::collections::VecDeque;

use super::{
    Clustering, Points,
    points::{Centroids, best},
};

/// How often one document may be taken out. Without a bound, re-filing can cycle.
const MOST_MOVES: u8 = 3;

/// A document joins the cluster whose centre it matches above `threshold`. If that leaves the
/// member least like the centre below the threshold, that member is filed again as new.
pub fn cluster(points: Points, threshold: f32) -> Clustering {
    let mut centres = Centroids::new(points);
    let mut clusters: Vec<Cluster> = Vec::new();
    let mut found = vec![None; points.len()];
    let mut moves = vec![0; points.len()];
    let mut waiting: VecDeque<_> = points.usable().collect();
    while let Some(point) = waiting.pop_front() {
        let number = centres.matching(point, threshold).unwrap_or_else(|| {
            centres.add(clusters.len(), point);
            clusters.push(Cluster { centre: point, members: Vec::new() });
            clusters.len() - 1
        });
        found[point] = Some(number);
        let cluster = &mut clusters[number];
        let old_centre = cluster.centre;
        cluster.join(points, point);
        if let Some((edge, cosine)) = cluster.edge(points, |member| moves[member] < MOST_MOVES)
            && cosine < threshold
        {
            cluster.leave(points, edge);
            moves[edge] += 1;
            waiting.push_front(edge);
        }
        if cluster.centre != old_centre {
            centres.remove(number, old_centre);
            centres.add(number, cluster.centre);
        }
    }
    found
}

struct Cluster {
    centre: usize,
    /// Each member, and the sum of its cosines with the others.
    members: Vec<(usize, f32)>,
}

impl Cluster {
    fn join(&mut self, points: Points, point: usize) {
        let sum = self.shift(points, point, 1.0);
        self.members.push((point, sum));
        self.recentre();
    }

    fn leave(&mut self, points: Points, point: usize) {
        self.members.retain(|&(member, _)| member != point);
        self.shift(points, point, -1.0);
        self.recentre();
    }

    /// Adds a document's cosines to the members' sums, and returns their total.
    fn shift(&mut self, points: Points, point: usize, sign: f32) -> f32 {
        let mut total = 0.0;
        for (member, sum) in &mut self.members {
            let cosine = points.cosine(*member, point);
            *sum += sign * cosine;
            total += cosine;
        }
        total
    }

    fn recentre(&mut self) {
        self.centre = best(self.members.iter().copied()).map_or(self.centre, |(centre, _)| centre);
    }

    /// The movable member that is least like the centre, and their cosine.
    fn edge(&self, points: Points, movable: impl Fn(usize) -> bool) -> Option<(usize, f32)> {
        let others = self.members.iter().filter(|m| m.0 != self.centre && movable(m.0));
        best(others.map(|&(member, _)| (member, -points.cosine(member, self.centre))))
            .map(|(member, cosine)| (member, -cosine))
    }
}
