//! A dump of all that can be read in a damaged store, mended so that it restores to a sound one.

mod outline;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use self::outline::Outline;
use super::{
    Emit, Store, StoreFolder,
    keys::*,
    records::*,
    sled::{kv::Kv, reader::Reader},
};
use crate::{
    document::{DocId, GranuleId, now},
    error::{Error, Result},
    tree::{self, Former, Place},
};

/// Stands for the file of the documents whose own is no longer known.
const UNKNOWN_FILE: &str = "(files whose records were lost)";

impl Store {
    /// Returns what was lost, a phrase each. The caller holds a snapshot.
    pub fn salvage(&self, emit: Emit) -> Result<Vec<String>> {
        salvage(&self.kv.reader(), 0, emit)
    }
}

impl StoreFolder {
    /// The same from a copy of a store that will not open. `write` is given the means to dump it.
    pub fn salvage(
        &self,
        mut write: impl FnMut(&mut dyn FnMut(Emit) -> Result<()>) -> Result<()>,
    ) -> Result<Vec<String>> {
        let head = self.head()?;
        if head.format != super::head::FORMAT {
            return Err(Error::Damaged("it cannot be upgraded".into()));
        }
        self.on_a_copy(head, |copy| {
            let (kv, mut lost) = (Kv::open(&self.data(copy), head.format)?, Vec::new());
            write(&mut |emit| salvage(&kv.reader(), head.commit, emit).map(|found| lost = found))?;
            Ok(lost)
        })
    }
}

fn salvage(kv: &Reader, commit: u64, emit: Emit) -> Result<Vec<String>> {
    let mut lost = Vec::new();
    let mut note = |whole: bool, what: &str| lost.extend((!whole).then(|| what.to_owned()));
    let header = kv.get(META, 0u64).ok().flatten();
    note(header.is_some(), "the store's counters");
    note(header.as_ref().is_none_or(|meta| meta.commit >= commit), "its latest changes");
    let runs = header.as_ref().and_then(|meta| meta.runs.get(GRANULES.nth));
    let outline = Outline::read(kv, runs.map(Vec::as_slice))?;
    note(outline.whole, "the names and pins of some granules");
    let mut meta = header.unwrap_or_default().counters;

    let mut docs = BTreeMap::new();
    let pages = kv.scavenge(DOCS, |page, stored| {
        let page = (page as u32 * DOCS_A_PAGE..).zip(stored.docs().unwrap_or_default());
        docs.extend(page.filter_map(|(id, doc)| Some((DocId(id), doc?))));
        Ok(())
    })?;
    let (mut files, mut texts, mut log) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
    let whole = FILES.scavenge(kv, |id, file| {
        files.insert(id as FileId, file);
        Ok(())
    })?;
    note(whole, "the paths of some files");
    TEXTS.scavenge(kv, |id, _| {
        texts.insert(DocId(id));
        Ok(())
    })?;
    let pages = pages && texts.iter().all(|id| docs.contains_key(id));
    note(pages, "the files, dates and corrections of some documents");
    meta.built.algorithm *= u32::from(pages && outline.whole);
    let whole = kv.scavenge(LOG, |_, page| {
        log.push(page);
        Ok(())
    })?;
    note(whole, "part of the log");
    meta.last_entry =
        meta.last_entry.max(log.iter().flatten().next_back().map_or(0, |entry| entry.seq));
    meta.last_document =
        texts.iter().chain(docs.keys()).fold(meta.last_document, |last, id| last.max(id.0));
    let holders = outline.holders(|id| !docs.contains_key(&id));
    let mut granules = outline.into_granules(&docs);
    meta.last_granule = granules.keys().fold(meta.last_granule, |last, id| last.max(id.0));

    let gone: Vec<_> = docs.extract_if(.., |id, _| !texts.contains(id)).collect();
    // They are held as missing, so that the next `index` finds them by their text.
    let unknown =
        docs.values().filter_map(|doc| doc.file).chain(files.keys().copied()).max().unwrap_or(0)
            + 1;
    for id in &texts {
        let doc = docs.entry(*id).or_insert(DocMeta {
            place: Place {
                granule: holders.get(id).copied().unwrap_or_default(),
                ..Place::default()
            },
            file: Some(unknown),
            arrived: now(),
            ..DocMeta::default()
        });
        doc.file = doc.file.map(|file| if files.contains_key(&file) { file } else { unknown });
    }
    if docs.values().any(|doc| doc.file == Some(unknown)) {
        files.insert(
            unknown,
            FileRecord {
                mark: None,
                path: UNKNOWN_FILE.into(),
                stat: None,
                complete: false,
                presence: Presence::Missing,
            },
        );
    }
    let paths: Vec<_> = gone.iter().map(|(_, doc)| path(&granules, doc.place.granule)).collect();
    tree::mend(
        &mut granules,
        docs.iter_mut().map(|(id, doc)| (*id, doc.seconds(), &mut doc.place)).collect(),
    );

    emit(DumpRecord::Meta(meta))?;
    note(
        kv.scavenge(FOLDERS, |_, folders| emit(DumpRecord::Folders(folders)))?,
        "the named folders, with what they keep and exclude",
    );
    files.iter().try_for_each(|(id, file)| emit(DumpRecord::File(*id, file.clone())))?;
    note(
        RETIRED.scavenge(kv, |id, heirs| emit(DumpRecord::Retired(GranuleId(id), heirs)))?,
        "the successors of some retired granules",
    );
    granules.into_iter().try_for_each(|(id, granule)| emit(DumpRecord::Granule(id, granule)))?;
    log.into_iter().try_for_each(|page| emit(DumpRecord::Log(page)))?;
    note(
        kv.scavenge(BLOBS, |name, bytes| emit(DumpRecord::Blob(name, bytes)))?,
        "a trained model, or the mark of the last digest",
    );
    note(
        TOMBSTONES.scavenge(kv, |id, gone| emit(DumpRecord::Tombstone(DocId(id), gone)))?,
        "the ids of some removed documents",
    );
    for ((id, doc), path) in gone.iter().zip(paths) {
        // So that it gets its id and its place back when its file is read again.
        if let Ok(Some(Terms { identity, fingerprint, .. })) = TERMS.get(kv, id.0) {
            let former =
                Former { place: doc.place, path, fixed: doc.place.pinned, ..Former::default() };
            let (removed, arrived, origin) = (now(), doc.arrived, Vec::new());
            emit(DumpRecord::Tombstone(
                *id,
                Tombstone { removed, arrived, identity, fingerprint, origin, former },
            ))?;
        }
    }
    TEXTS.scavenge(kv, |id, text| {
        let id = DocId(id);
        docs.get(&id).map_or(Ok(()), |doc| emit(DumpRecord::Document(id, *doc, text)))
    })?;
    for (file, gone) in &gone.iter().chunk_by(|(_, doc)| doc.file) {
        let from = file
            .and_then(|file| files.get(&file))
            .map(|file| format!(" from {}", file.path.display()));
        lost.push(format!(
            "the text of {}{}",
            gone.map(|(id, _)| id).join(", "),
            from.unwrap_or_default()
        ));
    }
    Ok(lost)
}

fn path(granules: &BTreeMap<GranuleId, tree::Granule>, from: GranuleId) -> Vec<GranuleId> {
    let upwards = std::iter::successors(Some(from), |id| Some(granules.get(id)?.parent));
    upwards.take_while(|id| *id != GranuleId::ROOT).take(granules.len()).collect()
}
