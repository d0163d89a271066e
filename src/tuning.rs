//! The constants of the model: every number that says what belongs together, with its reason.
//! `docs/algorithm.md` gives the rules, and `docs/quality.md` how they were chosen.
//!
//! A number that only bounds work, such as the size of a sample, stands beside the code that it bounds.

// Weights of terms

/// Above 1, what a document keeps returning to counts for more than what it mentions.
pub const EMPHASIS: f32 = 1.3;
/// Added to the number of texts in idf, so that a word that is in all of a tiny collection still has weight.
pub const IDF_SMOOTHING: u32 = 4;
/// The factor of a figure, of a single character, and of a word that only one text has. Each says little.
pub const WEAK: f32 = 0.7;
/// A word is a name if this share of its texts give it a capital within a sentence. The rest may
/// only start sentences with it.
pub const NAME_SHARE: f32 = 0.58;
/// A passage that so many of an outlet's texts have is part of its template. Fewer may be one story.
pub const TEMPLATE_REPEATS: usize = 4;
/// A word of a template still counts from this burst on, since it then names what is happening.
pub const NEWSWORTHY: f32 = 1.3;
/// A text with fewer terms than this besides its template is an index page, and is filed in nothing.
pub const INDEX_PAGE: usize = 5;
/// A text with fewer terms than this is short: its cosines rest on one or two words.
pub const SHORT: usize = 30;

// Stories and events

/// The mean similarity that the largest groups must reach to be one story. Any two texts of one
/// subject have nearly as much.
pub const STORY_FLOOR: f32 = 0.036;
/// What chance adds to the similarity of two texts. For groups it falls with the root of their pairs.
pub const STORY_NOISE: f32 = 0.085;
/// The same is added on a busy day, when there are more look-alikes to be taken for a story.
pub const CROWDING: f32 = 0.08;
/// The share of their own cohesion that two groups must reach. It keeps two earthquakes apart.
pub const STORY_COHESION: f32 = 0.44;
/// That share falls once both groups have about this many texts. A long story's strands are each tight.
pub const STRAND: f32 = 48.0;
/// A few texts were put together for being alike, so their cohesion overstates their story's. It is
/// shrunk as if this many more had none.
pub const DOUBT: f32 = 1.2;
/// The factor for two texts that name other people and places.
pub const STRANGERS: f32 = 0.35;
/// The same three thresholds for events, in words that are weighed by their rarity in the story.
pub const EVENT_FLOOR: f32 = 0.03;
pub const EVENT_NOISE: f32 = 0.05;
pub const EVENT_COHESION: f32 = 0.44;
/// Added to a story's size in weighing that rarity. In a small story, the shared words are the event.
pub const RARITY_SMOOTHING: f32 = 20.0;
/// The cosine at which one text is taken to tell what another does, before their story is examined.
pub const SAME_EVENT: f32 = 0.16;
/// A story splits only this far below the threshold at which it would merge, and a text moves only to a
/// story that it fits so much better. Otherwise both would go to and fro.
pub const SLACK: f32 = 0.91;
/// An edited text whose cosine with its old version is below this is filed afresh.
pub const STILL_ALIKE: f32 = 0.5;

// Time

/// The texts of a busy day. Time is counted in such days, so that a thin archive forgets nothing.
pub const BUSY: u32 = 300;
/// A day with more is longer by the root of how many times more, up to this many.
pub const FLOOD: f32 = 9.0;
/// The gap in busy days that halves the similarity of two single texts.
pub const HALF_LIFE: f32 = 1.7;
/// For groups, it grows with this power of each one's size: a large story goes on for longer.
pub const LASTING: f32 = 0.4;
/// Even in a thin archive, the calendar takes up to this share, and half of that in so many days. It
/// parts the like stories of different years.
pub const SEASONAL: f32 = 0.16;
pub const SEASON: f32 = 30.0;
/// The standard deviation of an event's reports, in busy days.
pub const EVENT_DAYS: f32 = 1.2;
/// The least pace that counts for that. Below it, dates are often those of saving, and do not keep a
/// lone text out of its event.
pub const THIN: f32 = 0.02;

// Two languages

/// A language counts from one text in this many.
pub const MIXED: u32 = 50;
/// The squared length of a text's words, and of its senses if every word has one.
pub const WORD_SHARE: f32 = 0.8;
pub const SENSE_SHARE: f32 = 0.35;
/// The factor across the languages, where only senses are shared, which are a small part of a vector.
pub const TRANSLATED: f32 = 5.7;
/// Senses are vaguer than words, so that factor halves over so many days. A text with no date counts
/// as a year from any other.
pub const TRANSLATED_HALF_LIFE: f32 = 1000.0;
pub const UNDATED_GAP: f32 = 365.0;
/// What one text needs beyond that to join the other language, since it shares senses with any of its
/// subject. Several that agree need less.
pub const LONE_TRANSLATION: f32 = 0.17;

// Themes

/// The range of the resolution of modularity, and the share that is used of the one that the graph
/// suggests. A little less gives themes as broad as people draw them.
pub const MIN_RESOLUTION: f32 = 1.1;
pub const MAX_RESOLUTION: f32 = 1.9;
pub const BROADER: f32 = 0.8;
/// The resolution at which a theme that is too wide is pressed to come apart.
pub const PRESSED: f32 = 1.5;
/// The share of the documents below which a community is not worth a theme.
pub const LEAST_THEME: f32 = 0.01;
/// The share of its links that a story must gain to leave its theme, so that themes stay put.
pub const LOYALTY: f32 = 0.02;
/// The link between two texts of the very same subject, where the same words make 1.
pub const SUBJECT_LINK: f32 = 0.031;
/// A text whose mean cosine with its story is below this chooses its theme for itself. Up to the second
/// is added for a short one, which may share a rare word with it and nothing else.
pub const FIRM: f32 = 0.21;
pub const FIRM_IF_SHORT: f32 = 1.0;
/// A theme of examples holds what has this share of the examples' own likeness to it.
pub const AS_TYPICAL: f32 = 0.6;
/// The examples' share of its mean vector, which keeps it from drifting to what it has gathered.
pub const ANCHOR: f32 = 0.3;
