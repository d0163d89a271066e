//! Deciding which documents are reprints of which, and which only share boilerplate.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    Collection,
    filer::{Arrival, Filer},
};
use crate::{
    document::{DocId, Document, Time},
    error::Result,
    store::{Identity, PackedText, Terms},
    text::{Fingerprint, Relation, Wording},
    tree::precedence,
};

/// The share of their runs of words from which two texts are compared word by word.
const RESEMBLANCE: f32 = 0.6;
/// How many stored documents with the very same text are looked at for an original.
const TWINS: usize = 4;
/// How many texts one is compared with.
const COMPARED: usize = 6;
/// A few texts that differ in some words are separate reports. So many that resemble each other so
/// much are one post being passed round. Counted apart, they would make its words look common.
const CROWD: usize = 12;
const CROWD_RESEMBLANCE: f32 = 0.25;
/// Times this many seconds apart are of different days' editions.
const EDITIONS_APART: u64 = 20 * 3600;

/// What a text is to those in the index.
#[derive(Default)]
pub struct Verdict {
    pub original: Option<DocId>,
    /// Those whose text it shares, under headlines that the text is not about.
    pub boilerplate: Vec<DocId>,
}

impl Filer {
    /// `may_fold` says which originals will do, and `read` gives a document of the index.
    pub(super) fn judge(
        &self,
        (identity, fingerprint): (Identity, &Fingerprint),
        own: impl FnOnce() -> Result<Document>,
        may_fold: impl Fn(DocId) -> bool,
        read: impl Fn(DocId) -> Result<Document>,
    ) -> Result<Verdict> {
        let identities = self.identities.read();
        let twin = identities
            .with_text(identity.text)
            .take(TWINS)
            .find(|id| self.reprints.contains(*id) && may_fold(*id));
        drop(identities);
        let mut verdict = Verdict { original: twin, ..Verdict::default() };
        if twin.is_some() {
            return Ok(verdict);
        }
        let similar = self.reprints.resembling(fingerprint, CROWD_RESEMBLANCE);
        let close = self.reprints.resembling(fingerprint, RESEMBLANCE);
        if close.is_empty() && similar.len() < CROWD {
            return Ok(verdict);
        }
        let document = own()?;
        let is_stock = |own: &Wording, theirs: &Wording, other: &Document| {
            let gap = document.time.zip(other.time).map(|(a, b)| a.seconds.abs_diff(b.seconds));
            own.shares_only_a_summary(theirs, gap.is_some_and(|gap| gap >= EDITIONS_APART))
        };
        if similar.len() >= CROWD {
            let own = Wording::of_post(&document);
            let first = similar.into_iter().sorted().filter(|id| may_fold(*id));
            for id in first.take(COMPARED / 2) {
                let other = read(id)?;
                let theirs = Wording::of_post(&other);
                if own.is_near_copy(&theirs) && !is_stock(&own, &theirs, &other) {
                    return Ok(Verdict { original: Some(id), ..Verdict::default() });
                }
            }
        }
        let own = Wording::of(&document);
        for id in close.into_iter().take(COMPARED) {
            let other = read(id)?;
            let theirs = Wording::of(&other);
            match own.relation(&theirs) {
                Relation::Reprint if is_stock(&own, &theirs, &other) => {
                    verdict.boilerplate.push(id)
                }
                Relation::Reprint if may_fold(id) => {
                    return Ok(Verdict { original: Some(id), ..Verdict::default() });
                }
                Relation::Boilerplate => verdict.boilerplate.push(id),
                _ => {}
            }
        }
        Ok(verdict)
    }

    /// A document of the tree, with its time.
    pub(super) fn dated(&self, id: DocId, text: PackedText) -> Result<Document> {
        text.unpack(self.tree.time(id).map(instant))
    }

    /// Marks the arrivals that are reprints, and counts the others into the frequencies. It orders
    /// them so that those with a place to go back to come first, originals before reprints. Returns
    /// the committed documents that have turned out to be boilerplate. `stored` gives one of their texts.
    pub fn fold(
        &mut self,
        collection: &Collection,
        stored: impl Fn(DocId) -> Result<PackedText>,
        arrivals: &mut [Arrival],
    ) -> Result<Vec<DocId>> {
        arrivals.sort_by_key(|arrival| {
            arrival
                .former
                .as_ref()
                .map_or(2, |former| u8::from(former.place.duplicate_of.is_some()))
        });
        let (mut earlier, mut exposed) = (FxHashMap::<DocId, usize>::default(), Vec::new());
        for nth in 0..arrivals.len() {
            let (arrival, in_batch) =
                (&arrivals[nth], |id| earlier.get(&id).map(|nth| &arrivals[*nth]));
            // Folding must not undo what a person decided.
            let may_fold = |id| {
                let (place, time) = match in_batch(id) {
                    Some(other) => (other.former.as_ref().map(|former| former.place), other.time),
                    None => (self.tree.former(id).map(|former| former.place), self.tree.time(id)),
                };
                // What was unfolded takes in only new copies of itself, and never what it was parted from.
                let is_its_copy = precedence(arrival.id, arrival.time) > precedence(id, time)
                    && arrival.former.as_ref().is_none_or(|was| was.place.duplicate_of == Some(id));
                (is_its_copy || place.is_none_or(|place| !place.unfolded))
                    && arrival.former.as_ref().is_none_or(|former| {
                        let home = place.map(|place| place.granule);
                        !former.place.unfolded
                            && (!former.fixed || home == Some(former.place.granule))
                    })
            };
            let unpack = |new: &Arrival| new.text.clone().unpack(new.time.map(instant));
            let read = |id| in_batch(id).map_or_else(|| self.dated(id, stored(id)?), unpack);
            let own = || unpack(arrival);
            let Verdict { original, boilerplate } =
                self.judge((arrival.identity, &arrival.fingerprint), own, may_fold, read)?;
            let shares = !boilerplate.is_empty()
                || original.is_some_and(|id| self.boilerplate.contains(&id));
            arrivals[nth].boilerplate = shares;
            self.boilerplate.extend(shares.then_some(arrivals[nth].id));
            for id in boilerplate.into_iter().filter(|id| self.boilerplate.insert(*id)) {
                match earlier.get(&id) {
                    Some(other) => arrivals[*other].boilerplate = true,
                    None => exposed.push(id),
                }
            }
            let arrival = &mut arrivals[nth];
            arrival.original = original;
            if original.is_none() {
                self.reprints.insert(arrival.id, &arrival.fingerprint);
                collection.vocabulary_mut().count(&arrival.counts, arrival.time);
                earlier.insert(arrival.id, nth);
            }
        }
        Ok(exposed)
    }

    /// Makes the original of each text the copy that was published first. It is done once the batch
    /// is filed, since every other copy must then name the new one. `stored` gives a committed
    /// document's terms.
    pub fn credit_first_copies(
        &mut self,
        collection: &Collection,
        mut stored: impl FnMut(DocId) -> Result<Terms>,
        arrivals: &[Arrival],
    ) -> Result<()> {
        let mut firsts = BTreeMap::<DocId, &Arrival>::new();
        for (original, copy) in arrivals.iter().filter_map(|new| Some((new.original?, new))) {
            let rival = firsts.get(&original).map_or(original, |first| first.id);
            if precedence(copy.id, copy.time) < precedence(rival, self.tree.time(rival)) {
                firsts.insert(original, copy);
            }
        }
        let fresh: FxHashMap<_, _> = arrivals.iter().map(|new| (new.id, new)).collect();
        for (old, first) in firsts {
            let counts = match fresh.get(&old) {
                Some(new) => new.counts.clone(),
                None => stored(old)?.counts()?,
            };
            let mut vocabulary = collection.vocabulary_mut();
            vocabulary.discount(&counts, self.tree.time(old));
            vocabulary.count(&first.counts, first.time);
            self.reprints.remove(old);
            self.reprints.insert(first.id, &first.fingerprint);
            self.tree.make_original(first.id);
        }
        Ok(())
    }
}

fn instant(seconds: i64) -> Time {
    Time { seconds, offset: 0 }
}
