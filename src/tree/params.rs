//! The one dial, and switches for measuring what each part of the algorithm adds.

use serde::{Deserialize, Serialize};

/// How documents are filed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Params {
    /// Above 1, topics and events are finer; below 1, coarser. It multiplies their thresholds.
    #[serde(skip)]
    pub granularity: f32,
    /// Damp similarity by the gap between publication times.
    pub time: bool,
    /// Merge topics that have grown alike.
    pub generalize: bool,
    /// Split topics that have come apart.
    pub split: bool,
    /// Move the edge documents of a topic to where they fit better.
    pub refile: bool,
    /// Ask more of two groups the tighter they are.
    pub cohesion: bool,
    /// Let a weakly attached document leave its topic for the theme that it prefers.
    pub release: bool,
    /// Re-weigh the vectors as the collection grows.
    pub reweigh: bool,
}

impl Default for Params {
    fn default() -> Self {
        Self {
            granularity: 1.0,
            time: true,
            generalize: true,
            split: true,
            refile: true,
            cohesion: true,
            release: true,
            reweigh: true,
        }
    }
}
