//! Reading changed files, and filing only the records in them that changed.

use std::{
    fs, io,
    ops::ControlFlow,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use super::{Removal, matching::Claims, sync::Pass};
use crate::{
    document::DocId,
    engine::{
        pipeline::{self, Jobs, Prepared},
        writer::Writer,
    },
    error::Result,
    formats::{self, Item, Unreadable},
    store::{FileId, FileRecord, Issues, Presence, Stamp},
};

/// Skips that are listed for one file. The rest are counted.
const LISTED_SKIPS: usize = 1000;
/// A file's times move in ticks of up to this, so a write within one can leave its stamp as it was.
const CLOCK_TICK: Duration = Duration::from_millis(10);
/// Editors save by replacing the file, so a replacement this like the old text counts as an edit.
const EDIT_RESEMBLANCE: f32 = 0.3;

/// Reading goes from a whole `File`, to its items, to prepared documents.
enum Step {
    File(usize),
    Begin(usize),
    Item(Item),
    Document(Prepared),
    End(Result<(), Unreadable>),
}

/// The file whose records are coming in.
struct Reading<'a> {
    id: FileId,
    path: &'a Path,
    stamp: Stamp,
    holds_many: bool,
    /// A new file under an old name, in a folder that keeps what was deleted.
    supplants: bool,
    claims: Claims,
    issues: Issues,
    documents: usize,
}

impl Writer<'_> {
    pub(super) fn ingest(&mut self, files: &[(PathBuf, Stamp)], pass: &mut Pass) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let task =
            self.archive.activity.start("filing", files.iter().map(|(_, stamp)| stamp.size).sum());
        let newest = files.iter().map(|(_, stamp)| i128::from(stamp.changed)).max().unwrap_or(0);
        let age = u64::try_from((jiff::Timestamp::now().as_nanosecond() - newest).max(0))
            .unwrap_or(u64::MAX);
        thread::sleep(CLOCK_TICK.saturating_sub(Duration::from_nanos(age)));

        let (preparer, options) =
            (self.preparer()?, self.settings.reading(self.archive.extractor.clone()));
        let mut orphans = self.orphans(pass)?;
        let (mut current, mut done, mut file_end, mut documents) = (None, 0, 0, 0);
        pipeline::ordered(
            self.settings.threads(),
            |submit| {
                let mut jobs = Jobs::new(submit);
                for (nth, (path, stamp)) in files.iter().enumerate() {
                    match formats::holds_many(path) {
                        // Streamed from here, so that all the workers share its records.
                        true => read(nth, path, &options, &mut |step| {
                            let bytes = if let Step::Item(Item::Document(document)) = &step {
                                document.text.len()
                            } else {
                                0
                            };
                            jobs.push(step, bytes)
                        })?,
                        false => jobs.push(Step::File(nth), stamp.size as usize)?,
                    }
                }
                jobs.flush()
            },
            |job| {
                let mut steps = Vec::with_capacity(job.len());
                let mut prepare = |step| {
                    steps.push(match step {
                        Step::Item(Item::Document(document)) => {
                            Step::Document(preparer.prepare(document))
                        }
                        other => other,
                    });
                    preparer.activity.carry_on()
                };
                let outcome = job.into_iter().try_for_each(|step| match step {
                    Step::File(nth) => read(nth, &files[nth].0, &options, &mut prepare),
                    other => prepare(other),
                });
                outcome.map(|()| steps)
            },
            |steps| {
                for step in steps? {
                    match (step, &mut current) {
                        (Step::Begin(nth), _) => {
                            file_end += files[nth].1.size;
                            current = Some(self.begin_file(&files[nth].0, files[nth].1)?);
                        }
                        (Step::Document(prepared), Some(reading)) => {
                            (done, documents) =
                                (file_end.min(done + prepared.bytes as u64), documents + 1);
                            self.take_record(reading, prepared, &mut orphans, pass)?;
                        }
                        (Step::Item(Item::Skipped { place, reason }), Some(reading)) => {
                            match reading.issues.skipped.len() {
                                LISTED_SKIPS.. => reading.issues.unlisted += 1,
                                _ => reading.issues.skipped.push(format!("{place}: {reason}")),
                            }
                        }
                        (Step::Item(Item::Note(note)), Some(reading)) => {
                            reading.issues.notes.push(note)
                        }
                        (Step::End(outcome), Some(_)) => {
                            // Files that are slow to read count towards a commit by their whole size.
                            self.bytes +=
                                (file_end - std::mem::replace(&mut done, file_end)) as usize;
                            current
                                .take()
                                .map_or(Ok(()), |reading| self.end_file(reading, outcome, pass))?;
                        }
                        _ => unreachable!("workers prepare every document, within a file"),
                    }
                    self.commit_if_full()?;
                }
                task.advance(done, documents);
                Ok(())
            },
        )
    }

    /// The documents of files that have gone. A move between disks is a copy and a deletion.
    fn orphans(&mut self, pass: &Pass) -> Result<Claims> {
        let missing: Vec<_> = self.ledger()?.absent(Presence::Missing).collect();
        let mut files = pass.vanished.clone();
        for id in missing {
            // One that has come back claims its own documents.
            if !Path::new(&self.ledger()?.record(id).path).exists() {
                files.insert(id);
            }
        }
        self.claims(files)
    }

    fn claims(&mut self, files: impl IntoIterator<Item = FileId>) -> Result<Claims> {
        let ledger = self.ledger()?;
        let documents: Vec<_> = files.into_iter().flat_map(|file| ledger.documents(file)).collect();
        let (filer, mut claims) = (self.filer()?, Claims::default());
        documents
            .into_iter()
            .filter_map(|id| Some((id, filer.identity(id)?)))
            .for_each(|(id, identity)| claims.offer(id, identity));
        Ok(claims)
    }

    /// The record keeps its old stamp until the file is read to its end, so a crash resumes it.
    fn begin_file<'p>(&mut self, path: &'p Path, stamp: Stamp) -> Result<Reading<'p>> {
        let ledger = self.ledger()?;
        let id = ledger.at(path.as_os_str()).unwrap_or_else(|| {
            ledger.add(FileRecord {
                path: path.into(),
                stamp,
                complete: false,
                presence: Presence::Present,
            })
        });
        let supplants = !ledger.record(id).stamp.same_file(&stamp) && ledger.keeps(id);
        ledger.change(id, |record| record.complete = false);
        let (holds_many, claims) = (formats::holds_many(path), self.claims([id])?);
        Ok(Reading {
            id,
            path,
            stamp,
            holds_many,
            supplants,
            claims,
            issues: Issues::default(),
            documents: 0,
        })
    }

    fn take_record(
        &mut self,
        reading: &mut Reading,
        prepared: Prepared,
        orphans: &mut Claims,
        pass: &mut Pass,
    ) -> Result<()> {
        reading.documents += 1;
        let identity = prepared.identity;
        let mut old = reading.claims.same(identity);
        // Among many records, those with no key are known by their content alone.
        if old.is_none()
            && let Some(earlier) = reading
                .claims
                .with_key(identity.key)
                .filter(|_| identity.key.is_some() || !reading.holds_many)
            && (!reading.supplants || self.resembles(earlier, &prepared)?)
        {
            reading.claims.claim(earlier);
            old = Some(earlier);
        }
        if old.is_none()
            && let Some(orphan) = orphans.same(identity)
            && let Some(from) = self.card(orphan)?.and_then(|card| card.file)
        {
            self.transfer(orphan, from, reading.id)?;
            old = Some(orphan);
        }
        match old {
            Some(id) if self.holds(id, &prepared)? => pass.tally.unchanged += 1,
            Some(_) => {
                self.put(old, Some(reading.id), prepared)?;
                pass.tally.updated += 1;
            }
            None => {
                let id = self.put(None, Some(reading.id), prepared)?;
                self.ledger()?.transfer(id, None, Some(reading.id));
                pass.tally.added += 1;
            }
        }
        Ok(())
    }

    fn resembles(&mut self, earlier: DocId, prepared: &Prepared) -> Result<bool> {
        let old = self.committed()?.terms(earlier)?.fingerprint;
        Ok(prepared.content.fingerprint().resemblance(&old) >= EDIT_RESEMBLANCE)
    }

    fn end_file(
        &mut self,
        reading: Reading,
        outcome: Result<(), Unreadable>,
        pass: &mut Pass,
    ) -> Result<()> {
        let Reading { id, path, stamp, supplants, mut issues, documents, .. } = reading;
        let left = reading.claims.into_unclaimed();
        let outcome = match outcome {
            Ok(()) if documents == 0 && issues.skipped.is_empty() => Err(Unreadable::Empty),
            other => other,
        };
        // A file that is being written has not yet shown what it will hold.
        let steady = || fs::metadata(path).is_ok_and(|now| now.len() == stamp.size);
        let mut complete = true;
        match &outcome {
            Err(Unreadable::Io(error)) if error.kind() == io::ErrorKind::NotFound => {
                pass.vanished.insert(id);
                return Ok(());
            }
            // The disk or the share may do better next time.
            Err(Unreadable::Io(_)) => complete = false,
            _ if left.is_empty() => {}
            Err(Unreadable::Empty) => {
                pass.emptied.insert(id);
                complete = false;
            }
            Ok(()) if documents > 0 && supplants => self.keep_apart(id, left)?,
            Ok(()) if documents > 0 && pass.removal == Removal::Now && steady() => {
                self.drop_documents(id, left, &mut pass.tally)?
            }
            Ok(()) if documents > 0 => {
                pass.deferred.push(path.to_owned());
                complete = false;
            }
            // It has become unreadable, and keeps its documents.
            _ => {}
        }
        if let Err(error) = &outcome {
            issues.skipped.push(error.to_string());
        }
        let ledger = self.ledger()?;
        ledger.set_issues(id, issues);
        ledger.count_issues(id, &mut pass.tally);
        let emptied = pass.emptied.contains(&id);
        ledger.change(id, |record| {
            let before = std::mem::replace(&mut record.stamp, stamp);
            record.complete = complete;
            record.presence = if emptied { record.presence } else { Presence::Present };
            // The newcomer has yet to show its documents, and must still be seen as one when it does.
            if supplants && (documents == 0 || outcome.is_err()) {
                (record.stamp, record.complete) = (before, false);
            }
        });
        Ok(())
    }
}

/// Reads one file, as steps.
fn read(
    nth: usize,
    path: &Path,
    options: &formats::Options,
    emit: &mut dyn FnMut(Step) -> Result<()>,
) -> Result<()> {
    emit(Step::Begin(nth))?;
    let mut sent = Ok(());
    let outcome = formats::read(path, options, &mut |item| {
        sent = emit(Step::Item(item));
        if sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    sent.and_then(|()| emit(Step::End(outcome)))
}
