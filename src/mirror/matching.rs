//! Telling which document a record is: by its text first, then by its key, then by its likeness.
//!
//! A record that might be a stored document under other signs waits until every file of the pass
//! has been read, since a later record may have a better claim.

use rustc_hash::FxHashMap;

use super::{
    Session, Tally,
    pool::{Agreement, Candidate, Pool, Signs},
    session::origin_hash,
};
use crate::{
    document::{DocId, Time},
    error::Result,
    index::{Prepared, Target},
    store::{self, FileId, Presence},
    text::{Relation, Wording},
    vector::Reprints,
};

/// The share of its runs of words that an edit leaves, at the least.
const EDIT_RESEMBLANCE: f32 = 0.3;
/// How many stored documents with a record's text are looked at for a kept one.
const KEPT_TRIES: usize = 64;

const SHORT_LIST: usize = 20;

/// The file that a record is from.
#[derive(Clone, Copy)]
pub struct Source {
    pub file: FileId,
    path: u64,
    holds_many: bool,
    /// Nothing that it held may be lost by mistaking a new text for an edit.
    pub keeps: bool,
}

impl Source {
    pub fn new(session: &Session, file: FileId, holds_many: bool, keeps: bool) -> Self {
        Self { file, path: path_hash(session, file), holds_many, keeps }
    }
}

fn path_hash(session: &Session, file: FileId) -> u64 {
    store::hash_of(&session.ledger.record(file).path)
}

pub struct Record {
    source: Source,
    prepared: Prepared,
    /// Its key is only its position, and changes when rows are added or sorted.
    numbered: bool,
}

impl Record {
    /// `row` counts from 1.
    pub fn new(source: Source, row: usize, prepared: Prepared) -> Self {
        let number = prepared.key().and_then(|key| key.parse::<usize>().ok());
        Self {
            // A text file may turn out to be an export of many articles.
            source: Source { holds_many: source.holds_many || prepared.row.is_some(), ..source },
            numbered: number.is_some_and(|number| number == row || number == row - 1),
            prepared,
        }
    }

    fn signs(&self) -> Signs {
        Signs::new(self.prepared.identity, self.prepared.time, self.source.path)
    }

    fn has_own_key(&self) -> bool {
        self.prepared.identity.key.is_some() && !self.numbered
    }
}

/// What has been seen of a file's rows.
#[derive(Default)]
struct Rows {
    rows: usize,
    waiting: usize,
    /// A text was found under another number.
    shifted: bool,
    /// It has gained a document, or another file has taken one of its own.
    traded: bool,
}

#[derive(Default)]
pub struct Matcher {
    pub pool: Pool,
    waiting: Vec<Record>,
    files: FxHashMap<FileId, Rows>,
    /// The fingerprints of the pool, made when a record first fails to find its text there.
    likeness: Option<Reprints>,
    pub tally: Tally,
}

/// One way to find a record's document.
type Rule = fn(&mut Matcher, &mut Session, &Record) -> Result<Option<Found>>;

enum Found {
    Target(Target),
    /// Another export in a folder that keeps its documents has it already.
    Shared,
}

fn stored(candidate: Option<Candidate>) -> Result<Option<Found>> {
    Ok(candidate.map(|candidate| Found::Target(Target::Stored(candidate.id))))
}

/// For the records that waited, the strongest first. Each is tried on all before the next.
const RULES: [Rule; 7] = [
    |matcher, _, record| stored(matcher.pool.agreeing(record.signs(), Agreement::Key).next()),
    |matcher, _, record| stored(matcher.pool.agreeing(record.signs(), Agreement::Time).next()),
    Matcher::by_text,
    Matcher::by_key,
    |matcher, session, record| match matcher.is_rewritten_file(record) {
        true => Ok(None),
        false => matcher.by_absent_text(session, record),
    },
    Matcher::by_likeness,
    Matcher::by_position,
];

impl Matcher {
    /// Offers a file's documents to the records of the pass.
    pub fn offer(&mut self, session: &mut Session, file: FileId, orphan: bool) -> Result<()> {
        let (identities, path) =
            (session.writer.filer()?.identities.clone(), path_hash(session, file));
        for id in Vec::from_iter(session.ledger.documents(file)) {
            let time = session.writer.doc(id)?.and_then(|doc| doc.time);
            if let Some(identity) = identities.read().of(id) {
                self.pool.offer(Candidate {
                    id,
                    file,
                    signs: Signs::new(identity, time, path),
                    orphan,
                });
            }
        }
        Ok(())
    }

    /// Files a record, unless it has to wait.
    pub fn take(&mut self, session: &mut Session, record: Record) -> Result<()> {
        let (signs, file) = (record.signs(), record.source.file);
        self.files.entry(file).or_default().rows += 1;
        let certain = |found: &Candidate| found.orphan || found.file == file;
        let so_far = if record.numbered { Agreement::Time } else { Agreement::Key };
        let same = self.pool.agreeing(signs, Agreement::Path).next();
        if let Some(same) = same.or_else(|| self.pool.agreeing(signs, so_far).find(certain)) {
            return self.file(session, record, Found::Target(Target::Stored(same.id)));
        }
        if self.pool.agreeing(signs, Agreement::Text).next().is_some()
            || self.own_record(&record).is_some()
            || !self.resembling(session, &record)?.is_empty()
        {
            self.files.entry(file).or_default().waiting += 1;
            self.waiting.push(record);
            return Ok(());
        }
        self.file_unclaimed(session, record)
    }

    pub fn is_waiting_on(&self, file: FileId) -> bool {
        self.files.get(&file).is_some_and(|seen| seen.waiting > 0) || self.pool.has_any_of(file)
    }

    /// Whether a file's change is plainly no half-made copy, nor the start of a mass deletion.
    pub fn has_traded(&self, file: FileId) -> bool {
        self.files.get(&file).is_some_and(|seen| seen.traded)
    }

    /// Files the records that waited.
    pub fn finish(&mut self, session: &mut Session) -> Result<()> {
        for rule in RULES {
            for record in std::mem::take(&mut self.waiting) {
                match rule(self, session, &record)? {
                    Some(found) => {
                        self.file(session, record, found)?;
                        session.checkpoint()?;
                    }
                    None => self.waiting.push(record),
                }
            }
            self.files.values_mut().for_each(|seen| seen.waiting = 0);
            for record in &self.waiting {
                self.files.entry(record.source.file).or_default().waiting += 1;
            }
        }
        for record in std::mem::take(&mut self.waiting) {
            self.file_unclaimed(session, record)?;
            session.checkpoint()?;
        }
        Ok(())
    }

    fn file_unclaimed(&mut self, session: &mut Session, record: Record) -> Result<()> {
        let found = match self.by_absent_text(session, &record)? {
            None => Self::by_absent_record(session, &record)?,
            found => found,
        };
        self.file(session, record, found.unwrap_or(Found::Target(Target::New)))
    }

    fn file(&mut self, session: &mut Session, record: Record, found: Found) -> Result<()> {
        let (Found::Target(target), file) = (found, record.source.file) else {
            self.tally.unchanged += 1;
            return Ok(());
        };
        if let Target::Stored(id) = target {
            let renumbered =
                |old: Candidate| record.numbered && !old.signs.has_key_of(record.signs());
            self.files.entry(file).or_default().shifted |=
                self.pool.get(id).is_some_and(renumbered);
            if let Some(old) = self.pool.get(id).filter(|old| old.file != file) {
                for file in [file, old.file] {
                    self.files.entry(file).or_default().traded = true;
                }
            }
            self.pool.claim(id);
        }
        match (target, session.put(target, file, record.prepared)?) {
            (Target::Stored(_), true) => self.tally.updated += 1,
            (Target::Stored(_), false) => self.tally.unchanged += 1,
            _ => {
                self.tally.added += 1;
                self.files.entry(file).or_default().traded = true;
            }
        }
        Ok(())
    }

    /// The same text under another date.
    fn by_text(&mut self, session: &mut Session, record: &Record) -> Result<Option<Found>> {
        for candidate in Vec::from_iter(self.pool.agreeing(record.signs(), Agreement::Text)) {
            if !record.source.keeps || agree(time_of(session, candidate.id)?, record.prepared.time)
            {
                return stored(Some(candidate));
            }
        }
        Ok(None)
    }

    /// A document with its text that was kept, or is in an overlapping export, or was removed lately.
    fn by_absent_text(&mut self, session: &mut Session, record: &Record) -> Result<Option<Found>> {
        let (identity, filer) = (record.prepared.identity, session.writer.filer()?);
        let removed = filer.tombstones.with_text(identity.text).take(KEPT_TRIES);
        let removed =
            removed.min_by_key(|(_, gone)| gone.identity.key != identity.key).map(|(id, _)| id);
        let twins: Vec<_> = {
            let identities = filer.identities.read();
            let same_record = |id: &DocId| {
                !record.has_own_key()
                    || identities.of(*id).is_some_and(|twin| twin.key == identity.key)
            };
            identities.with_text(identity.text).take(KEPT_TRIES).filter(same_record).collect()
        };
        for id in twins.into_iter().filter(|id| self.pool.get(*id).is_none()) {
            let twin = session.writer.doc(id)?.filter(|twin| twin.time == record.prepared.time);
            let Some(file) = twin.and_then(|twin| twin.file) else { continue };
            let ledger = &*session.ledger;
            if ledger.record(file).presence == Presence::Kept {
                return Ok(Some(Found::Target(Target::Stored(id))));
            }
            if record.source.holds_many
                && file != record.source.file
                && ledger.keeps(file)
                && ledger.keeps(record.source.file)
            {
                return Ok(Some(Found::Shared));
            }
        }
        Ok(removed.map(|id| Found::Target(Target::Returning(id))))
    }

    /// A removed document that comes back edited, under its old name or key.
    fn by_absent_record(session: &mut Session, record: &Record) -> Result<Option<Found>> {
        let (Prepared { identity, fingerprint, .. }, source) = (&record.prepared, record.source);
        let file = origin_hash(&session.ledger.record(source.file).path);
        let removed = session.writer.filer()?.tombstones.of_record(file, identity.key);
        let same = removed.filter(|(_, gone)| {
            record.has_own_key()
                || !source.holds_many
                    && fingerprint.resemblance(&gone.fingerprint) >= EDIT_RESEMBLANCE
        });
        Ok(same.map(|(id, _)| Found::Target(Target::Returning(id))))
    }

    /// The document that had its key in its file, or that was the whole file.
    fn own_record(&self, record: &Record) -> Option<Candidate> {
        let named = record.prepared.identity.key.is_some() || !record.source.holds_many;
        self.pool.of_record(record.signs()).filter(|_| named)
    }

    fn by_key(&mut self, session: &mut Session, record: &Record) -> Result<Option<Found>> {
        let Some(old) = self.own_record(record) else { return Ok(None) };
        let shifted = record.numbered && self.files[&record.source.file].shifted;
        let trusted = record.has_own_key() && !record.source.keeps;
        stored((trusted || !shifted && is_edit(session, old, record)?).then_some(old))
    }

    fn by_likeness(&mut self, session: &mut Session, record: &Record) -> Result<Option<Found>> {
        for old in self.resembling(session, record)? {
            if agree(time_of(session, old.id)?, record.prepared.time)
                && is_edit(session, old, record)?
            {
                return stored(Some(old));
            }
        }
        Ok(None)
    }

    fn is_rewritten_file(&self, record: &Record) -> bool {
        !record.source.holds_many && !record.source.keeps && self.own_record(record).is_some()
    }

    /// A file, or one of its numbered rows, that was written anew. Where most rows were, it is another
    /// export, unless it is a short list and neither a date nor a correction speaks against an edit.
    fn by_position(&mut self, session: &mut Session, record: &Record) -> Result<Option<Found>> {
        let Rows { rows, waiting, shifted, .. } = self.files[&record.source.file];
        let Some(old) = self.own_record(record).filter(|_| !shifted && !record.source.keeps) else {
            return Ok(None);
        };
        let corrected =
            session.writer.filer()?.tree.former(old.id).is_some_and(|former| former.fixed);
        let harmless = rows <= SHORT_LIST
            && !corrected
            && agree(time_of(session, old.id)?, record.prepared.time);
        stored((harmless || waiting <= (rows / 2).max(1)).then_some(old))
    }

    /// Those in its own file or in none that share much of its wording, and have no other key.
    fn resembling(&mut self, session: &mut Session, record: &Record) -> Result<Vec<Candidate>> {
        let likeness = match &mut self.likeness {
            Some(likeness) => likeness,
            none => {
                let (mut likeness, snapshot) = (Reprints::default(), session.writer.committed()?);
                for id in self.pool.unclaimed().into_values().flatten() {
                    likeness.insert(id, &snapshot.terms(id)?.fingerprint);
                }
                none.insert(likeness)
            }
        };
        let found = likeness.resembling(&record.prepared.fingerprint, EDIT_RESEMBLANCE);
        let possible = |old: &Candidate| {
            let other_key = record.has_own_key()
                && old.signs.has_key()
                && !old.signs.has_key_of(record.signs());
            (old.orphan || old.signs.path() == record.source.path) && !other_key
        };
        Ok(found.into_iter().filter_map(|id| self.pool.get(id)).filter(possible).collect())
    }
}

fn time_of(session: &mut Session, id: DocId) -> Result<Option<Time>> {
    Ok(session.writer.doc(id)?.and_then(|doc| doc.time))
}

fn agree(a: Option<Time>, b: Option<Time>) -> bool {
    a.zip(b).is_none_or(|(a, b)| a.date() == b.date())
}

/// Whether a record reads as a new version of a document, and not as another report.
fn is_edit(session: &mut Session, old: Candidate, record: &Record) -> Result<bool> {
    let keeps = record.source.keeps || old.orphan && session.ledger.keeps(old.file);
    let (time, snapshot) = (time_of(session, old.id)?, session.writer.committed()?);
    let resemblance = record.prepared.fingerprint.resemblance(&snapshot.terms(old.id)?.fingerprint);
    let (old, new) = (snapshot.text(old.id)?.unpack(time)?, record.prepared.document()?);
    drop(snapshot);
    // A file that is being written is read more than once.
    let start = old.text.trim_end().trim_end_matches('\u{fffd}');
    let same_title = old.title == new.title || old.title.iter().all(|title| start.contains(title));
    if !start.is_empty() && new.text.starts_with(start) && same_title && agree(time, new.time) {
        return Ok(true);
    }
    let (old, new) = (Wording::of(&old), Wording::of(&new));
    let (headline, relation) = (old.shares_headline(&new), old.relation(&new));
    Ok(match (keeps, record.has_own_key()) {
        (true, true) => resemblance >= EDIT_RESEMBLANCE || old.has_same_headline(&new),
        (true, false) => {
            let same_report = matches!(relation, Relation::Reprint | Relation::Reworded);
            resemblance >= EDIT_RESEMBLANCE && same_report && agree(time, record.prepared.time)
        }
        (false, _) => {
            resemblance >= EDIT_RESEMBLANCE && (headline || relation == Relation::Reprint)
        }
    })
}
