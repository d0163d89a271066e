//! What it takes to be one topic, or one event.

use super::Params;

use crate::vector::Names;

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
    /// What the thresholds rise by for the smallest groups: see [`Self::at_pace`].
    crowding: f32,
    /// The factor for two documents whose names differ.
    strangers: f32,
    fade: Fade,
    /// Terms are also weighed by their rarity among the documents being clustered.
    pub local: bool,
}

/// How similarity falls with the time between two documents.
#[derive(Clone, Copy)]
enum Fade {
    Never,
    Story,
    Happening,
    /// The same, in a story that is mostly one burst of reports.
    Echo,
}

/// A share of similarity that no gap takes away, and the gap that takes half of the rest.
struct Decay {
    floor: f32,
    half: f32,
}

const STORY_BY_CLOCK: Decay = Decay { floor: 0.0, half: 3.3 };
const STORY_BY_DAYS: Decay = Decay { floor: 0.75, half: 30.0 };
/// The busier the time, the more texts are alike by chance. At its busiest, the threshold of two
/// rises by this multiple.
const CROWDING: f32 = 2.5;
/// For groups, that falls with this power of their pairs.
const CROWDING_FALL: f32 = 0.65;
/// Across the languages only senses are shared, which are a small part of a vector. This makes up for
/// that. They are vaguer than words, so time counts for more, and texts with no date are this many
/// days apart.
const TRANSLATED: f32 = 8.0;
const TRANSLATED_BY_DAYS: Decay = Decay { floor: 0.0, half: 1000.0 };
const UNDATED_GAP: f32 = 365.0;
/// One text shares senses with any of its subject, so to join the other language its threshold rises by
/// this multiple of a pair's. Several texts that agree need less.
const LONE_TRANSLATION: f32 = 2.5;

/// The standard deviation of a happening's reports, in days.
const HAPPENING_DAYS: f32 = 1.2;
/// A stray report of such a story is often a later copy, or misdated. While the clock has run less
/// than this, it keeps this share.
const QUIET_GAP: f32 = 0.5;
const QUIET_SHARE: f32 = 0.8;

/// When a document was published, and whom and where it names. An unknown time is NaN.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub day: f32,
    /// By the tree's [`Clock`](super::clock::Clock).
    pub clock: f32,

    pub names: Names,
    pub chinese: bool,
}

/// The number of a group's documents, and the share of them that is in Chinese.
#[derive(Clone, Copy)]
pub(super) struct Makeup {
    pub size: usize,
    pub chinese: f32,
}

/// The mean similarity among a group's documents.
#[derive(Clone, Copy)]
pub(super) struct Cohesion {
    pub cohesion: f32,
    pub of: Makeup,
}

impl Params {
    pub(super) fn topics(&self) -> Level {
        self.adjust(Level {
            threshold: 0.048,
            relative: 0.41,
            doubt: 1.6,
            pair: 0.1,
            crowding: 0.0,
            strangers: 0.28,
            fade: Fade::Story,
            local: false,
        })
    }

    /// For placing one document, until its story is next refined.
    pub(super) fn events(&self) -> Level {
        self.adjust(Level { threshold: 0.12, pair: 0.16, local: false, ..EVENTS })
    }

    /// For refining a story, whose own words tell nothing apart.
    pub(super) fn events_within(&self, one_burst: bool) -> Level {
        self.adjust(Level { fade: if one_burst { Fade::Echo } else { Fade::Happening }, ..EVENTS })
    }
    /// The mean cosine with the `others` of its topic below which a document of some
    /// `shortness` has a say of its own in its theme.
    pub(super) fn firm(&self, others: usize, shortness: f32) -> f32 {
        // Two short texts that share one rare word have a high cosine, and may share nothing else.

        if self.release {
            (0.16 + 0.2 / others as f32 + 0.9 * shortness) * self.granularity
        } else {
            0.0
        }
    }

    fn adjust(&self, level: Level) -> Level {
        Level {
            fade: if self.time { level.fade } else { Fade::Never },
            relative: if self.cohesion { level.relative } else { 0.0 },
            ..level
        }
        .scaled(self.granularity)
    }
}

const EVENTS: Level = Level {
    threshold: 0.04,
    relative: 0.39,
    doubt: 0.8,
    pair: 0.08,
    crowding: 0.0,
    strangers: 1.0,
    fade: Fade::Happening,
    local: true,
};

impl Decay {
    fn at(&self, gap: f32) -> f32 {
        self.floor + (1.0 - self.floor) * self.half / (self.half + gap)
    }
}

impl Level {
    pub fn scaled(self, by: f32) -> Self {
        // Near 1, not even two halves of one story would be as like each other as themselves.
        let relative = (self.relative * by).min(0.8);
        Self { threshold: self.threshold * by, pair: self.pair * by, relative, ..self }
    }

    /// For documents of a time with this [pace](super::clock::Clock::pace).
    pub fn at_pace(self, pace: f32) -> Self {
        Self {
            crowding: if matches!(self.fade, Fade::Story) { CROWDING * pace } else { 0.0 },
            ..self
        }
    }

    /// The least similarity of two groups. A mean of few pairs may rest on one chance word.
    pub fn least(self, a: Makeup, b: Makeup) -> f32 {
        let pairs = (a.size * b.size).max(1) as f32;
        let across = a.chinese * (1.0 - b.chinese) + b.chinese * (1.0 - a.chinese);
        (self.threshold + (self.pair - self.threshold) / pairs)
            * (1.0 + self.crowding / pairs.powf(CROWDING_FALL))
            + LONE_TRANSLATION * self.pair * across * across / a.size.min(b.size).max(1) as f32
    }

    /// The factor by which two documents' cosine is multiplied.
    #[inline]
    pub fn damping(self, a: &Setting, b: &Setting) -> f32 {
        // `max` turns an unknown time into no gap.
        let [days, clock] = [a.day - b.day, a.clock - b.clock].map(|gap| gap.abs().max(0.0));
        let gaussian = || (-(days / HAPPENING_DAYS).powi(2).min(50.0) / 2.0).exp();
        let fading = match self.fade {
            Fade::Never => 1.0,
            Fade::Story => STORY_BY_CLOCK.at(clock).min(STORY_BY_DAYS.at(days)),
            Fade::Happening => gaussian(),
            Fade::Echo => gaussian().max(QUIET_SHARE / (1.0 + (clock / QUIET_GAP).powi(2)).powi(2)),
        };
        if a.chinese != b.chinese {
            let days = if (a.day - b.day).is_nan() { UNDATED_GAP } else { days };
            fading * TRANSLATED * TRANSLATED_BY_DAYS.at(days)
        } else if self.strangers < 1.0 && a.names.differ(&b.names) {
            self.strangers * fading
        } else {
            fading
        }
    }

    /// The similarity at which two groups join. Two tight stories that share a subject stay apart,
    /// while the strands of a sprawling one come together.
    pub fn required(self, a: Cohesion, b: Cohesion) -> f32 {
        let trusted = |group: Cohesion| {
            let others = group.of.size.saturating_sub(1) as f32;
            group.cohesion * others / (others + self.doubt)
        };
        self.least(a.of, b.of).max(self.relative * (trusted(a) * trusted(b)).sqrt())
    }
}
