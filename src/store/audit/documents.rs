//! The counts, lookups and frequencies that follow from the documents, the log and the tombstones.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Audit;
use crate::{
    error::Result,
    store::{
        Link,
        catalog::time_key,
        hash_of,
        keys::*,
        records::{Census, Ids, Presence, UsageRecord},
        runs,
    },
    text::WordHash,
    tree::Place,
    vector::Spellings,
};

impl Audit<'_> {
    /// Two links may share a hash, and so a key.
    fn links(&mut self, id: u32, links: impl IntoIterator<Item = Link>) {
        let keys = links.into_iter().map(|link| link.key(id));
        for (table, key) in keys.unique_by(|(table, key)| (table.nth, *key)) {
            self.table(table.name).add(key, 1);
        }
    }

    pub(super) fn documents(&mut self) -> Result<()> {
        let (snapshot, meta) = (self.snapshot, &self.snapshot.meta);
        let (mut files, mut paths) = (FxHashSet::default(), FxHashSet::default());
        FILES.for_each(&snapshot.reader, |id, file| {
            files.insert(id);
            self.links(id, file.links());
            let once = file.presence != Presence::Present || paths.insert(hash_of(&file.path));
            self.require(once, || format!("{} is on record twice", file.path.display()));
            Ok(())
        })?;
        let (mut census, mut pinned) = (Census::default(), Vec::new());
        snapshot.for_each_doc(|id, doc| {
            self.require(doc.file.is_none_or(|file| files.contains(&file)), || {
                format!("{id} is from a file that is not on record")
            });
            self.require(id.0 <= meta.last_document && id <= meta.tree.last_document, || {
                format!("the id of {id} was never given out")
            });
            self.places.push((id, doc.seconds(), doc.place));
            census.documents += 1;
            census.undated += u32::from(doc.time.is_none());
            census.words += u64::from(doc.length);
            pinned.extend(doc.place.pinned.then_some(id));
            self.links(id.0, doc.file.map(Link::Contents));
            self.table(TIMES.name).add(time_key(doc.seconds(), id), 1);
            self.table(TEXTS.table.name).add(id.0, 1);
            self.table(TERMS.table.name).add((id.0, doc.length), 1);
            self.table(REPRINTS.name).add(id.0, -i64::from(doc.reprints));
            match doc.place.duplicate_of {
                None => self.table(VECTORS.table.name).add(id.0, 1),
                Some(original) => {
                    self.table(REPRINTS.name).add(original.0, 1);
                    self.table(REPRINTS.name).add((original.0, id.0), 1);
                }
            }
        })?;
        self.count("its documents", census == Census { tombstones: 0, ..meta.counts });
        self.count("which documents are pinned", meta.tree.pinned.iter().eq(&pinned));
        let dated: u32 = meta.tree.days.iter().map(|day| day.1).sum();
        let is_counted = |(_, time, place): &&(_, Option<i64>, Place)| {
            time.is_some() && place.duplicate_of.is_none()
        };
        let texts = self.places.iter().filter(is_counted).count();
        self.count("the texts of each day", dated as usize == texts);
        Ok(())
    }

    pub(super) fn terms(&mut self) -> Result<()> {
        let (snapshot, mut originals) = (self.snapshot, 0);
        snapshot.for_each_terms(|id, terms| {
            let counts = terms.counts()?;
            let known = counts.iter().all(|count| count.term < snapshot.meta.vocabulary.words);
            self.require(known, || format!("{id} has a term that is not in the vocabulary"));
            self.table(TERMS.table.name).add((id.0, counts.length()), -1);
            let at = self.places.binary_search_by_key(&id, |place| place.0);
            let mut links = vec![Link::Text(terms.identity.text)];
            links.extend(terms.identity.key.map(Link::Key));
            if at.is_ok_and(|at| self.places[at].2.duplicate_of.is_none()) {
                originals += 1;
                links.extend(terms.fingerprint.all_keys().map(Link::Wording));
                let usages = self.table(USAGES.name);
                for count in counts.iter() {
                    usages.add(count.term, uses(1, count.is_prominent().into()));
                }
            }
            self.links(id.0, links);
            Ok(())
        })?;
        let counted: u32 = snapshot.meta.vocabulary.documents.iter().sum();
        self.count("its distinct texts", counted == originals);
        Ok(())
    }

    pub(super) fn history(&mut self) -> Result<()> {
        let (snapshot, mut count) = (self.snapshot, 0);
        for entry in snapshot.log_after(0) {
            let entry = entry?;
            for subject in entry.change.subjects().unique() {
                self.table(HISTORY.name).add(pair(subject, !(entry.seq as u32)), 1);
            }
        }
        TOMBSTONES.for_each(&snapshot.reader, |id, gone| {
            count += 1;
            self.links(id, gone.links());
            self.table(REMOVALS.name).add(gone.removal_key(id), 1);
            Ok(())
        })?;
        self.count("its removed documents", count == snapshot.meta.counts.tombstones);
        Ok(())
    }

    /// Takes away what each of them has.
    pub(super) fn derived_tables(&mut self) -> Result<()> {
        let snapshot = self.snapshot;
        let all = |table: &Sorted| snapshot.scan(table, 0..=u64::MAX);
        for table in [LOOKUPS, WORDINGS, CONTENTS, TIMES, REMOVALS, HISTORY, TERM_IDS] {
            let balance = self.table(table.name);
            all(table)?.keys().try_for_each(|key| key.map(|key| balance.add(key, -1)))?;
        }
        snapshot.reader.for_each(WORDS, |page, text| {
            let words = Spellings::new(text);
            for (term, word) in words.words(page as u32).filter(|(_, word)| !word.is_empty()) {
                let hash = (WordHash::of(word).bits() >> 32) as u32;
                self.table(TERM_IDS.name).add(pair(hash, term), 1);
                self.table(WORDS.name).add(term, -1);
            }
            Ok(())
        })?;
        all(USAGES)?.for_each(|term, bytes| {
            let (frequency, prominent, ..): UsageRecord = runs::decode(USAGES, term, bytes)?;
            self.table(USAGES.name).add(term as u32, -uses(frequency, prominent));
            self.table(WORDS.name).add(term as u32, 1);
            Ok(())
        })?;
        all(REPRINTS)?.for_each(|original, bytes| {
            let copies: Vec<u32> = runs::decode::<Ids>(REPRINTS, original, bytes)?.unpack();
            let balance = self.table(REPRINTS.name);
            copies.into_iter().for_each(|copy| balance.add((original as u32, copy), -1));
            Ok(())
        })?;
        VECTORS.for_each(&snapshot.reader, |id, _| {
            self.table(VECTORS.table.name).add(id, -1);
            Ok(())
        })
    }
}

/// A term's two frequencies as one number, which adds up as they do.
fn uses(frequency: u32, prominent: u32) -> i64 {
    pair(prominent, frequency).cast_signed()
}
