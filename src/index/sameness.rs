//! The one rule of identity: whether a record is a version of a stored document, or another report.
//!
//! `docs/input.md` states it. Where the stored document would otherwise stay, a mistake destroys it,
//! so there every doubt makes two documents. Where it would go anyway, only its id is at stake.

use super::Prepared;
use crate::{
    document::{DAY, Document, Time},
    text::{Relation, Wording},
};

/// A title and text of fewer bytes may well be written twice, by other people or on other days.
const SHORT: usize = 300;
/// The share of their runs of words that an edit leaves, at the least, if nothing else ties two texts.
pub const EDIT_RESEMBLANCE: f32 = 0.3;
/// The share of the shorter text that the other has, in texts that are alike; the same for a short
/// one that would be lost; and in texts that are nearly the same.
const ALIKE: f32 = 0.5;
const SHORT_ALIKE: f32 = 0.67;
const CLOSE: f32 = 0.9;
/// The characters of an id that a note shows.
const QUOTED: usize = 40;

/// What is known of a record and a document besides what they say.
#[derive(Clone, Copy)]
pub struct Circumstances {
    /// The document stays in the store unless the record replaces it.
    pub stays: bool,
    /// Each is the whole of a file of one name.
    pub same_file: bool,
    /// They have one text, but for white space.
    pub same_text: bool,
    /// That of their fingerprints.
    pub resemblance: f32,
}

pub fn is_same(old: &Document, new: &Document, circumstances: Circumstances) -> bool {
    let pair = Pair::new(old, new, circumstances);
    pair.ids_allow()
        && pair.sources_allow()
        && if circumstances.same_text { pair.is_repeat() } else { pair.is_edit() }
}

/// Whether a key is only its record's position, which changes when rows are added or sorted.
pub fn is_position(key: Option<&str>, row: Option<u32>) -> bool {
    let number = key.and_then(|key| key.parse::<u32>().ok());
    number.zip(row).is_some_and(|(number, row)| matches!(row.checked_sub(number), Some(0 | 1)))
}

/// Tells of the records that came under ids which other documents have. `first` is one of those ids.
pub fn reuse_note(first: &str, records: usize) -> String {
    let first: String = first.chars().take(QUOTED).collect();
    let more = if records > 1 { format!(" ({} more like it)", records - 1) } else { String::new() };
    format!("the id {first:?} was reused for another report, which is a new document{more}")
}

impl Prepared {
    pub fn is_short(&self) -> bool {
        self.bytes() + self.title().map_or(0, str::len) < SHORT
    }
}

struct Pair<'a> {
    old: &'a Document,
    new: &'a Document,
    circumstances: Circumstances,
    short: bool,
    same_id: bool,
    /// The same id, which is more than a position.
    own_id: bool,
    same_address: bool,
    other_time: bool,
    other_day: bool,
}

impl<'a> Pair<'a> {
    fn new(old: &'a Document, new: &'a Document, circumstances: Circumstances) -> Self {
        let bytes = |of: &Document| of.text.len() + of.title.as_deref().map_or(0, str::len);
        let same_id = new.key.is_some() && old.key == new.key;
        let times = old.time.zip(new.time).filter(|(old, new)| !is_same_time(*old, *new));
        Self {
            old,
            new,
            circumstances,
            short: bytes(old).min(bytes(new)) < SHORT,
            same_id,
            own_id: same_id && !is_position(new.key.as_deref(), new.row),
            same_address: new.details.url.is_some() && old.details.url == new.details.url,
            other_time: times.is_some(),
            other_day: times.is_some_and(|(old, new)| old.date() != new.date()),
        }
    }

    /// Two ids mean two reports, unless the ids are positions or something else plainly makes them one.
    fn ids_allow(&self) -> bool {
        let (Self { old, new, .. }, Circumstances { stays, same_text, .. }) =
            (self, self.circumstances);
        let [was_position, position] = [old, new].map(|of| is_position(of.key.as_deref(), of.row));
        !differ(&old.key, &new.key)
            || match stays {
                true => {
                    was_position && position && (!self.short || new.time.is_some())
                        || same_text && self.same_address
                }
                false => position || same_text,
            }
    }

    /// So do two outlets, authors, addresses or times, unless a long text or an id has more to say.
    fn sources_allow(&self) -> bool {
        let (old, new) = (&self.old.details, &self.new.details);
        let other_outlet = differ(&old.outlet, &new.outlet);
        let other_credit = differ(&old.author, &new.author) || differ(&old.url, &new.url);
        let Circumstances { stays, same_text, .. } = self.circumstances;
        !(other_outlet || other_credit || self.other_time)
            || self.own_id
                && self.same_address
                && (!self.other_time || same_text && !self.other_day)
            || !self.short && (!stays || self.own_id && !other_outlet)
    }

    /// A short text with no id or address is known only by all else that its record says.
    fn is_repeat(&self) -> bool {
        let (old, new) = (&self.old.details, &self.new.details);
        let bare = self.short && self.circumstances.stays && !self.same_id && !self.same_address;
        let agrees = |(name, value)| new.fields.get(name).is_none_or(|other| other == value);
        !bare
            || (&old.outlet, &old.author, &old.url) == (&new.outlet, &new.author, &new.url)
                && self.old.time.is_some() == self.new.time.is_some()
                && old.fields.iter().all(agrees)
    }

    fn is_edit(&self) -> bool {
        let Circumstances { stays, same_file, resemblance, .. } = self.circumstances;
        let in_place = self.same_id || same_file;
        if same_file && !self.other_time && is_continued(self.old, self.new) {
            return true;
        }
        let (old, new) = (Wording::of(self.old), Wording::of(self.new));
        let overlap = old.overlap(&new);
        let least = if self.short && stays { SHORT_ALIKE } else { ALIKE };
        if overlap < least && (self.short || resemblance < EDIT_RESEMBLANCE) {
            return false;
        }
        let relation = old.relation(&new);
        let same_facts = matches!(relation, Relation::Reprint | Relation::Reworded);
        if !stays {
            return same_facts || !self.other_day && (in_place || old.shares_headline(&new));
        }
        // The next bulletin may differ from the last by a single word.
        if self.other_day {
            return same_facts && overlap == 1.0;
        }
        if same_facts {
            return in_place || relation == Relation::Reprint || overlap >= CLOSE;
        }
        // Another figure, name or headline is a correction only under the same id.
        let same_title = self.old.title == self.new.title;
        let vouched =
            self.own_id && (self.old.time.and(self.new.time).is_some() || self.same_address);
        let retitled = overlap == 1.0 && relation != Relation::Boilerplate;
        !self.other_time
            && (vouched && (same_title || self.same_address || !self.short)
                || self.same_id && !self.short && overlap >= CLOSE && (same_title || retitled))
    }
}

/// A value that is missing contradicts nothing.
fn differ(old: &Option<String>, new: &Option<String>) -> bool {
    old.is_some() && new.is_some() && old != new
}

/// Saving in another format may drop a time's zone, its seconds, or its time of day.
fn is_same_time(a: Time, b: Time) -> bool {
    let (early, late) = (a.clock_seconds(), b.clock_seconds());
    let (early, late) = (early.min(late), early.max(late));
    a.seconds == b.seconds || [1, 60, DAY].iter().any(|unit| late - late.rem_euclid(*unit) == early)
}

/// A file that is being written is read more than once.
fn is_continued(old: &Document, new: &Document) -> bool {
    let start = old.text.trim_end().trim_end_matches('\u{fffd}');
    let same_title = old.title == new.title || old.title.iter().all(|title| start.contains(title));
    !start.is_empty() && new.text.starts_with(start) && same_title
}
