//! Telling which document a file's record is: a stored one, one that has come back, or a new one.
//!
//! A record that might be a stored document under other signs waits until every file of the pass
//! has been read, since a later record may have a better claim.

use std::{collections::BTreeMap, mem};

use super::{
    Session, Tally,
    session::{is_dated_as, origin_hash},
};
use crate::{
    document::DocId,
    error::Result,
    index::{
        Target,
        pool::{Clue, Offer, Pool, Record, Standing, TRIES},
        sameness::EDIT_RESEMBLANCE,
    },
    store::{FileId, Presence, Tombstone},
};

/// What a file's records have come to.
#[derive(Default)]
pub struct Rows {
    waiting: bool,
    /// Only its new rows are read, and its documents are not offered.
    pub appended: bool,
    /// The documents that are new to it.
    pub gained: usize,
    /// Those of them that are new to the store, or have come back.
    pub added: usize,
    /// The first file to have taken one of its documents.
    pub heir: Option<FileId>,
    /// The first id that came with another report than before, and how many did.
    pub reused: Option<(String, usize)>,
}

#[derive(Default)]
pub struct Matcher {
    pub pool: Pool,
    /// For one export in a folder that keeps its documents, those of the others.
    overlap: (FileId, Pool),
    waiting: Vec<(FileId, Record)>,
    pub files: BTreeMap<FileId, Rows>,
    pub tally: Tally,
}

impl Matcher {
    /// Offers a file's documents to the records of the pass.
    pub fn offer(&mut self, session: &mut Session, file: FileId, standing: Standing) -> Result<()> {
        let offer = offer(session, file, standing);
        let ids = Vec::from_iter(session.documents(file));
        ids.into_iter().try_for_each(|id| self.pool.offer(session.writer, id, offer))
    }

    /// Files a record, unless it has to wait.
    pub fn take(&mut self, session: &mut Session, file: FileId, record: Record) -> Result<()> {
        let mut found = self.pool.certain(&record);
        if found.is_none() && session.ledger.has_kept() {
            self.offer_kept(session, &record)?;
            found = self.pool.certain(&record);
        }
        match found {
            Some(id) => self.file(session, file, record, Target::Stored(id)),
            None if self.pool.has_leads(session.writer, &record)? => {
                self.files.entry(file).or_default().waiting = true;
                self.waiting.push((file, record));
                Ok(())
            }
            None => self.file_unclaimed(session, file, record),
        }
    }

    pub fn is_waiting_on(&self, file: FileId) -> bool {
        self.files.get(&file).is_some_and(|rows| rows.waiting) || self.pool.has_any_of(file)
    }

    /// Files the records that waited.
    pub fn finish(&mut self, session: &mut Session) -> Result<()> {
        for clue in Clue::IN_ORDER {
            for (file, record) in mem::take(&mut self.waiting) {
                let found = match is_accounted_for(session, file, &record, clue)? {
                    true => None,
                    false => self.pool.find(session.writer, clue, &record)?,
                };
                match found {
                    Some(id) => self.file(session, file, record, Target::Stored(id))?,
                    None => self.waiting.push((file, record)),
                }
                session.checkpoint()?;
            }
        }
        for (file, record) in mem::take(&mut self.waiting) {
            self.file_unclaimed(session, file, record)?;
            session.checkpoint()?;
        }
        Ok(())
    }

    /// Offers the kept documents that have a record's text or its key.
    fn offer_kept(&mut self, session: &mut Session, record: &Record) -> Result<()> {
        let (identity, batch) = (record.prepared.identity, &session.writer.batch);
        let mut ids = Vec::new();
        if batch.with_text(identity.text).next().is_some() && self.pool.lacks(identity.text) {
            ids.extend(batch.with_text(identity.text));
        }
        if let Some(key) = identity.key.filter(|key| record.origin.keeps && self.pool.lacks(*key)) {
            ids.extend(batch.with_key(key, true).take(TRIES));
        }
        ids.retain(|id| !self.pool.knows(*id));
        for id in ids {
            if let Some(file) = session
                .file_of(id)?
                .filter(|file| session.ledger.record(*file).presence == Presence::Kept)
            {
                let offer = offer(session, file, Standing::Settled);
                self.pool.offer(session.writer, id, offer)?;
            }
        }
        Ok(())
    }

    /// Whether another export has the record already, where both keep their documents.
    fn is_shared(&mut self, session: &mut Session, file: FileId, record: &Record) -> Result<bool> {
        if record.origin.whole || !session.ledger.keeps(file) {
            return Ok(false);
        }
        if self.overlap.0 != file {
            self.overlap = (file, Pool::default());
        }
        let (others, text) = (&mut self.overlap.1, record.prepared.identity.text);
        let batch = &session.writer.batch;
        let mut twins = Vec::new();
        if batch.with_text(text).next().is_some() && others.lacks(text) {
            twins.extend(batch.with_text(text));
        }
        for id in twins {
            let other = session.file_of(id)?;
            if let Some(other) =
                other.filter(|other| *other != file && session.ledger.keeps(*other))
            {
                let offer = offer(session, other, Standing::Settled);
                others.offer(session.writer, id, offer)?;
            }
        }
        for clue in [Clue::AllButPlace, Clue::TextTimeKey, Clue::TextTimeDetails, Clue::Text] {
            if let Some(id) = others.find(session.writer, clue, record)? {
                others.claim(id);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn file_unclaimed(
        &mut self,
        session: &mut Session,
        file: FileId,
        record: Record,
    ) -> Result<()> {
        if self.is_shared(session, file, &record)? {
            self.tally.unchanged += 1;
            return Ok(());
        }
        match returning(session, file, &record)? {
            Some(id) => self.file(session, file, record, Target::Returning(id)),
            None if session.ledger.erased().covers(&record.prepared)? => Ok(()),
            None => self.file(session, file, record, Target::New),
        }
    }

    fn file(
        &mut self,
        session: &mut Session,
        file: FileId,
        record: Record,
        target: Target,
    ) -> Result<()> {
        let (mut used, mut gained) = (self.pool.use_key(&record), true);
        if let Some(key) = record
            .prepared
            .identity
            .key
            .filter(|_| self.files.get(&file).is_some_and(|rows| rows.appended))
        {
            let batch = &session.writer.batch;
            used |= batch
                .with_key(key, true)
                .take(TRIES)
                .any(|id| batch.doc(id).is_some_and(|doc| doc.file == Some(file)));
        }
        match (target, record.prepared.key()) {
            (Target::Stored(id), _) => {
                let former = session.file_of(id)?.filter(|former| *former != file);
                gained = former.is_some();
                if let Some(former) = former {
                    self.files.entry(former).or_default().heir.get_or_insert(file);
                }
            }
            (Target::New, Some(key)) if used || !namesakes(session, file, &record)?.is_empty() => {
                let reused = &mut self.files.entry(file).or_default().reused;
                reused.get_or_insert_with(|| (key.into(), 0)).1 += 1;
            }
            _ => {}
        }
        let rows = self.files.entry(file).or_default();
        rows.gained += usize::from(gained);
        rows.added += usize::from(!matches!(target, Target::Stored(_)));
        let (id, changed) = session.put(target, file, record.prepared)?;
        self.pool.claim(id);
        *match target {
            Target::Stored(_) if changed => &mut self.tally.updated,
            Target::Stored(_) => &mut self.tally.unchanged,
            _ => &mut self.tally.added,
        } += 1;
        Ok(())
    }
}

/// Whether a record is known to be something else than the edit that a clue would make of it.
fn is_accounted_for(
    session: &mut Session,
    file: FileId,
    record: &Record,
    clue: Clue,
) -> Result<bool> {
    let edit = matches!(clue, Clue::NameTime | Clue::Name | Clue::Wording);
    Ok(edit && session.ledger.erased().covers(&record.prepared)?
        || clue == Clue::Wording && returning(session, file, record)?.is_some())
}

fn offer(session: &Session, file: FileId, standing: Standing) -> Offer {
    let ledger = &*session.ledger;
    let stays = standing == Standing::Settled || ledger.keeps(file) || ledger.is_feed(file);
    Offer { place: ledger.place(file), standing, stays }
}

/// The removed documents that had a record's key in its file, or were that file. The newest is first.
fn namesakes(
    session: &mut Session,
    file: FileId,
    record: &Record,
) -> Result<Vec<(DocId, Tombstone)>> {
    let file = origin_hash(&session.ledger.record(file).path);
    let removed = session.writer.batch.gone_from_record(file, record.prepared.identity.key);
    Ok(removed.take(TRIES).collect())
}

/// The removed document that a record is. This is the rule of identity as far as a tombstone, which
/// has no text, can answer it.
fn returning(session: &mut Session, file: FileId, record: &Record) -> Result<Option<DocId>> {
    let new = &record.prepared;
    let same_source = |gone: &Tombstone| {
        is_dated_as(gone, new.time) && gone.identity.details == new.identity.details
    };
    let namesakes = if record.is_named() { namesakes(session, file, record)? } else { Vec::new() };
    let namesakes = || namesakes.iter().map(|(id, gone)| (*id, gone));
    let twins = Vec::from_iter(session.writer.batch.gone_with_text(new.identity.text).take(TRIES));
    let twins = twins.iter().map(|(id, gone)| (*id, gone));
    let same = twins.chain(namesakes().filter(|(_, gone)| gone.identity.text == new.identity.text));
    let same = same
        .filter(|(_, gone)| !new.is_short() || same_source(gone))
        .min_by_key(|(_, gone)| (gone.identity.key != new.identity.key, !same_source(gone)));
    let edited = || {
        namesakes().find(|(_, gone)| {
            new.fingerprint.resemblance(&gone.fingerprint) >= EDIT_RESEMBLANCE
                && if new.is_short() { same_source(gone) } else { is_dated_as(gone, new.time) }
        })
    };
    Ok(same.or_else(edited).map(|(id, _)| id))
}
