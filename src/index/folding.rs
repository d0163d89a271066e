//! Deciding which documents are reprints, and which only share boilerplate.

use rustc_hash::FxHashMap;

use super::{
    Collection,
    filer::{Arrival, Filer},
};
use crate::{
    document::{DocId, Document},
    error::Result,
    store::{Identity, PackedText},
    text::{Fingerprint, Relation, Wording},
};

/// The share of their runs of words from which two texts are compared word by word.
const RESEMBLANCE: f32 = 0.6;
/// How many stored documents with the very same text are looked at for an original.
const TWINS: usize = 4;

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
        let candidates = self.reprints.resembling(fingerprint, RESEMBLANCE);
        if twin.is_some() || candidates.is_empty() {
            return Ok(verdict);
        }
        let own = Wording::of(&own()?);
        for id in candidates {
            match own.relation(&Wording::of(&read(id)?)) {
                Relation::Reprint if may_fold(id) => {
                    return Ok(Verdict { original: Some(id), ..Verdict::default() });
                }
                Relation::Boilerplate => verdict.boilerplate.push(id),
                _ => {}
            }
        }
        Ok(verdict)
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
            let home = |id| match in_batch(id) {
                Some(other) => other.former.as_ref().map(|former| former.place.granule),
                None => self.tree.former(id).map(|former| former.place.granule),
            };
            // Folding must not undo what a person decided.
            let may_fold = |id| {
                arrival.former.as_ref().is_none_or(|former| {
                    !former.place.unfolded
                        && (!former.fixed || home(id) == Some(former.place.granule))
                })
            };
            let read = |id| {
                in_batch(id)
                    .map_or_else(|| stored(id), |other| Ok(other.text.clone()))?
                    .unpack(None)
            };
            let own = || arrival.text.clone().unpack(None);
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
}
