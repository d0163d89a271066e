//! Verifying the tree, the index and the counts against the stored documents.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::View;
use crate::{
    document::DocId,
    engine::{Archive, Ask},
    error::{Error, Result},
    store::{self, Identity, Presence, Snapshot},
    tree,
    vector::TermId,
};

/// Reads the whole store, and answers with the faults that it finds: none, in a sound one.
#[derive(Serialize, Deserialize)]
pub struct Check {}

impl Ask for Check {
    type Answer = Vec<String>;

    fn run(self, archive: &Archive) -> Result<Vec<String>> {
        match archive.view_long(faults) {
            Err(damage @ Error::Damaged(_)) => Ok(vec![damage.to_string()]),
            other => other,
        }
    }
}

fn faults(View { snapshot, .. }: &View) -> Result<Vec<String>> {
    snapshot.verify()?;
    let stored = snapshot.reload()?;
    let places: Vec<_> =
        stored.cards().map(|(id, card)| (id, card.seconds(), card.place)).collect();
    let granules = stored.whole_tree();
    let mut faults = if places.is_empty() && granules.is_empty() {
        Vec::new()
    } else {
        tree::check(&granules, &places)
    };
    if !stored.cards().eq(snapshot.cards()) || granules != snapshot.whole_tree() {
        faults.push("the tree in memory is not the one on disk".into());
    }
    check_documents(snapshot, &mut faults)?;
    check_files(snapshot, &mut faults)?;
    Ok(faults)
}

/// Each card has its text, its counts were made from that text, and the index repeats the counts.
fn check_documents(snapshot: &Snapshot, faults: &mut Vec<String>) -> Result<()> {
    let mix = |term: TermId, frequency: u32| {
        xxh3_64(&(u64::from(term) << 32 | u64::from(frequency)).to_le_bytes())
    };
    let words = snapshot.vocabulary()?.len();
    // A sum of hashes compares a document's postings with its counts, in whatever order they come.
    let mut indexed = vec![0u64; snapshot.id_limit()];
    snapshot.for_each_posting(|term, (id, frequency)| {
        indexed[id.index()] = indexed[id.index()].wrapping_add(mix(term, frequency))
    })?;
    let mut identities = FxHashMap::<DocId, Identity>::default();
    snapshot.for_each_terms(|id, terms| {
        let counts = terms.counts()?;
        let expected = counts
            .iter()
            .fold(0u64, |sum, count| sum.wrapping_add(mix(count.term, store::frequency(&count))));
        if indexed.get(id.index()) != Some(&expected) {
            faults.push(format!("the index does not match the terms of {id}"));
        }
        if counts.iter().any(|count| count.term as usize >= words) {
            faults.push(format!("{id} has a term that is not in the vocabulary"));
        }
        identities.insert(id, terms.identity);
        Ok(())
    })?;
    let mut whole = 0;
    snapshot.for_each_text(|id, text| {
        match identities.remove(&id) == Some(Identity::of(&text.unpack(None)?))
            && snapshot.card(id).is_some()
        {
            true => whole += 1,
            false => faults.push(format!("the text of {id} does not match its terms or its card")),
        }
        Ok(())
    })?;
    if whole != snapshot.documents() || !identities.is_empty() {
        faults.push(format!(
            "there are {} documents, and {whole} have their text and terms",
            snapshot.documents()
        ));
    }
    Ok(())
}

fn check_files(snapshot: &Snapshot, faults: &mut Vec<String>) -> Result<()> {
    let (mut ids, mut paths) = (FxHashSet::default(), FxHashSet::default());
    for (id, file) in snapshot.files()? {
        ids.insert(id);
        if file.presence != Presence::Kept
            && let Some(twice) = paths.replace(file.path)
        {
            faults.push(format!("{} is on record twice", twice.display()));
        }
    }
    for (id, card) in snapshot.cards() {
        if card.file.is_some_and(|file| !ids.contains(&file)) || id.0 > snapshot.meta.last_document
        {
            faults.push(format!(
                "{id} is from a file that is not on record, or its id was never given out"
            ));
        }
    }
    Ok(())
}
