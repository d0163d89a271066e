//! Making a store afresh from a dump, beside the old one, and swapping the two. Restoring,
//! upgrading and a change of settings all come to this.

use std::sync::Arc;

use super::{
    Activity, Collection, Model, Writer,
    filer::{Filer, vectors},
    pipeline::{self, Jobs},
    prepare::Prepared,
    weighing::WEIGHED_AT_ONCE,
};
use crate::{
    cache,
    cancel::Cancel,
    document::{DocId, GranuleId},
    error::{Error, Result},
    settings::{Settings, Staleness},
    store::{DocMeta, DumpRecord, Emit, Folders, Identity, LogEntry, StoreFolder},
    tree::{self, Granule, Place},
    vector::{Vector, Vocabulary},
};

pub struct Rewrite<'a> {
    pub folder: &'a StoreFolder,
    pub activity: &'a Activity,
    pub cancel: Cancel,
    pub settings: &'a Settings,
    /// The empty generation to fill.
    pub draft: Arc<Collection>,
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
        cache::catch(build).inspect_err(|_| self.folder.discard_drafts())?;
        Ok(self.draft)
    }

    fn writer(&self) -> Result<Writer<'_>> {
        Writer::new(
            self.activity,
            self.cancel.clone(),
            self.draft.clone(),
            self.settings.clone(),
            None,
            // A copy brings no news.
            |_, _, _| Ok(Vec::new()),
        )
    }

    /// Returns how the dumped store stood to the draft's settings.
    fn fill(&self, dump: impl FnOnce(Emit) -> Result<()> + Send) -> Result<Staleness> {
        let (mut writer, task) = (self.writer()?, self.activity.start("copying", self.documents));
        // So that there is a commit, even of an empty store.
        writer.batch.put_folders(&Folders::default());
        let (mut staleness, mut documents) = (Staleness::Current, 0);
        // What may name the words of removed documents waits until the words that remain are known.
        let (mut granules, mut blobs, mut places) = (Vec::new(), Vec::new(), Vec::new());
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
                        Step::Document(id, doc, prepared) => {
                            writer.copy(id, doc, prepared)?;
                            places.push((id, doc.seconds(), doc.place));
                            documents += 1;
                        }
                        Step::Other(DumpRecord::Granule(id, granule)) => {
                            granules.push((id, granule))
                        }
                        Step::Other(DumpRecord::Blob(name, bytes)) => blobs.push((name, bytes)),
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
        for (name, bytes) in blobs {
            let vocabulary = &writer.filer().vocabulary;
            let model = Model::with_words(name, &bytes, &|word| vocabulary.id(word).is_some());
            writer.batch.load(DumpRecord::Blob(name, model.map_or(bytes, Into::into)));
        }
        self.restore_tree(&mut writer, granules, places)?;
        writer.finish().map(|_| staleness)
    }

    fn prepare(&self, record: DumpRecord) -> Result<Step> {
        let DumpRecord::Document(id, doc, text) = record else { return Ok(Step::Other(record)) };
        let document = text.clone().unpack(None)?;
        let prepared = Prepared::analysed(&self.draft, &document, Identity::of(&document), text);
        Ok(Step::Document(id, doc, prepared))
    }

    /// Puts every document back in its place, weighed by the frequencies of them all.
    fn restore_tree(
        &self,
        writer: &mut Writer,
        mut granules: Vec<(GranuleId, Granule)>,
        places: Vec<(DocId, Option<i64>, Place)>,
    ) -> Result<()> {
        let beyond = granules.iter().find(|(id, _)| id.0 > writer.batch.meta.tree.last_id);
        let beyond = beyond.map(|(id, _)| format!("{id} is beyond the last id that was given"));
        if let Some(fault) = tree::check(&granules, &places).into_iter().chain(beyond).next() {
            return Err(Error::Damaged(fault));
        }
        let Filer { tree, vocabulary, .. } = writer.filer();
        for (_, granule) in &mut granules {
            granule.retain_keywords(|word| Vocabulary::id(vocabulary, word).is_some());
        }
        tree.restore_outline(granules);
        let task = self.activity.start("weighing", places.len() as u64);
        let (reprints, originals): (Vec<_>, Vec<_>) =
            places.into_iter().partition(|(.., place)| place.duplicate_of.is_some());
        for (nth, some) in originals.chunks(WEIGHED_AT_ONCE).enumerate() {
            let (ids, (filer, batch)) =
                (Vec::from_iter(some.iter().map(|it| it.0)), writer.parts());
            let weighed = vectors(&self.draft, &mut filer.vocabulary, batch, &ids);
            for (&(id, time, place), (_, vector)) in some.iter().zip(weighed) {
                filer.tree.restore(id, time, place, vector);
            }
            let done = (nth * WEIGHED_AT_ONCE + some.len()) as u64;
            task.advance(done, done);
            writer.commit()?;
            self.cancel.check()?;
        }
        for (id, time, place) in reprints {
            writer.filer().tree.restore(id, time, place, Vector::default());
        }
        Ok(())
    }
}
