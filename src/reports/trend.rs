//! Whether a story is growing.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a story's coverage in one period compares with the period before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    /// It began in this period.
    New,
    /// It has half as many documents again, and at least two more.
    Rising,
    /// It has about as many.
    Steady,
    /// It has fallen as far as a rising one rises, or has none.
    Fading,
}

impl Trend {
    /// From a story's documents in this period and in one as long just before it. `older` is
    /// whether it has any from earlier still.
    pub fn of(now: usize, before: usize, older: bool) -> Self {
        let outgrows = |a: usize, b: usize| 2 * a >= 3 * b && a >= b + 2;
        if now == 0 || outgrows(before, now) {
            Self::Fading
        } else if before == 0 && !older {
            Self::New
        } else if outgrows(now, before) {
            Self::Rising
        } else {
            Self::Steady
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
