//! Whether a story is growing. The map, `hot`, the digest and the report all ask here.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The least factor by which a story's share must change.
const CHANGE: f64 = 1.5;
/// The G statistic that chance exceeds once in a hundred times.
const SIGNIFICANT: f64 = 6.63;

/// How a story's share of the documents in one period compares with the period before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    /// It began in this period.
    New,
    /// Its share has grown by half, and by more than chance explains.
    Rising,
    /// Neither rising nor fading.
    Steady,
    /// Its share has fallen as far as a rising one's rises.
    Fading,
}

/// Some documents, counted in a window, in the one before, and earlier still.
#[derive(Clone, Copy, Default)]
pub(super) struct Coverage {
    pub now: usize,
    pub before: usize,
    pub older: usize,
}

impl FromIterator<Option<u64>> for Coverage {
    fn from_iter<I: IntoIterator<Item = Option<u64>>>(ages: I) -> Self {
        let mut coverage = Self::default();
        ages.into_iter().for_each(|age| coverage.add(age, 1));
        coverage
    }
}

impl Coverage {
    pub fn add(&mut self, age: Option<u64>, documents: usize) {
        match age {
            Some(0) => self.now += documents,
            Some(1) => self.before += documents,
            Some(_) => self.older += documents,
            None => {}
        }
    }

    /// Against `all` the store's documents. `None` for a story that is quiet, and was little more.
    pub fn trend(self, all: Self) -> Option<Trend> {
        if self.now > 0 && self.before + self.older == 0 {
            return Some(Trend::New);
        }
        let [now, before, all_now, all_before] =
            [self.now, self.before, all.now, all.before].map(|count| count as f64);
        // A G-test of how its documents divide between the windows, against how all do.
        let term = |seen: f64, window: f64| match seen {
            0.0 => 0.0,
            _ => seen * (seen / (now + before) * (all_now + all_before) / window).ln(),
        };
        let significant = 2.0 * (term(now, all_now) + term(before, all_before)) >= SIGNIFICANT;
        let (share, former) = (now * all_before, before * all_now);
        if significant && share >= CHANGE * former {
            Some(Trend::Rising)
        } else if significant && former >= CHANGE * share {
            Some(Trend::Fading)
        } else {
            (self.now > 0).then_some(Trend::Steady)
        }
    }
}

impl fmt::Display for Trend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::New => "new",
            Self::Rising => "rising",
            Self::Steady => "steady",
            Self::Fading => "fading",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trend(story: (usize, usize), all: (usize, usize)) -> Option<Trend> {
        let coverage = |(now, before)| Coverage { now, before, older: 1 };
        coverage(story).trend(coverage(all))
    }

    #[test]
    fn a_trend_is_of_shares_and_beyond_chance() {
        assert_eq!(trend((90, 30), (900, 300)), Some(Trend::Steady));
        assert_eq!(trend((5, 2), (300, 300)), Some(Trend::Steady));
        assert_eq!(trend((30, 30), (300, 900)), Some(Trend::Rising));
        assert_eq!(trend((2, 20), (300, 300)), Some(Trend::Fading));
        assert_eq!(trend((0, 2), (300, 300)), None);
        assert_eq!(trend((9, 0), (300, 0)), Some(Trend::Steady));
    }

    #[test]
    fn chance_alone_seldom_makes_a_trend() {
        let mut random = fastrand::Rng::with_seed(1);
        let moving = (0..2000).filter(|_| {
            let size = random.usize(1..200);
            let now = (0..size).filter(|_| random.u8(..4) > 0).count();
            matches!(trend((now, size - now), (3000, 1000)), Some(Trend::Rising | Trend::Fading))
        });
        assert!(moving.count() < 40);
    }
}
