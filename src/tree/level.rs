//! What it takes to be one topic, or one event.

use super::Params;

#[derive(Clone, Copy)]
pub(super) struct Level {
    /// The least mean similarity at which groups join.
    pub threshold: f32,
    /// The share of their own cohesion that their similarity must reach as well.
    relative: f32,
    /// A few documents were put together for being alike, so their cohesion overstates their story's.
    /// It is shrunk as if this many more had none.
    doubt: f32,
    /// The least similarity at which two single documents join.
    pub pair: f32,
    /// The share of similarity that no gap in time takes away.
    floor: f32,
    /// The gap in days that takes half of the rest.
    days: f32,
}

/// The mean similarity among a group's documents, and their number.
#[derive(Clone, Copy)]
pub(super) struct Cohesion {
    pub cohesion: f32,
    pub size: usize,
}

impl Params {
    pub(super) fn topics(&self) -> Level {
        self.adjust(Level {
            threshold: 0.045,
            relative: 0.43,
            doubt: 2.0,
            pair: 0.08,
            floor: 0.5,
            days: 30.0,
        })
    }

    pub(super) fn events(&self) -> Level {
        self.adjust(Level {
            threshold: 0.06,
            relative: 0.5,
            doubt: 0.3,
            pair: 0.12,
            floor: 0.2,
            days: 15.0,
        })
    }

    /// The mean cosine with the `others` of its topic below which a document has a say of its own in its theme.
    pub(super) fn firm(&self, others: usize) -> f32 {
        if self.release { (0.16 + 0.2 / others as f32) * self.granularity } else { 0.0 }
    }

    fn adjust(&self, level: Level) -> Level {
        Level {
            floor: if self.time { level.floor } else { 1.0 },
            relative: if self.cohesion { level.relative } else { 0.0 },
            ..level
        }
        .scaled(self.granularity)
    }
}

impl Level {
    pub fn scaled(self, by: f32) -> Self {
        // Near 1, not even two halves of one story would be as like each other as themselves.
        let relative = (self.relative * by).min(0.8);
        Self { threshold: self.threshold * by, pair: self.pair * by, relative, ..self }
    }

    /// The factor for two days. An unknown day is NaN, which `max` turns into no gap.
    pub fn damping(self, a: f32, b: f32) -> f32 {
        self.floor + (1.0 - self.floor) * self.days / (self.days + (a - b).abs().max(0.0))
    }

    /// The similarity at which two groups join. Two tight stories that share a subject stay apart,
    /// while the strands of a sprawling one come together.
    pub fn required(self, a: Cohesion, b: Cohesion) -> f32 {
        let trusted = |group: Cohesion| {
            let others = group.size.saturating_sub(1) as f32;
            group.cohesion * others / (others + self.doubt)
        };
        let least = if a.size + b.size == 2 { self.pair } else { self.threshold };
        least.max(self.relative * (trusted(a) * trusted(b)).sqrt())
    }
}
