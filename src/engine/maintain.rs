//! Making the store afresh from its saved text, beside the old one, and swapping the two.

use std::{mem, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    Archive, Ask, Model, Settings,
    collection::Collection,
    pipeline::{self, Jobs},
    settings::Shape,
    writer::{BATCH_BYTES, BATCH_DOCUMENTS, Memory, Writer},
};
use crate::{
    document::{DocId, Document},
    error::{Error, Result},
    store::{Batch, Card, Identity, PackedText, Piece, Terms},
    text::Analysis,
    vector::{TermId, Vocabulary},
};

/// Gives disk space back, and leaves no trace of removed documents. Every id and place is kept.
#[derive(Serialize, Deserialize)]
pub struct Compact {}

/// The store's size in bytes, before and after compacting.
#[derive(Debug, Serialize, Deserialize)]
pub struct Compacted {
    /// Before.
    pub before: u64,
    /// After.
    pub after: u64,
}

impl Ask for Compact {
    type Answer = Compacted;

    fn run(self, archive: &Archive) -> Result<Compacted> {
        archive.write(|writer| {
            let before = archive.folder.size();
            writer.memory = Memory::default();
            rewrite(
                archive,
                &writer.collection,
                &writer.settings,
                writer.settings.shape(archive.dir())?,
            )?;
            Ok(Compacted { before, after: archive.folder.size() })
        })
    }
}

/// A fresh store takes about twice its records. Past this many times, and the slack, most is waste.
const WASTEFUL: u64 = 4;
const SLACK_BYTES: u64 = 16 << 20;

/// Compacts a store that is mostly waste: while sled stays open, it never reuses much of what
/// edits and deletions free.
#[derive(Default)]
pub(crate) struct Housekeeper {
    /// The size after the last try. Waiting for it to double keeps the work in proportion.
    floor: u64,
}

impl Housekeeper {
    pub fn tidy(&mut self, archive: &Archive) -> Result<()> {
        let size = archive.folder.size();
        let live = archive.view(|view| view.snapshot.live_bytes())?;
        let wasteful = size > (WASTEFUL * live + SLACK_BYTES).max(2 * self.floor);
        if wasteful && archive.folder.has_room(size) {
            self.floor = size;
            match archive.ask(Compact {}) {
                // Only the copy is lost, and filing can go on.
                Err(Error::WriteFailed(_)) => archive.healthy()?,
                compacted => self.floor = compacted?.after,
            }
            archive.write(|writer| writer.warm_up())?;
        }
        Ok(())
    }
}

/// Clusters the stored documents afresh. Granules that correspond keep their ids, and people's
/// corrections stand.
#[derive(Serialize, Deserialize)]
pub struct Rebuild {}

impl Ask for Rebuild {
    type Answer = ();

    fn run(self, archive: &Archive) -> Result<()> {
        archive.write(|writer| {
            let _task = archive.activity.start("rebuilding", 0);
            // Loading the tree again weighs every document by today's frequencies.
            writer.memory = Memory::default();
            writer.tree()?.rebuild();
            Ok(())
        })
    }
}

/// Replaces the archive's collection with a copy made by `shape`. The caller is the writer.
pub(super) fn rewrite(
    archive: &Archive,
    old: &Collection,
    settings: &Settings,
    shape: Shape,
) -> Result<()> {
    let documents = old.store.read()?.documents() as u64;
    let draft = archive.folder.draft().inspect_err(|_| archive.folder.discard_drafts())?;
    let draft = Arc::new(Collection::new(draft, shape));
    complete(archive, &draft, settings, documents, |emit| old.store.read_long()?.dump(emit))
}

/// Fills a draft from `pieces` and makes it current. Until then queries use the old generation,
/// and an interruption changes nothing.
pub(super) fn complete(
    archive: &Archive,
    draft: &Arc<Collection>,
    settings: &Settings,
    documents: u64,
    pieces: impl FnOnce(&mut dyn FnMut(Piece) -> Result<()>) -> Result<()> + Send,
) -> Result<()> {
    let build = || {
        fill(archive, draft, settings.threads(), documents, pieces)?;
        if draft.store.read()?.meta.shape != draft.shape.digest {
            let _task = archive.activity.start("rebuilding", 0);
            let mut writer =
                Writer::new(archive, draft.clone(), settings.clone(), Memory::default())?;
            // This also makes the batch worth committing when there is no document.
            writer.batch.put_folders(&draft.store.read()?.folders()?);
            writer.tree()?.rebuild();
            writer.tree()?.describe_all();
            writer.finish()?;
        }
        archive.folder.publish(&draft.store)
    };
    build().inspect_err(|_| archive.folder.discard_drafts())?;
    archive.switch_to(draft.clone());
    archive.healthy()
}

enum Analysed {
    Document(DocId, Card, PackedText, Identity, Analysis),
    Other(Piece),
}

fn fill(
    archive: &Archive,
    draft: &Collection,
    threads: usize,
    total: u64,
    pieces: impl FnOnce(&mut dyn FnMut(Piece) -> Result<()>) -> Result<()> + Send,
) -> Result<()> {
    let (store, task) = (&draft.store, archive.activity.start("copying", total));
    let analyse = |piece| match piece {
        Piece::Document(id, card, text) => {
            let document: Document = text.clone().unpack(None)?;
            let analysis = draft.shape.analyzer.analyze(document.title.as_deref(), &document.text);
            Ok(Analysed::Document(id, card, text, Identity::of(&document), analysis))
        }
        other => Ok(Analysed::Other(other)),
    };
    let commit = |batch: &mut Batch, vocabulary: &Vocabulary, saved: &mut TermId| {
        batch.put_words(vocabulary, mem::replace(saved, vocabulary.len() as TermId));
        store.commit(batch.take())?;
        store.tidy()
    };
    let (mut batch, mut vocabulary, mut saved) = (store.begin()?, Vocabulary::default(), 0);
    let (mut documents, mut held, mut bytes) = (0, 0, 0);
    // What may name the words of removed documents waits until the words that remain are known.
    let mut wordy = Vec::new();
    pipeline::ordered(
        threads,
        |submit| {
            let mut jobs = Jobs::new(submit);
            pieces(&mut |piece| {
                let bytes =
                    if let Piece::Document(_, _, text) = &piece { text.length() } else { 0 };
                jobs.push(piece, bytes)
            })?;
            jobs.flush()
        },
        |job| job.into_iter().map(analyse).collect::<Result<Vec<_>>>(),
        |job| {
            for item in job? {
                held += 1;
                match item {
                    Analysed::Other(piece @ (Piece::Granule(..) | Piece::Blob(..))) => {
                        wordy.push(piece)
                    }
                    Analysed::Other(piece) => batch.load(piece),
                    Analysed::Document(id, card, text, identity, analysis) => {
                        let counts = vocabulary.intern(&analysis);
                        let terms = Terms {
                            identity,
                            fingerprint: analysis.fingerprint.clone(),
                            counts: counts.to_bytes(),
                        };
                        batch.put_card(
                            id,
                            Card { length: analysis.length(), commit: batch.meta.commit, ..card },
                        );
                        batch.put_document(id, &text, &terms, counts);
                        (documents, bytes) = (documents + 1, bytes + text.length());
                    }
                }
            }
            if held >= BATCH_DOCUMENTS || bytes >= BATCH_BYTES {
                commit(&mut batch, &vocabulary, &mut saved)?;
                (held, bytes) = (0, 0);
            }
            task.advance(documents, documents);
            archive.activity.carry_on()
        },
    )?;
    wordy.into_iter().for_each(|piece| batch.load(without_lost_words(piece, &vocabulary)));
    commit(&mut batch, &vocabulary, &mut saved)
}

fn without_lost_words(mut piece: Piece, vocabulary: &Vocabulary) -> Piece {
    let remains = |word: &str| vocabulary.id(word).is_some();
    match &mut piece {
        Piece::Granule(_, granule) => granule.keywords.retain(|word| remains(word)),
        Piece::Blob(name, bytes) => {
            if let Some(model) = Model::with_words(*name, bytes, remains) {
                *bytes = model.into();
            }
        }
        _ => {}
    }
    piece
}
