//! What it takes to be one story, or one event.

use super::Params;
use crate::{tuning::*, vector::Names};

/// No two halves of a story are as like each other as themselves, however fine a tree is asked for.
const MOST_COHESION: f32 = 0.8;

#[derive(Clone, Copy)]
pub(super) struct Level {
    /// The least mean similarity at which the largest groups join.
    pub floor: f32,
    /// What two single documents need beyond that, and what they need more on a busy day.
    noise: f32,
    crowding: f32,
    /// The share of their own cohesion that two groups must reach as well.
    cohesion: f32,
    is_story: bool,
    timed: bool,
    /// Terms are also weighed by their rarity among the documents being clustered.
    pub local: bool,
}

/// When a document was published, and whom and where it names. An unknown time is NaN.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub day: f32,
    /// By the tree's [`Clock`](super::clock::Clock).
    pub clock: f32,
    /// How busy that time was, from 0 to 1.
    pub pace: f32,
    pub names: Names,
    pub chinese: bool,
}

/// A group's size, and the means of its documents' settings.
#[derive(Clone, Copy)]
pub(super) struct Makeup {
    pub size: usize,
    pub chinese: f32,
    clock: f32,
    pace: f32,
    /// How many times as long as one report it lasts.
    lasting: f32,
}

impl Makeup {
    /// From the settings of some of its documents.
    pub fn new(size: usize, sample: impl Iterator<Item = Setting> + Clone) -> Self {
        let mean = |part: fn(Setting) -> f32| {
            let known = sample.clone().map(part).filter(|value| !value.is_nan());
            let (sum, count) = known.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
            sum / count
        };
        Self {
            size,
            chinese: mean(|it| it.chinese.into()).max(0.0),
            clock: mean(|it| it.clock),
            pace: mean(|it| it.pace),
            lasting: (size as f32).powf(LASTING),
        }
    }

    /// That of two groups together.
    pub fn with(self, other: Self) -> Self {
        let size = self.size + other.size;
        let mix = |a: f32, b: f32| match a + (b - a) * other.size as f32 / size as f32 {
            // `max` takes the one that is known.
            mean if mean.is_nan() => a.max(b),
            mean => mean,
        };
        Self {
            size,
            chinese: mix(self.chinese, other.chinese),
            clock: mix(self.clock, other.clock),
            pace: mix(self.pace, other.pace),
            lasting: (size as f32).powf(LASTING),
        }
    }
}

/// The mean similarity among a group's documents.
#[derive(Clone, Copy)]
pub(super) struct Cohesion {
    pub cohesion: f32,
    pub of: Makeup,
}

impl Params {
    pub(super) fn topics(&self) -> Level {
        let story = self.level([STORY_FLOOR, STORY_NOISE, STORY_COHESION]);
        Level { is_story: true, crowding: CROWDING * f32::from(self.time), ..story }
            .scaled(self.granularity)
    }

    /// For placing one document, until its story is next refined.
    pub(super) fn events(&self) -> Level {
        self.level([SAME_EVENT - EVENT_NOISE, EVENT_NOISE, 0.0]).scaled(self.granularity)
    }

    /// For refining a story, whose own words tell nothing apart.
    pub(super) fn events_within(&self) -> Level {
        let event = self.level([EVENT_FLOOR, EVENT_NOISE, EVENT_COHESION]);
        Level { local: true, ..event }.scaled(self.granularity)
    }

    /// The mean cosine with its story below which a document has a say of its own in its theme.
    pub(super) fn firm(&self, shortness: f32) -> f32 {
        (FIRM + FIRM_IF_SHORT * shortness) * self.granularity * f32::from(self.release)
    }

    fn level(&self, [floor, noise, cohesion]: [f32; 3]) -> Level {
        let (cohesion, timed) = (cohesion * f32::from(self.cohesion), self.time);
        Level { floor, noise, crowding: 0.0, cohesion, is_story: false, timed, local: false }
    }
}

/// The factor for a gap, of which `half` takes half. An unknown gap takes nothing.
#[inline]
fn decay(gap: f32, half: f32) -> f32 {
    half / (half + gap.abs().max(0.0))
}

impl Level {
    pub fn scaled(self, by: f32) -> Self {
        let [floor, noise, crowding] = [self.floor, self.noise, self.crowding].map(|it| it * by);
        Self { floor, noise, crowding, cohesion: (self.cohesion * by).min(MOST_COHESION), ..self }
    }

    /// The least similarity of two single documents, on a quiet day.
    pub fn pair(self) -> f32 {
        self.floor + self.noise
    }

    /// The least similarity of two groups. A mean of few pairs may rest on one chance word.
    pub fn least(self, a: Makeup, b: Makeup) -> f32 {
        let noise = self.noise + self.crowding * a.pace.max(b.pace).max(0.0);
        let across = a.chinese * (1.0 - b.chinese) + b.chinese * (1.0 - a.chinese);
        self.floor
            + noise / ((a.size * b.size).max(1) as f32).sqrt()
            + LONE_TRANSLATION * across * across / a.size.min(b.size).max(1) as f32
    }

    /// The similarity at which two groups join. Two tight stories that share a subject stay apart,
    /// while the strands of a sprawling one come together.
    pub fn required(self, a: Cohesion, b: Cohesion) -> f32 {
        let trusted = |group: Cohesion| {
            let others = group.of.size.saturating_sub(1) as f32;
            group.cohesion * others / (others + DOUBT)
        };
        let strands = 1.0 + f32::from(self.is_story) * a.of.size.min(b.of.size) as f32 / STRAND;
        let share = self.cohesion / strands.powf(LASTING);
        self.least(a.of, b.of).max(share * (trusted(a) * trusted(b)).sqrt())
    }

    /// The factor by which two documents' cosine is multiplied.
    #[inline]
    pub fn damping(self, a: &Setting, b: &Setting) -> f32 {
        let days = if self.timed { a.day - b.day } else { 0.0 };
        let fading = match self.is_story {
            true => 1.0 - SEASONAL * (1.0 - decay(days, SEASON)),
            false => {
                let deviations = (days / EVENT_DAYS).powi(2) * a.pace.max(b.pace).max(THIN);
                if deviations.is_nan() { 1.0 } else { (-deviations.min(50.0) / 2.0).exp() }
            }
        };
        if a.chinese != b.chinese {
            let days = if days.is_nan() { UNDATED_GAP } else { days };
            fading * TRANSLATED * decay(days, TRANSLATED_HALF_LIFE)
        } else if self.is_story && a.names.differ(&b.names) {
            fading * STRANGERS
        } else {
            fading
        }
    }

    /// The factor by which the mean of those is multiplied, for the busy days between two groups.
    #[inline]
    pub fn fading(self, a: Makeup, b: Makeup) -> f32 {
        match self.is_story && self.timed {
            true => decay(a.clock - b.clock, HALF_LIFE * a.lasting * b.lasting),
            false => 1.0,
        }
    }
}
