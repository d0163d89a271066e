//! The documents that a program adds itself, with no file.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::{Indexer, Target, check_fileable, pipeline};
use crate::{
    document::{DocId, Document},
    error::{Error, Result},
    store::{codec, scratch},
};

impl Indexer {
    pub fn add_all(&self, documents: Vec<Document>) -> Result<Vec<DocId>> {
        documents.iter().try_for_each(check_fileable)?;
        self.write(|writer| {
            let (mut ids, preparer) = (Vec::new(), writer.preparer()?);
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
                        let identities = &writer.filer()?.identities;
                        let old = prepared
                            .identity
                            .key
                            .and_then(|key| identities.read().added_with_key(key));
                        ids.push(
                            writer.put(old.map_or(Target::New, Target::Stored), None, prepared)?.0,
                        );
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
}

impl AddFrom {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<DocId>> {
        let documents = codec::decode(&scratch::read(self.from.as_ref())?);
        indexer.add_all(
            documents.map_err(|why| {
                Error::BadArgument(format!("the documents cannot be read: {why}"))
            })?,
        )
    }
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
