//! Verifying the tree, the index and the counts against the stored documents.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    document::DocId,
    error::{Error, Result},
    index::Indexer,
    store::{self, Identity, Presence, Snapshot},
    tree,
    vector::TermId,
    view::View,
};

/// Reads the whole store, and answers with the faults that it finds: none, in a sound one.
#[derive(Serialize, Deserialize)]
pub struct Check {}

impl Check {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<String>> {
        match indexer.as_stored().view(faults) {
            Err(damage @ Error::Damaged(_)) => Ok(vec![damage.to_string()]),
            other => other,
        }
    }
}

fn faults(View { snapshot, .. }: &View) -> Result<Vec<String>> {
    snapshot.verify()?;
    let stored = snapshot.reload()?;
    let places: Vec<_> = stored.docs().map(|(id, doc)| (id, doc.seconds(), doc.place)).collect();
    let mut granules = Vec::new();
    stored.for_each_node(|id, node| Ok(granules.push((id, node.record))))?;
    let mut faults = if places.is_empty() && granules.is_empty() {
        Vec::new()
    } else {
        tree::check(&granules, &places)
    };
    if !stored.docs().eq(snapshot.docs()) {
        faults.push("the tree in memory is not the one on disk".into());
    }
    check_documents(snapshot, &mut faults)?;
    check_files(snapshot, &mut faults)?;
    Ok(faults)
}

/// Each metadata has its text, its counts were made from that text, and the index repeats the counts.
fn check_documents(snapshot: &Snapshot, faults: &mut Vec<String>) -> Result<()> {
    let mix = |term: TermId, frequency: u32| {
        xxh3_64(&(u64::from(term) << 32 | u64::from(frequency)).to_le_bytes())
    };
    let words = snapshot.meta.vocabulary.words as usize;
    // A sum of hashes compares a document's postings with its counts, in whatever order they come.
    let mut indexed = FxHashMap::<DocId, u64>::default();
    snapshot.for_each_posting(|term, (id, frequency)| {
        let sum = indexed.entry(id).or_default();
        *sum = sum.wrapping_add(mix(term, frequency));
    })?;
    let mut identities = FxHashMap::<DocId, Identity>::default();
    snapshot.for_each_terms(|id, terms| {
        let counts = terms.counts()?;
        let expected = counts
            .all()
            .fold(0u64, |sum, count| sum.wrapping_add(mix(count.term, store::frequency(&count))));
        if indexed.get(&id).copied().unwrap_or(0) != expected {
            faults.push(format!("the index does not match the terms of {id}"));
        }
        if counts.all().any(|count| count.term as usize >= words) {
            faults.push(format!("{id} has a term that is not in the vocabulary"));
        }
        identities.insert(id, terms.identity);
        Ok(())
    })?;
    let mut whole = 0;
    snapshot.for_each_text(|id, text| {
        match identities.remove(&id) == Some(Identity::of(&text.unpack(None)?))
            && snapshot.doc(id).is_some()
        {
            true => whole += 1,
            false => {
                faults.push(format!("the text of {id} does not match its terms or its metadata"))
            }
        }
        Ok(())
    })?;
    if whole != snapshot.document_count() || !identities.is_empty() {
        faults.push(format!(
            "there are {} documents, and {whole} have their text and terms",
            snapshot.document_count()
        ));
    }
    Ok(())
}

fn check_files(snapshot: &Snapshot, faults: &mut Vec<String>) -> Result<()> {
    let (mut ids, mut paths) = (FxHashSet::default(), FxHashSet::default());
    for (id, file) in snapshot.files()? {
        ids.insert(id);
        if file.presence == Presence::Present
            && let Some(twice) = paths.replace(file.path)
        {
            faults.push(format!("{} is on record twice", twice.display()));
        }
    }
    for (id, doc) in snapshot.docs() {
        if doc.file.is_some_and(|file| !ids.contains(&file)) || id.0 > snapshot.meta.last_document {
            faults.push(format!(
                "{id} is from a file that is not on record, or its id was never given out"
            ));
        }
    }
    Ok(())
}
