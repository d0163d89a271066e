//! Making a store afresh from a dump, beside the old one, and swapping the two. Compacting,
//! restoring, upgrading and a change of settings all come to this.

use std::sync::Arc;

use super::{
    Activity, Collection, Model, Writer,
    pipeline::{self, Jobs},
    prepare::{Prepared, Text, Words},
};
use crate::{
    cancel::Cancel,
    document::DocId,
    error::Result,
    settings::{Settings, Staleness},
    store::{DocMeta, DumpRecord, Emit, Folders, Identity, LogEntry, PackedText, StoreFolder},
    vector::{Count, Vocabulary},
};

pub struct Rewrite<'a> {
    pub folder: &'a StoreFolder,
    pub activity: &'a Activity,
    pub cancel: Cancel,
    pub settings: &'a Settings,
    /// The empty generation to fill.
    pub draft: Arc<Collection>,
    /// The store that is dumped, where its term counts are still good, so that nothing is segmented.
    pub counted: Option<&'a Collection>,
    /// For showing progress; 0 if unknown.
    pub documents: u64,
}

#[expect(clippy::large_enum_variant, reason = "nearly every step is a document")]
enum Step {
    Document(DocId, DocMeta, Prepared),
    Other(DumpRecord),
}

impl Rewrite<'_> {
    /// Fills the draft and makes it current. An interruption before the end changes nothing.
    pub fn run(self, dump: impl FnOnce(Emit) -> Result<()> + Send) -> Result<Arc<Collection>> {
        let build = || {
            if self.fill(dump)? == Staleness::Tree {
                let mut writer = self.writer()?;
                super::rebuild(&mut writer)?;
                writer.finish()?;
            }
            self.folder.publish(&self.draft.store)
        };
        build().inspect_err(|_| self.folder.discard_drafts())?;
        Ok(self.draft)
    }

    fn writer(&self) -> Result<Writer<'_>> {
        Writer::new(
            self.activity,
            self.cancel.clone(),
            self.draft.clone(),
            self.settings.clone(),
            None,
        )
    }

    /// Returns how the dumped store stood to the draft's settings.
    fn fill(&self, dump: impl FnOnce(Emit) -> Result<()> + Send) -> Result<Staleness> {
        let (mut writer, task) = (self.writer()?, self.activity.start("copying", self.documents));
        // So that there is a commit, even of an empty store.
        writer.batch.put_folders(&Folders::default());
        let old_words = self.counted.map(|old| old.store.read()?.vocabulary()).transpose()?;
        let (mut staleness, mut documents) = (Staleness::Current, 0);
        // What may name the words of removed documents waits until the words that remain are known.
        let mut wordy = Vec::new();
        pipeline::ordered(
            self.settings.threads(),
            |submit| {
                let mut jobs = Jobs::new(submit);
                dump(&mut |record| {
                    let bytes = match &record {
                        DumpRecord::Document(.., text) => text.length(),
                        DumpRecord::Log(page) => page.len() * size_of::<LogEntry>(),
                        _ => 0,
                    };
                    jobs.push(record, bytes)
                })?;
                jobs.flush()
            },
            |job| job.into_iter().map(|record| self.prepare(record)).collect::<Result<Vec<_>>>(),
            |job| {
                for step in job? {
                    match step {
                        Step::Document(id, doc, mut prepared) => {
                            self.renumber(&mut prepared, old_words.as_ref());
                            writer.copy(id, doc, prepared);
                            documents += 1;
                        }
                        Step::Other(record @ (DumpRecord::Granule(..) | DumpRecord::Blob(..))) => {
                            wordy.push(record)
                        }
                        Step::Other(record) => {
                            if let DumpRecord::Meta(meta) = &record {
                                staleness = self.draft.config.staleness(&meta.built);
                            }
                            writer.batch.load(record);
                        }
                    }
                    writer.commit_if_full()?;
                }
                task.advance(documents, documents);
                Ok(())
            },
        )?;
        for record in wordy {
            writer.batch.load(without_lost_words(record, &self.draft.loaded_vocabulary()));
        }
        writer.finish().map(|_| staleness)
    }

    fn prepare(&self, record: DumpRecord) -> Result<Step> {
        match record {
            DumpRecord::Document(id, doc, text) => {
                Ok(Step::Document(id, doc, self.prepare_text(id, text)?))
            }
            other => Ok(Step::Other(other)),
        }
    }

    fn prepare_text(&self, id: DocId, text: PackedText) -> Result<Prepared> {
        let Some(old) = self.counted else {
            let document = text.clone().unpack(None)?;
            return Ok(Prepared::analysed(&self.draft, &document, Identity::of(&document), text));
        };
        let terms = old.store.read()?.terms(id)?;
        Ok(Prepared {
            words: Words::Counted(terms.counts()?),
            identity: terms.identity,
            fingerprint: terms.fingerprint,
            time: None,
            row: None,
            text: Text::Packed(text),
        })
    }

    /// Gives copied counts the numbers of the draft's vocabulary, which gains only the words in use.
    fn renumber(&self, prepared: &mut Prepared, old: Option<&Vocabulary>) {
        if let (Words::Counted(counts), Some(old)) = (&mut prepared.words, old) {
            let mut new = self.draft.vocabulary_mut();
            *counts = counts
                .all()
                .map(|count| Count { term: new.adopt(old, count.term), ..count })
                .collect();
        }
    }
}

fn without_lost_words(mut record: DumpRecord, vocabulary: &Vocabulary) -> DumpRecord {
    let remains = |word: &str| vocabulary.id(word).is_some();
    match &mut record {
        DumpRecord::Granule(_, granule) => {
            let second = granule.second.iter_mut().map(|second| &mut second.keywords);
            second
                .chain([&mut granule.keywords])
                .for_each(|words| words.retain(|word| remains(word)));
        }
        DumpRecord::Blob(name, bytes) => {
            if let Some(model) = Model::with_words(*name, bytes, remains) {
                *bytes = model.into();
            }
        }
        _ => {}
    }
    record
}
