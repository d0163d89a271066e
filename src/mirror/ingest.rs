//! Reading the changed files, and handing their records to the matcher.

use std::{fs, io, ops::ControlFlow, path::Path, thread, time::Duration};

use super::{
    Removal, Session,
    matching::{Matcher, Rows},
    removal::{Cause, Loss},
    sync::{Move, Pass},
};
use crate::{
    error::Result,
    formats::{self, Item, Mark, Tail, Unreadable},
    index::{
        Prepared,
        pipeline::{self, Jobs},
        pool::{Origin, Record, Standing},
        sameness,
    },
    platform::files::Inode,
    store::{FileId, FileRecord, FileStat, Issues, Presence, StoredPath},
};

/// Skips that are listed for one file. The rest are counted.
const LISTED_SKIPS: usize = 1000;
/// Notes that are kept of a file's earlier rows.
const EARLIER_NOTES: usize = 4;
/// A file's times move in ticks, so a write within one can leave its stat as it was. Most disks' are
/// short enough to wait out. FAT and some shares count whole seconds, or pairs of them.
const FINE_TICK: Duration = Duration::from_millis(10);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// Reading goes from a whole `File`, to its items, to prepared documents.
#[expect(clippy::large_enum_variant, reason = "nearly every step is a document")]
enum Step {
    File(usize),
    /// With whether the file is a feed.
    Begin(usize, bool),
    Item(Item),
    Document(Prepared),
    End(Result<Option<Mark>, Unreadable>),
}

/// The file whose records are coming in.
struct Reading {
    file: FileId,
    origin: Origin,
    stat: FileStat,
    issues: Issues,
    documents: usize,
}

pub fn ingest(
    session: &mut Session,
    files: &[(StoredPath, FileStat)],
    pass: &mut Pass,
) -> Result<()> {
    let Some(newest) = files.iter().map(|(_, stat)| stat.changed).max() else { return Ok(()) };
    let task =
        session.writer.activity.start("filing", files.iter().map(|(_, stat)| stat.size).sum());
    let started = jiff::Timestamp::now().as_nanosecond() as i64;
    thread::sleep(
        FINE_TICK
            .saturating_sub(Duration::from_nanos(started.saturating_sub(newest).max(0) as u64)),
    );

    let (preparer, writer) = (session.writer.preparer(), &*session.writer);
    let options = formats::Options {
        cancel: writer.cancel.clone(),
        ..writer.settings.reading(session.mirror.extractor.clone(), writer.zone())
    };
    // What the user names is read, even if granule wrote it.
    let named: Vec<_> =
        files.iter().map(|(path, _)| session.ledger.folders.roots.contains_key(path)).collect();
    let tails = Vec::from_iter(files.iter().map(|(path, stat)| tail(session, path, *stat)));
    let read = |nth: usize, emit: &mut dyn FnMut(Step) -> Result<()>| {
        read(nth, &files[nth].0, named[nth], tails[nth].clone(), &options, emit)
    };
    let mut ingest = Ingest { matcher: Matcher::default(), unfinished: Vec::new(), started, pass };
    let whole = files.iter().zip(&tails).filter(|(_, tail)| tail.is_none());
    ingest.offer(session, whole.map(|((path, _), _)| path))?;
    let (mut current, mut done, mut file_end, mut documents) = (None, 0, 0, 0);
    pipeline::ordered(
        session.writer.settings.threads(),
        |submit| {
            let mut jobs = Jobs::new(submit);
            for (nth, (path, stat)) in files.iter().enumerate() {
                match formats::holds_many(path) {
                    // Streamed from here, so that all the workers share its records.
                    true => read(nth, &mut |step| {
                        let bytes = match &step {
                            Step::Item(Item::Document(document)) => document.text.len(),
                            _ => 0,
                        };
                        jobs.push(step, bytes)
                    })?,
                    false => jobs.push(Step::File(nth), stat.size as usize)?,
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
                options.cancel.check()
            };
            let outcome = job.into_iter().try_for_each(|step| match step {
                Step::File(nth) => read(nth, &mut prepare),
                other => prepare(other),
            });
            outcome.map(|()| steps)
        },
        |steps| {
            for step in steps? {
                match (step, &mut current) {
                    (Step::Begin(nth, feed), _) => {
                        file_end += files[nth].1.size;
                        let reading = current.insert(Reading::begin(
                            session,
                            &files[nth].0,
                            files[nth].1,
                            feed,
                        ));
                        if tails[nth].is_some() {
                            ingest.resume(session, reading);
                        }
                    }
                    (Step::Document(prepared), Some(reading)) => {
                        (done, documents) =
                            (file_end.min(done + prepared.bytes() as u64), documents + 1);
                        reading.documents += 1;
                        // A text file may turn out to be an export of many articles.
                        let origin = Origin { whole: prepared.row.is_none(), ..reading.origin };
                        ingest.matcher.take(session, reading.file, Record { origin, prepared })?;
                    }
                    (Step::Item(item), Some(reading)) => reading.note(item),
                    (Step::End(outcome), Some(_)) => {
                        // Files that are slow to read count towards a commit by their whole size.
                        session.writer.bytes +=
                            (file_end - std::mem::replace(&mut done, file_end)) as usize;
                        current
                            .take()
                            .into_iter()
                            .for_each(|reading| ingest.end(session, reading, &outcome));
                    }
                    _ => unreachable!("every item is within a file"),
                }
                session.checkpoint()?;
            }
            task.advance(done, documents);
            Ok(())
        },
    )?;
    ingest.finish(session)
}

/// Where a file's new rows start, if its documents mirror all that comes before them.
fn tail(session: &Session, path: &Path, stat: FileStat) -> Option<Tail> {
    let record = session.ledger.record(session.ledger.at(path)?);
    let mark = record.mark.filter(|mark| record.complete && mark.bytes <= stat.size)?;
    record.stat.filter(|old| old.reading == stat.reading).and_then(|_| Tail::at(path, mark))
}

impl Reading {
    /// The record stays incomplete until the file is dealt with to its end, so a crash resumes it.
    fn begin(session: &mut Session, path: &Path, stat: FileStat, feed: bool) -> Self {
        let ledger = &mut *session.ledger;
        let new = FileRecord {
            path: path.into(),
            stat: None,
            complete: false,
            presence: Presence::Present,
            mark: None,
        };
        let id = ledger.at(path).unwrap_or_else(|| ledger.add(new));
        ledger.change(id, |record| record.complete = false);
        let reread = ledger.record(id).stat.is_some_and(|old| {
            old.reading != stat.reading && FileStat { reading: stat.reading, ..old } == stat
        });
        if feed {
            ledger.mark_feed(id);
        }
        let keeps = ledger.keeps(id) || ledger.is_feed(id);
        let origin = Origin { place: ledger.place(id), whole: false, keeps, reread };
        Self { file: id, origin, stat, issues: Issues::default(), documents: 0 }
    }

    fn note(&mut self, item: Item) {
        match item {
            Item::Skipped { place, reason } => match self.issues.skipped.len() {
                LISTED_SKIPS.. => self.issues.unlisted += 1,
                _ => self.issues.skipped.push(format!("{place}: {reason}")),
            },
            Item::Note(note) => self.issues.notes.push(note),
            Item::Document(_) => unreachable!("workers prepare every document"),
        }
    }
}

struct Ingest<'a> {
    matcher: Matcher,
    /// Files that have been read, and wait for the matcher, each with what its lost documents come to.
    unfinished: Vec<(FileId, FileStat, Option<Cause>)>,
    /// When reading began, in Unix nanoseconds.
    started: i64,
    pass: &'a mut Pass,
}

impl Ingest<'_> {
    fn offer<'a>(
        &mut self,
        session: &mut Session,
        changed: impl Iterator<Item = &'a StoredPath>,
    ) -> Result<()> {
        let ledger = &*session.ledger;
        let read = changed
            .filter_map(|path| ledger.at(path))
            .map(|id| (id, if ledger.is_feed(id) { Standing::InFeed } else { Standing::InFile }));
        let gone = ledger
            .missing()
            .chain(self.pass.vanished.iter().copied())
            .map(|id| (id, Standing::Orphan));
        let files: Vec<_> =
            read.chain(gone).filter(|(id, _)| !self.pass.ignored.contains(id)).collect();
        files.into_iter().try_for_each(|(id, standing)| self.matcher.offer(session, id, standing))
    }

    /// Takes over what an earlier reading found.
    fn resume(&mut self, session: &Session, reading: &mut Reading) {
        reading.documents = session.ledger.count(reading.file);
        reading.issues = session.ledger.issues(reading.file);
        reading.issues.notes.truncate(EARLIER_NOTES);
        self.matcher.tally.unchanged += reading.documents;
        self.matcher.files.entry(reading.file).or_default().appended = true;
    }

    fn end(
        &mut self,
        session: &mut Session,
        reading: Reading,
        outcome: &Result<Option<Mark>, Unreadable>,
    ) {
        let Reading { file, origin, stat, mut issues, documents } = reading;
        session
            .ledger
            .change(file, |record| record.mark = outcome.as_ref().ok().copied().flatten());
        let empty = documents == 0 && issues.skipped.is_empty() && outcome.is_ok();
        let outcome = if empty { Err(&Unreadable::Empty) } else { outcome.as_ref().map(drop) };
        let cause = match outcome {
            Err(Unreadable::Io(error)) if error.kind() == io::ErrorKind::NotFound => {
                self.pass.vanished.insert(file);
                return;
            }
            Ok(()) if documents == 0 => None,
            Ok(()) | Err(Unreadable::OwnOutput) if origin.reread => Some(Cause::Reread),
            Ok(()) | Err(Unreadable::OwnOutput | Unreadable::Empty) => Some(Cause::Vanished),
            // It has become unreadable, and keeps its documents.
            _ => None,
        };
        let fault = outcome.err().filter(|fault| !matches!(fault, Unreadable::OwnOutput));
        issues.skipped.extend(fault.map(ToString::to_string));
        session.ledger.set_issues(file, issues);
        session.ledger.count_issues(file, &mut self.pass.tally);
        if cause.is_none() {
            session.documents(file).for_each(|id| self.matcher.pool.claim(id));
        }
        match outcome {
            // The disk or the share may do better next time.
            Err(Unreadable::Io(_)) => {}
            _ if self.matcher.is_waiting_on(file) => self.unfinished.push((file, stat, cause)),
            _ => session.ledger.complete(file, stat, is_settled(stat, self.started)),
        }
    }

    fn finish(mut self, session: &mut Session) -> Result<()> {
        self.matcher.finish(session)?;
        let (mut unclaimed, tally) = (self.matcher.pool.unclaimed(), &mut self.pass.tally);
        tally.added += self.matcher.tally.added;
        tally.updated += self.matcher.tally.updated;
        tally.unchanged += self.matcher.tally.unchanged;
        let files = self.matcher.files;
        for (file, Rows { reused, .. }) in &files {
            if let Some((key, count)) = reused {
                session.ledger.add_note(*file, sameness::reuse_note(key, *count));
                tally.notes += 1;
            }
        }
        let (gained, heir) = (
            |file| files.get(&file).map_or(0, |rows: &Rows| rows.gained),
            |file| files.get(&file).and_then(|rows: &Rows| rows.heir),
        );
        for &file in &self.pass.vanished {
            let heir = heir(file).or_else(|| renamed_feed(session, file, files.keys()));
            self.pass.moved.extend(heir.map(|heir| {
                (file, Move { heir, rows: files.get(&heir).map_or(0, |rows| rows.added) })
            }));
        }
        // A feed that was held as missing has come back, and what had rolled off it is its own again.
        for held in Vec::from_iter(session.ledger.missing()) {
            session.load(&session.ledger.record(held).path.clone());
            let ledger = &*session.ledger;
            let back = ledger.at(&ledger.record(held).path).or(heir(held));
            let is_back =
                |back: &FileId| ledger.is_feed(*back) && !self.pass.vanished.contains(back);
            if let Some(back) = back.filter(is_back).filter(|_| ledger.is_feed(held)) {
                session.roll_off(unclaimed.remove(&held).unwrap_or_default(), back)?;
            }
        }
        for (file, stat, cause) in self.unfinished {
            let (settled, path) =
                (is_settled(stat, self.started), &session.ledger.record(file).path);
            let Some((documents, cause)) = unclaimed.remove(&file).zip(cause) else {
                session.ledger.complete(file, stat, settled);
                continue;
            };
            if session.ledger.is_feed(file) {
                session.roll_off(documents, file)?;
                session.ledger.complete(file, stat, settled);
                continue;
            }
            // A file that is being written has not yet shown what it will hold.
            let steady = fs::metadata(&**path).is_ok_and(|now| now.len() == stat.size);
            // Were new rows to stand beside those that they replace, every count would be too high.
            let due = self.pass.removal == Removal::Now || gained(file) > 0 || heir(file).is_some();
            match due && steady {
                true => self.pass.losses.push(Loss {
                    file,
                    documents,
                    cause,
                    replaced: gained(file),
                    read: Some((stat, settled)),
                }),
                false => self.pass.deferred.push(path.to_path_buf()),
            }
        }
        Ok(())
    }
}

/// The file that a vanished feed now is, though all of its items have changed.
fn renamed_feed<'a>(
    session: &Session,
    old: FileId,
    read: impl Iterator<Item = &'a FileId>,
) -> Option<FileId> {
    let ledger = &*session.ledger;
    let inode = ledger.record(old).stat.filter(|_| ledger.is_feed(old))?.inode;
    let is_it = |new: &FileId| {
        ledger.is_feed(*new)
            && fs::metadata(&*ledger.record(*new).path).is_ok_and(|now| Inode::of(&now) == inode)
    };
    read.copied().find(is_it).filter(|_| inode.born.is_some())
}

/// Whether any write after `read_at` is sure to change a file's stat. Git calls the others racy.
fn is_settled(stat: FileStat, read_at: i64) -> bool {
    let coarse = stat.modified % 1_000_000_000 == 0;
    !coarse || u128::from(read_at.abs_diff(stat.modified)) > COARSE_TICK.as_nanos()
}

/// Reads one file, as steps.
fn read(
    nth: usize,
    path: &Path,
    named: bool,
    tail: Option<Tail>,
    options: &formats::Options,
    emit: &mut dyn FnMut(Step) -> Result<()>,
) -> Result<()> {
    emit(Step::Begin(nth, formats::is_feed(path)))?;
    if !named && formats::is_own_output(path) {
        return emit(Step::End(Err(Unreadable::OwnOutput)));
    }
    let mut sent = Ok(());
    let outcome = formats::read_on(path, tail, options, &mut |item| {
        sent = emit(Step::Item(item));
        if sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    sent.and_then(|()| emit(Step::End(outcome)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_second_stamp_is_not_trusted_until_its_tick_has_passed() {
        let second = 1_000_000_000;
        let stat = |modified| FileStat {
            size: 1,
            modified,
            changed: modified,
            inode: Default::default(),
            device: 0,
            reading: 0,
        };
        assert!(!is_settled(stat(100 * second), 101 * second + 900));
        assert!(is_settled(stat(100 * second), 103 * second));
        assert!(is_settled(stat(100 * second + 7), 100 * second + 900));
    }
}
