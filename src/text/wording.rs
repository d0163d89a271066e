//! Whether two texts that share most of their words say the same thing.
//!
//! A fingerprint finds the candidates. Here a diff of the two shows what sets them apart: a byline
//! or a trimmed paragraph makes a reprint, and another figure, name or a "not" makes another report.

use std::{ops::Range, sync::LazyLock};

use imara_diff::{Algorithm, Diff, InternedInput};
use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::units::{self, Kind, Unit};
use crate::document::Document;

/// Changes with fewer common units than this between them are one change.
const BRIDGE: usize = 4;
/// A change of up to this weight is within a clause. A Chinese character weighs 1, and a word 2.
const SMALL_CHANGE: usize = 16;
/// Copy-editing replaces up to one part in this many of a text, beyond the length of a short notice,
/// in which every word counts.
const COPY_EDITS: usize = 16;
const NOTICE: usize = 150;
/// Two reports each have passages of their own, of over one part in this many: where headlines
/// vouch for the text that they share, and where none do.
const OWN_PASSAGES: [usize; 2] = [6, 16];
/// And longer than a byline of a form that is not known.
const BYLINE: usize = 12;
/// A headline is about a text that has one in this many of its terms, and like another with which
/// it shares one in this many.
const BORNE_OUT: usize = 5;
const SHARED_HEADLINE: usize = 2;
/// A body of up to this weight may be the summary that a series puts under each of its headlines.
const SUMMARY: usize = 200;
/// It may be a headline's own if it has over one in this many of its terms.
const SUMMARISED: usize = 4;
/// A near-copy of a post adds up to this weight, and up to half of what it copies.
const REMARK: usize = 24;
/// A headline that stands alone, and weighs more than this, is a post.
const HEADLINE: usize = 32;

/// How one text stands to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// The same but for credits, cuts and copy-editing.
    Reprint,
    /// Other words in places, under the same headline and with the same figures.
    Reworded,
    Different,
    /// They share a text that neither headline is about, such as a paywall's notice.
    Boilerplate,
}

pub struct Wording {
    headline: Vec<Unit>,
    body: Vec<Unit>,
}

/// Two Chinese characters in a row, a word's stem, or a figure.
type Term = (u64, u64);

impl Wording {
    pub fn of(document: &Document) -> Self {
        let title = document.title.as_deref().unwrap_or_default();
        let body = document.text.trim_start().strip_prefix(title).unwrap_or(&document.text);
        let (headline, body) = (units::cut(title), units::cut_without_credits(body));
        match body.is_empty() {
            true => Self { body: headline.clone(), headline },
            false => Self { headline, body },
        }
    }

    /// As a post, whose links, handles and tags differ from copy to copy, and which may have been
    /// read as a headline.
    pub fn of_post(document: &Document) -> Self {
        static TAGS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[a-z]{2,5}://[!-~]+|[@#][A-Za-z0-9_]+").expect("it is a constant")
        });
        let bare = |text: &str| TAGS.replace_all(text, " ").into_owned();
        let (title, text) = (document.title.as_deref().map(bare), bare(&document.text));
        let mut post = Self::of(&Document { title, text, ..Document::default() });
        if weight(&post.headline) > HEADLINE && hashes(&post.headline).eq(hashes(&post.body)) {
            post.headline.clear();
        }
        post
    }

    /// Whether this is the other but for a few words. Another figure, name or a "not" is allowed only
    /// in a closing remark: a clause of its own, or words that start as plain ones in both.
    pub fn is_near_copy(&self, other: &Self) -> bool {
        let changes = changes(&self.body, &other.body);
        let own: usize = changes.iter().map(|(ours, _)| weight(&self.body[ours.clone()])).sum();
        let is_remark = |text: &Self, stretch: &Range<usize>| {
            let plain = |unit: &Unit| matches!(unit.kind, Kind::Plain | Kind::Function);
            stretch.end == text.body.len()
                && text.body.get(stretch.start).is_none_or(|unit| unit.opens_clause || plain(unit))
        };
        let ends = match changes.last() {
            Some((a, b)) if is_remark(self, a) && is_remark(other, b) => [a.start, b.start],
            _ => [self.body.len(), other.body.len()],
        };
        let copied = |text: &Self, end| Self {
            headline: text.headline.clone(),
            body: text.body[..end].to_vec(),
        };
        own <= REMARK.min(weight(&self.body) / 3)
            && (self.has_same_headline(other)
                || self.headline.is_empty()
                || other.headline.is_empty())
            && matches!(
                copied(self, ends[0]).relation(&copied(other, ends[1])),
                Relation::Reprint | Relation::Reworded
            )
    }

    /// Whether two articles share only a stock summary: it is short, and silent on what sets their
    /// headlines apart. One that a headline is about may be a report that was headed twice,
    /// unless they came out on `other_days`, or name other days or numbers.
    pub fn shares_only_a_summary(&self, other: &Self, other_days: bool) -> bool {
        if weight(&self.body).max(weight(&other.body)) > SUMMARY {
            return false;
        }
        let [ours, theirs] = [self, other].map(|text| terms(&text.headline));
        let body = &terms(&self.body) | &terms(&other.body);
        let apart = &ours ^ &theirs;
        let unsaid = &apart - &body;
        let is_about = |headline: &FxHashSet<Term>| {
            headline.intersection(&body).count() * SUMMARISED > headline.len()
        };
        let recounted = || {
            let mut changes = changes(&self.headline, &other.headline).into_iter();
            changes.any(|(a, b)| is_recounted([&self.headline[a], &other.headline[b]]))
        };
        [&ours, &theirs].iter().all(|headline| !headline.is_disjoint(&unsaid))
            && (apart.len() - unsaid.len()) * BORNE_OUT < apart.len()
            && (other_days || !is_about(&ours) && !is_about(&theirs) || recounted())
    }

    pub fn has_same_headline(&self, other: &Self) -> bool {
        !self.headline.is_empty() && hashes(&self.headline).eq(hashes(&other.headline))
    }

    /// Whether the headlines have much in common, or one is missing.
    pub fn shares_headline(&self, other: &Self) -> bool {
        let (ours, theirs) = (terms(&self.headline), terms(&other.headline));
        ours.intersection(&theirs).count() * SHARED_HEADLINE >= ours.len().min(theirs.len())
    }

    /// The share of the shorter body that the other has too, in the same order.
    pub fn overlap(&self, other: &Self) -> f32 {
        let changes = changes(&self.body, &other.body).into_iter();
        let changed: usize = changes.map(|(ours, _)| weight(&self.body[ours])).sum();
        let lengths = [&self.body, &other.body].map(|body| weight(body));
        (lengths[0] - changed) as f32 / lengths[0].min(lengths[1]).max(1) as f32
    }

    /// Whether two headlines plainly tell of one happening: they have much in common, and their figures do not clash.
    pub fn tell_the_same(headlines: [&str; 2]) -> bool {
        let [a, b] = headlines.map(|text| Self { headline: units::cut(text), body: Vec::new() });
        let states = |own: &Self, rival: &Self| {
            let mut figures = own
                .headline
                .iter()
                .filter(|unit| matches!(unit.kind, Kind::Figure | Kind::Date(_)));
            figures.any(|figure| !hashes(&rival.headline).contains(&figure.hash))
        };
        a.shares_headline(&b) && !(states(&a, &b) && states(&b, &a))
    }

    pub fn relation(&self, other: &Self) -> Relation {
        self.by_headlines(other).unwrap_or_else(|| self.by_bodies(other))
    }

    /// `None` where the headlines leave it open.
    fn by_headlines(&self, other: &Self) -> Option<Relation> {
        if self.headline.is_empty() || other.headline.is_empty() || self.has_same_headline(other) {
            return None;
        }
        let [a, b] = [self, other].map(|text| (terms(&text.headline), terms(&text.body)));
        let unrelated = |(headline, _): &(FxHashSet<Term>, _), (_, body): &(_, FxHashSet<Term>)| {
            headline.intersection(body).count() * BORNE_OUT < headline.len()
        };
        let strangers = a.0.intersection(&b.0).count() * BORNE_OUT < a.0.len().min(b.0.len());
        // What a headline says, and its own text bears out, that the other has nowhere.
        let claims = |own: &(FxHashSet<Term>, FxHashSet<Term>),
                      rival: &(FxHashSet<Term>, FxHashSet<Term>)| {
            own.0
                .intersection(&own.1)
                .any(|term| !rival.0.contains(term) && !rival.1.contains(term))
        };
        let states = |own: &Self, rival: &Self| {
            let known: FxHashSet<_> = hashes(&rival.headline).chain(hashes(&rival.body)).collect();
            own.headline.iter().any(|unit| unit.kind == Kind::Figure && !known.contains(&unit.hash))
        };
        match (unrelated(&a, &b), unrelated(&b, &a)) {
            (true, true) if !a.0.is_subset(&b.0) && !b.0.is_subset(&a.0) => {
                Some(Relation::Boilerplate)
            }
            (true, _) | (_, true) if strangers => Some(Relation::Different),
            _ if claims(&a, &b) && claims(&b, &a) => Some(Relation::Different),
            _ if states(self, other) && states(other, self) => Some(Relation::Different),
            _ => None,
        }
    }

    fn by_bodies(&self, other: &Self) -> Relation {
        let (mut replaced, mut own) = (0, [0, 0]);
        for (ours, theirs) in changes(&self.body, &other.body) {
            let sides = [&self.body[ours.clone()], &other.body[theirs.clone()]];
            let weights = sides.map(weight);
            let whole_clauses = is_whole(&self.body, &ours) && is_whole(&other.body, &theirs);
            if whole_clauses || weights.iter().any(|weight| *weight > SMALL_CHANGE) {
                own = [own[0] + weights[0], own[1] + weights[1]];
            } else {
                replaced += weights[0].min(weights[1]);
            }
            let small = weights.iter().all(|weight| *weight <= SMALL_CHANGE);
            let negations =
                sides.map(|side| side.iter().filter(|unit| unit.kind == Kind::Negation).count());
            let negated = small && !whole_clauses && negations[0] % 2 != negations[1] % 2;
            let renamed = small
                && !whole_clauses
                && self.names(sides[0], other)
                && other.names(sides[1], self);
            let refigured = other.lacks_figure(sides[0], sides[1], small)
                && self.lacks_figure(sides[1], sides[0], small);
            if negated || renamed || refigured || small && is_recounted(sides) {
                return Relation::Different;
            }
        }
        let length = weight(&self.body).min(weight(&other.body));
        let own = own[0].min(own[1]);
        let vouches = |text: &Self, body| {
            let headline = terms(&text.headline);
            headline.intersection(&terms(body)).count() * SHARED_HEADLINE > headline.len()
        };
        let vouched = own > BYLINE && (vouches(self, &other.body) || vouches(other, &self.body));
        if own > BYLINE.max(length / OWN_PASSAGES[usize::from(!vouched)])
            || replaced * COPY_EDITS > length.saturating_sub(NOTICE)
        {
            let same_headline = self.has_same_headline(other)
                || self.headline.is_empty() && other.headline.is_empty();
            return if same_headline { Relation::Reworded } else { Relation::Different };
        }
        Relation::Reprint
    }

    /// Whether their side of a change has a figure that ours lacks. In a long change, where passages
    /// may merely have moved, the whole of this text must lack it.
    fn lacks_figure(&self, theirs: &[Unit], ours: &[Unit], small: bool) -> bool {
        let ours = if small { ours } else { &self.body };
        let mut figures = theirs.iter().filter(|unit| unit.kind == Kind::Figure);
        figures.any(|figure| !hashes(ours).contains(&figure.hash))
    }

    /// Whether a change has a name that the other text lacks: a word with a capital or, in Chinese,
    /// one that this text repeats.
    fn names(&self, ours: &[Unit], other: &Self) -> bool {
        let capital = |unit: &Unit| {
            unit.kind == Kind::Capitalised && !hashes(&other.body).contains(&unit.hash)
        };
        let count = |text: &Self, pair: Term| {
            [&text.headline, &text.body]
                .iter()
                .map(|units| pairs(units).filter(|other| *other == pair).count())
                .sum::<usize>()
        };
        ours.iter().any(capital)
            || pairs(ours).any(|pair| count(self, pair) > 1 && count(other, pair) == 0)
    }
}

/// Whether a small change puts one date, or one number in words, for another.
fn is_recounted([ours, theirs]: [&[Unit]; 2]) -> bool {
    let numerals = [ours, theirs]
        .iter()
        .all(|side| side.first().is_some_and(|unit| unit.kind == Kind::Numeral));
    let mut pairs = ours.iter().cartesian_product(theirs);
    numerals
        || pairs
            .any(|(a, b)| matches!(a.kind, Kind::Date(_)) && a.kind == b.kind && a.hash != b.hash)
}

fn hashes(units: &[Unit]) -> impl Iterator<Item = u64> {
    units.iter().map(|unit| unit.hash)
}

fn weight(units: &[Unit]) -> usize {
    units.iter().map(|unit| if unit.han { 1 } else { 2 }).sum()
}

fn pairs(units: &[Unit]) -> impl Iterator<Item = Term> {
    let joined = units.iter().tuple_windows().filter(|(a, b)| a.han && b.han && !b.opens_clause);
    joined.map(|(a, b)| (a.hash, b.hash))
}

fn terms(units: &[Unit]) -> FxHashSet<Term> {
    let words = units.iter().filter(|unit| !unit.han && unit.kind != Kind::Function);
    words.map(|word| (word.hash, 0)).chain(pairs(units)).collect()
}

/// Whether a stretch is nothing, or starts and ends where clauses do.
fn is_whole(units: &[Unit], stretch: &Range<usize>) -> bool {
    [stretch.start, stretch.end]
        .iter()
        .all(|at| units.get(*at).is_none_or(|unit| unit.opens_clause))
}

/// The stretches in which two texts differ.
fn changes(ours: &[Unit], theirs: &[Unit]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut input = InternedInput::default();
    input.update_before(hashes(ours));
    input.update_after(hashes(theirs));
    let diff = Diff::compute(Algorithm::Myers, &input);
    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    let hunks = diff.hunks().map(|hunk| (wide(hunk.before), wide(hunk.after)));
    let joined = hunks.coalesce(|a, b| match weight(&ours[a.0.end..b.0.start]) < BRIDGE {
        true => Ok((a.0.start..b.0.end, a.1.start..b.1.end)),
        false => Err((a, b)),
    });
    joined.collect()
}
