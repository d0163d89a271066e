//! The documents that a program adds itself, with no file.

use std::{ffi::OsString, mem};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Indexer, Target, Writer, check_fileable, pipeline,
    pool::{Clue, Offer, Origin, Pool, Record, Standing},
};
use crate::{
    document::{Details, DocId, Document, Time},
    error::{Error, Result},
    store::{codec, scratch},
};

/// What a program added has no place, and stays until it is removed.
const ADDED: Offer = Offer { place: 0, standing: Standing::Settled, stays: true };

/// How many of the latest documents with a key are offered.
const NAMESAKES: usize = 256;

/// What became of a document that a program added.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Added {
    New,
    /// It is new, though another document has its key.
    KeyReused,
    Updated,
    Unchanged,
}

/// The records of one call, on their way into the store.
#[derive(Default)]
struct Adding {
    pool: Pool,
    /// Those that may be stored documents under other signs, each with its position in the call.
    waiting: Vec<(usize, Record)>,
    outcomes: Vec<(DocId, Added)>,
}

impl Adding {
    /// Files a record, unless it has to wait for those that may have a better claim.
    fn take(&mut self, writer: &mut Writer, record: Record) -> Result<()> {
        self.offer_leads(writer, &record)?;
        let (nth, found) = (self.outcomes.len(), self.pool.certain(&record));
        self.outcomes.push((DocId::default(), Added::New));
        if found.is_none() && self.pool.has_leads(writer, &record)? {
            self.waiting.push((nth, record));
            return Ok(());
        }
        self.file(writer, nth, record, found)
    }

    /// Offers the added documents that have a record's text or its key.
    fn offer_leads(&mut self, writer: &mut Writer, record: &Record) -> Result<()> {
        let (identity, batch) = (record.prepared.identity, &writer.batch);
        let mut ids = Vec::new();
        if self.pool.lacks(identity.text) {
            ids.extend(batch.with_text(identity.text));
        }
        if let Some(key) = identity.key.filter(|key| self.pool.lacks(*key)) {
            ids.extend(batch.with_key(key, false).take(NAMESAKES));
        }
        for id in ids {
            if !self.pool.knows(id) && writer.batch.doc(id).is_some_and(|doc| doc.file.is_none()) {
                self.pool.offer(writer, id, ADDED)?;
            }
        }
        Ok(())
    }

    fn finish(mut self, writer: &mut Writer) -> Result<Vec<(DocId, Added)>> {
        for clue in Clue::IN_ORDER {
            for (nth, record) in mem::take(&mut self.waiting) {
                match self.pool.find(writer, clue, &record)? {
                    None => self.waiting.push((nth, record)),
                    found => self.file(writer, nth, record, found)?,
                }
            }
        }
        for (nth, record) in mem::take(&mut self.waiting) {
            self.file(writer, nth, record, None)?;
        }
        Ok(self.outcomes)
    }

    fn file(
        &mut self,
        writer: &mut Writer,
        nth: usize,
        record: Record,
        old: Option<DocId>,
    ) -> Result<()> {
        let used = self.pool.use_key(&record);
        let (id, changed) =
            writer.put(old.map_or(Target::New, Target::Stored), None, record.prepared)?;
        self.pool.claim(id);
        let added = match old {
            None if used => Added::KeyReused,
            None => Added::New,
            Some(_) if changed => Added::Updated,
            Some(_) => Added::Unchanged,
        };
        self.outcomes[nth] = (id, added);
        writer.commit_if_full()
    }
}

impl Indexer {
    /// Returns each one's id, and what became of it.
    pub fn add_all(&self, documents: Vec<Document>) -> Result<Vec<(DocId, Added)>> {
        documents.iter().try_for_each(check_fileable)?;
        self.write(|writer| {
            let (mut adding, preparer) = (Adding::default(), writer.preparer());
            let task = writer.activity.start("filing", documents.len() as u64);
            pipeline::ordered(
                writer.settings.threads(),
                |submit| {
                    let mut jobs = pipeline::Jobs::new(submit);
                    for document in documents {
                        let bytes = document.text.len();
                        jobs.push(document, bytes)?;
                    }
                    jobs.flush()
                },
                |job| {
                    job.into_iter().map(|document| preparer.prepare(document)).collect::<Vec<_>>()
                },
                |job| {
                    for prepared in job {
                        adding.take(writer, Record { origin: Origin::default(), prepared })?;
                    }
                    let done = adding.outcomes.len() as u64;
                    task.advance(done, done);
                    writer.cancel.check()
                },
            )?;
            adding.finish(writer)
        })
    }

    pub fn remove(&self, id: DocId) -> Result<()> {
        self.write(|writer| match writer.batch.doc(id) {
            None => Err(Error::NotFound(format!("there is no document {id}"))),
            Some(doc) if doc.file.is_some() => Err(Error::BadArgument(format!(
                "{id} mirrors a file: delete the file, or use forget"
            ))),
            Some(_) => writer.remove(id, None),
        })
    }
}

/// Files the documents in a client's scratch file, which may be more than the socket takes.
#[derive(Serialize, Deserialize)]
pub struct AddFrom {
    pub(crate) from: OsString,
}

impl AddFrom {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<(DocId, Added)>> {
        indexer.add_all(handed_over(&self.from)?)
    }
}

/// A document as it is handed over. Its own form has flattened fields, which bincode lacks.
type Parcel = (Option<String>, Option<String>, Option<Time>, String, Details, Option<u32>);

/// A document's bytes in a client's scratch file.
pub fn parcel(Document { key, title, time, text, details, row }: Document) -> Vec<u8> {
    codec::encode::<Parcel>(&(key, title, time, text, details, row))
}

/// The documents in a client's scratch file.
pub fn handed_over(file: &OsString) -> Result<Vec<Document>> {
    let unpack = |(key, title, time, text, details, row): Parcel| Document {
        key,
        title,
        time,
        text,
        details,
        row,
    };
    let parcels =
        codec::decode_all(&scratch::read(file.as_ref())?).map_ok(unpack).collect::<Result<_, _>>();
    parcels.map_err(|why| Error::BadArgument(format!("the documents cannot be read: {why}")))
}

#[derive(Serialize, Deserialize)]
pub struct Remove {
    pub(crate) id: DocId,
}

impl Remove {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<()> {
        indexer.remove(self.id)
    }
}
