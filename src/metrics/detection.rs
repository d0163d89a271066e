//! The measures of topic detection and tracking, with NIST's costs.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Table, harmonic_mean};

/// A smaller cluster detects nothing, so a smaller label is not looked for.
pub const SMALLEST_EVENT: usize = 5;

const MISS_COST: f64 = 1.0;
const FALSE_ALARM_COST: f64 = 0.1;
/// The prior chance that a document is on a given topic.
const ON_TOPIC: f64 = 0.02;

/// Means over the labels, each matched with the cluster that holds most of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Detection {
    /// The labels that are large enough to count.
    pub events: usize,
    /// The share of the cluster that has the label.
    pub precision: f64,
    /// The share of the label that is in the cluster.
    pub recall: f64,
    /// The harmonic mean of a label's precision and recall.
    pub f: f64,
    /// The share of the label that is outside the cluster.
    pub miss: f64,
    /// The share of the other documents that is in the cluster.
    pub false_alarm: f64,
    /// The normalised detection cost: 0 is perfect, and detecting nothing costs 1.
    pub cost: f64,
}

impl Detection {
    pub(super) fn new(table: &Table) -> Option<Self> {
        // Of two clusters that hold as much of a label, the smaller is the better match.
        let mut matches = vec![None; table.labels.len()];
        for (&(label, cluster), &shared) in &table.cells {
            let size = table.clusters[cluster];
            if size >= SMALLEST_EVENT {
                matches[label] = matches[label].max(Some((shared, Reverse(size))));
            }
        }
        let events = table.labels.iter().filter(|&&size| size >= SMALLEST_EVENT).count();
        let mut mean = Self { events, ..Self::default() };
        for (&size, found) in table.labels.iter().zip(matches) {
            let (Some((shared, Reverse(cluster))), SMALLEST_EVENT..) = (found, size) else {
                continue;
            };
            let (precision, recall) = (shared as f64 / cluster as f64, shared as f64 / size as f64);
            mean.precision += precision;
            mean.recall += recall;
            mean.f += harmonic_mean(precision, recall);
            mean.false_alarm += (cluster - shared) as f64 / (table.documents - size).max(1) as f64;
        }
        for sum in [&mut mean.precision, &mut mean.recall, &mut mean.f, &mut mean.false_alarm] {
            *sum /= events as f64;
        }
        mean.miss = 1.0 - mean.recall;
        let (miss, false_alarm) = (MISS_COST * ON_TOPIC, FALSE_ALARM_COST * (1.0 - ON_TOPIC));
        mean.cost = (miss * mean.miss + false_alarm * mean.false_alarm) / miss.min(false_alarm);
        (events > 0).then_some(mean)
    }
}
