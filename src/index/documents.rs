//! The documents that a program adds itself, with no file.

use std::ffi::OsString;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Indexer, Target, check_fileable, pipeline};
use crate::{
    document::{Details, DocId, Document, Time},
    error::{Error, Result},
    store::{codec, scratch},
};

/// The stored documents with one text that are tried for the one that is being added again.
const TWINS: usize = 1000;

/// What became of a document that a program added.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Added {
    New,
    Updated,
    Unchanged,
}

impl Indexer {
    /// Returns each one's id, and what became of it. With `once`, one that has no key is not added again.
    pub fn add_all(&self, documents: Vec<Document>, once: bool) -> Result<Vec<(DocId, Added)>> {
        documents.iter().try_for_each(check_fileable)?;
        self.write(|writer| {
            let (mut ids, preparer) = (Vec::new(), writer.preparer()?);
            let mut taken = FxHashSet::default();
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
                        let identities = writer.filer()?.identities.clone();
                        let (identities, identity) = (identities.read(), prepared.identity);
                        let mut old = identity.key.and_then(|key| identities.added_with_key(key));
                        let twins =
                            identities.with_text(identity.text).filter(|id| !taken.contains(id));
                        let twins = twins.filter(|id| {
                            identities.of(*id).is_some_and(|twin| {
                                twin.key.is_none() && twin.content == identity.content
                            })
                        });
                        let twins: Vec<_> = twins
                            .take(if once && identity.key.is_none() { TWINS } else { 0 })
                            .collect();
                        drop(identities);
                        for id in twins {
                            if old.is_none()
                                && writer.doc(id)?.is_some_and(|doc| {
                                    doc.file.is_none() && doc.time == prepared.time
                                })
                            {
                                old = Some(id);
                            }
                        }
                        let (id, changed) =
                            writer.put(old.map_or(Target::New, Target::Stored), None, prepared)?;
                        taken.insert(id);
                        ids.push((
                            id,
                            if old.is_none() {
                                Added::New
                            } else if changed {
                                Added::Updated
                            } else {
                                Added::Unchanged
                            },
                        ));
                        writer.commit_if_full()?;
                    }
                    task.advance(ids.len() as u64, ids.len() as u64);
                    Ok(())
                },
            )?;
            Ok(ids)
        })
    }

    pub fn remove(&self, id: DocId) -> Result<()> {
        self.write(|writer| match writer.doc(id)? {
            None => Err(Error::NotFound(format!("there is no document {id}"))),
            Some(doc) if doc.file.is_some() => {
                Err(Error::BadArgument(format!("{id} mirrors a file: delete or forget the file")))
            }
            Some(_) => writer.remove(id, None),
        })
    }
}

/// Files the documents in a client's scratch file, which may be more than the socket takes.
#[derive(Serialize, Deserialize)]
pub struct AddFrom {
    pub(crate) from: OsString,
    #[serde(default)]
    pub(crate) once: bool,
}

impl AddFrom {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<(DocId, Added)>> {
        indexer.add_all(handed_over(&self.from)?, self.once)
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
