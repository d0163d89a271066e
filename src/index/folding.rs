//! Deciding which documents are reprints of which, and which only share boilerplate.

use std::{
    cell::LazyCell,
    collections::{BTreeMap, hash_map::Entry},
};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    collection::in_parallel,
    filer::{Arrival, Filer},
};
use crate::{
    document::{DocId, Document},
    error::Result,
    store::{Batch, DocMeta, Identity, Link},
    text::{Fingerprint, Relation, Wording},
    tree::{Tree, precedence},
    vector::{BUCKET, closest},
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
/// The fingerprints that stay in memory.
const KEPT: usize = 20_000;

/// What a text is to those in the index.
#[derive(Default)]
pub struct Verdict {
    pub original: Option<DocId>,
    /// Those whose text it shares, under headlines that the text is not about.
    pub boilerplate: Vec<DocId>,
}

/// The stored index of the originals' fingerprints, and those that have been read lately.
#[derive(Default)]
pub struct Fingerprints(FxHashMap<DocId, Fingerprint>);

impl Fingerprints {
    pub fn index(&mut self, batch: &mut Batch, id: DocId, print: &Fingerprint, present: bool) {
        self.0.remove(&id);
        print.all_keys().for_each(|key| batch.link(Link::Wording(key), id.0, present));
    }

    /// The originals that resemble a text at all, each after how much, the closest first.
    pub fn resembling(&mut self, batch: &Batch, print: &Fingerprint) -> Result<Vec<(f32, DocId)>> {
        if self.0.len() > KEPT {
            self.0.clear();
        }
        let mut scored = Vec::new();
        for id in print.keys().flat_map(|key| batch.linked(Link::Wording(key)).take(BUCKET)) {
            let theirs = match self.0.entry(DocId(id)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(batch.terms(DocId(id))?.fingerprint),
            };
            scored.push((print.resemblance(theirs), DocId(id)));
        }
        Ok(closest(scored.into_iter(), CROWD_RESEMBLANCE))
    }
}

/// What a text is to the originals that are `similar` or the same. `may_fold` says which will do.
pub(super) fn judge(
    batch: &Batch,
    identity: Identity,
    similar: &[(f32, DocId)],
    own: impl FnOnce() -> Result<Document>,
    may_fold: impl Fn(DocId) -> bool,
) -> Result<Verdict> {
    let twins = batch.linked(Link::Text(identity.text)).map(DocId).take(TWINS);
    let is_same = |id| batch.identity(id).is_some_and(|twin| twin.text == identity.text);
    let twin = twins.into_iter().find(|&id| may_fold(id) && is_same(id));
    let mut verdict = Verdict { original: twin, ..Verdict::default() };
    if twin.is_some() {
        return Ok(verdict);
    }
    let close = similar.iter().filter(|(resemblance, _)| *resemblance >= RESEMBLANCE);
    let close = close.map(|(_, id)| *id).collect_vec();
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
        let first = similar.iter().map(|(_, id)| *id).sorted().filter(|id| may_fold(*id));
        for id in first.take(COMPARED / 2) {
            let other = batch.document(id)?;
            let theirs = Wording::of_post(&other);
            if own.is_near_copy(&theirs) && !is_stock(&own, &theirs, &other) {
                return Ok(Verdict { original: Some(id), ..Verdict::default() });
            }
        }
    }
    let own = LazyCell::new(|| Wording::of(&document));
    for id in close.into_iter().take(COMPARED) {
        let other = batch.document(id)?;
        let theirs = Wording::of(&other);
        match own.relation(&theirs) {
            Relation::Reprint if is_stock(&own, &theirs, &other) => verdict.boilerplate.push(id),
            Relation::Reprint if may_fold(id) => {
                return Ok(Verdict { original: Some(id), ..Verdict::default() });
            }
            Relation::Boilerplate => verdict.boilerplate.push(id),
            _ => {}
        }
    }
    Ok(verdict)
}

/// What an arrival is to the tree's originals, and to those `in_batch`.
fn verdict<'a>(
    batch: &Batch,
    tree: &Tree,
    fingerprints: &mut Fingerprints,
    arrival: &Arrival,
    in_batch: impl Fn(DocId) -> Option<&'a Arrival>,
) -> Result<Verdict> {
    // Folding must not undo what a person decided.
    let may_fold = |id| {
        let (place, time) = match in_batch(id) {
            Some(other) => (other.former.as_ref().map(|former| former.place), other.time),
            None if tree.is_original(id) => (tree.place(id), tree.time(id)),
            None => return false,
        };
        // What was unfolded takes in only new copies of itself, and never what it was parted from.
        let is_its_copy = precedence(arrival.id, arrival.time) > precedence(id, time)
            && arrival.former.as_ref().is_none_or(|was| was.place.duplicate_of == Some(id));
        (is_its_copy || place.is_none_or(|place| !place.unfolded))
            && arrival.former.as_ref().is_none_or(|former| {
                let home = place.map(|place| place.granule);
                !former.place.unfolded && (!former.fixed || home == Some(former.place.granule))
            })
    };
    let similar = fingerprints.resembling(batch, &arrival.fingerprint)?;
    judge(batch, arrival.identity, &similar, || batch.document(arrival.id), may_fold)
}

impl Filer {
    /// Marks the arrivals that are reprints, and counts the others into the frequencies. It orders
    /// them so that those with a place to go back to come first, originals before reprints. Returns
    /// the documents in the tree that have turned out to be boilerplate.
    pub fn fold(&mut self, batch: &mut Batch, arrivals: &mut [Arrival]) -> Result<Vec<DocId>> {
        arrivals.sort_by_key(|arrival| {
            arrival
                .former
                .as_ref()
                .map_or(2, |former| u8::from(former.place.duplicate_of.is_some()))
        });
        let (mut earlier, mut exposed) = (FxHashMap::<DocId, usize>::default(), Vec::new());
        // One that shares nothing with those before it in the batch is judged the same without them.
        let mut seen = FxHashSet::default();
        let loners = Vec::from_iter(arrivals.iter().map(|arrival| {
            let links = arrival.fingerprint.keys().map(u64::from).chain([arrival.identity.text]);
            (links.filter(|link| !seen.insert(*link)).count() == 0).then_some(arrival)
        }));
        let alone = |loner: &Option<&Arrival>| {
            loner.map(|arrival| {
                verdict(batch, &self.tree, &mut Fingerprints::default(), arrival, |_| None)
            })
        };
        for (nth, early) in in_parallel(&loners, alone).into_iter().enumerate() {
            let in_batch = |id| earlier.get(&id).map(|nth| &arrivals[*nth]);
            let Verdict { original, boilerplate } = early.unwrap_or_else(|| {
                verdict(batch, &self.tree, &mut self.fingerprints, &arrivals[nth], in_batch)
            })?;
            let is_marked = |id| batch.doc(id).is_some_and(|doc| doc.boilerplate);
            let shares = !boilerplate.is_empty() || original.is_some_and(is_marked);
            for id in boilerplate.into_iter().filter(|id| mark(batch, *id, true)) {
                match earlier.get(&id) {
                    Some(other) => arrivals[*other].boilerplate = true,
                    None => exposed.push(id),
                }
            }
            let arrival = &mut arrivals[nth];
            (arrival.original, arrival.boilerplate) = (original, shares);
            mark(batch, arrival.id, shares);
            if original.is_none() {
                self.enrol(
                    batch,
                    (arrival.id, arrival.time),
                    (&arrival.counts, &arrival.fingerprint),
                    true,
                );
                earlier.insert(arrival.id, nth);
            }
        }
        Ok(exposed)
    }

    /// Makes the original of each text the copy that was published first. It is done once the batch
    /// is filed, since every other copy must then name the new one.
    pub fn credit_first_copies(&mut self, batch: &mut Batch, arrivals: &[Arrival]) -> Result<()> {
        let mut firsts = BTreeMap::<DocId, &Arrival>::new();
        for (original, copy) in arrivals.iter().filter_map(|new| Some((new.original?, new))) {
            let rival = firsts.get(&original).map_or(original, |first| first.id);
            if precedence(copy.id, copy.time) < precedence(rival, self.tree.time(rival)) {
                firsts.insert(original, copy);
            }
        }
        for (old, first) in firsts {
            let (terms, time) = (batch.terms(old)?, self.tree.time(old));
            self.enrol(batch, (old, time), (&terms.counts()?, &terms.fingerprint), false);
            self.enrol(batch, (first.id, first.time), (&first.counts, &first.fingerprint), true);
            self.tree.make_original(first.id);
        }
        Ok(())
    }
}

/// Records whether a document's text is boilerplate, and returns whether that is news.
fn mark(batch: &mut Batch, id: DocId, boilerplate: bool) -> bool {
    let old = batch.doc(id).filter(|doc| doc.boilerplate != boilerplate);
    old.inspect(|&doc| batch.put_doc(id, DocMeta { boilerplate, ..doc })).is_some()
}
