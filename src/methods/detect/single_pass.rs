//! The baseline: each document joins the nearest centroid, or starts a cluster.

use super::{Clustering, Points, points::Centroids};

/// A document joins a cluster if their cosine is above `threshold`, and never moves.
pub fn cluster(points: Points, threshold: f32) -> Clustering {
    let mut centroids = Centroids::new(points);
    let mut clusters = vec![None; points.len()];
    for point in points.usable() {
        let cluster = centroids.matching(point, threshold).unwrap_or(centroids.len());
        centroids.add(cluster, point);
        clusters[point] = Some(cluster);
    }
    clusters
}
